/* Arithmetic on single complex elements. The packet kernels and the devices use the same formulas,
   and so give the same bits. */
#ifndef ST_CORE_COMPLEX_H
#define ST_CORE_COMPLEX_H

#include <float.h>
#include <math.h>

#include "core/dtype.h"

/* Division is Smith's, which squares nothing and so cannot overflow on the way. Operands near the
   largest float are halved first, since it adds their parts. */
#define ST_DEFINE_COMPLEX_ARITHMETIC(name, part, magnitude, largest)                     \
  static inline st_##name st_add_##name(st_##name a, st_##name b) {                      \
    return (st_##name){a.re + b.re, a.im + b.im};                                        \
  }                                                                                      \
  static inline st_##name st_sub_##name(st_##name a, st_##name b) {                      \
    return (st_##name){a.re - b.re, a.im - b.im};                                        \
  }                                                                                      \
  static inline st_##name st_mul_##name(st_##name a, st_##name b) {                      \
    return (st_##name){a.re * b.re - a.im * b.im, a.im * b.re + a.re * b.im};            \
  }                                                                                      \
  static inline st_##name st_div_##name(st_##name a, st_##name b) {                      \
    const part limit = (largest) / 2;                                                    \
    if (magnitude(a.re) > limit || magnitude(a.im) > limit || magnitude(b.re) > limit || \
        magnitude(b.im) > limit)                                                         \
      a = (st_##name){a.re / 2, a.im / 2}, b = (st_##name){b.re / 2, b.im / 2};          \
    if (magnitude(b.re) < magnitude(b.im))                                               \
      a = (st_##name){a.im, -a.re}, b = (st_##name){b.im, -b.re};                        \
    const part ratio = b.im == 0 ? b.im : b.im / b.re, size = b.re + b.im * ratio;       \
    return (st_##name){(a.re + a.im * ratio) / size, (a.im - a.re * ratio) / size};      \
  }

ST_DEFINE_COMPLEX_ARITHMETIC(complex64, float, fabsf, FLT_MAX)
ST_DEFINE_COMPLEX_ARITHMETIC(complex128, double, fabs, DBL_MAX)

#endif
