/* Converts row-major positions to an index for each axis. */

/* This must match mask_shape in backend/opencl/index/mask.c. The last axis comes first. */
typedef struct {
  long lengths[16], reciprocals[16];
} mask_shape;

/* Stores a row of indices for each of `places`. Both count from 1. `is_small` allows 32-bit
   arithmetic. */
kernel void unravel(long first_group, global const long *places, long count, mask_shape shape,
                    int ndim, int is_small, global long *result) {
  const long at = ITEM_NUMBER;
  if (at >= count) return;
  long place = places[at] - 1;
  EACH_AXIS(axis, ndim, 16) {
    long outer = is_small ? divide_by(place, shape.reciprocals[axis]) : place / shape.lengths[axis];
    result[at * ndim + ndim - 1 - axis] = place - outer * shape.lengths[axis] + 1;
    place = outer;
  }
}
