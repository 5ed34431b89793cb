/* The account of an engine's tensor memory: its limit, and a bounded cache of freed buffers.
   Memory may be given back from any thread, also after the engine has closed. */
#ifndef ST_CORE_MEMORY_H
#define ST_CORE_MEMORY_H

#include "core/engine.h"

typedef struct st_memory st_memory;

typedef struct {
  int64_t used, peak, cached, limit;
} st_memory_usage;

/* Counted memory that starts on a cache line. All zeros is a buffer that holds nothing. */
typedef struct {
  char *data;
  int64_t bytes;
  st_memory *account;
} st_buffer;

/* The bytes in front of a buffer's data are its owner's too, and are not counted. */
enum { ST_BUFFER_HEADER_BYTES = 2 * ST_CACHE_LINE };

/* Returns how many freed bytes a cache may keep for reuse, if it is to raise the peak footprint by
   at most 256 MiB. */
static inline int64_t st_room_for_spares(int64_t peak, int64_t used) {
  return peak - used + (256 << 20);
}

/* Returns a new account, or NULL. `cap` is the host's limit, or 0 if it sets none. */
st_memory *st_memory_open(int64_t machine_bytes, int64_t cap);

/* Empties the cache. The account lasts until its last byte is given back. */
void st_memory_close(st_memory *memory);

st_memory_usage st_memory_report(st_memory *memory);

/* Sets the limit, but never above the host's cap. */
void st_memory_set_limit(st_engine *engine, int64_t limit);

/* Counts `bytes` (above 0) that are allocated elsewhere, such as on a device. `on_card` means
   the device's own memory, which the default limit (the machine's memory) does not cover. */
st_status st_memory_charge(st_engine *engine, int64_t bytes, bool on_card);
void st_memory_refund(st_memory *memory, int64_t bytes, bool on_card);

/* Returns how many more bytes the limit allows. */
int64_t st_memory_left(st_memory *memory, bool on_card);

/* Allocates counted memory, with unspecified contents, for tensor data or scratch that grows with
   it. */
st_status st_buffer_allocate(st_engine *engine, int64_t bytes, st_buffer *buffer);
void st_buffer_free(st_buffer *buffer);

/* These allocate uncounted memory for bookkeeping, which free() releases. On failure they store an
   error message and return NULL. */
void *st_allocate(st_engine *engine, size_t bytes);
void *st_allocate_aligned(st_engine *engine, size_t bytes);

#endif
