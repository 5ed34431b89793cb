#include "ops/math/compare.h"

#include "ops/reduce/reduce.h"

st_status st_equal(st_engine *engine, const st_operand *operands, bool *answer) {
  st_expression expression;
  st_expression_begin(&expression, engine);
  const st_tensor *inputs[2];
  st_term terms[2];
  st_shape shapes[2] = {{0}};
  for (int i = 0; i < 2; i++) {
    terms[i] = st_expression_operand(&expression, &operands[i], inputs);
    if (!operands[i].tensor) continue;
    ST_TRY(st_tensor_check(engine, operands[i].tensor));
    shapes[i] = operands[i].tensor->shape;
  }
  *answer = st_shape_equal(&shapes[0], &shapes[1]);
  if (!*answer) return ST_OK;
  return st_holds_everywhere(&expression, ST_APPLY(&expression, ST_OP_EQ, terms[0], terms[1]),
                             inputs, answer);
}

/* The distance between integers is found in uint64, so it is exact before it is rounded. */
static st_term integer_distance(st_expression *expression, st_term a, st_term b) {
  st_term x =
      st_expression_cast(expression, st_expression_cast(expression, a, ST_INT64), ST_UINT64);
  st_term y =
      st_expression_cast(expression, st_expression_cast(expression, b, ST_INT64), ST_UINT64);
  return ST_APPLY(expression, ST_OP_WHERE, ST_APPLY(expression, ST_OP_LT, a, b),
                  ST_APPLY(expression, ST_OP_SUB, y, x), ST_APPLY(expression, ST_OP_SUB, x, y));
}

/* Whether these are integers on a device without fp64, with a dtype that holds both. */
static bool are_integers_without_fp64(const st_operand *operands, st_term a, st_term b) {
  const st_tensor *tensor = operands[!operands[0].tensor].tensor;
  return tensor && tensor->storage && !st_device_has_float64(st_tensor_device(tensor)) &&
         !st_is_float(st_promote(a.dtype, b.dtype));
}

static st_term tolerance_at(st_expression *expression, st_term b, st_tolerance tolerance) {
  st_term bound = ST_APPLY(expression, ST_OP_MUL, ST_APPLY(expression, ST_OP_ABS, b),
                           st_expression_number(expression, st_real(tolerance.relative)));
  return ST_APPLY(expression, ST_OP_ADD, bound,
                  st_expression_number(expression, st_real(tolerance.absolute)));
}

st_status st_allclose(st_engine *engine, const st_operand *operands, st_tolerance tolerance,
                      bool *answer) {
  st_expression storage, *expression = &storage;
  st_expression_begin(expression, engine);
  const st_tensor *inputs[2];
  st_term a = st_expression_operand(expression, &operands[0], inputs);
  st_term b = st_expression_operand(expression, &operands[1], inputs);
  if (are_integers_without_fp64(operands, a, b)) {
    st_term distance =
        st_expression_cast(expression, integer_distance(expression, a, b), ST_FLOAT32);
    st_term bound =
        tolerance_at(expression, st_expression_cast(expression, b, ST_FLOAT32), tolerance);
    return st_holds_everywhere(expression, ST_APPLY(expression, ST_OP_LE, distance, bound), inputs,
                               answer);
  }
  st_dtype dtype = st_working_dtype(ST_APPLY(expression, ST_OP_DIV, a, b).dtype);
  a = st_expression_cast(expression, a, dtype);
  b = st_expression_cast(expression, b, dtype);
  st_term bound = tolerance_at(expression, b, tolerance);
  st_term distance = ST_APPLY(expression, ST_OP_ABS, ST_APPLY(expression, ST_OP_SUB, a, b));
  st_term close = ST_APPLY(expression, ST_OP_BAND, ST_APPLY(expression, ST_OP_LE, distance, bound),
                           ST_APPLY(expression, ST_OP_ISFINITE, b));
  close = ST_APPLY(expression, ST_OP_BOR, close, ST_APPLY(expression, ST_OP_EQ, a, b));
  if (tolerance.equal_nan) {
    st_term both_nan = ST_APPLY(expression, ST_OP_BAND, ST_APPLY(expression, ST_OP_ISNAN, a),
                                ST_APPLY(expression, ST_OP_ISNAN, b));
    close = ST_APPLY(expression, ST_OP_BOR, close, both_nan);
  }
  return st_holds_everywhere(expression, close, inputs, answer);
}
