/* Counts values into bins, in one of three ways. Values of 8 or 16 bits are tallied by their bit
   patterns, and the bin of each pattern is found once afterwards. Wider values are tallied by their
   slots. In both cases each worker has its own tables of counters, whose indices are called keys.
   If those tables would cost more than the values do, a single worker adds directly to the
   result. */
#include "backend/cpu/histogram/count.h"

#include <string.h>

#include "backend/cpu/histogram/bin_reader.h"
#include "core/parallel.h"

enum {
  /* A worker needs this many values for each key to pay for its tables. */
  VALUES_PER_KEY = 2,
  /* With more keys, ST_TALLY_WAYS tables would not fit in the L1 cache. */
  MOST_KEYS_IN_WAYS = 2048,
  /* Tables of more bytes than this are allocated, and count towards the memory limit. */
  MOST_SCRATCH_TABLES = 288 << 10,
  MOST_TABLE_BYTES = 256 << 20, /* for all workers together */
  COUNTERS_PER_LINE = ST_CACHE_LINE / sizeof(uint32_t),
  /* The tables are merged after this many tiles, before a counter can wrap. */
  TILES_PER_ROUND = UINT32_MAX / ST_BIN_READER_TILE_BYTES,
  KEYS_PER_POLL = 1024 * ST_BIN_READER_BLOCK,
};

typedef enum { BY_PATTERN, BY_SLOT, DIRECT } strategy;

typedef struct {
  st_bin_reader reader;
  st_work work;
  strategy strategy;
  st_tally tally;
  st_locating_tally locating_tally; /* or NULL */
  int64_t keys, pitch;              /* as for st_tally */
  int64_t table_bytes;              /* of one worker */
  st_buffer large_tables;
  int64_t first_tile;               /* of this round */
  uint32_t *tables[ST_MAX_THREADS]; /* NULL until that worker takes part in this round */
} count_plan;

/* Adds amounts[i], or 1 without `amounts`, to the bin of each slot. A value outside the bins adds 0
   to the first bin, since a branch on it could not be predicted. */
ST_INLINE void add_to_bins(const st_histogram_job *job, const uint32_t *slots,
                           const uint32_t *amounts, int64_t count) {
  void *counts = st_tensor_data(job->counts);
  const int64_t bins = job->binning->bins, repeats = job->repeats;
  const bool is_wide = job->counts->dtype != ST_UINT32;
  for (int64_t i = 0; i < count; i++) {
    int64_t inside = -(int64_t)(slots[i] < bins), bin = slots[i] & inside;
    int64_t amount = (amounts ? amounts[i] : 1) * repeats & inside;
    if (is_wide)
      ((uint64_t *)counts)[bin] += (uint64_t)amount;
    else
      ((uint32_t *)counts)[bin] += (uint32_t)amount;
  }
}

static uint32_t *tables_of(count_plan *plan, const st_worker *worker) {
  uint32_t **tables = &plan->tables[worker->index];
  if (*tables || plan->strategy == DIRECT) return *tables;
  char *room = plan->large_tables.data ? plan->large_tables.data + worker->index * plan->table_bytes
                                       : worker->scratch + ST_BIN_READER_TILE_BYTES;
  return *tables = memset(room, 0, (size_t)plan->table_bytes);
}

static void count_row(const count_plan *plan, uint32_t *tables, const char *values, int64_t count) {
  if (plan->strategy == BY_PATTERN) {
    plan->tally(tables, plan->pitch, values, count);
    return;
  }
  const st_histogram_job *job = plan->reader.job;
  _Alignas(ST_CACHE_LINE) uint32_t slots[ST_BIN_READER_BLOCK];
  for (int64_t first = 0; first < count; first += ST_BIN_READER_BLOCK) {
    int64_t block = st_min(ST_BIN_READER_BLOCK, count - first);
    const char *from = values + first * st_itemsize(job->dtype);
    if (plan->strategy == BY_SLOT && plan->locating_tally) {
      plan->locating_tally(job->binning, from, block, slots, tables, plan->pitch);
      continue;
    }
    st_bin_reader_locate(&plan->reader, from, block, slots);
    if (plan->strategy == BY_SLOT)
      plan->tally(tables, plan->pitch, slots, block);
    else
      add_to_bins(job, slots, NULL, block);
  }
}

