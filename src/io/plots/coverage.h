/* Finds the segments of a tangled line that are worth drawing. */
#ifndef ST_IO_PLOTS_COVERAGE_H
#define ST_IO_PLOTS_COVERAGE_H

#include "core/tensor.h"

/* Draws a line on a grid of cells, and sets each point's flag in `is_new` to whether the segment
   that ends there covers a cell that no earlier one did. `points` is N x 2 float64, in cells, and
   `is_new` holds N bools. Both are dense and on the CPU. A point off the grid leaves a gap. */
st_status st_find_new_segments(st_engine *engine, const st_tensor *points, int64_t columns,
                               int64_t rows, const st_tensor *is_new);

#endif
