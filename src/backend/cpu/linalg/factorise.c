/* The factorisations that LAPACK does whole. It gets only finite matrices, since with others it may
   print a complaint or never return. */
#include <string.h>

#include "backend/cpu/linalg/lapack.h"
#include "backend/cpu/linalg/small.h"

/* Copies `a` to where LAPACK will work on it, and returns whether it is finite. */
static bool load_matrix(const st_problem *problem, void *to) {
  if (problem->is_query) return true;
  int64_t m = problem->rows, n = problem->columns;
  st_copy_matrix(problem->dtype, st_by_columns(to, m), problem->a, m, n);
  return st_are_finite(problem->dtype, to, m * n);
}

static void store_result(const st_problem *problem, int result, void *from, int pitch, int rows,
                         int columns) {
  if (problem->is_query) return;
  st_copy_matrix(problem->dtype, st_by_rows(problem->results[result], columns),
                 st_by_columns(from, pitch), rows, columns);
}

static void *take_reals(st_problem *problem, int64_t count) {
  return st_take_space(problem, count, st_itemsize(st_part_dtype(problem->dtype)));
}

static st_matrix_fault fault_of(int info) {
  return info == 0 ? ST_MATRIX_OK : ST_MATRIX_NO_CONVERGENCE;
}

st_matrix_fault st_lapack_qr(st_problem *problem) {
  int m = problem->rows, n = problem->columns, k = (int)st_min(m, n), info;
  int inner = problem->job->is_full ? m : k, form = st_lapack_form(problem->dtype);
  void *a = st_take_elements(problem, m, st_max(n, inner)),
       *scales = st_take_elements(problem, k, 1);
  st_work_array work = problem->work;
  if (!load_matrix(problem, a)) return ST_MATRIX_NOT_FINITE;
  /* Both steps want a block of workspace for each column, so the wider one answers a query. */
  if (!problem->is_query || n >= inner)
    st_lapack.geqrf[form](&m, &n, a, &m, scales, work.data, &work.length, &info);
  if (problem->is_query && n >= inner) return ST_MATRIX_OK;
  store_result(problem, 1, a, m, inner, n);
  if (!problem->is_query)
    st_clear_triangle(problem->dtype, problem->results[1], n, inner, n, false);
  st_lapack.orgqr[form](&m, &inner, &k, a, &m, scales, work.data, &work.length, &info);
  store_result(problem, 0, a, m, m, inner);
  return ST_MATRIX_OK;
}

static st_work_array for_narrow_blocks(st_work_array work, int64_t m, int64_t n) {
  enum { VECTORS_BESIDE = 3 };
  work.length =
      (int)st_min(work.length, ST_BIDIAGONAL_BLOCK * (m + n) + VECTORS_BESIDE * st_min(m, n));
  return work;
}

st_matrix_fault st_lapack_svd(st_problem *problem) {
  int m = problem->rows, n = problem->columns, info;
  int64_t k = st_min(m, n), longer = st_max(m, n);
  bool has_vectors = problem->job->task == ST_LINALG_SVD, is_full = problem->job->is_full;
  int left = is_full ? m : (int)k, right = is_full ? n : (int)k;
  int precision = st_lapack_precision(problem->dtype);
  const char *wanted = !has_vectors ? "N" : is_full ? "A" : "S";
  void *a = st_take_elements(problem, m, n), *values = problem->results[has_vectors];
  void *u = st_take_elements(problem, m, has_vectors ? left : 0);
  void *vh = st_take_elements(problem, has_vectors ? right : 0, n);
  int *integers = st_take_space(problem, 8 * k, sizeof(int));
  st_work_array work = has_vectors ? problem->work : for_narrow_blocks(problem->work, m, n);
  if (!load_matrix(problem, a)) return ST_MATRIX_NOT_FINITE;
  if (st_is_complex(problem->dtype)) {
    void *reals =
        take_reals(problem, has_vectors ? k * st_max(5 * k + 7, 2 * longer + 2 * k + 1) : 7 * k);
    st_lapack.complex_gesdd[precision](wanted, &m, &n, a, &m, values, u, &m, vh, &right, work.data,
                                       &work.length, reals, integers, &info, 1);
  } else {
    st_lapack.gesdd[precision](wanted, &m, &n, a, &m, values, u, &m, vh, &right, work.data,
                               &work.length, integers, &info, 1);
  }
  if (has_vectors) {
    store_result(problem, 0, u, m, m, left);
    store_result(problem, 2, vh, right, right, n);
  }
  return fault_of(info);
}

