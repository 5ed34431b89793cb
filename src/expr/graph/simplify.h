/* Rewrites a traced graph into the one that is cut into stages. */
#ifndef ST_EXPR_GRAPH_SIMPLIFY_H
#define ST_EXPR_GRAPH_SIMPLIFY_H

#include "expr/graph/graph.h"

/* Fills the empty graph `simple` with what the results of `traced` need, for inputs of `shapes`.
   Those may differ from the traced ones if the graph has only math and folds.

   The new graph has no folds but totals, and no spreads. Short reductions are unrolled, and each
   tensor result is a value of its own that is computed into new memory. `has_tiles` says whether
   its stages can run tile by tile, as they do on the CPU. */
st_status st_simplify(const st_graph *traced, const st_shape *const *shapes, bool has_tiles,
                      st_graph *simple);

/* Returns whether a padded value is computed like any other. If not, it is a chained view of its
   source, which has to be stored. */
bool st_is_computed_pad(const st_value *value, bool has_tiles);

#endif
