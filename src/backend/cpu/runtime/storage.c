#include "backend/cpu/runtime/storage.h"

#include <string.h>

#include "core/parallel.h"

enum { MOST_BYTES_CLEARED_ALONE = 1 << 20 };

st_status st_cpu_allocate(st_engine *engine, st_device *device, int64_t bytes,
                          st_storage **storage) {
  (void)device;
  return st_storage_allocate(engine, bytes, storage);
}

st_status st_cpu_upload(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                        int64_t bytes) {
  (void)engine;
  memcpy(storage->data + offset, data, (size_t)bytes);
  return ST_OK;
}

st_status st_cpu_download(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                          int64_t bytes) {
  (void)engine;
  memcpy(data, storage->data + offset, (size_t)bytes);
  return ST_OK;
}

static void zero_elements(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const st_tensor *tensor = context;
  int64_t size = st_itemsize(tensor->dtype);
  memset(st_tensor_data(tensor) + first * size, 0, (size_t)((end - first) * size));
}

st_status st_cpu_zero(st_engine *engine, const st_tensor *tensor) {
  const int64_t count = st_tensor_size(tensor);
  if (count * st_itemsize(tensor->dtype) > MOST_BYTES_CLEARED_ALONE)
    return st_parallel(engine, &(st_work){.task = zero_elements,
                                          .context = (void *)tensor,
                                          .items = count,
                                          .item_cost = 1});
  zero_elements((void *)tensor, NULL, 0, count);
  return ST_OK;
}
