/* solve, inv, det and slogdet, by LU factorisation.

   A matrix is first tried as it is. If that fails, its rows and columns are scaled by powers of two
   and it is tried again, so that its units alone never make it singular, nor overflow its factors.
 */
#include <limits.h>

#include "backend/cpu/linalg/panels.h"
#include "backend/cpu/linalg/small.h"

/* LAPACK reads the rows of `lu` as columns, and so factorises the transpose. */
typedef struct {
  char *lu, *sides;
  int *pivots, *row_shifts, *column_shifts;
} workspace;

static void solve_with(const st_problem *problem, const workspace *space, const char *form,
                       int sides) {
  st_solve_with_lu(problem, form, space->lu, space->pivots, space->sides, sides);
}

/* Returns whether the norm of the inverse is below `limit`, by one step of Hager's estimate. That
   is exact where one direction dominates the inverse, as it does in a matrix that is nearly
   singular. */
static bool is_inverse_below(const st_problem *problem, const workspace *space, double limit) {
  st_dtype dtype = problem->dtype;
  for (int i = 0; i < problem->rows; i++) {
    /* The start is irregular, so that no pattern in a matrix is orthogonal to it. */
    double start = sqrt(i + M_PI) * 0x1p10;
    st_store_entry(dtype, space->sides, i,
                   (st_complex128){start - (double)(int64_t)start - 0.5, 0});
  }
  solve_with(problem, space, "N", 1);
  double total = 0;
  for (int i = 0; i < problem->rows; i++) {
    st_complex128 x = st_load_entry(dtype, space->sides, i);
    double size = st_entry_size(x);
    x = size == 0 ? (st_complex128){1, 0} : (st_complex128){x.re / size, x.im / size};
    st_store_entry(dtype, space->sides, i, x);
    total += size;
  }
  /* Far from the limit, the first half of the step is enough. */
  if (total < limit * 0x1p-26) return true;
  solve_with(problem, space, st_is_complex(dtype) ? "C" : "T", 1);
  for (int i = 0; i < problem->rows; i++)
    if (!(st_entry_size(st_load_entry(dtype, space->sides, i)) < limit)) return false;
  return true;
}

static bool multiply_pivots(const st_problem *problem, const workspace *space,
                            st_determinant *product) {
  *product = (st_determinant){.value = {1, 0}};
  for (int64_t i = 0; i < problem->rows; i++) {
    st_complex128 pivot = st_load_entry(problem->dtype, space->lu, i * problem->rows + i);
    if (space->pivots[i] != i + 1) pivot = (st_complex128){-pivot.re, -pivot.im};
    if (!st_include_pivot(product, pivot, st_smallest_normal_of(problem->dtype))) return false;
  }
  return true;
}

static void solve_sides(const st_problem *problem, const workspace *space) {
  int n = problem->rows, sides = problem->sides;
  st_matrix x = st_by_columns(space->sides, n);
  st_copy_matrix(problem->dtype, x, problem->b, n, sides);
  solve_with(problem, space, "T", sides);
  st_copy_matrix(problem->dtype, st_by_rows(problem->results[0], sides), x, n, sides);
}

/* Works as st_small_eliminate does, for any order. */
static bool try_matrix(st_problem *problem, const workspace *space, st_determinant *determinant) {
  int n = problem->rows;
  st_dtype dtype = problem->dtype;
  if (n <= ST_SMALL_ORDER) return st_small_eliminate(problem, determinant);
  if (problem->factorised != problem->a.data) {
    problem->factorised = NULL;
    st_copy_matrix(dtype, st_by_rows(space->lu, n), problem->a, n, n);
    double norm = st_row_norm(dtype, space->lu, n);
    if (!isfinite(norm)) return false;
    st_factorise_lu(problem, space->lu, space->pivots);
    if (problem->team->status != ST_OK) return false;
    if (determinant) return multiply_pivots(problem, space, determinant);
    /* Some builds skip a subnormal pivot, and leave wrong factors that no norm would show. */
    if (!multiply_pivots(problem, space, &(st_determinant){0})) return false;
    if (problem->job->task == ST_LINALG_INV) {
      st_invert_with_lu(problem, space->lu, space->pivots, problem->results[0]);
      return norm * st_row_norm(dtype, problem->results[0], n) * st_epsilon_of(dtype) < 1;
    }
    if (!is_inverse_below(problem, space, 1 / st_epsilon_of(dtype) / norm)) return false;
    if (problem->a.data != space->lu) problem->factorised = problem->a.data;
  }
  solve_sides(problem, space);
  return true;
}

/* Finds the shifts that bring the greatest entry of each row, and then of each column, near 1.
   Returns false if an entry is not finite. */
