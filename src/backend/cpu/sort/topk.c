/* Finds the first k of each line in sorted order. Candidates gather in a pool of at least 2k. Each
   time the pool is full it is sorted and cut back to k, and its last key becomes the bar that later
   candidates must beat. */
#include <string.h>

#include "backend/cpu/sort/order.h"
#include "core/parallel.h"

enum {
  BLOCK = 128,
  /* A sorting network takes as long for any smaller pool as for this one. */
  SMALLEST_POOL = 64,
  /* One thread sorts a pool of this size in a few milliseconds. A larger one is sorted by all
     threads together, so lines then take turns. */
  LARGEST_OWN_POOL = 4 * ST_CACHED_KEYS,
};

typedef struct {
  const st_lines *lines;
  st_sorter sorter;
  st_records result;
  int64_t k, capacity;
  char *room;         /* for each worker's pool, or NULL if pools fit in the workers' scratch */
  int64_t pool_bytes; /* with the spare records that its sort needs */
} search;

/* A pool belongs to a worker, or else is filled by the calling thread and has the engine. */
typedef struct {
  const st_worker *worker;
  st_engine *engine;
  st_records records, spare;
  int64_t count;
  bool has_bar;
  uint64_t bar;
} pool;

static st_status poll_host(const pool *best) {
  if (best->engine) return st_poll(best->engine);
  return st_worker_stopped(best->worker) ? ST_INTERRUPTED : ST_OK;
}

static st_status cut_back(const search *self, pool *best) {
  if (best->has_bar && best->count == self->k) return ST_OK;
  if (best->engine)
    ST_TRY(st_sort_records(best->engine, self->sorter, best->records, best->spare, best->count));
  else
    st_sort_cached(self->sorter, best->records, best->spare, best->count);
  best->count = self->k;
  best->bar = st_key_at(best->records.keys, best->count - 1, self->sorter.size);
  best->has_bar = true;
  return ST_OK;
}

/* Stores each of `count` keys after the pool's last, and keeps it only if it beats the bar. A
   branch would be mispredicted. The pool must have room for them all. */
ST_INLINE void append(int size, pool *best, const char *keys, int64_t first, int64_t count) {
  st_records records = best->records;
  int64_t filled = best->count;
  if (!best->has_bar) {
    memcpy(records.keys + filled * size, keys, (size_t)(count * size));
    for (int64_t i = 0; i < count; i++) records.positions[filled + i] = first + i + 1;
    best->count += count;
    return;
  }
  const uint64_t highest = best->bar - 1;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    uint64_t key = st_key_at(keys, i, size);
    st_set_key(records.keys, filled, size, key);
    records.positions[filled] = first + i + 1;
    filled += key <= highest;
  }
  best->count = filled;
}

/* Adds those of `count` keys that beat the bar. The first of them stands at `first` in its line. */
static st_status admit(const search *self, pool *best, const char *keys, int64_t first,
                       int64_t count) {
  int64_t size = self->sorter.size;
  if (best->has_bar && self->sorter.kernels->range(keys, count).low >= best->bar) return ST_OK;
  /* No key beats a bar of 0. */
  for (int64_t at = 0; at < count && !(best->has_bar && best->bar == 0);) {
    int64_t step = st_min(count - at, self->capacity - best->count);
    if (size == 4)
      append(4, best, keys + at * size, first + at, step);
    else
      append(8, best, keys + at * size, first + at, step);
    at += step;
    /* A pool that is nearly full would take keys in ever shorter steps. */
    if (self->capacity - best->count <= (self->capacity - self->k) / 4)
      ST_TRY(cut_back(self, best));
  }
  return ST_OK;
}

/* Keys lose the sign of 0 and the payload of NaN, so a line that `has_losses` gives those again. */
static st_status store_line(const search *self, const pool *best, int64_t line, bool has_losses) {
  int64_t size = self->sorter.size;
  uint64_t nan_key = UINT64_MAX >> (64 - 8 * size);
  const char *source = st_line_at(self->lines, line, 0);
  for (int64_t at = 0; at < self->k; at += ST_CACHED_KEYS) {
    if (at > 0) ST_TRY(poll_host(best));
    int64_t count = st_min(ST_CACHED_KEYS, self->k - at);
    int64_t first = line * self->k + at;
    st_records from = {best->records.keys + at * size, best->records.positions + at};
    st_records to = {self->result.keys + first * size, self->result.positions + first};
    self->sorter.kernels->decode(to.keys, from.keys, count, self->lines->ordering);
    for (int64_t i = 0; i < count; i++) to.positions[i] = from.positions[i];
    for (int64_t i = 0; has_losses && i < count; i++)
      if (st_key_at(to.keys, i, size) == 0 || st_key_at(from.keys, i, size) == nan_key)
        st_set_key(to.keys, i, size, st_key_at(source, to.positions[i] - 1, size));
  }
  return ST_OK;
}

/* `best` is an empty pool, which gets its records from `room`. */
static st_status search_line(const search *self, pool best, char *room, int64_t line) {
  int64_t length = self->lines->length, size = self->sorter.size, capacity = self->capacity;
  char *keys = room + 2 * capacity * (int64_t)sizeof(int64_t);
  best.records = (st_records){keys, (int64_t *)room};
  best.spare = (st_records){keys + capacity * size, (int64_t *)room + capacity};
  bool has_losses = false;
  for (int64_t at = 0; at < length; at += BLOCK) {
    if (at > 0 && at % ST_CACHED_KEYS == 0) ST_TRY(poll_host(&best));
    uint64_t block[BLOCK];
    int64_t count = st_min(BLOCK, length - at);
    st_key_losses losses = self->sorter.kernels->encode(block, st_line_at(self->lines, line, at),
                                                        count, self->lines->ordering);
    has_losses |= losses.nans > 0 || losses.has_negative_zero;
    ST_TRY(admit(self, &best, (const char *)block, at, count));
  }
  ST_TRY(cut_back(self, &best));
  return store_line(self, &best, line, has_losses);
}

static void search_lines(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const search *self = context;
  char *room = self->room ? self->room + worker->index * self->pool_bytes : worker->scratch;
  for (int64_t line = first; line < end; line++)
    if (search_line(self, (pool){.worker = worker}, room, line) != ST_OK) return;
}

st_status st_top_of_lines(st_engine *engine, const st_lines *lines, int64_t k, st_records result) {
  search self = {.lines = lines,
                 .sorter = st_sorter_for(engine->arch, lines->ordering.dtype),
                 .result = result,
                 .k = k,
                 .capacity = st_min(st_max(2 * k, SMALLEST_POOL), lines->length)};
  self.pool_bytes = 2 * self.capacity * ((int64_t)sizeof(int64_t) + self.sorter.size);
  st_work work = {.task = search_lines,
                  .context = &self,
                  .items = lines->count,
                  .item_cost = 2 * lines->length + 24 * self.capacity};
  if (self.capacity <= ST_CACHED_KEYS) {
    work.scratch_bytes = self.pool_bytes;
    return st_parallel(engine, &work);
  }
  bool is_shared = self.capacity > LARGEST_OWN_POOL;
  st_buffer room;
  ST_TRY(st_buffer_allocate(
      engine, (is_shared ? 1 : st_work_workers(engine, &work)) * self.pool_bytes, &room));
  self.room = room.data;
  st_status status = is_shared ? ST_OK : st_parallel(engine, &work);
  for (int64_t line = 0; is_shared && status == ST_OK && line < lines->count; line++)
    status = search_line(&self, (pool){.engine = engine}, room.data, line);
  st_buffer_free(&room);
  return status;
}
