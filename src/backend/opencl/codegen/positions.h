/* The host's side of kernels/common/positions.cl. */
#ifndef ST_OPENCL_CODEGEN_POSITIONS_H
#define ST_OPENCL_CODEGEN_POSITIONS_H

#include "backend/opencl/runtime/launch.h"
#include "core/tensor.h"

extern const char st_kernel_text_positions[];

enum { ST_NARROW_REACH = 1 << 30 };

typedef struct {
  cl_long length, reciprocal;
} st_divisor;

static inline st_divisor st_divisor_of(int64_t length) {
  return (st_divisor){length, st_reciprocal(length)};
}

/* Returns a bound on every length, position and distance between elements of a tensor with no
   chain. */
static inline int64_t st_largest_position(const st_tensor *tensor) {
  int64_t reach = tensor->offset + 1, longest = 0;
  for (int axis = 0; axis < tensor->shape.ndim; axis++) {
    reach += (tensor->shape.lengths[axis] - 1) * st_abs(tensor->strides[axis]);
    longest = st_max(longest, tensor->shape.lengths[axis]);
  }
  return st_max(reach, longest);
}

/* Returns true if a kernel must be WIDE for positions up to `largest`. The limit is below INT_MAX,
   since a loop may step past its end. */
static inline bool st_is_wide(int64_t largest) {
  return largest >= ST_NARROW_REACH;
}

#endif
