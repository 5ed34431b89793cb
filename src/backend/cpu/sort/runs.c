/* Distinct values, from the runs of equal keys in a sort. */
#include "backend/cpu/sort/order.h"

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

static st_status find_distinct(st_engine *engine, const st_unique_job *job, st_records records) {
  const st_tensor *source = job->source;
  sorted_line line = {records, st_tensor_size(source), {source->dtype, false}};
  ST_TRY(st_sort_lines(engine, &(st_lines){st_tensor_data(source), 1, line.count, line.ordering},
                       records));
  st_shape runs = {.ndim = 1};
  ST_TRY(count_runs(engine, &line, &runs.lengths[0]));
  ST_TRY(st_tensor_allocate(engine, source->dtype, &runs, job->values));
  ST_TRY(st_tensor_allocate(engine, ST_INT64, &runs, job->counts));
  ST_TRY(st_tensor_allocate(engine, ST_INT64, &source->shape, job->inverse));
  return list_runs(engine, &line, st_tensor_data(job->values),
                   (int64_t *)st_tensor_data(job->counts), (int64_t *)st_tensor_data(job->inverse));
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
