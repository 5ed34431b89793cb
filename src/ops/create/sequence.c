#include "ops/create/sequence.h"

#include <float.h>
#include <math.h>

#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/math/evaluate.h"

/* Gives the term first + k * step. */
static st_term progression(st_expression *expression, st_term k, st_number first, st_number step) {
  bool is_unit = step.kind != ST_KIND_FLOAT && step.integer == 1;
  st_term distance =
      is_unit ? k : ST_APPLY(expression, ST_OP_MUL, k, st_expression_number(expression, step));
  return ST_APPLY(expression, ST_OP_ADD, distance, st_expression_number(expression, first));
}

/* Gives the dtype in which to count up to `most`. Packets multiply and convert int32 much faster
   than int64. */
static st_dtype counting_dtype(double most) {
  return most <= INT32_MAX ? ST_INT32 : ST_INT64;
}

static st_dtype real_dtype(st_dtype dtype, const st_device *device) {
  return st_device_has_float64(device) || dtype == ST_FLOAT64 ? ST_FLOAT64 : ST_FLOAT32;
}

/* Evaluates `value` for `count` values of `k`, from `first` on. */
static st_status generate(st_expression *expression, st_term k, int64_t first, st_term value,
                          int64_t count, st_dtype dtype, st_device *device, st_tensor *result) {
  st_tensor positions = st_index_tensor(k.dtype, &(st_shape){1, {count}}, 1, first);
  const st_tensor *input = &positions;
  st_expression_store(expression, st_expression_cast(expression, value, dtype));
  return st_evaluate(expression->engine, expression,
                     &(st_arguments){.inputs = &input, .device = device}, result);
}

/* This and count_reals return the length of a range, or INT64_MAX if it is too large. They store
   its last value in `end`, if it has one. */
static int64_t count_integers(int64_t first, int64_t last, int64_t step, st_number *end) {
  if (step > 0 ? last < first : last > first) return 0;
  uint64_t distance =
      step > 0 ? (uint64_t)last - (uint64_t)first : (uint64_t)first - (uint64_t)last;
  uint64_t steps = distance / (step > 0 ? (uint64_t)step : -(uint64_t)step);
  *end = st_integer((int64_t)((uint64_t)first + steps * (uint64_t)step));
  return steps < INT64_MAX ? (int64_t)steps + 1 : INT64_MAX;
}

static bool is_exact_integer(double value) {
  return fabs(value) <= 0x1p53 && value == floor(value);
}

/* Rounding has moved each argument by up to half a unit in its last place, and moves the quotient
   too. A step that passes `last` by no more than all that together still counts. */
static int64_t count_reals(double first, double last, double step, st_number *end) {
  double quotient = isinf(last - first) ? last / step - first / step : (last - first) / step;
  double error = DBL_EPSILON * (fmax(fabs(first), fabs(last)) / fabs(step) + 2 * fabs(quotient));
  if (is_exact_integer(first) && is_exact_integer(last) && is_exact_integer(step)) error = 0;
  double steps = floor(quotient), missing = steps + 1 - quotient;
  /* Where steps are as small as the error, only the nearer whole number can have been meant. */
  if (missing <= error && missing < 0.5) steps++;
  if (steps < 0) return 0;
  double reached = first + steps * step;
  *end = st_real(isinf(reached) ? 2 * (first / 2 + steps * (step / 2)) : reached);
  return steps < 0x1p62 ? (int64_t)steps + 1 : INT64_MAX;
}

/* Gives the term first + k * step, limited to `last`, for a `k` of a float dtype. */
static st_term real_progression(st_expression *expression, st_term k, double first, double last,
                                double step) {
  if (isinf(last - first)) {
    st_term halves = real_progression(expression, k, first / 2, last / 2, step / 2);
    return ST_APPLY(expression, ST_OP_ADD, halves, halves);
  }
  st_term value = progression(expression, k, st_real(first), st_real(step));
  st_term bound = st_expression_number(expression, st_real(last));
  return ST_APPLY(expression, ST_OP_WHERE,
                  ST_APPLY(expression, step > 0 ? ST_OP_GT : ST_OP_LT, value, bound), bound, value);
}

static st_status check_finite(st_engine *engine, const char *name, double value) {
  if (isfinite(value)) return ST_OK;
  return st_refuse(engine, "%s must be finite, got %s", name, st_number_text(st_real(value)).text);
}

