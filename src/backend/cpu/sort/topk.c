/* The first few of each line in sorted order. Candidates gather in a small pool; each time that is
   full it is sorted and cut back, and its last key becomes the bar that later ones must beat. */
#include "backend/cpu/sort/order.h"
#include "core/parallel.h"

enum { BLOCK = 128 };

typedef struct {
  const st_lines *lines;
  st_sorter sorter;
  st_records result;
  int64_t k, capacity;
} search;

typedef struct {
  st_records records, spare;
  int64_t count;
  bool has_bar;
  uint64_t bar;
} pool;

static void cut_back(const search *self, pool *best) {
  st_sort_cached(self->sorter, best->records, best->spare, best->count);
  best->count = st_min(best->count, self->k);
  best->bar = st_key_at(best->records.keys, best->count - 1, self->sorter.size);
  best->has_bar = true;
}

static void admit(const search *self, pool *best, const void *keys, int64_t first, int64_t count) {
  int64_t size = self->sorter.size;
  if (best->has_bar && self->sorter.kernels->range(keys, count).low >= best->bar) return;
  for (int64_t i = 0; i < count; i++) {
    uint64_t key = st_key_at(keys, i, size);
    if (best->has_bar && key >= best->bar) continue;
    st_set_key(best->records.keys, best->count, size, key);
    best->records.positions[best->count++] = first + i + 1;
    if (best->count == self->capacity) cut_back(self, best);
  }
}

static void search_lines(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const search *self = context;
  int64_t length = self->lines->length, size = self->sorter.size, capacity = self->capacity;
  int64_t *room = (int64_t *)worker->scratch;
  for (int64_t line = first; line < end; line++) {
    pool best = {.records = {(char *)room, room + capacity},
                 .spare = {(char *)(room + 2 * capacity), room + 3 * capacity}};
    for (int64_t at = 0; at < length; at += BLOCK) {
      if (at > 0 && at % ST_CACHED_KEYS == 0 && st_worker_stopped(worker)) return;
      uint64_t keys[BLOCK];
      int64_t count = st_min(BLOCK, length - at);
      self->sorter.kernels->encode(keys, st_line_at(self->lines, line, at), count,
                                   self->lines->ordering);
      admit(self, &best, keys, at, count);
    }
    cut_back(self, &best);
    st_records to = {self->result.keys + line * self->k * size,
                     self->result.positions + line * self->k};
    for (int64_t i = 0; i < self->k; i++) {
      int64_t position = to.positions[i] = best.records.positions[i];
      st_set_key(to.keys, i, size, st_key_at(st_line_at(self->lines, line, 0), position - 1, size));
    }
  }
}

st_status st_cpu_topk(st_engine *engine, const st_lines *lines, int64_t k, st_records result) {
  search self = {lines, st_sorter_for(engine->arch, lines->ordering.dtype), result, k,
                 st_max(2 * k, ST_FEW_KEYS)};
  st_work work = {.task = search_lines,
                  .context = &self,
                  .items = lines->count,
                  .item_cost = 2 * lines->length + 24 * self.capacity,
                  .scratch_bytes = 4 * self.capacity * (int64_t)sizeof(int64_t)};
  return st_parallel(engine, &work);
}
