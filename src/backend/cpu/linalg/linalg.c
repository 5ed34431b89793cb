/* Shares the matrices of a batch among the threads, and gives each thread its workspace. */
#include "backend/cpu/linalg/linalg.h"

#include <string.h>

#include "backend/cpu/linalg/bidiagonal.h"
#include "backend/cpu/linalg/lapack.h"
#include "backend/cpu/linalg/panels.h"
#include "backend/cpu/linalg/small.h"
#include "backend/cpu/product/openblas.h"
#include "core/memory.h"

/* This holds what st_eliminate takes for a small matrix. */
enum { SMALL_SPACE = ST_SMALL_ORDER * ST_SMALL_ORDER * ST_MAX_ITEMSIZE + 2 * ST_CACHE_LINE };

/* A fault is kept as its place times this, plus its kind, so that the least is the first. */
enum { FAULT_KINDS = 8 };

typedef struct {
  st_problem model;
  st_routine *routine;
  bool uses_lapack, goes_by_blocks; /* Blocks enter the BLAS themselves. */
  int batch_axes;
  int64_t count;
  int64_t result_bytes[ST_MOST_LINALG_RESULTS]; /* for one matrix */
  int64_t space_bytes;                          /* for one worker */
  st_buffer space;
  atomic_int_fast64_t first_fault;
} batch;

/* Gives the results for a matrix with no elements: an empty sum is 0, an empty product is 1, and
   any basis will do. */
static st_matrix_fault answer_empty(st_problem *problem) {
  const st_linalg_job *job = problem->job;
  const st_complex128 one = {1, 0};
  if (st_is_determinant(job->task)) st_store_entry(problem->dtype, problem->results[0], 0, one);
  if (job->task != ST_LINALG_QR && job->task != ST_LINALG_SVD) return ST_MATRIX_OK;
  int64_t order = st_max(problem->rows, problem->columns);
  char *basis = problem->results[problem->rows > 0 ? 0 : job->result_count - 1];
  for (int64_t i = 0; i < order; i++) st_store_entry(problem->dtype, basis, i * order + i, one);
  return ST_MATRIX_OK;
}

static void choose_routine(batch *self) {
  static const struct {
    st_routine *general, *own;
    bool needs_tiny;
  } choices[] = {[ST_LINALG_SOLVE] = {st_eliminate, st_eliminate, false},
                 [ST_LINALG_INV] = {st_eliminate, st_eliminate, false},
                 [ST_LINALG_DET] = {st_eliminate, st_eliminate, false},
                 [ST_LINALG_SLOGDET] = {st_eliminate, st_eliminate, false},
                 [ST_LINALG_CHOLESKY] = {st_blocked_cholesky, st_small_cholesky, false},
                 [ST_LINALG_QR] = {st_lapack_qr, st_tiny_qr, true},
                 [ST_LINALG_SVD] = {st_lapack_svd, st_tiny_svd, true},
                 [ST_LINALG_SVDVALS] = {st_lapack_svd, st_tiny_svd, true},
                 [ST_LINALG_EIGH] = {st_lapack_eigh, st_tiny_eigh, true},
                 [ST_LINALG_EIGVALSH] = {st_lapack_eigh, st_tiny_eigh, true},
                 [ST_LINALG_EIG] = {st_lapack_eig, NULL, false},
                 [ST_LINALG_EIGVALS] = {st_lapack_eig, NULL, false},
                 [ST_LINALG_LSTSQ] = {st_lapack_lstsq, st_tiny_lstsq, true}};
  const st_problem *model = &self->model;
  st_linalg_task task = model->job->task;
  self->routine = answer_empty;
  if (model->rows == 0 || model->columns == 0) return;
  int64_t order = st_max(model->rows, model->columns);
  bool is_tiny = order <= ST_TINY_ORDER && !st_is_complex(model->dtype);
  self->uses_lapack =
      !choices[task].own || !(choices[task].needs_tiny ? is_tiny : order <= ST_SMALL_ORDER);
  self->routine = self->uses_lapack ? choices[task].general : choices[task].own;
  /* Reflectors are quicker one at a time, unless they are many and long. */
  if (task == ST_LINALG_QR && st_min(model->rows, model->columns) > 32 && order > 96)
    self->routine = st_blocked_qr;
  if (self->routine == st_lapack_svd && st_bidiagonal_suits(model))
    self->routine = st_bidiagonal_svd;
  self->goes_by_blocks = self->routine == st_eliminate || self->routine == st_blocked_cholesky ||
                         self->routine == st_blocked_qr || self->routine == st_bidiagonal_svd;
}

