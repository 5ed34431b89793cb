/* A variance takes two passes: the mean, and the mean square of the distances from it. Those two
   results show whether that was accurate, and only data that needs more passes gets them:

   - If squares overflow or underflow, each line is scaled by a power of two, which is exact.
   - If the spread is tiny beside the mean, the mean's rounding error would swamp it. That error is
     the mean distance, and its square is taken off. The second pass measures it too if the first
     element lies close to its mean. Only if that guess is wrong does it take a third. */
#include "ops/reduce/variance.h"

#include <math.h>

#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/math/math.h"

/* A line is the elements that meet in one result. These tensors have an element for each line, and
   keep the reduced axes. The weighted error is the error with `ddof` taken off its count, and is
   measured only if skipped NaNs make that count unknown. */
enum { MEAN, VARIANCE, ERROR, WEIGHTED_ERROR, SCALE, PER_LINE };

typedef struct {
  st_engine *engine;
  const st_tensor *source;
  const st_reduce_settings *settings;
  st_dtype working;
  bool takes_root;
  st_tensor lines[PER_LINE]; /* each holds nothing until a step has computed it */
  st_expression expression;
  const st_tensor *inputs[1 + PER_LINE];
} spread;

#define APPLY(operation, ...) ST_APPLY(&self->expression, ST_OP_##operation, __VA_ARGS__)

static st_term input(spread *self, const st_tensor *tensor) {
  self->inputs[self->expression.input_count] = tensor;
  return st_expression_input(&self->expression, tensor->dtype);
}

static st_term constant(spread *self, double value) {
  return st_expression_constant(&self->expression, st_real(value), self->working);
}

/* Returns the float32 limit 2 ^ exponent, or its like for float64's wider range. */
static double power_in_range(const spread *self, int exponent) {
  return ldexp(1, self->working == ST_FLOAT64 ? 8 * exponent : exponent);
}

/* Evaluates the expression, whose outputs replace the lines from `first` on. */
static st_status replace(spread *self, int first) {
  st_tensor made[PER_LINE];
  st_arguments arguments = {.inputs = self->inputs, .axes = &self->settings->axes};
  ST_TRY(st_evaluate(self->engine, &self->expression, &arguments, made));
  for (int i = 0; i < self->expression.output_count; i++) {
    st_tensor_release(&self->lines[first + i]);
    self->lines[first + i] = made[i];
  }
  return ST_OK;
}

static st_status replace_by(spread *self, int which, st_term value) {
  st_expression_store(&self->expression, value);
  return replace(self, which);
}

/* Makes one pass for the lines from `first` to `last`: the mean of the scaled elements, or means of
   their distances from it, which are squared for the variance. */
static st_status average(spread *self, int first, int last) {
  const st_reduce_settings *settings = self->settings;
  st_expression_begin(&self->expression, self->engine);
  st_term source = input(self, self->source);
  st_term value = st_expression_cast(&self->expression, source, self->working);
  if (self->lines[SCALE].storage) value = APPLY(MUL, value, input(self, &self->lines[SCALE]));
  if (first != MEAN) value = APPLY(SUB, value, input(self, &self->lines[MEAN]));
  if (last == WEIGHTED_ERROR && !(settings->skipnan && settings->ddof != 0)) last = ERROR;
  for (int which = first; which <= last; which++) {
    st_output output = {.value = which == VARIANCE ? APPLY(SQUARE, value) : value,
                        .fold = ST_OP_ADD,
                        .dtype = self->working,
                        .keepdims = true,
                        .divides = true,
                        .ddof = which == VARIANCE || which == WEIGHTED_ERROR ? settings->ddof : 0};
    if (settings->skipnan) st_skip_nans(&self->expression, &output, source);
    st_expression_output(&self->expression, &output);
  }
  return replace(self, first);
}

static int64_t line_length(const spread *self) {
  return st_tensor_size(self->source) / st_tensor_size(&self->lines[MEAN]);
}

/* Returns the deviation, as a part of the mean, below which the mean's error adds more than about
   one ULP. That error is a few ULP, or about one for a short line. */
static double least_ratio(const spread *self) {
  enum { SHORT_LINE = 8 };
  return (self->working == ST_FLOAT64 ? 0x1p-23 : 0x1p-9) /
         (line_length(self) <= SHORT_LINE ? 4 : 1);
}

static st_term least_precise(spread *self, st_term mean) {
  return APPLY(SQUARE, APPLY(MUL, mean, constant(self, least_ratio(self))));
}

