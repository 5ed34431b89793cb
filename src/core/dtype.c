#include "core/dtype.h"

#define CHECK_SIZE(constant, name, type, ...) \
  _Static_assert(sizeof(type) <= ST_MAX_ITEMSIZE, #name " fits in an st_element");
ST_DTYPES(CHECK_SIZE)

#define FACTS(constant, name, type, kind, is_signed, precision, digits) \
  {sizeof(type), kind, is_signed, precision, digits},
const st_dtype_facts st_dtypes[ST_DTYPE_COUNT] = {ST_DTYPES(FACTS)};

#define NAME_OF(constant, name, ...) (constant) == ST_BOOL ? "bool" : #name,
const char *const st_dtype_names[ST_DTYPE_COUNT + 1] = {ST_DTYPES(NAME_OF) NULL};

st_dtype st_default_dtype(st_kind kind) {
  switch (kind) {
  case ST_KIND_BOOL: return ST_BOOL;
  case ST_KIND_INTEGER: return ST_INT64;
  case ST_KIND_FLOAT: return ST_FLOAT64;
  case ST_KIND_COMPLEX: return ST_COMPLEX128;
  }
  __builtin_unreachable();
}

/* Returns whether `wide` covers the range of `narrow`, and is of the same kind or a later one. */
static bool holds(st_dtype wide, st_dtype narrow) {
  if (wide == narrow || narrow == ST_BOOL) return true;
  if (st_dtype_kind(wide) < st_dtype_kind(narrow)) return false;
  if (st_is_unsigned(wide) && !st_is_unsigned(narrow)) return false;
  return st_itemsize(wide) > st_itemsize(narrow);
}

st_dtype st_promote(st_dtype a, st_dtype b) {
  if (st_is_complex(a) || st_is_complex(b))
    return st_complex_dtype(st_promote(st_part_dtype(a), st_part_dtype(b)));
  if (holds(a, b)) return a;
  if (holds(b, a)) return b;
  static const st_dtype wider[] = {ST_INT16, ST_INT32, ST_INT64, ST_FLOAT32};
  for (int i = 0; i < ST_COUNT_OF(wider); i++)
    if (holds(wider[i], a) && holds(wider[i], b)) return wider[i];
  return ST_FLOAT64;
}

st_status st_check_conversion(st_engine *engine, st_dtype from, st_dtype to) {
  if (st_dtype_kind(from) <= st_dtype_kind(to)) return ST_OK;
  if (st_is_complex(from))
    return st_refuse(engine, "%s does not convert to %s; use real, imag or abs",
                     st_dtype_name(from), st_dtype_name(to));
  return st_refuse(engine, "%s does not convert to %s by itself; use astype", st_dtype_name(from),
                   st_dtype_name(to));
}

st_status st_check_not_complex(st_engine *engine, st_dtype dtype) {
  if (!st_is_complex(dtype)) return ST_OK;
  return st_refuse(engine, "the operation is not defined for %s; use real, imag or abs",
                   st_dtype_name(dtype));
}
