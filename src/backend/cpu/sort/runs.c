/* Runs of equal keys. */
#include "backend/cpu/sort/order.h"

st_status st_cpu_count_runs(st_engine *engine, const st_runs *runs, int64_t *count) {
  int64_t size = st_itemsize(runs->ordering.dtype), found = 1;
  const char *keys = runs->sorted.keys;
  for (int64_t at = 1; at < runs->count; at += ST_CACHED_KEYS) {
    ST_TRY(st_poll(engine));
    for (int64_t i = at, end = st_min(at + ST_CACHED_KEYS, runs->count); i < end; i++)
      found += st_key_at(keys, i, size) != st_key_at(keys, i - 1, size);
  }
  *count = found;
  return ST_OK;
}

st_status st_cpu_list_runs(st_engine *engine, const st_runs *runs, char *values, int64_t *lengths,
                           int64_t *numbers) {
  int64_t size = st_itemsize(runs->ordering.dtype), run = 0, start = 0;
  st_records sorted = runs->sorted;
  uint64_t previous = st_key_at(sorted.keys, 0, size);
  for (int64_t at = 0; at < runs->count; at += ST_CACHED_KEYS) {
    ST_TRY(st_poll(engine));
    int64_t first_run = run;
    for (int64_t i = at, end = st_min(at + ST_CACHED_KEYS, runs->count); i < end; i++) {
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
    int64_t count = run - first_run + (at + ST_CACHED_KEYS >= runs->count);
    st_keys_for(engine->arch, size)->decode(finished, finished, count, runs->ordering);
  }
  return ST_OK;
}
