/* Contrast-limited adaptive histogram equalisation, with OpenCV's choices. */
#include <math.h>
#include <string.h>

#include "backend/cpu/histogram/count_kernels.h"
#include "backend/cpu/image/vision.h"
#include "core/parallel.h"

enum { BLOCK = 256, BAND = 64, TALLY_PITCH = ST_BYTE_VALUES + ST_CACHE_LINE / sizeof(uint32_t) };

typedef struct {
  const st_clahe_job *job;
  st_tally tally;
  int64_t size, levels, tiles[2];
  int64_t bands; /* in one cell, which is the rectangle between the centres of four tiles */
} equalising;

ST_INLINE uint32_t level_at(const char *levels, int64_t index, int64_t size) {
  return size == 1 ? ((const uint8_t *)levels)[index] : ((const uint16_t *)levels)[index];
}

/* Rounds with ties to even, in a way that compiles to packets everywhere. */
ST_INLINE void store_level(char *levels, int64_t index, float level, int64_t size) {
  const int32_t whole = (int32_t)(level + 0x1p23F - 0x1p23F);
  if (size == 1)
    ((uint8_t *)levels)[index] = (uint8_t)whole;
  else
    ((uint16_t *)levels)[index] = (uint16_t)whole;
}

static void count_tile(const equalising *self, const st_worker *worker, int64_t top, int64_t left,
                       uint32_t *counts) {
  const int64_t *lengths = self->job->picture->shape.lengths, *tile = self->job->tile_size;
  const int64_t size = self->size, pitch = size == 1 ? TALLY_PITCH : 0;
  const int64_t inside = st_clamp(lengths[1] - left, 0, tile[1]);
  memset(counts, 0, (size_t)st_max(self->levels, ST_TALLY_WAYS * pitch) * sizeof *counts);
  for (int64_t row = top; row < top + tile[0]; row++) {
    if ((row - top) % BAND == BAND - 1 && st_worker_stopped(worker)) return;
    const char *line = st_tensor_data(self->job->picture) +
                       st_border_index(ST_PAD_REFLECT, row, lengths[0]) * lengths[1] * size;
    if (inside > 0) self->tally(counts, pitch, line + left * size, inside);
    for (int64_t column = left + inside; column < left + tile[1]; column++)
      counts[level_at(line, st_border_index(ST_PAD_REFLECT, column, lengths[1]), size)]++;
  }
  for (int64_t way = 1; way < ST_TALLY_WAYS && pitch; way++)
    for (int64_t level = 0; level < ST_BYTE_VALUES; level++)
      counts[level] += counts[way * TALLY_PITCH + level];
}

/* What is clipped off is shared out evenly, and the remainder at even steps from the first level.
 */
static void make_table(const equalising *self, uint32_t *counts, char *table) {
  const int64_t levels = self->levels, *tile = self->job->tile_size;
  const int32_t limit = (int32_t)self->job->limit;
  int32_t excess = 0;
  for (int64_t level = 0; level < levels; level++) {
    const int32_t count = (int32_t)counts[level], kept = count < limit ? count : limit;
    excess += count - kept;
    counts[level] = (uint32_t)kept;
  }
  const int64_t share = excess / levels, rest = excess % levels, step = levels / st_max(rest, 1);
  for (int64_t i = 0; i < rest; i++) counts[i * step]++;
  const float scale = (float)(levels - 1) / (float)(tile[0] * tile[1]);
  for (int64_t level = 0, sum = 0; level < levels; level++) {
    sum += counts[level] + share;
    store_level(table, level, (float)sum * scale, self->size);
  }
}

static void make_tables(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const equalising *self = context;
  const int64_t *tile_size = self->job->tile_size;
  uint32_t *counts = (uint32_t *)worker->scratch;
  for (int64_t tile = first; tile < end; tile++) {
    count_tile(self, worker, tile / self->tiles[1] * tile_size[0],
               tile % self->tiles[1] * tile_size[1], counts);
    make_table(self, counts, st_tensor_data(self->job->tables) + tile * self->levels * self->size);
  }
}

/* Holds the levels that the four tiles of a cell give to some pixels of a row. For bytes, all four
   are in `upper`. Otherwise each word has a left and a right one. */
typedef struct {
  uint32_t upper[BLOCK], lower[BLOCK];
  float across[BLOCK];
} corners;

ST_INLINE void blend(char *restrict to, const corners *restrict block, float down, int64_t count,
                     int64_t size) {
  const int bits = 8 * (int)size, mask = (1 << bits) - 1;
  for (int64_t i = 0; i < count; i++) {
    const uint32_t upper = block->upper[i], lower = size == 1 ? upper >> 16 : block->lower[i];
    const float right = block->across[i], left = 1 - right;
    const float above =
        (float)(int)(upper & mask) * left + (float)(int)(upper >> bits & mask) * right;
    const float below =
        (float)(int)(lower & mask) * left + (float)(int)(lower >> bits & mask) * right;
    store_level(to, i, above * (1 - down) + below * down, size);
  }
}

