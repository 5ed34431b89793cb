/* Runs plans. The part that a small call waits for is inline, and run.c has the rest. */
#ifndef ST_OPS_MATH_RUN_H
#define ST_OPS_MATH_RUN_H

#include "core/overlap.h"
#include "expr/extract.h"
#include "ops/math/plan.h"

/* The analyser cannot know that a plan has as many operands as the evaluation that it was made for.
   NOLINTBEGIN(clang-analyzer-core.*) */

/* Returns the tensor that one of the program's inputs reads. */
ST_INLINE const st_tensor *st_input_tensor(const st_evaluation *evaluation,
                                           const st_tensor *const *results, int input) {
  int source = evaluation->plan->input_sources[input];
  return source < evaluation->input_count ? evaluation->arguments.inputs[source]
                                          : results[source - evaluation->input_count];
}

ST_INLINE void st_point_at(st_loop_operand *operand, const st_tensor *tensor) {
  operand->storage = tensor->storage;
  operand->offset = tensor->offset * st_itemsize(tensor->dtype);
}

/* Converts an evaluation's numbers to the job's scalars, or refuses one that does not suit. */
ST_INLINE st_status st_bind_numbers(st_engine *engine, st_plan *plan, const st_number *numbers,
                                    int count) {
  for (int i = 0; i < plan->job.program.scalar_count; i++) {
    st_scalar_source source = plan->scalar_sources[i];
    if (source.number < count)
      ST_TRY(st_convert_scalar(engine, source, numbers[source.number], &plan->scalars[i]));
  }
  return ST_OK;
}

/* Runs the back end's plan, once the job points at the tensors. */
ST_INLINE st_status st_launch(st_engine *engine, st_plan *plan, int64_t dense_count) {
  uint64_t traffic = plan->traffic;
  if (dense_count > 0) {
    plan->job.loop.shape.lengths[0] = dense_count;
    traffic *= (uint64_t)dense_count;
  }
  st_note_traffic(engine, plan->device, (int64_t)traffic);
  return plan->job_plan->run(engine, plan->job_plan);
}

/* Does whatever else the run needs, before and after the launch. The job already points at the
   inputs. */
st_status st_run_in_full(st_engine *engine, const st_evaluation *evaluation,
                         const st_tensor *const *results);

/* Runs the plan of a prepared evaluation. `results` has, for each output, its out or else a new
   tensor. A run checks only the numbers, that the tensors are still live, and whether they overlap.
   It reads every input before it changes any. */
ST_INLINE st_status st_run_plan(st_engine *engine, const st_evaluation *evaluation,
                                const st_tensor *const *results) {
  st_plan *plan = evaluation->plan;
  const st_program *program = &plan->job.program;
  st_loop_operand *operands = plan->job.loop.operands, *inputs = operands + program->result_count;
  /* A lone out that is stored needs no closer look if each input is that out, or far from it. */
  const st_tensor *out = plan->has_outs ? results[0] : NULL;
  if (out) ST_TRY(st_tensor_check(engine, out));
  bool is_plain = plan->job_plan && !plan->needs_full_run;
  for (int i = 0, count = program->input_count; i < count; i++) {
    const st_tensor *tensor = st_input_tensor(evaluation, results, i);
    if (tensor != out && !(plan->index_inputs >> i & 1)) {
      ST_TRY(st_tensor_check(engine, tensor));
      if (out && !st_are_separate(out, tensor)) is_plain = false;
    }
    st_point_at(&inputs[i], tensor);
  }
  /* A bad number is refused even if the loop is empty. */
  ST_TRY(st_bind_numbers(engine, plan, evaluation->numbers, evaluation->number_count));
  if (!is_plain) return st_run_in_full(engine, evaluation, results);
  for (int i = 0; i < evaluation->output_count; i++) st_point_at(&operands[i], results[i]);
  return st_launch(engine, plan, evaluation->dense_count);
}

/* NOLINTEND(clang-analyzer-core.*) */

#endif
