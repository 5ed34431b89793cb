/* Runs a matrix product through CBLAS: it finds the layouts of the matrices, and chooses a
   routine. */
#include <string.h>

#include "backend/cpu/product/openblas.h"
#include "backend/cpu/product/product.h"

/* Describes a matrix as the BLAS expects it. The `pitch` is 0 if the BLAS cannot read the
   matrix. */
typedef struct {
  int form, pitch;
} layout;

static layout layout_of(st_matrix matrix, int64_t rows, int64_t columns) {
  int pitch = st_matrix_pitch(rows, matrix.row_step, columns, matrix.column_step);
  if (pitch) return (layout){AS_IT_IS, pitch};
  return (layout){TRANSPOSED, st_matrix_pitch(columns, matrix.column_step, rows, matrix.row_step)};
}

bool st_blas_takes(st_matrix matrix, int64_t rows, int64_t columns) {
  return layout_of(matrix, rows, columns).pitch > 0;
}

static void multiply_vectors(const st_multiplication *job) {
  int depth = (int)job->depth, a_step = (int)job->a.column_step, b_step = (int)job->b.row_step;
  if (job->dtype == ST_FLOAT32)
    *(float *)job->c.data += st_blas.cblas_sdot(depth, job->a.data, a_step, job->b.data, b_step);
  else
    *(double *)job->c.data += st_blas.cblas_ddot(depth, job->a.data, a_step, job->b.data, b_step);
}

/* Returns the address of 1 or 0 in the job's complex dtype. */
static const void *complex_factor(const st_multiplication *job, bool is_one) {
  static const st_complex64 narrow[] = {{0, 0}, {1, 0}};
  static const st_complex128 wide[] = {{0, 0}, {1, 0}};
  return job->dtype == ST_COMPLEX64 ? (const void *)&narrow[is_one] : &wide[is_one];
}

static void multiply_by_column(const st_multiplication *job) {
  layout a = layout_of(job->a, job->rows, job->depth);
  int lines = (int)(a.form == AS_IT_IS ? job->rows : job->depth);
  int length = (int)(a.form == AS_IT_IS ? job->depth : job->rows);
  int b_step = (int)job->b.row_step, c_step = (int)job->c.row_step;
  if (job->dtype == ST_FLOAT32)
    st_blas.cblas_sgemv(ROW_MAJOR, a.form, lines, length, 1, job->a.data, a.pitch, job->b.data,
                        b_step, 1, job->c.data, c_step);
  else if (st_is_complex(job->dtype))
    (job->dtype == ST_COMPLEX64 ? st_blas.cblas_cgemv : st_blas.cblas_zgemv)(
        ROW_MAJOR, a.form, lines, length, complex_factor(job, true), job->a.data, a.pitch,
        job->b.data, b_step, complex_factor(job, true), job->c.data, c_step);
  else
    st_blas.cblas_dgemv(ROW_MAJOR, a.form, lines, length, 1, job->a.data, a.pitch, job->b.data,
                        b_step, 1, job->c.data, c_step);
}

static st_matrix transposed(st_matrix matrix) {
  return (st_matrix){matrix.data, matrix.column_step, matrix.row_step};
}

/* Multiplies when the result is one row or column. It clears the result itself, since some versions
   of the BLAS multiply it by 0 instead, which keeps a NaN. */
static void multiply_to_vector(st_multiplication job) {
  if (job.columns > 1)
    job = (st_multiplication){job.dtype,   transposed(job.c), transposed(job.b), transposed(job.a),
                              job.columns, job.rows,          job.depth,         job.accumulates};
  int64_t size = st_itemsize(job.dtype);
  bool is_dense = job.c.row_step == 1;
  if (!job.accumulates && is_dense) memset(job.c.data, 0, (size_t)(job.rows * size));
  for (int64_t row = 0; !job.accumulates && !is_dense && row < job.rows; row++)
    memset(job.c.data + row * job.c.row_step * size, 0, (size_t)size);
  (job.rows == 1 && !st_is_complex(job.dtype) ? multiply_vectors : multiply_by_column)(&job);
}

static void multiply_matrices(const st_multiplication *job) {
  layout a = layout_of(job->a, job->rows, job->depth);
  layout b = layout_of(job->b, job->depth, job->columns);
  int rows = (int)job->rows, columns = (int)job->columns, depth = (int)job->depth;
  int c_pitch = layout_of(job->c, rows, columns).pitch;
  if (job->dtype == ST_FLOAT32)
    st_blas.cblas_sgemm(ROW_MAJOR, a.form, b.form, rows, columns, depth, 1, job->a.data, a.pitch,
                        job->b.data, b.pitch, job->accumulates, job->c.data, c_pitch);
  else if (st_is_complex(job->dtype))
    (job->dtype == ST_COMPLEX64 ? st_blas.cblas_cgemm : st_blas.cblas_zgemm)(
        ROW_MAJOR, a.form, b.form, rows, columns, depth, complex_factor(job, true), job->a.data,
        a.pitch, job->b.data, b.pitch, complex_factor(job, job->accumulates), job->c.data, c_pitch);
  else
    st_blas.cblas_dgemm(ROW_MAJOR, a.form, b.form, rows, columns, depth, 1, job->a.data, a.pitch,
                        job->b.data, b.pitch, job->accumulates, job->c.data, c_pitch);
}

void st_blas_multiply(const st_multiplication *job) {
  st_blas_visit visit = st_blas_enter();
  if (job->depth > 1 && (job->rows == 1 || job->columns == 1))
    multiply_to_vector(*job);
  else
    multiply_matrices(job);
  st_blas_leave(visit);
}
