/* The memory under tensors, counted by reference. */
#ifndef ST_CORE_STORAGE_H
#define ST_CORE_STORAGE_H

#include <stdatomic.h>

#include "core/memory.h"

/* Up to this size, a tensor takes about as many bytes as its handle, which Lua's own heap counts.
 */
enum { ST_TINY_BYTES = 128 };

typedef struct st_storage st_storage;

struct st_storage {
  atomic_long references;
  char *data;        /* what element offsets count from; NULL on a device */
  st_device *device; /* NULL for the CPU */
  bool is_private;   /* true if no other private storage has any of its bytes */
  st_buffer buffer;  /* empty unless the engine allocated `data` */

  /* For memory that is someone else's: a host's, a mapped file's, a device's. */
  void *owner;
  void (*release)(void *owner); /* runs once, with the last reference; may be NULL */

  /* If set, runs before each use. It may wait for the data, or refuse memory that is gone. */
  st_status (*before_access)(st_engine *engine, st_storage *storage);
};

/* CPU storage with one reference. Its contents are unspecified. */
st_status st_storage_allocate(st_engine *engine, int64_t bytes, st_storage **storage);

/* Storage with one reference over memory that `owner` holds. On failure, `release` has run. */
st_status st_storage_adopt(st_engine *engine, void *data, void (*release)(void *), void *owner,
                           st_storage **storage);

static inline st_storage *st_storage_retain(st_storage *storage) {
  atomic_fetch_add_explicit(&storage->references, 1, memory_order_relaxed);
  return storage;
}

/* Takes NULL. Needs no engine, and may run on any thread. */
void st_storage_release(st_storage *storage);

#endif