st_status st_range(st_engine *engine, st_number first, st_number last, st_number step,
                   st_dtype dtype, st_device *device, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(check_finite(engine, "first", st_number_to_real(first)));
  ST_TRY(check_finite(engine, "last", st_number_to_real(last)));
  ST_TRY(check_finite(engine, "step", st_number_to_real(step)));
  if (st_number_to_real(step) == 0) return st_refuse(engine, "step must not be 0");
  bool is_whole =
      first.kind != ST_KIND_FLOAT && last.kind != ST_KIND_FLOAT && step.kind != ST_KIND_FLOAT;
  if (dtype == ST_NO_DTYPE) dtype = is_whole ? ST_INT64 : ST_FLOAT64;
  st_number end = first;
  int64_t count = is_whole ? count_integers(first.integer, last.integer, step.integer, &end)
                           : count_reals(st_number_to_real(first), st_number_to_real(last),
                                         st_number_to_real(step), &end);
  if (count == INT64_MAX)
    return st_refuse(engine, "from %s to %s by %s is too many elements", st_number_text(first).text,
                     st_number_text(last).text, st_number_text(step).text);
  st_element unused;
  if (count > 0) ST_TRY(st_element_convert(engine, dtype, &unused, first));
  if (count > 0) ST_TRY(st_element_convert(engine, dtype, &unused, end));
  if (count > 1 && st_is_integer(dtype) && !st_number_fits(step, ST_INT64))
    return st_refuse(engine, "%s cannot hold steps of %s", st_dtype_name(dtype),
                     st_number_text(step).text);
  st_expression expression;
  st_expression_begin(&expression, engine);
  if (is_whole) {
    double most =
        fabs(st_number_to_real(first)) + (double)(count + 1) * fabs(st_number_to_real(step));
    st_term k = st_expression_index(&expression, counting_dtype(most));
    /* A device's plans depend on where the positions start. */
    if (step.integer == 1 && k.dtype == ST_INT32 && first.integer >= 0 && !device)
      return generate(&expression, k, first.integer, k, count, dtype, device, result);
    return generate(&expression, k, 0, progression(&expression, k, first, step), count, dtype,
                    device, result);
  }
  /* A last step that rounding takes past `last` ends there, unless the values are integers. */
  double bound =
      count > 1 && !st_is_integer(dtype) ? st_number_to_real(last) : st_number_to_real(end);
  st_term k = st_expression_index(&expression, counting_dtype((double)count));
  st_term value =
      real_progression(&expression, st_expression_cast(&expression, k, real_dtype(dtype, device)),
                       st_number_to_real(first), bound, st_number_to_real(step));
  return generate(&expression, k, 0, value, count, dtype, device, result);
}

static st_term interpolation(st_expression *expression, st_term k, double first, double last,
                             double intervals) {
  if (isinf(last - first)) {
    st_term halves = interpolation(expression, k, first / 2, last / 2, intervals);
    return ST_APPLY(expression, ST_OP_ADD, halves, halves);
  }
  double step = (last - first) / intervals;
  if (step != 0) return progression(expression, k, st_real(first), st_real(step));
  st_term share =
      ST_APPLY(expression, ST_OP_DIV, k, st_expression_number(expression, st_real(intervals)));
  return progression(expression, share, st_real(first), st_real(last - first));
}

st_status st_linspace(st_engine *engine, double first, double last, int64_t count, st_dtype dtype,
                      st_device *device, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(check_finite(engine, "first", first));
  ST_TRY(check_finite(engine, "last", last));
  st_element unused;
  ST_TRY(st_element_convert(engine, dtype, &unused, st_real(floor(first))));
  ST_TRY(st_element_convert(engine, dtype, &unused, st_real(floor(last))));
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term k = st_expression_index(&expression, counting_dtype((double)count));
  int64_t intervals = st_max(count - 1, 1);
  st_term value =
      interpolation(&expression, st_expression_cast(&expression, k, real_dtype(dtype, device)),
                    first, last, (double)intervals);
  if (st_is_integer(dtype)) value = ST_APPLY(&expression, ST_OP_FLOOR, value);
  ST_TRY(generate(&expression, k, 0, value, count, dtype, device, result));
  if (count < 2) return ST_OK;
  /* The steps may not add up to exactly `last`. */
  st_tensor end = *result;
  st_view_slice(&end, 0, count - 1, 1, 1);
  st_element exact;
  st_element_store(dtype, &exact, st_real(st_is_integer(dtype) ? floor(last) : last));
  return st_keep_if_ok(st_fill(engine, &end, st_element_load(dtype, &exact)), result);
}
