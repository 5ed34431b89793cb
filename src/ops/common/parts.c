#include "ops/common/parts.h"

#include "core/view.h"

st_tensor st_part_of(const st_tensor *tensor, const st_part *part) {
  st_tensor view = *tensor;
  for (int axis = 0; axis < part->shape.ndim; axis++)
    if (st_has_axis(part->axes, axis))
      st_view_slice(&view, axis, part->first[axis], part->shape.lengths[axis], 1);
  return view;
}

static st_status cut(st_engine *engine, const st_part *whole, st_axes axes, int64_t most_elements,
                     st_part_task *task, void *context) {
  int64_t size = st_shape_size(&whole->shape);
  if (size <= most_elements || axes == 0) return task(engine, context, whole);
  int axis = __builtin_ctz(axes);
  int64_t length = whole->shape.lengths[axis], most = st_max(most_elements / (size / length), 1);
  int64_t step = st_divide_up(length, st_divide_up(length, most));
  st_part part = *whole;
  part.axes |= (st_axes)1 << axis;
  for (int64_t first = 0; first < length; first += step) {
    if (first > 0) ST_TRY(st_poll(engine));
    part.first[axis] = first;
    part.shape.lengths[axis] = st_min(step, length - first);
    ST_TRY(cut(engine, &part, axes & (axes - 1), most_elements, task, context));
  }
  return ST_OK;
}

st_status st_each_part(st_engine *engine, const st_shape *shape, st_axes axes,
                       int64_t most_elements, st_part_task *task, void *context) {
  return cut(engine, &(st_part){.shape = *shape}, axes, most_elements, task, context);
}

/* Lines may be the columns of a matrix, so a part holds enough of them to use whole cache lines. */
int64_t st_elements_in_lines(const st_device *device, int64_t length, int64_t itemsize) {
  int64_t fewest;
  if (__builtin_mul_overflow(length, ST_CACHE_LINE / itemsize, &fewest)) return INT64_MAX;
  return st_max(st_part_bytes(device) / itemsize, fewest);
}
