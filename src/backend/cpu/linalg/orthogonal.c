/* qr, svd, lstsq and eigh of the smallest real matrices, by Householder's reflections and Jacobi's
   rotations. */
#include "backend/cpu/linalg/tiny.h"

/* Jacobi's method converges quadratically, and at these orders needs fewer than ten sweeps. */
enum { MOST_SWEEPS = 30 };

/* In a matrix that `normalise` has scaled, an inner product below this changes no result. */
#define NEGLIGIBLE 0x1p-200

static void store(const st_problem *problem, int result, const columns *a, bool is_transposed,
                  int rows, int width) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < width; j++)
      store_number(problem, result, i * width + j, is_transposed ? a->at[i][j] : a->at[j][i]);
}

/* Replaces a normalised `a` by r, and gives the transpose of the square q. */
static void triangulate(columns *a, int rows, int width, columns *q_transposed) {
  *q_transposed = identity;
  for (int k = 0; k < width && k < rows - 1; k++) {
    reflector mirror;
    const bool reflects = find_reflector(a->at[k], k, rows, &mirror);
    for (int i = k + 1; i < rows; i++) a->at[k][i] = 0;
    if (!reflects) continue;
    a->at[k][k] = mirror.head;
    for (int j = k + 1; j < width; j++) reflect(a->at[j], mirror.v, mirror.weight);
    for (int j = 0; j < rows; j++) reflect(q_transposed->at[j], mirror.v, mirror.weight);
  }
}

typedef struct {
  double cosine, sine, tangent;
} rotation;

/* Gives the smaller rotation that makes a symmetric 2 x 2 matrix diagonal. */
ST_INLINE rotation rotation_for(double first, double second, double between) {
  double half_gap = (second - first) / 2;
  /* The cosine of so small an angle rounds to 1. */
  if (fabs(between) < 0x1p-27 * fabs(half_gap)) {
    double tangent = between / (second - first);
    return (rotation){1, tangent, tangent};
  }
  double radius = sqrt(half_gap * half_gap + between * between);
  double adjacent = radius + fabs(half_gap), opposite = half_gap < 0 ? -between : between;
  double hypotenuse = sqrt(2 * radius * adjacent);
  return (rotation){adjacent / hypotenuse, opposite / hypotenuse, opposite / adjacent};
}

ST_INLINE void rotate_pair(double *x, double *y, rotation turn) {
  double old_x = *x, old_y = *y;
  *x = turn.cosine * old_x - turn.sine * old_y;
  *y = turn.sine * old_x + turn.cosine * old_y;
}

ST_INLINE void rotate_columns(columns *a, int p, int q, rotation turn) {
  for (int i = 0; i < N; i++) rotate_pair(&a->at[p][i], &a->at[q][i], turn);
}

static void swap_with_next(columns *a, int j) {
  for (int i = 0; i < N; i++) {
    double kept = a->at[j][i];
    a->at[j][i] = a->at[j + 1][i], a->at[j + 1][i] = kept;
  }
}

/* Sorts the keys upward, and the columns of both matrices with them. */
static void sort_columns(double *keys, int count, columns *a, columns *b) {
  for (int end = count - 1; end > 0; end--)
    for (int j = 0; j < end; j++) {
      if (keys[j] <= keys[j + 1]) continue;
      double key = keys[j];
      keys[j] = keys[j + 1], keys[j + 1] = key;
      swap_with_next(a, j);
      swap_with_next(b, j);
    }
}

st_matrix_fault st_tiny_qr(st_problem *problem) {
  int m = problem->rows, n = problem->columns;
  int inner = problem->job->is_full ? m : (int)st_min(m, n);
  columns a, q;
  if (!load(problem, false, &a)) return ST_MATRIX_NOT_FINITE;
  double scale = normalise(&a);
  triangulate(&a, m, n, &q);
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++) a.at[j][i] *= scale;
  store(problem, 0, &q, true, m, inner);
  store(problem, 1, &a, false, inner, n);
  return ST_MATRIX_OK;
}

/* Rotates pairs of columns until all are orthogonal, and applies the same rotations to `v`. */
static bool orthogonalise(columns *a, int width, columns *v) {
  for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    bool is_done = true;
    for (int p = 0; p < width; p++)
      for (int q = p + 1; q < width; q++) {
        double first = dot(a->at[p], a->at[p]), second = dot(a->at[q], a->at[q]);
        double between = dot(a->at[p], a->at[q]), noise = 4 * DBL_EPSILON;
        if (fabs(between) < NEGLIGIBLE || between * between <= noise * noise * first * second)
          continue;
        rotation turn = rotation_for(first, second, between);
        rotate_columns(a, p, q, turn);
        rotate_columns(v, p, q, turn);
        is_done = false;
      }
    if (is_done) return true;
  }
  return false;
}

/* Reflections turn the orthogonal columns into a whole basis, even where some of them are zero. A
   wide matrix is factorised as its transpose. */