/* LAPACK counts the elements of its matrices and of its workspace in 32 bits. */
static st_status read_lengths(st_engine *engine, st_problem *model, int batch_axes) {
  const st_linalg_job *job = model->job;
  const int64_t *lengths = job->a->shape.lengths + batch_axes;
  double m = (double)lengths[0], n = (double)lengths[1];
  double sides = job->b ? (double)job->b->shape.lengths[batch_axes + 1] : 0;
  double shorter = m < n ? m : n, longer = m < n ? n : m;
  double elements = m * n + longer * (sides + 1) + 64 * (n + sides);
  if (job->task == ST_LINALG_SVD) elements += m * n + 5 * shorter * shorter;
  if (job->task == ST_LINALG_EIGH) elements += n * n;
  if (job->is_full) elements += m * m + (job->task == ST_LINALG_SVD ? n * n : 0);
  if (elements > INT_MAX)
    return st_refuse(engine,
                     "a problem of %" PRId64 " rows and %" PRId64
                     " columns is too large for LAPACK's 32-bit lengths",
                     lengths[0], lengths[1] + (int64_t)sides);
  model->rows = (int)m, model->columns = (int)n, model->sides = (int)sides;
  return ST_OK;
}

static void take_work_arrays(st_problem *problem) {
  int64_t size = st_itemsize(problem->dtype),
          part_size = st_itemsize(st_part_dtype(problem->dtype));
  problem->work.data = st_take_space(problem, problem->work.length, size);
  problem->real_work.data = st_take_space(problem, problem->real_work.length, part_size);
  problem->integer_work.data = st_take_space(problem, problem->integer_work.length, sizeof(int));
}

/* LAPACK answers a query with a float, which may have been rounded down. */
static int length_in(st_dtype dtype, const st_element *answer) {
  st_number length = st_element_load(st_part_dtype(dtype), answer);
  return (int)fmin(length.real * (1 + FLT_EPSILON) + 1, INT_MAX);
}

static void measure_space(batch *self) {
  st_element unused = {0}, length = {0}, real_length = {0};
  int integer_length = 0;
  st_problem query = self->model, *model = &self->model;
  query.is_query = true;
  query.space = (char *)&unused;
  for (int i = 0; i < ST_MOST_LINALG_RESULTS; i++) query.results[i] = query.space;
  query.work = (st_work_array){&length, -1};
  query.real_work = (st_work_array){&real_length, -1};
  query.integer_work = (st_work_array){&integer_length, -1};
  self->routine(&query);
  query.work.length = model->work.length = length_in(model->dtype, &length);
  query.real_work.length = model->real_work.length = length_in(model->dtype, &real_length);
  query.integer_work.length = model->integer_work.length = integer_length;
  take_work_arrays(&query);
  self->space_bytes = query.taken;
}

ST_INLINE st_matrix matrix_at(const st_tensor *tensor, const int64_t *index, int batch_axes) {
  int64_t offset = 0;
  for (int axis = 0; axis < batch_axes; axis++) offset += index[axis] * tensor->strides[axis];
  return (st_matrix){st_tensor_data(tensor) + offset * st_itemsize(tensor->dtype),
                     tensor->strides[batch_axes], tensor->strides[batch_axes + 1]};
}

static void note_fault(batch *self, int64_t place, st_matrix_fault fault) {
  int_fast64_t code = place * FAULT_KINDS + fault, least = self->first_fault;
  while (code < least && !atomic_compare_exchange_weak(&self->first_fault, &least, code)) continue;
}

