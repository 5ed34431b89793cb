/* Sorts lines. A short line is sorted by one thread, and a long one by all threads together. */
#include "backend/cpu/sort/order.h"
#include "core/parallel.h"

/* Short lines are turned into keys and back together, about this many elements at a time. */
enum { BATCH = 1024 };

typedef struct {
  const st_lines *lines;
  st_sorter sorter;
  st_records result;
  int64_t line; /* the long one at hand */
  atomic_bool has_negative_zero;
} sorting;

static st_records result_at(const sorting *self, int64_t line, int64_t first) {
  return st_records_from(self->result, line * self->lines->length + first, self->sorter.size);
}

static void number(const sorting *self, int64_t line, int64_t first, int64_t end) {
  int64_t *positions = result_at(self, line, 0).positions;
  for (int64_t i = first; positions && i < end; i++) positions[i] = i + 1;
}

/* Returns whether a negative zero was among the values. `end` may lie in a later line. */
static bool encode(const sorting *self, int64_t line, int64_t first, int64_t end) {
  return self->sorter.kernels
      ->encode(result_at(self, line, first).keys, st_line_at(self->lines, line, first), end - first,
               self->lines->ordering)
      .has_negative_zero;
}

static void decode(const sorting *self, int64_t line, int64_t first, int64_t end) {
  char *keys = result_at(self, line, first).keys;
  self->sorter.kernels->decode(keys, keys, end - first, self->lines->ordering);
}

/* Decoding makes every zero positive, so this puts the original zeros back, in their order. */
static void restore_zeros(const sorting *self, const st_worker *worker, int64_t line) {
  int64_t size = self->sorter.size, length = self->lines->length;
  const char *source = st_line_at(self->lines, line, 0);
  char *sorted = result_at(self, line, 0).keys;
  uint64_t magnitude = UINT64_MAX >> (65 - 8 * size);
  for (int64_t from = 0, to = 0; from < length && to < length;) {
    if ((from + to + 1) % ST_CACHED_KEYS == 0 && st_worker_stopped(worker)) return;
    if (st_key_at(sorted, to, size) != 0) {
      to++;
      continue;
    }
    uint64_t bits = st_key_at(source, from++, size);
    if ((bits & magnitude) == 0) st_set_key(sorted, to++, size, bits);
  }
}

static void sort_short_lines(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const sorting *self = context;
  int64_t length = self->lines->length;
  st_records spare = {worker->scratch,
                      self->result.positions ? (int64_t *)worker->scratch + length : NULL};
  for (int64_t start = first, batch = st_divide_up(BATCH, length); start < end; start += batch) {
    int64_t stop = st_min(start + batch, end);
    bool has_negative_zero = encode(self, start, 0, (stop - start) * length);
    for (int64_t line = start; line < stop; line++) {
      number(self, line, 0, length);
      st_sort_cached(self->sorter, result_at(self, line, 0), spare, length);
    }
    if (self->result.positions) continue;
    decode(self, start, 0, (stop - start) * length);
    for (int64_t line = start; has_negative_zero && line < stop; line++)
      restore_zeros(self, worker, line);
  }
}

static void encode_long(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  sorting *self = context;
  number(self, self->line, first, end);
  for (int64_t at = first; at < end; at += ST_CACHED_KEYS)
    if (encode(self, self->line, at, st_min(at + ST_CACHED_KEYS, end)))
      atomic_store(&self->has_negative_zero, true);
}

static void decode_long(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const sorting *self = context;
  decode(self, self->line, first, end);
}

static void restore_long(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)first, (void)end;
  const sorting *self = context;
  restore_zeros(self, worker, self->line);
}

static st_status sort_long_line(st_engine *engine, sorting *self, st_records spare) {
  int64_t length = self->lines->length;
  atomic_store(&self->has_negative_zero, false);
  st_work work = {.task = encode_long, .context = self, .items = length, .item_cost = 2};
  ST_TRY(st_parallel(engine, &work));
  ST_TRY(st_sort_records(engine, self->sorter, result_at(self, self->line, 0), spare, length));
  if (self->result.positions) return ST_OK;
  work.task = decode_long;
  ST_TRY(st_parallel(engine, &work));
  if (!atomic_load(&self->has_negative_zero)) return ST_OK;
  return st_parallel(engine, &(st_work){.task = restore_long, .context = self, .items = 1});
}

st_status st_sort_lines(st_engine *engine, const st_lines *lines, st_records result) {
  sorting self = {.lines = lines,
                  .sorter = st_sorter_for(engine->arch, lines->ordering.dtype),
                  .result = result};
  int64_t length = lines->length, spare_bytes = length * (result.positions ? 16 : self.sorter.size);
  if (length <= ST_CACHED_KEYS)
    return st_parallel(engine, &(st_work){.task = sort_short_lines,
                                          .context = &self,
                                          .items = lines->count,
                                          .item_cost = 24 * length,
                                          .scratch_bytes = spare_bytes});
  st_buffer room;
  ST_TRY(st_buffer_allocate(engine, spare_bytes, &room));
  st_records spare = {room.data, result.positions ? (int64_t *)room.data + length : NULL};
  st_status status = ST_OK;
  for (; status == ST_OK && self.line < lines->count; self.line++)
    status = sort_long_line(engine, &self, spare);
  st_buffer_free(&room);
  return status;
}

st_status st_cpu_sort(st_engine *engine, const st_sort_job *job) {
  const st_tensor *source = job->source;
  st_lines lines = {st_tensor_data(source),
                    st_tensor_size(source) / job->length,
                    job->length,
                    {source->dtype, job->descending}};
  st_records result = {job->values ? st_tensor_data(job->values) : NULL,
                       job->positions ? (int64_t *)st_tensor_data(job->positions) : NULL};
  if (job->values && job->positions) return st_top_of_lines(engine, &lines, job->kept, result);
  if (job->values) return st_sort_lines(engine, &lines, result);
  st_tensor keys;
  ST_TRY(st_tensor_allocate(engine, source->dtype, &source->shape, &keys));
  result.keys = st_tensor_data(&keys);
  st_status status = st_sort_lines(engine, &lines, result);
  st_tensor_release(&keys);
  return status;
}
