/* Makes the part of a plan that follows from shapes: broadcasts the inputs, and checks the outs. */
#include <math.h>

#include "ops/math/plan.h"

static st_status broadcast_inputs(st_engine *engine, const st_evaluation *evaluation,
                                  uint64_t inputs, st_shape *shape) {
  const st_tensor *const *tensors = evaluation->arguments.inputs;
  shape->ndim = 0;
  if (inputs) *shape = tensors[__builtin_ctzll(inputs)]->shape;
  for (inputs &= inputs - 1; inputs; inputs &= inputs - 1)
    ST_TRY(st_shape_broadcast(engine, shape, &tensors[__builtin_ctzll(inputs)]->shape));
  return ST_OK;
}

/* Finds the shape that the inputs broadcast to, and the axes that are folded. */
static st_status find_shape(st_engine *engine, const st_evaluation *evaluation, st_plan *plan) {
  ST_TRY(broadcast_inputs(engine, evaluation, plan->outputs[0].output.value.inputs, &plan->shape));
  bool folds = plan->outputs[0].output.fold != ST_OP_NONE;
  for (int i = 1; i < plan->output_count; i++) {
    folds |= plan->outputs[i].output.fold != ST_OP_NONE;
    st_shape shape;
    ST_TRY(broadcast_inputs(engine, evaluation, plan->outputs[i].output.value.inputs, &shape));
    if (!st_shape_equal(&shape, &plan->shape))
      return st_refuse(engine,
                       "results of shapes %s and %s cannot be fused: they must have one shape",
                       st_shape_text(&plan->shape).text, st_shape_text(&shape).text);
  }
  plan->reduced = 0;
  if (!folds) return ST_OK;
  const st_axis_list *axes = evaluation->arguments.axes;
  return st_resolve_axes(engine, axes ? axes : &(st_axis_list){0}, plan->shape.ndim,
                         &plan->reduced);
}

/* Only a true division makes integers change kind on their way to `out`. */
static st_status check_out(st_engine *engine, const st_plan *plan, const st_planned_output *planned,
                           const st_tensor *out, st_operation combine) {
  st_dtype dtype = planned->output.dtype;
  if (combine) dtype = st_promote(dtype, out->dtype);
  if (combine == ST_OP_DIV && !st_is_inexact(dtype)) dtype = ST_FLOAT64;
  return st_check_out(engine, out, dtype, &planned->shape, plan->device);
}

/* A lone result is broadcast to its out, whose shape the loop then has. */
static st_status fit_stored(st_engine *engine, const st_evaluation *evaluation, st_plan *plan,
                            int index) {
  st_planned_output *planned = &plan->outputs[index];
  const st_tensor *out = st_out_of(evaluation, index);
  planned->shape = plan->shape;
  planned->uses_scratch = planned->needs_finish = false;
  if (!out) return ST_OK;
  ST_TRY(check_out(engine, plan, planned, out, evaluation->arguments.combine));
  if (plan->output_count > 1 && !st_shape_equal(&out->shape, &plan->shape))
    return st_refuse(engine, "with several results, each out must have shape %s, not %s",
                     st_shape_text(&plan->shape).text, st_shape_text(&out->shape).text);
  plan->shape = out->shape;
  return ST_OK;
}

/* Sets `job_divisor` if the job is to divide the totals. */
static st_status fit_folded(st_engine *engine, const st_evaluation *evaluation, st_plan *plan,
                            int index, double *job_divisor) {
  st_planned_output *planned = &plan->outputs[index];
  const st_output *output = &planned->output;
  const st_tensor *out = st_out_of(evaluation, index);
  double count = 1; /* of the elements that meet in one total */
  planned->shape.ndim = 0;
  for (int axis = 0; axis < plan->shape.ndim; axis++) {
    bool is_reduced = st_has_axis(plan->reduced, axis);
    if (is_reduced) count *= (double)plan->shape.lengths[axis];
    if (!is_reduced || output->keepdims)
      planned->shape.lengths[planned->shape.ndim++] = is_reduced ? 1 : plan->shape.lengths[axis];
  }
  if (output->needs_elements && count == 0)
    return st_refuse(engine, "there are no elements to choose from in shape %s",
                     st_shape_text(&plan->shape).text);
  if (out) ST_TRY(check_out(engine, plan, planned, out, evaluation->arguments.combine));
  planned->divisor = -1;
  if (output->divides) {
    /* The job divides a real total as it stores it, unless the finish has to run anyway. */
    bool job_divides = !output->counts && count > 0 && !st_is_complex(output->dtype);
    *(job_divides ? job_divisor : &planned->divisor) = fmax(count - output->ddof, 0);
  }
  planned->uses_scratch = out ? out->dtype != output->value.dtype ||
                                    evaluation->arguments.combine ||
                                    !st_shape_equal(&out->shape, &planned->shape)
                              : output->dtype != output->value.dtype;
  planned->needs_finish = planned->uses_scratch || planned->divisor >= 0 || output->counts ||
                          output->dtype != output->value.dtype;
  plan->needs_finish |= planned->needs_finish;
  return ST_OK;
}

st_status st_fit_plan(st_engine *engine, const st_evaluation *evaluation, st_plan *plan) {
  st_forget_runs(&plan->cached);
  ST_TRY(find_shape(engine, evaluation, plan));
  plan->is_empty = plan->needs_finish = false;
  double *divisor = plan->divisors;
  for (int i = 0; i < plan->output_count; i++) {
    *divisor = 1;
    ST_TRY(plan->outputs[i].output.fold ? fit_folded(engine, evaluation, plan, i, divisor)
                                        : fit_stored(engine, evaluation, plan, i));
    divisor++;
    if (plan->outputs[i].output.counts) *divisor++ = 1;
  }
  plan->needs_full_run =
      plan->needs_finish ||
      (plan->has_outs && (plan->output_count > 1 || plan->outputs[0].output.fold));
  for (int axis = 0; axis < plan->shape.ndim; axis++)
    plan->is_empty |= plan->shape.lengths[axis] == 0;
  return ST_OK;
}
