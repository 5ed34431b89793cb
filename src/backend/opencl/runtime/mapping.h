/* Device storage, mapped into the host's memory for reading and writing. */
#ifndef ST_OPENCL_RUNTIME_MAPPING_H
#define ST_OPENCL_RUNTIME_MAPPING_H

#include "core/storage.h"

typedef struct {
  st_storage *storage;
  void *data;
  void *arrival; /* the event to wait for before `data` is touched, or NULL */
} st_opencl_mapping;

/* Maps the first `bytes` of mapping->storage. */
st_status st_opencl_map_storage(st_engine *engine, st_opencl_mapping *mapping, int64_t bytes,
                                bool is_blocking);

/* Waits for `arrival`, and clears it. */
st_status st_opencl_await(st_engine *engine, st_opencl_mapping *mapping);

/* Queued, so later kernels see what was written. After a failure the mapping still stands. */
st_status st_opencl_unmap_storage(st_engine *engine, st_opencl_mapping *mapping);

/* The same where a failure cannot be reported. Needs no engine, and may run on any thread. */
void st_opencl_abandon(st_opencl_mapping *mapping);

#endif
