/* Transposes squares by swapping each tile with its mirror image, through two padded buffers. */
#include <string.h>

#include "core/parallel.h"
#include "cpu/inplace.h"
#include "cpu/kernels.h"

enum {
  TILE_ROW_BYTES = 256,
  MOST_TILE_SIDE = 128,
  PREFETCH_FROM_BYTES = 1 << 20,
};

typedef struct {
  const st_squares *squares;
  const st_move_kernels *moves;
  int64_t tile_side, tiles; /* `tiles` along a side */
  int64_t pairs;            /* in one square, counting each diagonal tile as a pair */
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

static void read_transposed(const square_plan *plan, char *buffer, tile from) {
  int64_t size = plan->squares->itemsize;
  plan->moves->move((st_grid){buffer, plan->buffer_pitch, size},
                    (st_grid){from.data, size, plan->squares->pitch}, from.columns, from.rows,
                    size);
}

/* Asks for the tile that comes `next` meanwhile, since the processor cannot foresee short rows. */
static void write_back(const square_plan *plan, tile to, const char *buffer, tile next) {
  int64_t size = plan->squares->itemsize, pitch = plan->squares->pitch;
  for (int64_t row = 0; row < to.rows; row++) {
    if (row < next.rows) st_prefetch_bytes(next.data + row * pitch, next.columns * size);
    memcpy(to.data + row * pitch, buffer + row * plan->buffer_pitch, (size_t)(to.columns * size));
  }
}

static void swap_pairs(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const square_plan *plan = context;
  char *for_lower = worker->scratch, *for_upper = for_lower + plan->tile_side * plan->buffer_pitch;
  for (int64_t number = first; number < end; number++) {
    tile_pair pair = pair_at(plan, number), next = {0};
    if (plan->prefetches && number + 1 < end) next = pair_at(plan, number + 1);
    bool is_diagonal = pair.upper.data == pair.lower.data;
    read_transposed(plan, for_lower, pair.upper);
    if (!is_diagonal) read_transposed(plan, for_upper, pair.lower);
    write_back(plan, pair.lower, for_lower, next.lower);
    if (!is_diagonal) write_back(plan, pair.upper, for_upper, next.upper);
  }
}

st_status st_cpu_transpose_squares(st_engine *engine, const st_squares *squares) {
  int64_t size = squares->itemsize, bytes = squares->count * squares->side * squares->side * size;
  square_plan plan = {.squares = squares, .moves = st_moves_for(engine->arch)};
  plan.tile_side = st_min(st_min(TILE_ROW_BYTES / size, MOST_TILE_SIDE), squares->side);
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
