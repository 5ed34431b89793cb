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

st_status st_apply(st_engine *engine, st_operation operation, const st_operand *operands,
                   const st_math_settings *settings, st_tensor *result);

#endif
