/* Launches kernels/sort/search.cl. */
#include "backend/opencl/primitives.h"
#include "backend/opencl/sort/sort_key.h"

extern const char st_kernel_text_search[];

enum { PROBE_WORK = 4 };

st_status st_opencl_search(st_engine *engine, const st_search_job *job) {
  const st_tensor *sorted = job->sorted, *values = job->values, *result = job->result;
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_key_kernel(engine, values, st_kernel_text_search, "search_sorted", &kernel));
  int64_t length = st_tensor_size(sorted), count = st_tensor_size(values);
  int64_t probes = 64 - __builtin_clzll((uint64_t)length + 1);
  st_launch_grid grid = st_item_grid(kernel, count, probes * PROBE_WORK);
  st_key_rule rule = st_key_rule_of(values->dtype, false);
  return ST_LAUNCH(engine, kernel, &grid, ST_BYTES(&rule, sizeof rule),
                   ST_BUFFER_AND_OFFSET(sorted), ST_LONG(sorted->strides[0]), ST_LONG(length),
                   ST_BUFFER_AND_OFFSET(values), ST_LONG(count), ST_INT(job->after_equals),
                   ST_BUFFER_AND_OFFSET(result), ST_INT(result->dtype == ST_INT64));
}
