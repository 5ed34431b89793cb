/* The tools of orthogonal.c and schur.c, for real matrices of up to ST_TINY_ORDER. */
#ifndef ST_CPU_LINALG_TINY_H
#define ST_CPU_LINALG_TINY_H

#include "backend/cpu/linalg/small.h"

enum { N = ST_TINY_ORDER };

/* A matrix is held by columns, and padded with zeros. */
typedef struct {
  double at[N][N];
} columns;

static const columns identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};

/* Returns false if an entry is not finite. */
static inline bool load(const st_problem *problem, bool is_transposed, columns *a) {
  double total = 0;
  *a = (columns){0};
  for (int i = 0; i < problem->rows; i++)
    for (int j = 0; j < problem->columns; j++) {
      double x = st_load_entry(problem->dtype, problem->a.data, st_place_in(problem->a, i, j)).re;
      *(is_transposed ? &a->at[i][j] : &a->at[j][i]) = x;
      total += 0 * x;
    }
  return total == 0;
}

static inline void store_number(const st_problem *problem, int result, int place, double value) {
  st_store_entry(problem->dtype, problem->results[result], place, (st_complex128){value, 0});
}

/* Scales a very large or very small matrix by a power of two, and returns what undoes that. */
static inline double normalise(columns *a) {
  double greatest = 0;
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      greatest = fabs(a->at[j][i]) > greatest ? fabs(a->at[j][i]) : greatest;
  if (greatest == 0 || (greatest > 0x1p-30 && greatest < 0x1p200)) return 1;
  int exponent = ilogb(greatest);
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) a->at[j][i] = ldexp(a->at[j][i], -exponent);
  return ldexp(1, exponent);
}

ST_INLINE double dot(const double *x, const double *y) {
  return (x[0] * y[0] + x[2] * y[2]) + (x[1] * y[1] + x[3] * y[3]);
}

static inline double length_of(const double *x) {
  double square = dot(x, x);
  return square > 0x1p-900 ? sqrt(square) : hypot(hypot(x[0], x[1]), hypot(x[2], x[3]));
}

/* Subtracts from x the multiple of v that makes a reflection. */
ST_INLINE void reflect(double *x, const double *v, double weight) {
  double along = weight * dot(x, v);
  for (int i = 0; i < N; i++) x[i] -= along * v[i];
}

/* Householder's reflection leaves `head` as the only entry of a vector. */
typedef struct {
  double v[N], weight, head;
} reflector;

/* Finds the reflection of the entries of x from `first` to before `end`, with LAPACK's sign.
   Returns false if none is needed. */
ST_INLINE bool find_reflector(const double *x, int first, int end, reflector *self) {
  bool has_tail = false;
  for (int i = 0; i < N; i++) {
    self->v[i] = i >= first && i < end ? x[i] : 0;
    has_tail |= i > first && self->v[i] != 0;
  }
  self->head = -copysign(length_of(self->v), x[first]);
  if (!has_tail || fabs(self->head) < DBL_MIN / DBL_EPSILON) return false;
  for (int i = 0; i < N; i++) self->v[i] = i == first ? 1 : self->v[i] / (x[first] - self->head);
  self->weight = (self->head - x[first]) / self->head;
  return true;
}

#endif
