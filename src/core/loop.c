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
  const int64_t size = operand->itemsize = st_itemsize(tensor->dtype);
  operand->offset = tensor->offset * size;
  for (int64_t axis = loop->shape.ndim - 1, own = tensor->shape.ndim - 1; axis >= 0; axis--, own--)
    operand->strides[axis] =
        own < 0 || tensor->shape.lengths[own] == 1 ? 0 : tensor->strides[own] * size;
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

static void swap_axes(st_loop *loop, int a, int b) {
  int64_t *lengths = loop->shape.lengths, held = lengths[a];
  lengths[a] = lengths[b];
  lengths[b] = held;
  if (st_has_axis(loop->reduced, a) != st_has_axis(loop->reduced, b))
    loop->reduced ^= (st_axes)1 << a | (st_axes)1 << b;
  for (int i = 0, count = loop->count; i < count; i++) {
    int64_t *strides = loop->operands[i].strides;
    held = strides[a];
    strides[a] = strides[b];
    strides[b] = held;
  }
}

/* Moves the axes longer than 1 to the front, outermost first, and returns their count. It sorts by
   insertion, because the order is partial and ties must keep their places. */
static int order_axes(st_loop *loop) {
  int count = 0;
  for (int axis = 0; axis < loop->shape.ndim; axis++) {
    if (loop->shape.lengths[axis] == 1) continue;
    int place = count++;
    for (int before = place - 1; before >= 0; before--) {
      int verdict = compare_axes(loop, before, axis);
      if (verdict < 0) break;
      if (verdict > 0) place = before;
    }
    for (int later = axis; later > place; later--) swap_axes(loop, later - 1, later);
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
  int64_t *lengths = loop->shape.lengths;
  int count = order_axes(loop), last = 0;
  for (int axis = 1; axis < count; axis++) {
    if (can_merge(loop, last, axis))
      lengths[axis] *= lengths[last];
    else
      last++;
    if (last < axis) swap_axes(loop, last, axis);
  }
  loop->shape.ndim = last + 1;
  loop->reduced &= st_all_axes(count > 0 ? last + 1 : 0);
  if (count > 0) return;
  lengths[0] = 1;
  for (int i = 0; i < loop->count; i++) loop->operands[i].strides[0] = loop->operands[i].itemsize;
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
    int64_t least = st_abs(operand->strides[column_axis]);
    if (!operand->storage || operand->chain || least == 0) continue;
    int densest = -1;
    for (int axis = 0; axis < loop->shape.ndim; axis++) {
      int64_t stride = st_abs(operand->strides[axis]);
      if (stride != 0 && stride < least) least = stride, densest = axis;
    }
    if (densest >= 0) return densest;
  }
  return -1;
}
