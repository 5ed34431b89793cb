/* Launches kernels/histogram/count.cl, which explains chunks, keys and copies. */
#include <float.h>
#include <stdio.h>
#include <string.h>

#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/launch.h"
#include "core/tiling.h"

extern const char st_kernel_text_count[];

enum {
  CHUNK_BYTES = 16,
  CHUNKS_PER_LAUNCH = 1 << 27, /* With no more than this, no local counter can wrap. */
  TALLY_WORK = 2,
  THRESHOLD_WORK = 16,
  GLOBAL_TALLY_WORK = 32,
  /* The device caches thresholds up to this size. Larger ones are uploaded to scratch. */
  MOST_TABLE_BYTES = 64 << 10,
  /* A local counter must count this many values to pay for clearing and merging it. */
  VALUES_PER_COUNTER = 2,
};

typedef struct {
  int64_t group_size, groups_per_unit;
  int64_t least_chunks; /* for each work-item */
  /* These limit the copies of a local table. More bytes would leave room for fewer work-groups. */
  int64_t most_copies, copies_bytes;
} launch_shape;

static const launch_shape gpu_shape = {256, 8, 8, 16, 16 << 10};
static const launch_shape cpu_shape = {1, 4, 4096, 4, 32 << 10};

/* These two structs must match those in kernels/histogram/count.cl. */
typedef struct {
  cl_long offset, columns, step, chunks_per_row, outer_axes;
  cl_long lengths[ST_MAX_NDIM - 1], strides[ST_MAX_NDIM - 1]; /* outside a row, innermost first */
} layout;

typedef struct {
  cl_ulong lowest, span, sign_bit, key_flip, repeats, scale;
  cl_long counts_offset;
  cl_uint offset, whole, fraction_high, fraction_low, bins, is_bool, is_wide;
  cl_float sure;
} rule;

typedef struct {
  const st_device_kernel *kernel;
  const launch_shape *shape;
  layout layout;
  rule rule;
  int64_t chunks, values_per_chunk, chunk_work;
  int64_t keys, copies; /* `copies` is 0 if counting goes straight to global memory */
} count_plan;

static void describe_layout(count_plan *plan, const st_loop *loop) {
  const st_loop_operand *operand = &loop->operands[0];
  st_tiling tiling;
  st_tiling_begin(&tiling, loop, true);
  layout *view = &plan->layout;
  int64_t size = operand->itemsize, per_chunk = CHUNK_BYTES / size;
  *view = (layout){.offset = operand->offset / size,
                   .columns = st_tiling_row_length(&tiling),
                   .step = st_column_stride(&tiling, operand) / size};
  int64_t rows = 1, most_skipped = view->offset % per_chunk;
  for (int axis = loop->shape.ndim - 1; axis >= 0; axis--) {
    if (axis == tiling.column_axis) continue;
    view->lengths[view->outer_axes] = loop->shape.lengths[axis];
    view->strides[view->outer_axes++] = operand->strides[axis] / size;
    rows *= loop->shape.lengths[axis];
    if (operand->strides[axis] % CHUNK_BYTES != 0) most_skipped = per_chunk - 1;
  }
  view->chunks_per_row =
      st_divide_up(view->columns + (view->step == 1 ? most_skipped : 0), per_chunk);
  plan->chunks = rows * view->chunks_per_row;
  plan->values_per_chunk = per_chunk;
}

/* Lets positions decide the bins that they safely can. A device may take a subnormal float32 for 0,
   which can move a difference that is below `tiny`. */
static void trust_positions(rule *self, const st_binning *binning) {
  const double tiny = 0x1p-100, drift = tiny * binning->scale;
  if (!binning->is_even || drift >= 0.25 || binning->scale < FLT_MIN) return;
  st_element scale = {{0}};
  st_element_store(binning->dtype, &scale, st_real(binning->scale));
  memcpy(&self->scale, &scale, sizeof self->scale);
  self->sure = binning->is_exact ? 1 : (float)(0.5 - binning->margin - drift - FLT_EPSILON);
}

static rule describe_rule(const st_histogram_job *job) {
  const st_ratio *ratio = &job->binning->ratio;
  st_dtype dtype = job->dtype;
  uint64_t top_bit = UINT64_C(1) << (8 * st_itemsize(dtype) - 1);
  return (rule){.lowest = ratio->lowest,
                .span = ratio->span,
                .fraction_high = ratio->fraction_high,
                .fraction_low = ratio->fraction_low,
                .sign_bit = st_dtypes[dtype].is_signed ? top_bit : 0,
                .key_flip = dtype == ST_UINT64 ? top_bit : 0,
                .repeats = (cl_ulong)job->repeats,
                .counts_offset = job->counts->offset,
                .whole = ratio->whole,
                .offset = ratio->offset,
                .bins = (cl_uint)job->binning->bins,
                .is_bool = dtype == ST_BOOL,
                .is_wide = job->counts->dtype != ST_UINT32};
}

/* Integers of one size share a program, whatever their sign. */
static st_status find_kernel(st_engine *engine, const st_histogram_job *job, const char *name,
                             const st_device_kernel **kernel) {
  st_dtype dtype = job->dtype;
  const char *bins_of = st_is_float(dtype) ? st_dtype_name(dtype) : "integers";
  char options[96];
  snprintf(options, sizeof options, "-D WORD=%s -D WORD_BYTES=%d -D BINS_OF_%s",
           st_opencl_word(st_itemsize(dtype)), (int)st_itemsize(dtype),
           job->binning->thresholds ? bins_of : "ratio");
  st_kernel_source source = {.options = options, .files = {st_kernel_text_count}};
  return st_opencl_kernel(engine, st_tensor_device(job->counts), &source, name, kernel);
}