/* Replaces each mean by its line's first element, if they are within `ratio` of each other. */
static st_status snap_means(spread *self, double ratio) {
  st_tensor firsts = *self->source;
  for (int axis = 0; axis < firsts.shape.ndim; axis++)
    st_view_slice(&firsts, axis, 0, self->lines[MEAN].shape.lengths[axis], 1);
  st_expression_begin(&self->expression, self->engine);
  st_term first = st_expression_cast(&self->expression, input(self, &firsts), self->working);
  st_term mean = input(self, &self->lines[MEAN]);
  st_term is_near = APPLY(LT, APPLY(ABS, APPLY(SUB, first, mean)),
                          APPLY(MUL, APPLY(ABS, mean), constant(self, ratio)));
  return replace_by(self, MEAN, APPLY(WHERE, is_near, first, mean));
}

/* Guesses from the first element whether the mean's error will matter. If that element is only a
   rounding error away, the lines may be constant, and distances from it would all be 0. */
static st_status guess_offset(spread *self, bool *is_offset) {
  /* Waiting for a device takes longer than measuring the error there. */
  *is_offset = true;
  if (st_tensor_device(self->source)) return ST_OK;
  st_number first, mean;
  ST_TRY(st_read_element(self->engine, self->source, self->source->offset, &first));
  ST_TRY(st_read_element(self->engine, &self->lines[MEAN], self->lines[MEAN].offset, &mean));
  const double ratio = fabs(st_number_to_real(first) / mean.real - 1);
  const double rounding = self->working == ST_FLOAT64 ? 0x1p-49 : 0x1p-20;
  *is_offset = ratio < 2 * least_ratio(self);
  return ratio > 0 && ratio < rounding ? snap_means(self, rounding) : ST_OK;
}

static st_term least_in_range(spread *self) {
  return constant(self, power_in_range(self, -80));
}

/* Finds, in few steps, whether every variance is finite and clear of both of those limits. */
static st_status check_ordinary(spread *self, bool *holds) {
  st_expression_begin(&self->expression, self->engine);
  st_term least =
      APPLY(ADD, least_precise(self, input(self, &self->lines[MEAN])), least_in_range(self));
  st_term variance = input(self, &self->lines[VARIANCE]);
  /* Infinity times 0 is NaN, which fails the comparison. */
  least = APPLY(ADD, least, APPLY(MUL, variance, constant(self, 0)));
  return st_holds_everywhere(&self->expression, APPLY(LE, least, variance), self->inputs, holds);
}

/* Finds whether no line's squares have overflowed or underflowed. */
static st_status check_range(spread *self, bool *holds) {
  st_expression_begin(&self->expression, self->engine);
  st_term size = APPLY(ABS, input(self, &self->lines[MEAN]));
  st_term variance = input(self, &self->lines[VARIANCE]);
  /* Distances from a mean that is not small are 0, or too large for their squares to underflow. */
  st_term is_large = APPLY(BOR, APPLY(GE, variance, least_in_range(self)),
                           APPLY(GE, size, constant(self, power_in_range(self, -20))));
  /* Squares that underflow around a mean of 0 matter only to the root, and integers have none. */
  if (!self->takes_root || !st_is_float(self->source->dtype))
    is_large = APPLY(BOR, is_large, APPLY(EQ, APPLY(ADD, size, variance), constant(self, 0)));
  return st_holds_everywhere(&self->expression, APPLY(BAND, APPLY(ISFINITE, variance), is_large),
                             self->inputs, holds);
}

/* Finds whether every line's mean was precise enough. */
static st_status check_precision(spread *self, bool *holds) {
  st_expression_begin(&self->expression, self->engine);
  st_term least = least_precise(self, input(self, &self->lines[MEAN]));
  st_term variance = input(self, &self->lines[VARIANCE]);
  st_term is_swamped =
      APPLY(BAND, APPLY(LT, variance, least), APPLY(GT, variance, constant(self, 0)));
  return st_holds_everywhere(&self->expression, APPLY(BNOT, is_swamped), self->inputs, holds);
}

/* Finds the power of two that brings each line's largest element near 1, and starts again with it.
   It does neither if every line is near enough, or is not finite. */
