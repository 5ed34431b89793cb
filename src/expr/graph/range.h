/* Follows the range of whole numbers through a graph. */
#ifndef ST_EXPR_GRAPH_RANGE_H
#define ST_EXPR_GRAPH_RANGE_H

#include "expr/graph/graph.h"

bool st_is_known_range(st_range range);

/* Returns whether a dtype holds every whole number from `least` to `most`. */
bool st_holds_range(st_dtype dtype, int64_t least, int64_t most);

/* The result is known only if both ranges are, and the operation is one that this follows. */
st_range st_range_of_operation(st_operation operation, st_range x, st_range y);

/* These say whether a cast changes no element, and whether a pad adds none but zeros. */
bool st_is_exact_cast(const st_value *value);
bool st_pads_with_zeros(const st_value *pad);

/* Returns the range of a new value, from those of its operands. */
st_range st_find_range(const st_value *value);

#endif
