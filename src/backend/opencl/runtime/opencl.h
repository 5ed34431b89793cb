/* The OpenCL back end. Its callers have checked the operands, and nothing here is empty unless it
   says so. Kernels and most uploads are queued; downloads wait. */
#ifndef ST_OPENCL_RUNTIME_OPENCL_H
#define ST_OPENCL_RUNTIME_OPENCL_H

#include "backend/backend.h"
#include "expr/program.h"

extern const st_backend st_opencl_backend;

/* The usable device at `index`, or NULL past the last. Loads OpenCL at first use. */
st_status st_opencl_device(st_engine *engine, int64_t index, st_device **device);

/* The same by name, "opencl" or "opencl:N", where a missing device is a failure. */
st_status st_opencl_find(st_engine *engine, const char *name, st_device **device);

/* Counted storage with one reference, of 0 bytes or more. */
st_status st_opencl_allocate(st_engine *engine, st_device *device, int64_t bytes,
                             st_storage **storage);

st_status st_opencl_upload(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                           int64_t bytes);
st_status st_opencl_download(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                             int64_t bytes);

st_status st_opencl_copy(st_engine *engine, st_loop *loop);

/* Both do nothing if OpenCL was never loaded. Storage may outlive st_opencl_close. */
st_status st_opencl_synchronize(st_engine *engine);
void st_opencl_close(st_engine *engine);

#endif
