/* The rest of a run: it keeps inputs safe from the outs, has the back end prepare the job the first
   time, and finishes folded results. */
#include "ops/math/run.h"

#include <math.h>
#include <stdlib.h>

#include "core/overlap.h"
#include "core/view.h"
#include "ops/copy/copy.h"

/* The analyser cannot know that a plan has as many operands as the evaluation that it was made for.
   NOLINTBEGIN(clang-analyzer-core.*) */

/* In this file, `tensors` are the job's operands in order: the targets, and then the inputs. */

ST_INLINE int operand_count(const st_plan *plan) {
  return plan->job.program.result_count + plan->job.program.input_count;
}

/* Adds a folded result, whose reduced axes may have been dropped. */
ST_OUT_OF_LINE void add_totals(st_loop *loop, const st_tensor *totals) {
  st_loop_operand *operand = &loop->operands[loop->count++];
  st_point_at(operand, totals);
  operand->chain = NULL;
  operand->itemsize = st_itemsize(totals->dtype);
  const bool keeps_axes = totals->shape.ndim == loop->shape.ndim;
  for (int axis = 0, own = 0; axis < loop->shape.ndim; axis++) {
    bool is_reduced = st_has_axis(loop->reduced, axis);
    operand->strides[axis] =
        is_reduced || loop->shape.lengths[axis] == 1 ? 0 : totals->strides[own] * operand->itemsize;
    own += keeps_axes || !is_reduced;
  }
}

/* Plans the job's loop over these tensors, and counts its traffic. */
ST_INLINE st_status plan_loop(st_engine *engine, st_plan *plan, const st_shape *shape,
                              const st_tensor *const *tensors) {
  st_job *job = &plan->job;
  ST_TRY(st_shape_check(engine, shape, ST_MAX_WORD_SIZE));
  st_loop_begin(&job->loop, shape, plan->reduced);
  uint64_t traffic = 0;
  for (int i = 0, count = operand_count(plan); i < count; i++) {
    if (plan->reduced && i < job->program.result_count && job->program.results[i].fold)
      add_totals(&job->loop, tensors[i]);
    else
      st_loop_add(&job->loop, tensors[i]);
    if (tensors[i]->storage) traffic += (uint64_t)st_tensor_bytes(tensors[i]);
  }
  plan->traffic = traffic;
  st_loop_plan(&job->loop);
  return ST_OK;
}

static const st_shape *loop_shape(const st_evaluation *evaluation) {
  return evaluation->dense_shape ? evaluation->dense_shape : &evaluation->plan->shape;
}

/* Runs the job with a loop and a back end's plan that are not kept. It is for operands that the key
   does not describe: chained views, and copies of inputs. */
ST_OUT_OF_LINE st_status run_once(st_engine *engine, const st_evaluation *evaluation,
                                  const st_tensor *const *tensors) {
  st_plan *plan = evaluation->plan;
  free(plan->job_plan);
  plan->job_plan = NULL;
  ST_TRY(plan_loop(engine, plan, loop_shape(evaluation), tensors));
  st_note_traffic(engine, plan->device, (int64_t)plan->traffic);
  return st_run_job_once(engine, &plan->job, st_backend_of(plan->device)->prepare);
}

/* Has the back end prepare the job, and runs it. */
ST_INLINE st_status run_first(st_engine *engine, const st_evaluation *evaluation,
                              const st_tensor *const *tensors) {
  st_plan *plan = evaluation->plan;
  for (int i = 0; i < operand_count(plan); i++)
    if (tensors[i]->chain) return run_once(engine, evaluation, tensors);
  ST_TRY(plan_loop(engine, plan, loop_shape(evaluation), tensors));
  st_loop *loop = &plan->job.loop;
  if (evaluation->dense_shape) {
    plan->traffic /= (uint64_t)evaluation->dense_count;
    loop->shape.lengths[0] = ST_DENSE_PLAN_ELEMENTS;
    for (int i = 0; i < loop->count; i++) loop->operands[i].strides[0] = loop->operands[i].itemsize;
  }
  st_job_plan *made;
  ST_TRY(st_backend_of(plan->device)->prepare(engine, &plan->job, &made));
  plan->job_plan = made;
  return st_launch(engine, plan, evaluation->dense_count);
}

/* Runs the job on copies of the operands in `overlapping`, a set of bits. A copy leaves broadcast
   axes unexpanded. */
