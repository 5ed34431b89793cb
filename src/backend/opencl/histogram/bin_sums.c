/* Launches kernels/histogram/bin_sums.cl. */
#include <stdio.h>

#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_bin_sums[];

enum { BIN_WORK = 256 };

st_status st_opencl_sum_sorted(st_engine *engine, const st_sorted_sum_job *job) {
  const st_tensor *keys = job->keys, *sums = job->sums;
  char options[32];
  snprintf(options, sizeof options, "-D FAN_IN=%d", ST_SUM_FAN_IN);
  st_kernel_source source = {.options = options, .files = {st_kernel_text_bin_sums}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, st_tensor_device(keys), &source, "sum_bins", &kernel));
  int64_t bins = st_tensor_size(sums);
  st_launch_grid grid = st_item_grid(kernel, bins, BIN_WORK);
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(keys->storage), ST_INT(st_tensor_size(keys)),
                   ST_LONG(job->first_key), ST_BUFFER(job->tree->storage),
                   ST_BUFFER_AND_OFFSET(sums), ST_LONG(bins));
}
