/* Eager element-wise operations. */
#ifndef ST_OPS_MATH_H
#define ST_OPS_MATH_H

#include "ops/evaluate.h"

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

/* The dtype of the result if one kernel computes it from operands that all have `dtype`, else
   ST_NO_DTYPE. */
st_dtype st_direct_dtype(st_operation operation, st_dtype dtype);

/* Whether that kernel takes `number` as the given operand, with no promotion and no error. */
bool st_direct_takes(st_operation operation, st_dtype dtype, st_number number);

/* Runs that kernel into `out`, on such numbers and on contiguous CPU tensors of the dtype and shape
   of `model`. For a few elements, planning would take longer than the work. */
st_status st_apply_directly(st_engine *engine, st_operation operation, const st_operand *operands,
                            const st_tensor *model, void *out);

#endif
