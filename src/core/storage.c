#include "core/storage.h"

#include <stdlib.h>

/* Tiny data follows its header, in one allocation. */
enum { TINY_OFFSET = 2 * ST_CACHE_LINE };
_Static_assert(sizeof(st_storage) <= TINY_OFFSET, "the header ends before the data");

static st_status allocate_tiny(st_engine *engine, int64_t bytes, st_storage **storage) {
  char *block = st_allocate(engine, (size_t)(TINY_OFFSET + ST_CACHE_LINE + bytes));
  if (!block) return ST_NO_MEMORY;
  *storage = (st_storage *)block;
  char *data = block + TINY_OFFSET + -(uintptr_t)block % ST_CACHE_LINE;
  **storage = (st_storage){.references = 1, .data = data};
  return ST_OK;
}

st_status st_storage_allocate(st_engine *engine, int64_t bytes, st_storage **storage) {
  if (bytes <= ST_TINY_BYTES) return allocate_tiny(engine, bytes, storage);
  st_buffer buffer;
  ST_TRY(st_buffer_allocate(engine, bytes, &buffer));
  st_status status = st_storage_adopt(engine, buffer.data, NULL, NULL, storage);
  if (status == ST_OK)
    (*storage)->buffer = buffer;
  else
    st_buffer_free(&buffer);
  return status;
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
  if (!storage || atomic_fetch_sub_explicit(&storage->references, 1, memory_order_acq_rel) > 1)
    return;
  if (storage->release) storage->release(storage->owner);
  st_buffer_free(&storage->buffer);
  free(storage);
}