st_matrix_fault st_lapack_eigh(st_problem *problem) {
  int n = problem->rows, precision = st_lapack_precision(problem->dtype), info;
  bool has_vectors = problem->job->task == ST_LINALG_EIGH;
  const char *wanted = has_vectors ? "V" : "N";
  void *a = st_take_elements(problem, n, n), *values = problem->results[0];
  st_work_array work = problem->work, reals = problem->real_work, integers = problem->integer_work;
  if (!load_matrix(problem, a)) return ST_MATRIX_NOT_FINITE;
  if (st_is_complex(problem->dtype))
    st_lapack.heevd[precision](wanted, "L", &n, a, &n, values, work.data, &work.length, reals.data,
                               &reals.length, integers.data, &integers.length, &info, 1, 1);
  else
    st_lapack.syevd[precision](wanted, "L", &n, a, &n, values, work.data, &work.length,
                               integers.data, &integers.length, &info, 1, 1);
  if (has_vectors) store_result(problem, 1, a, n, n, n);
  return fault_of(info);
}

/* For a real matrix, LAPACK gives the parts of the eigenvalues apart. Two conjugate vectors share
   two columns, which hold the parts of the first. */
static void store_complex_pairs(const st_problem *problem, const void *real, const void *imaginary,
                                const void *vectors) {
  st_dtype part = problem->dtype, whole = st_complex_dtype(part);
  int64_t n = problem->rows;
  for (int64_t j = 0; j < n; j++) {
    st_complex128 value = {st_load_entry(part, real, j).re, st_load_entry(part, imaginary, j).re};
    st_store_entry(whole, problem->results[0], j, value);
    int64_t first = value.im < 0 && j > 0 ? j - 1 : j;
    for (int64_t i = 0; vectors && i < n; i++) {
      st_complex128 entry = st_load_entry(part, vectors, first * n + i);
      if (value.im != 0 && first + 1 < n)
        entry.im = copysign(1, value.im) * st_load_entry(part, vectors, (first + 1) * n + i).re;
      st_store_entry(whole, problem->results[1], i * n + j, entry);
    }
  }
}

st_matrix_fault st_lapack_eig(st_problem *problem) {
  int n = problem->rows, precision = st_lapack_precision(problem->dtype), info;
  bool has_vectors = problem->job->task == ST_LINALG_EIG;
  const char *wanted = has_vectors ? "V" : "N";
  void *a = st_take_elements(problem, n, n), *reals = take_reals(problem, 2 * (int64_t)n);
  void *vectors = st_take_elements(problem, n, has_vectors ? n : 1);
  st_work_array work = problem->work;
  if (!problem->is_query && st_try_tiny_eig(problem)) return ST_MATRIX_OK;
  if (!load_matrix(problem, a)) return ST_MATRIX_NOT_FINITE;
  if (st_is_complex(problem->dtype)) {
    st_lapack.complex_geev[precision]("N", wanted, &n, a, &n, problem->results[0], vectors, &n,
                                      vectors, &n, work.data, &work.length, reals, &info, 1, 1);
    if (has_vectors) store_result(problem, 1, vectors, n, n, n);
    return fault_of(info);
  }
  void *imaginary = take_reals(problem, n);
  st_lapack.geev[precision]("N", wanted, &n, a, &n, reals, imaginary, vectors, &n, vectors, &n,
                            work.data, &work.length, &info, 1, 1);
  if (info == 0 && !problem->is_query)
    store_complex_pairs(problem, reals, imaginary, has_vectors ? vectors : NULL);
  return fault_of(info);
}

