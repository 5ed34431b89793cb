/* Cuts a planned loop into two-dimensional tiles, numbered so that threads can share them. */
#ifndef ST_CORE_TILING_H
#define ST_CORE_TILING_H

#include "core/loop.h"

/* Starting a row costs more than computing one that is shorter than this. */
enum { ST_SHORT_ROW = 32 };

typedef struct {
  const st_loop *loop;
  int column_axis;
  int row_axis; /* -1 in a loop of one axis */
  bool is_transposed;
  int64_t rows, columns; /* of a whole tile */
  int64_t count;
  int64_t per_group; /* tiles are numbered in groups of this many, which reduce to one place */
  int order[ST_MAX_NDIM];
} st_tiling;

typedef struct {
  int64_t index[ST_MAX_NDIM]; /* of its first element */
  int64_t rows, columns;
} st_tile;

/* Picks the axes. Columns run along the last, unless that is short and `needs_long_rows` is set. */
void st_tiling_begin(st_tiling *tiling, const st_loop *loop, bool needs_long_rows);

/* Lets rows run along an axis that is not short, if there is one, even if it is not the next. */
void st_tiling_use_many_rows(st_tiling *tiling);

/* Cuts tiles of at most `elements`, with rows of `columns` if the loop has enough of both. */
void st_tiling_cut(st_tiling *tiling, int64_t elements, int64_t columns);

/* Cuts tiles of exactly this size, or of the whole length where that is less. */
void st_tiling_resize(st_tiling *tiling, int64_t rows, int64_t columns);

/* Numbers the tiles down the rows first, and then across. The loop must not reduce. */
void st_tiling_go_down_first(st_tiling *tiling);

/* Counts the tiles again, for a loop of one kept axis whose length has changed since the cut. */
static inline void st_tiling_recount(st_tiling *tiling) {
  const st_shape *shape = &tiling->loop->shape;
  if (shape->ndim > 1) return;
  int64_t length = shape->lengths[0];
  tiling->count = length <= tiling->columns ? 1 : st_divide_up(length, tiling->columns);
}

static inline int64_t st_tiling_row_length(const st_tiling *tiling) {
  return tiling->loop->shape.lengths[tiling->column_axis];
}

static inline int64_t st_tiling_height(const st_tiling *tiling) {
  return tiling->row_axis < 0 ? 1 : tiling->loop->shape.lengths[tiling->row_axis];
}

static inline int64_t st_row_stride(const st_tiling *tiling, const st_loop_operand *operand) {
  return tiling->row_axis < 0 ? 0 : operand->strides[tiling->row_axis];
}

static inline int64_t st_column_stride(const st_tiling *tiling, const st_loop_operand *operand) {
  return operand->strides[tiling->column_axis];
}

/* Rounds up to an odd number of cache lines, so that rows of this pitch spread over the cache's
   sets. */
static inline int64_t st_padded_pitch(int64_t bytes) {
  return (st_divide_up(bytes, ST_CACHE_LINE) | 1) * ST_CACHE_LINE;
}

/* These move `tile` to the tile with a given number, and to the next one. */
void st_tile_seek(const st_tiling *tiling, int64_t number, st_tile *tile);
void st_tile_next(const st_tiling *tiling, st_tile *tile);

/* Returns where the tile starts in `operand`, in bytes. */
static inline int64_t st_tile_offset(const st_tiling *tiling, const st_tile *tile,
                                     const st_loop_operand *operand) {
  int64_t offset = operand->offset;
  for (int axis = 0; axis < tiling->loop->shape.ndim; axis++)
    offset += tile->index[axis] * operand->strides[axis];
  return offset;
}

#endif
