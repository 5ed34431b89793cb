#include "backend/cpu/linalg/panels.h"

#include <string.h>

#include "backend/cpu/linalg/lapack.h"
#include "backend/cpu/product/openblas.h"
#include "platform/threads.h"

typedef struct sweep sweep;

/* Works on `count` columns, from `column` on. */
typedef void block_step(sweep *self, int column, int count);

struct sweep {
  const st_problem *problem;
  int form;
  char *a;
  int rows, width; /* The second is that of a block. */

  /* A block is loaded, if it is not there yet, and updated by each panel before it. It is then
     factorised, to be a panel itself. */
  block_step *load;
  void (*update)(sweep *self, int panel, int column, int count);
  block_step *factorise;
  atomic_int taken, factorised; /* columns */
  atomic_bool has_failed;

  int *pivots;            /* for LU */
  char *sides;            /* for solving with LU */
  const char *letter;     /* how getrs reads the factors, or the triangle for potrf */
  char *triangles, *work; /* for QR: each has `depth` elements for each column */
  int depth;
};

typedef struct {
  sweep *sweep;
  block_step *step;
  int end;
} shared_step;

/* Each update packs the panel again, so blocks grow with the matrix. */
static int block_width(int order) {
  return (int)st_clamp(st_round_up(order / 8, 16), 32, 192);
}

static sweep start_sweep(const st_problem *problem, char *a) {
  int n = problem->rows;
  return (sweep){.problem = problem,
                 .form = st_lapack_form(problem->dtype),
                 .a = a,
                 .rows = n,
                 .width = n > ST_LONGEST_UNSHARED ? block_width(n) : n};
}

static char *entry(const sweep *self, char *matrix, int64_t row, int64_t column) {
  return matrix + (column * self->rows + row) * st_itemsize(self->problem->dtype);
}

/* Returns the address of 1 or -1, which serves for a real dtype too. */
static const void *unit(const sweep *self, int sign) {
  static const st_complex64 narrow[] = {{-1, 0}, {1, 0}};
  static const st_complex128 wide[] = {{-1, 0}, {1, 0}};
  return st_lapack_precision(self->problem->dtype) ? (const void *)&wide[sign > 0]
                                                   : &narrow[sign > 0];
}

static const char *adjoint(const sweep *self) {
  return st_is_complex(self->problem->dtype) ? "C" : "T";
}

static bool has_stopped(const sweep *self, const st_worker *worker) {
  return self->has_failed || st_team_stopped(self->problem, worker);
}

static int64_t block_cost(const sweep *self) {
  return (int64_t)self->rows * self->width * self->width;
}

static void run_block(void *context, int block) {
  const shared_step *self = context;
  const int column = block * self->sweep->width;
  self->step(self->sweep, column, (int)st_min(self->sweep->width, self->end - column));
}

/* Runs a step on each block of `columns` columns. */
static void share(sweep *self, block_step *step, int columns) {
  st_share_steps(self->problem, run_block, &(shared_step){self, step, columns},
                 st_divide_up(columns, self->width), block_cost(self));
}

/* Returns false if the work stops before the panel is ready. */
static bool await_panel(const sweep *self, const st_worker *worker, int panel) {
  for (; !has_stopped(self, worker); st_thread_yield())
    if (self->factorised > panel) return true;
  return false;
}

/* One worker does all that a block needs, so the block stays in its cache. Blocks are taken from
   the left, whichever items a worker has, so any panel that it waits for is under way. */
static void finish_blocks(void *context, const st_worker *worker, int64_t first, int64_t end) {
  sweep *self = context;
  for (; first < end; first++) {
    const int column = atomic_fetch_add(&self->taken, self->width);
    const int count = (int)st_min(self->width, self->problem->columns - column);
    if (self->load) self->load(self, column, count);
    for (int panel = 0; panel <= column && panel < self->rows; panel += self->width) {
      if (panel < column ? !await_panel(self, worker, panel) : self->has_failed) return;
      const st_blas_visit visit = st_blas_enter();
      if (panel < column)
        self->update(self, panel, column, count);
      else
        self->factorise(self, column, count);
      st_blas_leave(visit);
    }
    if (column < self->rows) self->factorised = column + 1;
  }
}

