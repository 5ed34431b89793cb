/* The jobs along one axis that a single fold cannot express. All their tensors are dense. */
#ifndef ST_BACKEND_REDUCE_JOB_H
#define ST_BACKEND_REDUCE_JOB_H

#include "core/tensor.h"
#include "expr/operation.h"

/* Stores the running sum or product along `axis`. The source is the target itself, unless the back
   end has scan_converts. Then it may be a tensor that does not overlap the target, and that has the
   same dtype, or holds integers or bools as the target holds integers. */
typedef struct {
  st_operation fold;
  const st_tensor *source, *target;
  int axis;
} st_scan_job;

/* `source` has one row for each of `values`, in the same dtype, and each row holds its value. The
   int64 `places` get where the value first stands there, counted from 1. NaN finds NaN. */
typedef struct {
  const st_tensor *source, *values, *places;
} st_find_job;

/* Along the last axis, between float32 or float64 tensors that are the same or do not overlap. */
typedef struct {
  const st_tensor *source, *target;
} st_softmax_job;

#endif
