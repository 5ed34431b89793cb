#include "ops/math/evaluate.h"

#include <math.h>

#include "core/overlap.h"
#include "core/view.h"
#include "ops/math/launch.h"

typedef struct {
  st_engine *engine;
  const st_expression *expression;
  const st_arguments *arguments;
  st_device *device;
  st_shape shape; /* of the loop */
  st_axes reduced;
  bool folds;
  st_tensor *results;
} evaluation;

/* What a folded result is gathered in, with the reduced axes kept at length 1. */
typedef struct {
  st_tensor total, kept;
} totals;

static const st_tensor *out_of(const evaluation *self, int result) {
  return self->arguments->outs ? self->arguments->outs[result] : NULL;
}

static st_status check_inputs(evaluation *self) {
  const st_expression *expression = self->expression;
  const st_tensor *first = NULL;
  for (int i = 0; i < expression->input_count; i++) {
    if (expression->index_inputs >> i & 1) continue;
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): there is one for each input made */
    const st_tensor *input = self->arguments->inputs[i];
    ST_TRY(st_tensor_check(self->engine, input));
    if (first) ST_TRY(st_check_device(self->engine, input, st_tensor_device(first)));
    if (!first) first = input;
  }
  for (int i = 0; i < expression->output_count; i++) {
    if (!out_of(self, i) && self->arguments->combine)
      return st_refuse(self->engine, "combine needs an out");
    if (out_of(self, i)) ST_TRY(st_tensor_check(self->engine, out_of(self, i)));
    if (!first) first = out_of(self, i);
  }
  self->device = first ? st_tensor_device(first) : self->arguments->device;
  return ST_OK;
}

static st_status shape_of(const evaluation *self, uint64_t inputs, st_shape *shape) {
  shape->ndim = 0;
  if (inputs) *shape = self->arguments->inputs[__builtin_ctzll(inputs)]->shape;
  for (inputs &= inputs - 1; inputs; inputs &= inputs - 1)
    ST_TRY(st_shape_broadcast(self->engine, shape,
                              &self->arguments->inputs[__builtin_ctzll(inputs)]->shape));
  return ST_OK;
}

static st_status find_shape(evaluation *self) {
  const st_expression *expression = self->expression;
  ST_TRY(shape_of(self, expression->outputs[0].value.inputs, &self->shape));
  for (int i = 0; i < expression->output_count; i++) {
    self->folds |= expression->outputs[i].fold != ST_OP_NONE;
    if (i == 0) continue;
    st_shape shape;
    ST_TRY(shape_of(self, expression->outputs[i].value.inputs, &shape));
    if (!st_shape_equal(&shape, &self->shape))
      return st_refuse(self->engine,
                       "results of shapes %s and %s cannot be fused: they must have one shape",
                       st_shape_text(&self->shape).text, st_shape_text(&shape).text);
  }
  if (!self->folds) return ST_OK;
  const st_axis_list *axes = self->arguments->axes;
  return st_resolve_axes(self->engine, axes ? axes : &(st_axis_list){0}, self->shape.ndim,
                         &self->reduced);
}

static int64_t folded_count(const evaluation *self) {
  int64_t count = 1;
  for (int axis = 0; axis < self->shape.ndim; axis++)
    if (st_has_axis(self->reduced, axis)) count *= self->shape.lengths[axis];
  return count;
}

/* The dtype that reaches `out`. Only a true division makes integers change kind. */
static st_dtype saved_dtype(const evaluation *self, st_dtype dtype, const st_tensor *out) {
  if (self->arguments->combine == ST_OP_NONE) return dtype;
  dtype = st_promote(dtype, out->dtype);
  return self->arguments->combine == ST_OP_DIV && !st_is_float(dtype) ? ST_FLOAT64 : dtype;
}

static st_status check_output(const evaluation *self, int index) {
  const st_output *output = &self->expression->outputs[index];
  const st_tensor *out = out_of(self, index);
  if (output->needs_elements && folded_count(self) == 0)
    return st_refuse(self->engine, "there are no elements to choose from in shape %s",
                     st_shape_text(&self->shape).text);
  if (!out) return ST_OK;
  st_shape reduced;
  if (output->fold) reduced = st_shape_reduced(&self->shape, self->reduced, output->keepdims);
  ST_TRY(st_check_out(self->engine, out, saved_dtype(self, output->dtype, out),
                      output->fold ? &reduced : &self->shape, self->device));
  if (self->expression->output_count == 1) return ST_OK;
  if (!output->fold && !st_shape_equal(&out->shape, &self->shape))
    return st_refuse(self->engine, "with several results, each out must have shape %s, not %s",
                     st_shape_text(&self->shape).text, st_shape_text(&out->shape).text);
  for (int other = 0; other < index; other++)
    if (out_of(self, other) && st_may_overlap(out, out_of(self, other)))
      return st_refuse(self->engine, "outs %d and %d may share memory", other + 1, index + 1);
  return ST_OK;
}