ST_OUT_OF_LINE st_status run_on_copies(st_engine *engine, const st_evaluation *evaluation,
                                       const st_tensor **tensors, uint64_t overlapping) {
  st_tensor *copies =
      st_allocate(engine, (size_t)__builtin_popcountll(overlapping) * sizeof *copies);
  if (!copies) return ST_NO_MEMORY;
  st_status status = ST_OK;
  int count = 0;
  for (; overlapping && status == ST_OK; overlapping &= overlapping - 1) {
    const st_tensor **input = &tensors[__builtin_ctzll(overlapping)];
    st_tensor distinct = **input;
    for (int axis = 0; axis < distinct.shape.ndim; axis++)
      if (distinct.strides[axis] == 0) st_view_slice(&distinct, axis, 0, 1, 1);
    *input = &copies[count];
    status = st_astype(engine, &distinct, distinct.dtype, NULL, &copies[count++]);
  }
  evaluation->plan->job.overwrites_source = true;
  if (status == ST_OK) status = run_once(engine, evaluation, tensors);
  while (count > 0) st_tensor_release(&copies[--count]);
  free(copies);
  return status;
}

/* Returns a bit for each operand that a target would overwrite before it is read. An input that has
   exactly the elements of a stored result is not one: the job then runs in place. */
ST_INLINE uint64_t find_overlaps(st_job *job, const st_tensor *const *tensors) {
  const st_program *program = &job->program;
  uint64_t overlapping = 0;
  for (int i = program->result_count; i < program->result_count + program->input_count; i++)
    for (int target = 0; target < program->result_count && tensors[i]->storage; target++) {
      if (st_are_separate(tensors[target], tensors[i])) continue;
      if (program->results[target].fold == ST_OP_NONE &&
          st_same_elements(tensors[target], tensors[i]))
        job->in_place = job->overwrites_source = true;
      else if (st_may_overlap(tensors[target], tensors[i]))
        overlapping |= UINT64_C(1) << i;
    }
  return overlapping;
}

/* A fold of no elements gives its identity. */
ST_OUT_OF_LINE st_status fill_identities(st_engine *engine, const st_program *program,
                                         const st_tensor *const *tensors) {
  for (int i = 0; i < program->result_count; i++) {
    st_operation fold = (st_operation)program->results[i].fold;
    if (fold == ST_OP_NONE) continue;
    st_element identity = st_fold_identity(fold, tensors[i]->dtype);
    ST_TRY(st_fill(engine, tensors[i], st_element_load(tensors[i]->dtype, &identity)));
  }
  return ST_OK;
}

/* Adds the inputs to `tensors`, which holds the targets, and runs the job. */
ST_INLINE st_status run_job(st_engine *engine, const st_evaluation *evaluation,
                            const st_tensor *const *results, const st_tensor **tensors) {
  st_plan *plan = evaluation->plan;
  st_job *job = &plan->job;
  for (int i = 0; i < job->program.input_count; i++)
    tensors[job->program.result_count + i] = st_input_tensor(evaluation, results, i);
  if (plan->is_empty) return fill_identities(engine, &job->program, tensors);
  job->in_place = job->overwrites_source = false;
  uint64_t overlapping = plan->has_outs ? find_overlaps(job, tensors) : 0;
  if (overlapping) return run_on_copies(engine, evaluation, tensors, overlapping);
  if (!plan->job_plan) return run_first(engine, evaluation, tensors);
  for (int i = 0; i < job->program.result_count; i++)
    st_point_at(&job->loop.operands[i], tensors[i]);
  return st_launch(engine, plan, evaluation->dense_count);
}

/* The evaluation that takes one output's totals to its result. */
typedef struct {
  st_evaluation evaluation;
  const st_planned_output *planned;
} finish;

static void build_finish(const st_evaluation *evaluation, st_expression *expression) {
  const st_planned_output *planned = ((const finish *)evaluation)->planned;
  const st_output *output = &planned->output;
  st_term value = st_expression_input(expression, output->value.dtype);
  st_term kept = output->counts ? st_expression_input(expression, output->kept.dtype) : value;
  if (planned->divisor >= 0) {
    st_term divisor = st_expression_number(expression, st_real(planned->divisor));
    if (output->counts) {
      divisor = ST_APPLY(expression, ST_OP_SUB,
                         st_expression_cast(expression, kept, st_part_dtype(value.dtype)),
                         st_expression_number(expression, st_real(output->ddof)));
      divisor = ST_APPLY(expression, ST_OP_MAXIMUM, divisor,
                         st_expression_number(expression, st_integer(0)));
    }
    value = ST_APPLY(expression, ST_OP_DIV, value, divisor);
  } else if (output->counts) {
    value = ST_APPLY(expression, ST_OP_WHERE, kept, value,
                     st_expression_number(expression, st_real(NAN)));
  }
  st_expression_store(expression, st_expression_cast(expression, value, output->dtype));
}

