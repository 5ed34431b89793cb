/* Makes the part of a plan that follows from dtypes alone, which is the program. */
#include "ops/math/plan.h"

#include <stdlib.h>
#include <string.h>

#include "expr/extract.h"

typedef struct {
  st_engine *engine;
  const st_evaluation *evaluation;
  const st_expression *expression;
  /* The job has a target for each output, and a second one for each that counts. */
  int target_count;
  st_result targets[2 * ST_MAX_OUTPUTS];
  int16_t input_sources[ST_MAX_OPERANDS];
} planner;

static void add_target(planner *self, st_term term, st_operation fold) {
  self->targets[self->target_count++] = (st_result){term.node, (int16_t)fold};
}

/* Lists the job's targets. A stored result that is combined with its out, or has another dtype,
   needs more nodes, which go into `extended`. That may already be the planner's expression. */
static st_status add_targets(planner *self, st_expression *extended) {
  st_operation combine = self->evaluation->arguments.combine;
  int input_count = self->expression->input_count;
  for (int i = 0; i < input_count; i++) self->input_sources[i] = (int16_t)i;
  self->target_count = 0;
  for (int i = 0; i < self->expression->output_count; i++) {
    const st_output *output = &self->expression->outputs[i];
    const st_tensor *out = st_out_of(self->evaluation, i);
    st_term value = output->value;
    if (!output->fold && out && (combine || out->dtype != output->dtype)) {
      if (self->expression != extended) st_expression_copy(extended, self->expression);
      self->expression = extended;
      if (combine)
        value = ST_APPLY(extended, combine, st_expression_input(extended, out->dtype), value);
      value = st_expression_cast(extended, value, out->dtype);
      ST_TRY(extended->status);
      if (combine) self->input_sources[extended->input_count - 1] = (int16_t)(input_count + i);
    }
    add_target(self, value, output->fold);
    if (output->counts) add_target(self, output->kept, output->divides ? ST_OP_ADD : ST_OP_BOR);
  }
  return ST_OK;
}

void st_forget_runs(st_cached_plan *cached) {
  st_plan *plan = (st_plan *)cached;
  for (int i = 0; i < plan->output_count; i++) {
    st_plan *finish = plan->outputs[i].finish;
    if (!finish) continue;
    st_forget_runs(&finish->cached);
    free(finish);
    plan->outputs[i].finish = NULL;
  }
  free(plan->job_plan);
  plan->job_plan = NULL;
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
  st_plan *plan =
      st_allocate(self->engine, sizeof *plan + (size_t)key->count * sizeof key->words[0] +
                                    (size_t)output_count * sizeof(st_planned_output) +
                                    (size_t)program->scalar_count *
                                        (sizeof(st_element) + sizeof(st_scalar_source)) +
                                    (size_t)program->node_count * sizeof(st_node) +
                                    (size_t)program->result_count * sizeof(st_result));
  if (!plan) return NULL;
  char *end = (char *)(plan + 1);
  plan->cached = (st_cached_plan){*key, 0, st_forget_runs};
  plan->cached.key.words = append(&end, key->words, key->count, sizeof key->words[0]);
  plan->output_count = output_count;
  plan->outputs = append(&end, NULL, output_count, sizeof(st_planned_output));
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
  plan->is_general = plan->has_outs = false;
  plan->job.streams = self->evaluation->streams;
  for (int i = 0; i < plan->output_count; i++) {
    plan->outputs[i].output = self->expression->outputs[i];
    plan->outputs[i].finish = NULL;
    plan->has_outs |= st_out_of(self->evaluation, i) != NULL;
  }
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
  if (!self.expression) {
    st_expression_begin(&built, engine);
    evaluation->build(evaluation, &built);
    self.expression = &built;
  }
  ST_TRY(self.expression->status);
  for (int i = 0; evaluation->arguments.combine && i < evaluation->output_count; i++)
    if (!st_out_of(evaluation, i)) return st_refuse(engine, "combine needs an out");
  ST_TRY(add_targets(&self, &built));
  st_extracted extracted;
  ST_TRY(st_extract_program(engine, self.expression, self.targets, self.target_count, &extracted));
  *plan = allocate_plan(&self, &extracted.program, key);
  if (!*plan) return ST_NO_MEMORY;
  (*plan)->device = device;
  st_status status = fill_plan(&self, &extracted, *plan);
  if (status == ST_OK) status = st_fit_plan(engine, evaluation, *plan);
  if (status != ST_OK) free(*plan);
  return status;
}
