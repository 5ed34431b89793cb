/* Launches kernels/sort/quantile.cl. */
#include <stdio.h>

#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_quantile[];

enum { QUANTILE_WORK = 64 };

/* With no `shares`, the kernel takes the one `share`. */
static st_status launch(st_engine *engine, const st_quantile_job *job, const st_tensor *shares,
                        double share) {
  const st_tensor *sorted = job->lines, *result = job->result;
  char options[48];
  snprintf(options, sizeof options, "-D ELEMENT=%s -D IS_INTEGER=%d", st_opencl_type(sorted->dtype),
           st_is_integer(sorted->dtype));
  st_kernel_source source = {.options = options, .files = {st_kernel_text_quantile}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, st_tensor_device(sorted), &source, "read_quantiles", &kernel));
  int64_t total = st_tensor_size(result);
  st_launch_grid grid = st_item_grid(kernel, total, QUANTILE_WORK);
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(sorted->storage),
                   ST_LONG(sorted->shape.lengths[0]), ST_INT(sorted->shape.lengths[1]),
                   ST_OPTIONAL_BUFFER(shares, sorted), ST_BYTES(&share, sizeof share),
                   ST_INT(job->skipnan), ST_BUFFER(result->storage), ST_LONG(total));
}

st_status st_opencl_quantiles(st_engine *engine, const st_quantile_job *job) {
  if (st_tensor_device(job->shares)) return launch(engine, job, job->shares, 0);
  const double *shares = (const double *)st_tensor_data(job->shares);
  int64_t count = st_tensor_size(job->shares);
  if (count == 1) return launch(engine, job, NULL, shares[0]);
  st_tensor uploaded;
  ST_TRY(st_opencl_scratch(engine, st_tensor_device(job->lines), ST_FLOAT64, count, &uploaded));
  st_status status =
      st_opencl_upload(engine, uploaded.storage, 0, shares, st_tensor_bytes(&uploaded));
  if (status == ST_OK) status = launch(engine, job, &uploaded, 0);
  st_tensor_release(&uploaded);
  return status;
}
