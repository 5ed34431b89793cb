#include "ops/fourier/fourier.h"

#include <math.h>

#include "backend/fourier_job.h"
#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/math/math.h"

/* A checked request. Its axes count from 0, and are in the order in which they are transformed. */
typedef struct {
  st_fourier_kind kind;
  bool is_inverse;
  int count, real_step; /* The second is the step that has real lines, or -1. */
  int axes[ST_MAX_NDIM];
  int64_t lengths[ST_MAX_NDIM];
  double scale;
} transform;

static st_status find_axes(st_engine *engine, const st_fourier_request *request, int ndim,
                           st_axis_list *list) {
  *list = request->axes;
  if (!list->is_given) {
    list->count = request->has_lengths ? request->lengths.ndim : ndim;
    if (list->count > ndim)
      return st_refuse(engine, "the shape %s has more axes than a tensor of rank %d",
                       st_shape_text(&request->lengths).text, ndim);
    for (int i = 0; i < list->count; i++) list->axes[i] = i - list->count;
    list->is_given = true;
  } else if (request->has_lengths && request->lengths.ndim != list->count) {
    return st_refuse(engine, "the shape %s needs one length for each of the axes %s",
                     st_shape_text(&request->lengths).text,
                     st_list_text(list->axes, list->count).text);
  }
  if (list->count == 0 && request->kind != ST_FOURIER_COMPLEX)
    return st_refuse(engine, "a real transform needs at least one axis");
  return st_resolve_axes(engine, list, ndim, &(st_axes){0});
}

static st_status find_length(st_engine *engine, const st_fourier_request *request, int place,
                             int axis, int64_t present, bool is_half, int64_t *length) {
  *length = request->has_lengths ? request->lengths.lengths[place] : -1;
  if (*length == 0 || *length < -1)
    return st_refuse(engine, "each length in the shape must be positive or -1, got %s",
                     st_shape_text(&request->lengths).text);
  if (*length > 0) return ST_OK;
  is_half &= !request->has_lengths;
  if (present <= is_half)
    return st_refuse(engine,
                     "axis %d, of length %" PRId64 ", gives a transform of no points; give it a "
                     "length with the setting n or shape",
                     axis + 1, present);
  /* A view of bytes can be too long to double, and the result's own check then refuses this. */
  *length = is_half ? 2 * st_min(present - 1, INT64_MAX / 2) : present;
  return ST_OK;
}

/* Checks a request, and replaces the source's shape by the result's. The last axis goes first,
   since it is usually contiguous, unless it has to give the real result. */
static st_status check(st_engine *engine, const st_fourier_request *request, st_shape *shape,
                       transform *self) {
  st_axis_list list;
  ST_TRY(find_axes(engine, request, shape->ndim, &list));
  bool ends_real = request->kind == ST_FOURIER_TO_REAL;
  self->kind = request->kind;
  self->is_inverse = request->is_inverse;
  self->count = list.count;
  self->real_step = request->kind == ST_FOURIER_COMPLEX ? -1 : ends_real ? list.count - 1 : 0;
  double points = 1;
  for (int step = 0; step < list.count; step++) {
    int place = ends_real ? step : list.count - 1 - step;
    int axis = self->axes[step] = (int)st_place_of(list.axes[place], shape->ndim);
    bool is_real = step == self->real_step;
    int64_t *length = &self->lengths[step];
    ST_TRY(find_length(engine, request, place, axis, shape->lengths[axis], is_real && ends_real,
                       length));
    shape->lengths[axis] = is_real && !ends_real ? *length / 2 + 1 : *length;
    points *= (double)*length;
  }
  if (request->norm == ST_NORM_ORTHO)
    self->scale = 1 / sqrt(points);
  else
    self->scale = (request->norm == ST_NORM_BACKWARD) == request->is_inverse ? 1 / points : 1;
  return ST_OK;
}

static st_status conjugate(st_engine *engine, const st_tensor *source, const st_tensor *out,
                           st_tensor *result) {
  return st_apply(engine, ST_OP_CONJ, &(st_operand){.tensor = source},
                  &(st_math_settings){.dtype = ST_NO_DTYPE, .out = out}, result);
}

/* Makes `made` the latest values. `held` owns those, unless they are the source or the result. */
static void advance(st_tensor *values, st_tensor *held, const st_tensor *made) {
  st_tensor_release(held);
  *values = *held = *made;
}

