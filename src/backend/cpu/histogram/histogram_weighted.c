/* Weighted histograms. The tiles are shared out among parts, whose number does not depend on the
   threads. Each part adds up in a table of its own, and the tables are then added in order. */
#include <string.h>

#include "backend/cpu/histogram/bin_reader.h"
#include "backend/cpu/histogram/count.h"
#include "core/parallel.h"

enum {
  MOST_PARTS = 64,
  LEAST_PART = 32 << 10, /* the fewest values in a part */
  VALUES_PER_BIN = 8,    /* A part needs this many values for each bin to pay for its table. */
  MOST_TABLE_BYTES = 32 << 20,
  SUMS_PER_LINE = ST_CACHE_LINE / sizeof(double),
};

typedef struct {
  st_bin_reader reader;
  st_kernel convert; /* converts weights to float64, or is NULL if they are float64 */
  int64_t tiles_per_part;
  double *tables;
  int64_t pitch;
} weighted_plan;

static void add_block(const weighted_plan *plan, double *sums, const void *values,
                      const void *weights, int64_t count) {
  uint32_t slots[ST_BIN_READER_BLOCK];
  double converted[ST_BIN_READER_BLOCK];
  st_bin_reader_locate(&plan->reader, values, count, slots);
  if (plan->convert) plan->convert(count, converted, &weights, 0);
  const double *weight = plan->convert ? converted : weights;
  for (int64_t i = 0; i < count; i++) sums[slots[i]] += weight[i];
}

static void add_tile(const weighted_plan *plan, double *sums, const st_tile *tile, char *scratch) {
  const st_loop_operand *operands = plan->reader.job->loop.operands;
  st_rows values = st_bin_reader_read(&plan->reader, tile, 0, scratch);
  st_rows weights = st_bin_reader_read(&plan->reader, tile, 1, scratch + ST_BIN_READER_TILE_BYTES);
  for (int64_t row = 0; row < values.rows; row++)
    for (int64_t first = 0; first < values.columns; first += ST_BIN_READER_BLOCK)
      add_block(plan, sums, values.data + row * values.pitch + first * operands[0].itemsize,
                weights.data + row * weights.pitch + first * operands[1].itemsize,
                st_min(ST_BIN_READER_BLOCK, values.columns - first));
}

static void fill_parts(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const weighted_plan *plan = context;
  const st_tiling *tiling = &plan->reader.tiling;
  for (int64_t part = first; part < end; part++) {
    double *sums = memset(plan->tables + part * plan->pitch, 0, (size_t)plan->pitch * sizeof *sums);
    int64_t number = part * plan->tiles_per_part;
    int64_t tiles = st_min(plan->tiles_per_part, tiling->count - number);
    st_tile tile;
    st_tile_seek(tiling, number, &tile);
    for (; tiles > 0 && !st_worker_stopped(worker); tiles--, st_tile_next(tiling, &tile))
      add_tile(plan, sums, &tile, worker->scratch);
  }
}

static void add_parts(const weighted_plan *plan, int64_t parts) {
  const st_histogram_job *job = plan->reader.job;
  double *sums = (double *)st_tensor_data(job->counts);
  for (int64_t part = 0; part < parts; part++)
    for (int64_t bin = 0; bin < job->binning->bins; bin++)
      sums[bin] += plan->tables[part * plan->pitch + bin];
}

st_status st_cpu_weighted_histogram(st_engine *engine, const st_histogram_job *job) {
  weighted_plan plan = {.pitch = st_round_up(job->binning->bins + 1, SUMS_PER_LINE)};
  st_bin_reader_begin(&plan.reader, job, engine->arch);
  if (job->weight_dtype != ST_FLOAT64)
    plan.convert = st_cast_for(engine->arch, job->weight_dtype, ST_FLOAT64);
  int64_t values = st_shape_size(&job->loop.shape), tiles = plan.reader.tiling.count;
  int64_t table_bytes = plan.pitch * (int64_t)sizeof(double);
  int64_t most = st_min(values / st_max(LEAST_PART, VALUES_PER_BIN * plan.pitch),
                        MOST_TABLE_BYTES / table_bytes);
  plan.tiles_per_part = st_divide_up(tiles, st_clamp(most, 1, MOST_PARTS));
  int64_t parts = st_divide_up(tiles, plan.tiles_per_part);
  st_buffer tables;
  ST_TRY(st_buffer_allocate(engine, parts * table_bytes, &tables));
  plan.tables = (double *)tables.data;
  st_work work = {.task = fill_parts,
                  .context = &plan,
                  .items = parts,
                  .item_cost = 4 * st_min(values / parts, INT32_MAX),
                  .scratch_bytes = 2 * ST_BIN_READER_TILE_BYTES};
  st_status status = st_parallel(engine, &work);
  if (status == ST_OK) add_parts(&plan, parts);
  st_buffer_free(&tables);
  return status;
}
