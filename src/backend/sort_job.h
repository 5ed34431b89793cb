/* The jobs that put elements in order, or rely on it.

   Sorts are stable, and put NaN last in both directions. Positions count from 1. Tensors are
   contiguous, and hold a dtype that the back end's sort_dtype gives. */
#ifndef ST_BACKEND_SORT_JOB_H
#define ST_BACKEND_SORT_JOB_H

#include "core/tensor.h"

typedef struct {
  const st_tensor *source; /* lines of `length` elements each */
  int64_t length;
  /* This many elements of each sorted line are stored. Unless that is all, both results are
     needed. */
  int64_t kept;
  bool descending;
  uint64_t highest; /* a bound on unsigned elements that may save passes, or 0 */
  /* Either result may be NULL. Without positions, every NaN becomes the positive quiet one. */
  const st_tensor *values, *positions;
} st_sort_job;

/* Finds the position at which each of `values` would go into the vector `sorted`. */
typedef struct {
  /* This may be empty, and may have any stride. With search_converts it may also be a chained view,
     and have any dtype that the values' dtype holds. */
  const st_tensor *sorted;
  const st_tensor *values;
  bool after_equals;
  const st_tensor *result; /* int64, or uint32 for a back end that has sum_sorted */
} st_search_job;

/* The back end allocates the three results, which start out holding nothing. The caller releases
   them, even after a failure. */
typedef struct {
  const st_tensor *source;
  st_tensor *values;  /* the distinct ones, in order */
  st_tensor *inverse; /* for each element, the position of its value among those */
  st_tensor *counts;  /* how often each value occurs */
} st_unique_job;

/* Stores result[share][line], with linear interpolation between neighbouring ranks. */
typedef struct {
  /* This matrix holds no 16-bit floats. If it is sorted, its offset is 0. */
  const st_tensor *lines;
  bool is_sorted, skipnan;
  /* These fractions are float64, from 0 to 1, on the same device or on the host. */
  const st_tensor *shares;
  /* The result has an offset of 0. It is float64 if the device has that, and otherwise float32. */
  const st_tensor *result;
} st_quantile_job;

#endif
