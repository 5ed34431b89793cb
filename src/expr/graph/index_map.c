#include "expr/graph/index_map.h"

#include <string.h>

st_index_map st_broadcast_map(const st_shape *shape, const st_shape *source) {
  st_index_map map = {.ndim = shape->ndim, .source_ndim = source->ndim};
  int added = shape->ndim - source->ndim;
  for (int axis = 0; axis < source->ndim; axis++) {
    if (source->lengths[axis] == 1) continue;
    map.axes[added + axis] = (uint8_t)axis;
    map.steps[added + axis] = 1;
  }
  return map;
}

st_index_map st_compose_maps(const st_index_map *outer, const st_index_map *inner) {
  st_index_map map = {.ndim = outer->ndim, .source_ndim = inner->source_ndim};
  memcpy(map.origin, inner->origin, sizeof map.origin);
  for (int middle = 0; middle < inner->ndim; middle++)
    map.origin[inner->axes[middle]] += outer->origin[middle] * inner->steps[middle];
  for (int axis = 0; axis < outer->ndim; axis++) {
    map.steps[axis] = outer->steps[axis] * inner->steps[outer->axes[axis]];
    if (map.steps[axis] != 0) map.axes[axis] = inner->axes[outer->axes[axis]];
  }
  return map;
}

bool st_map_of_view(const st_tensor *view, const st_shape *source, st_index_map *map) {
  *map = (st_index_map){.ndim = view->shape.ndim, .source_ndim = source->ndim};
  if (st_tensor_size(view) == 0) return true;
  int64_t strides[ST_MAX_NDIM];
  st_dense_strides(source, 1, strides);
  for (int axis = 0; axis < source->ndim; axis++)
    map->origin[axis] = view->offset / strides[axis] % source->lengths[axis];
  for (int axis = 0; axis < view->shape.ndim; axis++) {
    int64_t stride = view->strides[axis];
    if (view->shape.lengths[axis] == 1 || stride == 0) continue;
    int along = 0;
    while (strides[along] > st_abs(stride)) along++;
    if (stride % strides[along] != 0) return false;
    map->axes[axis] = (uint8_t)along;
    map->steps[axis] = stride / strides[along];
  }
  st_box reach;
  st_map_box(map, &(st_box){.shape = view->shape}, &reach);
  for (int axis = 0; axis < source->ndim; axis++)
    if (reach.start[axis] < 0 ||
        reach.start[axis] + reach.shape.lengths[axis] > source->lengths[axis])
      return false;
  return true;
}

bool st_is_identity(const st_index_map *map, const st_shape *shape, const st_shape *source) {
  if (!st_shape_equal(shape, source)) return false;
  for (int axis = 0; axis < shape->ndim; axis++)
    if (shape->lengths[axis] > 1 && (map->axes[axis] != axis || map->steps[axis] != 1))
      return false;
  return true;
}

bool st_keeps_order(const st_index_map *map, const st_shape *shape, const st_shape *source) {
  int64_t strides[ST_MAX_NDIM] = {0}, count = 1;
  st_dense_strides(source, 1, strides);
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    if (shape->lengths[axis] > 1 && map->steps[axis] * strides[map->axes[axis]] != count)
      return false;
    count *= shape->lengths[axis];
  }
  return count == st_shape_size(source);
}

bool st_is_fixed(const st_index_map *map) {
  for (int axis = 0; axis < map->ndim; axis++)
    if (map->steps[axis] != 0) return false;
  return true;
}

bool st_overlaps_itself(const st_index_map *map, const st_shape *shape) {
  if (st_shape_size(shape) == 0) return false;
  int64_t reads = 1;
  for (int axis = 0; axis < map->ndim; axis++)
    if (map->steps[axis] != 0) reads *= shape->lengths[axis];
  st_box reach;
  st_map_box(map, &(st_box){.shape = *shape}, &reach);
  return reads > st_shape_size(&reach.shape);
}

void st_map_box(const st_index_map *map, const st_box *box, st_box *image) {
  image->shape.ndim = map->source_ndim;
  for (int axis = 0; axis < map->source_ndim; axis++) {
    image->start[axis] = map->origin[axis];
    image->shape.lengths[axis] = 1;
  }
  for (int axis = 0; axis < map->ndim; axis++) {
    int64_t step = map->steps[axis], span = step * (box->shape.lengths[axis] - 1);
    if (step == 0) continue;
    image->start[map->axes[axis]] += step * box->start[axis] + st_min(span, 0);
    image->shape.lengths[map->axes[axis]] += st_abs(span);
  }
}

void st_view_through(const st_tensor *source, const st_index_map *map, const st_box *box,
                     st_tensor *view) {
  view->storage = source->storage;
  view->chain = source->chain;
  view->dtype = source->dtype;
  view->readonly = false;
  view->offset = source->offset;
  view->shape.ndim = map->ndim;
  for (int axis = 0; axis < map->source_ndim; axis++)
    view->offset += map->origin[axis] * source->strides[axis];
  for (int axis = 0; axis < map->ndim; axis++) {
    int64_t step = map->steps[axis];
    view->shape.lengths[axis] = box->shape.lengths[axis];
    view->strides[axis] = step == 0 ? 0 : step * source->strides[map->axes[axis]];
    view->offset += box->start[axis] * view->strides[axis];
  }
}
