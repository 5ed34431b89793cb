/* Finds distinct values: by counting if the keys lie in a narrow range, and otherwise from the runs
   of equal keys in a sort. */
#include <string.h>

#include "backend/cpu/sort/order.h"

enum { BLOCK = 1024 };

typedef struct {
  st_records sorted;
  int64_t count;
  st_ordering ordering;
} sorted_line;

static st_status count_runs(st_engine *engine, const sorted_line *line, int64_t *count) {
  int64_t size = st_itemsize(line->ordering.dtype), found = 1;
  const char *keys = line->sorted.keys;
  for (int64_t at = 1; at < line->count; at += ST_CACHED_KEYS) {
    ST_TRY(st_poll(engine));
    for (int64_t i = at, end = st_min(at + ST_CACHED_KEYS, line->count); i < end; i++)
      found += st_key_at(keys, i, size) != st_key_at(keys, i - 1, size);
  }
  *count = found;
  return ST_OK;
}

/* Stores each run's value and length, and at each record's position the number of its run. */
static st_status list_runs(st_engine *engine, const sorted_line *line, char *values,
                           int64_t *lengths, int64_t *numbers) {
  int64_t size = st_itemsize(line->ordering.dtype), run = 0, start = 0;
  st_records sorted = line->sorted;
  uint64_t previous = st_key_at(sorted.keys, 0, size);
  for (int64_t at = 0; at < line->count; at += ST_CACHED_KEYS) {
    ST_TRY(st_poll(engine));
    int64_t first_run = run;
    for (int64_t i = at, end = st_min(at + ST_CACHED_KEYS, line->count); i < end; i++) {
      uint64_t key = st_key_at(sorted.keys, i, size);
      run += key != previous;
      start = key != previous ? i : start;
      previous = key;
      st_set_key(values, run, size, key);
      lengths[run] = i + 1 - start;
      numbers[sorted.positions[i] - 1] = run + 1;
    }
    /* A run that may go on is left as a key. */
    char *finished = values + first_run * size;
    int64_t count = run - first_run + (at + ST_CACHED_KEYS >= line->count);
    st_keys_for(engine->arch, size)->decode(finished, finished, count, line->ordering);
  }
  return ST_OK;
}

static st_status allocate_results(st_engine *engine, const st_unique_job *job, int64_t distinct) {
  st_shape shape = {1, {distinct}};
  ST_TRY(st_tensor_allocate(engine, job->source->dtype, &shape, job->values));
  ST_TRY(st_tensor_allocate(engine, ST_INT64, &shape, job->counts));
  return st_tensor_allocate(engine, ST_INT64, &job->source->shape, job->inverse);
}

static st_status find_runs(st_engine *engine, const st_unique_job *job, st_records records) {
  const st_tensor *source = job->source;
  sorted_line line = {records, st_tensor_size(source), {source->dtype, false}};
  ST_TRY(st_sort_lines(engine, &(st_lines){st_tensor_data(source), 1, line.count, line.ordering},
                       records));
  int64_t runs;
  ST_TRY(count_runs(engine, &line, &runs));
  ST_TRY(allocate_results(engine, job, runs));
  return list_runs(engine, &line, st_tensor_data(job->values),
                   (int64_t *)st_tensor_data(job->counts), (int64_t *)st_tensor_data(job->inverse));
}

/* Turns the source into `keys` and finds their range, but gives up once that is as wide as their
   count. */
static st_status encode_narrow(st_engine *engine, const st_tensor *source, char *keys,
                               st_key_range *range) {
  int64_t size = st_itemsize(source->dtype), total = st_tensor_size(source);
  const st_key_kernels *kernels = st_keys_for(engine->arch, size);
  *range = (st_key_range){UINT64_MAX, 0};
  for (int64_t at = 0; at < total; at += BLOCK) {
    if (at % ST_CACHED_KEYS == 0) ST_TRY(st_poll(engine));
    int64_t count = st_min(BLOCK, total - at);
    kernels->encode(keys + at * size, st_tensor_data(source) + at * size, count,
                    (st_ordering){source->dtype, false});
    *range = st_join_ranges(*range, kernels->range(keys + at * size, count));
    if (range->high - range->low >= (uint64_t)total) break;
  }
  return ST_OK;
}

