#include "expr/graph/unroll.h"

#include "expr/graph/early_view.h"
#include "expr/graph/narrow.h"
#include "expr/graph/terms.h"

enum {
  MOST_CHANNELS = 4,  /* along the innermost axis, where each read is strided */
  MOST_PLANES = 8,    /* along the others */
  MOST_FEATURES = 64, /* in math on all pairs */
  MOST_TAPS = 256,    /* in a window that is read place by place */
  MOST_SIDE = 32,     /* of a window that is summed one axis at a time */
  CHEAP_WEIGHT = 8,
  RUN = 16, /* Floats are added in order only in runs this long, as a reduction adds them. */
};

/* Returns whether each place that is folded gets a copy of the math. */
static bool copies_math(const st_value *value) {
  return value->weight <= CHEAP_WEIGHT && st_broadcasts(value);
}

static bool is_worth_unrolling(const st_value *value, st_axes axes, bool has_tiles) {
  const st_shape *shape = value->shape;
  int64_t count = 1, longest = 1, size = st_value_size(value);
  st_shape kept = st_shape_reduced(shape, axes, true);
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
  int long_axis = st_long_axis(shape);
  if (has_tiles && count <= MOST_FEATURES && copies_math(value) &&
      (st_is_all_pairs(value, long_axis) || st_is_all_pairs_ending_in(value, long_axis)) &&
      st_shape_size(&kept) > shape->lengths[long_axis] && !st_has_axis(axes, long_axis))
    return true;
  if (!value->has_windows) return count <= MOST_PLANES && !has_innermost;
  if (value->weight <= CHEAP_WEIGHT && count <= (st_broadcasts(value) ? MOST_TAPS : MOST_SIDE))
    return true;
  return value->kind == ST_VALUE_VIEW && longest <= MOST_SIDE && count <= MOST_SIDE * MOST_SIDE;
}

/* Folds views of a value in `shape`, one for each place in `places`. They have the steps of `map`,
   and their origins are `step` apart. */
static const st_value *fold_shifts(st_graph *graph, const st_value *value, st_operation fold,
                                   const st_shape *shape, st_index_map map, const st_shape *places,
                                   int64_t step) {
  /* Shifts that overlap would compute each element many times. */
  bool is_early =
      copies_math(value) && st_value_size(value) / st_shape_size(places) == st_shape_size(shape);
  const st_value *total = NULL, *run = NULL;
  for (int64_t i = 0, count = st_shape_size(places); i < count; i++) {
    for (int64_t axis = places->ndim - 1, left = i; axis >= 0; left /= places->lengths[axis--])
      map.origin[axis] = left % places->lengths[axis] * step;
    const st_value *part = (is_early ? st_view_early : st_graph_view)(graph, value, shape, &map);
    run = run ? ST_MAP(graph, fold, run, part) : part;
    if ((i + 1) % RUN != 0 && i + 1 < count) continue;
    total = total ? ST_MAP(graph, fold, total, run) : run;
    run = NULL;
  }
  return total;
}

static const st_value *fold_axis(st_graph *graph, const st_value *value, st_operation fold,
                                 int axis) {
  st_shape shape = st_shape_reduced(value->shape, 1U << axis, true);
  st_shape places = st_shape_reduced(value->shape, ~(1U << axis), true);
  int64_t count = places.lengths[axis];
  const st_value *source = value->kind == ST_VALUE_VIEW ? value->operands[0] : NULL;
  if (!source || value->map->steps[axis] == 0 || st_shape_size(&shape) <= st_value_size(source))
    return fold_shifts(graph, value, fold, &shape, st_broadcast_map(&shape, &shape), &places, 1);
  /* The windows still overlap along another axis, so neighbours share the totals of this one. */
  st_index_map map = *value->map;
  int along = map.axes[axis];
  int64_t step = map.steps[axis];
  st_shape shorter = *source->shape;
  shorter.lengths[along] -= (count - 1) * st_abs(step);
  places = st_shape_reduced(&shorter, st_all_axes(shorter.ndim), true);
  places.lengths[along] = count;
  map.origin[along] += st_min((count - 1) * step, 0);
  return st_graph_view(graph,
                       fold_shifts(graph, source, fold, &shorter,
                                   st_broadcast_map(&shorter, &shorter), &places, st_abs(step)),
                       &shape, &map);
}

const st_value *st_unroll_fold(st_graph *graph, const st_value *value, st_operation fold,
                               st_axes axes, const st_shape *shape, bool has_tiles) {
  /* A very long function must not reach the limit of a graph by being unrolled. */
  if (graph->count > ST_MAX_VALUES / 4 || !is_worth_unrolling(value, axes, has_tiles)) return NULL;
  st_dtype dtype = value->dtype;
  st_shape folded = st_shape_reduced(value->shape, ~axes, true);
  st_shape kept = st_shape_reduced(value->shape, axes, true);
  if (copies_math(value) && st_shape_size(&folded) > 1) {
    st_tensor totals;
    st_index_map map;
    st_tensor_describe(&totals, dtype, shape);
    st_map_of_view(&totals, &kept, &map);
    return fold_shifts(graph, value, fold, shape, map, &folded, 1);
  }
  if (fold == ST_OP_ADD) value = st_narrow_for_sum(graph, value, st_shape_size(&folded));
  for (int axis = 0; axis < folded.ndim && graph->status == ST_OK; axis++)
    if (folded.lengths[axis] > 1) value = fold_axis(graph, value, fold, axis);
  return st_graph_cast(graph, st_graph_reshape(graph, value, shape), dtype);
}
