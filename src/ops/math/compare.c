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
