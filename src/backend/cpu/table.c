/* The CPU's table of primitives. */
#include <string.h>

#include "backend/backend.h"
#include "backend/cpu/runtime/cpu.h"

static st_status allocate(st_engine *engine, st_device *device, int64_t bytes,
                          st_storage **storage) {
  (void)device;
  return st_storage_allocate(engine, bytes, storage);
}

static st_status upload(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                        int64_t bytes) {
  (void)engine;
  memcpy(storage->data + offset, data, (size_t)bytes);
  return ST_OK;
}

static st_status download(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                          int64_t bytes) {
  (void)engine;
  memcpy(data, storage->data + offset, (size_t)bytes);
  return ST_OK;
}

const st_backend st_host_backend = {
    .name = "cpu",
    .allocate = allocate,
    .upload = upload,
    .download = download,
    .copy = st_cpu_copy,
};
