#include "ops/linalg/linalg.h"

#include <float.h>

#include "core/view.h"
#include "ops/copy/copy.h"

static bool needs_square(st_linalg_task task) {
  return task != ST_LINALG_QR && task != ST_LINALG_SVD && task != ST_LINALG_SVDVALS &&
         task != ST_LINALG_LSTSQ;
}

/* Checks the right-hand sides, and broadcasts their batch axes into `batch`. */
static st_status check_sides(st_engine *engine, const st_shape *a, const st_shape *b,
                             st_shape *batch) {
  int64_t rows = a->lengths[a->ndim - 2];
  if (b->ndim == 0 || b->lengths[b->ndim == 1 ? 0 : b->ndim - 2] != rows)
    return st_refuse(engine,
                     "shape %s needs a vector of %" PRId64 " or matrices of %" PRId64
                     " rows on the right, got shape %s%s",
                     st_shape_text(a).text, rows, rows, st_shape_text(b).text,
                     b->ndim > 1 && b->lengths[b->ndim - 1] == rows
                         ? "; make a stack of vectors into columns with unsqueeze(-1)"
                         : "");
  if (b->ndim <= 2) return ST_OK;
  st_shape other = *b;
  other.ndim -= 2;
  if (st_shape_broadcast(engine, batch, &other) == ST_OK) return ST_OK;
  return st_refuse(engine, "the leading axes of shapes %s and %s do not broadcast",
                   st_shape_text(a).text, st_shape_text(b).text);
}

/* Adds a result that has the batch axes, and then the first `ndim` of the two lengths. */
static void add_result(st_linalg_results *results, st_dtype dtype, int ndim, int64_t rows,
                       int64_t columns) {
  st_shape *shape = &results->shapes[results->count];
  results->dtypes[results->count++] = dtype;
  *shape = results->batch;
  if (ndim > 0) shape->lengths[shape->ndim++] = rows;
  if (ndim > 1) shape->lengths[shape->ndim++] = columns;
}

static void list_results(const st_linalg_request *request, st_dtype dtype,
                         st_linalg_results *results) {
  const st_shape *a = &request->a->shape, *b = request->b ? &request->b->shape : a;
  int64_t m = a->lengths[a->ndim - 2], n = a->lengths[a->ndim - 1], k = st_min(m, n);
  int64_t left = request->is_full ? m : k, right = request->is_full ? n : k;
  st_dtype real = st_part_dtype(dtype);
  st_linalg_task task = request->task;
  switch (task) {
  case ST_LINALG_SOLVE:
  case ST_LINALG_LSTSQ: add_result(results, dtype, b->ndim, n, b->lengths[b->ndim - 1]); break;
  case ST_LINALG_INV:
  case ST_LINALG_CHOLESKY: add_result(results, dtype, 2, n, n); break;
  case ST_LINALG_DET:
  case ST_LINALG_SLOGDET:
    add_result(results, dtype, 0, 0, 0);
    if (task == ST_LINALG_SLOGDET) add_result(results, real, 0, 0, 0);
    break;
  case ST_LINALG_QR:
    add_result(results, dtype, 2, m, left);
    add_result(results, dtype, 2, left, n);
    break;
  case ST_LINALG_SVD:
    add_result(results, dtype, 2, m, left);
    add_result(results, real, 1, k, 0);
    add_result(results, dtype, 2, right, n);
    break;
  case ST_LINALG_SVDVALS:
  case ST_LINALG_EIGH:
  case ST_LINALG_EIGVALSH:
    add_result(results, real, 1, k, 0);
    if (task == ST_LINALG_EIGH) add_result(results, dtype, 2, n, n);
    break;
  case ST_LINALG_EIG:
  case ST_LINALG_EIGVALS:
    add_result(results, st_complex_dtype(dtype), 1, n, 0);
    if (task == ST_LINALG_EIG) add_result(results, st_complex_dtype(dtype), 2, n, n);
    break;
  }
}

st_status st_linalg_describe(st_engine *engine, const st_linalg_request *request,
                             st_linalg_results *results) {
  const st_tensor *a = request->a, *b = request->b;
  ST_TRY(st_check_pair(engine, a, b));
  results->device = st_tensor_device(a);
  if (!st_backend_of(results->device)->linalg)
    return st_refuse(
        engine, "factorisations run on the CPU, and the tensor is on %s; move it with to(\"cpu\")",
        st_device_name(results->device));
  int ndim = a->shape.ndim;
  bool is_square = needs_square(request->task);
  if (ndim < 2 || (is_square && a->shape.lengths[ndim - 2] != a->shape.lengths[ndim - 1]))
    return st_refuse(engine, "expected a %smatrix or a stack of them, got shape %s",
                     is_square ? "square " : "", st_shape_text(&a->shape).text);
  results->batch = a->shape;
  results->batch.ndim -= 2;
  if (b) ST_TRY(check_sides(engine, &a->shape, &b->shape, &results->batch));
  st_dtype dtype = b ? st_promote(a->dtype, b->dtype) : a->dtype;
  if (!st_is_inexact(dtype)) dtype = ST_FLOAT64;
  results->operand_dtype = st_working_dtype(dtype);
  results->count = 0;
  list_results(request, dtype, results);
  return ST_OK;
}

