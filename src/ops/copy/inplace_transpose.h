/* The work behind ops/copy/inplace.h, on checked tensors that are dense and not empty. */
#ifndef ST_OPS_COPY_INPLACE_TRANSPOSE_H
#define ST_OPS_COPY_INPLACE_TRANSPOSE_H

#include "ops/common/result.h"

/* Transposes a matrix of cells, each of `cell` elements. ST_NO_MEMORY means that nothing has moved,
   so the call may be repeated. */
st_status st_transpose_cells(st_engine *engine, const st_tensor *matrix, int64_t rows,
                             int64_t columns, int64_t cell);

/* Transposes `count` squares, `step` apart, with rows `pitch` apart. Both are in elements. */
st_status st_transpose_squares(st_engine *engine, const st_tensor *matrix, int64_t side,
                               int64_t pitch, int64_t count, int64_t step);

#endif
