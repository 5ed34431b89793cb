/* Finds an evaluation's plan by its key. The key holds the expression or its name, the settings,
   the architecture, the device, and each tensor's dtype and layout. The part that a small call
   waits for is inline, and prepare.c has the rest. */
#ifndef ST_OPS_MATH_PREPARE_H
#define ST_OPS_MATH_PREPARE_H

#include "ops/math/plan.h"

/* Returns a bit for each input that starts where `out` does, and so may be replaced in place. */
ST_INLINE uint64_t st_aliased_inputs(const st_tensor *const *inputs, int count,
                                     const st_tensor *out) {
  uint64_t aliased = 0;
  for (int i = 0; i < count; i++)
    if (inputs[i]->storage == out->storage && inputs[i]->offset == out->offset)
      aliased |= UINT64_C(1) << i;
  return aliased;
}

/* Every key starts with these words. The last has the dtypes of dense tensors, and otherwise the
   device. For dense tensors and a named expression, they are the whole key. */
enum { ST_KEY_NAME, ST_KEY_SETTINGS, ST_KEY_TENSORS, ST_KEY_HEAD_WORDS };
_Static_assert((int)ST_KEY_HEAD_WORDS >= ST_SHORTEST_KEY, "the cache reads that many words");

enum { ST_DTYPE_BITS = 5, ST_MOST_DENSE_TENSORS = 64 / ST_DTYPE_BITS };
_Static_assert(ST_DTYPE_COUNT < 1 << ST_DTYPE_BITS, "a dtype, counted from 1, fits in its bits");

ST_INLINE uint64_t st_settings_word(const st_engine *engine, const st_evaluation *self) {
  return (uint64_t)self->arguments.combine << 8 | engine->arch;
}

ST_INLINE uint64_t st_sum_of_head(const uint64_t *words) {
  return st_mix_word(st_mix_word(words[ST_KEY_NAME], words[ST_KEY_SETTINGS]),
                     words[ST_KEY_TENSORS]);
}

/* Returns the tensor whose shape all must have for the plan for dense ones, or NULL. */
ST_INLINE const st_tensor *st_model_of(const st_evaluation *self) {
  return self->input_count > 0 ? self->arguments.inputs[0] : st_out_of(self, 0);
}

/* Returns the number of elements if the tensor is live, dense and on the device and in the shape of
   `model`, and otherwise 0. */
ST_INLINE int64_t st_dense_count(st_engine *engine, const st_tensor *tensor, const st_tensor *model,
                                 st_device *device) {
  int64_t axis = model->shape.ndim;
  if (tensor->shape.ndim != axis || !tensor->storage || tensor->storage->device != device ||
      tensor->chain)
    return 0;
  if (tensor->storage->before_access && st_tensor_check(engine, tensor) != ST_OK) return 0;
  int64_t count = 1;
  while (axis-- > 0) {
    int64_t length = model->shape.lengths[axis];
    if (tensor->shape.lengths[axis] != length || (tensor->strides[axis] != count && length != 1))
      return 0;
    count *= length;
  }
  return count;
}

/* Fills the head of the key, and returns true, if the tensors can have the plan for dense ones.
   Their shape is then left out of the key, so a loop over changing shapes keeps one plan. */
ST_INLINE bool st_describe_dense(st_engine *engine, st_evaluation *self, uint64_t *words) {
  const st_tensor *const *inputs = self->arguments.inputs, *const *outs = self->arguments.outs;
  const int input_count = self->input_count, output_count = self->output_count;
  const st_tensor *model = st_model_of(self);
  if (!self->is_elementwise || !model || !model->storage ||
      input_count + output_count > ST_MOST_DENSE_TENSORS)
    return false;
  st_device *device = st_tensor_device(model);
  uint64_t dtypes = 0, in_place = 0;
  for (int i = 0; i < input_count; i++) {
    /* NOLINTNEXTLINE(clang-analyzer-core.*): the caller gives that many inputs */
    if (inputs[i] != model && st_dense_count(engine, inputs[i], model, device) == 0) return false;
    dtypes = dtypes << ST_DTYPE_BITS | (inputs[i]->dtype + 1);
  }
  for (int i = 0; outs && i < output_count; i++) {
    const st_tensor *out = outs[i];
    dtypes <<= ST_DTYPE_BITS;
    if (!out) continue;
    if (out->readonly || (out != model && st_dense_count(engine, out, model, device) == 0))
      return false;
    dtypes |= out->dtype + 1;
    /* The key says which inputs are replaced, since the program may not read them all. */
    in_place |= st_aliased_inputs(inputs, input_count, out);
  }
  int64_t count = st_dense_count(engine, model, model, device);
  if (count == 0 || count > ST_DENSE_PLAN_ELEMENTS || !st_backend_of(device)->has_flexible_plans)
    return false;
  self->dense_shape = &model->shape;
  self->dense_count = count;
  words[ST_KEY_NAME] = self->name;
  words[ST_KEY_SETTINGS] = st_settings_word(engine, self) | (uint64_t)input_count << 16 |
                           UINT64_C(1) << 32 | in_place << 40;
  words[ST_KEY_TENSORS] = dtypes;
  return true;
}

/* Checks the tensors and writes the whole key. It makes the plan if the cache has none. */
st_status st_find_or_make_plan(st_engine *engine, st_evaluation *self, bool may_be_dense);

/* Refuses tensors that do not suit the expression or each other, and sets the evaluation's plan. */
ST_INLINE st_status st_prepare(st_engine *engine, st_evaluation *self) {
  if (self->name == ST_UNNAMED) return st_find_or_make_plan(engine, self, true);
  uint64_t words[ST_KEY_HEAD_WORDS];
  if (!st_describe_dense(engine, self, words)) return st_find_or_make_plan(engine, self, false);
  st_plan_key key = st_plan_key_of(words, ST_KEY_HEAD_WORDS, st_sum_of_head(words));
  self->plan = (st_plan *)st_find_plan(engine, &key);
  self->plans_released = engine->plans_released;
  return self->plan ? ST_OK : st_find_or_make_plan(engine, self, true);
}

#endif
