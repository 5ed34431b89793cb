/* Stands between the library and the OpenCL loader, by answering its calls of dlsym.

   Every parameter and result in OpenCL is an integer or a pointer, so on the 64-bit processors that
   Striate runs on, one signature of ten words forwards them all. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

#include "faults.h"

enum { MOST_WORDS = 10 };
typedef intptr_t entry(void *, void *, void *, void *, void *, void *, void *, void *, void *,
                       void *);

typedef enum { OTHER, CREATES, RELEASES } effect;

/* The name, the effect, and which parameters, counted from 1, receive the status and an event. */
#define CALLS(X)                              \
  X(clBuildProgram, OTHER, 0, 0)              \
  X(clCreateBuffer, CREATES, 5, 0)            \
  X(clCreateCommandQueue, CREATES, 4, 0)      \
  X(clCreateContext, CREATES, 6, 0)           \
  X(clCreateKernel, CREATES, 3, 0)            \
  X(clCreateProgramWithSource, CREATES, 5, 0) \
  X(clEnqueueCopyBuffer, OTHER, 0, 9)         \
  X(clEnqueueFillBuffer, OTHER, 0, 9)         \
  X(clEnqueueMapBuffer, OTHER, 10, 9)         \
  X(clEnqueueMigrateMemObjects, OTHER, 0, 7)  \
  X(clEnqueueNDRangeKernel, OTHER, 0, 9)      \
  X(clEnqueueReadBuffer, OTHER, 0, 9)         \
  X(clEnqueueUnmapMemObject, OTHER, 0, 6)     \
  X(clEnqueueWriteBuffer, OTHER, 0, 9)        \
  X(clFinish, OTHER, 0, 0)                    \
  X(clFlush, OTHER, 0, 0)                     \
  X(clGetDeviceIDs, OTHER, 0, 0)              \
  X(clGetDeviceInfo, OTHER, 0, 0)             \
  X(clGetKernelWorkGroupInfo, OTHER, 0, 0)    \
  X(clGetPlatformIDs, OTHER, 0, 0)            \
  X(clGetProgramBuildInfo, OTHER, 0, 0)       \
  X(clReleaseCommandQueue, RELEASES, 0, 0)    \
  X(clReleaseContext, RELEASES, 0, 0)         \
  X(clReleaseEvent, RELEASES, 0, 0)           \
  X(clReleaseKernel, RELEASES, 0, 0)          \
  X(clReleaseMemObject, RELEASES, 0, 0)       \
  X(clReleaseProgram, RELEASES, 0, 0)         \
  X(clSetKernelArg, OTHER, 0, 0)              \
  X(clWaitForEvents, OTHER, 0, 0)

typedef struct {
  const char *name;
  effect effect;
  int status_at, event_at;
  entry *stand_in, *real;
} call;

static atomic_int objects;

int opencl_objects_held(void) {
  return objects;
}

/* A release never fails, since nothing could be done about it. */
static intptr_t forward(const call *self, void *const *words) {
  if (self->effect != RELEASES && must_fail(FAULT_OPENCL, self->name)) {
    if (!self->status_at) return CL_OUT_OF_RESOURCES;
    cl_int *status = words[self->status_at - 1];
    if (status) *status = CL_OUT_OF_HOST_MEMORY;
    return 0;
  }
  intptr_t result = self->real(words[0], words[1], words[2], words[3], words[4], words[5], words[6],
                               words[7], words[8], words[9]);
  if (self->status_at ? !result : (cl_int)result != CL_SUCCESS) return result;
  objects += (self->effect == CREATES) - (self->effect == RELEASES);
  if (self->event_at && words[self->event_at - 1]) objects++;
  return result;
}

#define DEFINE(name, effect, status_at, event_at)                                                \
  static entry stand_in_##name;                                                                  \
  static call call_##name = {#name, effect, status_at, event_at, stand_in_##name, NULL};         \
  static intptr_t stand_in_##name(void *a, void *b, void *c, void *d, void *e, void *f, void *g, \
                                  void *h, void *i, void *j) {                                   \
    return forward(&call_##name, (void *[MOST_WORDS]){a, b, c, d, e, f, g, h, i, j});            \
  }
CALLS(DEFINE)

#define ADDRESS(name, ...) &call_##name,
static call *const calls[] = {CALLS(ADDRESS) NULL};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(dlsym) __real_dlsym;

/* An OpenCL function that is not listed above is not found, so that the list stays whole.
   Its third letter is a capital, which that of LAPACK's claswp_ is not. */
void *__wrap_dlsym(void *library, const char *name) {
  void *address = __real_dlsym(library, name);
  if (!address || strncmp(name, "cl", 2) != 0 || name[2] > 'Z') return address;
  for (call *const *each = calls; *each; each++) {
    if (strcmp((*each)->name, name) != 0) continue;
    (*each)->real = (entry *)address;
    return (void *)(*each)->stand_in;
  }
  return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
