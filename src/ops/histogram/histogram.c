#include "ops/histogram/histogram.h"

#include <math.h>

#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/create/sequence.h"
#include "ops/histogram/count.h"
#include "ops/reduce/reduce.h"

static st_text real_text(double value) {
  return st_number_text(st_real(value));
}

/* Finds the least and the greatest value in one pass. */
static st_status find_extremes(st_engine *engine, const st_tensor *values, bool skips_non_finite,
                               double *extremes) {
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term value = st_expression_input(&expression, values->dtype);
  for (int upper = 0; upper < 2; upper++) {
    st_term kept = value;
    if (skips_non_finite)
      kept = ST_APPLY(&expression, ST_OP_WHERE, ST_APPLY(&expression, ST_OP_ISFINITE, value), value,
                      st_expression_number(&expression, st_real(upper ? -INFINITY : INFINITY)));
    st_output output = st_expression_reduction(&expression, upper ? ST_MAX : ST_MIN, kept,
                                               &(st_reduce_settings){.dtype = ST_NO_DTYPE});
    st_expression_output(&expression, &output);
  }
  st_tensor results[2];
  ST_TRY(st_evaluate(engine, &expression, &(st_arguments){.inputs = &values}, results));
  st_status status = ST_OK;
  for (int upper = 0; upper < 2; upper++) {
    st_number number = st_integer(0);
    if (status == ST_OK)
      status = st_read_element(engine, &results[upper], results[upper].offset, &number);
    extremes[upper] = st_round_to_real(number, values->dtype, upper);
    st_tensor_release(&results[upper]);
  }
  return status;
}

static st_status span_values(st_engine *engine, const st_tensor *values, double *range) {
  if (st_tensor_size(values) > 0) {
    int64_t repeats;
    st_tensor view = st_without_repeats(values, &repeats);
    for (int skips_non_finite = 0; skips_non_finite < 2; skips_non_finite++) {
      ST_TRY(find_extremes(engine, &view, skips_non_finite, range));
      if (isfinite(range[0]) && isfinite(range[1])) return ST_OK;
    }
  }
  range[0] = 0;
  range[1] = 1;
  return ST_OK;
}

/* Finds out whether `relation` holds between each of the dense CPU `edges` and the next. */
static st_status compare_neighbours(st_engine *engine, const st_tensor *edges,
                                    st_operation relation, bool *holds) {
  st_tensor before = *edges, after = *edges, comparisons;
  int64_t bins = st_tensor_size(edges) - 1;
  st_view_slice(&before, 0, 0, bins, 1);
  st_view_slice(&after, 0, 1, bins, 1);
  ST_TRY(st_apply(engine, relation, (st_operand[]){{.tensor = &before}, {.tensor = &after}},
                  &(st_math_settings){.dtype = ST_NO_DTYPE}, &comparisons));
  st_number all = st_boolean(false);
  st_status status = st_reduce_to_number(engine, ST_ALL, &comparisons, &all);
  st_tensor_release(&comparisons);
  *holds = all.integer;
  return status;
}

static st_status space_edges(st_engine *engine, const st_tensor *values,
                             const st_histogram_settings *settings, st_tensor *edges) {
  double range[2] = {settings->low, settings->high};
  if (!settings->has_range) ST_TRY(span_values(engine, values, range));
  double widening = range[0] == range[1] ? 0.5 : 0;
  double low = range[0] - widening, high = range[1] + widening;
  st_dtype dtype = st_working_dtype(values->dtype) == ST_FLOAT32 ? ST_FLOAT32 : ST_FLOAT64;
  if (dtype == ST_FLOAT32 && (isinf((float)low) || isinf((float)high)))
    return st_refuse(engine, "the range from %s to %s does not fit the float32 edges of %s values",
                     real_text(low).text, real_text(high).text, st_dtype_name(values->dtype));
  ST_TRY(st_linspace(engine, low, high, settings->bins + 1, dtype, NULL, edges));
  bool increase;
  ST_TRY(compare_neighbours(engine, edges, ST_OP_LT, &increase));
  if (increase) return ST_OK;
  return st_refuse(engine,
                   "the edges of %" PRId64
                   " bins from %s to %s coincide in %s; give fewer bins or a wider range",
                   settings->bins, real_text(low).text, real_text(high).text, st_dtype_name(dtype));
}

static st_status copy_edges(st_engine *engine, const st_tensor *given, st_tensor *edges) {
  ST_TRY(st_transfer(engine, given, NULL, NULL, edges));
  bool are_ordered;
  ST_TRY(compare_neighbours(engine, edges, ST_OP_LE, &are_ordered));
  return are_ordered ? ST_OK : st_refuse(engine, "the edges must not decrease, nor hold a NaN");
}

