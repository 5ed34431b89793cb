/* The comparison of whole tensors. */
#ifndef ST_OPS_MATH_COMPARE_H
#define ST_OPS_MATH_COMPARE_H

#include "ops/math/math.h"

/* Finds whether two operands have one shape and equal elements. */
st_status st_equal(st_engine *engine, const st_operand *operands, bool *answer);

#endif
