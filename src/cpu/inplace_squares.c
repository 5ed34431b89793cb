/* Transposes squares by swapping each tile with its mirror image, through two padded buffers. */
#include <string.h>

#include "core/parallel.h"
#include "cpu/inplace.h"
#include "cpu/kernels.h"

enum {
  TILE_ROW_BYTES = 256,
  MOST_TILE_SIDE = 128,
  LEAST_STRIP_ROWS = 8,
  PREFETCH_FROM_BYTES = 1 << 20,
};

typedef struct {
  const st_squares *squares;
  const st_move_kernels *moves;
  int64_t tile_side, tiles; /* `tiles` along a side */
  int64_t pairs;            /* in one square, counting each diagonal tile as a pair */
  int64_t strip;            /* the rows that are transposed together */
  int64_t buffer_pitch;
  bool prefetches;
} square_plan;

typedef struct {
  char *data;
  int64_t rows, columns;
} tile;

typedef struct {
  tile upper, lower;
} tile_pair;

/* Long rows of the triangle are joined with short ones, to make rows of `tiles` + 1 pairs. */
static tile_pair pair_at(const square_plan *plan, int64_t number) {
  const st_squares *squares = plan->squares;
  int64_t pair = number % plan->pairs, tiles = plan->tiles;
  int64_t row = pair / (tiles + 1), column = row + pair % (tiles + 1);
  if (column >= tiles) {
    row = tiles - 1 - row;
    column += row - tiles;
  }
  int64_t top = row * plan->tile_side, left = column * plan->tile_side;
  int64_t height = st_min(plan->tile_side, squares->side - top);
  int64_t width = st_min(plan->tile_side, squares->side - left);
  char *corner = squares->storage->data + squares->offset + number / plan->pairs * squares->step;
  return (tile_pair){{corner + top * squares->pitch + left * squares->itemsize, height, width},
                     {corner + left * squares->pitch + top * squares->itemsize, width, height}};
}

static void prefetch_rows(const square_plan *plan, tile part, int64_t first, int64_t end) {
  if (!plan->prefetches) return;
  for (int64_t row = first; row < st_min(end, part.rows); row++)
    st_prefetch_bytes(part.data + row * plan->squares->pitch,
                      part.columns * plan->squares->itemsize);
}

/* Reads the strip of rows from `first` on into those columns of `buffer`. */
static void read_strip(const square_plan *plan, char *buffer, tile from, int64_t first) {
  int64_t size = plan->squares->itemsize, pitch = plan->squares->pitch;
  plan->moves->move((st_grid){buffer + first * size, plan->buffer_pitch, size},
                    (st_grid){from.data + first * pitch, size, pitch}, from.columns,
                    st_min(plan->strip, from.rows - first), size);
}

/* For every two rows, it also asks for one row of `next`, whose rows count from `next_row`. */
static void write_rows(const square_plan *plan, tile to, const char *buffer, int64_t first,
                       int64_t end, tile next, int64_t next_row) {
  for (int64_t row = first; row < st_min(end, to.rows); row++) {
    memcpy(to.data + row * plan->squares->pitch, buffer + row * plan->buffer_pitch,
           (size_t)(to.columns * plan->squares->itemsize));
    if (row % 2 == 0) prefetch_rows(plan, next, next_row + row / 2, next_row + row / 2 + 1);
  }
}

/* A pitch that is a power of two lets the caches keep few rows, so each strip of the lower tile is
   written as soon as it is read. The processor cannot foresee such short rows, and asking for them
   evenly throughout keeps memory busy. */
static void swap_pair(const square_plan *plan, tile_pair pair, tile next, char *scratch) {
  char *for_lower = scratch, *for_upper = scratch + plan->tile_side * plan->buffer_pitch;
  int64_t strip = plan->strip;
  bool is_diagonal = pair.upper.data == pair.lower.data;
  for (int64_t row = 0; row < pair.upper.rows; row += strip) {
    prefetch_rows(plan, pair.lower, row, row + strip);
    read_strip(plan, for_lower, pair.upper, row);
  }
  for (int64_t row = 0; row < pair.lower.rows; row += strip) {
    if (!is_diagonal) read_strip(plan, for_upper, pair.lower, row);
    write_rows(plan, pair.lower, for_lower, row, row + strip, next, 0);
  }
  if (!is_diagonal)
    write_rows(plan, pair.upper, for_upper, 0, pair.upper.rows, next, plan->tile_side / 2);
}

static void swap_pairs(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const square_plan *plan = context;
  tile_pair next = pair_at(plan, first);
  for (int64_t number = first; number < end; number++) {
    tile_pair pair = next;
    next = number + 1 < end ? pair_at(plan, number + 1) : (tile_pair){0};
    swap_pair(plan, pair, next.upper, worker->scratch);
  }
}

st_status st_cpu_transpose_squares(st_engine *engine, const st_squares *squares) {
  int64_t size = squares->itemsize, bytes = squares->count * squares->side * squares->side * size;
  square_plan plan = {.squares = squares, .moves = st_moves_for(engine->arch)};
  plan.tile_side = st_min(st_min(TILE_ROW_BYTES / size, MOST_TILE_SIDE), squares->side);
  plan.strip = st_max(ST_MAX_PACKET_BYTES / size, LEAST_STRIP_ROWS);
  plan.tiles = st_divide_up(squares->side, plan.tile_side);
  plan.pairs = plan.tiles * (plan.tiles + 1) / 2;
  /* An odd number of lines, so that a column of the buffer spreads over the cache's sets. */
  plan.buffer_pitch = (st_divide_up(plan.tile_side * size, ST_CACHE_LINE) | 1) * ST_CACHE_LINE;
  plan.prefetches = bytes >= PREFETCH_FROM_BYTES;
  st_work work = {.task = swap_pairs,
                  .context = &plan,
                  .items = squares->count * plan.pairs,
                  .item_cost = plan.tile_side * plan.tile_side * size / 2 + 1,
                  .scratch_bytes = 2 * plan.tile_side * plan.buffer_pitch};
  work.most_workers =
      (int)st_clamp(st_scratch_allowance(bytes) / work.scratch_bytes, 1, ST_MAX_THREADS);
  return st_parallel(engine, &work);
}