static void factorise_panels(sweep *self) {
  st_run_on_team(self->problem,
                 &(st_work){finish_blocks, self, st_divide_up(self->problem->columns, self->width),
                            .item_cost = block_cost(self)});
}

static void factorise_lu(sweep *self, int column, int count) {
  int height = self->rows - column, info;
  st_lapack.getrf[self->form](&height, &count, entry(self, self->a, column, column), &self->rows,
                              self->pivots + column, &info);
  for (int i = column; i < column + count; i++) self->pivots[i] += column;
}

/* Applies the pivots from `first` to `end` - 1 to a block. */
static void exchange_rows(sweep *self, int column, int count, int first, int end) {
  if (first < end)
    st_lapack.laswp[self->form](&count, entry(self, self->a, 0, column), &self->rows,
                                &(int){first + 1}, &end, self->pivots, &(int){1});
}

static void update_lu(sweep *self, int k, int column, int count) {
  int n = self->rows, width = self->width, below = n - k - width;
  char *a = self->a, *top = entry(self, a, k, column);
  exchange_rows(self, column, count, k, k + width);
  st_lapack.trsm[self->form]("L", "L", "N", "U", &width, &count, unit(self, 1),
                             entry(self, a, k, k), &n, top, &n, 1, 1, 1, 1);
  st_lapack.gemm[self->form]("N", "N", &below, &count, &width, unit(self, -1),
                             entry(self, a, k + width, k), &n, top, &n, unit(self, 1),
                             entry(self, a, k + width, column), &n, 1, 1);
}

static void apply_later_pivots(sweep *self, int column, int count) {
  exchange_rows(self, column, count, column + count, self->rows);
}

void st_factorise_lu(const st_problem *problem, char *lu, int *pivots) {
  sweep self = start_sweep(problem, lu);
  self.pivots = pivots, self.factorise = factorise_lu, self.update = update_lu;
  factorise_panels(&self);
  if (self.width < self.rows) share(&self, apply_later_pivots, self.rows);
}

static void solve_block(sweep *self, int column, int count) {
  int n = self->rows, info;
  st_lapack.getrs[self->form](self->letter, &n, &count, self->a, &n, self->pivots,
                              entry(self, self->sides, 0, column), &n, &info, 1);
}

void st_solve_with_lu(const st_problem *problem, const char *form, char *lu, int *pivots,
                      char *sides, int count) {
  enum { LEAST_SIDES = 64 };
  sweep self = start_sweep(problem, lu);
  self.pivots = pivots, self.letter = form, self.sides = sides;
  self.width = (int)st_max(self.width, LEAST_SIDES);
  share(&self, solve_block, count);
}

/* Solves for columns of the identity, whose zeros at the top the lower factor leaves alone. */
static void invert_block(sweep *self, int column, int count) {
  int n = self->rows, height = n - column;
  st_dtype dtype = self->problem->dtype;
  char *block = entry(self, self->sides, 0, column);
  memset(block, 0, (size_t)(st_itemsize(dtype) * n * count));
  for (int64_t j = 0; j < count; j++)
    st_store_entry(dtype, block, j * n + column + j, (st_complex128){1, 0});
  st_lapack.trsm[self->form]("L", "L", "N", "U", &height, &count, unit(self, 1),
                             entry(self, self->a, column, column), &n,
                             entry(self, block, column, 0), &n, 1, 1, 1, 1);
  st_lapack.trsm[self->form]("L", "U", "N", "N", &n, &count, unit(self, 1), self->a, &n, block, &n,
                             1, 1, 1, 1);
}

/* This undoes the pivots in a block of rows, by exchanging its columns. */
static void exchange_columns(sweep *self, int row, int count) {
  for (int j = self->rows - 1; j >= 0; j--)
    if (self->pivots[j] != j + 1)
      st_lapack.swap[self->form](&count, entry(self, self->sides, row, j), &(int){1},
                                 entry(self, self->sides, row, self->pivots[j] - 1), &(int){1});
}

