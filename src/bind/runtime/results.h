/* Runs an evaluation for a script. Its plan is found before its results are made, so that a small
   result can live inside its userdata. It is inline, so that what a caller knows of its evaluation,
   such as having one output, takes no time. */
#ifndef ST_BIND_RUNTIME_RESULTS_H
#define ST_BIND_RUNTIME_RESULTS_H

#include "bind/runtime/handle_layout.h"
#include "ops/math/prepare.h"
#include "ops/math/run.h"

/* Prepares again after a failure for lack of memory, or after a finalizer's calls have pushed the
   plan out of the cache. It raises any other failure. */
void st_prepare_again(st_call *call, st_evaluation *evaluation, st_status status);

/* Repeats a run that lacked memory. If that has failed for good, it frees the new results and
   raises. */
void st_run_again(st_call *call, st_evaluation *evaluation, const st_tensor *const *results,
                  st_status status);

/* Runs the evaluation and raises its failure. It pushes a new tensor for each output if there are
   no outs, and nothing if the list of outs is given, which must then be full. Returns
   whether the first result is a new tiny tensor. */
ST_INLINE bool st_push_evaluation(st_call *call, st_evaluation *evaluation) {
  st_engine *engine = call->engine;
  st_peek rooms[ST_MAX_OUTPUTS];
  const st_tensor *made[ST_MAX_OUTPUTS], *const *outs = evaluation->arguments.outs;
  int new_count = outs ? 0 : evaluation->output_count;
  st_status status = st_prepare(engine, evaluation);
  if (status != ST_OK) st_prepare_again(call, evaluation, status);
  for (int i = 0; i < new_count; i++) {
    made[i] = st_push_new(call, st_result_dtype(evaluation, i), st_result_shape(evaluation, i),
                          evaluation->plan->device, &rooms[i]);
    if (evaluation->plans_released != engine->plans_released)
      st_prepare_again(call, evaluation, ST_OK);
  }
  status = st_run_plan(engine, evaluation, outs ? outs : made);
  if (status != ST_OK) st_run_again(call, evaluation, outs ? outs : made, status);
  return new_count > 0 && made[0] == &rooms[0].tensor;
}

#endif
