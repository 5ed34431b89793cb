/* Launches kernels/sort/runs.cl. */
#include "backend/opencl/primitives.h"
#include "backend/opencl/sort/sort_key.h"

extern const char st_kernel_text_runs[];

enum { ELEMENT_WORK = 8 };

/* These index a job's scratch tensors. NUMBERS holds the number of each sorted element's run.
   STARTS holds where each run starts, and then the count of elements. */
enum { SORTED, POSITIONS, NUMBERS, STARTS, SCRATCH_COUNT };

static st_status find_kernel(st_engine *engine, const st_tensor *sorted, const char *name,
                             int64_t items, const st_device_kernel **kernel, st_launch_grid *grid) {
  ST_TRY(st_opencl_key_kernel(engine, sorted, st_kernel_text_runs, name, kernel));
  *grid = st_item_grid(*kernel, items, ELEMENT_WORK);
  return ST_OK;
}

/* Sorts the source, gives each element the number of its run, and waits for the count of runs. */
static st_status number_runs(st_engine *engine, const st_tensor *source, st_tensor *scratch,
                             cl_uint *runs) {
  st_device *device = st_tensor_device(source);
  st_tensor *sorted = &scratch[SORTED], *numbers = &scratch[NUMBERS];
  int64_t count = st_tensor_size(source), size = sizeof *runs;
  ST_TRY(st_opencl_scratch(engine, device, source->dtype, count, sorted));
  ST_TRY(st_opencl_scratch(engine, device, ST_INT64, count, &scratch[POSITIONS]));
  ST_TRY(st_opencl_sort(
      engine, &(st_sort_job){source, count, count, false, 0, sorted, &scratch[POSITIONS]}));
  ST_TRY(st_opencl_scratch(engine, device, ST_UINT32, count, numbers));
  const st_device_kernel *kernel;
  st_launch_grid grid;
  ST_TRY(find_kernel(engine, sorted, "mark_runs", count, &kernel, &grid));
  st_key_rule rule = st_key_rule_of(source->dtype, false);
  ST_TRY(ST_LAUNCH(engine, kernel, &grid, ST_BYTES(&rule, sizeof rule), ST_BUFFER(sorted->storage),
                   ST_LONG(count), ST_BUFFER(numbers->storage)));
  ST_TRY(st_opencl_scan(engine, &(st_scan_job){ST_OP_ADD, numbers, numbers, 0}));
  return st_opencl_download(engine, numbers->storage, (count - 1) * size, runs, size);
}

static st_status list_runs(st_engine *engine, const st_unique_job *job, st_tensor *scratch,
                           int64_t runs) {
  const st_tensor *source = job->source, *sorted = &scratch[SORTED];
  st_device *device = st_tensor_device(source);
  int64_t count = st_tensor_size(source);
  ST_TRY(st_opencl_scratch(engine, device, source->dtype, runs, job->values));
  ST_TRY(st_opencl_scratch(engine, device, ST_INT64, runs, job->counts));
  ST_TRY(st_opencl_scratch(engine, device, ST_INT64, runs + 1, &scratch[STARTS]));
  st_tensor_describe(job->inverse, ST_INT64, &source->shape);
  ST_TRY(st_opencl_allocate(engine, device, st_tensor_bytes(job->inverse), &job->inverse->storage));
  const st_device_kernel *kernel;
  st_launch_grid grid;
  ST_TRY(find_kernel(engine, sorted, "list_runs", count, &kernel, &grid));
  st_key_rule rule = st_key_rule_of(source->dtype, false);
  ST_TRY(ST_LAUNCH(engine, kernel, &grid, ST_BYTES(&rule, sizeof rule), ST_BUFFER(sorted->storage),
                   ST_BUFFER(scratch[POSITIONS].storage), ST_BUFFER(scratch[NUMBERS].storage),
                   ST_LONG(count), ST_BUFFER(job->values->storage),
                   ST_BUFFER(scratch[STARTS].storage), ST_BUFFER(job->inverse->storage)));
  ST_TRY(find_kernel(engine, sorted, "measure_runs", runs, &kernel, &grid));
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(scratch[STARTS].storage), ST_LONG(runs),
                   ST_BUFFER(job->counts->storage));
}

st_status st_opencl_unique(st_engine *engine, const st_unique_job *job) {
  st_tensor scratch[SCRATCH_COUNT] = {0};
  cl_uint runs = 0;
  st_status status = number_runs(engine, job->source, scratch, &runs);
  if (status == ST_OK) status = list_runs(engine, job, scratch, runs);
  for (int i = 0; i < SCRATCH_COUNT; i++) st_tensor_release(&scratch[i]);
  return status;
}