static void count_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  count_plan *plan = context;
  const st_tiling *tiling = &plan->reader.tiling;
  uint32_t *tables = tables_of(plan, worker);
  st_tile tile;
  st_tile_seek(tiling, plan->first_tile + first, &tile);
  for (int64_t number = first; number < end; number++, st_tile_next(tiling, &tile)) {
    st_rows rows = st_bin_reader_read(&plan->reader, &tile, 0, worker->scratch);
    for (int64_t row = 0; row < rows.rows; row++)
      count_row(plan, tables, rows.data + row * rows.pitch, rows.columns);
  }
}

/* Sums the counters of `count` keys over all tables. Returns false if every sum is 0. */
static bool sum_tables(const count_plan *plan, int workers, int64_t first, int64_t count,
                       uint32_t *restrict sums) {
  memset(sums, 0, (size_t)count * sizeof *sums);
  for (int worker = 0; worker < workers; worker++) {
    if (!plan->tables[worker]) continue;
    for (int way = 0; way < (plan->pitch ? ST_TALLY_WAYS : 1); way++) {
      const uint32_t *table = plan->tables[worker] + way * plan->pitch + first;
      for (int64_t i = 0; i < count; i++) sums[i] += table[i];
    }
  }
  uint32_t any = 0;
  for (int64_t i = 0; i < count; i++) any |= sums[i];
  return any != 0;
}

static void locate_keys(const count_plan *plan, int64_t first, int64_t count, uint32_t *slots) {
  uint8_t bytes[ST_BIN_READER_BLOCK];
  uint16_t pairs[ST_BIN_READER_BLOCK];
  for (int64_t i = 0; i < count; i++) {
    slots[i] = (uint32_t)(first + i);
    pairs[i] = (uint16_t)slots[i];
    bytes[i] = (uint8_t)slots[i];
  }
  if (plan->strategy == BY_SLOT) return;
  st_bin_reader_locate(&plan->reader, plan->keys == ST_BYTE_VALUES ? (void *)bytes : pairs, count,
                       slots);
}

static st_status merge_tables(st_engine *engine, const count_plan *plan, int workers) {
  uint32_t sums[ST_BIN_READER_BLOCK], slots[ST_BIN_READER_BLOCK];
  for (int64_t first = 0; first < plan->keys; first += ST_BIN_READER_BLOCK) {
    if (first > 0 && first % KEYS_PER_POLL == 0) ST_TRY(st_poll(engine));
    int64_t count = st_min(ST_BIN_READER_BLOCK, plan->keys - first);
    if (!sum_tables(plan, workers, first, count, sums)) continue;
    locate_keys(plan, first, count, slots);
    add_to_bins(plan->reader.job, slots, sums, count);
  }
  return ST_OK;
}

static void count_directly(count_plan *plan) {
  plan->strategy = DIRECT;
  plan->keys = 0;
  plan->work.most_workers = 1;
}