static bool find_shifts(const st_problem *problem, const workspace *space) {
  int n = problem->rows;
  for (int i = 0; i < n; i++) space->row_shifts[i] = space->column_shifts[i] = INT_MAX;
  for (int pass = 0; pass < 2; pass++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        st_complex128 x =
            st_load_entry(problem->dtype, problem->a.data, st_place_in(problem->a, i, j));
        if (!isfinite(x.re) || !isfinite(x.im)) return false;
        if (x.re == 0 && x.im == 0) continue;
        int shift = -ilogb(fmax(fabs(x.re), fabs(x.im))) - (pass ? space->row_shifts[i] : 0);
        int *least = pass ? &space->column_shifts[j] : &space->row_shifts[i];
        if (shift < *least) *least = shift;
      }
  for (int i = 0; i < n; i++) {
    if (space->row_shifts[i] == INT_MAX) space->row_shifts[i] = 0;
    if (space->column_shifts[i] == INT_MAX) space->column_shifts[i] = 0;
  }
  return true;
}

/* Copies a matrix of `columns` columns to the dense `to`, with each entry shifted by its row's and
   its column's exponents. The second list may be NULL. */
static st_matrix shift_matrix(const st_problem *problem, char *to, st_matrix from, int columns,
                              const int *row_shifts, const int *column_shifts) {
  for (int64_t i = 0; i < problem->rows; i++)
    for (int64_t j = 0; j < columns; j++) {
      st_complex128 x = st_load_entry(problem->dtype, from.data, st_place_in(from, i, j));
      int shift = row_shifts[i] + (column_shifts ? column_shifts[j] : 0);
      st_store_entry(problem->dtype, to, i * columns + j, st_scale_entry(x, shift));
    }
  return st_by_rows(to, columns);
}

static st_matrix_fault try_scaled(st_problem *problem, const workspace *space,
                                  st_determinant *determinant) {
  int n = problem->rows, sides = problem->sides;
  const int *rows = space->row_shifts, *columns = space->column_shifts;
  char *result = problem->results[0];
  bool is_solve = problem->job->task == ST_LINALG_SOLVE;
  if (!find_shifts(problem, space)) return ST_MATRIX_NOT_FINITE;
  st_problem scaled = *problem;
  scaled.a = shift_matrix(problem, space->lu, problem->a, n, rows, columns);
  if (is_solve) scaled.b = shift_matrix(problem, result, problem->b, sides, rows, NULL);
  bool has_answer = try_matrix(&scaled, space, determinant);
  if (determinant)
    for (int i = 0; i < n; i++) determinant->exponent -= rows[i] + columns[i];
  else if (!has_answer)
    return ST_MATRIX_SINGULAR;
  else if (is_solve)
    shift_matrix(problem, result, st_by_rows(result, sides), sides, columns, NULL);
  else
    shift_matrix(problem, result, st_by_rows(result, n), n, columns, rows);
  return ST_MATRIX_OK;
}

static void store_determinant(const st_problem *problem, st_determinant determinant) {
  enum { BEYOND_ANY_FLOAT = 4096 };
  st_complex128 value = determinant.value;
  if (problem->job->task == ST_LINALG_SLOGDET) {
    double size = value.im == 0 ? fabs(value.re) : hypot(value.re, value.im);
    double logarithm = log(size) + (double)determinant.exponent * M_LN2;
    st_store_entry(st_part_dtype(problem->dtype), problem->results[1], 0,
                   (st_complex128){logarithm, 0});
    if (size > 0) value = (st_complex128){value.re / size, value.im / size};
  } else if (determinant.exponent != 0) {
    value = st_scale_entry(
        value, (int)st_clamp(determinant.exponent, -BEYOND_ANY_FLOAT, BEYOND_ANY_FLOAT));
  }
  st_store_entry(problem->dtype, problem->results[0], 0, value);
}

st_matrix_fault st_eliminate(st_problem *problem) {
  int64_t n = problem->rows;
  st_linalg_task task = problem->job->task;
  workspace space;
  space.lu = st_take_elements(problem, n, n);
  space.sides = st_take_elements(problem, n, n > ST_SMALL_ORDER ? problem->sides : 0);
  space.pivots = st_take_space(problem, 3 * n, sizeof(int));
  if (problem->is_query) return ST_MATRIX_OK;
  space.row_shifts = space.pivots + n, space.column_shifts = space.row_shifts + n;
  st_determinant product = {0};
  st_determinant *determinant = st_is_determinant(task) ? &product : NULL;
  st_matrix_fault fault = ST_MATRIX_OK;
  if (!try_matrix(problem, &space, determinant) && problem->team->status == ST_OK)
    fault = try_scaled(problem, &space, determinant);
  if (determinant) store_determinant(problem, product);
  return fault;
}
