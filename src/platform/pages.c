#include "platform/pages.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void *st_aligned_malloc(size_t bytes) {
  void *data = NULL;
  return posix_memalign(&data, ST_CACHE_LINE, bytes) == 0 ? data : NULL;
}

void st_advise_huge_pages(char *data, size_t bytes) {
#ifdef MADV_HUGEPAGE
  size_t to_next_page = -(uintptr_t)data % (size_t)sysconf(_SC_PAGESIZE);
  if (to_next_page < bytes) madvise(data + to_next_page, bytes - to_next_page, MADV_HUGEPAGE);
#else
  (void)data, (void)bytes;
#endif
}

bool st_can_map(size_t bytes) {
  void *trial =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}
