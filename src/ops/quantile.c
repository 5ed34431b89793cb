/* Medians and quantiles, with linear interpolation between neighbouring ranks. */
#include <math.h>

#include "core/view.h"
#include "cpu/order.h"
#include "ops/copy.h"
#include "ops/indices.h"
#include "ops/order.h"

/* For more quantiles than this, one sort is quicker than a selection for each. */
enum { MOST_SELECTIONS = 5 };

enum { SHARES, LINES, SORTED, EXACT, HELD_COUNT };

static st_status read_shares(st_engine *engine, const st_tensor *shares, st_tensor *dense,
                             st_quantile_job *job) {
  static const double half = 0.5;
  job->shares = &half;
  job->count = 1;
  if (!shares) return ST_OK;
  ST_TRY(st_dense(engine, shares, ST_FLOAT64, NULL, dense));
  job->shares = (const double *)st_tensor_data(dense);
  job->count = st_tensor_size(dense);
  for (int64_t i = 0; i < job->count; i++)
    if (!(job->shares[i] >= 0 && job->shares[i] <= 1))
      return st_refuse(engine, "q must be from 0 to 1, got %s",
                       st_number_text(st_real(job->shares[i])).text);
  return ST_OK;
}

/* A dense matrix with a row for each result, which holds the elements along `axes`. */
static st_status form_lines(st_engine *engine, const st_tensor *source, st_axes axes,
                            st_tensor *lines) {
  int order[ST_MAX_NDIM], placed = 0;
  st_shape shape = {2, {1, 1}};
  for (int reduced = 0; reduced < 2; reduced++)
    for (int axis = 0; axis < source->shape.ndim; axis++) {
      if (st_has_axis(axes, axis) != reduced) continue;
      order[placed++] = axis;
      shape.lengths[reduced] *= source->shape.lengths[axis];
    }
  st_tensor view = *source;
  st_view_permute(&view, order);
  ST_TRY(st_dense(engine, &view, st_key_dtype(source->dtype), NULL, lines));
  st_view_reshape(lines, &shape);
  return ST_OK;
}

static st_status select_into(st_engine *engine, const st_tensor *source, st_axes axes,
                             st_quantile_job *job, st_tensor *held) {
  if (st_tensor_size(&held[EXACT]) == 0) return ST_OK;
  if (st_tensor_size(source) == 0) return st_fill(engine, &held[EXACT], st_real(NAN));
  ST_TRY(form_lines(engine, source, axes, &held[LINES]));
  job->is_sorted = job->count > MOST_SELECTIONS;
  if (job->is_sorted)
    ST_TRY(st_sort(engine, &held[LINES], &(st_sort_settings){.axis = 1}, &held[SORTED]));
  const st_tensor *rows = &held[job->is_sorted ? SORTED : LINES];
  st_lines lines = {
      st_tensor_data(rows), rows->shape.lengths[0], rows->shape.lengths[1], {rows->dtype, false}};
  st_note_traffic(engine, NULL, st_tensor_bytes(rows));
  return st_cpu_quantiles(engine, &lines, job, (double *)st_tensor_data(&held[EXACT]));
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
  if (settings->out) ST_TRY(st_check_out(engine, settings->out, dtype, &shape, NULL));
  st_quantile_job job = {.skipnan = settings->skipnan};
  ST_TRY(read_shares(engine, shares, &held[SHARES], &job));
  ST_TRY(st_create(engine, ST_FLOAT64, &shape, NULL, &held[EXACT]));
  ST_TRY(select_into(engine, source, axes, &job, held));
  return st_astype(engine, &held[EXACT], dtype, settings->out, result);
}

st_status st_quantile(st_engine *engine, const st_tensor *source, const st_tensor *shares,
                      const st_quantile_settings *settings, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_check_on_cpu(engine, (const st_tensor *[]){source, shares}, 2));
  st_tensor held[HELD_COUNT] = {0};
  st_status status = find_quantiles(engine, source, shares, settings, held, result);
  for (int i = 0; i < HELD_COUNT; i++) st_tensor_release(&held[i]);
  return status;
}
