/* The jobs along one axis that a single fold cannot express. All their tensors are dense. */
#ifndef ST_BACKEND_REDUCE_JOB_H
#define ST_BACKEND_REDUCE_JOB_H

#include "core/tensor.h"
#include "expr/operation.h"

/* Stores the running sum or product along `axis`. The source is the target itself, unless the back
   end has scan_converts. It may then be a tensor that does not overlap the target, if the dtypes
   are equal, or if the source has integers or bools and the target has integers. */
typedef struct {
  st_operation fold;
  const st_tensor *source, *target;
  int axis;
} st_scan_job;

/* `source` has one row for each of `values`, in the same dtype, and each row contains its value.
   The job stores the value's first position in that row, counted from 1, in the int64 `places`. NaN
   matches NaN. */
typedef struct {
  const st_tensor *source, *values, *places;
} st_find_job;

/* This job computes the softmax along the last axis. The tensors are float32 or float64, and are
   the same or do not overlap. */
typedef struct {
  const st_tensor *source, *target;
} st_softmax_job;

#endif
