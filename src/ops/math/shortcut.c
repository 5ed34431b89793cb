#include "ops/math/shortcut.h"

#include <string.h>

#include "core/overlap.h"
#include "core/parallel.h"
#include "expr/extract.h"

/* Above this, threads may pay. */
enum { MOST_COST = 32 << 10 };

static bool is_small(const st_engine *engine, int64_t count, int64_t cost) {
  int64_t most = engine->threads > 1 ? MOST_COST : ST_COST_PER_POLL;
  return count > 0 && count < most && count * cost < most;
}

/* A freed tensor is not, and so is refused the long way. */
ST_INLINE bool is_dense(const st_tensor *tensor, const st_shape *shape) {
  const st_storage *storage = tensor->storage;
  if (!storage || storage->device || tensor->chain || tensor->shape.ndim != shape->ndim)
    return false;
  int64_t stride = 1;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    int64_t length = shape->lengths[axis];
    if (tensor->shape.lengths[axis] != length || (length != 1 && tensor->strides[axis] != stride))
      return false;
    stride *= length;
  }
  return true;
}

static bool suits_as_out(const st_tensor *out, st_dtype dtype, const st_shape *shape) {
  return out->dtype == dtype && !out->readonly && is_dense(out, shape);
}

/* For dense tensors of `count` elements. */
ST_INLINE bool are_apart(const st_tensor *a, const st_tensor *b, int64_t count) {
  uintptr_t first = (uintptr_t)st_tensor_data(a), second = (uintptr_t)st_tensor_data(b);
  return first + (uintptr_t)(count * st_itemsize(a->dtype)) <= second ||
         second + (uintptr_t)(count * st_itemsize(b->dtype)) <= first;
}

static bool takes_number(st_operation operation, st_dtype dtype, st_number number) {
  if (st_is_float(dtype)) return true;
  bool needs_sign_check = operation == ST_OP_IDIV || operation == ST_OP_MOD ||
                          operation == ST_OP_SHL || operation == ST_OP_SHR;
  return number.kind <= st_dtype_kind(dtype) && st_number_fits(number, dtype) &&
         (number.integer > 0 || !needs_sign_check);
}

bool st_direct_plan(const st_engine *engine, st_direct *direct, st_operation operation,
                    const st_operand *operands, const st_tensor *out) {
  const st_operation_facts *facts = &st_operations[operation];
  const st_tensor *model =
      operands[0].tensor ? operands[0].tensor : operands[facts->arity - 1].tensor;
  if (!model || facts->form == ST_FORM_CHOICE || !st_has_kernel(operation, model->dtype))
    return false;
  *direct =
      (st_direct){operation, operands, model, facts->form == ST_FORM_TEST ? ST_BOOL : model->dtype,
                  st_tensor_size(model)};
  if (!is_small(engine, direct->count, facts->cost) ||
      (out && !suits_as_out(out, direct->dtype, &model->shape)))
    return false;
  for (int i = 0; i < facts->arity; i++) {
    const st_tensor *tensor = operands[i].tensor;
    if (!tensor && !takes_number(operation, model->dtype, operands[i].number)) return false;
    if (!tensor) continue;
    if (tensor->dtype != model->dtype || !is_dense(tensor, &model->shape)) return false;
    if (out && !are_apart(out, tensor, direct->count) && !st_same_elements(out, tensor))
      return false;
  }
  return true;
}

st_status st_direct_run(st_engine *engine, const st_direct *direct, void *to) {
  _Alignas(ST_MAX_PACKET_BYTES) char packets[ST_MAX_ARITY][ST_MAX_PACKET_BYTES];
  const void *in[ST_MAX_ARITY] = {0};
  unsigned uniform = 0;
  st_dtype dtype = direct->model->dtype;
  int64_t bytes_each = st_itemsize(direct->dtype);
  for (int i = 0; i < st_operations[direct->operation].arity; i++) {
    const st_operand *operand = &direct->operands[i];
    if (operand->tensor) {
      ST_TRY(st_tensor_check(engine, operand->tensor));
      in[i] = st_tensor_data(operand->tensor);
      bytes_each += st_itemsize(dtype);
      continue;
    }
    st_element_store(dtype, packets[i], operand->number);
    st_splat(packets[i], packets[i], st_itemsize(dtype));
    in[i] = packets[i];
    uniform |= 1U << i;
  }
  st_note_traffic(engine, NULL, direct->count * bytes_each);
  st_math_for(engine->arch, dtype)->operations[direct->operation](direct->count, to, in, uniform);
  return ST_OK;
}

