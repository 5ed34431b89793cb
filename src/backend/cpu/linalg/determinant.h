/* A product of pivots that neither overflows nor underflows. */
#ifndef ST_CPU_LINALG_DETERMINANT_H
#define ST_CPU_LINALG_DETERMINANT_H

#include "backend/cpu/linalg/matrix.h"

/* Stands for value * 2^exponent. */
typedef struct {
  st_complex128 value;
  int64_t exponent;
} st_determinant;

/* Moves the exponent of a very large or very small value into `exponent`. */
ST_INLINE st_complex128 st_moderate(st_complex128 value, int64_t *exponent) {
  double size = st_entry_size(value);
  if ((size > 0x1p-400 && size < 0x1p400) || size == 0 || !isfinite(size)) return value;
  int shift = ilogb(size);
  *exponent += shift;
  return st_scale_entry(value, -shift);
}

/* Multiplies by a pivot. Returns false, and leaves zero, for one that is not finite or is below
   `least`, since the pivots after such a one cannot be trusted. */
ST_INLINE bool st_include_pivot(st_determinant *self, st_complex128 pivot, double least) {
  double size = st_entry_size(pivot);
  if (!(size >= least && size <= DBL_MAX)) {
    *self = (st_determinant){0};
    return false;
  }
  pivot = st_moderate(pivot, &self->exponent);
  self->value = st_moderate(st_mul_complex128(self->value, pivot), &self->exponent);
  return true;
}

#endif