static st_status choose_kernel(st_engine *engine, const st_histogram_job *job, count_plan *plan) {
  bool is_bytes = st_itemsize(job->dtype) == 1;
  plan->keys = is_bytes ? ST_BYTE_VALUES : job->binning->bins;
  plan->copies = 0;
  int64_t bytes = plan->keys * (int64_t)sizeof(cl_uint);
  if (bytes <= st_tensor_device(job->counts)->local_bytes) {
    ST_TRY(find_kernel(engine, job, "count_locally", &plan->kernel));
    int64_t room = st_min(plan->kernel->local_bytes, plan->shape->copies_bytes);
    if (bytes <= plan->kernel->local_bytes) plan->copies = 1;
    while (plan->copies && plan->copies < plan->shape->most_copies &&
           2 * plan->copies * bytes <= room)
      plan->copies *= 2;
  }
  return plan->copies ? ST_OK : find_kernel(engine, job, "count_globally", &plan->kernel);
}

static int64_t value_work(const st_histogram_job *job, const count_plan *plan) {
  bool is_searched = job->binning->thresholds && st_itemsize(job->dtype) > 1;
  return (plan->copies ? TALLY_WORK : GLOBAL_TALLY_WORK) + (is_searched ? THRESHOLD_WORK : 0);
}

static st_status launch_part(st_engine *engine, const st_histogram_job *job, const count_plan *plan,
                             cl_mem thresholds, int64_t first, int64_t chunks) {
  const launch_shape *shape = plan->shape;
  int64_t size = st_kernel_group_size(plan->kernel, shape->group_size);
  int64_t counters = plan->keys * plan->copies;
  int64_t paying = VALUES_PER_COUNTER * counters / plan->values_per_chunk;
  int64_t least = st_max(size * shape->least_chunks, st_max(paying, 1));
  int64_t groups =
      st_clamp(chunks / least, 1, shape->groups_per_unit * plan->kernel->device->compute_units);
  int64_t share = st_round_up(st_divide_up(chunks, groups), size);
  st_launch_grid grid = {st_divide_up(chunks, share), {size}, share * plan->chunk_work};
  return ST_LAUNCH(engine, plan->kernel, &grid, ST_BUFFER(job->loop.operands[0].storage),
                   ST_BYTES(&plan->layout, sizeof plan->layout), ST_LONG(first), ST_INT(chunks),
                   ST_INT(share), ST_BYTES(&plan->rule, sizeof plan->rule),
                   ST_VALUE(cl_mem, thresholds), ST_BUFFER(job->counts->storage),
                   ST_LOCAL(st_max(counters, 1) * (int64_t)sizeof(cl_uint)), ST_UINT(plan->copies));
}

static st_status launch_all(st_engine *engine, const st_histogram_job *job, cl_mem thresholds) {
  st_device *device = st_tensor_device(job->counts);
  count_plan plan = {.shape = device->gpu_shape ? &gpu_shape : &cpu_shape,
                     .rule = describe_rule(job)};
  trust_positions(&plan.rule, job->binning);
  describe_layout(&plan, &job->loop);
  ST_TRY(choose_kernel(engine, job, &plan));
  plan.chunk_work = plan.values_per_chunk * value_work(job, &plan);
  int64_t most = st_min(st_slice_work(engine, device) / plan.chunk_work, CHUNKS_PER_LAUNCH);
  for (int64_t first = 0; first < plan.chunks; first += most) {
    int64_t chunks = st_min(most, plan.chunks - first);
    st_status status = launch_part(engine, job, &plan, thresholds, first, chunks);
    ST_TRY(st_step_status(status, first > 0));
  }
  return ST_OK;
}

st_status st_opencl_histogram(st_engine *engine, const st_histogram_job *job) {
  const st_binning *binning = job->binning;
  /* With a ratio, the kernels read no thresholds, but that argument must still be a buffer. */
  if (!binning->thresholds)
    return launch_all(engine, job, st_opencl_buffer(job->loop.operands[0].storage));
  int64_t bytes = (binning->bins + 1) * st_itemsize(binning->dtype);
  st_device *device = st_tensor_device(job->counts);
  if (bytes <= MOST_TABLE_BYTES) {
    cl_mem table;
    ST_TRY(st_opencl_table(engine, device, binning->thresholds, bytes, &table));
    return launch_all(engine, job, table);
  }
  st_storage *thresholds;
  ST_TRY(st_opencl_allocate(engine, device, bytes, &thresholds));
  st_status status = st_opencl_upload(engine, thresholds, 0, binning->thresholds, bytes);
  if (status == ST_OK) status = launch_all(engine, job, st_opencl_buffer(thresholds));
  st_storage_release(thresholds);
  return status;
}

static st_status clear_slice(st_engine *engine, const void *context, int64_t first, int64_t count) {
  const st_tensor *counts = context;
  const cl_uint zero = 0;
  int64_t size = st_itemsize(counts->dtype);
  return ST_CL(engine, EnqueueFillBuffer, st_tensor_device(counts)->queue,
               st_opencl_buffer(counts->storage), &zero, sizeof zero,
               (size_t)((counts->offset + first) * size), (size_t)(count * size), 0, NULL, NULL);
}

st_status st_opencl_zero(st_engine *engine, const st_tensor *tensor) {
  return st_each_slice(engine, st_tensor_device(tensor), st_tensor_size(tensor), ST_MOVE_WORK,
                       clear_slice, tensor);
}
