/* The loops of small.c for one kind of number. It defines NUMBER, NAME and the arithmetic first. */

typedef NUMBER NAME(square)[ST_SMALL_ORDER][ST_SMALL_ORDER];

/* Reads the matrix, and returns the greatest sum of the sizes in a row, or NaN if one is not
 * finite. */
ST_INLINE double NAME(load)(const st_problem *problem, int n, NAME(square) a) {
  double norm = 0, total = 0;
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) {
      a[i][j] = LOAD(problem->dtype, problem->a.data, st_place_in(problem->a, i, j));
      sum += SIZE(a[i][j]);
    }
    norm = sum > norm ? sum : norm;
    total += 0 * sum;
  }
  return norm + total;
}

/* Exchanges two rows if `mask` is all ones. With no branch and no computed index, the smallest
   matrices stay in registers. */
ST_INLINE void NAME(exchange)(int n, NAME(square) a, int *origins, int k, int i, int mask) {
  for (int j = 0; j < n; j++) EXCHANGE(&a[k][j], &a[i][j], mask);
  int difference = (origins[k] ^ origins[i]) & mask;
  origins[k] ^= difference, origins[i] ^= difference;
}

/* Replaces `a` by its LU factors, with partial pivoting. Row i of those comes from row origins[i].
   Returns the sign of that permutation. */
ST_INLINE int NAME(factorise)(int n, NAME(square) a, int *origins) {
  int sign = 1;
  for (int i = 0; i < n; i++) origins[i] = i;
  for (int k = 0; k < n; k++) {
    for (int i = k + 1; i < n; i++) {
      int mask = -(SIZE(a[i][k]) > SIZE(a[k][k]));
      NAME(exchange)(n, a, origins, k, i, mask);
      sign *= mask | 1;
    }
    for (int i = k + 1; i < n; i++) {
      a[i][k] = DIV(a[i][k], a[k][k]);
      for (int j = k + 1; j < n; j++) a[i][j] = SUB(a[i][j], MUL(a[i][k], a[k][j]));
    }
  }
  return sign;
}

/* Inverts the product of the factors, and returns the greatest sum of the sizes in a row of that.
 */
ST_INLINE double NAME(invert)(int n, NAME(square) lu, NAME(square) x) {
  double norm = 0, total = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) x[i][j] = OF_REAL(i == j);
    for (int k = 0; k < i; k++) {
      for (int j = 0; j <= k; j++) x[i][j] = SUB(x[i][j], MUL(lu[i][k], x[k][j]));
    }
  }
  for (int i = n - 1; i >= 0; i--) {
    NUMBER reciprocal = DIV(OF_REAL(1), lu[i][i]);
    double sum = 0;
    for (int j = 0; j < n; j++) {
      NUMBER rest = x[i][j];
      for (int k = i + 1; k < n; k++) rest = SUB(rest, MUL(lu[i][k], x[k][j]));
      x[i][j] = MUL(rest, reciprocal);
      sum += SIZE(x[i][j]);
    }
    norm = sum > norm ? sum : norm;
    total += 0 * sum;
  }
  return norm + total;
}

/* No cofactor is above norm^(n - 1), so a large determinant bounds the condition number. The margin
   allows for the sizes of complex pivots, which are above their moduli. */
ST_INLINE bool NAME(is_clearly_regular)(int n, NAME(square) lu, double norm, double epsilon) {
  double determinant = 1, least = 2 * n * epsilon;
  for (int i = 0; i < n; i++) determinant *= SIZE(lu[i][i]), least *= 1.5 * norm;
  return determinant > least && least > DBL_MIN / DBL_EPSILON;
}

/* Substitution keeps the residual small, which a product with the inverse would not. */
ST_INLINE void NAME(substitute)(const st_problem *problem, int n, NAME(square) lu,
                                const int *origins) {
  for (int64_t side = 0; side < problem->sides; side++) {
    NUMBER x[ST_SMALL_ORDER] = {0};
    for (int i = 0; i < n; i++) {
      x[i] = LOAD(problem->dtype, problem->b.data, st_place_in(problem->b, origins[i], side));
      for (int k = 0; k < i; k++) x[i] = SUB(x[i], MUL(lu[i][k], x[k]));
    }
    for (int i = n - 1; i >= 0; i--) {
      for (int k = i + 1; k < n; k++) x[i] = SUB(x[i], MUL(lu[i][k], x[k]));
      x[i] = DIV(x[i], lu[i][i]);
      STORE(problem->dtype, problem->results[0], i * (int64_t)problem->sides + side, x[i]);
    }
  }
}

ST_INLINE bool NAME(eliminate)(const st_problem *problem, int n, st_determinant *determinant) {
  NAME(square) lu, inverse;
  int origins[ST_SMALL_ORDER];
  double norm = NAME(load)(problem, n, lu);
  if (!(norm <= DBL_MAX / (1 << ST_SMALL_ORDER))) return false;
  int sign = NAME(factorise)(n, lu, origins);
  if (determinant) {
    st_determinant product = {.value = {sign, 0}};
    bool is_sound = true;
    for (int i = 0; i < n && is_sound; i++)
      is_sound = st_include_pivot(&product, TO_COMPLEX(lu[i][i]), DBL_MIN);
    *determinant = product;
    return is_sound;
  }
  double epsilon = st_epsilon_of(problem->dtype);
  bool is_solve = problem->job->task == ST_LINALG_SOLVE;
  if (!(is_solve && NAME(is_clearly_regular)(n, lu, norm, epsilon)) &&
      !(norm * NAME(invert)(n, lu, inverse) * epsilon < 1))
    return false;
  if (is_solve) {
    NAME(substitute)(problem, n, lu, origins);
    return true;
  }
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      STORE(problem->dtype, problem->results[0], i * n + origins[j], inverse[i][j]);
  }
  return true;
}

/* The upper factor is the transpose of the lower factor of the transpose. */
ST_INLINE st_matrix_fault NAME(cholesky)(const st_problem *problem, int n) {
  NAME(square) a;
  st_dtype dtype = problem->dtype;
  bool is_upper = problem->job->is_upper;
  st_matrix result = (is_upper ? st_by_columns : st_by_rows)(problem->results[0], n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      int64_t place = is_upper ? st_place_in(problem->a, j, i) : st_place_in(problem->a, i, j);
      a[i][j] = LOAD(dtype, problem->a.data, place);
      st_complex128 entry = TO_COMPLEX(a[i][j]);
      if (!isfinite(entry.re) || !isfinite(entry.im)) return ST_MATRIX_NOT_FINITE;
    }
  for (int j = 0; j < n; j++) {
    for (int i = j; i < n; i++)
      for (int k = 0; k < j; k++) a[i][j] = SUB(a[i][j], MUL(a[i][k], CONJUGATE(a[j][k])));
    double square = TO_COMPLEX(a[j][j]).re;
    if (!(square > 0)) return ST_MATRIX_NOT_POSITIVE;
    a[j][j] = OF_REAL(sqrt(square));
    for (int i = j + 1; i < n; i++) a[i][j] = DIV(a[i][j], a[j][j]);
    for (int i = 0; i < n; i++)
      STORE(dtype, result.data, st_place_in(result, i, j), i < j ? OF_REAL(0) : a[i][j]);
  }
  return ST_MATRIX_OK;
}

#undef NUMBER
#undef NAME
#undef OF_REAL
#undef TO_COMPLEX
#undef CONJUGATE
#undef SIZE
#undef SUB
#undef MUL
#undef DIV
#undef EXCHANGE
#undef LOAD
#undef STORE
