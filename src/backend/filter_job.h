/* The job of the primitives that compute each pixel of a picture from the pixels around it. */
#ifndef ST_BACKEND_FILTER_JOB_H
#define ST_BACKEND_FILTER_JOB_H

#include "backend/backend.h"

/* Returns the most pixels in the window of a median. */
static inline int64_t st_most_median_area(st_dtype dtype) {
  return st_itemsize(dtype) == 1 ? UINT32_MAX : UINT16_MAX;
}

/* Floats become integer results by rounding, with ties to even, and saturate. */
struct st_filter_job {
  /* Both are rows x columns x channels, and real. The picture's rows are dense, and the result is
     dense. For `canny` the result is bools, with one channel. */
  const st_tensor *picture, *result;

  /* These give the rows and columns of the window, at most 2^20 each, and how many of them lie
     before the pixel that is computed. A constant border is 0. Only `correlate` and sums take any
     but an edge border. */
  int64_t window[2], before[2];
  st_pad_mode border;

  /* `correlate` and sums compute in this dtype, which is float32 or float64. */
  st_dtype working;

  /* `correlate` takes dense weights in the working dtype: either a `kernel` of the window's shape,
     or the two vectors whose outer product that would be. A weight of 0 leaves its pixel out. */
  const st_tensor *kernel, *down, *across;

  /* `fold_windows` takes minimum, maximum or add, and divides a sum by the window's area. The first
     two may have a footprint, which is dense bools of the window's shape, and not all false. */
  st_operation fold;
  const st_tensor *footprint;

  /* These are the thresholds of `canny`, in ascending order. */
  double low, high;
};

#endif