static bool make_shortcut(st_engine *engine, const st_expression *expression,
                          st_shortcut *shortcut) {
  st_result results[ST_MAX_OUTPUTS];
  for (int i = 0; i < expression->output_count; i++) {
    const st_output *output = &expression->outputs[i];
    if (output->fold || output->value.inputs == 0) return false;
    results[i] = (st_result){output->value.node, ST_OP_NONE};
  }
  st_extracted extracted;
  if (st_extract_program(engine, expression, results, expression->output_count, &extracted) !=
      ST_OK)
    return false;
  if (!st_routine_make(&shortcut->routine, &extracted.program, engine->arch)) return false;
  shortcut->input_count = extracted.program.input_count;
  shortcut->scalar_count = extracted.program.scalar_count;
  memcpy(shortcut->inputs, extracted.inputs,
         (size_t)shortcut->input_count * sizeof extracted.inputs[0]);
  memcpy(shortcut->scalars, extracted.scalars,
         (size_t)shortcut->scalar_count * sizeof extracted.scalars[0]);
  return true;
}

static const st_tensor *out_at(const st_arguments *arguments, int result) {
  return arguments->outs ? arguments->outs[result] : NULL;
}

/* Memory behind a gate may be gone. */
static bool is_plain(const st_tensor *tensor, const st_shape *shape) {
  return is_dense(tensor, shape) && !tensor->storage->before_access;
}

static bool suits_arguments(const st_expression *expression, const st_arguments *arguments,
                            int64_t count) {
  const st_shape *shape = &arguments->inputs[0]->shape;
  for (int i = 0; i < expression->input_count; i++)
    if (!is_plain(arguments->inputs[i], shape)) return false;
  for (int i = 0; i < expression->output_count; i++) {
    const st_tensor *out = out_at(arguments, i);
    if (!out) continue;
    if (!suits_as_out(out, expression->outputs[i].dtype, shape) || out->storage->before_access)
      return false;
    for (int other = 0; other < i; other++)
      if (out_at(arguments, other) && !are_apart(out, out_at(arguments, other), count))
        return false;
    for (int k = 0; k < expression->input_count; k++)
      if (!are_apart(out, arguments->inputs[k], count) &&
          (expression->output_count > 1 || !st_same_elements(out, arguments->inputs[k])))
        return false;
  }
  return true;
}

static st_status run_shortcut(st_engine *engine, const st_expression *expression,
                              const st_shortcut *shortcut, const st_arguments *arguments,
                              st_tensor *results) {
  st_element scalars[ST_ROUTINE_NODES];
  ST_TRY(
      st_convert_scalars(engine, expression, shortcut->scalars, shortcut->scalar_count, scalars));
  const st_shape *shape = &arguments->inputs[0]->shape;
  char *operands[ST_ROUTINE_STEPS];
  int used = 0;
  for (; used < expression->output_count; used++) {
    const st_tensor *out = out_at(arguments, used);
    if (!out)
      ST_TRY(st_tensor_allocate(engine, expression->outputs[used].dtype, shape, &results[used]));
    operands[used] = st_tensor_data(out ? out : &results[used]);
  }
  for (int i = 0; i < shortcut->input_count; i++)
    operands[used++] = st_tensor_data(arguments->inputs[shortcut->inputs[i]]);
  int64_t count = st_shape_size(shape), bytes_each = 0;
  for (int i = 0; i < used; i++) bytes_each += shortcut->routine.sizes[i];
  st_note_traffic(engine, NULL, count * bytes_each);
  st_routine_run(&shortcut->routine, operands, scalars, count);
  return ST_OK;
}

st_status st_evaluate_again(st_engine *engine, const st_expression *expression,
                            st_shortcut *shortcut, const st_arguments *arguments,
                            st_tensor *results) {
  if (!shortcut->is_tried || shortcut->arch != engine->arch) {
    shortcut->is_tried = true;
    shortcut->arch = engine->arch;
    shortcut->is_usable = make_shortcut(engine, expression, shortcut);
  }
  int64_t count = shortcut->is_usable ? st_tensor_size(arguments->inputs[0]) : 0;
  if (!is_small(engine, count, shortcut->routine.cost) || arguments->combine ||
      !suits_arguments(expression, arguments, count))
    return st_evaluate(engine, expression, arguments, results);
  for (int i = 0; i < expression->output_count; i++) {
    results[i].storage = NULL;
    results[i].chain = NULL;
  }
  st_status status = run_shortcut(engine, expression, shortcut, arguments, results);
  for (int i = 0; status != ST_OK && i < expression->output_count; i++)
    st_tensor_release(&results[i]);
  return status;
}
