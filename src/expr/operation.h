/* The one list of element-wise operations. Kernel tables, device source and the Lua functions all
   follow from it. */
#ifndef ST_EXPR_OPERATION_H
#define ST_EXPR_OPERATION_H

#include "core/dtype.h"

/* X(CONSTANT, name, operands, form, kernels, cost)

   form, how dtypes flow:
     PLAIN      promoted operands give that dtype
     REAL       the same, but integers and bools compute in float64
     ROUNDING   the same, and integers and bools come back unchanged
     TEST       promoted operands give bool
     CHOICE     a bool mask, then promoted operands
   kernels, the dtypes that back ends compute it in (never 16-bit floats, which go by float32):
     ALL, NUMBERS (no bool), BITS (no floats), INTEGERS, FLOATS, or NONE where expr/promote.c
     rewrites it into other operations
   cost, of one element, in additions: it decides when threads pay. */
#define ST_OPERATIONS(X)                            \
  X(ST_OP_ADD, add, 2, PLAIN, NUMBERS, 1)           \
  X(ST_OP_SUB, sub, 2, PLAIN, NUMBERS, 1)           \
  X(ST_OP_MUL, mul, 2, PLAIN, NUMBERS, 1)           \
  X(ST_OP_DIV, div, 2, REAL, FLOATS, 2)             \
  X(ST_OP_IDIV, idiv, 2, PLAIN, NUMBERS, 4)         \
  X(ST_OP_MOD, mod, 2, PLAIN, NUMBERS, 64)          \
  X(ST_OP_POW, pow, 2, REAL, FLOATS, 32)            \
  X(ST_OP_BAND, band, 2, PLAIN, BITS, 1)            \
  X(ST_OP_BOR, bor, 2, PLAIN, BITS, 1)              \
  X(ST_OP_BXOR, bxor, 2, PLAIN, BITS, 1)            \
  X(ST_OP_SHL, shl, 2, PLAIN, INTEGERS, 2)          \
  X(ST_OP_SHR, shr, 2, PLAIN, INTEGERS, 2)          \
  X(ST_OP_SAR, sar, 2, PLAIN, INTEGERS, 2)          \
  X(ST_OP_MINIMUM, minimum, 2, PLAIN, NUMBERS, 1)   \
  X(ST_OP_MAXIMUM, maximum, 2, PLAIN, NUMBERS, 1)   \
  X(ST_OP_ATAN2, atan2, 2, REAL, FLOATS, 32)        \
  X(ST_OP_HYPOT, hypot, 2, REAL, FLOATS, 16)        \
  X(ST_OP_COPYSIGN, copysign, 2, REAL, FLOATS, 1)   \
  X(ST_OP_NEXTAFTER, nextafter, 2, REAL, FLOATS, 3) \
  X(ST_OP_EQ, eq, 2, TEST, ALL, 1)                  \
  X(ST_OP_NE, ne, 2, TEST, ALL, 1)                  \
  X(ST_OP_LT, lt, 2, TEST, ALL, 1)                  \
  X(ST_OP_LE, le, 2, TEST, ALL, 1)                  \
  X(ST_OP_GT, gt, 2, TEST, NONE, 1)                 \
  X(ST_OP_GE, ge, 2, TEST, NONE, 1)                 \
  X(ST_OP_NEG, neg, 1, PLAIN, NUMBERS, 1)           \
  X(ST_OP_BNOT, bnot, 1, PLAIN, BITS, 1)            \
  X(ST_OP_ABS, abs, 1, PLAIN, NUMBERS, 1)           \
  X(ST_OP_SIGN, sign, 1, PLAIN, NUMBERS, 1)         \
  X(ST_OP_SQUARE, square, 1, PLAIN, NONE, 1)        \
  X(ST_OP_SQRT, sqrt, 1, REAL, FLOATS, 3)           \
  X(ST_OP_RSQRT, rsqrt, 1, REAL, FLOATS, 4)         \
  X(ST_OP_CBRT, cbrt, 1, REAL, FLOATS, 24)          \
  X(ST_OP_FLOOR, floor, 1, ROUNDING, FLOATS, 1)     \
  X(ST_OP_CEIL, ceil, 1, ROUNDING, FLOATS, 1)       \
  X(ST_OP_TRUNC, trunc, 1, ROUNDING, FLOATS, 1)     \
  X(ST_OP_ROUND, round, 1, ROUNDING, FLOATS, 1)     \
  X(ST_OP_EXP, exp, 1, REAL, FLOATS, 8)             \
  X(ST_OP_EXP2, exp2, 1, REAL, FLOATS, 8)           \
  X(ST_OP_EXPM1, expm1, 1, REAL, FLOATS, 16)        \
  X(ST_OP_LOG, log, 1, REAL, FLOATS, 16)            \
  X(ST_OP_LOG2, log2, 1, REAL, FLOATS, 16)          \
  X(ST_OP_LOG10, log10, 1, REAL, FLOATS, 16)        \
  X(ST_OP_LOG1P, log1p, 1, REAL, FLOATS, 16)        \
  X(ST_OP_SIN, sin, 1, REAL, FLOATS, 16)            \
  X(ST_OP_COS, cos, 1, REAL, FLOATS, 16)            \
  X(ST_OP_TAN, tan, 1, REAL, FLOATS, 24)            \
  X(ST_OP_ASIN, asin, 1, REAL, FLOATS, 16)          \
  X(ST_OP_ACOS, acos, 1, REAL, FLOATS, 16)          \
  X(ST_OP_ATAN, atan, 1, REAL, FLOATS, 24)          \
  X(ST_OP_SINH, sinh, 1, REAL, FLOATS, 24)          \
  X(ST_OP_COSH, cosh, 1, REAL, FLOATS, 24)          \
  X(ST_OP_TANH, tanh, 1, REAL, FLOATS, 24)          \
  X(ST_OP_ASINH, asinh, 1, REAL, FLOATS, 32)        \
  X(ST_OP_ACOSH, acosh, 1, REAL, FLOATS, 32)        \
  X(ST_OP_ATANH, atanh, 1, REAL, FLOATS, 32)        \
  X(ST_OP_ERF, erf, 1, REAL, FLOATS, 32)            \
  X(ST_OP_ERFC, erfc, 1, REAL, FLOATS, 64)          \
  X(ST_OP_LGAMMA, lgamma, 1, REAL, FLOATS, 512)     \
  X(ST_OP_SIGMOID, sigmoid, 1, REAL, FLOATS, 10)    \
  X(ST_OP_ISNAN, isnan, 1, TEST, FLOATS, 1)         \
  X(ST_OP_ISINF, isinf, 1, TEST, FLOATS, 1)         \
  X(ST_OP_ISFINITE, isfinite, 1, TEST, FLOATS, 1)   \
  X(ST_OP_SIGNBIT, signbit, 1, TEST, FLOATS, 1)     \
  X(ST_OP_WHERE, where, 3, CHOICE, ALL, 1)          \
  X(ST_OP_CLAMP, clamp, 3, PLAIN, NUMBERS, 1)       \
  X(ST_OP_FMA, fma, 3, PLAIN, NUMBERS, 1)