void st_invert_with_lu(const st_problem *problem, char *lu, int *pivots, char *inverse) {
  sweep self = start_sweep(problem, lu);
  self.pivots = pivots, self.sides = inverse;
  share(&self, invert_block, self.rows);
  share(&self, exchange_columns, self.rows);
}

static bool is_lower(const sweep *self) {
  return *self->letter == 'L';
}

/* Finds an entry of the lower triangle, or its mirror image if the factor is the upper one. */
static char *factor_entry(const sweep *self, int row, int column) {
  return is_lower(self) ? entry(self, self->a, row, column) : entry(self, self->a, column, row);
}

/* Copies a block to the result, and clears what it has before the diagonal. The worker that needs
   the block then has it in its own cache. */
static void load_cholesky(sweep *self, int column, int count) {
  const st_problem *problem = self->problem;
  const int64_t n = self->rows, size = st_itemsize(problem->dtype);
  const bool has_rows = is_lower(self);
  const int64_t top = has_rows ? column : 0, left = column - top;
  const int64_t height = has_rows ? count : n, width = has_rows ? n : count;
  char *block = entry(self, self->a, left, top);
  st_matrix from = problem->a;
  from.data += st_place_in(from, top, left) * size;
  st_copy_matrix(problem->dtype, st_by_rows(block, n), from, height, width);
  if (!st_are_rows_finite(problem->dtype, block, height, n, width)) self->has_failed = true;
  for (int64_t row = 0; column > 0 && row < (has_rows ? count : column); row++)
    memset(block + row * n * size, 0, (size_t)((has_rows ? column : count) * size));
}

static void factorise_cholesky(sweep *self, int column, int count) {
  int n = self->rows, below = n - column - count, info;
  char *corner = factor_entry(self, column, column);
  st_lapack.potrf[self->form](self->letter, &count, corner, &n, &info, 1);
  if (info != 0) self->has_failed = true;
  st_clear_triangle(self->problem->dtype, corner, n, count, count, !is_lower(self));
  if (below == 0 || info != 0) return;
  bool lower = is_lower(self);
  st_lapack.trsm[self->form](lower ? "R" : "L", self->letter, adjoint(self), "N",
                             lower ? &below : &count, lower ? &count : &below, unit(self, 1),
                             corner, &n, factor_entry(self, column + count, column), &n, 1, 1, 1,
                             1);
}

static void update_cholesky(sweep *self, int panel, int column, int count) {
  int n = self->rows, below = n - column - count;
  bool lower = is_lower(self);
  const char *first_form = lower ? "N" : adjoint(self), *second_form = lower ? adjoint(self) : "N";
  char *beside = factor_entry(self, column, panel);
  st_lapack.herk[self->form](self->letter, first_form, &count, &self->width, unit(self, -1), beside,
                             &n, unit(self, 1), factor_entry(self, column, column), &n, 1, 1);
  if (below == 0) return;
  char *rest = factor_entry(self, column + count, panel);
  st_lapack.gemm[self->form](first_form, second_form, lower ? &below : &count,
                             lower ? &count : &below, &self->width, unit(self, -1),
                             lower ? rest : beside, &n, lower ? beside : rest, &n, unit(self, 1),
                             factor_entry(self, column + count, column), &n, 1, 1);
}

/* This works in the result, whose lower triangle is LAPACK's upper one. */
st_matrix_fault st_blocked_cholesky(st_problem *problem) {
  if (problem->is_query) return ST_MATRIX_OK;
  st_dtype dtype = problem->dtype;
  int64_t n = problem->rows;
  sweep self = start_sweep(problem, problem->results[0]);
  self.letter = problem->job->is_upper ? "L" : "U";
  self.factorise = factorise_cholesky, self.update = update_cholesky;
  self.load = load_cholesky;
  factorise_panels(&self);
  if (problem->team->status != ST_OK) return ST_MATRIX_OK;
  /* An overflow reaches the diagonal as NaN, which OpenBLAS takes for a positive number. */
  for (int64_t i = 0; i < n && !self.has_failed; i++)
    self.has_failed = !(st_load_entry(dtype, self.a, i * n + i).re > 0);
  if (!self.has_failed) return ST_MATRIX_OK;
  st_copy_matrix(dtype, st_by_rows(self.a, n), problem->a, n, n);
  return st_are_finite(dtype, self.a, n * n) ? ST_MATRIX_NOT_POSITIVE : ST_MATRIX_NOT_FINITE;
}

