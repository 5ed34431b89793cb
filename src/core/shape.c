#include "core/shape.h"

#include <stdio.h>

st_status st_check_ndim(st_engine *engine, int64_t ndim) {
  if (ndim <= ST_MAX_NDIM) return ST_OK;
  return st_refuse(engine, "rank %" PRId64 " is above the limit of %d axes", ndim, ST_MAX_NDIM);
}

st_status st_shape_check(st_engine *engine, const st_shape *shape, int64_t itemsize) {
  int64_t bytes = itemsize;
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (shape->lengths[axis] < 0)
      return st_refuse(engine, "shape %s has a negative length", st_shape_text(shape).text);
    if (__builtin_mul_overflow(bytes, st_max(shape->lengths[axis], 1), &bytes))
      return st_refuse(engine, "shape %s is too large: its size overflows 64 bits",
                       st_shape_text(shape).text);
  }
  return ST_OK;
}

/* Shapes line up at their last axes, and a missing axis has length 1. */
static int64_t length_from_end(const st_shape *shape, int place) {
  return place <= shape->ndim ? shape->lengths[shape->ndim - place] : 1;
}

st_status st_shape_broadcast(st_engine *engine, st_shape *shape, const st_shape *other) {
  if (st_shape_equal(shape, other)) return ST_OK;
  st_shape result = {.ndim = (int)st_max(shape->ndim, other->ndim)};
  for (int place = 1; place <= result.ndim; place++) {
    int64_t a = length_from_end(shape, place), b = length_from_end(other, place);
    if (a != b && a != 1 && b != 1)
      return st_refuse(engine, "shapes %s and %s do not broadcast", st_shape_text(shape).text,
                       st_shape_text(other).text);
    result.lengths[result.ndim - place] = a == 1 ? b : a;
  }
  *shape = result;
  return st_shape_check(engine, shape, 1);
}

st_status st_shape_check_fits(st_engine *engine, const st_shape *shape, const st_shape *target) {
  bool fits = shape->ndim <= target->ndim;
  for (int place = 1; fits && place <= shape->ndim; place++) {
    int64_t length = length_from_end(shape, place);
    fits = length == 1 || length == length_from_end(target, place);
  }
  if (fits) return ST_OK;
  return st_refuse(engine, "shape %s does not broadcast to %s", st_shape_text(shape).text,
                   st_shape_text(target).text);
}

st_shape st_shape_reduced(const st_shape *shape, st_axes axes, bool keep) {
  st_shape result = {0};
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (!st_has_axis(axes, axis))
      result.lengths[result.ndim++] = shape->lengths[axis];
    else if (keep)
      result.lengths[result.ndim++] = 1;
  }
  return result;
}

void st_dense_strides(const st_shape *shape, int64_t unit, int64_t *strides) {
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    strides[axis] = unit;
    unit *= st_max(shape->lengths[axis], 1);
  }
}

st_text st_list_text(const int64_t *values, int count) {
  _Static_assert(sizeof(st_text) > ST_MAX_NDIM * sizeof "-9223372036854775808, ", "lists fit");
  st_text result = {"{"};
  size_t used = 1;
  for (int i = 0; i < count; i++)
    used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%" PRId64,
                             i > 0 ? ", " : "", values[i]);
  result.text[used] = '}';
  return result;
}