#define ST_OPERATION_CONSTANT(constant, ...) constant,
typedef enum {
  ST_OP_NONE,
  ST_OPERATIONS(ST_OPERATION_CONSTANT)
  /* These exist for the sake of complex dtypes, and are bound by hand: */
  ST_OP_COMPLEX, /* makes a complex value from two floats */
  ST_OP_REAL,
  ST_OP_IMAG,
  ST_OP_CONJ,
  ST_OP_ANGLE,
  /* Only in programs: */
  ST_OP_MODULUS, /* the hypot of a complex value's parts */
  ST_OP_CAST,    /* astype, between any two different real dtypes */
  ST_OP_INPUT,   /* the elements of an input */
  ST_OP_INDEX,   /* an input's offset plus its strides times the position; int32 or int64 */
  ST_OP_SCALAR,  /* one real value for every position */
} st_operation;
enum { ST_OP_FIRST = ST_OP_NONE + 1, ST_OP_END = ST_OP_CAST, ST_MAX_ARITY = 3 };

typedef enum {
  ST_FORM_PLAIN,
  ST_FORM_REAL,
  ST_FORM_ROUNDING,
  ST_FORM_TEST,
  ST_FORM_CHOICE
} st_form;

/* Sets of kinds. */
enum {
  ST_KERNELS_NONE = 0,
  ST_KERNELS_INTEGERS = 1 << ST_KIND_INTEGER,
  ST_KERNELS_FLOATS = 1 << ST_KIND_FLOAT,
  ST_KERNELS_BITS = 1 << ST_KIND_BOOL | ST_KERNELS_INTEGERS,
  ST_KERNELS_NUMBERS = ST_KERNELS_INTEGERS | ST_KERNELS_FLOATS,
  ST_KERNELS_ALL = ST_KERNELS_BITS | ST_KERNELS_FLOATS,
};

typedef struct {
  const char *name;
  int arity;
  st_form form;
  int kernels;
  int cost;
} st_operation_facts;

extern const st_operation_facts st_operations[ST_OP_SCALAR + 1];

static inline bool st_is_shift(st_operation operation) {
  return operation == ST_OP_SHL || operation == ST_OP_SHR || operation == ST_OP_SAR;
}

static inline bool st_is_extreme(st_operation operation) {
  return operation == ST_OP_MINIMUM || operation == ST_OP_MAXIMUM;
}

/* Complex dtypes have kernels for arithmetic, their parts and their modulus. expr/complex.c
   rewrites every other operation into operations on the parts. */
static inline bool st_has_kernel(st_operation operation, st_dtype dtype) {
  if (st_is_complex(dtype))
    return operation == ST_OP_ADD || operation == ST_OP_SUB || operation == ST_OP_MUL ||
           operation == ST_OP_DIV || operation == ST_OP_NEG || operation == ST_OP_CONJ ||
           operation == ST_OP_REAL || operation == ST_OP_IMAG || operation == ST_OP_MODULUS;
  return !st_is_half(dtype) && (st_operations[operation].kernels >> st_dtype_kind(dtype) & 1);
}

/* Returns the dtype that the kernel of `operation` for `dtype` gives. */
static inline st_dtype st_kernel_result(st_operation operation, st_dtype dtype) {
  if (st_operations[operation].form == ST_FORM_TEST) return ST_BOOL;
  if (operation == ST_OP_COMPLEX) return st_complex_dtype(dtype);
  bool is_real = operation == ST_OP_REAL || operation == ST_OP_IMAG || operation == ST_OP_MODULUS;
  return is_real ? st_part_dtype(dtype) : dtype;
}

#endif
