/* The loops of small.c for one kind of number. It defines NUMBER, NAME and the arithmetic first. */

#include "backend/cpu/linalg/small_lu.h"

ST_INLINE void NAME(solve)(const st_problem *problem, int n, NAME(square) lu,
                           const int64_t *origins) {
  for (int64_t side = 0; side < problem->sides; side++) {
    NUMBER x[ST_SMALL_ORDER] = {0};
    for (int i = 0; i < n; i++)
      x[i] = LOAD(problem->dtype, problem->b.data, st_place_in(problem->b, origins[i], side));
    NAME(substitute)(n, lu, x);
    for (int64_t i = 0; i < n; i++)
      STORE(problem->dtype, problem->results[0], i * problem->sides + side, x[i]);
  }
}

ST_INLINE bool NAME(eliminate)(const st_problem *problem, int n, st_determinant *determinant) {
  NAME(square) lu, inverse;
  int64_t origins[ST_SMALL_ORDER];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      lu[i][j] = LOAD(problem->dtype, problem->a.data, st_place_in(problem->a, i, j));
  double norm = NAME(row_norm)(n, lu);
  if (!(norm <= DBL_MAX / (1 << ST_SMALL_ORDER))) return false;
  double sign = NAME(factorise)(n, lu, origins) ? -1 : 1;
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
    NAME(solve)(problem, n, lu, origins);
    return true;
  }
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++)
      STORE(problem->dtype, problem->results[0], (int64_t)i * n + origins[j], inverse[i][j]);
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
