/* A replay folds nothing. So where a pass with slices has totals, a stand-in for its root stores
   the terms of each tile, and the tile's totals are then folded from those. */
#ifndef ST_EXPR_PIPELINE_TERM_STAGE_H
#define ST_EXPR_PIPELINE_TERM_STAGE_H

#include "expr/pipeline/stage.h"

/* Its outputs are the root's stored ones, and then any other terms, which are in no graph. */
typedef struct {
  st_stage stage;
  int stored_count;
  uint8_t terms_of[ST_MAX_OUTPUTS]; /* for each total of the root: an output of the stage */
} st_term_stage;

/* Returns NULL if memory has run out. The stage lives in the graph's arena. */
st_term_stage *st_new_term_stage(st_graph *graph, const st_stage *root);

#endif
