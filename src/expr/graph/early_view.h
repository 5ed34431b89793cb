/* Moves a view of element-wise math back to the operands of that math. Where those broadcast, each
   then gets the simplest reads: a window's weight becomes one number, and a short axis stops being
   the one that packets run along. */
#ifndef ST_EXPR_GRAPH_EARLY_VIEW_H
#define ST_EXPR_GRAPH_EARLY_VIEW_H

#include "expr/graph/graph.h"

/* Returns whether a value is math in which some tensor is broadcast. */
bool st_broadcasts(const st_value *value);

/* Returns whether a value is math on all pairs, such as the distances from points to centres: one
   tensor is broadcast along `axis`, and another, which is not, along a later axis. */
bool st_is_all_pairs(const st_value *value, int axis);

/* The same, where the second tensor is broadcast along an earlier axis. */
bool st_is_all_pairs_ending_in(const st_value *value, int axis);

/* Returns the innermost axis that is long enough for packets, or -1 if the axes after it are not
   short. */
int st_long_axis(const st_shape *shape);

/* Works as st_graph_view does. The time that it takes follows the value's weight. */
const st_value *st_view_early(st_graph *graph, const st_value *value, const st_shape *shape,
                              const st_index_map *map);

/* Returns an equal value. If that is math on all pairs with short last axes, it is a transposed
   view of math whose last axis is long. */
const st_value *st_with_long_rows(st_graph *graph, const st_value *value);

#endif
