#include "ops/histogram/mapping.h"

#include <stdlib.h>

#include "ops/common/device.h"

/* The mapped tensor's storage has one of these as its owner. For counters on the host, only
   `storage` and `data` are used. */
typedef st_device_mapping mapping;

static st_status refuse_while_mapped(st_engine *engine, st_storage *storage) {
  (void)storage;
  return st_refuse(engine, "the counters are mapped, so the device cannot use them; call unmap");
}

static st_status check_mapped(st_engine *engine, st_storage *storage) {
  mapping *self = storage->owner;
  if (!self->storage) return st_refuse(engine, "the counters under this tensor have been unmapped");
  return self->arrival ? st_backend_of(self->storage->device)->await_map(engine, self) : ST_OK;
}

static void detach(mapping *self) {
  self->storage->before_access = NULL;
  st_storage_release(self->storage);
  self->storage = NULL;
}

static void release_mapping(void *owner) {
  mapping *self = owner;
  if (self->storage && self->storage->device)
    st_backend_of(self->storage->device)->unmap(NULL, self);
  if (self->storage) detach(self);
  free(self);
}

st_status st_map(st_engine *engine, const st_tensor *counters, bool is_blocking,
                 st_tensor *mapped) {
  st_tensor_describe(mapped, counters->dtype, &counters->shape);
  mapping *self = st_allocate(engine, sizeof *self);
  if (!self) return ST_NO_MEMORY;
  st_storage *storage = counters->storage;
  *self = (mapping){.storage = storage, .data = storage->data};
  st_status status = st_is_on_host(counters) ? ST_OK
                                             : ST_PRIMITIVE(engine, storage->device, map, self,
                                                            st_tensor_bytes(counters), is_blocking);
  if (status != ST_OK) {
    free(self);
    return status;
  }
  st_storage_retain(storage);
  if (!st_is_on_host(counters)) storage->before_access = refuse_while_mapped;
  ST_TRY(st_storage_adopt(engine, self->data, release_mapping, self, &mapped->storage));
  mapped->storage->before_access = check_mapped;
  return ST_OK;
}

st_status st_unmap(st_engine *engine, const st_tensor *mapped) {
  mapping *self = mapped->storage->owner;
  if (self->storage->device) ST_TRY(st_backend_of(self->storage->device)->unmap(engine, self));
  detach(self);
  return ST_OK;
}
