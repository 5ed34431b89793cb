/* Distinct values, from the runs of a sort. */
#include "backend/cpu/sort/order.h"
#include "backend/opencl/sort/order.h"
#include "ops/copy/copy.h"
#include "ops/sort/order.h"

enum { DENSE, KEYS, POSITIONS, DISTINCT, NUMBERS, STARTS, HELD_COUNT };

static st_status find_distinct(st_engine *engine, const st_tensor *source, st_tensor *held,
                               st_tensor *inverse, st_tensor *counts) {
  st_dtype dtype = st_key_dtype(source->dtype);
  ST_TRY(st_dense(engine, source, dtype, NULL, &held[DENSE]));
  ST_TRY(st_create(engine, dtype, &source->shape, NULL, &held[KEYS]));
  ST_TRY(st_create(engine, ST_INT64, &source->shape, NULL, &held[POSITIONS]));
  st_runs runs = {{st_tensor_data(&held[KEYS]), (int64_t *)st_tensor_data(&held[POSITIONS])},
                  st_tensor_size(source),
                  {dtype, false}};
  st_shape shape = {1, {0}};
  if (runs.count > 0) {
    st_lines line = {st_tensor_data(&held[DENSE]), 1, runs.count, runs.ordering};
    ST_TRY(st_cpu_sort(engine, &line, runs.sorted));
    ST_TRY(st_cpu_count_runs(engine, &runs, &shape.lengths[0]));
  }
  ST_TRY(st_create(engine, dtype, &shape, NULL, &held[DISTINCT]));
  ST_TRY(st_create(engine, ST_INT64, &shape, NULL, counts));
  ST_TRY(st_create(engine, ST_INT64, &source->shape, NULL, inverse));
  if (runs.count == 0) return ST_OK;
  st_note_traffic(engine, NULL, st_tensor_bytes(source) + st_tensor_bytes(inverse));
  return st_cpu_list_runs(engine, &runs, st_tensor_data(&held[DISTINCT]),
                          (int64_t *)st_tensor_data(counts), (int64_t *)st_tensor_data(inverse));
}

/* Sorts the source, and gives each element the number of its run. */
static st_status number_runs(st_engine *engine, const st_tensor *source, st_tensor *held,
                             st_number *runs) {
  st_device *device = st_tensor_device(source);
  int64_t count = st_tensor_size(source);
  ST_TRY(st_dense(engine, source, source->dtype, device, &held[DENSE]));
  ST_TRY(st_sort_flat(engine, &held[DENSE], 0, &held[KEYS], &held[POSITIONS]));
  ST_TRY(st_create(engine, ST_UINT32, &held[KEYS].shape, device, &held[NUMBERS]));
  ST_TRY(st_opencl_number_runs(engine, &held[KEYS], &held[NUMBERS]));
  return st_read_element(engine, &held[NUMBERS], count - 1, runs);
}

static st_status find_distinct_on_device(st_engine *engine, const st_tensor *source,
                                         st_tensor *held, st_tensor *inverse, st_tensor *counts) {
  st_device *device = st_tensor_device(source);
  st_number runs = st_integer(0);
  if (st_tensor_size(source) > 0) ST_TRY(number_runs(engine, source, held, &runs));
  ST_TRY(st_create(engine, source->dtype, &(st_shape){1, {runs.integer}}, device, &held[DISTINCT]));
  ST_TRY(st_create(engine, ST_INT64, &(st_shape){1, {runs.integer + 1}}, device, &held[STARTS]));
  ST_TRY(st_create(engine, ST_INT64, &source->shape, device, inverse));
  st_note_traffic(engine, device, st_tensor_bytes(source) + st_tensor_bytes(inverse));
  st_run_listing listing = {&held[KEYS],     &held[POSITIONS], &held[NUMBERS],
                            &held[DISTINCT], &held[STARTS],    inverse};
  if (runs.integer > 0) ST_TRY(st_opencl_list_runs(engine, &listing));
  return st_diff(engine, &held[STARTS], 0, NULL, counts);
}

st_status st_unique(st_engine *engine, const st_tensor *source, st_tensor *values,
                    st_tensor *inverse, st_tensor *counts) {
  *values = *inverse = *counts = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  st_device *device = st_tensor_device(source);
  st_tensor held[HELD_COUNT] = {0};
  st_status status =
      (device ? find_distinct_on_device : find_distinct)(engine, source, held, inverse, counts);
  if (status == ST_OK) status = st_dense(engine, &held[DISTINCT], source->dtype, device, values);
  for (int i = 0; i < HELD_COUNT; i++) st_tensor_release(&held[i]);
  return st_keep_if_ok(st_keep_if_ok(status, inverse), counts);
}
