#include "bind/runtime/results.h"

#include "ops/math/plan.h"

/* Making a result may run finalizers, and their calls may push the plan out of the cache. */
ST_INLINE const st_tensor *push_result(st_call *call, st_evaluation *evaluation, int output,
                                       st_peek *room) {
  if (evaluation->plans_released != call->engine->plans_released)
    ST_RUN(call, st_prepare(call->engine, evaluation));
  return st_push_new(call, st_result_dtype(evaluation, output), st_result_shape(evaluation, output),
                     evaluation->plan->device, room);
}

/* Repeats a run that lacked memory. If it has failed for good, the new results give theirs back. */
__attribute__((cold)) static void recover(st_call *call, st_evaluation *evaluation,
                                          const st_tensor *const *results, st_status status) {
  if (status == ST_NO_MEMORY && st_collect(call))
    status = st_run_into(call->engine, evaluation, results);
  for (int i = 1; status != ST_OK && !st_out_of(evaluation, 0) && i <= evaluation->output_count;
       i++)
    st_free_tensor(call, -i);
  st_require(call, status);
}

void st_push_evaluation(st_call *call, st_evaluation *evaluation) {
  ST_RUN(call, st_prepare(call->engine, evaluation));
  st_peek rooms[ST_MAX_OUTPUTS];
  const st_tensor *made[ST_MAX_OUTPUTS], *const *results = evaluation->arguments.outs;
  if (!st_out_of(evaluation, 0)) {
    for (int i = 0; i < evaluation->output_count; i++)
      made[i] = push_result(call, evaluation, i, &rooms[i]);
    results = made;
  }
  st_status status = st_run_into(call->engine, evaluation, results);
  if (status != ST_OK) recover(call, evaluation, results, status);
}