static char *part_for(const sweep *self, char *array, int64_t column) {
  return array + column * self->depth * st_itemsize(self->problem->dtype);
}

static void factorise_qr(sweep *self, int column, int count) {
  int height = self->rows - column, reflectors = (int)st_min(height, count), info;
  st_lapack.geqrt[self->form](&height, &count, &reflectors, entry(self, self->a, column, column),
                              &self->rows, part_for(self, self->triangles, column), &self->depth,
                              part_for(self, self->work, column), &info);
}

/* Multiplies `count` columns on the left by the adjoint of a panel's reflectors, or else that many
   rows on the right. `column` says which part of the workspace is free. */
static void reflect(sweep *self, int panel, bool is_left, char *block, int pitch, int column,
                    int count) {
  int height = self->rows - panel;
  int reflectors = (int)st_min(st_min(height, self->width), self->problem->columns - panel);
  st_lapack.larfb[self->form](is_left ? "L" : "R", adjoint(self), "F", "C",
                              is_left ? &height : &count, is_left ? &count : &height, &reflectors,
                              entry(self, self->a, panel, panel), &self->rows,
                              part_for(self, self->triangles, panel), &self->depth, block, &pitch,
                              part_for(self, self->work, column), &count, 1, 1, 1, 1);
}

static void update_qr(sweep *self, int panel, int column, int count) {
  reflect(self, panel, true, entry(self, self->a, panel, column), self->rows, column, count);
}

static int columns_of_q(const st_problem *problem) {
  return problem->job->is_full ? problem->rows : (int)st_min(problem->rows, problem->columns);
}

/* LAPACK sees the row-major result transposed, so this forms rows of the adjoint of q, and then
   conjugates them. The panels after a block leave it as it is. */
static void form_q(sweep *self, int column, int count) {
  const st_problem *problem = self->problem;
  int64_t size = st_itemsize(problem->dtype), pitch = columns_of_q(problem);
  char *block = problem->results[0] + column * size;
  for (int64_t i = 0; i < self->rows; i++)
    memset(block + i * pitch * size, 0, (size_t)(count * size));
  for (int64_t j = 0; j < count; j++)
    st_store_entry(problem->dtype, block, (column + j) * pitch + j, (st_complex128){1, 0});
  for (int panel = column; panel >= 0; panel -= self->width)
    if (panel < problem->columns)
      reflect(self, panel, false, block + panel * pitch * size, (int)pitch, column, count);
  for (int64_t i = 0; i < self->rows && st_is_complex(problem->dtype); i++)
    st_lapack.lacgv[st_lapack_precision(problem->dtype)](&count, block + i * pitch * size,
                                                         &(int){1});
}

st_matrix_fault st_blocked_qr(st_problem *problem) {
  st_dtype dtype = problem->dtype;
  int m = problem->rows, n = problem->columns, order = (int)st_min(m, n);
  int inner = columns_of_q(problem);
  sweep self = start_sweep(problem, st_take_elements(problem, m, n));
  self.width = block_width(order), self.depth = (int)st_min(self.width, order);
  self.triangles = st_take_elements(problem, self.depth, order);
  self.work = st_take_elements(problem, self.depth, st_max(n, inner));
  self.factorise = factorise_qr, self.update = update_qr;
  if (problem->is_query) return ST_MATRIX_OK;
  st_copy_matrix(dtype, st_by_columns(self.a, m), problem->a, m, n);
  if (!st_are_finite(dtype, self.a, (int64_t)m * n)) return ST_MATRIX_NOT_FINITE;
  factorise_panels(&self);
  st_copy_matrix(dtype, st_by_rows(problem->results[1], n), st_by_columns(self.a, m), inner, n);
  st_clear_triangle(dtype, problem->results[1], n, inner, n, false);
  share(&self, form_q, inner);
  return ST_MATRIX_OK;
}
