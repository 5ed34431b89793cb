#include "backend/opencl/runtime/launch.h"

/* A slice has at most this many work-items, so that a 32-bit size_t on the device can count
   them. */
enum { MOST_ITEMS = 1 << 30 };

typedef struct {
  const st_device_kernel *kernel;
  size_t size[2];
} launch;

int64_t st_device_group_size(const st_device *device, int64_t wanted) {
  uint64_t most = (uint64_t)st_clamp(wanted, 1, device->group_size);
  return INT64_C(1) << (63 - __builtin_clzll(most));
}

int64_t st_kernel_group_size(const st_device_kernel *kernel, int64_t wanted) {
  return st_device_group_size(kernel->device, st_min(wanted, kernel->group_size));
}

static st_status enqueue(st_engine *engine, const launch *self, int64_t groups) {
  size_t items[] = {(size_t)groups * self->size[0], self->size[1]};
  return ST_CL(engine, EnqueueNDRangeKernel, self->kernel->device->queue, self->kernel->handle, 2,
               NULL, items, self->size, 0, NULL, NULL);
}

static st_status launch_slice(st_engine *engine, const void *context, int64_t first,
                              int64_t groups) {
  const launch *self = context;
  ST_TRY(ST_CL(engine, SetKernelArg, self->kernel->handle, 0, sizeof(cl_long), &first));
  st_status status = enqueue(engine, self, groups);
  if (status != ST_NO_MEMORY) return status;
  ST_TRY(st_device_reclaim(engine, self->kernel->device));
  return enqueue(engine, self, groups);
}

st_status st_opencl_launch(st_engine *engine, const st_device_kernel *kernel,
                           const st_launch_grid *grid, const st_kernel_argument *arguments,
                           int count) {
  for (int i = 0; i < count; i++)
    ST_TRY(ST_CL(engine, SetKernelArg, kernel->handle, (cl_uint)i + 1, arguments[i].bytes,
                 arguments[i].value));
  int64_t across = st_max(grid->size[0], 1), down = st_max(grid->size[1], 1);
  int64_t least_work = st_divide_up(st_slice_work(engine, kernel->device), MOST_ITEMS);
  return st_each_slice(engine, kernel->device, grid->groups,
                       st_max(grid->work, across * down * least_work), launch_slice,
                       &(launch){kernel, {(size_t)across, (size_t)down}});
}

/* This is Granlund and Montgomery's division by a constant. The low half of the result is the
   multiplier, and the high half is the shift. */
int64_t st_reciprocal(int64_t divisor) {
  if (divisor <= 1 || divisor > INT64_C(1) << 31) return 0;
  int64_t shift = 64 - __builtin_clzll((uint64_t)divisor - 1);
  return shift << 32 | ((((INT64_C(1) << shift) - divisor) << 32) / divisor + 1);
}

const char *st_opencl_word(int64_t itemsize) {
  if (itemsize == sizeof(cl_uint4)) return "uint4";
  return itemsize == 1 ? "uchar" : itemsize == 2 ? "ushort" : itemsize == 4 ? "uint" : "ulong";
}

const char *st_opencl_type(st_dtype dtype) {
  switch (dtype) {
  case ST_INT8: return "char";
  case ST_INT16: return "short";
  case ST_INT32: return "int";
  case ST_INT64: return "long";
  case ST_FLOAT32: return "float";
  case ST_FLOAT64: return "double";
  case ST_COMPLEX64: return "float2";
  case ST_COMPLEX128: return "double2";
  case ST_BOOL:
  case ST_UINT8:
  case ST_UINT16:
  case ST_UINT32:
  case ST_UINT64:
  case ST_FLOAT16:
  case ST_BFLOAT16: return st_opencl_word(st_itemsize(dtype));
  case ST_NO_DTYPE: break;
  }
  __builtin_unreachable();
}
