/* Launches kernels/sort/quantile.cl. */
#include <stdio.h>

#include "backend/opencl/runtime/work_groups.h"
#include "backend/opencl/sort/order.h"

extern const char st_kernel_text_quantile[];

enum { QUANTILE_WORK = 64 };

st_status st_opencl_quantiles(st_engine *engine, const st_sorted_quantiles *job,
                              const st_tensor *result) {
  const st_tensor *sorted = job->sorted;
  char options[32];
  snprintf(options, sizeof options, "-D ELEMENT=%s", st_opencl_type(sorted->dtype));
  st_kernel_source source = {.options = options, .files = {st_kernel_text_quantile}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, st_tensor_device(sorted), &source, "read_quantiles", &kernel));
  int64_t total = st_tensor_size(result);
  st_launch_grid grid = st_item_grid(kernel, total, QUANTILE_WORK);
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(sorted->storage),
                   ST_LONG(sorted->shape.lengths[0]), ST_INT(sorted->shape.lengths[1]),
                   ST_OPTIONAL_BUFFER(job->shares, sorted),
                   ST_BYTES(&job->share, sizeof job->share), ST_INT(job->skipnan),
                   ST_BUFFER(result->storage), ST_LONG(total));
}
