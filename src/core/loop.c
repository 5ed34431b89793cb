#include "core/loop.h"

#include <string.h>

void st_loop_begin(st_loop *loop, const st_shape *shape, st_axes reduced) {
  loop->shape = *shape;
  loop->reduced = reduced;
  loop->count = 0;
}

void st_loop_copy(st_loop *copy, const st_loop *loop) {
  memcpy(copy, loop, offsetof(st_loop, operands) + (size_t)loop->count * sizeof(st_loop_operand));
}

void st_loop_add(st_loop *loop, const st_tensor *tensor) {
  st_loop_operand *operand = &loop->operands[loop->count++];
  operand->storage = tensor->storage;
  operand->chain = tensor->chain;
  operand->itemsize = st_itemsize(tensor->dtype);
  operand->offset = tensor->offset * operand->itemsize;
  int added = loop->shape.ndim - tensor->shape.ndim;
  for (int axis = 0; axis < loop->shape.ndim; axis++) {
    bool repeats = axis < added || tensor->shape.lengths[axis - added] == 1;
    operand->strides[axis] = repeats ? 0 : tensor->strides[axis - added] * operand->itemsize;
  }
}

/* Returns a positive number if axis `a` belongs inside axis `b`, a negative one if it belongs
   outside, and 0 if no operand decides. */
static int compare_axes(const st_loop *loop, int a, int b) {
  for (int i = 0; i < loop->count; i++) {
    int64_t along_a = st_abs(loop->operands[i].strides[a]);
    int64_t along_b = st_abs(loop->operands[i].strides[b]);
    if (along_a != 0 && along_b != 0 && along_a != along_b) return along_a < along_b ? 1 : -1;
  }
  return 0;
}

/* Lists the axes longer than 1, outermost first, and returns their count. It sorts by insertion,
   because the order is partial and ties must keep their places. */
static int order_axes(const st_loop *loop, int *order) {
  int count = 0;
  for (int axis = 0; axis < loop->shape.ndim; axis++) {
    if (loop->shape.lengths[axis] == 1) continue;
    int place = count;
    for (int before = count - 1; before >= 0; before--) {
      int verdict = compare_axes(loop, order[before], axis);
      if (verdict < 0) break;
      if (verdict > 0) place = before;
    }
    for (int later = count++; later > place; later--) order[later] = order[later - 1];
    order[place] = axis;
  }
  return count;
}

static bool can_merge(const st_loop *loop, int outer, int inner) {
  if (st_has_axis(loop->reduced, outer) != st_has_axis(loop->reduced, inner)) return false;
  for (int i = 0; i < loop->count; i++) {
    const st_loop_operand *operand = &loop->operands[i];
    int64_t stride = operand->strides[outer];
    if (stride != operand->strides[inner] * loop->shape.lengths[inner]) return false;
    /* Merging across a link's rows would hide the axis along which its runs are long. */
    const st_chain *link = operand->chain;
    if (link && st_abs(stride) / operand->itemsize >= link->axes[link->ndim - 1].length)
      return false;
  }
  return true;
}

void st_loop_plan(st_loop *loop) {
  if (loop->shape.ndim == 1) return;
  int order[ST_MAX_NDIM], count = order_axes(loop, order);
  int sources[ST_MAX_NDIM], ndim = 0;
  int64_t lengths[ST_MAX_NDIM];
  st_axes reduced = 0;
  for (int i = 0; i < count; i++) {
    if (i == 0 || !can_merge(loop, order[i - 1], order[i])) lengths[ndim++] = 1;
    lengths[ndim - 1] *= loop->shape.lengths[order[i]];
    sources[ndim - 1] = order[i];
    reduced |= (st_axes)st_has_axis(loop->reduced, order[i]) << (ndim - 1);
  }
  for (int i = 0; i < loop->count; i++) {
    st_loop_operand *operand = &loop->operands[i];
    int64_t strides[ST_MAX_NDIM];
    for (int axis = 0; axis < ndim; axis++) strides[axis] = operand->strides[sources[axis]];
    operand->strides[0] = operand->itemsize;
    for (int axis = 0; axis < ndim; axis++) operand->strides[axis] = strides[axis];
  }
  loop->shape.ndim = (int)st_max(ndim, 1);
  loop->shape.lengths[0] = 1;
  for (int axis = 0; axis < ndim; axis++) loop->shape.lengths[axis] = lengths[axis];
  loop->reduced = reduced;
}

void st_loop_plan_copy(st_loop *loop, const st_tensor *target, const st_tensor *source) {
  st_loop_begin(loop, &target->shape, 0);
  st_loop_add(loop, target);
  st_loop_add(loop, source);
  st_loop_plan(loop);
}

int st_loop_transposed_axis(const st_loop *loop, int column_axis) {
  for (int i = 0; i < loop->count; i++) {
    const st_loop_operand *operand = &loop->operands[i];
    if (!operand->storage || operand->chain) continue;
    int densest = column_axis;
    for (int axis = 0; axis < loop->shape.ndim; axis++) {
      int64_t stride = st_abs(operand->strides[axis]);
      if (stride != 0 && stride < st_abs(operand->strides[densest])) densest = axis;
    }
    if (densest != column_axis) return densest;
  }
  return -1;
}
