/* Integer math on bytes or bools is often asked for in int64, the dtype of a sum. Where the range
   of the values shows that narrower integers give the same result, this computes in those, and a
   packet then holds up to eight times as many. */
#ifndef ST_EXPR_GRAPH_NARROW_H
#define ST_EXPR_GRAPH_NARROW_H

#include "expr/graph/graph.h"

/* Returns the value of an operation as a cast of narrower math, or NULL if it has no such form. */
const st_value *st_narrow_map(st_graph *graph, const st_value *model,
                              const st_value *const *operands);

/* Returns the same elements in integers of up to 16 bits that hold a sum of `count` of them, or
   else `value`. */
const st_value *st_narrow_for_sum(st_graph *graph, const st_value *value, int64_t count);

#endif
