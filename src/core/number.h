/* One boolean, integer, float or complex value, as a script would hold it, and its conversion to
   and from an element. */
#ifndef ST_CORE_NUMBER_H
#define ST_CORE_NUMBER_H

#include "core/dtype.h"

typedef struct {
  st_kind kind;
  union {
    int64_t integer; /* 0 or 1 for a boolean; the bit pattern for uint64 */
    double real;
  };
  double imag; /* 0 unless it is complex */
} st_number;

/* Room for one element of any dtype. */
typedef struct {
  _Alignas(ST_MAX_WORD_SIZE) unsigned char bytes[ST_MAX_ITEMSIZE];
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

static inline st_number st_complex(double real, double imag) {
  return (st_number){.kind = ST_KIND_COMPLEX, .real = real, .imag = imag};
}

/* Returns a number as a float, or its real part if it is complex. */
static inline double st_number_to_real(st_number number) {
  switch (number.kind) {
  case ST_KIND_BOOL:
  case ST_KIND_INTEGER: return (double)number.integer;
  case ST_KIND_FLOAT:
  case ST_KIND_COMPLEX: return number.real;
  }
  __builtin_unreachable();
}

/* Gives the top 64 bits of a product. */
ST_INLINE uint64_t st_high_product(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
  return (uint64_t)((unsigned __int128)a * b >> 64);
#else
  uint64_t inner = (a >> 32) * (uint32_t)b + ((a & UINT32_MAX) * (uint32_t)b >> 32);
  uint64_t outer = (uint32_t)a * (b >> 32) + (uint32_t)inner;
  return (a >> 32) * (b >> 32) + (inner >> 32) + (outer >> 32);
#endif
}

st_number st_element_load(st_dtype dtype, const void *element);

/* Returns false only when `dtype` is an integer dtype that cannot hold `number` exactly, or when
   `number` is complex and `dtype` is not. */
bool st_number_fits(st_number number, st_dtype dtype);

/* Stores `number` with no check. Integers wrap, and any number but zero becomes a true bool. A
   float that goes into an integer dtype must fit it. */
void st_element_store(st_dtype dtype, void *element, st_number number);

/* Stores `number`, or refuses one that does not fit. */
st_status st_element_convert(st_engine *engine, st_dtype dtype, void *element, st_number number);

/* Works like st_element_convert, but also refuses to store a number in a bool, as assignment
   does. */
st_status st_element_assign(st_engine *engine, st_dtype dtype, void *element, st_number number);

/* These return the lowest and highest values of a real dtype, which for floats are the infinities.
 */
st_number st_lowest(st_dtype dtype);
st_number st_highest(st_dtype dtype);

/* Formats like printf's `%.*e`, `%.*f` or `%.*g`, but with a decimal point in every locale. */
st_text st_real_text(double value, char style, int digits);

/* Joins the texts of two parts, as in 1+2i. */
st_text st_complex_text(st_text real, st_text imag);

st_text st_number_text(st_number number);

#endif
