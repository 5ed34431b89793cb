#include "core/overlap.h"

static void extend_by_axis(st_extent *bounds, int64_t length, int64_t stride) {
  int64_t span = (length - 1) * stride * bounds->itemsize;
  *(span < 0 ? &bounds->low : &bounds->high) += span;
}

st_extent st_extent_of(const st_tensor *tensor) {
  const st_chain *link = tensor->chain;
  while (link && link->below) link = link->below;
  st_extent bounds = {.itemsize = st_itemsize(tensor->dtype)};
  bounds.low = bounds.high =
      (intptr_t)tensor->storage->data + (link ? link->offset : tensor->offset) * bounds.itemsize;
  if (link)
    for (int axis = 0; axis < link->ndim; axis++)
      extend_by_axis(&bounds, st_max(link->axes[axis].source_length, 1), link->axes[axis].stride);
  else
    for (int axis = 0; axis < tensor->shape.ndim; axis++)
      extend_by_axis(&bounds, tensor->shape.lengths[axis], tensor->strides[axis]);
  return bounds;
}

static int64_t common_stride(const st_tensor *tensor, int64_t bytes) {
  for (int axis = 0; axis < tensor->shape.ndim; axis++)
    if (tensor->shape.lengths[axis] > 1)
      bytes = st_gcd(bytes, st_abs(tensor->strides[axis]) * st_itemsize(tensor->dtype));
  return bytes;
}

bool st_may_overlap(const st_tensor *a, const st_tensor *b) {
  if (st_are_separate(a, b)) return false;
  if (st_tensor_size(a) == 0 || st_tensor_size(b) == 0) return false;
  st_extent first = st_extent_of(a), second = st_extent_of(b);
  if (first.high + first.itemsize <= second.low || second.high + second.itemsize <= first.low)
    return false;
  if (a->chain || b->chain) return true;
  /* Interleaved views, such as two channels of an image, lie at different offsets within a
     stride. */
  int64_t period = common_stride(a, common_stride(b, 0));
  if (period == 0) return true;
  int64_t phase = ((second.low - first.low) % period + period) % period;
  return phase < first.itemsize || period - phase < second.itemsize;
}

bool st_same_elements(const st_tensor *target, const st_tensor *source) {
  if (source->chain || st_itemsize(source->dtype) != st_itemsize(target->dtype)) return false;
  if (source->storage != target->storage || source->offset != target->offset) return false;
  int added = target->shape.ndim - source->shape.ndim;
  for (int axis = 0; axis < target->shape.ndim; axis++) {
    if (target->shape.lengths[axis] == 1) continue;
    if (axis < added || source->shape.lengths[axis - added] == 1) return false;
    if (source->strides[axis - added] != target->strides[axis]) return false;
  }
  return true;
}
