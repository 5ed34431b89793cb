/* The host's side of kernels/fourier/fourier.cl. Real lines are transformed as complex ones, but
   only what the tensors hold is read and written. */
#include "backend/fourier_job.h"
#include "backend/opencl/fourier/plan.h"
#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/work_groups.h"
#include "core/view.h"

extern const char st_kernel_text_fourier[];

enum {
  MOST_LOCAL_BYTES = 44 << 10,
  MOST_GROUP_BITS = 7, /* A group takes up to 2 to this power of butterflies. */
  PLACE_BYTES = 32,    /* the local memory that describes one of them */
  COALESCED = 8,       /* how many neighbouring elements a group should read together */
  ELEMENT_WORK = 128,
  SCRATCH_BYTES = 32 << 20, /* for each of two, unless one line is longer */
};

/* Describes what a pass reads or writes. Line l starts at offset + l / inner * outer_stride +
   l % inner * inner_stride, in elements. */
typedef struct {
  cl_long offset, inner, outer_stride, inner_stride, step;
  cl_long length;      /* Later elements are read as zeros, and not written. */
  cl_long factors;     /* the table that elements are multiplied by, or -1 */
  cl_long real_length; /* that of a Hermitian line, or 0 */
  cl_int is_real;
  cl_int is_by_element; /* whether neighbouring work-items take one butterfly's elements */
  cl_int swaps_first, swaps_last; /* whether the parts are exchanged before and after the factor */
} side;

typedef struct {
  cl_long first_line, lines, per_line; /* The last counts butterflies. */
  cl_long span;                        /* the product of the earlier passes' radices */
  cl_long twiddle_step, roots, fine_roots, coarse_roots, reciprocal;
  cl_ulong radices;
  cl_int radix, group_bits, fine_bits;
  cl_int is_by_line; /* whether neighbouring butterflies belong to neighbouring lines */
} pass;

typedef struct {
  const st_fourier_job *job;
  const st_device_kernel *kernel;
  const st_device_fourier_plan *plan;
  int64_t itemsize, local_bytes;
  bool are_columns;
  st_tensor source, target; /* borrowed, with the axes outer, along and inner */
  st_tensor copy, scratch[2];
} launcher;

/* Returns the most elements that a group of 2^bits butterflies can have in each. */
static int64_t largest_radix(const launcher *self, int bits) {
  return (self->local_bytes - (PLACE_BYTES << bits)) / (2 * self->itemsize * (1 << bits | 1));
}

static side side_of(const st_tensor *tensor) {
  return (side){.offset = tensor->offset,
                .inner = tensor->shape.lengths[2],
                .outer_stride = tensor->strides[0],
                .inner_stride = tensor->strides[2],
                .step = tensor->strides[1],
                .length = tensor->shape.lengths[1],
                .factors = -1,
                .is_real = !st_is_complex(tensor->dtype)};
}

static side scratch_side(const launcher *self, const pass *each) {
  int64_t length = self->plan->working_length, stride = self->are_columns ? 1 : length;
  return (side){.offset = -each->first_line * stride,
                .inner = 1,
                .outer_stride = stride,
                .step = self->are_columns ? each->lines : 1,
                .length = length,
                .factors = -1};
}

static st_status launch(st_engine *engine, const launcher *self, const st_tensor *target, side to,
                        const st_tensor *source, side from, pass each, double scale) {
  const st_device *device = self->kernel->device;
  int64_t butterflies = each.lines * each.per_line;
  /* Smaller groups are better than idle compute units, down to those that coalesce. */
  while (each.group_bits < MOST_GROUP_BITS &&
         largest_radix(self, each.group_bits + 1) >= each.radix &&
         butterflies >> each.group_bits >
             (1 << each.group_bits < COALESCED ? 1 : 4 * device->compute_units))
    each.group_bits++;
  int64_t size = INT64_C(1) << each.group_bits, bytes = each.radix * (size | 1) * self->itemsize;
  from.is_by_element = !self->are_columns && each.per_line == 1;
  to.is_by_element = !self->are_columns && each.span == 1;
  int64_t items = device->gpu_shape ? st_kernel_group_size(self->kernel, ST_GROUP_ITEMS) : 1;
  st_launch_grid grid = {
      st_divide_up(butterflies, size), {items}, size * each.radix * ELEMENT_WORK};
  bool is_single = self->itemsize == sizeof(st_complex64);
  return ST_LAUNCH(engine, self->kernel, &grid, ST_BUFFER(target->storage),
                   ST_BUFFER(source->storage), ST_VALUE(cl_mem, self->plan->tables),
                   ST_BYTES(&to, sizeof to), ST_BYTES(&from, sizeof from),
                   ST_BYTES(&each, sizeof each),
                   is_single ? ST_VALUE(cl_float, scale) : ST_VALUE(cl_double, scale),
                   ST_LOCAL(size * PLACE_BYTES), ST_LOCAL(bytes), ST_LOCAL(bytes));
}

static int launch_count(const st_device_fourier_plan *plan) {
  return plan->count * (plan->chirp < 0 ? 1 : 2);
}

