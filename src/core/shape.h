/* Shapes, their sizes, and broadcasting. Below the binding, axes and indices count from 0. */
#ifndef ST_CORE_SHAPE_H
#define ST_CORE_SHAPE_H

#include "core/base.h"

typedef struct {
  int ndim;
  int64_t lengths[ST_MAX_NDIM];
} st_shape;

/* A set of axes, one bit each. */
typedef uint32_t st_axes;

static inline bool st_has_axis(st_axes axes, int axis) {
  return axes >> axis & 1;
}

static inline st_axes st_all_axes(int ndim) {
  return (UINT32_C(1) << ndim) - 1;
}

/* Returns the element count of a shape that has passed st_shape_check. */
static inline int64_t st_shape_size(const st_shape *shape) {
  int64_t size = 1;
  for (int axis = 0; axis < shape->ndim; axis++) size *= shape->lengths[axis];
  return size;
}

static inline bool st_shape_equal(const st_shape *a, const st_shape *b) {
  if (a->ndim != b->ndim) return false;
  for (int axis = 0; axis < a->ndim; axis++)
    if (a->lengths[axis] != b->lengths[axis]) return false;
  return true;
}

/* Refuses negative lengths, and a byte count that would not fit in int64 even if every empty axis
   had one element. No product of lengths, strides and itemsize overflows after that. */
st_status st_shape_check(st_engine *engine, const st_shape *shape, int64_t itemsize);

st_status st_check_ndim(st_engine *engine, int64_t ndim);

/* Replaces `shape` by the shape that it and `other` broadcast to. */
st_status st_shape_broadcast(st_engine *engine, st_shape *shape, const st_shape *other);

/* Refuses a `shape` that does not broadcast to exactly `target`. */
st_status st_shape_check_fits(st_engine *engine, const st_shape *shape, const st_shape *target);

/* Returns the shape that is left after reducing `axes`. If `keep` is set, they stay with length
   1. */
st_shape st_shape_reduced(const st_shape *shape, st_axes axes, bool keep);

/* Writes row-major strides, with `unit` between neighbours in the last axis. */
void st_dense_strides(const st_shape *shape, int64_t unit, int64_t *strides);

/* Formats a list as "{2, 3}". */
st_text st_list_text(const int64_t *values, int count);

static inline st_text st_shape_text(const st_shape *shape) {
  return st_list_text(shape->lengths, shape->ndim);
}

#endif
