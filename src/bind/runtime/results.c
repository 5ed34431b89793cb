#include "bind/runtime/results.h"

void st_prepare_again(st_call *call, st_evaluation *evaluation, st_status status) {
  if (status == ST_OK) status = st_find_or_make_plan(call->engine, evaluation, true);
  if (status == ST_NO_MEMORY && st_collect(call))
    status = st_find_or_make_plan(call->engine, evaluation, true);
  st_require(call, status);
}

void st_run_again(st_call *call, st_evaluation *evaluation, const st_tensor *const *results,
                  st_status status) {
  if (status == ST_NO_MEMORY && st_collect(call)) {
    status = st_find_or_make_plan(call->engine, evaluation, true);
    if (status == ST_OK) status = st_run_plan(call->engine, evaluation, results);
  }
  for (int i = 1; status != ST_OK && !evaluation->arguments.outs && i <= evaluation->output_count;
       i++)
    st_free_tensor(call, -i);
  st_require(call, status);
}
