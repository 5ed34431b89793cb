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

/* An index has no storage, and so nothing to check. */
ST_INLINE bool is_index(const st_evaluation *self, int input) {
  return self->expression && self->expression->index_inputs >> input & 1;
}

/* What one pass over the tensors finds. */
typedef struct {
  const st_tensor *first;
  bool is_dense; /* whether all are dense, and have the shape of the first */
  int64_t count; /* of the elements, if so */
} overview;

ST_INLINE st_status check_tensor(st_engine *engine, const st_tensor *tensor, overview *seen) {
  ST_TRY(st_tensor_check(engine, tensor));
  if (!seen->first) seen->first = tensor;
  if (st_tensor_device(tensor) != st_tensor_device(seen->first))
    return st_check_device(engine, tensor, st_tensor_device(seen->first));
  const st_shape *shape = &seen->first->shape;
  seen->is_dense &= !tensor->chain && tensor->shape.ndim == shape->ndim;
  seen->count = 1;
  for (int axis = shape->ndim - 1; axis >= 0 && seen->is_dense; axis--) {
    int64_t length = shape->lengths[axis];
    seen->is_dense = tensor->shape.lengths[axis] == length &&
                     (tensor->strides[axis] == seen->count || length == 1);
    seen->count *= length;
  }
  return ST_OK;
}

/* Returns the word for a tensor's dtype, and for whether it can be written. */
ST_INLINE uint64_t kind_word(const st_tensor *tensor) {
  return (uint64_t)tensor->dtype | (uint64_t)tensor->readonly << 8 |
         (uint64_t)(tensor->chain != NULL) << 9;
}

static uint64_t *add_layout(uint64_t *next, const st_tensor *tensor, bool with_offset) {
  *next++ = (uint64_t)tensor->shape.ndim;
  for (int axis = 0; axis < tensor->shape.ndim; axis++) {
    *next++ = (uint64_t)tensor->shape.lengths[axis];
    *next++ = (uint64_t)tensor->strides[axis];
  }
  if (with_offset) *next++ = (uint64_t)tensor->offset;
  return next;
}

static uint64_t *add_layouts(uint64_t *next, const st_evaluation *self, bool with_offsets) {
  for (int i = 0; i < self->input_count; i++)
    next = add_layout(next, self->arguments.inputs[i], with_offsets);
  for (int i = 0; i < self->output_count; i++)
    if (st_out_of(self, i)) next = add_layout(next, st_out_of(self, i), with_offsets);
  const st_axis_list *axes = self->arguments.axes;
  bool is_given = axes && axes->is_given;
  *next++ = is_given ? (uint64_t)axes->count : UINT64_MAX;
  for (int i = 0; is_given && i < axes->count; i++) *next++ = (uint64_t)axes->axes[i];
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

/* Returns a bit for each input that starts where `out` does, and so may be replaced in place. */
ST_INLINE uint64_t aliased_inputs(const st_evaluation *self, const st_tensor *out) {
  uint64_t aliased = 0;
  for (int i = 0; i < self->input_count; i++) {
    const st_tensor *input = self->arguments.inputs[i];
    aliased |= (uint64_t)(input->storage == out->storage && input->offset == out->offset) << i;
  }
  return aliased;
}

static st_status add_plan(st_engine *engine, st_evaluation *self, st_device *device,
                          const st_plan_key *key) {
  ST_TRY(st_make_plan(engine, self, device, key, &self->plan));
  ST_TRY(st_keep_plan(engine, &self->plan->cached));
  self->plans_released = engine->plans_released;
  return ST_OK;
}

st_status st_prepare(st_engine *engine, st_evaluation *self) {
  enum { NAME, SETTINGS, DEVICE, FIRST_TENSOR };
  uint64_t words[KEY_WORDS], *next = words + FIRST_TENSOR;
  if (self->expression) ST_TRY(self->expression->status);
  overview seen = {.is_dense = self->is_elementwise};
  for (int i = 0; i < self->input_count; i++) {
    const st_tensor *input = self->arguments.inputs[i];
    *next++ = kind_word(input);
    if (is_index(self, i)) continue;
    ST_TRY(check_tensor(engine, input, &seen));
  }
  uint64_t outs = 0;
  for (int i = 0; self->arguments.outs && i < self->output_count; i++) {
    const st_tensor *out = self->arguments.outs[i];
    if (!out) continue;
    ST_TRY(check_tensor(engine, out, &seen));
    outs |= UINT64_C(1) << i;
    *next++ = kind_word(out);
    *next++ = aliased_inputs(self, out);
  }
  st_device *device = seen.first ? st_tensor_device(seen.first) : self->arguments.device;
  bool is_flexible = st_backend_of(device)->has_flexible_plans;
  bool is_dense =
      seen.is_dense && is_flexible && seen.count > 0 && seen.count <= ST_DENSE_PLAN_ELEMENTS;
  self->dense_shape = is_dense ? &seen.first->shape : NULL;
  self->dense_count = seen.count;
  words[NAME] = self->name;
  words[SETTINGS] = outs << 32 | (uint64_t)self->input_count << 24 |
                    (uint64_t)self->arguments.combine << 16 | (uint64_t)engine->arch << 8 |
                    is_dense;
  words[DEVICE] = (uintptr_t)device;
  if (!is_dense) next = add_layouts(next, self, !is_flexible);
  if (self->name == ST_UNNAMED) next = add_expression(next, self->expression);
  st_plan_key key = st_plan_key_of(words, (int)(next - words));
  self->plan = (st_plan *)st_find_plan(engine, &key);
  self->plans_released = engine->plans_released;
  return self->plan ? ST_OK : add_plan(engine, self, device, &key);
}

st_status st_run_into(st_engine *engine, st_evaluation *self, const st_tensor *const *results) {
  if (self->plans_released != engine->plans_released) ST_TRY(st_prepare(engine, self));
  for (int i = 0; i < self->input_count; i++)
    if (!is_index(self, i)) ST_TRY(st_tensor_check(engine, self->arguments.inputs[i]));
  for (int i = 0; i < self->output_count; i++) ST_TRY(st_tensor_check(engine, results[i]));
  return st_run_plan(engine, self, results);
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