static void choose_keys(count_plan *plan, const st_count_kernels *kernels, int64_t values) {
  const st_histogram_job *job = plan->reader.job;
  int64_t size = st_itemsize(job->dtype), patterns = size == 1 ? ST_BYTE_VALUES : 1 << 16;
  bool is_by_pattern = size <= 2 && values >= VALUES_PER_KEY * patterns;
  plan->strategy = is_by_pattern ? BY_PATTERN : BY_SLOT;
  plan->keys = is_by_pattern ? patterns : job->binning->bins + 1;
  plan->tally = !is_by_pattern ? kernels->tally_slots
                : size == 1    ? kernels->tally_bytes
                               : kernels->tally_pairs;
  bool is_by_position = plan->reader.locate == kernels->by_position[job->dtype];
  plan->locating_tally = is_by_position ? kernels->tally_by_position[job->dtype] : NULL;
  /* A table takes an odd number of cache lines, so that one key's counters fall in different sets
     of the cache. */
  int64_t lines = st_divide_up(plan->keys, COUNTERS_PER_LINE) | 1;
  bool has_ways = plan->keys <= MOST_KEYS_IN_WAYS;
  plan->pitch = has_ways ? lines * COUNTERS_PER_LINE : 0;
  plan->table_bytes = lines * ST_CACHE_LINE * (has_ways ? ST_TALLY_WAYS : 1);
}

/* Decides where the workers' tables go. Large tables only allow more threads, so if they cannot be
   allocated, one worker counts without them. */
static void place_tables(st_engine *engine, count_plan *plan, int64_t values) {
  st_work *work = &plan->work;
  int64_t affordable = st_min(values / (VALUES_PER_KEY * plan->keys),
                              st_min(MOST_TABLE_BYTES / plan->table_bytes, ST_MAX_THREADS));
  work->most_workers = (int)st_max(affordable, 1);
  int workers = st_work_workers(engine, work);
  if (affordable > 0 && plan->table_bytes <= MOST_SCRATCH_TABLES)
    work->scratch_bytes += plan->table_bytes;
  else if (workers == 1 ||
           st_buffer_allocate(engine, workers * plan->table_bytes, &plan->large_tables) != ST_OK)
    count_directly(plan);
  else
    work->most_workers = workers;
}

static st_status count_rounds(st_engine *engine, count_plan *plan) {
  int64_t tiles = plan->reader.tiling.count;
  for (plan->first_tile = 0; plan->first_tile < tiles; plan->first_tile += TILES_PER_ROUND) {
    plan->work.items = st_min(TILES_PER_ROUND, tiles - plan->first_tile);
    int workers = st_work_workers(engine, &plan->work);
    for (int worker = 0; worker < workers; worker++) plan->tables[worker] = NULL;
    ST_TRY(st_parallel(engine, &plan->work));
    ST_TRY(merge_tables(engine, plan, workers));
  }
  return ST_OK;
}

st_status st_cpu_count(st_engine *engine, const st_histogram_job *job) {
  count_plan plan;
  st_bin_reader_begin(&plan.reader, job, engine->arch);
  const st_tiling *tiling = &plan.reader.tiling;
  int64_t values = st_shape_size(&job->loop.shape);
  choose_keys(&plan, ST_FOR_ARCH(engine->arch, st_counts), values);
  int64_t cost = plan.strategy == BY_PATTERN ? 2 : 4;
  plan.work = (st_work){.task = count_tiles,
                        .context = &plan,
                        .items = tiling->count,
                        .item_cost = cost * tiling->rows * tiling->columns,
                        .scratch_bytes = ST_BIN_READER_TILE_BYTES};
  plan.large_tables = (st_buffer){0};
  place_tables(engine, &plan, values);
  st_status status = count_rounds(engine, &plan);
  st_buffer_free(&plan.large_tables);
  return status;
}

/* Integers are compared as floats, which have packet kernels, unless rounding could move a value
   across an edge. */
st_dtype st_cpu_threshold_dtype(st_dtype dtype, int64_t bins, bool are_edges_below_2_to_53) {
  /* With more bins, a float32 position is too often within the binning's margin of a threshold. */
  enum { MOST_FLOAT32_BINS = 1 << 18 };
  if (st_promote(dtype, ST_FLOAT32) == ST_FLOAT32 && bins <= MOST_FLOAT32_BINS) return ST_FLOAT32;
  bool is_exact = st_is_float(dtype) || st_itemsize(dtype) < 8 || are_edges_below_2_to_53;
  return is_exact ? ST_FLOAT64 : dtype;
}
