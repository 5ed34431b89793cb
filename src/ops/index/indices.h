/* What the selecting operations share. backend/index_job.h says what a table is. */
#ifndef ST_OPS_INDEX_INDICES_H
#define ST_OPS_INDEX_INDICES_H

#include "backend/index_job.h"
#include "expr/expression.h"

/* `count` neighbouring axes, from `first` on. */
typedef struct {
  int first, count;
} st_span;

/* Finds the first place in row-major order where `condition` holds, or INT64_MAX. The expression
   has no result yet, and its one input is `tensor`, which is not empty. */
st_status st_find_first(st_expression *expression, st_term condition, const st_tensor *tensor,
                        int64_t *place);

/* Gives the numbering of indices that count from 1, and refuses a tensor that holds no integers. */
st_status st_number_indices(st_engine *engine, const st_tensor *indices, int64_t length,
                            st_numbering *numbering);

/* Refuses the first of the contiguous `indices` that names no place along `axis`. */
st_status st_check_indices(st_engine *engine, const st_tensor *indices, st_numbering numbering,
                           int axis);

/* Refuses a mask whose shape is not that of the tensor's leading axes. */
st_status st_check_mask(st_engine *engine, const st_tensor *tensor, const st_tensor *mask);

/* Gives `shape` with the axes of `part` in place of `span`. The result still needs
   st_shape_check. */
st_status st_replace_axes(st_engine *engine, const st_shape *shape, st_span span,
                          const st_shape *part, st_shape *result);

#endif
