/* Transposes squares by swapping each tile with its mirror image: in registers if the caches will
   hold its rows, or else through a padded buffer. */
#include "backend/cpu/copy/inplace.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/parallel.h"
#include "core/tiling.h"

enum { TILE_ROW_BYTES = 256, MOST_SIDE = 128, SHARED_FROM_BYTES = 3 << 20 };

typedef struct {
  const st_squares *squares;
  const st_move_kernels *moves;
  void (*swap)(const st_tile_swap *tiles); /* or NULL */
  bool is_direct;                          /* whether to try without the buffer */
  int64_t tile_side, tiles;                /* `tiles` along a side */
  int64_t pairs; /* in one square, counting each diagonal tile as a pair */
  int64_t buffer_pitch;
} square_plan;

/* A tile on or above a square's diagonal, and its mirror image. */
typedef struct {
  char *upper, *lower;
  int64_t height, width; /* of the upper one */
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
  char *corner = squares->storage->data + squares->offset + number / plan->pairs * squares->step;
  return (tile_pair){.upper = corner + top * squares->pitch + left * squares->itemsize,
                     .lower = corner + left * squares->pitch + top * squares->itemsize,
                     .height = st_min(plan->tile_side, squares->side - top),
                     .width = st_min(plan->tile_side, squares->side - left)};
}

static void put_back(const square_plan *plan, st_tile_swap *tiles) {
  if (!tiles->waiting) return;
  int64_t size = plan->squares->itemsize;
  plan->moves->move((st_grid){tiles->waiting, tiles->pitch, size},
                    (st_grid){tiles->buffer, tiles->buffer_pitch, size}, tiles->side, tiles->side,
                    size);
  tiles->waiting = NULL;
}

static void swap_by_moves(const square_plan *plan, tile_pair pair, char *buffer) {
  int64_t size = plan->squares->itemsize, pitch = plan->squares->pitch;
  st_grid upper = {pair.upper, pitch, size}, mirrored = {pair.lower, size, pitch};
  st_grid held = {buffer, plan->buffer_pitch, size};
  plan->moves->move(held, upper, pair.height, pair.width, size);
  if (pair.upper != pair.lower) plan->moves->move(upper, mirrored, pair.height, pair.width, size);
  plan->moves->move(mirrored, held, pair.height, pair.width, size);
}

static void swap_pairs(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const square_plan *plan = context;
  const st_squares *squares = plan->squares;
  st_tile_swap tiles = {.buffer = worker->scratch,
                        .side = plan->tile_side,
                        .pitch = squares->pitch,
                        .buffer_pitch = plan->buffer_pitch};
  tile_pair next = pair_at(plan, first);
  for (int64_t number = first; number < end; number++) {
    tile_pair pair = next;
    if (number + 1 < end) next = pair_at(plan, number + 1);
    if (plan->is_direct && plan->moves->swap(pair.upper, pair.lower, squares->pitch, pair.height,
                                             pair.width, squares->itemsize))
      continue;
    /* Only the last column of tiles is narrow, and only its last tile is low. */
    if (!plan->swap || pair.width < tiles.side) {
      put_back(plan, &tiles);
      swap_by_moves(plan, pair, tiles.buffer);
      continue;
    }
    tiles.upper = pair.upper;
    tiles.lower = pair.lower;
    tiles.next = next.width == tiles.side ? next.upper : NULL;
    plan->swap(&tiles);
    tiles.waiting = pair.upper == pair.lower ? NULL : pair.upper;
  }
  put_back(plan, &tiles);
}

st_status st_cpu_transpose_squares(st_engine *engine, const st_squares *squares) {
  int64_t size = squares->itemsize, bytes = squares->count * squares->side * squares->side * size;
  square_plan plan = {.squares = squares,
                      .moves = st_moves_for(engine->arch),
                      .swap = ST_FOR_ARCH(engine->arch, st_tile_swaps)->swap[size],
                      .is_direct = bytes <= ST_CACHE_BYTES && !st_crowds_cache(squares->pitch),
                      .tile_side = st_min(TILE_ROW_BYTES / size, MOST_SIDE)};
  /* Memory serves longer rows faster. For 2 bytes, the buffer would grow too large to gain. */
  if (bytes > ST_CACHE_BYTES / 2 && !plan.is_direct && size != 2) plan.tile_side *= 2;
  plan.buffer_pitch = st_padded_pitch(plan.tile_side * size);
  plan.tiles = st_divide_up(squares->side, plan.tile_side);
  plan.pairs = plan.tiles * (plan.tiles + 1) / 2;
  st_work work = {.task = swap_pairs,
                  .context = &plan,
                  .items = squares->count * plan.pairs,
                  .item_cost = st_divide_up(squares->side * squares->side * size / 4, plan.pairs),
                  .scratch_bytes = plan.tile_side * plan.buffer_pitch};
  work.most_workers =
      (int)st_clamp(st_scratch_allowance(bytes) / work.scratch_bytes, 1, ST_MAX_THREADS);
  /* In cache, threads with neighbouring tiles slow each other by more than they gain. */
  if (bytes <= (plan.is_direct ? SHARED_FROM_BYTES : ST_CACHE_BYTES)) work.most_workers = 1;
  return st_parallel(engine, &work);
}
