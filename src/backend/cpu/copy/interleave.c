/* Interleaves several tensors as the channels of one. Writing them one at a time would store single
   elements, and visit each line of the target once for each channel. */
#include "backend/cpu/math/gather.h"
#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"

enum { TILE_BYTES = 16 << 10 }; /* of the target, which stays in the first-level cache */

typedef struct {
  st_tiling tiling;
  const st_move_kernels *moves;
  int64_t plane_pitch; /* from one channel's staged tile to the next */
} interleaving;

/* A channel whose rows are not dense is first gathered into `scratch`. */
static void interleave_tile(const interleaving *self, const st_tile *tile, char *scratch) {
  const st_loop *loop = self->tiling.loop;
  const st_loop_operand *target = &loop->operands[0];
  const int64_t size = target->itemsize, channels = loop->count - 1;
  const st_grid to = st_patch_grid(target, st_patch_of(&self->tiling, tile, target));
  /* A tile of short rows that follow each other in the target is joined as one row. */
  const bool is_flat =
      tile->columns < ST_SHORT_ROW && to.row_step == tile->columns * to.column_step;
  st_grid planes[ST_MAX_OPERANDS];
  for (int64_t channel = 0; channel < channels; channel++) {
    const st_loop_operand *source = &loop->operands[1 + channel];
    st_patch patch = st_patch_of(&self->tiling, tile, source);
    if (!source->chain && patch.column_step == size && !is_flat) {
      planes[channel] = st_patch_grid(source, patch);
    } else {
      planes[channel] =
          (st_grid){scratch + channel * self->plane_pitch, tile->columns * size, size};
      st_gather(self->moves, planes[channel], source, patch);
    }
  }
  for (int64_t row = 0; row < (is_flat ? 1 : tile->rows); row++) {
    const char *rows[ST_MAX_OPERANDS];
    for (int64_t channel = 0; channel < channels; channel++)
      rows[channel] = planes[channel].data + row * planes[channel].row_step;
    self->moves->join(to.data + row * to.row_step, rows, channels,
                      is_flat ? tile->rows * tile->columns : tile->columns, size);
  }
}

static void interleave_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const interleaving *self = context;
  st_tile tile;
  st_tile_seek(&self->tiling, first, &tile);
  for (int64_t number = first; number < end; number++, st_tile_next(&self->tiling, &tile))
    interleave_tile(self, &tile, worker->scratch);
}

st_status st_cpu_interleave(st_engine *engine, const st_loop *loop) {
  const int64_t size = loop->operands[0].itemsize, channels = loop->count - 1;
  const int64_t most_pixels = st_max(TILE_BYTES / (channels * size), ST_CACHE_LINE);
  interleaving self = {.moves = st_moves_for(engine->arch)};
  st_tiling_begin(&self.tiling, loop, false);
  st_tiling_cut(&self.tiling, most_pixels, self.tiling.is_transposed ? ST_SHORT_ROW : most_pixels);
  const int64_t pixels = self.tiling.rows * self.tiling.columns;
  self.plane_pitch = st_padded_pitch(pixels * size);
  st_work work = {.task = interleave_tiles,
                  .context = &self,
                  .items = self.tiling.count,
                  .item_cost = pixels * channels * size / 2 + 1,
                  .scratch_bytes = channels * self.plane_pitch};
  return st_parallel(engine, &work);
}
