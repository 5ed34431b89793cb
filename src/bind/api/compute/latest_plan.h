/* A one-entry cache in front of the engine's. Each element-wise function remembers the plan of its
   latest call with a tiny result, by the packed layouts of the operands. For a few elements,
   describing the operands and looking up their key would cost as much as the rest of the call.
   Nothing is decided here: a call that differs from the latest goes to st_prepare. */
#ifndef ST_BIND_API_COMPUTE_LATEST_PLAN_H
#define ST_BIND_API_COMPUTE_LATEST_PLAN_H

#include "bind/runtime/arguments.h"
#include "bind/runtime/results.h"
#include "ops/math/math.h"

/* An argument, found but not yet described. */
typedef struct {
  st_found tensor;
  st_number number;
  uint64_t word; /* the tensor's packed layout, the number's traits, or ST_UNPACKABLE */
} st_argument;

/* May leave a value on the stack. */
ST_INLINE void st_find_argument(st_call *call, int index, st_argument *argument) {
  st_found value = st_find_tensor(call->L, call->state, index, &(int){0});
  argument->tensor = value;
  argument->word = ST_UNPACKABLE;
  if (value.small) {
    argument->word = value.small->layout.word;
  } else if (value.full) {
    const st_tensor *tensor = &value.full->tensor;
    if (value.full->layout.word == ST_NOT_PACKED_YET && tensor->storage)
      value.full->layout = !st_tensor_device(tensor) && st_tensor_is_contiguous(tensor)
                               ? st_pack_layout(tensor->dtype, &tensor->shape)
                               : (st_packed_layout){.word = ST_UNPACKABLE};
    argument->word = value.full->layout.word;
  } else if (st_to_weak_number(call->L, index, &argument->number)) {
    uint64_t traits = st_number_traits((st_operation)call->variant, argument->number);
    argument->word = (st_packed_layout){{ST_NO_DTYPE, 0, {0}}}.word | traits << 16;
  }
}

/* Pushes the result and returns true if the call is like the latest. */
ST_INLINE bool st_run_latest(st_call *call, int arity, const st_argument *arguments) {
  const st_latest_plan latest = call->state->latest_plans[call->variant];
#pragma GCC unroll 3
  for (int i = 0; i < arity; i++)
    if (latest.words[i] != arguments[i].word) return false;
  st_plan *plan = latest.plan;
  if (!plan) return false;
  st_tiny *result = st_push_tiny(call, (st_packed_layout){.word = latest.result}, latest.bytes);
  /* A finalizer may have made other calls by now, or have freed an operand. */
  if (latest.plans_released != call->engine->plans_released || !plan->job_plan) return false;
  st_storage storages[1 + ST_MAX_ARITY]; /* of which a run reads only the data */
  st_number numbers[ST_MAX_ARITY];
  st_loop_operand *operand = plan->job.loop.operands;
  storages[arity].data = result->data;
  operand->storage = &storages[arity];
  operand->offset = 0;
#pragma GCC unroll 3
  for (int i = 0, number_count = 0; i < arity; i++) {
    st_tiny *small = arguments[i].tensor.small;
    st_handle *full = small ? small->moved : arguments[i].tensor.full;
    if (full) {
      if (st_tensor_check(call->engine, &full->tensor) != ST_OK) return false;
      st_point_at(++operand, &full->tensor);
    } else if (small) {
      if (small->is_freed) return false;
      storages[i].data = small->data;
      (++operand)->storage = &storages[i];
      operand->offset = 0;
    } else {
      numbers[number_count++] = arguments[i].number;
    }
  }
  return st_bind_numbers(call->engine, plan, numbers, latest.number_count) == ST_OK &&
         st_launch(call->engine, plan, latest.dense_count) == ST_OK;
}

/* Remembers an evaluation that has just given a tiny result for these arguments. */
static inline void st_note_latest(st_call *call, int arity, const st_argument *arguments,
                                  const st_evaluation *evaluation) {
  if (evaluation->plans_released != call->engine->plans_released || evaluation->plan->is_general ||
      evaluation->plan->job.program.input_count != evaluation->input_count)
    return;
  st_dtype dtype = st_result_dtype(evaluation, 0);
  const st_shape *shape = st_result_shape(evaluation, 0);
  st_latest_plan latest = {.plan = evaluation->plan,
                           .plans_released = call->engine->plans_released,
                           .number_count = evaluation->number_count,
                           .dense_count = evaluation->dense_count,
                           .result = st_pack_layout(dtype, shape).word,
                           .bytes = st_shape_size(shape) * st_itemsize(dtype)};
  for (int i = 0; i < arity; i++) {
    if (arguments[i].word == ST_UNPACKABLE) return;
    latest.words[i] = arguments[i].word;
  }
  call->state->latest_plans[call->variant] = latest;
}

#endif
