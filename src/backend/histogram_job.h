/* What a back end needs to count values into bins. */
#ifndef ST_BACKEND_HISTOGRAM_JOB_H
#define ST_BACKEND_HISTOGRAM_JOB_H

#include "core/loop.h"

enum { ST_MAX_BINS = INT32_MAX, ST_BYTE_VALUES = 256 };

/* The bin (v - offset) * bins // range of an integer, with no division. `v` counts if v - lowest,
   wrapped to its own width, is at most `span`. With x = v - offset, wrapped to 32 bits, its bin is
   x * whole + (x * fraction >> 64). */
typedef struct {
  uint64_t lowest, span;
  uint32_t offset, whole;
  uint32_t fraction_high, fraction_low; /* in halves, since packets multiply no more */
} st_ratio;

/* Which bin a value falls in. Bins count from 0. */
typedef struct {
  int64_t bins;   /* 0 if no value can count */
  st_dtype dtype; /* that values are converted to first, which changes no value's bin */
  st_ratio ratio; /* used if there are no thresholds */

  /* bins + 1 elements of `dtype` in CPU memory: the lowest value of each bin, and then the highest
     that counts. A value is in the last bin whose threshold is not above it. */
  const void *thresholds;

  /* The position of `v` is (v - thresholds[0]) * scale, computed in `dtype`, and that of each
     threshold is within `margin` of its index. So a position names the one threshold that its value
     can be close to, provided that `is_even` is set. If `is_exact` is set too, the whole part of
     a value's position is its bin, or else is `bins` for a value in the last. */
  bool is_even, is_exact;
  double scale, margin;
} st_binning;

typedef struct {
  const st_binning *binning;
  st_loop loop; /* planned: the values, then the weights if there are any */
  st_dtype dtype, weight_dtype;
  int64_t repeats; /* how many times each element counts */

  /* Added to. Dense, and no part of the values: float64 with weights, else 64-bit integers, or
     uint32 if no counter can wrap. */
  const st_tensor *counts;
} st_histogram_job;

/* Spreads the bytes of an image over all levels. */
typedef struct {
  st_histogram_job *counting; /* of the image's bytes; the back end supplies its `counts` */
  /* Planned: the target, then the image, which has the same elements or none of them. */
  const st_loop *loop;
} st_equalize_job;

enum { ST_SUM_FAN_IN = 32 };

/* Stores in sums[i] the total weight of the key first_key + i. The keys and the tree start their
   storage. */
typedef struct {
  const st_tensor *keys; /* sorted uint32 */
  int64_t first_key;
  /* float64: the weight of each key, then the sum of each whole block of ST_SUM_FAN_IN of those,
     then the sums of blocks of the sums, and so on. */
  const st_tensor *tree;
  const st_tensor *sums;
} st_sorted_sum_job;

#endif
