#include "ops/math/math.h"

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
