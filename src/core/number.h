/* A Lua value without Lua, and how it becomes an element and back. */
#ifndef ST_CORE_NUMBER_H
#define ST_CORE_NUMBER_H

#include "core/dtype.h"

typedef struct {
  st_kind kind;
  union {
    int64_t integer; /* 0 or 1 for a boolean; the bit pattern for uint64 */
    double real;
  };
} st_number;

/* Room for one element of any dtype. */
typedef struct {
  _Alignas(ST_MAX_ITEMSIZE) unsigned char bytes[ST_MAX_ITEMSIZE];
} st_element;

static inline st_number st_boolean(bool value) {
  return (st_number){.kind = ST_KIND_BOOL, .integer = value};
}

static inline st_number st_integer(int64_t value) {
  return (st_number){.kind = ST_KIND_INTEGER, .integer = value};
}

static inline st_number st_real(double value) {
  return (st_number){.kind = ST_KIND_FLOAT, .real = value};
}

static inline double st_number_to_real(st_number number) {
  return number.kind == ST_KIND_FLOAT ? number.real : (double)number.integer;
}

st_number st_element_load(st_dtype dtype, const void *element);

/* False only when `dtype` is an integer that cannot hold `number` exactly. */
bool st_number_fits(st_number number, st_dtype dtype);

/* Integers wrap, and a float must fit an integer dtype. Anything but zero is a true bool. */
void st_element_store(st_dtype dtype, void *element, st_number number);

/* Stores `number`, or refuses one that does not fit. */
st_status st_element_convert(st_engine *engine, st_dtype dtype, void *element, st_number number);

/* The same, under the rule of assignment: a number does not go down to bool either. */
st_status st_element_assign(st_engine *engine, st_dtype dtype, void *element, st_number number);

/* The lowest and highest values of a dtype: infinities for floats. */
st_number st_lowest(st_dtype dtype);
st_number st_highest(st_dtype dtype);

/* printf's `%.*e`, `%.*f` or `%.*g`, with a decimal point in every locale. */
st_text st_real_text(double value, char style, int digits);

st_text st_number_text(st_number number);

#endif
