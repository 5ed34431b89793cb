/* The host's side of kernels/quotient.cl. */
#ifndef ST_OPENCL_QUOTIENT_H
#define ST_OPENCL_QUOTIENT_H

#include "core/tensor.h"
#include "opencl/launch.h"

extern const char st_kernel_text_quotient[];

typedef struct {
  cl_long length, reciprocal;
} st_divisor;

static inline st_divisor st_divisor_of(int64_t length) {
  return (st_divisor){length, st_reciprocal(length)};
}

/* No length, position or distance between two elements of a tensor that is not mapped is larger. */
static inline int64_t st_largest_position(const st_tensor *tensor) {
  int64_t reach = tensor->offset + 1, longest = 0;
  for (int axis = 0; axis < tensor->shape.ndim; axis++) {
    reach += (tensor->shape.lengths[axis] - 1) * st_abs(tensor->strides[axis]);
    longest = st_max(longest, tensor->shape.lengths[axis]);
  }
  return st_max(reach, longest);
}

/* Whether positions up to `largest` fit an int, with room for a work-group to run past the end. */
static inline bool st_fits_int(int64_t largest) {
  return largest < INT32_MAX - (1 << 24);
}

/* The INDEX of a kernel whose positions go up to `largest`. */
static inline const char *st_index_type(int64_t largest) {
  return st_fits_int(largest) ? "int" : "long";
}

#endif
