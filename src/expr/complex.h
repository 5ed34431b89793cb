/* Rewrites operations on complex dtypes into the few that have complex kernels, and real operations
   on the parts. So each runs on packets and devices, and fuses, with no code in any back end. */
#ifndef ST_EXPR_COMPLEX_H
#define ST_EXPR_COMPLEX_H

#include "expr/expression.h"

/* Computes in the complex `dtype`, or refuses an operation that has no complex form. */
st_term st_rewrite_complex(st_expression *expression, st_operation operation,
                           const st_term *operands, st_dtype dtype);

#endif
