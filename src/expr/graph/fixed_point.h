/* A stencil on bytes is usually written in floats. If its weights are short binary fractions, as
   those of Sobel's and the binomial kernels are, no step of it rounds. Integers of 16 bits then
   give the same bits, and a packet holds more of them. */
#ifndef ST_EXPR_GRAPH_FIXED_POINT_H
#define ST_EXPR_GRAPH_FIXED_POINT_H

#include "expr/graph/graph.h"

/* Rewrites the results of a simplified graph, so that they compute such stencils in integers. */
st_status st_use_fixed_point(st_graph *graph);

#endif
