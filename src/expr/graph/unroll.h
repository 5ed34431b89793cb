/* Turns a reduction over channels or over a small window into math on shifted views, which fuses
   with the steps around it and runs on whole packets. */
#ifndef ST_EXPR_GRAPH_UNROLL_H
#define ST_EXPR_GRAPH_UNROLL_H

#include "expr/graph/graph.h"

/* Returns the totals of `value` along `axes`, in `shape`, which keeps or drops them. Returns NULL
   if a reduction's own kernels would be quicker. */
const st_value *st_unroll_fold(st_graph *graph, const st_value *value, st_operation fold,
                               st_axes axes, const st_shape *shape, bool has_tiles);

#endif
