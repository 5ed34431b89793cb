/* LAPACK sees the transpose of a row-major matrix. Its left vectors are then vh by rows, and its
   right ones u, so nothing has to be transposed. */
#include "backend/cpu/linalg/bidiagonal.h"

#include <string.h>

#include "backend/cpu/linalg/lapack.h"
#include "backend/cpu/linalg/team.h"

enum { LEFT, RIGHT };

/* The lengths are those that LAPACK sees. */
typedef struct {
  int precision, m, n, k;
  bool has_vectors;
  void *a, *values, *beside; /* The last two are the bidiagonal matrix. */
  void *scales[2], *vectors[2];
  int counts[2]; /* of the vectors */
  char *work;
  int64_t work_bytes; /* for each side */
  int work_length, *integers, info;
} decomposition;

bool st_bidiagonal_suits(const st_problem *problem) {
  const int64_t shorter = st_min(problem->rows, problem->columns);
  return !st_is_complex(problem->dtype) && shorter > ST_LONGEST_UNSHARED &&
         6 * st_max(problem->rows, problem->columns) < 11 * shorter;
}

static void bidiagonalise(void *context, int index) {
  (void)index;
  decomposition *self = context;
  const int length = ST_BIDIAGONAL_BLOCK * (self->m + self->n);
  st_lapack.gebrd[self->precision](&self->m, &self->n, self->a, &self->m, self->values,
                                   self->beside, self->scales[LEFT], self->scales[RIGHT],
                                   self->work, &length, &self->info);
}

static void diagonalise(void *context, int index) {
  (void)index;
  decomposition *self = context;
  st_lapack.bdsdc[self->precision](self->m >= self->n ? "U" : "L", self->has_vectors ? "I" : "N",
                                   &self->k, self->values, self->beside, self->vectors[LEFT],
                                   &self->m, self->vectors[RIGHT], &self->counts[RIGHT], NULL, NULL,
                                   self->work, self->integers, &self->info, 1, 1);
}

/* Each side has its own triangle of the matrix, in which LAPACK may write for a moment. */
static void reflect_vectors(void *context, int side) {
  decomposition *self = context;
  const bool is_left = side == LEFT;
  const int rows = is_left ? self->m : self->counts[RIGHT],
            columns = is_left ? self->counts[LEFT] : self->n;
  st_lapack.ormbr[self->precision](
      is_left ? "Q" : "P", is_left ? "L" : "R", is_left ? "N" : "T", &rows, &columns,
      is_left ? &self->n : &self->m, self->a, &self->m, self->scales[side], self->vectors[side],
      &rows, self->work + side * self->work_bytes, &self->work_length, &(int){0}, 1, 1, 1);
}

static void set_to_identity(st_dtype dtype, void *matrix, int64_t rows, int64_t columns) {
  memset(matrix, 0, (size_t)(rows * columns * st_itemsize(dtype)));
  for (int64_t i = 0; i < st_min(rows, columns); i++)
    st_store_entry(dtype, matrix, i * rows + i, (st_complex128){1, 0});
}

static void scale_all(st_dtype dtype, void *data, int64_t count, int exponent) {
  for (int64_t i = 0; exponent != 0 && i < count; i++)
    st_store_entry(dtype, data, i, st_scale_entry(st_load_entry(dtype, data, i), exponent));
}

/* Returns the power of two to take out of a finite matrix whose entries have this total size, so
   that no square overflows or underflows. */
static int excess_exponent(st_dtype dtype, double total) {
  const int most = dtype == ST_FLOAT64 ? DBL_MAX_EXP : FLT_MAX_EXP;
  const int exponent = total == 0 ? 0 : isinf(total) ? most : ilogb(total);
  return st_abs(exponent) > most / 8 ? exponent : 0;
}

static decomposition take_space(st_problem *problem) {
  enum { BLOCK = 32, TRIANGLE = 65 * 64 }; /* what ormbr asks for */
  const int m = problem->columns, n = problem->rows, k = (int)st_min(m, n);
  const bool has_vectors = problem->job->task == ST_LINALG_SVD, is_full = problem->job->is_full;
  decomposition self = {st_lapack_precision(problem->dtype),
                        m,
                        n,
                        k,
                        has_vectors,
                        .a = st_take_elements(problem, m, n),
                        .values = problem->results[has_vectors],
                        .counts = {is_full ? m : k, is_full ? n : k},
                        .work_length = BLOCK * (m + n) + TRIANGLE};
  self.beside = st_take_elements(problem, k, 1);
  for (int side = LEFT; side <= RIGHT; side++) {
    self.scales[side] = st_take_elements(problem, k, 1);
    self.vectors[side] = has_vectors ? problem->results[side == LEFT ? 2 : 0] : self.a;
  }
  self.work_bytes = self.work_length * st_itemsize(problem->dtype);
  self.work = st_take_elements(
      problem, st_max(2 * (int64_t)self.work_length, (3 * (int64_t)k * has_vectors + 4) * k), 1);
  self.integers = st_take_space(problem, 8 * (int64_t)k, sizeof(int));
  return self;
}

st_matrix_fault st_bidiagonal_svd(st_problem *problem) {
  const st_dtype dtype = problem->dtype;
  decomposition self = take_space(problem);
  if (problem->is_query) return ST_MATRIX_OK;
  const int64_t count = (int64_t)self.m * self.n, cost = count * self.k;
  st_copy_matrix(dtype, st_by_rows(self.a, self.m), problem->a, self.n, self.m);
  const double total = st_total_size(dtype, self.a, count);
  if (!isfinite(total) && !st_are_finite(dtype, self.a, count)) return ST_MATRIX_NOT_FINITE;
  const int exponent = excess_exponent(dtype, total);
  scale_all(dtype, self.a, count, -exponent);
  st_share_steps(problem, bidiagonalise, &self, 1, cost);
  /* LAPACK fills a square of k vectors. */
  if (self.has_vectors && self.m > self.k)
    set_to_identity(dtype, self.vectors[LEFT], self.m, self.counts[LEFT]);
  if (self.has_vectors && self.n > self.k)
    set_to_identity(dtype, self.vectors[RIGHT], self.counts[RIGHT], self.n);
  st_share_steps(problem, diagonalise, &self, 1, cost);
  if (self.info != 0) return ST_MATRIX_NO_CONVERGENCE;
  scale_all(dtype, self.values, self.k, exponent);
  if (self.has_vectors) st_share_steps(problem, reflect_vectors, &self, 2, cost);
  return ST_MATRIX_OK;
}
