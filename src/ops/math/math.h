/* Eager element-wise operations. */
#ifndef ST_OPS_MATH_MATH_H
#define ST_OPS_MATH_MATH_H

#include "ops/math/evaluate.h"

typedef struct {
  const st_tensor *tensor; /* NULL for a number */
  st_number number;
} st_operand;

typedef struct {
  st_dtype dtype; /* to compute in, or ST_NO_DTYPE */
  const st_tensor *out;
  st_operation combine;
} st_math_settings;

/* Adds an operand to an expression, and its tensor to that expression's `inputs`. */
st_term st_expression_operand(st_expression *expression, const st_operand *operand,
                              const st_tensor **inputs);

/* The evaluation of one operation, with the room for its arguments. */
typedef struct {
  st_evaluation evaluation;
  st_operation operation;
  st_dtype dtype;
  const st_operand *operands;
  const st_tensor *inputs[ST_MAX_ARITY], *out;
  st_number numbers[ST_MAX_ARITY];
} st_operation_call;

void st_build_operation(const st_evaluation *evaluation, st_expression *expression);

/* Fills `self`, and returns its evaluation. The operands must last as long as that is used. The
   arity is an argument so that a constant one unrolls the loop. */
ST_INLINE st_evaluation *st_begin_operation(st_operation_call *self, st_operation operation,
                                            int arity, const st_operand *operands,
                                            const st_math_settings *settings) {
  uint64_t name = 0;
  int input_count = 0, number_count = 0;
  for (int i = 0; i < arity; i++) {
    name <<= ST_TRAIT_BITS + 1;
    if (operands[i].tensor) {
      self->inputs[input_count++] = operands[i].tensor;
    } else {
      self->numbers[number_count++] = operands[i].number;
      name |= st_number_traits(operation, operands[i].number) << 1 | 1;
    }
  }
  name = name << 16 | (uint64_t)operation << 8 | settings->dtype;
  self->operation = operation;
  self->dtype = settings->dtype;
  self->operands = operands;
  self->out = settings->out;
  self->evaluation = (st_evaluation){.name = name << ST_NAME_SOURCE_BITS | ST_NAMED_BY_OPERATION,
                                     .build = st_build_operation,
                                     .input_count = input_count,
                                     .output_count = 1,
                                     .is_elementwise = true,
                                     .number_count = number_count,
                                     .numbers = self->numbers,
                                     .arguments = {self->inputs, settings->out ? &self->out : NULL,
                                                   settings->combine, NULL, NULL}};
  return &self->evaluation;
}

st_status st_apply(st_engine *engine, st_operation operation, const st_operand *operands,
                   const st_math_settings *settings, st_tensor *result);

#endif
