/* Histogram equalisation. The bytes of one view pass through a table of levels into another, with
   no copy of either. */
#include "backend/cpu/histogram/count.h"
#include "backend/cpu/index/select.h"
#include "backend/cpu/math/gather.h"
#include "core/parallel.h"

enum { TILE_BYTES = 16 << 10, TRANSPOSED_COLUMNS = 128 };

typedef struct {
  st_tiling tiling;
  const st_move_kernels *moves;
  const st_select_kernels *selects;
  const uint8_t *levels;
} lookup_plan;

static void look_up_tile(const lookup_plan *plan, const st_tile *tile, st_grid staging) {
  const st_loop_operand *target = &plan->tiling.loop->operands[0], *source = target + 1;
  st_patch patch = st_patch_of(&plan->tiling, tile, source);
  st_grid place = st_patch_grid(target, st_patch_of(&plan->tiling, tile, target));
  st_grid from = staging, to = place.column_step == 1 ? place : staging;
  if (source->chain || patch.column_step != 1)
    st_gather(plan->moves, staging, source, patch);
  else
    from = st_patch_grid(source, patch);
  for (int64_t row = 0; row < tile->rows; row++)
    plan->selects->translate((uint8_t *)to.data + row * to.row_step,
                             (const uint8_t *)from.data + row * from.row_step, tile->columns,
                             plan->levels);
  if (place.column_step != 1) plan->moves->move(place, staging, tile->rows, tile->columns, 1);
}

static void look_up_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const lookup_plan *plan = context;
  st_tile tile;
  st_tile_seek(&plan->tiling, first, &tile);
  for (; first < end; first++, st_tile_next(&plan->tiling, &tile))
    look_up_tile(plan, &tile, (st_grid){worker->scratch, tile.columns, 1});
}

static st_status look_up(st_engine *engine, const st_loop *loop, const uint8_t *levels) {
  lookup_plan plan = {.moves = st_moves_for(engine->arch),
                      .selects = ST_FOR_ARCH(engine->arch, st_selects),
                      .levels = levels};
  st_tiling *tiling = &plan.tiling;
  st_tiling_begin(tiling, loop, true);
  st_tiling_cut(tiling, TILE_BYTES, tiling->is_transposed ? TRANSPOSED_COLUMNS : TILE_BYTES);
  return st_parallel(engine, &(st_work){.task = look_up_tiles,
                                        .context = &plan,
                                        .items = tiling->count,
                                        .item_cost = 2 * tiling->rows * tiling->columns,
                                        .scratch_bytes = TILE_BYTES});
}

/* Gives each byte its level: the share of the image that is at or below it, not counting the lowest
   byte, scaled to 255 and rounded. The result fits in memory, so 510 times its size cannot
   overflow. */
static void find_levels(const int64_t *counts, int64_t size, uint8_t *levels) {
  int lowest = 0;
  while (lowest < UINT8_MAX && counts[lowest] == 0) levels[lowest++] = 0;
  const int64_t spread = size - counts[lowest], divisor = 2 * spread;
  levels[lowest] = (uint8_t)(spread ? 0 : lowest);
  /* A product gives each quotient, or one less, in a fraction of the time of a division. */
  const double reciprocal = spread ? (1 - 0x1p-40) / (double)divisor : 0;
  int64_t dividend = spread;
  for (int value = lowest + 1; value < ST_BYTE_VALUES; value++) {
    dividend += 510 * counts[value];
    int64_t level = (int64_t)((double)dividend * reciprocal);
    levels[value] = (uint8_t)(level + (dividend - level * divisor >= divisor));
  }
}

st_status st_cpu_equalize(st_engine *engine, const st_equalize_job *job) {
  int64_t counts[ST_BYTE_VALUES] = {0};
  st_storage header;
  st_tensor table = st_tensor_over(&header, counts, ST_INT64, &(st_shape){1, {ST_BYTE_VALUES}});
  job->counting->counts = &table;
  st_status status = st_cpu_count(engine, job->counting);
  job->counting->counts = NULL;
  if (status != ST_OK) return status;
  uint8_t levels[ST_BYTE_VALUES];
  find_levels(counts, st_shape_size(&job->loop->shape), levels);
  return look_up(engine, job->loop, levels);
}
