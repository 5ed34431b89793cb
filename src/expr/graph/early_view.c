#include "expr/graph/early_view.h"

enum { LONG_ROW = 256, MOST_SHORT = 4096, SHORT_ROW = 64 };

static bool varies_along(const st_value *value, int axis) {
  return st_has_axis(value->varying, value->shape->ndim - 1 - axis);
}

bool st_broadcasts(const st_value *value) {
  for (int axis = 0; value->kind == ST_VALUE_MAP && axis < value->shape->ndim; axis++)
    if (value->shape->lengths[axis] > 1 && !varies_along(value, axis)) return !value->is_uniform;
  return false;
}

/* Returns whether the math reads a tensor that has all the axes of `having`, and lacks one of
   `lacking`. Both count from the last axis. */
static bool reads_tensor(const st_value *value, st_axes having, st_axes lacking) {
  if (value->is_uniform) return false;
  if (!st_broadcasts(value))
    return (value->varying & having) == having && ~value->varying & lacking;
  for (int i = 0; i < value->count; i++)
    if ((i == 0 || value->operands[i] != value->operands[0]) &&
        reads_tensor(value->operands[i], having, lacking))
      return true;
  return false;
}

/* The second tensor is broadcast along one of the axes from `first` up to `end`. */
static bool is_all_pairs(const st_value *value, int axis, int first, int end) {
  if (axis < 0 || !st_broadcasts(value) || value->weight == ST_MOST_WEIGHT ||
      varies_along(value, axis))
    return false;
  int last = value->shape->ndim - 1;
  st_axes others = 0;
  for (int other = first; other < end; other++)
    others |= (st_axes)(value->shape->lengths[other] > 1) << (last - other);
  return reads_tensor(value, 1U << (last - axis), others);
}

bool st_is_all_pairs(const st_value *value, int axis) {
  return is_all_pairs(value, axis, axis + 1, value->shape->ndim);
}

bool st_is_all_pairs_ending_in(const st_value *value, int axis) {
  return is_all_pairs(value, axis, 0, axis);
}

int st_long_axis(const st_shape *shape) {
  int64_t after = 1;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    if (shape->lengths[axis] >= LONG_ROW) return axis;
    if (shape->lengths[axis] > SHORT_ROW || (after *= shape->lengths[axis]) > MOST_SHORT) break;
  }
  return -1;
}

/* Returns a view of an operand. Long rows that are strided and broadcast are gathered only once. */
ST_OUT_OF_LINE const st_value *view_operand(st_graph *graph, const st_value *value,
                                            const st_shape *shape, const st_index_map *map) {
  const st_value *view = st_graph_view(graph, value, shape, map);
  int last = shape->ndim - 1;
  if (view->kind != ST_VALUE_VIEW || last < 0 || shape->lengths[last] < LONG_ROW) return view;
  const st_value *source = view->operands[0];
  int64_t strides[ST_MAX_NDIM] = {0};
  st_dense_strides(source->shape, 1, strides);
  st_shape distinct = *shape;
  for (int axis = 0; axis < shape->ndim; axis++)
    if (view->map->steps[axis] == 0) distinct.lengths[axis] = st_min(shape->lengths[axis], 1);
  if (st_abs(view->map->steps[last] * strides[view->map->axes[last]]) <= 1 ||
      st_shape_equal(&distinct, shape))
    return view;
  const st_value *copy =
      st_graph_copy(graph, st_graph_view(graph, source, &distinct, view->map), 0);
  st_index_map broadcast = st_broadcast_map(shape, &distinct);
  return st_graph_view(graph, copy, shape, &broadcast);
}

/* This is out of line, like view_operand, to keep the frames of a deep recursion small. */
ST_OUT_OF_LINE void map_to_operand(const st_index_map *map, const st_value *value,
                                   const st_value *operand, st_index_map *through) {
  st_index_map broadcast = st_broadcast_map(value->shape, operand->shape);
  *through = st_compose_maps(map, &broadcast);
}

const st_value *st_view_early(st_graph *graph, const st_value *value, const st_shape *shape,
                              const st_index_map *map) {
  if (!st_broadcasts(value)) return view_operand(graph, value, shape, map);
  const st_value *operands[ST_MAX_ARITY];
  for (int i = 0; i < value->count; i++) {
    const st_value *operand = value->operands[i];
    st_index_map through;
    map_to_operand(map, value, operand, &through);
    if (i > 0 && operand == value->operands[0])
      operands[i] = operands[0];
    else if (operand->is_uniform && operand->shape->ndim == 0)
      operands[i] = operand;
    else
      operands[i] = st_view_early(graph, operand, shape, &through);
  }
  return st_graph_broadcast(graph, value, operands);
}

const st_value *st_with_long_rows(st_graph *graph, const st_value *value) {
  int axis = st_long_axis(value->shape), last = value->shape->ndim - 1;
  if (!st_is_all_pairs(value, axis)) return value;
  st_shape turned = *value->shape;
  st_index_map forth = st_broadcast_map(&turned, &turned), back = forth;
  for (int place = axis; place <= last; place++) {
    int from = place == last ? axis : place + 1;
    turned.lengths[place] = value->shape->lengths[from];
    forth.axes[place] = (uint8_t)from;
    back.axes[from] = (uint8_t)place;
    forth.steps[place] = back.steps[from] = turned.lengths[place] > 1;
  }
  return st_graph_view(graph, st_view_early(graph, value, &turned, &forth), value->shape, &back);
}
