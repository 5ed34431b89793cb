/* Adds one step of element-wise math to a simplified graph, in the quickest form that has the same
   bits. `model` is the traced step, and `operands` are the new forms of its own. */
#ifndef ST_EXPR_GRAPH_SIMPLIFY_MATH_H
#define ST_EXPR_GRAPH_SIMPLIFY_MATH_H

#include "expr/graph/graph.h"

const st_value *st_add_math(st_graph *graph, const st_value *model, const st_value *const *operands,
                            bool has_tiles);

/* The operands have one dtype. */
const st_value *st_add_quotient(st_graph *graph, const st_value *x, const st_value *y);

/* Moves math on one tensor in front of a reshape or a stack of planes, so that it joins the math
   that computes those. Often only bytes are then left to interleave. Returns NULL for other math.
 */
const st_value *st_add_before_arranging(st_graph *graph, const st_value *model,
                                        const st_value *const *operands);

#endif
