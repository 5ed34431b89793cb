#include "bind/runtime/results.h"

#include "ops/math/plan.h"

/* Making a result may run finalizers, and their calls may push the plan out of the cache. */
ST_INLINE st_status renew_plan(st_engine *engine, st_evaluation *evaluation) {
  return evaluation->plans_released == engine->plans_released ? ST_OK
                                                              : st_prepare(engine, evaluation);
}

ST_INLINE st_status run(st_engine *engine, st_evaluation *evaluation,
                        const st_tensor *const *results) {
  ST_TRY(renew_plan(engine, evaluation));
  return st_run_plan(engine, evaluation, results);
}

/* Repeats a run that lacked memory. If it has failed for good, the new results give theirs back. */
ST_OUT_OF_LINE void recover(st_call *call, st_evaluation *evaluation,
                            const st_tensor *const *results, st_status status) {
  if (status == ST_NO_MEMORY && st_collect(call)) status = run(call->engine, evaluation, results);
  bool has_pushed = results != evaluation->arguments.outs;
  for (int i = 1; status != ST_OK && has_pushed && i <= evaluation->output_count; i++)
    st_free_tensor(call, -i);
  st_require(call, status);
}

void st_push_evaluation(st_call *call, st_evaluation *evaluation) {
  ST_RUN(call, st_prepare(call->engine, evaluation));
  st_peek rooms[ST_MAX_OUTPUTS];
  const st_tensor *made[ST_MAX_OUTPUTS], *const *results = evaluation->arguments.outs;
  if (!evaluation->plan->has_outs) {
    for (int i = 0; i < evaluation->output_count; i++) {
      if (i > 0) ST_RUN(call, renew_plan(call->engine, evaluation));
      made[i] = st_push_new(call, st_result_dtype(evaluation, i), st_result_shape(evaluation, i),
                            evaluation->plan->device, &rooms[i]);
    }
    results = made;
  }
  st_status status = run(call->engine, evaluation, results);
  if (status != ST_OK) recover(call, evaluation, results, status);
}
