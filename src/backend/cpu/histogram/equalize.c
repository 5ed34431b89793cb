/* Histogram equalisation. The bytes of one view pass through a table of levels into another, with
   no copy of either. */
#include <string.h>

#include "backend/cpu/histogram/count.h"
#include "backend/cpu/math/gather.h"
#include "core/parallel.h"

enum { TILE_BYTES = 16 << 10, TRANSPOSED_COLUMNS = 128 };

typedef struct {
  st_tiling tiling;
  const st_move_kernels *moves;
  const uint8_t *levels;
} lookup_plan;

/* Replaces each byte by its level, loading and storing eight at a time. `to` may be `from`. */
static void look_up_row(char *to, const char *from, int64_t count, const uint8_t *levels) {
  int64_t done = 0;
  for (; done + 8 <= count; done += 8) {
    uint64_t word, result = 0;
    memcpy(&word, from + done, sizeof word);
#pragma GCC unroll 8
    for (int shift = 0; shift < 64; shift += 8)
      result |= (uint64_t)levels[word >> shift & UINT8_MAX] << shift;
    memcpy(to + done, &result, sizeof result);
  }
  for (; done < count; done++) to[done] = (char)levels[(uint8_t)from[done]];
}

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
    look_up_row(to.data + row * to.row_step, from.data + row * from.row_step, tile->columns,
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
  lookup_plan plan = {.moves = st_moves_for(engine->arch), .levels = levels};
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
  int64_t first = 0, total = 0;
  for (int value = 0; value < ST_BYTE_VALUES; value++) {
    total += counts[value];
    if (first == 0) first = total;
    int64_t spread = size - first;
    levels[value] = (uint8_t)(spread ? (510 * (total - first) + spread) / (2 * spread) : value);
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
