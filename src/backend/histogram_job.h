/* What a back end needs to count values into bins. */
#ifndef ST_BACKEND_HISTOGRAM_JOB_H
#define ST_BACKEND_HISTOGRAM_JOB_H

#include "core/loop.h"

enum { ST_MAX_BINS = INT32_MAX, ST_BYTE_VALUES = 256 };

/* Gives the bin (v - offset) * bins // range of an integer v, with no division. v is counted if v -
   lowest, wrapped to its own width, is at most `span`. With x = v - offset, wrapped to 32 bits, its
   bin is x * whole + (x * fraction >> 64). */
typedef struct {
  uint64_t lowest, span;
  uint32_t offset, whole;
  /* The fraction is in halves, since packets multiply only 32 bits by 32. */
  uint32_t fraction_high, fraction_low;
} st_ratio;

/* A binning says which bin each value falls in. Bins count from 0. */
typedef struct {
  int64_t bins;   /* 0 if no value can count */
  st_dtype dtype; /* Values are converted to this first, which changes no value's bin. */
  st_ratio ratio; /* used if there are no thresholds */

  /* These are bins + 1 elements of `dtype` in CPU memory: the lowest value of each bin, and then
     the highest value that is counted. A value is in the last bin whose threshold is not above
     it. */
  const void *thresholds;

  /* The position of a value v is (v - thresholds[0]) * scale, computed in `dtype`. If `is_even` is
     set, each threshold's position is within `margin` of its index, so a value needs comparing with
     at most the one nearest threshold. If `is_exact` is set too, no comparison is needed: the whole
     part of a position is the bin, except that a value in the last bin may give `bins`. */
  bool is_even, is_exact;
  double scale, margin;
} st_binning;

typedef struct {
  const st_binning *binning;
  st_loop loop; /* planned: the values, then the weights if there are any */
  st_dtype dtype, weight_dtype;
  int64_t repeats; /* how many times each element counts */

  /* The job adds to these counts. They are dense, and do not overlap the values. Their dtype is
     float64 with weights. Otherwise it is a 64-bit integer, or uint32 if no counter can wrap. */
  const st_tensor *counts;
} st_histogram_job;

/* This job spreads the bytes of an image evenly over all 256 levels. */
typedef struct {
  st_histogram_job *counting; /* of the image's bytes; the back end supplies its `counts` */
  /* The planned loop has the target and then the image, which are the same elements or do not
     overlap. */
  const st_loop *loop;
} st_equalize_job;

enum { ST_SUM_FAN_IN = 32 };

/* Stores in sums[i] the total weight of the key first_key + i. The keys and the tree have an offset
   of 0. */
typedef struct {
  const st_tensor *keys; /* sorted uint32 */
  int64_t first_key;
  /* The tree is float64. It holds the weight of each key, then the sum of each whole block of
     ST_SUM_FAN_IN weights, then the sums of blocks of those sums, and so on. */
  const st_tensor *tree;
  const st_tensor *sums;
} st_sorted_sum_job;

#endif
