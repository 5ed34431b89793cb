/* Ordering on the CPU, along the rows of contiguous tensors whose dtype is one that st_key_dtype
   gives. Nothing is empty unless it says so, and positions count from 1. */
#ifndef ST_CPU_SORT_ORDER_H
#define ST_CPU_SORT_ORDER_H

#include "backend/cpu/sort/radix_sort.h"
#include "core/tensor.h"

typedef struct {
  const char *data;
  int64_t count, length;
  st_ordering ordering;
} st_lines;

static inline const char *st_line_at(const st_lines *lines, int64_t line, int64_t first) {
  return lines->data + (line * lines->length + first) * st_itemsize(lines->ordering.dtype);
}

/* Sorts each line into `result`: as values if that has no positions, else as keys. */
st_status st_cpu_sort(st_engine *engine, const st_lines *lines, st_records result);

enum { ST_MOST_TOPK = ST_CACHED_KEYS / 2 };

/* The first `k` values and positions of each line in sorted order. `k` is at most ST_MOST_TOPK.
 */
st_status st_cpu_topk(st_engine *engine, const st_lines *lines, int64_t k, st_records result);

typedef struct {
  const double *shares; /* from 0 to 1 */
  int64_t count;
  bool skipnan, is_sorted;
} st_quantile_job;

/* Stores result[share][line]. */
st_status st_cpu_quantiles(st_engine *engine, const st_lines *lines, const st_quantile_job *job,
                           double *result);

/* The runs of equal keys among `count` sorted records. */
typedef struct {
  st_records sorted;
  int64_t count;
  st_ordering ordering;
} st_runs;

st_status st_cpu_count_runs(st_engine *engine, const st_runs *runs, int64_t *count);

/* Stores each run's value and length, and at each record's position the number of its run. */
st_status st_cpu_list_runs(st_engine *engine, const st_runs *runs, char *values, int64_t *lengths,
                           int64_t *numbers);

/* Where each of `values` would go in the one line `sorted`, which may be empty. */
st_status st_cpu_search(st_engine *engine, const st_lines *sorted, const st_tensor *values,
                        bool after_equals, int64_t *result);

#endif
