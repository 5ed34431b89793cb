/* Medians and quantiles, with linear interpolation between neighbouring ranks. */
#include <math.h>

#include "core/view.h"
#include "ops/common/parts.h"
#include "ops/copy/copy.h"
#include "ops/index/indices.h"
#include "ops/sort/order.h"

enum { SHARES, EXACT, HELD_COUNT };

static st_status refuse_share(st_engine *engine, st_number share) {
  return st_refuse(engine, "q must be from 0 to 1, got %s", st_number_text(share).text);
}

/* Checks the shares by their bits, which needs no fp64. As integers, valid ones run from 0 to the
   bits of 1.0, or are those of -0.0. */
static st_status check_shares_by_bits(st_engine *engine, const st_tensor *shares) {
  static const int64_t bits_of_one = INT64_C(0x3ff) << 52;
  if (st_tensor_size(shares) == 0 || !st_has_values(shares)) return ST_OK;
  st_tensor words = *shares;
  words.dtype = ST_INT64;
  st_expression storage, *expression = &storage;
  st_expression_begin(expression, engine);
  st_term bits = st_expression_input(expression, ST_INT64);
  st_term lowest = st_expression_number(expression, st_integer(INT64_MIN));
  st_term zero = st_expression_number(expression, st_integer(0));
  st_term one = st_expression_number(expression, st_integer(bits_of_one));
  st_term is_outside =
      ST_APPLY(expression, ST_OP_NE, bits, ST_APPLY(expression, ST_OP_CLAMP, bits, zero, one));
  st_term is_bad =
      ST_APPLY(expression, ST_OP_BAND, is_outside, ST_APPLY(expression, ST_OP_NE, bits, lowest));
  int64_t place;
  ST_TRY(st_find_first(expression, is_bad, &words, &place));
  if (place == INT64_MAX) return ST_OK;
  st_number share;
  ST_TRY(st_read_element(engine, shares, shares->offset + place, &share));
  return refuse_share(engine, share);
}

/* Makes the shares dense float64 where they are, and checks them. */
static st_status read_shares(st_engine *engine, const st_tensor *shares, st_tensor *dense) {
  ST_TRY(st_dense(engine, shares, ST_FLOAT64, st_tensor_device(shares), dense));
  if (!st_is_on_host(dense)) return check_shares_by_bits(engine, dense);
  const double *values = (const double *)st_tensor_data(dense);
  for (int64_t i = 0, count = st_tensor_size(dense); i < count; i++)
    if (!(values[i] >= 0 && values[i] <= 1)) return refuse_share(engine, st_real(values[i]));
  return ST_OK;
}

/* Gives a borrowed view with `axes` last, in which the elements of each result form a line. */
static st_tensor with_axes_last(const st_tensor *source, st_axes axes) {
  int order[ST_MAX_NDIM], placed = 0;
  for (int reduced = 0; reduced < 2; reduced++)
    for (int axis = 0; axis < source->shape.ndim; axis++)
      if (st_has_axis(axes, axis) == reduced) order[placed++] = axis;
  st_tensor view = *source;
  st_view_permute(&view, order);
  return view;
}

typedef struct {
  st_tensor source;    /* borrowed, with the reduced axes last */
  int64_t length;      /* of a line */
  st_dtype dtype;      /* of the lines */
  st_quantile_job job; /* but for its lines and its result */
  st_tensor results;   /* borrowed, with a row for each share and a column for each line */
  int64_t lines_done;
} selection;

enum { LINES, SORTED, PART_RESULTS, SCRATCH_COUNT };

static st_status select_from(st_engine *engine, selection *self, const st_tensor *source,
                             st_tensor *scratch) {
  st_device *device = st_tensor_device(source);
  st_quantile_job job = self->job;
  ST_TRY(st_dense(engine, source, self->dtype, device, &scratch[LINES]));
  st_view_reshape(&scratch[LINES],
                  &(st_shape){2, {st_tensor_size(source) / self->length, self->length}});
  if (job.is_sorted)
    ST_TRY(st_sort(engine, &scratch[LINES], &(st_sort_settings){.axis = 1}, &scratch[SORTED]));
  job.lines = &scratch[job.is_sorted ? SORTED : LINES];
  st_note_traffic(engine, device, st_tensor_bytes(job.lines));
  st_tensor columns = self->results;
  st_view_slice(&columns, 1, self->lines_done, job.lines->shape.lengths[0], 1);
  self->lines_done += job.lines->shape.lengths[0];
  bool is_whole = st_shape_equal(&columns.shape, &self->results.shape);
  if (!is_whole)
    ST_TRY(st_create(engine, columns.dtype, &columns.shape, device, &scratch[PART_RESULTS]));
  job.result = is_whole ? &columns : &scratch[PART_RESULTS];
  ST_TRY(ST_PRIMITIVE(engine, device, quantiles, &job));
  return is_whole ? ST_OK : st_copy_elements(engine, &columns, job.result);
}

