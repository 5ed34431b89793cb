#include "expr/graph/narrow.h"

#include <string.h>

#include "expr/graph/terms.h"

/* The bounds of a known range lie within these, so that their products fit in 64 bits. */
static const st_range ANY = {INT32_MIN, INT32_MAX};

static bool is_known(st_range range) {
  return range.least > ANY.least && range.most < ANY.most;
}

static st_range range_of_dtype(st_dtype dtype) {
  if (dtype == ST_BOOL) return (st_range){0, 1};
  if (!st_is_integer(dtype) || st_itemsize(dtype) > 2) return ANY;
  const int32_t count = 1 << 8 * st_itemsize(dtype);
  return st_is_unsigned(dtype) ? (st_range){0, count - 1} : (st_range){-count / 2, count / 2 - 1};
}

/* Returns whether a dtype holds every whole number from `least` to `most`. */
static bool holds(st_dtype dtype, int64_t least, int64_t most) {
  enum { MOST_EXACT_FLOAT = 1 << 24 };
  if (dtype == ST_FLOAT32 || dtype == ST_FLOAT64) return st_max(-least, most) <= MOST_EXACT_FLOAT;
  if (st_is_inexact(dtype) || (st_is_unsigned(dtype) && least < 0)) return false;
  const st_range all = range_of_dtype(dtype);
  return is_known(all) ? least >= all.least && most <= all.most
                       : least > ANY.least && most < ANY.most;
}

static st_range range_in(st_dtype dtype, int64_t least, int64_t most) {
  return holds(dtype, least, most) ? (st_range){(int32_t)least, (int32_t)most}
                                   : range_of_dtype(dtype);
}

static bool is_exact_cast(const st_value *value) {
  if (value->kind != ST_VALUE_MAP || value->operation != ST_OP_CAST) return false;
  const st_range range = value->operands[0]->range;
  return is_known(range) && holds(value->dtype, range.least, range.most);
}

/* Returns ANY unless both ranges are known and the result's follows from them. */
static st_range range_of_operation(st_operation operation, st_range x, st_range y) {
  if (!is_known(x) || !is_known(y)) return ANY;
  const int64_t a = x.least, b = x.most, c = y.least, d = y.most;
  switch (operation) {
  case ST_OP_ADD: return range_in(ST_INT32, a + c, b + d);
  case ST_OP_SUB: return range_in(ST_INT32, a - d, b - c);
  case ST_OP_MUL:
    return range_in(ST_INT32, st_min(st_min(a * c, a * d), st_min(b * c, b * d)),
                    st_max(st_max(a * c, a * d), st_max(b * c, b * d)));
  case ST_OP_IDIV: return a >= 0 && c > 0 ? range_in(ST_INT32, 0, b / c) : ANY;
  case ST_OP_ABS: return range_in(ST_INT32, 0, st_max(-a, b));
  case ST_OP_MINIMUM: return range_in(ST_INT32, st_min(a, c), st_min(b, d));
  case ST_OP_MAXIMUM: return range_in(ST_INT32, st_max(a, c), st_max(b, d));
  case ST_OP_EQ:
  case ST_OP_NE:
  case ST_OP_LT:
  case ST_OP_LE: return (st_range){0, 1};
  default: return ANY;
  }
}

static bool pads_with_zeros(const st_value *pad) {
  return pad->padding->mode != ST_PAD_CONSTANT ||
         memcmp(&pad->padding->fill, &(st_element){{0}}, (size_t)st_itemsize(pad->dtype)) == 0;
}

st_range st_find_range(const st_value *value) {
  if (!value->shape) return ANY;
  const st_dtype dtype = value->dtype;
  st_range range = ANY;
  if (value->kind == ST_VALUE_VIEW || is_exact_cast(value)) {
    range = value->operands[0]->range;
  } else if (value->kind == ST_VALUE_PAD && pads_with_zeros(value)) {
    range = value->operands[0]->range;
    range = (st_range){(int32_t)st_min(range.least, 0), (int32_t)st_max(range.most, 0)};
  } else if (value->kind == ST_VALUE_MAP && st_is_integer(dtype)) {
    range = range_of_operation(value->operation, value->operands[0]->range,
                               value->operands[value->count - 1]->range);
  } else if (value->kind == ST_VALUE_SCALAR && st_is_integer(dtype) &&
             (value->index == ST_ANY_VALUE || value->index == ST_DIVISOR) &&
             value->operands[0]->kind == ST_VALUE_LITERAL) {
    const st_number number = st_literal_number(value->operands[0]);
    if (number.kind == ST_KIND_INTEGER) range = range_in(ST_INT32, number.integer, number.integer);
  }
  return is_known(range) ? range_in(dtype, range.least, range.most) : range_of_dtype(dtype);
}

/* Returns whether a value with a known range is a number, or narrower integers seen through a few
   casts, views and pads. */
static bool has_narrow_source(const st_value *value) {
  enum { MOST_STEPS = 6 };
  const int64_t size = st_itemsize(value->dtype);
  for (int steps = 0; steps < MOST_STEPS; steps++, value = value->operands[0]) {
    if (value->kind == ST_VALUE_SCALAR) return value->range.least == value->range.most;
    if (st_itemsize(value->dtype) < size && !st_is_float(value->dtype)) return true;
    if (value->kind != ST_VALUE_VIEW && !is_exact_cast(value) &&
        !(value->kind == ST_VALUE_PAD && pads_with_zeros(value)))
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
    if (holds(dtypes[i], least, most)) return dtypes[i];
  return ST_INT64;
}

const st_value *st_narrow_map(st_graph *graph, const st_value *model,
                              const st_value *const *operands) {
  const st_value *first = operands[0], *last = operands[model->count - 1];
  const int64_t size = st_itemsize(first->dtype);
  if (!st_is_integer(first->dtype) || (first->is_uniform && last->is_uniform)) return NULL;
  if (model->operation == ST_OP_CAST)
    return is_exact_cast(first) && model->dtype != ST_BOOL &&
                   !st_is_float(first->operands[0]->dtype)
               ? st_graph_cast(graph, first->operands[0], model->dtype)
               : NULL;
  const st_range range = range_of_operation(model->operation, first->range, last->range);
  if (!is_known(range) || !holds(first->dtype, range.least, range.most)) return NULL;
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
  if (size <= 2 || !is_known(value->range) || count > UINT16_MAX || !has_narrow_source(value))
    return value;
  const st_dtype dtype =
      narrowest_for(st_min(value->range.least, 0) * count, st_max(value->range.most, 0) * count);
  return st_itemsize(dtype) <= 2 ? narrowed(graph, value, dtype, size) : value;
}
