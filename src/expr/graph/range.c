#include "expr/graph/range.h"

#include <string.h>

#include "expr/expression.h"

/* The bounds of a known range lie within these, so that their products fit in 64 bits. */
static const st_range ANY = {INT32_MIN, INT32_MAX};

bool st_is_known_range(st_range range) {
  return range.least > ANY.least && range.most < ANY.most;
}

static st_range range_of_dtype(st_dtype dtype) {
  if (dtype == ST_BOOL) return (st_range){0, 1};
  if (!st_is_integer(dtype) || st_itemsize(dtype) > 2) return ANY;
  const int32_t count = 1 << 8 * st_itemsize(dtype);
  return st_is_unsigned(dtype) ? (st_range){0, count - 1} : (st_range){-count / 2, count / 2 - 1};
}

bool st_holds_range(st_dtype dtype, int64_t least, int64_t most) {
  enum { MOST_EXACT_FLOAT = 1 << 24 };
  if (dtype == ST_FLOAT32 || dtype == ST_FLOAT64) return st_max(-least, most) <= MOST_EXACT_FLOAT;
  if (st_is_inexact(dtype) || (st_is_unsigned(dtype) && least < 0)) return false;
  const st_range all = range_of_dtype(dtype);
  return st_is_known_range(all) ? least >= all.least && most <= all.most
                                : least > ANY.least && most < ANY.most;
}

static st_range range_in(st_dtype dtype, int64_t least, int64_t most) {
  return st_holds_range(dtype, least, most) ? (st_range){(int32_t)least, (int32_t)most}
                                            : range_of_dtype(dtype);
}

bool st_is_exact_cast(const st_value *value) {
  if (value->kind != ST_VALUE_MAP || value->operation != ST_OP_CAST) return false;
  const st_range range = value->operands[0]->range;
  return st_is_known_range(range) && st_holds_range(value->dtype, range.least, range.most);
}

st_range st_range_of_operation(st_operation operation, st_range x, st_range y) {
  if (!st_is_known_range(x) || !st_is_known_range(y)) return ANY;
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

bool st_pads_with_zeros(const st_value *pad) {
  return pad->padding->mode != ST_PAD_CONSTANT ||
         memcmp(&pad->padding->fill, &(st_element){{0}}, (size_t)st_itemsize(pad->dtype)) == 0;
}

st_range st_find_range(const st_value *value) {
  if (!value->shape) return ANY;
  const st_dtype dtype = value->dtype;
  st_range range = ANY;
  if (value->kind == ST_VALUE_VIEW || st_is_exact_cast(value)) {
    range = value->operands[0]->range;
  } else if (value->kind == ST_VALUE_PAD && st_pads_with_zeros(value)) {
    range = value->operands[0]->range;
    range = (st_range){(int32_t)st_min(range.least, 0), (int32_t)st_max(range.most, 0)};
  } else if (value->kind == ST_VALUE_MAP && st_is_integer(dtype)) {
    range = st_range_of_operation(value->operation, value->operands[0]->range,
                                  value->operands[value->count - 1]->range);
  } else if (value->kind == ST_VALUE_SCALAR && st_is_integer(dtype) &&
             (value->index == ST_ANY_VALUE || value->index == ST_DIVISOR) &&
             value->operands[0]->kind == ST_VALUE_LITERAL) {
    const st_value *literal = value->operands[0];
    if (st_is_integer(literal->dtype)) range = range_in(ST_INT32, literal->index, literal->index);
  }
  return st_is_known_range(range) ? range_in(dtype, range.least, range.most)
                                  : range_of_dtype(dtype);
}