static void run_with_team(batch *self, st_team *team, int64_t first, int64_t end) {
  st_problem problem = self->model;
  problem.team = team;
  const st_linalg_job *job = problem.job;
  const int64_t *lengths = job->a->shape.lengths;
  int axes = self->batch_axes;
  int64_t index[ST_MAX_NDIM] = {0}, rest = first;
  for (int axis = axes - 1; axis >= 0; rest /= lengths[axis--]) index[axis] = rest % lengths[axis];
  _Alignas(ST_CACHE_LINE) char small_space[SMALL_SPACE];
  int member = team->worker ? team->worker->index : 0;
  problem.space = self->uses_lapack ? self->space.data + member * self->space_bytes : small_space;
  take_work_arrays(&problem);
  int64_t taken = problem.taken;
  bool has_elements = self->routine != answer_empty, takes_pairs = st_pairs_suit(&problem);
  for (int64_t place = first; place < end && place < self->first_fault / FAULT_KINDS; place++) {
    if (has_elements) problem.a = matrix_at(job->a, index, axes);
    if (has_elements && job->b) problem.b = matrix_at(job->b, index, axes);
    for (int i = 0; i < job->result_count; i++) {
      if (self->result_bytes[i] == 0) continue;
      problem.results[i] = st_tensor_data(job->results[i]) + place * self->result_bytes[i];
      if (!has_elements) memset(problem.results[i], 0, (size_t)self->result_bytes[i]);
    }
    problem.taken = taken;
    int64_t done =
        takes_pairs
            ? st_eliminate_pairs(&problem, st_min(end - place, lengths[axes - 1] - index[axes - 1]))
            : 0;
    if (done > 0) place += done - 1, index[axes - 1] += done - 1;
    st_matrix_fault fault = done > 0 ? ST_MATRIX_OK : self->routine(&problem);
    if (team->status != ST_OK) return;
    if (fault != ST_MATRIX_OK) note_fault(self, place, fault);
    for (int axis = axes - 1; axis >= 0 && ++index[axis] == lengths[axis]; axis--) index[axis] = 0;
  }
}

static void run_matrices(void *context, const st_worker *worker, int64_t first, int64_t end) {
  batch *self = context;
  bool enters = self->uses_lapack && !self->goes_by_blocks;
  st_blas_visit visit = enters ? st_blas_enter() : (st_blas_visit){0};
  run_with_team(self, &(st_team){.worker = worker}, first, end);
  if (enters) st_blas_leave(visit);
}

/* Threads share the blocks of each large matrix, unless there are matrices enough for them all.
   Fewer workers run if the memory limit has no room for the workspace of them all. */
static st_status run_with_lapack(st_engine *engine, batch *self, st_work *work) {
  ST_TRY(st_lapack_open(engine));
  measure_space(self);
  bool shares_blocks = self->goes_by_blocks && self->count <= st_max(engine->threads / 2, 1) &&
                       st_min(self->model.rows, self->model.columns) > ST_LONGEST_UNSHARED;
  int64_t room = shares_blocks ? 1 : st_memory_left(engine->memory, false) / self->space_bytes;
  work->most_workers = (int)st_clamp(room, 1, st_work_workers(engine, work));
  ST_TRY(st_buffer_allocate(engine, work->most_workers * self->space_bytes, &self->space));
  st_team team = {.engine = engine};
  if (shares_blocks) run_with_team(self, &team, 0, self->count);
  st_status status = shares_blocks ? team.status : st_run_products(engine, self->model.dtype, work);
  st_buffer_free(&self->space);
  return status;
}

st_status st_cpu_linalg(st_engine *engine, st_linalg_job *job) {
  enum { COST_OF_A_MATRIX = 64, COST_OF_A_LAPACK_CALL = 4096 };
  batch self = {.model = {.job = job, .dtype = job->a->dtype},
                .batch_axes = job->a->shape.ndim - 2,
                .count = 1,
                .first_fault = INT64_MAX};
  ST_TRY(read_lengths(engine, &self.model, self.batch_axes));
  choose_routine(&self);
  for (int axis = 0; axis < self.batch_axes; axis++) self.count *= job->a->shape.lengths[axis];
  for (int i = 0; i < job->result_count; i++)
    self.result_bytes[i] = st_tensor_bytes(job->results[i]) / self.count;
  int64_t m = self.model.rows, n = self.model.columns;
  st_work work = {.task = run_matrices,
                  .context = &self,
                  .items = self.count,
                  .item_cost = m * n * (st_min(m, n) + self.model.sides) + self.result_bytes[0] +
                               (self.uses_lapack ? COST_OF_A_LAPACK_CALL : COST_OF_A_MATRIX)};
  ST_TRY(self.uses_lapack ? run_with_lapack(engine, &self, &work) : st_parallel(engine, &work));
  if (self.first_fault == INT64_MAX) return ST_OK;
  job->fault = (st_matrix_fault)(self.first_fault % FAULT_KINDS);
  job->fault_place = self.first_fault / FAULT_KINDS;
  return ST_OK;
}
