/* OpenBLAS, held to one thread while the engine's own threads call it. So it keeps to st.threads()
   and the host's cap, survives a fork, and leaves no thread spinning after a product. */
#include <limits.h>
#include <pthread.h>
#include <sched.h>

#include "core/library.h"
#include "cpu/product.h"

/* The few declarations of CBLAS that are used, so that building needs no header. */
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112 };

#define DECLARE_BLAS(letter, real)                                                                \
  void cblas_##letter##gemm(int, int, int, int, int, int, real, const void *, int, const void *,  \
                            int, real, void *, int);                                              \
  void cblas_##letter##gemv(int, int, int, int, real, const void *, int, const void *, int, real, \
                            void *, int);                                                         \
  real cblas_##letter##dot(int, const void *, int, const void *, int)

DECLARE_BLAS(s, float);
DECLARE_BLAS(d, double);
int openblas_get_num_threads(void);
void openblas_set_num_threads(int);

#define BLAS_FUNCTIONS(X)     \
  X(cblas_sgemm)              \
  X(cblas_dgemm)              \
  X(cblas_sgemv)              \
  X(cblas_dgemv)              \
  X(cblas_sdot)               \
  X(cblas_ddot)               \
  X(openblas_get_num_threads) \
  X(openblas_set_num_threads)
ST_LIBRARY(blas, BLAS_FUNCTIONS, "OpenBLAS", "libopenblas-dev", "libopenblas.so.0",
           "libopenblas.so");

/* As it loads, OpenBLAS starts a thread for each further processor that the caller may run on. */
static st_status open_without_threads(st_engine *engine) {
  if (blas_library.is_open) return ST_OK;
  cpu_set_t allowed, one;
  int here = sched_getcpu();
  CPU_ZERO(&one);
  if (here >= 0) CPU_SET(here, &one);
  bool is_pinned = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                   sched_setaffinity(0, sizeof one, &one) == 0;
  st_status status = st_library_open(engine, &blas_library);
  if (is_pinned) sched_setaffinity(0, sizeof allowed, &allowed);
  return status;
}

/* The thread count is the whole process's, and the host may have a use for it. It comes back when
   the last engine is done. */
static void count_user(int change) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static int users, hosts_threads;
  pthread_mutex_lock(&lock);
  if (users == 0) hosts_threads = blas.openblas_get_num_threads();
  users += change;
  if (hosts_threads != 1) blas.openblas_set_num_threads(users > 0 ? 1 : hosts_threads);
  pthread_mutex_unlock(&lock);
}

st_status st_run_products(st_engine *engine, st_dtype dtype, const st_work *work) {
  if (!st_is_float(dtype)) return st_parallel(engine, work);
  ST_TRY(open_without_threads(engine));
  count_user(1);
  st_status status = st_parallel(engine, work);
  count_user(-1);
  return status;
}

/* A matrix in the terms of the BLAS. A `pitch` of 0 is for one that it cannot read. */
typedef struct {
  int form, pitch;
} layout;

static int pitch_between(int64_t lines, int64_t line_step, int64_t length, int64_t step) {
  int64_t pitch = lines == 1 ? st_min(length, INT_MAX) : line_step;
  bool is_dense = length == 1 || step == 1;
  return is_dense && (lines == 1 || pitch >= length) && pitch <= INT_MAX ? (int)pitch : 0;
}

static layout layout_of(st_matrix matrix, int64_t rows, int64_t columns) {
  int pitch = pitch_between(rows, matrix.row_step, columns, matrix.column_step);
  if (pitch) return (layout){AS_IT_IS, pitch};
  return (layout){TRANSPOSED, pitch_between(columns, matrix.column_step, rows, matrix.row_step)};
}

bool st_blas_takes(st_matrix matrix, int64_t rows, int64_t columns) {
  return layout_of(matrix, rows, columns).pitch > 0;
}

static void multiply_vectors(const st_multiplication *job) {
  int depth = (int)job->depth, a_step = (int)job->a.column_step, b_step = (int)job->b.row_step;
  if (job->dtype == ST_FLOAT32)
    *(float *)job->c.data += blas.cblas_sdot(depth, job->a.data, a_step, job->b.data, b_step);
  else
    *(double *)job->c.data += blas.cblas_ddot(depth, job->a.data, a_step, job->b.data, b_step);
}

static void multiply_by_column(const st_multiplication *job) {
  layout a = layout_of(job->a, job->rows, job->depth);
  int lines = (int)(a.form == AS_IT_IS ? job->rows : job->depth);
  int length = (int)(a.form == AS_IT_IS ? job->depth : job->rows);
  int b_step = (int)job->b.row_step, c_step = (int)job->c.row_step;
  if (job->dtype == ST_FLOAT32)
    blas.cblas_sgemv(ROW_MAJOR, a.form, lines, length, 1, job->a.data, a.pitch, job->b.data, b_step,
                     1, job->c.data, c_step);
  else
    blas.cblas_dgemv(ROW_MAJOR, a.form, lines, length, 1, job->a.data, a.pitch, job->b.data, b_step,
                     1, job->c.data, c_step);
}

static st_matrix transposed(st_matrix matrix) {
  return (st_matrix){matrix.data, matrix.column_step, matrix.row_step};
}

/* The result is cleared here, since some versions scale it by 0 instead, which keeps a NaN. */
static void multiply_to_vector(st_multiplication job) {
  if (job.columns > 1)
    job = (st_multiplication){job.dtype,   transposed(job.c), transposed(job.b), transposed(job.a),
                              job.columns, job.rows,          job.depth,         job.accumulates};
  int64_t size = st_itemsize(job.dtype);
  for (int64_t row = 0; !job.accumulates && row < job.rows; row++)
    if (job.dtype == ST_FLOAT32)
      *(float *)(job.c.data + row * job.c.row_step * size) = 0;
    else
      *(double *)(job.c.data + row * job.c.row_step * size) = 0;
  (job.rows == 1 ? multiply_vectors : multiply_by_column)(&job);
}

void st_blas_multiply(const st_multiplication *job) {
  if (job->depth > 1 && (job->rows == 1 || job->columns == 1)) {
    multiply_to_vector(*job);
    return;
  }
  layout a = layout_of(job->a, job->rows, job->depth);
  layout b = layout_of(job->b, job->depth, job->columns);
  int rows = (int)job->rows, columns = (int)job->columns, depth = (int)job->depth;
  int c_pitch = layout_of(job->c, rows, columns).pitch;
  if (job->dtype == ST_FLOAT32)
    blas.cblas_sgemm(ROW_MAJOR, a.form, b.form, rows, columns, depth, 1, job->a.data, a.pitch,
                     job->b.data, b.pitch, job->accumulates, job->c.data, c_pitch);
  else
    blas.cblas_dgemm(ROW_MAJOR, a.form, b.form, rows, columns, depth, 1, job->a.data, a.pitch,
                     job->b.data, b.pitch, job->accumulates, job->c.data, c_pitch);
}
