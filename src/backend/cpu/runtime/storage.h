/* The primitives for the host's memory, which match a device's. backend/backend.h has the
   contracts. */
#ifndef ST_CPU_RUNTIME_STORAGE_H
#define ST_CPU_RUNTIME_STORAGE_H

#include "core/tensor.h"

st_status st_cpu_allocate(st_engine *engine, st_device *device, int64_t bytes,
                          st_storage **storage);
st_status st_cpu_upload(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                        int64_t bytes);
st_status st_cpu_download(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                          int64_t bytes);
st_status st_cpu_zero(st_engine *engine, const st_tensor *tensor);

#endif
