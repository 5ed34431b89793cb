/* Finds an evaluation's plan by its key. The key holds the expression or its name, the settings,
   the device or architecture, and each tensor's dtype and layout. */
#include "ops/math/evaluate.h"

#include <string.h>

#include "ops/math/plan.h"

enum {
  OUTPUT_WORDS = 4,
  EXPRESSION_WORDS = 1 + ST_MAX_NODES + ST_MAX_SCALARS + ST_MAX_OUTPUTS * OUTPUT_WORDS,
  TENSOR_WORDS = 3 + 2 * ST_MAX_NDIM,
  KEY_WORDS =
      4 + ST_MAX_NDIM + (ST_MAX_OPERANDS + ST_MAX_OUTPUTS) * TENSOR_WORDS + EXPRESSION_WORDS,
};

void st_evaluation_begin(st_evaluation *evaluation, const st_expression *expression,
                         const st_arguments *arguments) {
  *evaluation = (st_evaluation){.expression = expression,
                                .input_count = expression->input_count,
                                .output_count = expression->output_count,
                                .is_elementwise = expression->index_inputs == 0,
                                .number_count = expression->number_count,
                                .numbers = expression->numbers,
                                .arguments = *arguments};
  for (const st_output *output = expression->outputs;
       output < expression->outputs + expression->output_count; output++)
    evaluation->is_elementwise &=
        !output->fold && (output->value.inputs != 0 || expression->input_count == 0);
}

/* Returns a bit for each input that starts where `out` does, and so may be replaced in place. */
ST_INLINE uint64_t aliased_inputs(const st_evaluation *self, const st_tensor *out) {
  uint64_t aliased = 0;
  for (int i = 0; i < self->input_count; i++) {
    const st_tensor *input = self->arguments.inputs[i];
    aliased |= (uint64_t)(input->storage == out->storage && input->offset == out->offset) << i;
  }
  return aliased;
}

/* Every key starts with these words. The last has the dtypes of dense tensors, and otherwise the
   device. For dense tensors and a named expression, they are the whole key. */
enum { NAME, SETTINGS, TENSORS, HEAD_WORDS };
enum { DTYPE_BITS = 5, MOST_DENSE_TENSORS = 64 / DTYPE_BITS };
_Static_assert(ST_DTYPE_COUNT < 1 << DTYPE_BITS, "a dtype, counted from 1, fits in its bits");

ST_INLINE uint64_t settings_word(const st_engine *engine, const st_evaluation *self) {
  return (uint64_t)self->arguments.combine << 8 | engine->arch;
}

/* Returns the number of elements if the tensor is live, dense and on the device and in the shape of
   `model`, and otherwise 0. */