/* Cuts off what the transform does not read, and converts the rest to what the primitive takes. */
static st_status prepare_values(st_engine *engine, const transform *self, st_tensor *values,
                                st_tensor *held) {
  bool ends_real = self->kind == ST_FOURIER_TO_REAL;
  for (int step = 0; step < self->count; step++) {
    int64_t length = self->lengths[step];
    if (ends_real && step == self->real_step) length = length / 2 + 1;
    if (length < values->shape.lengths[self->axes[step]])
      st_view_slice(values, self->axes[step], 0, length, 1);
  }
  st_dtype dtype = st_complex_dtype(values->dtype);
  bool can_be_real = self->kind == ST_FOURIER_FROM_REAL || (!ends_real && !self->is_inverse);
  if (can_be_real && !st_is_complex(values->dtype)) dtype = st_part_dtype(dtype);
  st_tensor made;
  if (values->chain || values->dtype != dtype) {
    ST_TRY(st_astype(engine, values, dtype, NULL, &made));
    advance(values, held, &made);
  }
  if (!ends_real || self->is_inverse) return ST_OK;
  ST_TRY(conjugate(engine, values, NULL, &made));
  advance(values, held, &made);
  return ST_OK;
}

/* Transforms along one axis: into the result if that has the right form, else in place if the
   values are a temporary that has it, and else into a new one. */
static st_status run_step(st_engine *engine, const transform *self, int step, st_tensor *values,
                          st_tensor *held, const st_tensor *result) {
  st_device *device = st_tensor_device(result);
  bool is_real = step == self->real_step, ends_real = self->kind == ST_FOURIER_TO_REAL;
  st_fourier_job job = {.source = values,
                        .axis = self->axes[step],
                        .length = self->lengths[step],
                        .is_inverse = is_real ? ends_real : self->is_inverse,
                        .scale = step == 0 ? self->scale : 1};
  st_dtype dtype = is_real ? result->dtype : st_complex_dtype(result->dtype);
  st_shape shape = values->shape;
  shape.lengths[job.axis] = result->shape.lengths[job.axis];
  st_tensor made = {0};
  if (dtype == result->dtype && st_shape_equal(&shape, &result->shape)) {
    job.target = result;
  } else if (held->storage && dtype == values->dtype && st_shape_equal(&shape, &values->shape)) {
    job.target = values;
  } else {
    ST_TRY(st_create(engine, dtype, &shape, device, &made));
    job.target = &made;
  }
  ST_TRY(st_keep_if_ok(ST_PRIMITIVE(engine, device, fourier, &job), &made));
  st_note_traffic(engine, device, st_tensor_bytes(values) + st_tensor_bytes(job.target));
  if (job.target != values) advance(values, held, &made);
  if (job.target == result) *values = *result;
  return ST_OK;
}

/* The primitive takes real lines forward and gives them backward. The other direction is the same
   with the Hermitian side conjugated. */
static st_status compute(st_engine *engine, const transform *self, const st_tensor *source,
                         st_tensor *held, const st_tensor *result) {
  if (st_tensor_size(result) == 0) return ST_OK;
  if (st_tensor_size(source) == 0) return st_fill(engine, result, st_integer(0));
  if (self->count == 0) return st_assign(engine, result, source);
  st_tensor values = *source, unused;
  ST_TRY(prepare_values(engine, self, &values, held));
  for (int step = 0; step < self->count; step++)
    ST_TRY(run_step(engine, self, step, &values, held, result));
  if (self->kind != ST_FOURIER_FROM_REAL || !self->is_inverse) return ST_OK;
  return conjugate(engine, result, result, &unused);
}

st_status st_fourier(st_engine *engine, const st_tensor *source, const st_fourier_request *request,
                     const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  if (request->kind == ST_FOURIER_FROM_REAL && st_is_complex(source->dtype))
    return st_refuse(engine, "expected real values, got %s; fft, fft2 and fftn take complex ones",
                     st_dtype_name(source->dtype));
  st_result_spec spec = {.dtype = st_complex_dtype(source->dtype),
                         .shape = source->shape,
                         .device = st_tensor_device(source),
                         .out = out,
                         .inputs = &source,
                         .input_count = 1};
  if (request->kind == ST_FOURIER_TO_REAL) spec.dtype = st_part_dtype(spec.dtype);
  transform self;
  ST_TRY(check(engine, request, &spec.shape, &self));
  ST_TRY(st_check_device_dtype(engine, spec.device, spec.dtype));
  ST_TRY(st_result_begin(engine, &spec, result));
  st_tensor held = {0};
  st_status status = compute(engine, &self, source, &held, result);
  st_tensor_release(&held);
  return st_result_finish(engine, status, out, result);
}
