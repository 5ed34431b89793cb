#include "ops/math/math.h"

st_term st_expression_operand(st_expression *expression, const st_operand *operand,
                              const st_tensor **inputs) {
  if (!operand->tensor) return st_expression_number(expression, operand->number);
  inputs[expression->input_count] = operand->tensor;
  return st_expression_input(expression, operand->tensor->dtype);
}

void st_build_operation(const st_evaluation *evaluation, st_expression *expression) {
  const st_operation_call *self = (const st_operation_call *)evaluation;
  st_term terms[ST_MAX_ARITY];
  for (int i = 0; i < st_operations[self->operation].arity; i++) {
    const st_operand *operand = &self->operands[i];
    terms[i] = operand->tensor ? st_expression_input(expression, operand->tensor->dtype)
                               : st_expression_sample(expression, operand->number);
  }
  st_expression_store(expression,
                      st_expression_apply(expression, self->operation, terms, self->dtype));
}

st_status st_apply(st_engine *engine, st_operation operation, const st_operand *operands,
                   const st_math_settings *settings, st_tensor *result) {
  st_operation_call self;
  return st_run_evaluation(
      engine,
      st_begin_operation(&self, operation, st_operations[operation].arity, operands, settings),
      result);
}
