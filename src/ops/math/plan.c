/* Makes plans: broadcasts the inputs, checks the outs, and extracts the program. */
#include "ops/math/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "expr/extract.h"

typedef struct {
  st_engine *engine;
  const st_evaluation *evaluation;
  const st_expression *expression;
  st_device *device;
  st_shape shape; /* that the inputs broadcast to */
  st_axes reduced;
  bool folds;
  double folded_count; /* of the elements that meet in one total */
  st_planned_output outputs[ST_MAX_OUTPUTS];
  /* The job has a target for each output, and a second one for each that counts. */
  int target_count;
  st_result targets[2 * ST_MAX_OUTPUTS];
  double divisors[2 * ST_MAX_OUTPUTS];
  int16_t input_sources[ST_MAX_OPERANDS];
} planner;

static st_status broadcast_inputs(const planner *self, uint64_t inputs, st_shape *shape) {
  const st_tensor *const *tensors = self->evaluation->arguments.inputs;
  shape->ndim = 0;
  if (inputs) *shape = tensors[__builtin_ctzll(inputs)]->shape;
  for (inputs &= inputs - 1; inputs; inputs &= inputs - 1)
    ST_TRY(st_shape_broadcast(self->engine, shape, &tensors[__builtin_ctzll(inputs)]->shape));
  return ST_OK;
}

static st_status find_shape(planner *self) {
  const st_expression *expression = self->expression;
  ST_TRY(broadcast_inputs(self, expression->outputs[0].value.inputs, &self->shape));
  self->folds = expression->outputs[0].fold != ST_OP_NONE;
  for (int i = 1; i < expression->output_count; i++) {
    self->folds |= expression->outputs[i].fold != ST_OP_NONE;
    st_shape shape;
    ST_TRY(broadcast_inputs(self, expression->outputs[i].value.inputs, &shape));
    if (!st_shape_equal(&shape, &self->shape))
      return st_refuse(self->engine,
                       "results of shapes %s and %s cannot be fused: they must have one shape",
                       st_shape_text(&self->shape).text, st_shape_text(&shape).text);
  }
  self->reduced = 0;
  self->folded_count = 1;
  if (!self->folds) return ST_OK;
  const st_axis_list *axes = self->evaluation->arguments.axes;
  ST_TRY(st_resolve_axes(self->engine, axes ? axes : &(st_axis_list){0}, self->shape.ndim,
                         &self->reduced));
  for (int axis = 0; axis < self->shape.ndim; axis++)
    if (st_has_axis(self->reduced, axis)) self->folded_count *= (double)self->shape.lengths[axis];
  return ST_OK;
}

/* Returns the dtype that reaches `out`. Only a true division makes integers change kind. */
static st_dtype combined_dtype(st_operation combine, st_dtype dtype, const st_tensor *out) {
  if (combine == ST_OP_NONE) return dtype;
  dtype = st_promote(dtype, out->dtype);
  return combine == ST_OP_DIV && !st_is_inexact(dtype) ? ST_FLOAT64 : dtype;
}

/* Works out the shape of an output's result, and checks that its out can take it. */
static st_status check_output(planner *self, int index) {
  const st_output *output = &self->expression->outputs[index];
  st_planned_output *planned = &self->outputs[index];
  planned->output = *output;
  planned->shape =
      output->fold ? st_shape_reduced(&self->shape, self->reduced, output->keepdims) : self->shape;
  planned->uses_scratch = planned->needs_finish = false;
  planned->finish = NULL;
  if (output->needs_elements && self->folded_count == 0)
    return st_refuse(self->engine, "there are no elements to choose from in shape %s",
                     st_shape_text(&self->shape).text);
  const st_tensor *out = st_out_of(self->evaluation, index);
  if (!out) return ST_OK;
  st_dtype dtype = combined_dtype(self->evaluation->arguments.combine, output->dtype, out);
  ST_TRY(st_check_out(self->engine, out, dtype, &planned->shape, self->device));
  if (self->expression->output_count > 1 && !output->fold &&
      !st_shape_equal(&out->shape, &self->shape))
    return st_refuse(self->engine, "with several results, each out must have shape %s, not %s",
                     st_shape_text(&self->shape).text, st_shape_text(&out->shape).text);
  return ST_OK;
}