static st_status select_part(st_engine *engine, void *context, const st_part *part) {
  selection *self = context;
  st_tensor source = st_part_of(&self->source, part), scratch[SCRATCH_COUNT] = {0};
  st_status status = select_from(engine, self, &source, scratch);
  for (int i = 0; i < SCRATCH_COUNT; i++) st_tensor_release(&scratch[i]);
  return status;
}

static st_status select_into(st_engine *engine, const st_tensor *source, st_axes axes,
                             st_quantile_job job, const st_tensor *exact) {
  if (st_tensor_size(exact) == 0) return ST_OK;
  if (st_tensor_size(source) == 0) return st_fill(engine, exact, st_real(NAN));
  const st_backend *backend = st_tensor_backend(source);
  int64_t shares = st_tensor_size(job.shares), lines = st_tensor_size(exact) / shares;
  job.is_sorted = shares > backend->most_unsorted_quantiles;
  selection self = {.source = with_axes_last(source, axes),
                    .length = st_tensor_size(source) / lines,
                    .dtype = backend->sort_dtype(st_working_dtype(source->dtype)),
                    .job = job,
                    .results = *exact};
  st_view_reshape(&self.results, &(st_shape){2, {shares, lines}});
  bool needs_copy =
      job.is_sorted || self.dtype != source->dtype || !st_tensor_is_contiguous(&self.source);
  st_axes kept = st_all_axes(source->shape.ndim - __builtin_popcount(axes));
  int64_t most =
      st_elements_in_lines(st_tensor_device(source), self.length, st_itemsize(self.dtype));
  return st_each_part(engine, &self.source.shape, needs_copy ? kept : 0, most, select_part, &self);
}

static st_status find_quantiles(st_engine *engine, const st_tensor *source, const st_tensor *shares,
                                const st_quantile_settings *settings, st_tensor *held,
                                st_tensor *result) {
  st_dtype dtype = settings->dtype;
  if (dtype == ST_NO_DTYPE) dtype = st_is_float(source->dtype) ? source->dtype : ST_FLOAT64;
  if (!st_is_float(dtype))
    return st_refuse(engine, "the dtype must be a float, not %s", st_dtype_name(dtype));
  st_axes axes;
  ST_TRY(st_resolve_axes(engine, &settings->axes, source->shape.ndim, &axes));
  st_shape reduced = st_shape_reduced(&source->shape, axes, settings->keepdims), shape = reduced;
  if (shares) ST_TRY(st_replace_axes(engine, &reduced, (st_span){0, 0}, &shares->shape, &shape));
  st_device *device = st_tensor_device(source);
  if (settings->out) ST_TRY(st_check_out(engine, settings->out, dtype, &shape, device));
  ST_TRY(st_check_device_dtype(engine, device, source->dtype == ST_FLOAT64 ? ST_FLOAT64 : dtype));
  if (shares) ST_TRY(read_shares(engine, shares, &held[SHARES]));
  st_storage header;
  st_tensor half = st_tensor_over(&header, &(double){0.5}, ST_FLOAT64, &(st_shape){0});
  st_quantile_job job = {.skipnan = settings->skipnan, .shares = shares ? &held[SHARES] : &half};
  st_dtype exact = st_device_has_float64(device) ? ST_FLOAT64 : ST_FLOAT32;
  ST_TRY(st_create(engine, exact, &shape, device, &held[EXACT]));
  ST_TRY(select_into(engine, source, axes, job, &held[EXACT]));
  return st_astype(engine, &held[EXACT], dtype, settings->out, result);
}

st_status st_quantile(st_engine *engine, const st_tensor *source, const st_tensor *shares,
                      const st_quantile_settings *settings, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(st_check_not_complex(engine, source->dtype));
  if (shares) ST_TRY(st_tensor_check(engine, shares));
  if (shares && !st_is_on_host(shares))
    ST_TRY(st_check_device(engine, shares, st_tensor_device(source)));
  st_tensor held[HELD_COUNT] = {0};
  st_status status = find_quantiles(engine, source, shares, settings, held, result);
  for (int i = 0; i < HELD_COUNT; i++) st_tensor_release(&held[i]);
  return status;
}
