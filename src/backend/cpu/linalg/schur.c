/* eig of the smallest real matrices, by Francis's double shifts. */
#include "backend/cpu/linalg/tiny.h"

typedef st_complex128 complex_columns[N][N];

/* LAPACK is more accurate on the others, since it first balances them and finds the eigenvalues
   that lie alone. */
static bool is_balanced(const columns *a, int order) {
  enum { MOST_RATIO = 16 };
  for (int k = 0; k < order; k++) {
    double row = 0, column = 0, own = fabs(a->at[k][k]);
    for (int i = 0; i < order; i++)
      if (i != k) row += fabs(a->at[i][k]), column += fabs(a->at[k][i]);
    if (row == 0 || column == 0 || row + own > MOST_RATIO * (column + own) ||
        column + own > MOST_RATIO * (row + own))
      return false;
  }
  return true;
}

ST_INLINE void reflect_rows(columns *a, const reflector *mirror) {
  for (int i = 0; i < N; i++) {
    const double row[N] = {a->at[0][i], a->at[1][i], a->at[2][i], a->at[3][i]};
    const double along = mirror->weight * dot(row, mirror->v);
    for (int j = 0; j < N; j++) a->at[j][i] -= along * mirror->v[j];
  }
}

/* Applies the reflection of part of x to both sides of `a`, and to q if that is given. */
ST_INLINE void transform(columns *a, columns *q, const double *x, int first, int end) {
  reflector mirror;
  if (!find_reflector(x, first, end, &mirror)) return;
  for (int j = 0; j < N; j++) reflect(a->at[j], mirror.v, mirror.weight);
  reflect_rows(a, &mirror);
  if (q) reflect_rows(q, &mirror);
}

/* Gives the block from `first` to `last` Hessenberg's form. */
ST_INLINE void clear_below_subdiagonal(columns *a, columns *q, int first, int last) {
  for (int k = first; k + 1 < last; k++) {
    transform(a, q, a->at[k], k + 1, last + 1);
    for (int i = k + 2; i <= last; i++) a->at[k][i] = 0;
  }
}

/* Takes one step on a block, with the eigenvalues of its last corner as the shifts. */
ST_INLINE void take_step(columns *a, columns *q, int first, int last) {
  const double *left = a->at[first], *right = a->at[first + 1];
  const double upper = left[first] - a->at[last - 1][last - 1];
  const double lower = left[first] - a->at[last][last];
  double x[N] = {0};
  x[first] = upper * lower - a->at[last][last - 1] * a->at[last - 1][last] +
             right[first] * left[first + 1];
  x[first + 1] = left[first + 1] * (upper + (right[first + 1] - a->at[last][last]));
  x[first + 2] = left[first + 1] * right[first + 2];
  transform(a, q, x, first, first + 3);
  clear_below_subdiagonal(a, q, first, last);
}

/* Leaves `a` triangular but for blocks of 2 x 2, or returns false if that is slow to come. */
ST_INLINE bool reduce(columns *a, columns *q, int order) {
  enum { MOST_STEPS = 20 };
  clear_below_subdiagonal(a, q, 0, order - 1);
  for (int last = order - 1, steps = 0; last > 0; steps++) {
    int first = last;
    while (first > 0 &&
           fabs(a->at[first - 1][first]) >
               DBL_EPSILON * (fabs(a->at[first - 1][first - 1]) + fabs(a->at[first][first])))
      first--;
    if (first > 0) a->at[first - 1][first] = 0;
    if (last - first < 2)
      last = first - 1;
    else if (steps >= MOST_STEPS)
      return false;
    else if (last == 2) /* With constant places, the block stays in registers. */
      take_step(a, q, 0, 2);
    else
      take_step(a, q, first, last);
  }
  return true;
}

/* Finds the eigenvalues of the block at k. Returns the first less the block's last entry. */
static st_complex128 solve_block(const columns *a, int k, st_complex128 *values) {
  const double last = a->at[k + 1][k + 1], half_gap = (a->at[k][k] - last) / 2;
  const double product = a->at[k + 1][k] * a->at[k][k + 1];
  const double square = half_gap * half_gap + product, root = sqrt(fabs(square));
  if (square < 0) {
    values[k] = (st_complex128){last + half_gap, root};
    values[k + 1] = (st_complex128){last + half_gap, -root};
    return (st_complex128){half_gap, root};
  }
  const double offset = half_gap + copysign(root, half_gap);
  values[k] = (st_complex128){last + offset, 0};
  values[k + 1] = (st_complex128){offset == 0 ? last : last - product / offset, 0};
  return (st_complex128){offset, 0};
}

ST_INLINE st_complex128 times(st_complex128 x, double factor) {
  return (st_complex128){x.re * factor, x.im * factor};
}

