/* Ordering on the CPU. backend/sort_job.h describes the jobs. */
#ifndef ST_CPU_SORT_ORDER_H
#define ST_CPU_SORT_ORDER_H

#include "backend/cpu/sort/radix_sort.h"
#include "backend/sort_job.h"

/* The data holds `count` dense lines of `length` elements each. */
typedef struct {
  const char *data;
  int64_t count, length;
  st_ordering ordering;
} st_lines;

static inline const char *st_line_at(const st_lines *lines, int64_t line, int64_t first) {
  return lines->data + (line * lines->length + first) * st_itemsize(lines->ordering.dtype);
}

/* Sorts each line into `result`: as values if that has no positions, else as keys. */
st_status st_sort_lines(st_engine *engine, const st_lines *lines, st_records result);

/* Stores the first `k` values and positions of each line in sorted order. */
st_status st_top_of_lines(st_engine *engine, const st_lines *lines, int64_t k, st_records result);

st_status st_cpu_sort(st_engine *engine, const st_sort_job *job);
st_status st_cpu_search(st_engine *engine, const st_search_job *job);
st_status st_cpu_unique(st_engine *engine, const st_unique_job *job);
st_status st_cpu_quantiles(st_engine *engine, const st_quantile_job *job);

#endif