static st_status check_edges(st_engine *engine, const st_tensor *values,
                             const st_histogram_settings *settings) {
  const st_tensor *edges = settings->edges;
  ST_TRY(st_tensor_check(engine, edges));
  ST_TRY(st_check_device(engine, edges, st_tensor_device(values)));
  if (settings->has_range) return st_refuse(engine, "a range cannot go with a tensor of edges");
  int64_t bins = st_tensor_size(edges) - 1;
  if (edges->shape.ndim == 1 && bins >= 1 && bins <= ST_MAX_BINS) return ST_OK;
  return st_refuse(engine, "the edges must have one axis, of length 2 to %" PRId64 ", got shape %s",
                   (int64_t)ST_MAX_BINS + 1, st_shape_text(&edges->shape).text);
}

static st_status check_settings(st_engine *engine, const st_tensor *values,
                                const st_histogram_settings *settings) {
  const st_tensor *weights = settings->weights;
  ST_TRY(st_tensor_check(engine, values));
  if (weights) ST_TRY(st_check_pair(engine, values, weights));
  if (weights && !st_shape_equal(&weights->shape, &values->shape))
    return st_refuse(engine, "the weights must have the shape %s of the values, got %s",
                     st_shape_text(&values->shape).text, st_shape_text(&weights->shape).text);
  if (settings->edges) return check_edges(engine, values, settings);
  if (settings->bins < 1 || settings->bins > ST_MAX_BINS)
    return st_refuse(engine, "bins must be from 1 to %d, got %" PRId64, ST_MAX_BINS,
                     settings->bins);
  double low = settings->low, high = settings->high;
  if (!settings->has_range || (isfinite(low) && isfinite(high) && low <= high)) return ST_OK;
  return st_refuse(engine, "the range must be finite, with low not above high, got {%s, %s}",
                   real_text(low).text, real_text(high).text);
}

/* Whether each bin holds the same whole number of integers, so that no edge need be looked at. The
   last bin would also hold the end of the range, so that must be out of the dtype's reach. */
static bool has_whole_bins(st_dtype dtype, const st_histogram_settings *settings) {
  if (!st_is_integer(dtype) || st_itemsize(dtype) > 2 || settings->edges || !settings->has_range)
    return false;
  const double low = settings->low, high = settings->high;
  if (fabs(low) > 1 << 20 || high > 1 << 20 || high <= fmax(low, (double)st_highest(dtype).integer))
    return false;
  return low == floor(low) && high == floor(high) && (int64_t)(high - low) % settings->bins == 0;
}

static st_status count_between(st_engine *engine, const st_tensor *values,
                               const st_histogram_settings *settings, const st_tensor *edges,
                               st_tensor *counts) {
  const st_tensor *weights = settings->weights;
  if (weights) ST_TRY(st_check_device_dtype(engine, st_tensor_device(weights), ST_FLOAT64));
  ST_TRY(st_create(engine, weights ? ST_FLOAT64 : ST_INT64,
                   &(st_shape){1, {st_tensor_size(edges) - 1}}, st_tensor_device(values), counts));
  ST_TRY(st_clear_counts(engine, counts));
  st_binning binning;
  if (!weights && has_whole_bins(values->dtype, settings)) {
    binning = st_binning_by_ratio(values->dtype, settings->bins, (int64_t)settings->low,
                                  (int64_t)(settings->high - settings->low));
    return st_count(engine, &binning, values, NULL, counts);
  }
  st_buffer room;
  st_status status = st_binning_by_edges(engine, values, edges, &room, &binning);
  if (status == ST_OK) status = st_count(engine, &binning, values, weights, counts);
  st_buffer_free(&room);
  return status;
}

st_status st_histogram(st_engine *engine, const st_tensor *values,
                       const st_histogram_settings *settings, st_tensor *counts, st_tensor *edges) {
  *counts = *edges = (st_tensor){0};
  ST_TRY(st_check_not_complex(engine, values->dtype));
  if (settings->edges) ST_TRY(st_check_not_complex(engine, settings->edges->dtype));
  if (settings->weights) ST_TRY(st_check_not_complex(engine, settings->weights->dtype));
  ST_TRY(check_settings(engine, values, settings));
  /* Edges are made on the CPU, so that every device gets the same ones. */
  st_tensor host_edges = {0};
  st_status status = settings->edges ? copy_edges(engine, settings->edges, &host_edges)
                                     : space_edges(engine, values, settings, &host_edges);
  if (status == ST_OK)
    status = st_dense(engine, &host_edges, host_edges.dtype, st_tensor_device(values), edges);
  if (status == ST_OK) status = count_between(engine, values, settings, &host_edges, counts);
  st_tensor_release(&host_edges);
  return st_keep_if_ok(st_keep_if_ok(status, edges), counts);
}
