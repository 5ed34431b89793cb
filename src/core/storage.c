#include "core/storage.h"

#include <stdlib.h>

/* A storage lies in front of its data, so the two take one allocation. */
_Static_assert(sizeof(st_storage) <= ST_BUFFER_HEADER_BYTES, "the storage ends before the data");

/* Tiny data is not counted, so it does not come from a buffer. */
static st_status allocate_tiny(st_engine *engine, int64_t bytes, st_storage **storage) {
  char *block = st_allocate(engine, (size_t)(ST_BUFFER_HEADER_BYTES + ST_CACHE_LINE + bytes));
  if (!block) return ST_NO_MEMORY;
  *storage = (st_storage *)block;
  char *data = block + ST_BUFFER_HEADER_BYTES + -(uintptr_t)block % ST_CACHE_LINE;
  **storage = (st_storage){.references = 1, .data = data, .is_private = true};
  return ST_OK;
}

st_status st_storage_allocate(st_engine *engine, int64_t bytes, st_storage **storage) {
  if (bytes <= ST_TINY_BYTES) return allocate_tiny(engine, bytes, storage);
  st_buffer buffer;
  ST_TRY(st_buffer_allocate(engine, bytes, &buffer));
  *storage = (st_storage *)(buffer.data - ST_BUFFER_HEADER_BYTES);
  **storage =
      (st_storage){.references = 1, .data = buffer.data, .is_private = true, .buffer = buffer};
  return ST_OK;
}

st_status st_storage_adopt(st_engine *engine, void *data, void (*release)(void *), void *owner,
                           st_storage **storage) {
  *storage = st_allocate(engine, sizeof **storage);
  if (!*storage) {
    if (release) release(owner);
    return ST_NO_MEMORY;
  }
  **storage = (st_storage){.references = 1, .data = data, .owner = owner, .release = release};
  return ST_OK;
}

void st_storage_release(st_storage *storage) {
  if (!storage) return;
  /* The only owner has no other thread to race with, and so saves the atomic change. */
  if (atomic_load_explicit(&storage->references, memory_order_acquire) > 1 &&
      atomic_fetch_sub_explicit(&storage->references, 1, memory_order_acq_rel) > 1)
    return;
  if (storage->release) storage->release(storage->owner);
  st_buffer buffer = storage->buffer;
  if (buffer.data)
    st_buffer_free(&buffer);
  else
    free(storage);
}
