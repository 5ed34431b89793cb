/* Comparisons of whole tensors. */
#ifndef ST_OPS_MATH_COMPARE_H
#define ST_OPS_MATH_COMPARE_H

#include "ops/math/math.h"

typedef struct {
  double relative, absolute;
  bool equal_nan;
} st_tolerance;

/* Whether two operands have one shape and equal elements. */
st_status st_equal(st_engine *engine, const st_operand *operands, bool *answer);

/* Whether two operands, broadcast, differ by no more than absolute + relative * |second|. */
st_status st_allclose(st_engine *engine, const st_operand *operands, st_tolerance tolerance,
                      bool *answer);

#endif
