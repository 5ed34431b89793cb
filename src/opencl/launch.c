#include "opencl/launch.h"

/* A queue that ran far ahead of its device would hold memory, and put off an interrupt. */
static const int64_t most_in_flight = INT64_C(1) << 31, least_per_command = 1 << 21;

int64_t st_kernel_group_size(const st_device_kernel *kernel, int64_t wanted) {
  uint64_t most = (uint64_t)st_clamp(wanted, 1, kernel->group_size);
  return INT64_C(1) << (63 - __builtin_clzll(most));
}

st_status st_device_pace(st_engine *engine, st_device *device, int64_t elements) {
  if (device->in_flight > most_in_flight) {
    ST_TRY(st_device_finish(engine, device));
    ST_TRY(st_poll(engine));
  }
  device->in_flight += st_max(elements, least_per_command);
  return ST_OK;
}

static st_status enqueue(st_engine *engine, const st_device_kernel *kernel,
                         const st_launch_grid *grid) {
  size_t items[3], size[3];
  for (int axis = 0; axis < 3; axis++) {
    size[axis] = (size_t)st_max(grid->size[axis], 1);
    items[axis] = (size_t)st_max(grid->groups[axis], 1) * size[axis];
  }
  return ST_CL(engine, EnqueueNDRangeKernel, kernel->device->queue, kernel->handle, 3, NULL, items,
               size, 0, NULL, NULL);
}

st_status st_opencl_launch(st_engine *engine, const st_device_kernel *kernel,
                           const st_launch_grid *grid, const st_kernel_argument *arguments,
                           int count) {
  st_device *device = kernel->device;
  for (int i = 0; i < count; i++)
    ST_TRY(ST_CL(engine, SetKernelArg, kernel->handle, (cl_uint)i, arguments[i].bytes,
                 arguments[i].value));
  ST_TRY(st_device_pace(engine, device, 0));
  st_status status = enqueue(engine, kernel, grid);
  if (status == ST_NO_MEMORY) {
    ST_TRY(st_device_reclaim(engine, device));
    status = enqueue(engine, kernel, grid);
  }
  ST_TRY(status);
  /* Some drivers start nothing until they are asked to. */
  return ST_CL(engine, Flush, device->queue);
}

const char *st_opencl_word(int64_t itemsize) {
  return itemsize == 1 ? "uchar" : itemsize == 2 ? "ushort" : itemsize == 4 ? "uint" : "ulong";
}

const char *st_opencl_type(st_dtype dtype) {
  if (dtype == ST_FLOAT32) return "float";
  if (dtype == ST_FLOAT64) return "double";
  const char *word = st_opencl_word(st_itemsize(dtype));
  return st_is_integer(dtype) && !st_is_unsigned(dtype) ? word + 1 : word;
}

st_status st_opencl_check_dtype(st_engine *engine, const st_device *device, st_dtype dtype) {
  if (dtype != ST_FLOAT64 || device->facts.fp64) return ST_OK;
  return st_refuse(engine,
                   "%s (%s) cannot compute in float64, as it has no fp64; ask for float32, or "
                   "move the tensor with to(\"cpu\")",
                   device->id, device->name);
}
