/* The one list of element types, and how they promote. */
#ifndef ST_CORE_DTYPE_H
#define ST_CORE_DTYPE_H

#include "core/base.h"

/* A value converts to a later kind implicitly, and to an earlier one only through astype.

   Code that must decide something for each kind or dtype uses a switch with no default, so that the
   compiler lists every such place when one is added. */
typedef enum { ST_KIND_BOOL, ST_KIND_INTEGER, ST_KIND_FLOAT, ST_KIND_COMPLEX } st_kind;

/* A complex element is two floats, its parts. */
typedef struct {
  float re, im;
} st_complex64;
typedef struct {
  double re, im;
} st_complex128;

/* X(CONSTANT, name, C type in memory, kind, is signed, precision, printed digits)

   Only floats and complex dtypes have the last two: the bits of the significand, and the decimal
   digits that a printed tensor shows. */
#define ST_REAL_DTYPES(X)                                       \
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
#define ST_DTYPES(X)                                                     \
  ST_REAL_DTYPES(X)                                                      \
  X(ST_COMPLEX64, complex64, st_complex64, ST_KIND_COMPLEX, true, 24, 7) \
  X(ST_COMPLEX128, complex128, st_complex128, ST_KIND_COMPLEX, true, 53, 9)

#define ST_DTYPE_CONSTANT(constant, ...) constant,
typedef enum { ST_DTYPES(ST_DTYPE_CONSTANT) ST_NO_DTYPE } st_dtype;
/* A word is an element that fits in an integer, as all but complex128 do. */
enum { ST_DTYPE_COUNT = ST_NO_DTYPE, ST_MAX_ITEMSIZE = 16, ST_MAX_WORD_SIZE = 8 };

typedef struct {
  int itemsize;
  st_kind kind;
  bool is_signed;
  int precision, printed_digits;
} st_dtype_facts;

extern const st_dtype_facts st_dtypes[ST_DTYPE_COUNT];
extern const char *const st_dtype_names[ST_DTYPE_COUNT + 1]; /* ends with NULL */

static inline const char *st_dtype_name(st_dtype dtype) {
  return st_dtype_names[dtype];
}

static inline int64_t st_itemsize(st_dtype dtype) {
  return st_dtypes[dtype].itemsize;
}

static inline st_kind st_dtype_kind(st_dtype dtype) {
  return st_dtypes[dtype].kind;
}

/* Returns what the address of an element must be a multiple of. */
static inline int64_t st_alignment(st_dtype dtype) {
  return st_min(st_itemsize(dtype), ST_MAX_WORD_SIZE);
}

/* Floats are real. Code that takes every other dtype for a bool or an integer must first refuse
   complex ones, with st_check_not_complex. */
static inline bool st_is_float(st_dtype dtype) {
  return st_dtype_kind(dtype) == ST_KIND_FLOAT;
}

static inline bool st_is_complex(st_dtype dtype) {
  return dtype == ST_COMPLEX64 || dtype == ST_COMPLEX128;
}

/* Returns true for floats and complex dtypes, whose arithmetic rounds. */
static inline bool st_is_inexact(st_dtype dtype) {
  return st_dtype_kind(dtype) >= ST_KIND_FLOAT;
}

/* Returns the dtype of a complex element's parts. A real dtype is its own. */
static inline st_dtype st_part_dtype(st_dtype dtype) {
  return dtype == ST_COMPLEX64 ? ST_FLOAT32 : dtype == ST_COMPLEX128 ? ST_FLOAT64 : dtype;
}

/* Returns the complex dtype of the same precision, which for integers and bools is complex128. */
static inline st_dtype st_complex_dtype(st_dtype dtype) {
  return st_is_inexact(dtype) && st_part_dtype(dtype) != ST_FLOAT64 ? ST_COMPLEX64 : ST_COMPLEX128;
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

/* Returns the dtype through which any element of a size moves unchanged. Up to the size of a word,
   that is the unsigned one. */
static inline st_dtype st_word_dtype(int64_t itemsize) {
  if (itemsize > ST_MAX_WORD_SIZE) return ST_COMPLEX128;
  return (st_dtype)(ST_UINT8 + __builtin_ctzll((uint64_t)itemsize));
}

/* Returns the dtype of a Lua value of this kind that stands alone: bool, int64, float64 or
   complex128. */
st_dtype st_default_dtype(st_kind kind);

/* Returns the dtype in which two tensors are combined, by NumPy 2's rules. */
st_dtype st_promote(st_dtype a, st_dtype b);

/* Refuses a conversion to a lower kind, which only astype makes. */
st_status st_check_conversion(st_engine *engine, st_dtype from, st_dtype to);

/* Refuses a complex dtype, for an operation that needs an order or has no complex form. */
st_status st_check_not_complex(st_engine *engine, st_dtype dtype);

#endif
