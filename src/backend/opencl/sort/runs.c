/* Launches kernels/sort/runs.cl. */
#include "backend/opencl/sort/order.h"
#include "backend/opencl/sort/sort_key.h"

extern const char st_kernel_text_runs[];

enum { ELEMENT_WORK = 8 };

st_status st_opencl_number_runs(st_engine *engine, const st_tensor *sorted,
                                const st_tensor *numbers) {
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_key_kernel(engine, sorted, st_kernel_text_runs, "mark_runs", &kernel));
  int64_t count = st_tensor_size(sorted);
  st_launch_grid grid = st_item_grid(kernel, count, ELEMENT_WORK);
  st_key_rule rule = st_key_rule_of(sorted->dtype, false);
  ST_TRY(ST_LAUNCH(engine, kernel, &grid, ST_BYTES(&rule, sizeof rule), ST_BUFFER(sorted->storage),
                   ST_LONG(count), ST_BUFFER(numbers->storage)));
  return st_opencl_scan(engine, ST_OP_ADD, numbers, numbers, 0);
}

st_status st_opencl_list_runs(st_engine *engine, const st_run_listing *listing) {
  const st_tensor *sorted = listing->sorted;
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_key_kernel(engine, sorted, st_kernel_text_runs, "list_runs", &kernel));
  int64_t count = st_tensor_size(sorted);
  st_launch_grid grid = st_item_grid(kernel, count, ELEMENT_WORK);
  st_key_rule rule = st_key_rule_of(sorted->dtype, false);
  return ST_LAUNCH(engine, kernel, &grid, ST_BYTES(&rule, sizeof rule), ST_BUFFER(sorted->storage),
                   ST_BUFFER(listing->positions->storage), ST_BUFFER(listing->numbers->storage),
                   ST_LONG(count), ST_BUFFER(listing->values->storage),
                   ST_BUFFER(listing->starts->storage), ST_BUFFER(listing->inverse->storage));
}
