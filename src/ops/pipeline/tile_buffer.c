#include "ops/pipeline/tile_buffer.h"

#include <string.h>

#include "ops/copy/copy.h"
#include "ops/pipeline/stage_run.h"

/* Gives the buffer storage and strides for its shape. A ring has a spare cache line after each long
   row, and at each end. Those start as zeros, since stray bits could be slow subnormal floats. */
static st_status allocate(st_engine *engine, st_buffer_layout layout, st_tensor *buffer) {
  const bool is_ring = layout.ring_axis >= 0;
  const int64_t size = st_itemsize(buffer->dtype), line = ST_CACHE_LINE / size;
  int64_t count = 1;
  for (int axis = buffer->shape.ndim - 1; axis >= 0; axis--) {
    if (layout.aligns_rows && count >= (is_ring ? 2 : 4) * line)
      count = st_round_up(count, line) + (is_ring ? line : 0);
    buffer->strides[axis] = count;
    count *= buffer->shape.lengths[axis];
  }
  const int64_t bytes = (count + (is_ring ? 3 : 1) * line) * size;
  ST_TRY(st_storage_allocate(engine, bytes, &buffer->storage));
  if (is_ring) memset(buffer->storage->data, 0, (size_t)bytes);
  return ST_OK;
}

/* Returns the offset that puts a box at the start of a buffer. In a ring, the cache line starts
   where the whole row would, so that the stages agree on which elements are aligned. */
static int64_t offset_for(const st_value *output, st_buffer_layout layout, const st_box *box,
                          const st_tensor *buffer) {
  const int64_t line = ST_CACHE_LINE / st_itemsize(buffer->dtype);
  const bool is_ring = layout.ring_axis >= 0;
  int64_t first = 0, aligned = 0;
  for (int axis = 0; axis < box->shape.ndim; axis++) {
    first += box->start[axis] * buffer->strides[axis];
    if (layout.aligns_source) aligned += output->padding->before[axis] * buffer->strides[axis];
    if (is_ring && axis > layout.ring_axis) aligned -= box->start[axis] * buffer->strides[axis];
  }
  return (-aligned & (line - 1)) + (is_ring ? line : 0) - first;
}

/* Moves a box toward the start of its buffer. From `kept_axis` on it goes in one piece, with any
   elements between its rows, since nothing else there is kept. */
static void slide(char *from, int64_t distance, const st_tensor *buffer, const st_shape *box,
                  int axis, int kept_axis) {
  int64_t size = st_itemsize(buffer->dtype), span = 1;
  if (axis < kept_axis) {
    for (int64_t i = 0; i < box->lengths[axis]; i++)
      slide(from + i * buffer->strides[axis] * size, distance, buffer, box, axis + 1, kept_axis);
    return;
  }
  for (; axis < box->ndim; axis++) span += (box->lengths[axis] - 1) * buffer->strides[axis];
  memmove(from - distance * size, from, (size_t)(span * size));
}

/* Replaces a buffer by one with room for `needed` too, and copies any box that is kept. */
static st_status grow(st_engine *engine, const st_value *output, st_buffer_layout layout,
                      const st_box *needed, const st_box *kept, st_tensor *buffer) {
  st_tensor larger = {.dtype = output->dtype, .shape = needed->shape}, target, source;
  for (int axis = 0; buffer->storage && axis < needed->shape.ndim; axis++)
    larger.shape.lengths[axis] = st_max(needed->shape.lengths[axis], buffer->shape.lengths[axis]);
  ST_TRY(allocate(engine, layout, &larger));
  larger.offset = offset_for(output, layout, needed, &larger);
  st_status status = ST_OK;
  if (kept) {
    st_view_box(&larger, kept, &target);
    st_view_box(buffer, kept, &source);
    status = st_copy_elements(engine, &target, &source);
  }
  st_tensor_release(buffer);
  *buffer = larger;
  return status;
}

st_status st_place_buffer(st_engine *engine, const st_value *output, const st_region *region,
                          st_buffer_layout layout, st_tensor *buffer) {
  st_box needed, kept;
  st_output_box(output, &region->needed, &needed);
  st_copy_box(&kept, &needed);
  if (layout.is_exact && buffer->storage && !st_have_same_strides(&needed.shape, &buffer->shape))
    st_tensor_release(buffer);
  int kept_axis = -1;
  bool fits = buffer->storage;
  for (int axis = 0; axis < needed.shape.ndim; axis++) {
    fits = fits && needed.shape.lengths[axis] <= buffer->shape.lengths[axis];
    if (region->work.start[axis] == region->needed.start[axis]) continue;
    kept.shape.lengths[axis] = region->work.start[axis] - needed.start[axis];
    kept_axis = axis;
  }
  if (!fits) return grow(engine, output, layout, &needed, kept_axis < 0 ? NULL : &kept, buffer);
  int64_t offset = offset_for(output, layout, &needed, buffer);
  if (kept_axis >= 0) {
    st_tensor held;
    st_view_box(buffer, &kept, &held);
    slide(st_tensor_data(&held), buffer->offset - offset, buffer, &kept.shape, 0, kept_axis);
  }
  buffer->offset = offset;
  return ST_OK;
}