static st_status rescale(spread *self) {
  enum { STEP = 48, STEPS = 2 };
  st_expression_begin(&self->expression, self->engine);
  st_term value = st_expression_cast(&self->expression, input(self, self->source), self->working);
  st_reduce_settings along = {
      .keepdims = true, .skipnan = self->settings->skipnan, .dtype = ST_NO_DTYPE};
  st_output output = st_expression_reduction(&self->expression, ST_MAX, APPLY(ABS, value), &along);
  st_expression_output(&self->expression, &output);
  ST_TRY(replace(self, SCALE));

  st_expression_begin(&self->expression, self->engine);
  st_term largest = input(self, &self->lines[SCALE]), scale = constant(self, 1);
  for (int exponent = STEP; exponent <= STEPS * STEP; exponent += STEP) {
    double factor = power_in_range(self, exponent),
           limit = power_in_range(self, exponent - STEP / 2);
    scale =
        APPLY(WHERE, APPLY(GT, largest, constant(self, limit)), constant(self, 1 / factor), scale);
    scale =
        APPLY(WHERE, APPLY(LT, largest, constant(self, 1 / limit)), constant(self, factor), scale);
  }
  st_term has_size = APPLY(BAND, APPLY(ISFINITE, largest), APPLY(GT, largest, constant(self, 0)));
  ST_TRY(replace_by(self, SCALE, APPLY(WHERE, has_size, scale, constant(self, 1))));

  st_expression_begin(&self->expression, self->engine);
  st_term is_one = APPLY(EQ, input(self, &self->lines[SCALE]), constant(self, 1));
  bool is_needless;
  ST_TRY(st_holds_everywhere(&self->expression, is_one, self->inputs, &is_needless));
  if (is_needless) {
    st_tensor_release(&self->lines[SCALE]);
    return ST_OK;
  }
  ST_TRY(average(self, MEAN, MEAN));
  return average(self, VARIANCE, WEIGHTED_ERROR);
}

/* Starts an expression with what the mean's error has added to the variance. */
static st_term begin_with_excess(spread *self) {
  st_expression_begin(&self->expression, self->engine);
  st_term error = input(self, &self->lines[ERROR]);
  const st_tensor *weighted = &self->lines[WEIGHTED_ERROR];
  if (weighted->storage) return APPLY(MUL, error, input(self, weighted));
  const double count = (double)line_length(self), ddof = self->settings->ddof;
  st_term square = APPLY(SQUARE, error);
  return ddof == 0 ? square : APPLY(MUL, square, constant(self, count / fmax(count - ddof, 0)));
}

/* Takes the excess off in one step, if every line is in range and no excess is most of a variance.
   Otherwise it changes nothing. */
static st_status correct_at_once(spread *self, bool *holds) {
  st_term excess = begin_with_excess(self), variance = input(self, &self->lines[VARIANCE]);
  st_term size =
      APPLY(MUL, input(self, &self->lines[MEAN]), constant(self, power_in_range(self, -20)));
  st_term is_large = APPLY(LE, least_in_range(self), APPLY(ADD, APPLY(SQUARE, size), variance));
  st_term corrected = APPLY(SUB, variance, excess);
  /* Infinity times 0 is NaN, which fails the comparison. */
  st_term is_safe =
      APPLY(LE, APPLY(ADD, excess, APPLY(MUL, variance, constant(self, 0))), corrected);
  st_output all = st_expression_reduction(&self->expression, ST_ALL, APPLY(BAND, is_large, is_safe),
                                          &(st_reduce_settings){.dtype = ST_NO_DTYPE});
  st_expression_output(&self->expression, &all);
  st_expression_store(&self->expression, corrected);
  st_tensor made[2];
  ST_TRY(
      st_evaluate(self->engine, &self->expression, &(st_arguments){.inputs = self->inputs}, made));
  st_number answer;
  st_status status = st_read_element(self->engine, &made[0], 0, &answer);
  *holds = status == ST_OK && answer.integer;
  st_tensor_release(&made[0]);
  st_tensor_release(*holds ? &self->lines[VARIANCE] : &made[1]);
  if (*holds) self->lines[VARIANCE] = made[1];
  return status;
}

/* Takes the square of the mean's error off the variance, whatever the lines hold. */
static st_status correct(spread *self) {
  if (!self->lines[ERROR].storage) ST_TRY(average(self, ERROR, WEIGHTED_ERROR));
  st_term excess = begin_with_excess(self), variance = input(self, &self->lines[VARIANCE]);
  st_term cancels = APPLY(GT, APPLY(ADD, excess, excess), variance);
  bool is_safe;
  ST_TRY(st_holds_everywhere(&self->expression, APPLY(BNOT, cancels), self->inputs, &is_safe));
  if (!is_safe) {
    /* The mean first moves to the float that is nearest the true one. No element is nearer than
       that, so the excess is then at most half the variance. A constant's mean becomes exact. */
    st_expression_begin(&self->expression, self->engine);
    st_term mean = input(self, &self->lines[MEAN]);
    ST_TRY(replace_by(self, MEAN, APPLY(ADD, mean, input(self, &self->lines[ERROR]))));
    ST_TRY(average(self, VARIANCE, WEIGHTED_ERROR));
  }
  excess = begin_with_excess(self);
  variance = input(self, &self->lines[VARIANCE]);
  st_term corrected = APPLY(MAXIMUM, APPLY(SUB, variance, excess), constant(self, 0));
  return replace_by(self, VARIANCE, APPLY(WHERE, APPLY(ISFINITE, variance), corrected, variance));
}