/* Gives a borrowed view of an operand as the job takes it. `copy` owns any copy that this needs. */
static st_status hold_operand(st_engine *engine, const st_tensor *operand,
                              const st_linalg_results *results, st_tensor *copy, st_tensor *view) {
  bool needs_copy = operand->chain || operand->dtype != results->operand_dtype;
  if (needs_copy) ST_TRY(st_astype(engine, operand, results->operand_dtype, NULL, copy));
  *view = needs_copy ? *copy : *operand;
  if (view->shape.ndim == 1) ST_TRY(st_view_unsqueeze(engine, view, 1));
  if (results->batch.ndim == 0) return ST_OK;
  st_shape shape = results->batch;
  shape.lengths[shape.ndim++] = view->shape.lengths[view->shape.ndim - 2];
  shape.lengths[shape.ndim++] = view->shape.lengths[view->shape.ndim - 1];
  return st_view_broadcast(engine, view, &shape);
}

static st_status report_fault(st_engine *engine, const st_linalg_job *job, const st_shape *batch) {
  static const char *const reasons[] = {
      [ST_MATRIX_NOT_FINITE] = "holds an infinity or NaN",
      [ST_MATRIX_SIDE_NOT_FINITE] = "has a right-hand side that holds an infinity or NaN",
      [ST_MATRIX_SINGULAR] = "is singular to working precision; lstsq and pinv take such a matrix",
      [ST_MATRIX_NOT_POSITIVE] = "is not positive definite",
      [ST_MATRIX_NO_CONVERGENCE] = "has a factorisation that does not converge"};
  if (batch->ndim == 0) return st_refuse(engine, "the matrix %s", reasons[job->fault]);
  int64_t index[ST_MAX_NDIM], rest = job->fault_place;
  for (int axis = batch->ndim - 1; axis >= 0; rest /= batch->lengths[axis--])
    index[axis] = rest % batch->lengths[axis] + 1;
  return st_refuse(engine, "the matrix at %s of the batch %s",
                   st_list_text(index, batch->ndim).text, reasons[job->fault]);
}

/* The copies that one call makes. */
typedef struct {
  st_tensor a, b, results[ST_MOST_LINALG_RESULTS];
} temporaries;

static double default_rtol(const st_tensor *a) {
  const int64_t *lengths = a->shape.lengths + a->shape.ndim - 2;
  double epsilon = st_part_dtype(a->dtype) == ST_FLOAT64 ? DBL_EPSILON : FLT_EPSILON;
  return (double)st_max(lengths[0], lengths[1]) * epsilon;
}

static st_status compute(st_engine *engine, const st_linalg_request *request,
                         const st_tensor *const *targets, bool are_new, temporaries *made) {
  st_linalg_results results;
  ST_TRY(st_linalg_describe(engine, request, &results));
  st_tensor a, b;
  st_linalg_job job = {.task = request->task,
                       .a = &a,
                       .b = request->b ? &b : NULL,
                       .is_upper = request->is_upper,
                       .is_full = request->is_full,
                       .result_count = results.count};
  int64_t bytes = 0;
  for (int i = 0; i < results.count; i++) {
    st_dtype working = st_working_dtype(results.dtypes[i]);
    const st_shape *shape = &results.shapes[i];
    job.results[i] = targets[i];
    if (!are_new || targets[i]->dtype != working || !st_shape_equal(&targets[i]->shape, shape)) {
      ST_TRY(st_check_out(engine, targets[i], results.dtypes[i], shape, results.device));
      ST_TRY(st_create(engine, working, shape, results.device, &made->results[i]));
      job.results[i] = &made->results[i];
    }
    bytes += st_tensor_bytes(job.results[i]);
  }
  if (bytes == 0) return ST_OK;
  ST_TRY(hold_operand(engine, request->a, &results, &made->a, &a));
  if (request->b) ST_TRY(hold_operand(engine, request->b, &results, &made->b, &b));
  job.rtol = request->rtol < 0 ? default_rtol(&a) : request->rtol;
  ST_TRY(ST_PRIMITIVE(engine, results.device, linalg, &job));
  st_note_traffic(engine, results.device, bytes + st_tensor_bytes(request->a));
  if (job.fault != ST_MATRIX_OK) return report_fault(engine, &job, &results.batch);
  for (int i = 0; i < results.count; i++)
    if (job.results[i] != targets[i]) ST_TRY(st_assign(engine, targets[i], job.results[i]));
  return ST_OK;
}

st_status st_linalg(st_engine *engine, const st_linalg_request *request,
                    const st_tensor *const *targets, bool are_new) {
  temporaries made = {0};
  st_status status = compute(engine, request, targets, are_new, &made);
  st_tensor_release(&made.a);
  st_tensor_release(&made.b);
  for (int i = 0; i < ST_MOST_LINALG_RESULTS; i++) st_tensor_release(&made.results[i]);
  return status;
}
