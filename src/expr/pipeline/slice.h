/* A slice is a box of a pass's root that is one index thick along the slide axis. Away from the
   borders, each slice takes the work of the one before, moved along. So the work is recorded once
   and replayed, and each buffer is a ring of the few rows that its readers still need. A narrow
   slice then keeps all the rings in the first-level cache. */
#ifndef ST_EXPR_PIPELINE_SLICE_H
#define ST_EXPR_PIPELINE_SLICE_H

#include "expr/pipeline/region.h"

/* Finds how each member moves as the root moves along `axis`. Returns false unless they all move
   forward, each along one axis, and are element-wise. The root may fold that axis too. */
bool st_find_paces(st_pass *pass, int axis);

/* Returns how many more slices repeat the one that has these regions. */
int64_t st_count_repeats(const st_pass *pass, const st_region *regions);

/* Gives a pass that has its tile slices instead, if that would be quicker. A tile then has about
   as many elements as before, so its buffers still fit if the slices cannot be replayed.
   `tiled_work` is for each element of the root, and `scale` is 1 unless a spec shrinks the tiles.
 */
void st_try_slices(st_pass *pass, double tiled_work, double scale);

#endif
