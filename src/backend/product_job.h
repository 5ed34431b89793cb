/* The jobs of matrix products and convolutions. */
#ifndef ST_BACKEND_PRODUCT_JOB_H
#define ST_BACKEND_PRODUCT_JOB_H

#include <limits.h>

#include "core/tensor.h"

/* Returns the dtype in which products of `dtype` are summed. All the tensors of these jobs have it.
   For a narrow integer, converting the sum back gives the same result as wrapping at every step. */
static inline st_dtype st_product_dtype(st_dtype dtype) {
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL: return ST_INT64;
  case ST_KIND_INTEGER: return st_itemsize(dtype) < 4 ? ST_INT32 : dtype;
  case ST_KIND_FLOAT:
  case ST_KIND_COMPLEX: return st_working_dtype(dtype);
  }
  __builtin_unreachable();
}

/* Returns the leading dimension, in the terms of the BLAS, of `lines` that are `line_step` apart
   and have `length` elements `step` apart. Returns 0 unless the lines are dense and do not overlap.
 */
static inline int st_matrix_pitch(int64_t lines, int64_t line_step, int64_t length, int64_t step) {
  int64_t pitch = lines == 1 ? st_min(length, INT_MAX) : line_step;
  bool is_dense = length == 1 || step == 1;
  return is_dense && (lines == 1 || pitch >= length) && pitch <= INT_MAX ? (int)pitch : 0;
}

/* Returns true if the BLAS can read the matrices in a tensor's last two axes, by rows or by
   columns. */
static inline bool st_has_matrix_pitch(const st_tensor *tensor) {
  int rows = tensor->shape.ndim - 2;
  const int64_t *lengths = tensor->shape.lengths + rows, *steps = tensor->strides + rows;
  return !tensor->chain && (st_matrix_pitch(lengths[0], steps[0], lengths[1], steps[1]) ||
                            st_matrix_pitch(lengths[1], steps[1], lengths[0], steps[0]));
}

/* This job computes c = a * b for the matrices in the last two axes. The other axes have the same
   lengths in all three. `c` is dense, and the other two pass st_has_matrix_pitch. */
typedef struct {
  const st_tensor *c, *a, *b;
} st_matmul_job;

/* Says where the windows of a convolution lie. Each pair is for the height and the width. The
   padding is that before the image; after it comes as much as the result's shape needs. */
typedef struct {
  int64_t stride[2], padding[2], dilation[2];
} st_windowing;

/* The images and the result are batch x channels x height x width. All but the images are dense. */
typedef struct {
  const st_tensor *images; /* without their padding, and not a chained view */
  const st_tensor *weights;
  const st_tensor *bias; /* may be NULL */
  const st_windowing *windowing;
  const st_tensor *result;
  int64_t groups; /* Each takes an equal share of the channels, and of the filters. */
} st_convolution_job;

#endif
