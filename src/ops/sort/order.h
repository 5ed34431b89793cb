/* Sorting, and what follows from order. Sorts are stable and put NaN last in both directions.
   ops/common/result.h has the conventions of all operations. */
#ifndef ST_OPS_SORT_ORDER_H
#define ST_OPS_SORT_ORDER_H

#include "core/axes.h"
#include "ops/common/result.h"

typedef struct {
  int axis;
  bool descending;
  const st_tensor *out;
} st_sort_settings;

st_status st_sort(st_engine *engine, const st_tensor *source, const st_sort_settings *settings,
                  st_tensor *result);
st_status st_argsort(st_engine *engine, const st_tensor *source, const st_sort_settings *settings,
                     st_tensor *result);

/* Sorts all elements of a contiguous tensor of 32 or 64 bits that is not empty, into new vectors of
   values and positions. `highest` bounds unsigned elements, or is 0. Release both also after a
   failure. */
st_status st_sort_flat(st_engine *engine, const st_tensor *source, uint64_t highest,
                       st_tensor *values, st_tensor *positions);

/* Gives the first `k` values of a descending sort, and their indices. */
st_status st_topk(st_engine *engine, const st_tensor *source, int64_t k, int axis,
                  st_tensor *values, st_tensor *indices);

st_status st_searchsorted(st_engine *engine, const st_tensor *sorted, const st_tensor *values,
                          bool after_equals, const st_tensor *out, st_tensor *result);

/* Gives the distinct values in order, the index among them of each element, and how often each
   occurs. */
st_status st_unique(st_engine *engine, const st_tensor *source, st_tensor *values,
                    st_tensor *inverse, st_tensor *counts);

typedef struct {
  st_axis_list axes;
  bool keepdims, skipnan;
  st_dtype dtype; /* of the result, or ST_NO_DTYPE */
  const st_tensor *out;
} st_quantile_settings;

/* The axes of `shares` come first in the result. NULL stands for the median. Shares on the CPU
   serve a source on any device, and are checked without waiting for it. */
st_status st_quantile(st_engine *engine, const st_tensor *source, const st_tensor *shares,
                      const st_quantile_settings *settings, st_tensor *result);

#endif
