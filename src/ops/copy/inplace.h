/* Transposes that move a dense tensor's elements where they are. */
#ifndef ST_OPS_COPY_INPLACE_H
#define ST_OPS_COPY_INPLACE_H

#include "ops/common/result.h"

typedef enum { ST_TRANSPOSE, ST_TO_HALF_WIDTH, ST_TO_DOUBLE_WIDTH } st_rearrangement;

/* Takes `tensor` as a `rows` x `columns` matrix, and makes `result` a view in the new shape. */
st_status st_rearrange(st_engine *engine, st_rearrangement rearrangement, const st_tensor *tensor,
                       int64_t rows, int64_t columns, st_tensor *result);

/* Transposes the leading `side` x `side` block, whose rows are `pitch` elements apart. */
st_status st_transpose_square(st_engine *engine, const st_tensor *tensor, int64_t side,
                              int64_t pitch);

#endif
