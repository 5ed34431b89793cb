/* Matrix products. */
#ifndef ST_CPU_PRODUCT_PRODUCT_H
#define ST_CPU_PRODUCT_PRODUCT_H

#include "backend/cpu/runtime/arch.h"
#include "backend/product_job.h"
#include "core/parallel.h"
#include "core/tensor.h"

/* Steps are in elements. */
typedef struct {
  char *data;
  int64_t row_step, column_step;
} st_matrix;

/* Describes c = a * b, or c += a * b, where a is rows x depth and b is depth x columns. No matrix
   is empty, and c has dense rows. */
typedef struct {
  st_dtype dtype; /* one that st_product_dtype gives */
  st_matrix c, a, b;
  int64_t rows, columns, depth;
  bool accumulates;
} st_multiplication;

/* Holds the plain kernel of each dtype. These kernels accept any steps. */
typedef struct {
  void (*of[ST_DTYPE_COUNT])(const st_multiplication *job);
} st_product_kernels;

ST_DECLARE_PER_ARCH(st_product_kernels, st_products);

/* Returns true if the BLAS can read a matrix with no copy. */
bool st_blas_takes(st_matrix matrix, int64_t rows, int64_t columns);

/* Multiplies floats or complex values with the BLAS. It must be able to read all three matrices,
   and no length may be above INT_MAX. */
void st_blas_multiply(const st_multiplication *job);

/* Works as st_parallel does, for tasks that call st_multiply on `dtype`. If that is inexact, it
   first loads the BLAS. */
st_status st_run_products(st_engine *engine, st_dtype dtype, const st_work *work);

/* The BLAS has buffers for only so many callers at once. */
enum { ST_MOST_PRODUCT_WORKERS = 32 };

/* Computes one product on the calling worker, in pieces between which the worker can be stopped. */
void st_multiply(st_arch arch, const st_worker *worker, const st_multiplication *job);

bool st_cpu_matmul_suits(const st_matmul_job *job);
st_status st_cpu_matmul(st_engine *engine, const st_matmul_job *job);
st_status st_cpu_convolve(st_engine *engine, const st_convolution_job *job, bool *lacks_bias);

#endif