/* Counts the keys in `table`, which has room for an entry for each key in their range. */
static st_status count_keys(st_engine *engine, const st_tensor *source, const char *keys,
                            st_key_range range, int64_t *table, int64_t *distinct) {
  int64_t size = st_itemsize(source->dtype), total = st_tensor_size(source), found = 0;
  for (int64_t at = 0, span = (int64_t)(range.high - range.low) + 1; at < span;
       at += ST_CACHED_KEYS) {
    ST_TRY(st_poll(engine));
    memset(table + at, 0, (size_t)st_min(ST_CACHED_KEYS, span - at) * sizeof *table);
  }
  for (int64_t at = 0; at < total; at += ST_CACHED_KEYS) {
    ST_TRY(st_poll(engine));
    for (int64_t i = at, end = st_min(at + ST_CACHED_KEYS, total); i < end; i++)
      found += table[st_key_at(keys, i, size) - range.low]++ == 0;
  }
  *distinct = found;
  return ST_OK;
}

/* Makes the results from the table of counts, whose entries become the numbers of their values. */
static st_status list_counted(st_engine *engine, const st_unique_job *job, const char *keys,
                              st_key_range range, int64_t *table) {
  st_dtype dtype = job->source->dtype;
  int64_t size = st_itemsize(dtype), total = st_tensor_size(job->source), found = 0;
  int64_t *counts = (int64_t *)st_tensor_data(job->counts);
  char *values = st_tensor_data(job->values);
  /* The last entry is never 0, so what is stored for an empty one is always replaced. */
  for (int64_t at = 0, span = (int64_t)(range.high - range.low) + 1; at < span;
       at += ST_CACHED_KEYS) {
    ST_TRY(st_poll(engine));
    int64_t before = found;
    for (int64_t i = at, end = st_min(at + ST_CACHED_KEYS, span); i < end; i++) {
      st_set_key(values, found, size, range.low + (uint64_t)i);
      counts[found] = table[i];
      table[i] = found += table[i] != 0;
    }
    char *finished = values + before * size;
    st_keys_for(engine->arch, size)
        ->decode(finished, finished, found - before, (st_ordering){dtype, false});
  }
  int64_t *inverse = (int64_t *)st_tensor_data(job->inverse);
  for (int64_t at = 0; at < total; at += ST_CACHED_KEYS) {
    ST_TRY(st_poll(engine));
    for (int64_t i = at, end = st_min(at + ST_CACHED_KEYS, total); i < end; i++)
      inverse[i] = table[st_key_at(keys, i, size) - range.low];
  }
  return ST_OK;
}

/* A narrow range is counted in the room that a sort would use for positions. */
static st_status find_distinct(st_engine *engine, const st_unique_job *job, st_records room) {
  st_key_range range;
  ST_TRY(encode_narrow(engine, job->source, room.keys, &range));
  if (range.high - range.low >= (uint64_t)st_tensor_size(job->source))
    return find_runs(engine, job, room);
  int64_t distinct;
  ST_TRY(count_keys(engine, job->source, room.keys, range, room.positions, &distinct));
  ST_TRY(allocate_results(engine, job, distinct));
  return list_counted(engine, job, room.keys, range, room.positions);
}

st_status st_cpu_unique(st_engine *engine, const st_unique_job *job) {
  st_tensor keys, positions;
  ST_TRY(st_tensor_allocate(engine, job->source->dtype, &job->source->shape, &keys));
  st_status status = st_tensor_allocate(engine, ST_INT64, &job->source->shape, &positions);
  if (status == ST_OK)
    status = find_distinct(
        engine, job, (st_records){st_tensor_data(&keys), (int64_t *)st_tensor_data(&positions)});
  st_tensor_release(&keys);
  st_tensor_release(&positions);
  return status;
}
