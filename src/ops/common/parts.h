/* Splits work into parts. An operation that must copy or convert its input does so a part at a
   time, since a view can be far larger than both the memory under it and the result. */
#ifndef ST_OPS_COMMON_PARTS_H
#define ST_OPS_COMMON_PARTS_H

#include "ops/common/device.h"

/* Returns the bytes that such a copy may take. A card needs larger parts to hide the cost of a
   launch. */
static inline int64_t st_part_bytes(const st_device *device) {
  return device && st_facts_of(device)->has_own_memory ? 64 << 20 : 4 << 20;
}

/* A part is a box within a shape. It spans the whole of each axis that is not in `axes`. */
typedef struct {
  st_axes axes;
  int64_t first[ST_MAX_NDIM];
  st_shape shape;
} st_part;

/* Gives a borrowed view of a part of `tensor`. On the axes that were cut, the tensor must have the
   lengths of the whole shape. */
st_tensor st_part_of(const st_tensor *tensor, const st_part *part);

typedef st_status st_part_task(st_engine *engine, void *context, const st_part *part);

/* Cuts a shape that is not empty along `axes`, outermost first, into parts of at most
   `most_elements` where that is possible. Runs `task` on each, in row-major order. */
st_status st_each_part(st_engine *engine, const st_shape *shape, st_axes axes,
                       int64_t most_elements, st_part_task *task, void *context);

/* Gives the most elements in a part that consists of whole lines of `length` elements, which take
   `itemsize` bytes each in the copy. */
int64_t st_elements_in_lines(const st_device *device, int64_t length, int64_t itemsize);

#endif