static bool needs_saver(const evaluation *self, int index) {
  const st_output *output = &self->expression->outputs[index];
  const st_tensor *out = out_of(self, index);
  return out && !output->fold && (self->arguments->combine || out->dtype != output->dtype);
}

static double divisor_of(const evaluation *self, const st_output *output) {
  return fmax((double)folded_count(self) - output->ddof, 0);
}

/* A device divides a total as it stores it, which saves a launch and a pass over the results. */
static bool divides_in_fold(const evaluation *self, const st_output *output) {
  return self->device && output->divides && !output->counts && !output->takes_root &&
         folded_count(self) > 0;
}

static bool divides_in_finish(const evaluation *self, const st_output *output) {
  return output->divides && !divides_in_fold(self, output);
}

static bool needs_finish(const evaluation *self, const st_output *output) {
  return divides_in_finish(self, output) || output->counts ||
         output->dtype != output->value.dtype || self->arguments->combine;
}

static st_status make_totals(const evaluation *self, int index, totals *made) {
  const st_output *output = &self->expression->outputs[index];
  st_shape shape = st_shape_reduced(&self->shape, self->reduced, output->keepdims);
  st_shape kept_shape = st_shape_reduced(&self->shape, self->reduced, true);
  const st_tensor *out = out_of(self, index);
  /* The launch keeps inputs safe from a target, so `out` can gather its own totals. */
  bool is_direct = out && out->dtype == output->value.dtype && !self->arguments->combine &&
                   st_shape_equal(&out->shape, &shape);
  if (is_direct)
    st_tensor_share(&made->total, out);
  else
    ST_TRY(st_create(self->engine, output->value.dtype, &shape, self->device, &made->total));
  st_view_reshape(&made->total, &kept_shape);
  if (!output->counts) return ST_OK;
  return st_create(self->engine, output->kept.dtype, &kept_shape, self->device, &made->kept);
}

static void add_target(st_launch *launch, st_term term, st_operation fold,
                       const st_tensor *tensor) {
  launch->results[launch->target_count] = (st_result){term.node, (int16_t)fold};
  launch->divisors[launch->target_count] = 1;
  launch->targets[launch->target_count++] = tensor;
}

static st_status add_targets(const evaluation *self, int index, st_launch *launch, totals *made) {
  const st_output *output = &launch->expression->outputs[index];
  const st_tensor *out = out_of(self, index);
  launch->may_overlap |= out != NULL;
  if (output->fold) {
    ST_TRY(make_totals(self, index, &made[index]));
    add_target(launch, output->value, output->fold, &made[index].total);
    if (divides_in_fold(self, output))
      launch->divisors[launch->target_count - 1] = divisor_of(self, output);
    if (output->counts)
      add_target(launch, output->kept, output->divides ? ST_OP_ADD : ST_OP_BOR, &made[index].kept);
    return ST_OK;
  }
  if (out)
    launch->shape = &out->shape;
  else
    ST_TRY(
        st_create(self->engine, output->dtype, &self->shape, self->device, &self->results[index]));
  add_target(launch, output->value, ST_OP_NONE, out ? out : &self->results[index]);
  return ST_OK;
}

static st_term finished_value(const evaluation *self, st_expression *finish,
                              const st_output *output) {
  st_term total = st_expression_input(finish, output->value.dtype);
  st_term kept = output->counts ? st_expression_input(finish, output->kept.dtype) : total;
  if (!divides_in_finish(self, output))
    return output->counts ? ST_APPLY(finish, ST_OP_WHERE, kept, total,
                                     st_expression_number(finish, st_real(NAN)))
                          : total;
  st_term divisor = st_expression_number(finish, st_real(divisor_of(self, output)));
  if (output->counts) {
    divisor = ST_APPLY(finish, ST_OP_SUB, st_expression_cast(finish, kept, total.dtype),
                       st_expression_number(finish, st_real(output->ddof)));
    divisor = ST_APPLY(finish, ST_OP_MAXIMUM, divisor, st_expression_number(finish, st_integer(0)));
  }
  st_term mean = ST_APPLY(finish, ST_OP_DIV, total, divisor);
  return output->takes_root ? ST_APPLY(finish, ST_OP_SQRT, mean) : mean;
}

