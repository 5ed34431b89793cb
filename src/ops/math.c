#include "ops/math.h"

#include "cpu/kernels.h"

st_term st_expression_operand(st_expression *expression, const st_operand *operand,
                              const st_tensor **inputs) {
  if (!operand->tensor) return st_expression_number(expression, operand->number);
  inputs[expression->input_count] = operand->tensor;
  return st_expression_input(expression, operand->tensor->dtype);
}

st_status st_apply(st_engine *engine, st_operation operation, const st_operand *operands,
                   const st_math_settings *settings, st_tensor *result) {
  st_expression expression;
  st_expression_begin(&expression, engine);
  const st_tensor *inputs[ST_MAX_ARITY];
  st_term terms[ST_MAX_ARITY];
  for (int i = 0; i < st_operations[operation].arity; i++)
    terms[i] = st_expression_operand(&expression, &operands[i], inputs);
  st_expression_store(&expression,
                      st_expression_apply(&expression, operation, terms, settings->dtype));
  st_arguments arguments = {.inputs = inputs, .outs = &settings->out, .combine = settings->combine};
  return st_evaluate(engine, &expression, &arguments, result);
}

st_dtype st_direct_dtype(st_operation operation, st_dtype dtype) {
  st_form form = st_operations[operation].form;
  if (!st_has_kernel(operation, dtype) || form == ST_FORM_CHOICE) return ST_NO_DTYPE;
  return form == ST_FORM_TEST ? ST_BOOL : dtype;
}

bool st_direct_takes(st_operation operation, st_dtype dtype, st_number number) {
  if (st_is_float(dtype)) return true;
  bool needs_sign_check = operation == ST_OP_IDIV || operation == ST_OP_MOD ||
                          operation == ST_OP_SHL || operation == ST_OP_SHR;
  return number.kind <= st_dtype_kind(dtype) && st_number_fits(number, dtype) &&
         (number.integer > 0 || !needs_sign_check);
}

st_status st_apply_directly(st_engine *engine, st_operation operation, const st_operand *operands,
                            const st_tensor *model, void *out) {
  _Alignas(ST_MAX_PACKET_BYTES) char packets[ST_MAX_ARITY][ST_MAX_PACKET_BYTES];
  const void *in[ST_MAX_ARITY] = {0};
  unsigned uniform = 0;
  st_dtype dtype = model->dtype;
  int64_t count = st_tensor_size(model),
          bytes_each = st_itemsize(st_direct_dtype(operation, dtype));
  for (int i = 0; i < st_operations[operation].arity; i++) {
    if (operands[i].tensor) {
      ST_TRY(st_tensor_check(engine, operands[i].tensor));
      in[i] = st_tensor_data(operands[i].tensor);
      bytes_each += st_itemsize(dtype);
      continue;
    }
    st_element_store(dtype, packets[i], operands[i].number);
    st_splat(packets[i], packets[i], st_itemsize(dtype));
    in[i] = packets[i];
    uniform |= 1U << i;
  }
  st_note_traffic(engine, NULL, count * bytes_each);
  st_math_for(engine->arch, dtype)->operations[operation](count, out, in, uniform);
  return ST_OK;
}
