/* The one list of element types, and how they promote. */
#ifndef ST_CORE_DTYPE_H
#define ST_CORE_DTYPE_H

#include "core/base.h"

/* A value converts to a later kind implicitly, and to an earlier one only through astype.

   Code that must decide something for each kind or dtype uses a switch with no default, so that the
   compiler lists every such place when one is added. */
typedef enum { ST_KIND_BOOL, ST_KIND_INTEGER, ST_KIND_FLOAT } st_kind;

/* X(CONSTANT, name, C type in memory, kind, is signed, precision, printed digits)

   Only floats have the last two: the bits of the significand, and the decimal digits that a printed
   tensor shows. */
#define ST_DTYPES(X)                                            \
  X(ST_BOOL, boolean, uint8_t, ST_KIND_BOOL, false, 0, 0)       \
  X(ST_INT8, int8, int8_t, ST_KIND_INTEGER, true, 0, 0)         \
  X(ST_INT16, int16, int16_t, ST_KIND_INTEGER, true, 0, 0)      \
  X(ST_INT32, int32, int32_t, ST_KIND_INTEGER, true, 0, 0)      \
  X(ST_INT64, int64, int64_t, ST_KIND_INTEGER, true, 0, 0)      \
  X(ST_UINT8, uint8, uint8_t, ST_KIND_INTEGER, false, 0, 0)     \
  X(ST_UINT16, uint16, uint16_t, ST_KIND_INTEGER, false, 0, 0)  \
  X(ST_UINT32, uint32, uint32_t, ST_KIND_INTEGER, false, 0, 0)  \
  X(ST_UINT64, uint64, uint64_t, ST_KIND_INTEGER, false, 0, 0)  \
  X(ST_FLOAT16, float16, uint16_t, ST_KIND_FLOAT, true, 11, 4)  \
  X(ST_BFLOAT16, bfloat16, uint16_t, ST_KIND_FLOAT, true, 8, 3) \
  X(ST_FLOAT32, float32, float, ST_KIND_FLOAT, true, 24, 7)     \
  X(ST_FLOAT64, float64, double, ST_KIND_FLOAT, true, 53, 9)

#define ST_DTYPE_CONSTANT(constant, ...) constant,
typedef enum { ST_DTYPES(ST_DTYPE_CONSTANT) ST_NO_DTYPE } st_dtype;
enum { ST_DTYPE_COUNT = ST_NO_DTYPE, ST_MAX_ITEMSIZE = 8 };

typedef struct {
  const char *name;
  int itemsize;
  st_kind kind;
  bool is_signed;
  int precision, printed_digits;
} st_dtype_facts;

extern const st_dtype_facts st_dtypes[ST_DTYPE_COUNT];

static inline const char *st_dtype_name(st_dtype dtype) {
  return dtype == ST_BOOL ? "bool" : st_dtypes[dtype].name;
}

static inline int64_t st_itemsize(st_dtype dtype) {
  return st_dtypes[dtype].itemsize;
}

static inline st_kind st_dtype_kind(st_dtype dtype) {
  return st_dtypes[dtype].kind;
}

/* Many callers take a dtype that is not a float for a bool or an integer, so adding a kind here
   means checking each of them. */
static inline bool st_is_float(st_dtype dtype) {
  bool is_float = false;
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL:
  case ST_KIND_INTEGER: break;
  case ST_KIND_FLOAT: is_float = true; break;
  }
  return is_float;
}

static inline bool st_is_integer(st_dtype dtype) {
  return st_dtype_kind(dtype) == ST_KIND_INTEGER;
}

static inline bool st_is_unsigned(st_dtype dtype) {
  return st_is_integer(dtype) && !st_dtypes[dtype].is_signed;
}

static inline bool st_is_half(st_dtype dtype) {
  return dtype == ST_FLOAT16 || dtype == ST_BFLOAT16;
}

/* Returns the dtype that arithmetic on `dtype` is carried out in. */
static inline st_dtype st_working_dtype(st_dtype dtype) {
  return st_is_half(dtype) ? ST_FLOAT32 : dtype;
}

/* Returns the unsigned dtype of a size, through which any element of that size moves unchanged. */
static inline st_dtype st_word_dtype(int64_t itemsize) {
  return (st_dtype)(ST_UINT8 + __builtin_ctzll((uint64_t)itemsize));
}

/* Returns the dtype of a Lua value of this kind that stands alone: bool, int64 or float64. */
st_dtype st_default_dtype(st_kind kind);

/* Returns the dtype in which two tensors are combined, by NumPy 2's rules. */
st_dtype st_promote(st_dtype a, st_dtype b);

/* Refuses a conversion to a lower kind, which only astype makes. */
st_status st_check_conversion(st_engine *engine, st_dtype from, st_dtype to);

#endif
