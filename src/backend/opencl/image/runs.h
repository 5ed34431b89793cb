/* The launch shape of the kernels in which each work-item makes a run of neighbouring results. */
#ifndef ST_OPENCL_IMAGE_RUNS_H
#define ST_OPENCL_IMAGE_RUNS_H

#include "backend/opencl/runtime/launch.h"

/* Gives the grid for `total` results that take `work` each, and the length of a run. */
static inline st_launch_grid st_grid_of_runs(const st_device_kernel *kernel, int64_t total,
                                             int64_t work, cl_long *run) {
  const bool is_gpu = kernel->device->gpu_shape;
  const int64_t size = is_gpu ? st_kernel_group_size(kernel, ST_GROUP_ITEMS) : 1;
  *run = is_gpu ? 1 : st_max(ST_ITEM_ELEMENTS / work, 1);
  return (st_launch_grid){st_divide_up(total, size * *run), {size}, size * *run * work};
}

#endif
