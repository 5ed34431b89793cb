/* Stands between the library and the C library, by the linker's --wrap, which dictates the names.
 */
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "faults.h"

static struct {
  fault_kind kind;
  long first, count;
  atomic_long requests;
  const char *_Atomic first_name;
} plan;

void plan_faults(fault_kind kind, long first, long count) {
  plan.kind = kind;
  plan.first = first;
  plan.count = count;
  plan.requests = 0;
  plan.first_name = NULL;
}

bool must_fail(fault_kind kind, const char *name) {
  if (kind != plan.kind) return false;
  long past_first = ++plan.requests - plan.first;
  if (past_first == 0) plan.first_name = name;
  if (past_first < 0 || past_first >= plan.count) return false;
  errno = ENOMEM;
  return true;
}

const char *first_fault(void) {
  return plan.first_name;
}

/* A list, not a count, since the library also frees blocks that the C library made for it. */
enum { MOST_BLOCKS = 1 << 16 };
static void *blocks[MOST_BLOCKS];
static int block_count;
static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;

static void *hold(void *block) {
  pthread_mutex_lock(&blocks_lock);
  if (block_count == MOST_BLOCKS) abort();
  if (block) blocks[block_count++] = block;
  pthread_mutex_unlock(&blocks_lock);
  return block;
}

static void let_go(const void *block) {
  pthread_mutex_lock(&blocks_lock);
  int place = block_count - 1;
  while (place >= 0 && blocks[place] != block) place--;
  if (place >= 0) {
    blocks[place] = blocks[--block_count];
    blocks[block_count] = NULL;
  }
  pthread_mutex_unlock(&blocks_lock);
}

int blocks_held(void) {
  return block_count;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define REAL(name) __typeof__(name) __real_##name
REAL(malloc);
REAL(calloc);
REAL(realloc);
REAL(posix_memalign);
REAL(free);
REAL(mmap);
REAL(munmap);
REAL(open_memstream);
REAL(pthread_create);

void *allocate_for_lua(void *room, void *block, size_t old_bytes, size_t bytes) {
  size_t *left = room, had = block ? old_bytes : 0;
  if (bytes > had && (bytes - had > *left || must_fail(FAULT_LUA, "lua_Alloc"))) return NULL;
  void *moved = NULL;
  if (bytes == 0)
    __real_free(block);
  else
    moved = __real_realloc(block, bytes);
  if (moved || bytes == 0) *left += had - bytes;
  return moved;
}

void *__wrap_malloc(size_t bytes) {
  return must_fail(FAULT_SYSTEM, "malloc") ? NULL : hold(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t bytes) {
  return must_fail(FAULT_SYSTEM, "calloc") ? NULL : hold(__real_calloc(count, bytes));
}

void *__wrap_realloc(void *block, size_t bytes) {
  if (must_fail(FAULT_SYSTEM, "realloc")) return NULL;
  let_go(block);
  return hold(__real_realloc(block, bytes));
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
  if (must_fail(FAULT_SYSTEM, "posix_memalign")) return ENOMEM;
  int error = __real_posix_memalign(block, alignment, bytes);
  if (!error) hold(*block);
  return error;
}

void __wrap_free(void *block) {
  let_go(block);
  __real_free(block);
}

void *__wrap_mmap(void *start, size_t bytes, int protection, int flags, int file, off_t offset) {
  if (must_fail(FAULT_SYSTEM, "mmap")) return MAP_FAILED;
  void *mapping = __real_mmap(start, bytes, protection, flags, file, offset);
  return mapping == MAP_FAILED ? mapping : hold(mapping);
}

int __wrap_munmap(void *mapping, size_t bytes) {
  let_go(mapping);
  return __real_munmap(mapping, bytes);
}

int __wrap_asprintf(char **text, const char *format, ...) {
  if (must_fail(FAULT_SYSTEM, "asprintf")) return -1;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(text, format, arguments);
  va_end(arguments);
  if (length >= 0) hold(*text);
  return length;
}

FILE *__wrap_open_memstream(char **text, size_t *length) {
  return must_fail(FAULT_SYSTEM, "open_memstream") ? NULL : __real_open_memstream(text, length);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument) {
  if (must_fail(FAULT_SYSTEM, "pthread_create")) return EAGAIN;
  return __real_pthread_create(thread, attributes, run, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
