/* The OpenCL back end. Its callers have checked the operands, and none is empty unless a comment
   allows it. Kernels and most uploads are queued, and downloads wait. */
#ifndef ST_OPENCL_RUNTIME_OPENCL_H
#define ST_OPENCL_RUNTIME_OPENCL_H

#include "backend/backend.h"
#include "expr/program.h"

extern const st_backend st_opencl_backend;

/* Gives the usable device at `index`, or NULL past the last. The first call loads OpenCL. */
st_status st_opencl_device(st_engine *engine, int64_t index, st_device **device);

/* Gives the device named "opencl" or "opencl:N", or fails if there is none. */
st_status st_opencl_find(st_engine *engine, const char *name, st_device **device);

/* Makes storage of 0 bytes or more, with one reference, and charges it to the engine's memory. */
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
