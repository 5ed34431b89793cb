/* Transposes squares by swapping each tile with its mirror image: in registers if the caches will
   hold its rows, or else through two padded buffers. */
#include "core/parallel.h"
#include "cpu/inplace.h"
#include "cpu/kernels.h"

enum { PREFETCH_FROM_BYTES = 1 << 20 };

typedef struct {
  const st_squares *squares;
  const st_tile_swapper *swapper;
  const st_move_kernels *direct; /* NULL if the buffers are needed */
  int64_t tile_side, tiles;      /* `tiles` along a side */
  int64_t pairs;                 /* in one square, counting each diagonal tile as a pair */
  bool prefetches;
} square_plan;

/* Long rows of the triangle are joined with short ones, to make rows of `tiles` + 1 pairs. */
static st_tile_pair pair_at(const square_plan *plan, int64_t number) {
  const st_squares *squares = plan->squares;
  int64_t pair = number % plan->pairs, tiles = plan->tiles;
  int64_t row = pair / (tiles + 1), column = row + pair % (tiles + 1);
  if (column >= tiles) {
    row = tiles - 1 - row;
    column += row - tiles;
  }
  int64_t top = row * plan->tile_side, left = column * plan->tile_side;
  char *corner = squares->storage->data + squares->offset + number / plan->pairs * squares->step;
  return (st_tile_pair){.upper = corner + top * squares->pitch + left * squares->itemsize,
                        .lower = corner + left * squares->pitch + top * squares->itemsize,
                        .height = st_min(plan->tile_side, squares->side - top),
                        .width = st_min(plan->tile_side, squares->side - left)};
}

static void swap_pairs(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const square_plan *plan = context;
  const st_squares *squares = plan->squares;
  st_tile_pair next = pair_at(plan, first);
  for (int64_t number = first; number < end; number++) {
    st_tile_pair pair = next;
    if (number + 1 < end) next = pair_at(plan, number + 1);
    if (plan->direct && plan->direct->swap(pair.upper, pair.lower, squares->pitch, pair.height,
                                           pair.width, squares->itemsize))
      continue;
    bool prefetches = plan->prefetches && next.width == plan->tile_side;
    plan->swapper->swap(&pair, prefetches ? next.upper : NULL, squares->pitch, squares->itemsize,
                        worker->scratch);
  }
}

st_status st_cpu_transpose_squares(st_engine *engine, const st_squares *squares) {
  int64_t size = squares->itemsize, bytes = squares->count * squares->side * squares->side * size;
  square_plan plan = {.squares = squares,
                      .swapper = ST_FOR_ARCH(engine->arch, st_tile_swaps),
                      .tile_side = st_swapped_side(size),
                      .prefetches = bytes >= PREFETCH_FROM_BYTES};
  if (bytes <= ST_CACHE_BYTES && !st_crowds_cache(squares->pitch))
    plan.direct = st_moves_for(engine->arch);
  plan.tiles = st_divide_up(squares->side, plan.tile_side);
  plan.pairs = plan.tiles * (plan.tiles + 1) / 2;
  st_work work = {.task = swap_pairs,
                  .context = &plan,
                  .items = squares->count * plan.pairs,
                  .item_cost = plan.tile_side * plan.tile_side * size / 2,
                  .scratch_bytes = 2 * plan.tile_side * st_swap_buffer_pitch(size)};
  work.most_workers =
      (int)st_clamp(st_scratch_allowance(bytes) / work.scratch_bytes, 1, ST_MAX_THREADS);
  return st_parallel(engine, &work);
}
