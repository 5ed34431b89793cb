#include "core/dtype.h"

#define CHECK_SIZE(constant, name, type, ...) \
  _Static_assert(sizeof(type) <= ST_MAX_ITEMSIZE, #name " fits in an st_element");
ST_DTYPES(CHECK_SIZE)

#define FACTS(constant, name, type, kind, is_signed, precision, digits) \
  {#name, sizeof(type), kind, is_signed, precision, digits},
const st_dtype_facts st_dtypes[ST_DTYPE_COUNT] = {ST_DTYPES(FACTS)};

st_dtype st_default_dtype(st_kind kind) {
  switch (kind) {
  case ST_KIND_BOOL: return ST_BOOL;
  case ST_KIND_INTEGER: return ST_INT64;
  case ST_KIND_FLOAT: return ST_FLOAT64;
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
  if (holds(a, b)) return a;
  if (holds(b, a)) return b;
  static const st_dtype wider[] = {ST_INT16, ST_INT32, ST_INT64, ST_FLOAT32};
  for (int i = 0; i < ST_COUNT_OF(wider); i++)
    if (holds(wider[i], a) && holds(wider[i], b)) return wider[i];
  return st_default_dtype(
      (st_kind)st_max(ST_KIND_FLOAT, st_max(st_dtype_kind(a), st_dtype_kind(b))));
}

st_status st_check_conversion(st_engine *engine, st_dtype from, st_dtype to) {
  if (st_dtype_kind(from) <= st_dtype_kind(to)) return ST_OK;
  return st_refuse(engine, "%s does not convert to %s by itself; use astype", st_dtype_name(from),
                   st_dtype_name(to));
}