static void add_target(planner *self, st_term term, st_operation fold, double divisor) {
  self->divisors[self->target_count] = divisor;
  self->targets[self->target_count++] = (st_result){term.node, (int16_t)fold};
}

static void add_folded_targets(planner *self, int index) {
  st_planned_output *planned = &self->outputs[index];
  const st_output *output = &planned->output;
  const st_tensor *out = st_out_of(self->evaluation, index);
  double divisor = fmax(self->folded_count - output->ddof, 0);
  /* The job divides a real total as it stores it, unless the finish has to run anyway. */
  bool job_divides =
      output->divides && !output->counts && self->folded_count > 0 && !st_is_complex(output->dtype);
  planned->divisor = output->divides && !job_divides ? divisor : -1;
  planned->uses_scratch = out ? out->dtype != output->value.dtype ||
                                    self->evaluation->arguments.combine ||
                                    !st_shape_equal(&out->shape, &planned->shape)
                              : output->dtype != output->value.dtype;
  planned->needs_finish = planned->uses_scratch || planned->divisor >= 0 || output->counts ||
                          output->dtype != output->value.dtype;
  add_target(self, output->value, output->fold, job_divides ? divisor : 1);
  if (output->counts) add_target(self, output->kept, output->divides ? ST_OP_ADD : ST_OP_BOR, 1);
}

/* Lists the job's targets. A stored result that is combined with its out, or has another dtype,
   needs more nodes, which go into `extended`. That may already be the planner's expression. */
static st_status add_targets(planner *self, st_expression *extended) {
  st_operation combine = self->evaluation->arguments.combine;
  int input_count = self->expression->input_count;
  for (int i = 0; i < input_count; i++) self->input_sources[i] = (int16_t)i;
  self->target_count = 0;
  for (int i = 0; i < self->expression->output_count; i++) {
    const st_output *output = &self->outputs[i].output;
    const st_tensor *out = st_out_of(self->evaluation, i);
    if (output->fold) {
      add_folded_targets(self, i);
      continue;
    }
    st_term value = output->value;
    if (out && (combine || out->dtype != output->dtype)) {
      if (self->expression != extended) st_expression_copy(extended, self->expression);
      self->expression = extended;
      if (combine)
        value = ST_APPLY(extended, combine, st_expression_input(extended, out->dtype), value);
      value = st_expression_cast(extended, value, out->dtype);
      ST_TRY(extended->status);
      if (combine) self->input_sources[extended->input_count - 1] = (int16_t)(input_count + i);
    }
    add_target(self, value, ST_OP_NONE, 1);
    if (out) self->shape = out->shape;
  }
  return ST_OK;
}

static void release_parts(st_cached_plan *cached) {
  st_plan *plan = (st_plan *)cached;
  for (int i = 0; i < plan->output_count; i++) {
    st_plan *finish = plan->outputs[i].finish;
    if (!finish) continue;
    release_parts(&finish->cached);
    free(finish);
  }
  free(plan->job_plan);
}

/* Appends a copy of `count` items to a plan's block, and moves `end` past it. */
static void *append(char **end, const void *items, int count, size_t size) {
  void *start = *end;
  *end += (size_t)count * size;
  return items ? memcpy(start, items, (size_t)count * size) : start;
}