/* `totals` are the output's targets. */
static st_status finish_output(st_engine *engine, const st_evaluation *evaluation, int index,
                               const st_tensor *const *totals, const st_tensor *result) {
  st_planned_output *planned = &evaluation->plan->outputs[index];
  finish self = {{.build = build_finish,
                  .input_count = 1 + planned->output.counts,
                  .output_count = 1,
                  .arguments = {totals, &result, evaluation->arguments.combine, NULL, NULL},
                  .plan = planned->finish},
                 planned};
  if (!planned->finish)
    ST_TRY(st_make_plan(engine, &self.evaluation, evaluation->plan->device, &(st_plan_key){0},
                        &self.evaluation.plan));
  planned->finish = self.evaluation.plan;
  return st_run_plan(engine, &self.evaluation, &result);
}

ST_OUT_OF_LINE st_status run_and_finish(st_engine *engine, const st_evaluation *evaluation,
                                        const st_tensor *const *results) {
  const st_plan *plan = evaluation->plan;
  const st_tensor *tensors[ST_MAX_OPERANDS];
  st_tensor scratch[ST_MAX_RESULTS];
  int first_targets[ST_MAX_OUTPUTS], target_count = 0, scratch_count = 0;
  st_status status = ST_OK;
  for (int i = 0; i < plan->output_count && status == ST_OK; i++) {
    const st_planned_output *planned = &plan->outputs[i];
    const st_output *output = &planned->output;
    first_targets[i] = target_count;
    tensors[target_count++] = results[i];
    if (planned->uses_scratch) {
      tensors[target_count - 1] = &scratch[scratch_count];
      status = st_create(engine, output->value.dtype, &planned->shape, plan->device,
                         &scratch[scratch_count++]);
    }
    if (output->counts && status == ST_OK) {
      tensors[target_count++] = &scratch[scratch_count];
      status = st_create(engine, output->kept.dtype, &planned->shape, plan->device,
                         &scratch[scratch_count++]);
    }
  }
  if (status == ST_OK) status = run_job(engine, evaluation, results, tensors);
  for (int i = 0; i < plan->output_count && status == ST_OK; i++) {
    if (!plan->outputs[i].needs_finish) continue;
    status = finish_output(engine, evaluation, i, &tensors[first_targets[i]], results[i]);
    /* The job, or an earlier finish, may have changed an out that a second try would read. */
    bool has_overwritten = !plan->is_empty && plan->job.overwrites_source;
    status = st_step_status(status, plan->has_outs && (has_overwritten || i > 0));
  }
  while (scratch_count > 0) st_tensor_release(&scratch[--scratch_count]);
  return status;
}

ST_OUT_OF_LINE st_status check_outs_apart(st_engine *engine, const st_tensor *const *results,
                                          int count) {
  for (int i = 1; i < count; i++)
    for (int other = 0; other < i; other++)
      if (st_may_overlap(results[i], results[other]))
        return st_refuse(engine, "outs %d and %d may share memory", other + 1, i + 1);
  return ST_OK;
}

st_status st_run_in_full(st_engine *engine, const st_evaluation *evaluation,
                         const st_tensor *const *results) {
  st_plan *plan = evaluation->plan;
  for (int i = 0; plan->has_outs && i < plan->output_count; i++)
    ST_TRY(st_tensor_check(engine, results[i]));
  if (plan->output_count > 1) ST_TRY(check_outs_apart(engine, results, plan->output_count));
  /* A run may start others, which make plans of their own. */
  plan->cached.runs++;
  st_status status;
  if (plan->needs_finish) {
    status = run_and_finish(engine, evaluation, results);
  } else {
    const st_tensor *tensors[ST_MAX_OPERANDS];
    for (int i = 0; i < plan->output_count; i++) tensors[i] = results[i];
    status = run_job(engine, evaluation, results, tensors);
  }
  plan->cached.runs--;
  return status;
}

/* NOLINTEND(clang-analyzer-core.*) */
