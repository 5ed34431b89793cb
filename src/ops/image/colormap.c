#include "ops/image/colormap.h"

#include <math.h>

#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/reduce/reduce.h"

enum { CHANNELS = 3, SEGMENTS = 8 };

/* Evenly spaced colours of viridis, by Stéfan van der Walt and Nathaniel Smith (CC0). */
static const int stops[SEGMENTS + 1][CHANNELS] = {{68, 1, 84},    {71, 45, 123},  {59, 82, 139},
                                                  {44, 114, 142}, {33, 145, 140}, {40, 174, 128},
                                                  {94, 201, 98},  {173, 220, 48}, {253, 231, 37}};

static st_term real(st_expression *expression, double value) {
  return st_expression_number(expression, st_real(value));
}

/* Starts an expression on the source's values, in the widest float that its device has. */
static st_term begin(st_expression *expression, st_engine *engine, const st_tensor *source) {
  const st_device *device = st_tensor_device(source);
  st_expression_begin(expression, engine);
  return st_expression_cast(expression, st_expression_input(expression, source->dtype),
                            st_device_has_float64(device) ? ST_FLOAT64 : ST_FLOAT32);
}

/* The lowest or highest finite value, or 0 if there is none. */
static st_status finite_extreme(st_engine *engine, const st_tensor *source, st_reduction which,
                                double *extreme) {
  *extreme = 0;
  if (st_tensor_size(source) == 0) return ST_OK;
  st_expression expression;
  st_term value = begin(&expression, engine, source);
  st_term neutral = real(&expression, which == ST_MIN ? INFINITY : -INFINITY);
  value = ST_APPLY(&expression, ST_OP_WHERE, ST_APPLY(&expression, ST_OP_ISFINITE, value), value,
                   neutral);
  st_output output = st_expression_reduction(&expression, which, value,
                                             &(st_reduce_settings){.dtype = ST_NO_DTYPE});
  st_expression_output(&expression, &output);
  st_tensor found;
  ST_TRY(st_evaluate(engine, &expression, &(st_arguments){.inputs = &source}, &found));
  st_number number;
  st_status status = st_read_element(engine, &found, found.offset, &number);
  st_tensor_release(&found);
  if (status == ST_OK && isfinite(number.real)) *extreme = number.real;
  return status;
}

/* 0 at `low` and 1 at `high`, which may be further apart than the largest float. */
static st_term fraction(st_expression *expression, st_term value, double low, double high) {
  double scale = isinf(high - low) ? 0.5 : 1, span = high * scale - low * scale;
  st_term scaled = ST_APPLY(expression, ST_OP_MUL, value, real(expression, scale));
  st_term above = ST_APPLY(expression, ST_OP_SUB, scaled, real(expression, low * scale));
  return ST_APPLY(expression, ST_OP_DIV, above, real(expression, span > 0 ? span : 1));
}

/* Each channel is its first stop plus a ramp for each segment, so no table has to be gathered. */
static void store_colours(st_expression *expression, st_term place) {
  st_term levels[CHANNELS], zero = real(expression, 0), one = real(expression, 1);
  place = st_expression_cast(expression, place, ST_FLOAT32);
  place = ST_APPLY(expression, ST_OP_MUL, place, real(expression, SEGMENTS));
  for (int c = 0; c < CHANNELS; c++) levels[c] = real(expression, stops[0][c] + 0.5);
  for (int k = 0; k < SEGMENTS; k++) {
    st_term ramp = ST_APPLY(expression, ST_OP_CLAMP, place, zero, one);
    for (int c = 0; c < CHANNELS; c++) {
      st_term rise = real(expression, stops[k + 1][c] - stops[k][c]);
      levels[c] =
          ST_APPLY(expression, ST_OP_ADD, ST_APPLY(expression, ST_OP_MUL, ramp, rise), levels[c]);
    }
    place = ST_APPLY(expression, ST_OP_SUB, place, one);
  }
  for (int c = 0; c < CHANNELS; c++)
    st_expression_store(expression, st_expression_cast(expression, levels[c], ST_UINT8));
}

static st_status paint(st_engine *engine, const st_tensor *source, double low, double high,
                       const st_tensor *picture) {
  st_expression expression;
  store_colours(&expression, fraction(&expression, begin(&expression, engine, source), low, high));
  st_tensor planes[CHANNELS], unused[CHANNELS];
  const st_tensor *outs[CHANNELS];
  for (int c = 0; c < CHANNELS; c++) {
    planes[c] = *picture;
    st_view_select(&planes[c], 2, c);
    outs[c] = &planes[c];
  }
  return st_evaluate(engine, &expression, &(st_arguments){.inputs = &source, .outs = outs}, unused);
}

static st_status find_ends(st_engine *engine, const st_tensor *source, double *low, double *high) {
  if (*low >= *high)
    return st_refuse(engine, "low must be below high, got %s and %s",
                     st_number_text(st_real(*low)).text, st_number_text(st_real(*high)).text);
  bool has_high = !isnan(*high);
  if (isnan(*low)) ST_TRY(finite_extreme(engine, source, ST_MIN, low));
  if (!has_high) return finite_extreme(engine, source, ST_MAX, high);
  if (*low >= *high) *low = nextafter(*high - 1, -INFINITY);
  return ST_OK;
}

st_status st_colormap(st_engine *engine, const st_tensor *source, double low, double high,
                      const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  const st_shape *shape = &source->shape;
  if (shape->ndim != 2)
    return st_refuse(engine, "the tensor must have 2 axes, but has shape %s",
                     st_shape_text(shape).text);
  ST_TRY(find_ends(engine, source, &low, &high));
  st_result_spec spec = {ST_UINT8,
                         {3, {shape->lengths[0], shape->lengths[1], CHANNELS}},
                         st_tensor_device(source),
                         out,
                         &source,
                         1};
  ST_TRY(st_result_begin(engine, &spec, result));
  return st_result_finish(engine, paint(engine, source, low, high, result), out, result);
}
