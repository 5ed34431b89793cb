/* The jobs along one axis that a single fold cannot express. All their tensors are dense. */
#ifndef ST_BACKEND_REDUCE_JOB_H
#define ST_BACKEND_REDUCE_JOB_H

#include "core/tensor.h"
#include "expr/operation.h"

/* Stores the running sum, product or extreme along `axis`. The source is the target itself, or does
   not overlap it. It has the target's dtype, unless neither of them holds floats. */
typedef struct {
  st_operation fold;
  const st_tensor *source, *target;
  int axis;
} st_scan_job;

/* `source` is seen as `blocks` blocks of `length` rows of `width` elements, and holds no 16-bit
   floats. The int64 `places` get the row, counted from 1, of the first minimum or maximum in each
   column of each block. The first NaN counts as that extreme, unless `skips_nan` is set. */
typedef struct {
  const st_tensor *source, *places;
  int64_t blocks, length, width;
  bool is_max, skips_nan;
} st_extremes_job;

/* This job computes the softmax along one axis. The tensors hold float32 or float64, and are the
   same or do not overlap. The axis has `length` elements, and the axes after it have `width` in
   all. */
typedef struct {
  const st_tensor *source, *target;
  int64_t length, width;
} st_softmax_job;

#endif