ST_INLINE int64_t dense_count(const st_tensor *tensor, const st_tensor *model, st_device *device) {
  int axis = model->shape.ndim;
  if (!tensor->storage || tensor->storage->device != device || tensor->chain ||
      tensor->shape.ndim != axis)
    return 0;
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
ST_INLINE bool describe_dense(const st_engine *engine, st_evaluation *self, uint64_t *words) {
  const st_tensor *const *inputs = self->arguments.inputs, *const *outs = self->arguments.outs;
  const st_tensor *model = self->input_count > 0 ? inputs[0] : st_out_of(self, 0);
  if (!self->is_elementwise || !model || !model->storage ||
      self->input_count + self->output_count > MOST_DENSE_TENSORS)
    return false;
  st_device *device = st_tensor_device(model);
  uint64_t dtypes = 0, in_place = 0;
  int64_t count = 0;
  for (int i = 0; i < self->input_count; i++) {
    if ((count = dense_count(inputs[i], model, device)) == 0) return false;
    dtypes = dtypes << DTYPE_BITS | (inputs[i]->dtype + 1);
  }
  for (int i = 0; outs && i < self->output_count; i++) {
    dtypes <<= DTYPE_BITS;
    if (!outs[i]) continue;
    if ((count = dense_count(outs[i], model, device)) == 0 || outs[i]->readonly) return false;
    dtypes |= outs[i]->dtype + 1;
    in_place |= aliased_inputs(self, outs[i]);
  }
  if (count > ST_DENSE_PLAN_ELEMENTS || !st_backend_of(device)->has_flexible_plans) return false;
  self->dense_shape = &model->shape;
  self->dense_count = count;
  words[NAME] = self->name;
  words[SETTINGS] = settings_word(engine, self) | (uint64_t)self->input_count << 16 |
                    (uint64_t)(in_place != 0) << 24 | UINT64_C(1) << 32;
  words[TENSORS] = dtypes;
  return true;
}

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
  uint64_t *next = words + HEAD_WORDS, outs = 0;
  for (int i = 0; i < self->input_count; i++)
    next = add_layout(next, self->arguments.inputs[i], is_flexible);
  for (int i = 0; self->arguments.outs && i < self->output_count; i++) {
    if (!self->arguments.outs[i]) continue;
    outs |= UINT64_C(1) << i;
    next = add_layout(next, self->arguments.outs[i], is_flexible);
    *next++ = aliased_inputs(self, self->arguments.outs[i]);
  }
  const st_axis_list *axes = self->arguments.axes;
  uint64_t axis_count = axes && axes->is_given ? (uint64_t)axes->count + 1 : 0;
  for (uint64_t i = 1; i < axis_count; i++) *next++ = (uint64_t)axes->axes[i - 1];
  self->dense_shape = NULL;
  words[NAME] = self->name;
  words[SETTINGS] = settings_word(engine, self) | (uint64_t)self->input_count << 16 |
                    axis_count << 24 | outs << 40;
  words[TENSORS] = (uintptr_t)device;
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
              (uint64_t)output->takes_root << 1 | (uint64_t)output->counts;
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

/* Checks the tensors and writes the whole key. It makes the plan if the cache has none. */
ST_OUT_OF_LINE st_status find_or_make_plan(st_engine *engine, st_evaluation *self,
                                           bool may_be_dense) {
  if (self->expression) ST_TRY(self->expression->status);
  const st_tensor *first = NULL;
  for (int i = 0; i < self->input_count; i++)
    if (!(self->expression && self->expression->index_inputs >> i & 1))
      ST_TRY(check_tensor(engine, self->arguments.inputs[i], &first));
  for (int i = 0; self->arguments.outs && i < self->output_count; i++)
    if (self->arguments.outs[i]) ST_TRY(check_tensor(engine, self->arguments.outs[i], &first));
  st_device *device = first ? st_tensor_device(first) : self->arguments.device;
  uint64_t words[KEY_WORDS];
  uint64_t *end = may_be_dense && describe_dense(engine, self, words)
                      ? words + HEAD_WORDS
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

st_status st_prepare(st_engine *engine, st_evaluation *self) {
  if (self->name == ST_UNNAMED) return find_or_make_plan(engine, self, true);
  uint64_t words[HEAD_WORDS];
  if (!describe_dense(engine, self, words)) return find_or_make_plan(engine, self, false);
  st_plan_key key = st_plan_key_of(words, HEAD_WORDS);
  self->plan = (st_plan *)st_find_plan(engine, &key);
  self->plans_released = engine->plans_released;
  return self->plan ? ST_OK : find_or_make_plan(engine, self, true);
}

st_status st_run_evaluation(st_engine *engine, st_evaluation *self, st_tensor *results) {
  /* An expression that failed may have no output yet. */
  int count = (int)st_max(self->output_count, 1);
  for (int i = 0; i < count; i++) {
    results[i].storage = NULL;
    results[i].chain = NULL;
  }
  ST_TRY(st_prepare(engine, self));
  const st_tensor *targets[ST_MAX_OUTPUTS];
  st_status status = ST_OK;
  for (int i = 0; i < count && status == ST_OK; i++) {
    targets[i] = st_out_of(self, i);
    if (targets[i]) continue;
    targets[i] = &results[i];
    status = st_create(engine, st_result_dtype(self, i), st_result_shape(self, i),
                       self->plan->device, &results[i]);
  }
  if (status == ST_OK) status = st_run_plan(engine, self, targets);
  for (int i = 0; status != ST_OK && i < count; i++) st_tensor_release(&results[i]);
  return status;
}

st_status st_evaluate(st_engine *engine, const st_expression *expression,
                      const st_arguments *arguments, st_tensor *results) {
  st_evaluation evaluation;
  st_evaluation_begin(&evaluation, expression, arguments);
  return st_run_evaluation(engine, &evaluation, results);
}

st_tensor st_index_tensor(st_dtype dtype, const st_shape *shape, st_axes axes, int64_t first) {
  st_tensor tensor;
  st_shape counted = st_shape_reduced(shape, ~axes, true);
  st_tensor_describe(&tensor, dtype, &counted);
  tensor.offset = first;
  return tensor;
}
