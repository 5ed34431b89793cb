#include "core/tiling.h"

/* Returns the innermost axis other than `taken` that is not short, or else the longest one. */
static int long_axis(const st_shape *shape, int taken) {
  int best = -1;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    if (axis == taken) continue;
    if (shape->lengths[axis] >= ST_SHORT_ROW) return axis;
    if (best < 0 || shape->lengths[axis] > shape->lengths[best]) best = axis;
  }
  return best;
}

static int choose_row_axis(const st_loop *loop, int column_axis, int transposed) {
  const st_shape *shape = &loop->shape;
  int64_t columns = shape->lengths[column_axis];
  if (transposed >= 0 && shape->lengths[transposed] * columns >= 2 * (int64_t)ST_SHORT_ROW)
    return transposed;
  if (columns < ST_SHORT_ROW) return long_axis(shape, column_axis);
  /* Reduced rows add up in one row of totals, which stays in cache. */
  for (int axis = shape->ndim - 1; axis >= 0; axis--)
    if (st_has_axis(loop->reduced, axis) && !st_has_axis(loop->reduced, column_axis)) return axis;
  return column_axis == shape->ndim - 1 ? column_axis - 1 : shape->ndim - 1;
}

void st_tiling_begin(st_tiling *tiling, const st_loop *loop, bool needs_long_rows) {
  int ndim = loop->shape.ndim;
  tiling->loop = loop;
  tiling->column_axis = needs_long_rows ? long_axis(&loop->shape, -1) : ndim - 1;
  int transposed = ndim > 1 ? st_loop_transposed_axis(loop, tiling->column_axis) : -1;
  tiling->row_axis = choose_row_axis(loop, tiling->column_axis, transposed);
  tiling->is_transposed = transposed >= 0;
  int placed = 0;
  for (int reduced = 0; reduced <= 1; reduced++)
    for (int axis = 0; axis < ndim; axis++)
      if (st_has_axis(loop->reduced, axis) == reduced) tiling->order[placed++] = axis;
}

void st_tiling_use_many_rows(st_tiling *tiling) {
  tiling->row_axis = long_axis(&tiling->loop->shape, tiling->column_axis);
}

void st_tiling_go_down_first(st_tiling *tiling) {
  if (tiling->row_axis < 0) return;
  int placed = 0;
  for (int axis = 0; axis < tiling->loop->shape.ndim; axis++)
    if (axis != tiling->row_axis) tiling->order[placed++] = axis;
  tiling->order[placed] = tiling->row_axis;
}

static int64_t step_along(const st_tiling *tiling, int axis) {
  if (axis == tiling->column_axis) return tiling->columns;
  return axis == tiling->row_axis ? tiling->rows : 1;
}

static int64_t tiles_along(const st_tiling *tiling, int axis) {
  int64_t length = tiling->loop->shape.lengths[axis], step = step_along(tiling, axis);
  return step >= length ? 1 : st_divide_up(length, step);
}

/* Returns a length of at most `most`. A cut length is whole cache lines for any dtype, if it can
   be. */
static int64_t cut_length(int64_t length, int64_t most) {
  if (length <= most) return length;
  return most < ST_CACHE_LINE ? st_max(most, 1) : most - most % ST_CACHE_LINE;
}

void st_tiling_cut(st_tiling *tiling, int64_t elements, int64_t columns) {
  int64_t width = st_tiling_row_length(tiling), height = st_tiling_height(tiling);
  if (width * height <= elements) {
    st_tiling_resize(tiling, height, width);
    return;
  }
  columns = cut_length(width, st_max(st_min(columns, elements), elements / height));
  st_tiling_resize(tiling, cut_length(height, elements / columns), columns);
}

void st_tiling_resize(st_tiling *tiling, int64_t rows, int64_t columns) {
  const st_loop *loop = tiling->loop;
  tiling->rows = st_min(rows, st_tiling_height(tiling));
  tiling->columns = st_min(columns, st_tiling_row_length(tiling));
  tiling->count = tiling->per_group = 1;
  for (int axis = 0; axis < loop->shape.ndim; axis++) {
    int64_t tiles = tiles_along(tiling, axis);
    tiling->count *= tiles;
    if (st_has_axis(loop->reduced, axis)) tiling->per_group *= tiles;
  }
}

static int64_t extent_along(const st_tiling *tiling, const st_tile *tile, int axis) {
  if (axis < 0) return 1;
  return st_min(step_along(tiling, axis), tiling->loop->shape.lengths[axis] - tile->index[axis]);
}

static void measure(const st_tiling *tiling, st_tile *tile) {
  tile->rows = extent_along(tiling, tile, tiling->row_axis);
  tile->columns = extent_along(tiling, tile, tiling->column_axis);
}

void st_tile_seek(const st_tiling *tiling, int64_t number, st_tile *tile) {
  for (int i = tiling->loop->shape.ndim - 1; i >= 0; i--) {
    int axis = tiling->order[i];
    tile->index[axis] = 0;
    if (number == 0) continue;
    int64_t tiles = tiles_along(tiling, axis);
    tile->index[axis] = number % tiles * step_along(tiling, axis);
    number /= tiles;
  }
  measure(tiling, tile);
}

void st_tile_next(const st_tiling *tiling, st_tile *tile) {
  for (int i = tiling->loop->shape.ndim - 1; i >= 0; i--) {
    int axis = tiling->order[i];
    tile->index[axis] += extent_along(tiling, tile, axis);
    if (tile->index[axis] < tiling->loop->shape.lengths[axis]) break;
    tile->index[axis] = 0;
  }
  measure(tiling, tile);
}
