#include "ops/pipeline/tile_buffer.h"

#include "ops/copy/copy.h"
#include "ops/pipeline/stage_run.h"

/* A padded value has rows of an odd length, so its long ones each start on a cache line. */
static st_status allocate(st_engine *engine, const st_value *output, st_tensor *buffer) {
  enum { LONG_ROW_BYTES = 1024 };
  int64_t size = st_itemsize(output->dtype), count = 1;
  for (int axis = buffer->shape.ndim - 1; axis >= 0; axis--) {
    if (output->kind == ST_VALUE_PAD && count * size >= LONG_ROW_BYTES)
      count = st_round_up(count, ST_CACHE_LINE / size);
    buffer->strides[axis] = count;
    count *= buffer->shape.lengths[axis];
  }
  return st_storage_allocate(engine, count * size, &buffer->storage);
}

/* Copies a box between two placings of a value. If they share their storage, the elements move
   toward its start, so it goes in slabs that do not overlap their sources. */
static st_status move_box(st_engine *engine, const st_tensor *to, const st_tensor *from, st_box box,
                          int axis, int64_t slab) {
  for (int64_t end = box.start[axis] + box.shape.lengths[axis]; box.start[axis] < end;
       box.start[axis] += slab) {
    box.shape.lengths[axis] = st_min(slab, end - box.start[axis]);
    st_tensor target, source;
    st_view_box(to, &box, &target);
    st_view_box(from, &box, &source);
    ST_TRY(st_copy_elements(engine, &target, &source));
  }
  return ST_OK;
}

st_status st_place_buffer(st_engine *engine, const st_value *output, const st_region *region,
                          st_tensor *buffer) {
  st_box needed = st_output_box(output, &region->needed), kept = needed;
  int ndim = needed.shape.ndim, kept_axis = -1, moved_axis = -1;
  for (int axis = 0; axis < ndim; axis++) {
    if (region->work.start[axis] == region->needed.start[axis]) continue;
    kept.shape.lengths[axis] = region->work.start[axis] - needed.start[axis];
    kept_axis = axis;
  }
  for (int axis = ndim - 1; kept_axis >= 0 && axis >= 0; axis--)
    if (needed.start[axis] != region->held.start[axis]) moved_axis = axis;
  st_tensor placed = {.dtype = output->dtype, .shape = needed.shape};
  bool fits = buffer->storage;
  for (int axis = 0; buffer->storage && axis < ndim; axis++) {
    fits &= needed.shape.lengths[axis] <= buffer->shape.lengths[axis];
    placed.shape.lengths[axis] = st_max(needed.shape.lengths[axis], buffer->shape.lengths[axis]);
  }
  if (fits)
    placed = *buffer;
  else
    ST_TRY(allocate(engine, output, &placed));
  placed.offset = 0;
  for (int axis = 0; axis < ndim; axis++)
    placed.offset -= needed.start[axis] * placed.strides[axis];
  st_status status = ST_OK;
  if (kept_axis >= 0 && !fits)
    status = move_box(engine, &placed, buffer, kept, kept_axis, kept.shape.lengths[kept_axis]);
  else if (moved_axis >= 0)
    status = move_box(engine, &placed, buffer, kept, moved_axis,
                      needed.start[moved_axis] - region->held.start[moved_axis]);
  if (!fits) st_tensor_release(buffer);
  *buffer = placed;
  return status;
}
