#include "platform/dependencies.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "platform/file.h"

/* Opens the file from the first folder of the loader's search path that has it, or returns -1. */
static int open_on_search_path(const char *file) {
  int descriptor = -1;
#ifdef __GLIBC__
  static const char anything_of_ours;
  Dl_info unused;
  Dl_serinfo size;
  void *self;
  if (!dladdr1(&anything_of_ours, &unused, &self, RTLD_DL_LINKMAP) ||
      dlinfo(self, RTLD_DI_SERINFOSIZE, &size) != 0)
    return -1;
  Dl_serinfo *folders = malloc(sizeof size + size.dls_size);
  if (!folders) return -1;
  *folders = size;
  unsigned count = dlinfo(self, RTLD_DI_SERINFO, folders) == 0 ? size.dls_cnt : 0;
  const Dl_serpath *folder = folders->dls_serpath;
  for (unsigned i = 0; i < count && descriptor < 0; i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder[i].dls_name, file);
    descriptor = st_descriptor_open(path);
  }
  free(folders);
#endif
  (void)file;
  return descriptor;
}

/* Opens the file from the folder where ldconfig saw it, or returns -1. The cache that ldconfig
   writes holds each library's full path as a C string. */
static int open_from_cache(const char *file) {
  FILE *cache = fopen("/etc/ld.so.cache", "re");
  if (!cache) return -1;
  int descriptor = -1;
  char *path = NULL;
  for (size_t capacity = 0; descriptor < 0 && getdelim(&path, &capacity, '\0', cache) > 0;)
    if (path[0] == '/' && strcmp(strrchr(path, '/') + 1, file) == 0)
      descriptor = st_descriptor_open(path);
  free(path);
  fclose(cache);
  return descriptor;
}

/* Reads entry `index` of the table that starts at `offset` in the file. */
static bool read_entry(int descriptor, uint64_t offset, uint64_t index, void *entry, size_t bytes) {
  int64_t position = (int64_t)(offset + index * bytes);
  return st_descriptor_read(descriptor, entry, (int64_t)bytes, position) == (int64_t)bytes;
}

/* Finds a segment of an ELF file by its type. A PT_LOAD segment must also hold `address`. */
static bool find_segment(int descriptor, uint32_t type, uint64_t address, ElfW(Phdr) * segment) {
  ElfW(Ehdr) header;
  if (!read_entry(descriptor, 0, 0, &header, sizeof header) ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phentsize != sizeof *segment)
    return false;
  for (unsigned i = 0; i < header.e_phnum; i++) {
    if (!read_entry(descriptor, header.e_phoff, i, segment, sizeof *segment)) return false;
    if (segment->p_type != type) continue;
    if (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz) return true;
  }
  return false;
}

/* Reads the value of the next dynamic entry with this tag, from entry `*next` on. */
static bool next_dynamic(int descriptor, const ElfW(Phdr) * dynamic, int64_t tag, uint64_t *next,
                         uint64_t *value) {
  ElfW(Dyn) entry;
  while (read_entry(descriptor, dynamic->p_offset, (*next)++, &entry, sizeof entry) &&
         entry.d_tag != DT_NULL) {
    *value = entry.d_un.d_val;
    if (entry.d_tag == tag) return true;
  }
  return false;
}

static bool find_needed(int descriptor, const char *part, st_text *needed) {
  ElfW(Phdr) dynamic, loaded;
  uint64_t strings, name;
  if (!find_segment(descriptor, PT_DYNAMIC, 0, &dynamic) ||
      !next_dynamic(descriptor, &dynamic, DT_STRTAB, &(uint64_t){0}, &strings) ||
      !find_segment(descriptor, PT_LOAD, strings, &loaded))
    return false;
  strings += loaded.p_offset - loaded.p_vaddr; /* from an address to a position in the file */
  for (uint64_t next = 0; next_dynamic(descriptor, &dynamic, DT_NEEDED, &next, &name);) {
    *needed = (st_text){""};
    st_descriptor_read(descriptor, needed->text, sizeof *needed - 1, (int64_t)(strings + name));
    if (strstr(needed->text, part)) return true;
  }
  return false;
}

bool st_shared_needs(const char *const *files, const char *part, st_text *needed) {
  for (; *files; files++) {
    int descriptor = open_on_search_path(*files);
    if (descriptor < 0) descriptor = open_from_cache(*files);
    if (descriptor < 0) continue;
    bool is_found = find_needed(descriptor, part, needed);
    st_descriptor_close(descriptor);
    return is_found;
  }
  return false;
}