static st_status compute(spread *self) {
  if (self->settings->mean)
    st_tensor_share(&self->lines[MEAN], self->settings->mean);
  else
    ST_TRY(average(self, MEAN, MEAN));
  if (st_tensor_size(self->source) == 0) return average(self, VARIANCE, VARIANCE);
  bool is_offset, holds;
  ST_TRY(guess_offset(self, &is_offset));
  ST_TRY(average(self, VARIANCE, is_offset ? WEIGHTED_ERROR : VARIANCE));
  ST_TRY(is_offset ? correct_at_once(self, &holds) : check_ordinary(self, &holds));
  if (holds) return ST_OK;
  ST_TRY(check_range(self, &holds));
  if (!holds) ST_TRY(rescale(self));
  if (self->lines[ERROR].storage) return correct(self);
  ST_TRY(check_precision(self, &holds));
  return holds ? ST_OK : correct(self);
}

/* Takes the root, undoes the scale, and stores the result in its dtype and shape. */
static st_status finish(spread *self, st_dtype dtype, st_tensor *result) {
  const st_reduce_settings *settings = self->settings;
  st_tensor *variances = &self->lines[VARIANCE], *scales = &self->lines[SCALE];
  st_axes axes;
  ST_TRY(st_resolve_axes(self->engine, &settings->axes, self->source->shape.ndim, &axes));
  st_shape shape = st_shape_reduced(&self->source->shape, axes, settings->keepdims);
  st_view_reshape(variances, &shape);
  if (!self->takes_root && !scales->storage && dtype == self->working && !settings->out &&
      !settings->combine) {
    st_tensor_share(result, variances);
    return ST_OK;
  }
  st_expression_begin(&self->expression, self->engine);
  st_term value = input(self, variances);
  if (self->takes_root) value = APPLY(SQRT, value);
  if (scales->storage) {
    st_view_reshape(scales, &shape);
    st_term scale = input(self, scales);
    value = APPLY(DIV, self->takes_root ? value : APPLY(DIV, value, scale), scale);
  }
  st_expression_store(&self->expression, st_expression_cast(&self->expression, value, dtype));
  st_arguments arguments = {
      .inputs = self->inputs, .outs = &settings->out, .combine = settings->combine};
  return st_evaluate(self->engine, &self->expression, &arguments, result);
}

st_status st_variance(st_engine *engine, const st_tensor *source, st_dtype dtype, bool takes_root,
                      const st_reduce_settings *settings, st_tensor *result) {
  spread self;
  self.engine = engine;
  self.source = source;
  self.settings = settings;
  self.working = st_working_dtype(dtype);
  self.takes_root = takes_root;
  for (int i = 0; i < PER_LINE; i++) self.lines[i].storage = NULL, self.lines[i].chain = NULL;
  st_status status = compute(&self);
  st_tensor_release(&self.lines[MEAN]);
  if (status == ST_OK) status = finish(&self, dtype, result);
  for (int i = 0; i < PER_LINE; i++) st_tensor_release(&self.lines[i]);
  return status;
}

/* Makes `whole` own the source, or a copy in which an element with one NaN part has two. */
static st_status spread_nans(st_engine *engine, const st_tensor *source, bool skips_nan,
                             st_tensor *whole) {
  if (!skips_nan) {
    st_tensor_share(whole, source);
    return ST_OK;
  }
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term value = st_expression_input(&expression, source->dtype);
  st_expression_store(&expression,
                      ST_APPLY(&expression, ST_OP_WHERE, ST_APPLY(&expression, ST_OP_ISNAN, value),
                               st_expression_number(&expression, st_complex(NAN, NAN)), value));
  return st_evaluate(engine, &expression, &(st_arguments){.inputs = &source}, whole);
}

st_status st_complex_variance(st_engine *engine, const st_tensor *source, st_dtype dtype,
                              bool takes_root, const st_reduce_settings *settings,
                              st_tensor *result) {
  st_tensor whole, spreads[2] = {0};
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(spread_nans(engine, source, settings->skipnan, &whole));
  st_reduce_settings each = *settings;
  each.out = NULL;
  each.combine = ST_OP_NONE;
  st_status status = ST_OK;
  for (int i = 0; i < 2 && status == ST_OK; i++) {
    st_tensor part;
    st_tensor_share(&part, &whole);
    status = st_view_part(engine, &part, i);
    if (status == ST_OK) status = st_variance(engine, &part, dtype, takes_root, &each, &spreads[i]);
    st_tensor_release(&part);
  }
  st_tensor_release(&whole);
  if (status == ST_OK)
    status = st_apply(engine, takes_root ? ST_OP_HYPOT : ST_OP_ADD,
                      (st_operand[]){{.tensor = &spreads[0]}, {.tensor = &spreads[1]}},
                      &(st_math_settings){ST_NO_DTYPE, settings->out, settings->combine}, result);
  for (int i = 0; i < 2; i++) st_tensor_release(&spreads[i]);
  return status;
}
