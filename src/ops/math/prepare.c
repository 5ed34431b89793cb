#include "ops/math/prepare.h"

#include <string.h>

enum {
  OUTPUT_WORDS = 4,
  EXPRESSION_WORDS = 1 + ST_MAX_NODES + ST_MAX_SCALARS + ST_MAX_OUTPUTS * OUTPUT_WORDS,
  TENSOR_WORDS = 3 + 2 * ST_MAX_NDIM,
  KEY_WORDS =
      4 + ST_MAX_NDIM + (ST_MAX_OPERANDS + ST_MAX_OUTPUTS) * TENSOR_WORDS + EXPRESSION_WORDS,
  ODD_FACTOR = 0x2545f491, /* keeps one part of a key's sum from cancelling another */
};

/* The values of numbers are left out, since each run converts them. */
static uint64_t *add_expression(uint64_t *next, const st_expression *expression) {
  _Static_assert(sizeof(st_node) == sizeof *next, "a node is one word");
  *next++ = (uint64_t)expression->node_count << 32 | (uint64_t)expression->scalar_count << 16 |
            (uint64_t)expression->output_count;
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

/* A key that is being written. Its first `general_count` words are the key of a general plan: the
   head, the expression, and the dtype and rank of each tensor. The layouts and axes follow. */
typedef struct {
  uint64_t *words, *next;
  int general_count;
  uint64_t general_sum, layout_sum; /* the first leaves out the head */
  st_device *device;
  bool has_device;
} key_writer;

ST_INLINE void add_layout_word(key_writer *key, int64_t word) {
  *key->next++ = (uint64_t)word;
  key->layout_sum = st_mix_word(key->layout_sum, (uint64_t)word);
}

/* Checks a tensor, and that it is where the first one is. */
ST_INLINE st_status check_tensor(st_engine *engine, key_writer *key, const st_tensor *tensor) {
  ST_TRY(st_tensor_check(engine, tensor));
  if (key->has_device && st_tensor_device(tensor) != key->device)
    return st_check_device(engine, tensor, key->device);
  key->device = st_tensor_device(tensor);
  key->has_device = true;
  return ST_OK;
}

/* Writes the tensor's dtype and rank to `kind`, and appends its layout. */
ST_INLINE void add_tensor(key_writer *key, uint64_t *kind, const st_tensor *tensor) {
  const int64_t ndim = tensor->shape.ndim;
  *kind = (uint64_t)(((ndim + 1) * 2 + (tensor->chain != NULL)) * 2 + tensor->readonly) << 8 |
          tensor->dtype;
  key->general_sum = st_mix_word(key->general_sum, *kind);
  for (int64_t axis = 0; axis < ndim; axis++) {
    add_layout_word(key, tensor->shape.lengths[axis]);
    add_layout_word(key, tensor->strides[axis]);
  }
}

/* The plans of a back end that are not flexible hold the offsets too. */
ST_INLINE void add_offsets(key_writer *key, const st_tensor *const *tensors, int count) {
  for (int i = 0; i < count; i++)
    if (tensors[i]) add_layout_word(key, tensors[i]->offset);
}

/* Checks the tensors, fills the head of the key, and writes all that follows the expression. */
ST_INLINE st_status describe_layouts(st_engine *engine, st_evaluation *self, key_writer *key) {
  const st_tensor *const *inputs = self->arguments.inputs, *const *outs = self->arguments.outs;
  const int input_count = self->input_count, out_count = outs ? self->output_count : 0;
  const uint64_t indices = self->expression ? self->expression->index_inputs : 0;
  uint64_t *kinds = key->next;
  key->next += input_count + out_count;
  key->general_count += input_count + out_count;
  for (int i = 0; i < input_count; i++) {
    if (!(indices >> i & 1)) ST_TRY(check_tensor(engine, key, inputs[i]));
    add_tensor(key, kinds++, inputs[i]);
  }
  for (int i = 0; i < out_count; i++, kinds++) {
    *kinds = 0;
    if (!outs[i]) continue;
    ST_TRY(check_tensor(engine, key, outs[i]));
    add_tensor(key, kinds, outs[i]);
    add_layout_word(key, (int64_t)st_aliased_inputs(inputs, input_count, outs[i]));
  }
  if (!st_backend_of(key->device)->has_flexible_plans) {
    add_offsets(key, inputs, input_count);
    add_offsets(key, outs, out_count);
  }
  const st_axis_list *axes = self->arguments.axes;
  uint64_t axis_count = axes && axes->is_given ? (uint64_t)axes->count + 1 : 0;
  for (uint64_t i = 1; i < axis_count; i++) add_layout_word(key, axes->axes[i - 1]);
  self->dense_shape = NULL;
  self->dense_count = 0;
  key->words[ST_KEY_NAME] = self->name;
  key->words[ST_KEY_SETTINGS] = st_settings_word(engine, self) | (uint64_t)input_count << 16 |
                                axis_count << 24 | (uint64_t)out_count << 40;
  key->words[ST_KEY_TENSORS] = (uintptr_t)key->device;
  return ST_OK;
}

ST_OUT_OF_LINE st_status add_plan(st_engine *engine, st_evaluation *self, st_device *device,
                                  st_plan_key key, bool is_general) {
  ST_TRY(st_make_plan(engine, self, device, &key, &self->plan));
  self->plan->is_general = is_general;
  return st_keep_plan(engine, &self->plan->cached);
}

/* Layouts that do not yet deserve a plan borrow the general one. So a loop whose shapes keep
   changing builds its program once, and pushes few plans out of the cache. */
ST_INLINE st_status plan_new_layouts(st_engine *engine, st_evaluation *self, st_device *device,
                                     st_plan_key key, st_plan_key general) {
  if (general.count == key.count || st_deserves_plan(engine, key.hash))
    return add_plan(engine, self, device, key, false);
  self->plan = (st_plan *)st_find_plan(engine, &general);
  if (!self->plan) return add_plan(engine, self, device, general, true);
  if (self->plan->cached.runs > 0) return add_plan(engine, self, device, key, false);
  engine->plans_released++;
  return st_fit_plan(engine, self, self->plan);
}

st_status st_find_or_make_plan(st_engine *engine, st_evaluation *self, bool may_be_dense) {
  uint64_t words[KEY_WORDS];
  key_writer writer = {words, words + ST_KEY_HEAD_WORDS, ST_KEY_HEAD_WORDS,
                       .device = self->arguments.device};
  if (self->expression) ST_TRY(self->expression->status);
  if (self->expression && self->name == ST_UNNAMED) {
    writer.next = add_expression(writer.next, self->expression);
    for (; words + writer.general_count < writer.next; writer.general_count++)
      writer.general_sum = st_mix_word(writer.general_sum, words[writer.general_count]);
  }
  if (may_be_dense && st_describe_dense(engine, self, words))
    writer.device = st_tensor_device(st_model_of(self));
  else
    ST_TRY(describe_layouts(engine, self, &writer));
  uint64_t sum = st_sum_of_head(words) + writer.general_sum * ODD_FACTOR;
  st_plan_key key = st_plan_key_of(words, (int)(writer.next - words), sum + writer.layout_sum);
  self->plan = (st_plan *)st_find_plan(engine, &key);
  if (!self->plan)
    ST_TRY(plan_new_layouts(engine, self, writer.device, key,
                            st_plan_key_of(words, writer.general_count, sum)));
  self->plans_released = engine->plans_released;
  return ST_OK;
}
