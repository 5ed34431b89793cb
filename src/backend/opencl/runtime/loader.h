/* The OpenCL library, opened at first use, and what keeps its drivers from harming the host. */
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

/* Filled once for the process, and valid wherever there is a device: st_cl.Finish is clFinish. */
extern st_opencl_calls st_cl;

/* Fills st_cl. After ST_NO_MEMORY a later call may succeed. Any other error says why there is no
   OpenCL. */
st_status st_opencl_load(st_engine *engine);

/* What to tell a user whose loader finds no driver. */
const char *st_opencl_driver_advice(void);

/* A driver's threads do not survive fork, so a child that calls it hangs. Whatever releases an
   OpenCL object asks this first, and leaves the object alone in a child. */
bool st_opencl_is_forked(void);
st_status st_opencl_check_process(st_engine *engine);

/* ST_OK for CL_SUCCESS, else a reason with the call and the status by name. A failed allocation is
   ST_NO_MEMORY. */
st_status st_opencl_status(st_engine *engine, const char *call, cl_int code);

/* For calls that return their status: ST_TRY(ST_CL(engine, Flush, queue)). */
#define ST_CL(engine, name, ...)                           \
  (st_opencl_is_forked() ? st_opencl_check_process(engine) \
                         : st_opencl_status(engine, "cl" #name, st_cl.name(__VA_ARGS__)))

/* Runs `body`, and then undoes what a driver did to the host's signal handlers meanwhile. Drivers
   install theirs when they start and when they compile. Must not nest. */
st_status st_opencl_keeping_signals(st_status (*body)(void *context), void *context);

#endif