ST_INLINE st_complex128 conjugate(st_complex128 x) {
  return (st_complex128){x.re, -x.im};
}

ST_INLINE void rotate(st_complex128 *x, st_complex128 *y, st_complex128 cosine, double sine) {
  const st_complex128 old_x = *x;
  *x = st_add_complex128(st_mul_complex128(cosine, old_x), times(*y, sine));
  *y = st_sub_complex128(st_mul_complex128(conjugate(cosine), *y), times(old_x, sine));
}

/* Makes the block at k triangular, by the rotation that starts with its eigenvector. */
static void split_block(complex_columns t, complex_columns q, int order, int k,
                        st_complex128 offset, double below) {
  const double length = length_of((double[N]){offset.re, offset.im, below});
  const st_complex128 cosine = {offset.re / length, offset.im / length};
  for (int j = k; j < order; j++) rotate(&t[j][k], &t[j][k + 1], conjugate(cosine), below / length);
  for (int i = 0; i < order; i++) {
    rotate(&t[k][i], &t[k + 1][i], cosine, below / length);
    rotate(&q[k][i], &q[k + 1][i], cosine, below / length);
  }
}

/* Finds eigenvector k of q t q', for a triangular t. Its length is 1, and its greatest entry is
   real. Returns false if two eigenvalues are too close for that. */
static bool find_vector(complex_columns t, complex_columns q, int order,
                        const st_complex128 *values, int k, st_complex128 *vector) {
  st_complex128 x[N], greatest = {0};
  for (int i = 0; i < N; i++) x[i] = t[k][i], vector[i] = q[k][i];
  for (int j = k - 1; j >= 0; j--) {
    const st_complex128 gap = st_sub_complex128(values[k], values[j]);
    if (!(st_entry_size(gap) > DBL_EPSILON * (st_entry_size(values[k]) + st_entry_size(x[j]))))
      return false;
    x[j] = st_div_complex128(x[j], gap);
    for (int i = 0; i < j; i++) x[i] = st_add_complex128(x[i], st_mul_complex128(t[j][i], x[j]));
    for (int i = 0; i < order; i++)
      vector[i] = st_add_complex128(vector[i], st_mul_complex128(q[j][i], x[j]));
  }
  double total = 0, most = 0;
  int place = 0;
  for (int i = 0; i < order; i++) {
    if (values[k].im == 0) vector[i].im = 0;
    const double square = vector[i].re * vector[i].re + vector[i].im * vector[i].im;
    total += square;
    if (square > most) most = square, greatest = vector[i], place = i;
  }
  const st_complex128 factor = times(conjugate(greatest), 1 / sqrt(total * most));
  for (int i = 0; i < order; i++) {
    vector[i] = st_mul_complex128(vector[i], factor);
    if (values[k].im == 0 || i == place) vector[i].im = 0;
  }
  return true;
}

static bool store_vectors(const st_problem *problem, const columns *a, const columns *basis,
                          const st_complex128 *values, const st_complex128 *offsets) {
  const int order = problem->rows;
  complex_columns t, q;
  for (int j = 0; j < N; j++)
    for (int i = 0; i < N; i++)
      t[j][i] = (st_complex128){a->at[j][i], 0}, q[j][i] = (st_complex128){basis->at[j][i], 0};
  for (int k = 0; k + 1 < order; k++)
    if (a->at[k][k + 1] != 0) split_block(t, q, order, k, offsets[k], a->at[k][k + 1]);
  st_complex128 vector[N] = {0};
  for (int k = 0; k < order; k++) {
    const bool is_second = values[k].im < 0;
    if (!is_second && !find_vector(t, q, order, values, k, vector)) return false;
    for (int i = 0; i < order; i++)
      st_store_entry(st_complex_dtype(problem->dtype), problem->results[1], i * order + k,
                     is_second ? conjugate(vector[i]) : vector[i]);
  }
  return true;
}

bool st_try_tiny_eig(const st_problem *problem) {
  const int order = problem->rows;
  const bool has_vectors = problem->job->task == ST_LINALG_EIG;
  columns a, basis = identity;
  if (order > N || st_is_complex(problem->dtype) || !load(problem, false, &a)) return false;
  const double scale = normalise(&a);
  if (!is_balanced(&a, order) || !reduce(&a, has_vectors ? &basis : NULL, order)) return false;
  st_complex128 values[N], offsets[N] = {0};
  for (int k = 0; k < order; k++) values[k] = (st_complex128){a.at[k][k], 0};
  for (int k = 0; k + 1 < order; k++)
    if (a.at[k][k + 1] != 0) offsets[k] = solve_block(&a, k, values);
  for (int k = 0; k < order; k++)
    st_store_entry(st_complex_dtype(problem->dtype), problem->results[0], k,
                   times(values[k], scale));
  return !has_vectors || store_vectors(problem, &a, &basis, values, offsets);
}
