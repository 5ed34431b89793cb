#include "ops/math/prepare.h"

#include <string.h>

enum {
  OUTPUT_WORDS = 4,
  EXPRESSION_WORDS = 1 + ST_MAX_NODES + ST_MAX_SCALARS + ST_MAX_OUTPUTS * OUTPUT_WORDS,
  TENSOR_WORDS = 3 + 2 * ST_MAX_NDIM,
  KEY_WORDS =
      4 + ST_MAX_NDIM + (ST_MAX_OPERANDS + ST_MAX_OUTPUTS) * TENSOR_WORDS + EXPRESSION_WORDS,
};

/* The plans of a back end that are not flexible hold the offsets too. */
ST_INLINE uint64_t *add_layout(uint64_t *next, const st_tensor *tensor, bool is_flexible) {
  int ndim = tensor->shape.ndim;
  *next++ = (uint64_t)ndim << 16 | (uint64_t)(tensor->chain != NULL) << 9 |
            (uint64_t)tensor->readonly << 8 | tensor->dtype;
  for (int axis = 0; axis < ndim; axis++) {
    *next++ = (uint64_t)tensor->shape.lengths[axis];
    *next++ = (uint64_t)tensor->strides[axis];
  }
  if (!is_flexible) *next++ = (uint64_t)tensor->offset;
  return next;
}

/* Fills the head of the key, and then each tensor's layout and the axes. Returns the end. */
static uint64_t *describe_layouts(const st_engine *engine, st_evaluation *self, st_device *device,
                                  uint64_t *words) {
  bool is_flexible = st_backend_of(device)->has_flexible_plans;
  uint64_t *next = words + ST_KEY_HEAD_WORDS, outs = 0;
  for (int i = 0; i < self->input_count; i++)
    next = add_layout(next, self->arguments.inputs[i], is_flexible);
  for (int i = 0; self->arguments.outs && i < self->output_count; i++) {
    if (!self->arguments.outs[i]) continue;
    outs |= UINT64_C(1) << i;
    next = add_layout(next, self->arguments.outs[i], is_flexible);
    *next++ = st_aliased_inputs(self, self->arguments.outs[i]);
  }
  const st_axis_list *axes = self->arguments.axes;
  uint64_t axis_count = axes && axes->is_given ? (uint64_t)axes->count + 1 : 0;
  for (uint64_t i = 1; i < axis_count; i++) *next++ = (uint64_t)axes->axes[i - 1];
  self->dense_shape = NULL;
  self->dense_count = 0;
  words[ST_KEY_NAME] = self->name;
  words[ST_KEY_SETTINGS] = st_settings_word(engine, self) | (uint64_t)self->input_count << 16 |
                           axis_count << 24 | outs << 40;
  words[ST_KEY_TENSORS] = (uintptr_t)device;
  return next;
}

/* The values of numbers are left out, since each run converts them. */
static uint64_t *add_expression(uint64_t *next, const st_expression *expression) {
  _Static_assert(sizeof(st_node) == sizeof *next, "a node is one word");
  *next++ = (uint64_t)expression->node_count << 32 | (uint64_t)expression->scalar_count;
  memcpy(next, expression->nodes, (size_t)expression->node_count * sizeof *next);
  next += expression->node_count;
  for (const st_scalar_source *source = expression->scalars;
       source < expression->scalars + expression->scalar_count; source++)
    *next++ = (uint64_t)source->number << 16 | (uint64_t)source->dtype << 8 | source->role;
  for (const st_output *output = expression->outputs;
       output < expression->outputs + expression->output_count; output++) {
    *next++ = (uint64_t)output->value.node << 32 | (uint64_t)output->fold << 24 |
              (uint64_t)output->dtype << 16 | (uint64_t)output->keepdims << 4 |
              (uint64_t)output->needs_elements << 3 | (uint64_t)output->divides << 2 |
              (uint64_t)output->counts;
    *next++ = output->value.inputs;
    *next++ = (uint64_t)output->kept.node;
    memcpy(next++, &output->ddof, sizeof *next);
  }
  return next;
}

/* Checks a tensor, and that it is where the first one is. */
ST_INLINE st_status check_tensor(st_engine *engine, const st_tensor *tensor,
                                 const st_tensor **first) {
  ST_TRY(st_tensor_check(engine, tensor));
  if (!*first) *first = tensor;
  st_device *device = st_tensor_device(*first);
  return st_tensor_device(tensor) == device ? ST_OK : st_check_device(engine, tensor, device);
}

st_status st_find_or_make_plan(st_engine *engine, st_evaluation *self, bool may_be_dense) {
  if (self->expression) ST_TRY(self->expression->status);
  const st_tensor *first = NULL;
  for (int i = 0; i < self->input_count; i++)
    if (!(self->expression && self->expression->index_inputs >> i & 1))
      ST_TRY(check_tensor(engine, self->arguments.inputs[i], &first));
  for (int i = 0; self->arguments.outs && i < self->output_count; i++)
    if (self->arguments.outs[i]) ST_TRY(check_tensor(engine, self->arguments.outs[i], &first));
  st_device *device = first ? st_tensor_device(first) : self->arguments.device;
  uint64_t words[KEY_WORDS];
  uint64_t *end = may_be_dense && st_describe_dense(engine, self, words)
                      ? words + ST_KEY_HEAD_WORDS
                      : describe_layouts(engine, self, device, words);
  if (self->expression && self->name == ST_UNNAMED) end = add_expression(end, self->expression);
  st_plan_key key = st_plan_key_of(words, (int)(end - words));
  self->plan = (st_plan *)st_find_plan(engine, &key);
  if (!self->plan) {
    ST_TRY(st_make_plan(engine, self, device, &key, &self->plan));
    ST_TRY(st_keep_plan(engine, &self->plan->cached));
  }
  self->plans_released = engine->plans_released;
  return ST_OK;
}