/* Takes a folded result from its totals to where it belongs. */
static st_status finish_fold(const evaluation *self, int index, totals *made) {
  const st_output *output = &self->expression->outputs[index];
  const st_tensor *out = out_of(self, index);
  st_shape shape = st_shape_reduced(&self->shape, self->reduced, output->keepdims);
  st_view_reshape(&made->total, &shape);
  if (output->counts) st_view_reshape(&made->kept, &shape);
  if (!out && output->dtype == made->total.dtype) {
    st_tensor_share(&self->results[index], &made->total);
    out = &made->total;
  }
  if (!needs_finish(self, output) && out && out->storage == made->total.storage) return ST_OK;
  st_expression finish;
  st_expression_begin(&finish, self->engine);
  st_expression_store(
      &finish, st_expression_cast(&finish, finished_value(self, &finish, output), output->dtype));
  const st_tensor *inputs[] = {&made->total, &made->kept};
  st_arguments arguments = {.inputs = inputs, .outs = &out, .combine = self->arguments->combine};
  st_tensor unused;
  return st_evaluate(self->engine, &finish, &arguments, out ? &unused : &self->results[index]);
}

static st_status launch_and_finish(const evaluation *self, const st_expression *expression,
                                   const st_tensor *const *inputs, totals *made) {
  st_launch launch;
  launch.expression = expression;
  launch.inputs = inputs;
  launch.shape = &self->shape;
  launch.reduced = self->reduced;
  launch.may_overlap = false;
  launch.target_count = 0;
  for (int i = 0; i < expression->output_count; i++) ST_TRY(add_targets(self, i, &launch, made));
  ST_TRY(st_launch_run(self->engine, &launch));
  for (int i = 0; i < expression->output_count; i++)
    if (expression->outputs[i].fold) ST_TRY(finish_fold(self, i, &made[i]));
  return ST_OK;
}

/* Appends what turns each result into the new value of its out: the saver, and a cast. */
static st_status launch_with_savers(const evaluation *self, totals *made) {
  st_expression extended;
  st_expression_copy(&extended, self->expression);
  const st_tensor *inputs[ST_MAX_OPERANDS + ST_MAX_OUTPUTS];
  int count = 0;
  for (; count < extended.input_count; count++) inputs[count] = self->arguments->inputs[count];
  for (int i = 0; i < extended.output_count; i++) {
    if (!needs_saver(self, i)) continue;
    const st_tensor *out = out_of(self, i);
    st_term value = extended.outputs[i].value;
    if (self->arguments->combine) {
      inputs[count++] = out;
      value = ST_APPLY(&extended, self->arguments->combine,
                       st_expression_input(&extended, out->dtype), value);
    }
    extended.outputs[i].value = st_expression_cast(&extended, value, out->dtype);
  }
  ST_TRY(extended.status);
  return launch_and_finish(self, &extended, inputs, made);
}

st_status st_evaluate(st_engine *engine, const st_expression *expression,
                      const st_arguments *arguments, st_tensor *results) {
  totals made[ST_MAX_OUTPUTS];
  int count = (int)st_max(expression->output_count, 1);
  for (int i = 0; i < count; i++) {
    results[i].storage = made[i].total.storage = made[i].kept.storage = NULL;
    results[i].chain = made[i].total.chain = made[i].kept.chain = NULL;
  }
  ST_TRY(expression->status);
  evaluation self = {
      .engine = engine, .expression = expression, .arguments = arguments, .results = results};
  ST_TRY(check_inputs(&self));
  ST_TRY(find_shape(&self));
  bool has_savers = false;
  for (int i = 0; i < count; i++) {
    ST_TRY(check_output(&self, i));
    has_savers |= needs_saver(&self, i);
  }
  st_status status = has_savers ? launch_with_savers(&self, made)
                                : launch_and_finish(&self, expression, arguments->inputs, made);
  for (int i = 0; i < count; i++) {
    if (status != ST_OK) st_tensor_release(&results[i]);
    if (!self.folds) continue;
    st_tensor_release(&made[i].total);
    st_tensor_release(&made[i].kept);
  }
  return status;
}

st_tensor st_index_tensor(st_dtype dtype, const st_shape *shape, st_axes axes, int64_t first) {
  st_tensor tensor;
  st_shape counted = st_shape_reduced(shape, ~axes, true);
  st_tensor_describe(&tensor, dtype, &counted);
  tensor.offset = first;
  return tensor;
}