/* Loads a problem of least squares. `x` has a row for each along the longer side. */
static st_matrix_fault load_system(const st_problem *problem, void *a, void *x) {
  const st_dtype dtype = problem->dtype;
  const int64_t m = problem->rows, pitch = st_max(m, problem->columns),
                count = pitch * problem->sides;
  if (problem->is_query) return ST_MATRIX_OK;
  if (!load_matrix(problem, a)) return ST_MATRIX_NOT_FINITE;
  if (m < pitch) memset(x, 0, (size_t)(count * st_itemsize(dtype)));
  st_copy_matrix(dtype, st_by_columns(x, pitch), problem->b, m, problem->sides);
  if (!st_are_finite(dtype, x, count)) return ST_MATRIX_SIDE_NOT_FINITE;
  if (problem->job->rtol >= 1) memset(x, 0, (size_t)(count * st_itemsize(dtype)));
  return ST_MATRIX_OK;
}

/* Bounds the greatest singular value of the triangle that gels leaves, or of its inverse. */
static double bound_of_triangle(const st_problem *problem, const char *a) {
  const int64_t m = problem->rows, k = st_min(m, problem->columns),
                size = st_itemsize(problem->dtype);
  const bool is_upper = m >= problem->columns;
  double squares = 0;
  for (int64_t column = 0; column < k; column++) {
    for (int64_t row = is_upper ? 0 : column; row < (is_upper ? column + 1 : k); row++) {
      const st_complex128 entry = st_load_entry(problem->dtype, a + column * m * size, row);
      squares += entry.re * entry.re + entry.im * entry.im;
    }
  }
  return sqrt(squares);
}

/* QR factors solve the problem far sooner than singular values do. Returns false unless they prove
   that no singular value is near enough to zero to be dropped. */
static bool solve_full_rank(const st_problem *problem, void *a, void *x, st_work_array work) {
  enum { MARGIN = 4 };
  int m = problem->rows, n = problem->columns, k = (int)st_min(m, n), pitch = (int)st_max(m, n),
      info;
  const int form = st_lapack_form(problem->dtype);
  st_lapack.gels[form]("N", &m, &n, &problem->sides, a, &m, x, &pitch, work.data, &work.length,
                       &info, 1);
  if (info != 0) return false;
  const double greatest = bound_of_triangle(problem, a);
  st_lapack.trtri[form](m >= n ? "U" : "L", "N", &k, a, &m, &info, 1, 1);
  const double condition = greatest * bound_of_triangle(problem, a);
  return info == 0 && condition > 0.5 &&
         MARGIN * condition * fmax(problem->job->rtol, st_epsilon_of(problem->dtype)) < 1;
}

st_matrix_fault st_lapack_lstsq(st_problem *problem) {
  st_dtype dtype = problem->dtype;
  int m = problem->rows, n = problem->columns, sides = problem->sides, rank, info;
  int pitch = (int)st_max(m, n), precision = st_lapack_precision(dtype);
  void *a = st_take_elements(problem, m, n), *x = st_take_elements(problem, pitch, sides);
  void *values = take_reals(problem, st_min(m, n));
  st_work_array work = problem->work;
  /* The bound on the condition number is never below the order. */
  if (!problem->is_query && sides > 0 && (double)st_min(m, n) * problem->job->rtol < 0.25) {
    const st_matrix_fault fault = load_system(problem, a, x);
    if (fault != ST_MATRIX_OK) return fault;
    if (solve_full_rank(problem, a, x, work)) {
      store_result(problem, 0, x, pitch, n, sides);
      return ST_MATRIX_OK;
    }
  }
  const st_matrix_fault fault = load_system(problem, a, x);
  if (fault != ST_MATRIX_OK) return fault;
  /* LAPACK would replace a tolerance of 0, or of 1 or more, by its epsilon. */
  double wide =
      fmin(fmax(problem->job->rtol, st_smallest_normal_of(dtype)), 1 - st_epsilon_of(dtype));
  float narrow = (float)wide;
  const void *rtol = precision ? (void *)&wide : (void *)&narrow;
  if (st_is_complex(dtype))
    st_lapack.complex_gelsd[precision](&m, &n, &sides, a, &m, x, &pitch, values, rtol, &rank,
                                       work.data, &work.length, problem->real_work.data,
                                       problem->integer_work.data, &info);
  else
    st_lapack.gelsd[precision](&m, &n, &sides, a, &m, x, &pitch, values, rtol, &rank, work.data,
                               &work.length, problem->integer_work.data, &info);
  store_result(problem, 0, x, pitch, n, sides);
  return fault_of(info);
}