/* Puts the plan and its arrays in one block, those with the widest alignment first. */
static st_plan *allocate_plan(const planner *self, const st_program *program,
                              const st_plan_key *key) {
  int output_count = self->expression->output_count;
  st_plan *plan = (st_plan *)st_allocate_plan(
      self->engine,
      sizeof *plan + (size_t)key->count * sizeof key->words[0] +
          (size_t)output_count * sizeof self->outputs[0] +
          (size_t)program->scalar_count * (sizeof(st_element) + sizeof(st_scalar_source)) +
          (size_t)program->node_count * sizeof(st_node) +
          (size_t)program->result_count * sizeof(st_result));
  if (!plan) return NULL;
  char *end = (char *)(plan + 1);
  plan->cached = (st_cached_plan){*key, 0, plan->cached.bytes, release_parts};
  plan->cached.key.words = append(&end, key->words, key->count, sizeof key->words[0]);
  plan->output_count = output_count;
  plan->outputs = append(&end, self->outputs, output_count, sizeof self->outputs[0]);
  plan->scalars = append(&end, NULL, program->scalar_count, sizeof(st_element));
  plan->scalar_sources = append(&end, NULL, program->scalar_count, sizeof(st_scalar_source));
  plan->job.program = *program;
  plan->job.program.nodes = append(&end, program->nodes, program->node_count, sizeof(st_node));
  plan->job.program.results =
      append(&end, program->results, program->result_count, sizeof(st_result));
  plan->job.scalars = plan->scalars;
  plan->job.divisors = plan->divisors;
  plan->job_plan = NULL;
  return plan;
}

static st_status fill_plan(const planner *self, const st_extracted *extracted, st_plan *plan) {
  const st_program *program = &extracted->program;
  plan->device = self->device;
  plan->shape = self->shape;
  plan->reduced = self->reduced;
  plan->is_empty = plan->has_outs = plan->needs_finish = false;
  for (int axis = 0; axis < self->shape.ndim; axis++)
    plan->is_empty |= self->shape.lengths[axis] == 0;
  for (int i = 0; i < plan->output_count; i++) {
    plan->has_outs |= st_out_of(self->evaluation, i) != NULL;
    plan->needs_finish |= plan->outputs[i].needs_finish;
  }
  for (int i = 0; i < self->target_count; i++) plan->divisors[i] = self->divisors[i];
  plan->index_inputs = 0;
  for (int i = 0; i < program->input_count; i++) {
    plan->input_sources[i] = self->input_sources[extracted->inputs[i]];
    plan->index_inputs |= (self->expression->index_inputs >> extracted->inputs[i] & 1) << i;
  }
  for (int i = 0; i < program->scalar_count; i++) {
    st_scalar_source source = self->expression->scalars[extracted->scalars[i]];
    plan->scalar_sources[i] = source;
    /* Each run converts the evaluation's own numbers. */
    if (source.number >= self->evaluation->number_count)
      ST_TRY(st_convert_scalar(self->engine, source, self->expression->numbers[source.number],
                               &plan->scalars[i]));
  }
  return ST_OK;
}

st_status st_make_plan(st_engine *engine, const st_evaluation *evaluation, st_device *device,
                       const st_plan_key *key, st_plan **plan) {
  st_expression built;
  planner self;
  self.engine = engine;
  self.evaluation = evaluation;
  self.expression = evaluation->expression;
  self.device = device;
  self.shape.ndim = 0;
  if (!self.expression) {
    st_expression_begin(&built, engine);
    evaluation->build(evaluation, &built);
    self.expression = &built;
  }
  ST_TRY(self.expression->status);
  for (int i = 0; evaluation->arguments.combine && i < evaluation->output_count; i++)
    if (!st_out_of(evaluation, i)) return st_refuse(engine, "combine needs an out");
  ST_TRY(find_shape(&self));
  for (int i = 0; i < self.expression->output_count; i++) ST_TRY(check_output(&self, i));
  ST_TRY(add_targets(&self, &built));
  st_extracted extracted;
  ST_TRY(st_extract_program(engine, self.expression, self.targets, self.target_count, &extracted));
  *plan = allocate_plan(&self, &extracted.program, key);
  if (!*plan) return ST_NO_MEMORY;
  st_status status = fill_plan(&self, &extracted, *plan);
  if (status != ST_OK) free(*plan);
  return status;
}