/* Bluestein's convolution runs the passes twice, the second time as the inverse. */
static st_status transform_lines(st_engine *engine, const launcher *self, int64_t first,
                                 int64_t lines) {
  const st_fourier_job *job = self->job;
  const st_device_fourier_plan *plan = self->plan;
  int last = launch_count(plan) - 1;
  int64_t span = 1;
  for (int i = 0; i <= last; i++) {
    int place = i % plan->count, radix = plan->passes[place].radix;
    if (place == 0) span = 1;
    pass each = {.first_line = first,
                 .lines = lines,
                 .per_line = plan->working_length / radix,
                 .span = span,
                 .twiddle_step = plan->working_length / radix / span,
                 .roots = plan->passes[place].roots,
                 .fine_roots = plan->fine_roots,
                 .coarse_roots = plan->coarse_roots,
                 .reciprocal = st_reciprocal(radix),
                 .radices = plan->passes[place].radices,
                 .radix = radix,
                 .fine_bits = plan->fine_bits,
                 .is_by_line = self->are_columns};
    side from = scratch_side(self, &each), to = from;
    if (i == 0) {
      from = side_of(&self->source);
      from.real_length = st_is_complex(self->target.dtype) ? 0 : job->length;
      from.swaps_first = job->is_inverse;
      from.factors = plan->chirp;
    }
    if (i == last) {
      to = side_of(&self->target);
      to.real_length = st_is_complex(self->source.dtype) ? 0 : job->length;
      to.swaps_first = plan->chirp >= 0;
      to.factors = plan->chirp;
      to.swaps_last = job->is_inverse;
    } else if (i == plan->count - 1) {
      to.factors = plan->filter;
      to.swaps_last = true;
    }
    ST_TRY(launch(engine, self, i == last ? &self->target : &self->scratch[i % 2], to,
                  i == 0 ? &self->source : &self->scratch[(i + 1) % 2], from, each,
                  i == last ? job->scale : 1));
    span *= radix;
  }
  return ST_OK;
}

static st_status transform(st_engine *engine, launcher *self) {
  const st_fourier_key *key = &self->plan->base.key;
  int64_t lines = self->target.shape.lengths[0] * self->target.shape.lengths[2], at_once = lines;
  int64_t length = self->plan->working_length;
  int launches = launch_count(self->plan);
  for (int i = 0; i < self->plan->count; i++)
    if (self->plan->passes[i].radix > largest_radix(self, 0))
      return st_refuse(engine,
                       "%s has too little local memory for a transform of %" PRId64
                       " points; move the tensor with to(\"cpu\")",
                       key->device->id, key->length);
  if (launches > 1) at_once = st_clamp(SCRATCH_BYTES / (length * self->itemsize), 1, lines);
  for (int i = 0; i < 2 && i < launches - 1; i++)
    ST_TRY(st_opencl_scratch(engine, key->device, key->dtype, at_once * length, &self->scratch[i]));
  for (int64_t first = 0; first < lines; first += at_once)
    ST_TRY(transform_lines(engine, self, first, st_min(at_once, lines - first)));
  return ST_OK;
}

/* Gives both tensors three axes. A source whose strides do not allow that is copied. */
static st_status merge_axes(st_engine *engine, launcher *self) {
  const st_fourier_job *job = self->job;
  const st_tensor *source = job->source;
  st_shape shape = {3, {1, job->target->shape.lengths[job->axis], 1}};
  for (int axis = 0; axis < source->shape.ndim; axis++)
    if (axis != job->axis) shape.lengths[axis < job->axis ? 0 : 2] *= source->shape.lengths[axis];
  self->are_columns = shape.lengths[2] > 1;
  self->target = *job->target;
  st_view_reshape(&self->target, &shape);
  shape.lengths[1] = source->shape.lengths[job->axis];
  self->source = *source;
  if (st_view_reshape(&self->source, &shape)) return ST_OK;
  ST_TRY(st_opencl_scratch(engine, st_tensor_device(source), source->dtype, st_tensor_size(source),
                           &self->copy));
  st_view_reshape(&self->copy, &source->shape);
  st_loop loop;
  st_loop_plan_copy(&loop, &self->copy, source);
  self->source = self->copy;
  st_view_reshape(&self->source, &shape);
  return st_opencl_copy(engine, &loop);
}

static st_status plan_and_transform(st_engine *engine, launcher *self, st_fourier_key key) {
  ST_TRY(merge_axes(engine, self));
  int64_t whole = largest_radix(self, 0);
  bool is_one_pass =
      !self->are_columns && st_fourier_working_length(key.length, ST_LARGEST_DEVICE_PRIME) <= whole;
  key.form = (int)(is_one_pass ? whole : largest_radix(self, __builtin_ctz(COALESCED)));
  st_fourier_plan *plan;
  ST_TRY(st_take_fourier_plan(engine, &key, sizeof *self->plan, st_opencl_plan_fourier, &plan));
  self->plan = (st_device_fourier_plan *)plan;
  st_status status = transform(engine, self);
  st_return_fourier_plan(engine, plan);
  return status;
}

st_status st_opencl_fourier(st_engine *engine, const st_fourier_job *job) {
  st_fourier_key key = {.device = st_tensor_device(job->target),
                        .dtype = st_complex_dtype(job->target->dtype),
                        .length = job->length};
  st_kernel_source text = {.options = key.dtype == ST_COMPLEX64
                                          ? "-D REAL=float -D COMPLEX=float2"
                                          : "-D REAL=double -D COMPLEX=double2",
                           .files = {st_kernel_text_fourier}};
  launcher self = {.job = job, .itemsize = st_itemsize(key.dtype)};
  ST_TRY(st_opencl_kernel(engine, key.device, &text, "fourier_pass", &self.kernel));
  /* A driver may pad each of the three local arguments. */
  self.local_bytes = st_min(self.kernel->local_bytes - 3 * 128L, MOST_LOCAL_BYTES);
  st_status status = plan_and_transform(engine, &self, key);
  st_tensor_release(&self.copy);
  for (int i = 0; i < 2; i++) st_tensor_release(&self.scratch[i]);
  return status;
}