st_matrix_fault st_tiny_svd(st_problem *problem) {
  bool is_wide = problem->rows < problem->columns,
       has_vectors = problem->job->task == ST_LINALG_SVD;
  int m = is_wide ? problem->columns : problem->rows,
      k = is_wide ? problem->rows : problem->columns;
  columns a, v = identity, u;
  if (!load(problem, is_wide, &a)) return ST_MATRIX_NOT_FINITE;
  double scale = normalise(&a), keys[N] = {0};
  if (!orthogonalise(&a, k, &v)) return ST_MATRIX_NO_CONVERGENCE;
  for (int j = 0; j < k; j++) keys[j] = -length_of(a.at[j]);
  sort_columns(keys, k, &a, &v);
  for (int j = 0; j < k; j++) store_number(problem, has_vectors, j, -keys[j] * scale);
  if (!has_vectors) return ST_MATRIX_OK;
  triangulate(&a, m, k, &u);
  for (int j = 0; j < k; j++)
    for (int i = 0; i < N; i++) v.at[j][i] *= copysign(1, a.at[j][j]);
  int basis = problem->job->is_full ? m : k;
  store(problem, is_wide ? 2 : 0, &u, !is_wide, is_wide ? basis : m, is_wide ? m : basis);
  store(problem, is_wide ? 0 : 2, &v, !is_wide, k, k);
  return ST_MATRIX_OK;
}

/* The rotations give a = w v', or its transpose if `a` is wide, where the columns of w are
   orthogonal. Each singular value that counts then adds one term to a solution. */
st_matrix_fault st_tiny_lstsq(st_problem *problem) {
  const int m = problem->rows, n = problem->columns, k = (int)st_min(m, n);
  columns w, v = identity;
  if (!load(problem, m < n, &w)) return ST_MATRIX_NOT_FINITE;
  double scale = normalise(&w), values[N], greatest = 0;
  if (!orthogonalise(&w, k, &v)) return ST_MATRIX_NO_CONVERGENCE;
  for (int j = 0; j < k; j++) {
    values[j] = length_of(w.at[j]);
    greatest = values[j] > greatest ? values[j] : greatest;
    for (int i = 0; i < N; i++) w.at[j][i] /= values[j];
  }
  const columns *left = m < n ? &v : &w, *right = m < n ? &w : &v;
  for (int side = 0; side < problem->sides; side++) {
    double b[N] = {0}, x[N] = {0};
    for (int i = 0; i < m; i++) {
      b[i] = st_load_entry(problem->dtype, problem->b.data, st_place_in(problem->b, i, side)).re;
      if (!isfinite(b[i])) return ST_MATRIX_SIDE_NOT_FINITE;
      b[i] /= N; /* No sum can then overflow. */
    }
    for (int j = 0; j < k; j++) {
      if (!(values[j] > problem->job->rtol * greatest)) continue;
      const double along = dot(left->at[j], b);
      const double weight = scale < 1 ? along / values[j] / scale : along / scale / values[j];
      for (int i = 0; i < N; i++) x[i] += weight * right->at[j][i];
    }
    for (int i = 0; i < n; i++) store_number(problem, 0, i * problem->sides + side, N * x[i]);
  }
  return ST_MATRIX_OK;
}

/* Rotates a symmetric matrix until it is diagonal, and applies the same rotations to `v`. */
ST_INLINE bool diagonalise(columns *a, int order, columns *v) {
  for (int sweep = 0; sweep < MOST_SWEEPS; sweep++) {
    bool is_done = true;
#pragma GCC unroll 3
    for (int p = 0; p < order; p++)
#pragma GCC unroll 3
      for (int q = p + 1; q < order; q++) {
        double first = a->at[p][p], second = a->at[q][q], between = a->at[p][q];
        if (fabs(between) < NEGLIGIBLE ||
            between * between <= DBL_EPSILON * DBL_EPSILON * fabs(first * second))
          continue;
        rotation turn = rotation_for(first, second, between);
        for (int i = 0; i < order; i++) {
          if (i == p || i == q) continue;
          rotate_pair(&a->at[p][i], &a->at[q][i], turn);
          a->at[i][p] = a->at[p][i], a->at[i][q] = a->at[q][i];
        }
        a->at[p][p] = first - turn.tangent * between;
        a->at[q][q] = second + turn.tangent * between;
        a->at[p][q] = a->at[q][p] = 0;
        rotate_columns(v, p, q, turn);
        is_done = false;
      }
    if (is_done) return true;
  }
  return false;
}

st_matrix_fault st_tiny_eigh(st_problem *problem) {
  int n = problem->rows;
  columns a, v = identity;
  if (!load(problem, false, &a)) return ST_MATRIX_NOT_FINITE;
  for (int j = 0; j < N; j++)
    for (int i = 0; i < j; i++) a.at[j][i] = a.at[i][j];
  double scale = normalise(&a), values[N];
  /* A constant order lets the compiler unroll every loop. */
  if (!(n == 3 ? diagonalise(&a, 3, &v) : diagonalise(&a, n, &v))) return ST_MATRIX_NO_CONVERGENCE;
  for (int j = 0; j < N; j++) values[j] = a.at[j][j] * scale;
  sort_columns(values, n, &a, &v);
  for (int j = 0; j < n; j++) store_number(problem, 0, j, values[j]);
  if (problem->job->task == ST_LINALG_EIGH) store(problem, 1, &v, false, n, n);
  return ST_MATRIX_OK;
}
