/* OpenCL's table of primitives. */
#include "backend/opencl/runtime/opencl.h"

const st_backend st_opencl_backend = {
    .name = "opencl",
    .device_at = st_opencl_device,
    .device_named = st_opencl_find,
    .synchronize = st_opencl_synchronize,
    .close = st_opencl_close,
    .allocate = st_opencl_allocate,
    .upload = st_opencl_upload,
    .download = st_opencl_download,
    .copy = st_opencl_copy,
};