/* Gives the weight of the later tile, for a place that counts from that tile's start. */
ST_INLINE float weight_at(int64_t place, int64_t tile_length) {
  return (float)place * (1 / (float)tile_length) + 0.5F;
}

static void blend_band(const equalising *self, const int64_t *cell, int64_t band) {
  const st_clahe_job *job = self->job;
  const int64_t *lengths = job->picture->shape.lengths, *tile = job->tile_size, size = self->size;
  const int64_t origin[] = {cell[0] * tile[0], cell[1] * tile[1]};
  const int64_t top = origin[0] - tile[0] / 2, left = origin[1] - tile[1] / 2;
  const int64_t bottom = st_min(top + st_min((band + 1) * BAND, tile[0]), lengths[0]);
  const int64_t right = st_min(left + tile[1], lengths[1]);
  const char *tables[4];
  for (int i = 0; i < 4; i++) {
    const int64_t row = st_clamp(cell[0] - 1 + i / 2, 0, self->tiles[0] - 1);
    const int64_t column = st_clamp(cell[1] - 1 + i % 2, 0, self->tiles[1] - 1);
    tables[i] = st_tensor_data(job->tables) + (row * self->tiles[1] + column) * self->levels * size;
  }
  uint32_t packed[ST_BYTE_VALUES];
  for (int level = 0; level < ST_BYTE_VALUES && size == 1; level++)
    packed[level] = level_at(tables[0], level, 1) | level_at(tables[1], level, 1) << 8 |
                    level_at(tables[2], level, 1) << 16 | level_at(tables[3], level, 1) << 24;
  corners block;
  for (int64_t column = st_max(left, 0); column < right; column += BLOCK) {
    const int64_t count = st_min(BLOCK, right - column);
    for (int64_t i = 0; i < count; i++)
      block.across[i] = weight_at(column + i - origin[1], tile[1]);
    for (int64_t row = st_max(top + band * BAND, 0); row < bottom; row++) {
      const int64_t start = (row * lengths[1] + column) * size;
      const char *from = st_tensor_data(job->picture) + start;
      const float down = weight_at(row - origin[0], tile[0]);
      if (size == 1) {
        for (int64_t i = 0; i < count; i++) block.upper[i] = packed[level_at(from, i, 1)];
        blend(st_tensor_data(job->result) + start, &block, down, count, 1);
        continue;
      }
      for (int64_t i = 0; i < count; i++) {
        const uint32_t level = level_at(from, i, 2);
        block.upper[i] = level_at(tables[0], level, 2) | level_at(tables[1], level, 2) << 16;
        block.lower[i] = level_at(tables[2], level, 2) | level_at(tables[3], level, 2) << 16;
      }
      blend(st_tensor_data(job->result) + start, &block, down, count, 2);
    }
  }
}

static void blend_bands(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const equalising *self = context;
  for (int64_t item = first; item < end; item++) {
    const int64_t cell = item / self->bands, across = self->tiles[1] + 1;
    blend_band(self, (int64_t[]){cell / across, cell % across}, item % self->bands);
  }
}

st_status st_cpu_clahe(st_engine *engine, const st_clahe_job *job) {
  const st_count_kernels *kernels = ST_FOR_ARCH(engine->arch, st_counts);
  const int64_t *shape = job->tables->shape.lengths, *tile = job->tile_size;
  const int64_t size = st_itemsize(job->picture->dtype), levels = shape[2];
  equalising self = {.job = job,
                     .tally = size == 1 ? kernels->tally_bytes : kernels->tally_pairs,
                     .size = size,
                     .levels = levels,
                     .tiles = {shape[0], shape[1]},
                     .bands = st_divide_up(tile[0], BAND)};
  const int64_t counters = st_max(levels, (int64_t)ST_TALLY_WAYS * TALLY_PITCH);
  ST_TRY(st_parallel(engine, &(st_work){.task = make_tables,
                                        .context = &self,
                                        .items = shape[0] * shape[1],
                                        .item_cost = 4 * (tile[0] * tile[1] + counters),
                                        .scratch_bytes = counters * (int64_t)sizeof(uint32_t)}));
  return st_parallel(
      engine, &(st_work){.task = blend_bands,
                         .context = &self,
                         .items = (shape[0] + 1) * (shape[1] + 1) * self.bands,
                         .item_cost = 8 * (st_min(tile[0], BAND) * tile[1] + ST_BYTE_VALUES)});
}
