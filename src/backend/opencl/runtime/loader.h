/* Opens the OpenCL library at first use, and keeps its drivers from harming the host. */
#ifndef ST_OPENCL_RUNTIME_LOADER_H
#define ST_OPENCL_RUNTIME_LOADER_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "core/engine.h"

#define ST_OPENCL_CALLS(X)    \
  X(BuildProgram)             \
  X(CreateBuffer)             \
  X(CreateCommandQueue)       \
  X(CreateContext)            \
  X(CreateKernel)             \
  X(CreateProgramWithSource)  \
  X(EnqueueCopyBuffer)        \
  X(EnqueueFillBuffer)        \
  X(EnqueueMapBuffer)         \
  X(EnqueueMigrateMemObjects) \
  X(EnqueueNDRangeKernel)     \
  X(EnqueueReadBuffer)        \
  X(EnqueueUnmapMemObject)    \
  X(EnqueueWriteBuffer)       \
  X(Finish)                   \
  X(Flush)                    \
  X(GetDeviceIDs)             \
  X(GetDeviceInfo)            \
  X(GetKernelWorkGroupInfo)   \
  X(GetPlatformIDs)           \
  X(GetProgramBuildInfo)      \
  X(ReleaseCommandQueue)      \
  X(ReleaseContext)           \
  X(ReleaseEvent)             \
  X(ReleaseKernel)            \
  X(ReleaseMemObject)         \
  X(ReleaseProgram)           \
  X(SetKernelArg)             \
  X(WaitForEvents)

#define ST_OPENCL_POINTER(name) __typeof__(cl##name) *(name);
typedef struct {
  ST_OPENCL_CALLS(ST_OPENCL_POINTER)
} st_opencl_calls;

/* This is filled once for the process, before any device exists. st_cl.Finish is clFinish, and so
   on. */
extern st_opencl_calls st_cl;

/* Fills st_cl. After ST_NO_MEMORY a later call may succeed. Any other error says why there is no
   OpenCL. */
st_status st_opencl_load(st_engine *engine);

/* Returns advice for a user whose loader finds no driver. */
const char *st_opencl_driver_advice(void);

/* A driver's threads do not survive fork, so a child process that calls the driver hangs. Code that
   releases an OpenCL object asks this first, and leaves the object alone in a child. */
bool st_opencl_is_forked(void);
st_status st_opencl_check_process(st_engine *engine);

/* Returns ST_OK for CL_SUCCESS. Otherwise it sets an error that names the call and the code. A
   failed allocation gives ST_NO_MEMORY. */
st_status st_opencl_status(st_engine *engine, const char *call, cl_int code);

/* Calls an OpenCL function that returns its status, as in ST_TRY(ST_CL(engine, Flush, queue)). */
#define ST_CL(engine, name, ...)                           \
  (st_opencl_is_forked() ? st_opencl_check_process(engine) \
                         : st_opencl_status(engine, "cl" #name, st_cl.name(__VA_ARGS__)))

/* Runs `body`, and then restores the host's signal handlers. Drivers install their own when they
   start and when they compile. Calls must not nest. */
st_status st_opencl_keeping_signals(st_status (*body)(void *context), void *context);

#endif
