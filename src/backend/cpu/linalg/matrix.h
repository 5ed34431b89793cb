/* Moves and measures single matrices of floats or complex values, of 32 bits or more. */
#ifndef ST_CPU_LINALG_MATRIX_H
#define ST_CPU_LINALG_MATRIX_H

#include "backend/cpu/product/product.h"
#include "core/complex.h"

static inline st_matrix st_by_rows(void *data, int64_t pitch) {
  return (st_matrix){data, pitch, 1};
}

/* This is the layout that LAPACK takes. */
static inline st_matrix st_by_columns(void *data, int64_t pitch) {
  return (st_matrix){data, 1, pitch};
}

ST_INLINE int64_t st_place_in(st_matrix matrix, int64_t row, int64_t column) {
  return row * matrix.row_step + column * matrix.column_step;
}

ST_INLINE st_complex128 st_load_entry(st_dtype dtype, const void *data, int64_t place) {
  if (dtype == ST_FLOAT64) return (st_complex128){((const double *)data)[place], 0};
  if (dtype == ST_FLOAT32) return (st_complex128){((const float *)data)[place], 0};
  if (dtype == ST_COMPLEX128) return ((const st_complex128 *)data)[place];
  st_complex64 value = ((const st_complex64 *)data)[place];
  return (st_complex128){value.re, value.im};
}

ST_INLINE void st_store_entry(st_dtype dtype, void *data, int64_t place, st_complex128 value) {
  if (dtype == ST_FLOAT64)
    ((double *)data)[place] = value.re;
  else if (dtype == ST_FLOAT32)
    ((float *)data)[place] = (float)value.re;
  else if (dtype == ST_COMPLEX128)
    ((st_complex128 *)data)[place] = value;
  else
    ((st_complex64 *)data)[place] = (st_complex64){(float)value.re, (float)value.im};
}

/* Gives the sum of the parts' magnitudes, which is within a factor of 1.5 of the modulus. */
ST_INLINE double st_entry_size(st_complex128 value) {
  return fabs(value.re) + fabs(value.im);
}

static inline st_complex128 st_scale_entry(st_complex128 value, int exponent) {
  return (st_complex128){ldexp(value.re, exponent), ldexp(value.im, exponent)};
}

static inline double st_epsilon_of(st_dtype dtype) {
  return st_part_dtype(dtype) == ST_FLOAT64 ? DBL_EPSILON : FLT_EPSILON;
}

static inline double st_smallest_normal_of(st_dtype dtype) {
  return st_part_dtype(dtype) == ST_FLOAT64 ? DBL_MIN : FLT_MIN;
}

/* The two must not overlap, unless they are the same matrix. */
void st_copy_matrix(st_dtype dtype, st_matrix to, st_matrix from, int64_t rows, int64_t columns);

/* Zeroes what is above the diagonal of a row-major matrix, or else what is below it. */
void st_clear_triangle(st_dtype dtype, char *data, int64_t pitch, int64_t rows, int64_t columns,
                       bool is_above);

bool st_are_rows_finite(st_dtype dtype, const void *data, int64_t rows, int64_t pitch,
                        int64_t count);

static inline bool st_are_finite(st_dtype dtype, const void *data, int64_t count) {
  return st_are_rows_finite(dtype, data, 1, 0, count);
}

/* Gives the sum of the entries' sizes, which may overflow. */
double st_total_size(st_dtype dtype, const void *data, int64_t count);

/* Gives the greatest sum of the sizes in a row of a dense square matrix. That is infinite if any
   entry is not finite. */
double st_row_norm(st_dtype dtype, const char *data, int64_t order);

#endif
