#include "expr/graph/narrow.h"

#include "expr/graph/range.h"
#include "expr/graph/terms.h"

/* Returns whether a value with a known range is a number, or narrower integers seen through a few
   casts, views and pads. */
static bool has_narrow_source(const st_value *value) {
  enum { MOST_STEPS = 6 };
  const int64_t size = st_itemsize(value->dtype);
  for (int steps = 0; steps < MOST_STEPS; steps++, value = value->operands[0]) {
    if (value->kind == ST_VALUE_SCALAR) return value->range.least == value->range.most;
    if (st_itemsize(value->dtype) < size && !st_is_float(value->dtype)) return true;
    if (value->kind != ST_VALUE_VIEW && !st_is_exact_cast(value) &&
        !(value->kind == ST_VALUE_PAD && st_pads_with_zeros(value)))
      return false;
  }
  return false;
}

/* The value must pass has_narrow_source, and `dtype` must hold its range. `size` is its itemsize.
 */
static const st_value *narrowed(st_graph *graph, const st_value *value, st_dtype dtype,
                                int64_t size) {
  if (value->kind == ST_VALUE_SCALAR)
    return st_graph_scalar(graph, st_graph_literal(graph, st_integer(value->range.least)), dtype);
  if (st_itemsize(value->dtype) < size && !st_is_float(value->dtype))
    return st_graph_cast(graph, value, dtype);
  const st_value *source = narrowed(graph, value->operands[0], dtype, size);
  if (value->kind == ST_VALUE_VIEW) return st_graph_view(graph, source, value->shape, value->map);
  return value->kind == ST_VALUE_PAD ? st_graph_pad(graph, source, value->padding) : source;
}

static st_dtype narrowest_for(int64_t least, int64_t most) {
  static const st_dtype dtypes[] = {ST_UINT8, ST_INT16, ST_UINT16, ST_INT32};
  for (int i = 0; i < ST_COUNT_OF(dtypes); i++)
    if (st_holds_range(dtypes[i], least, most)) return dtypes[i];
  return ST_INT64;
}

const st_value *st_narrow_map(st_graph *graph, const st_value *model,
                              const st_value *const *operands) {
  const st_value *first = operands[0], *last = operands[model->count - 1];
  const int64_t size = st_itemsize(first->dtype);
  if (!st_is_integer(first->dtype) || (first->is_uniform && last->is_uniform)) return NULL;
  if (model->operation == ST_OP_CAST)
    return st_is_exact_cast(first) && model->dtype != ST_BOOL &&
                   !st_is_float(first->operands[0]->dtype)
               ? st_graph_cast(graph, first->operands[0], model->dtype)
               : NULL;
  const st_range range = st_range_of_operation(model->operation, first->range, last->range);
  if (!st_is_known_range(range) || !st_holds_range(first->dtype, range.least, range.most))
    return NULL;
  const st_dtype dtype =
      narrowest_for(st_min(range.least, st_min(first->range.least, last->range.least)),
                    st_max(range.most, st_max(first->range.most, last->range.most)));
  if (st_itemsize(dtype) >= size || !has_narrow_source(first) || !has_narrow_source(last))
    return NULL;
  const st_value *narrow = ST_MAP(graph, model->operation, narrowed(graph, first, dtype, size),
                                  narrowed(graph, last, dtype, size));
  return st_graph_cast(graph, narrow, model->dtype);
}

const st_value *st_narrow_for_sum(st_graph *graph, const st_value *value, int64_t count) {
  const int64_t size = st_itemsize(value->dtype);
  if (size <= 2 || !st_is_known_range(value->range) || count > UINT16_MAX ||
      !has_narrow_source(value))
    return value;
  const st_dtype dtype =
      narrowest_for(st_min(value->range.least, 0) * count, st_max(value->range.most, 0) * count);
  return st_itemsize(dtype) <= 2 ? narrowed(graph, value, dtype, size) : value;
}
