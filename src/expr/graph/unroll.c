#include "expr/graph/unroll.h"

enum {
  MOST_CHANNELS = 4, /* along the innermost axis, where each read is strided */
  MOST_PLANES = 8,   /* along the others */
  MOST_TAPS = 256,   /* in a window that is read place by place */
  MOST_SIDE = 32,    /* of a window that is summed one axis at a time */
  CHEAP_WEIGHT = 8,
  RUN = 16, /* Floats are added in order only in runs this long, as a reduction adds them. */
};

/* Returns whether a tree of cheap math broadcasts any of its tensors. */
static bool broadcasts(const st_value *value) {
  bool found = false;
  for (int i = 0; value->kind == ST_VALUE_MAP && !found && i < value->count; i++) {
    const st_value *operand = value->operands[i];
    if (operand->is_uniform || (i > 0 && operand == value->operands[0])) continue;
    found = operand->shape != value->shape || broadcasts(operand);
  }
  return found;
}

static bool is_worth_unrolling(const st_value *value, st_axes axes, bool has_tiles) {
  const st_shape *shape = value->shape;
  int64_t count = 1, longest = 1, size = st_value_size(value);
  bool has_innermost = false;
  for (int axis = 0; axis < shape->ndim; axis++) {
    if (shape->lengths[axis] > 1) has_innermost = st_has_axis(axes, axis);
    if (!st_has_axis(axes, axis)) continue;
    count *= shape->lengths[axis];
    longest = st_max(longest, shape->lengths[axis]);
  }
  if (size == 0) return false;
  /* A device reads windows through local memory, which shifted views would not. */
  if (value->has_windows && !has_tiles) return count == 1;
  if (count <= MOST_CHANNELS) return true;
  if (size / count < count / MOST_CHANNELS) return false;
  if (!value->has_windows) return count <= MOST_PLANES && !has_innermost;
  if (value->weight <= CHEAP_WEIGHT && count <= (broadcasts(value) ? MOST_TAPS : MOST_SIDE))
    return true;
  return value->kind == ST_VALUE_VIEW && longest <= MOST_SIDE && count <= MOST_SIDE * MOST_SIDE;
}

/* Returns a view of a value. Cheap math that broadcasts is computed after the view, so that each
   place of a window has its own steps, and its own element of the weights. */
static const st_value *view_early(st_graph *graph, const st_value *value, const st_shape *shape,
                                  const st_index_map *map) {
  if (value->weight > CHEAP_WEIGHT || !broadcasts(value))
    return st_graph_view(graph, value, shape, map);
  const st_value *operands[ST_MAX_ARITY];
  for (int i = 0; i < value->count; i++) {
    const st_value *operand = value->operands[i];
    st_index_map broadcast = st_broadcast_map(value->shape, operand->shape);
    st_index_map through = st_compose_maps(map, &broadcast);
    operands[i] = i > 0 && operand == value->operands[0] ? operands[0]
                  : operand->is_uniform && operand->shape->ndim == 0
                      ? operand
                      : view_early(graph, operand, shape, &through);
  }
  return st_graph_broadcast(graph, value, operands);
}

/* Folds `count` views of a value in `shape`, whose origins are `step` apart along `axis`. */
static const st_value *fold_shifts(st_graph *graph, const st_value *value, st_operation fold,
                                   const st_shape *shape, int axis, int64_t count, int64_t step) {
  st_index_map map = st_broadcast_map(shape, shape);
  bool overlaps = shape->lengths[axis] > 1;
  const st_value *total = NULL, *run = NULL;
  for (int64_t i = 0; i < count; i++) {
    map.origin[axis] = i * step;
    const st_value *part = (overlaps ? st_graph_view : view_early)(graph, value, shape, &map);
    run = run ? ST_MAP(graph, fold, run, part) : part;
    if ((i + 1) % RUN != 0 && i + 1 < count) continue;
    total = total ? ST_MAP(graph, fold, total, run) : run;
    run = NULL;
  }
  return total;
}

static const st_value *fold_axis(st_graph *graph, const st_value *value, st_operation fold,
                                 int axis) {
  st_shape shape = *value->shape;
  int64_t count = shape.lengths[axis];
  shape.lengths[axis] = 1;
  const st_value *source = value->kind == ST_VALUE_VIEW ? value->operands[0] : NULL;
  if (!source || value->map->steps[axis] == 0 || st_shape_size(&shape) <= st_value_size(source))
    return fold_shifts(graph, value, fold, &shape, axis, count, 1);
  /* The windows still overlap along another axis, so neighbours share the totals of this one. */
  st_index_map map = *value->map;
  int along = map.axes[axis];
  int64_t step = map.steps[axis];
  st_shape shorter = *source->shape;
  shorter.lengths[along] -= (count - 1) * st_abs(step);
  map.origin[along] += st_min((count - 1) * step, 0);
  return st_graph_view(
      graph, fold_shifts(graph, source, fold, &shorter, along, count, st_abs(step)), &shape, &map);
}

/* Returns the same elements in narrow integers that hold a sum of `count` of them, if they are cast
   from bytes or bools. Otherwise it returns `value`. */
static const st_value *narrow_for_sum(st_graph *graph, const st_value *value, int64_t count) {
  const st_value *cast = value->kind == ST_VALUE_VIEW ? value->operands[0] : value;
  if (cast->kind != ST_VALUE_MAP || cast->operation != ST_OP_CAST || count > UINT8_MAX ||
      st_itemsize(value->dtype) <= 2)
    return value;
  const st_value *bytes = cast->operands[0];
  if (st_itemsize(bytes->dtype) > 1) return value;
  st_dtype dtype = bytes->dtype == ST_BOOL   ? ST_UINT8
                   : bytes->dtype == ST_INT8 ? ST_INT16
                                             : ST_UINT16;
  const st_value *narrow = st_graph_cast(graph, bytes, dtype);
  return cast == value ? narrow : st_graph_view(graph, narrow, value->shape, value->map);
}

const st_value *st_unroll_fold(st_graph *graph, const st_value *value, st_operation fold,
                               st_axes axes, bool has_tiles) {
  if (!is_worth_unrolling(value, axes, has_tiles)) return NULL;
  st_dtype dtype = value->dtype;
  st_shape folded = st_shape_reduced(value->shape, ~axes, true);
  if (fold == ST_OP_ADD) value = narrow_for_sum(graph, value, st_shape_size(&folded));
  for (int axis = 0; axis < folded.ndim && graph->status == ST_OK; axis++)
    if (folded.lengths[axis] > 1) value = fold_axis(graph, value, fold, axis);
  return st_graph_cast(graph, value, dtype);
}
