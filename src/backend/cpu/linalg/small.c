#include "backend/cpu/linalg/small.h"

#include <string.h>

ST_INLINE double load_real_entry(st_dtype dtype, const void *data, int64_t place) {
  return dtype == ST_FLOAT64 ? ((const double *)data)[place] : ((const float *)data)[place];
}

ST_INLINE void store_real_entry(st_dtype dtype, void *data, int64_t place, double value) {
  if (dtype == ST_FLOAT64)
    ((double *)data)[place] = value;
  else
    ((float *)data)[place] = (float)value;
}

ST_INLINE void exchange_reals(double *x, double *y, int64_t mask) {
  int64_t first, second;
  memcpy(&first, x, sizeof first), memcpy(&second, y, sizeof second);
  int64_t difference = (first ^ second) & mask;
  first ^= difference, second ^= difference;
  memcpy(x, &first, sizeof first), memcpy(y, &second, sizeof second);
}

ST_INLINE void exchange_parts(st_complex128 *x, st_complex128 *y, int64_t mask) {
  exchange_reals(&x->re, &y->re, mask);
  exchange_reals(&x->im, &y->im, mask);
}

#define REAL double
#define BITS int64_t
#define IS_ABOVE(x, y) (-(int64_t)((x) > (y)))
#define GREATER(x, y) ((x) > (y) ? (x) : (y))

#define NUMBER double
#define NAME(name) name##_real
#define OF_REAL(x) ((double)(x))
#define TO_COMPLEX(x) ((st_complex128){(x), 0})
#define CONJUGATE(x) (x)
#define SIZE fabs
#define SUB(x, y) ((x) - (y))
#define MUL(x, y) ((x) * (y))
#define DIV(x, y) ((x) / (y))
#define EXCHANGE exchange_reals
#define LOAD load_real_entry
#define STORE store_real_entry
#include "backend/cpu/linalg/small_forms.h"

#define NUMBER st_complex128
#define NAME(name) name##_complex
#define OF_REAL(x) ((st_complex128){(x), 0})
#define TO_COMPLEX(x) (x)
#define CONJUGATE(x) ((st_complex128){(x).re, -(x).im})
#define SIZE st_entry_size
#define SUB st_sub_complex128
#define MUL st_mul_complex128
#define DIV st_div_complex128
#define EXCHANGE exchange_parts
#define LOAD st_load_entry
#define STORE st_store_entry
#include "backend/cpu/linalg/small_forms.h"

/* A constant order lets the compiler unroll every loop. */
bool st_small_eliminate(const st_problem *problem, st_determinant *determinant) {
  int order = problem->rows;
  if (order < 1 || order > ST_SMALL_ORDER) __builtin_unreachable();
  if (st_is_complex(problem->dtype)) return eliminate_complex(problem, order, determinant);
  switch (order) {
  case 2: return eliminate_real(problem, 2, determinant);
  case 3: return eliminate_real(problem, 3, determinant);
  case 4: return eliminate_real(problem, 4, determinant);
  default: return eliminate_real(problem, order, determinant);
  }
}

st_matrix_fault st_small_cholesky(st_problem *problem) {
  int order = (int)st_min(problem->rows, ST_SMALL_ORDER);
  if (st_is_complex(problem->dtype)) return cholesky_complex(problem, order);
  return order == 3 ? cholesky_real(problem, 3) : cholesky_real(problem, order);
}
