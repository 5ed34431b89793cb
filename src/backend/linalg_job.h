/* The job of factorising a batch of matrices, and of what follows from the factors. */
#ifndef ST_BACKEND_LINALG_JOB_H
#define ST_BACKEND_LINALG_JOB_H

#include "core/tensor.h"

/* Each is named for its function in st.linalg, and has the results of that function. */
typedef enum {
  ST_LINALG_SOLVE,
  ST_LINALG_INV,
  ST_LINALG_DET,
  ST_LINALG_SLOGDET,
  ST_LINALG_CHOLESKY,
  ST_LINALG_QR,
  ST_LINALG_SVD,
  ST_LINALG_SVDVALS,
  ST_LINALG_EIGH,
  ST_LINALG_EIGVALSH,
  ST_LINALG_EIG,
  ST_LINALG_EIGVALS,
  ST_LINALG_LSTSQ,
} st_linalg_task;

/* Says why a matrix has no answer. */
typedef enum {
  ST_MATRIX_OK,
  ST_MATRIX_NOT_FINITE,
  ST_MATRIX_SIDE_NOT_FINITE,
  ST_MATRIX_SINGULAR,
  ST_MATRIX_NOT_POSITIVE,
  ST_MATRIX_NO_CONVERGENCE,
} st_matrix_fault;

enum { ST_MOST_LINALG_RESULTS = 3 };

/* `a` and `b` have the same batch axes and the same dtype, which is inexact and of 32 bits or more.
   Neither is a chained view. Their matrices may be empty, but some result is not. */
struct st_linalg_job {
  st_linalg_task task;
  const st_tensor *a;
  const st_tensor *b; /* the right-hand sides, in columns, or NULL */
  bool is_upper;      /* for cholesky */
  bool is_full;       /* whether the orthogonal factors of qr and svd are square */
  double rtol;        /* for lstsq */
  int result_count;
  const st_tensor *results[ST_MOST_LINALG_RESULTS]; /* dense, and apart from the operands */

  /* The primitive sets these for the first matrix, in row-major order, that has no answer. */
  st_matrix_fault fault;
  int64_t fault_place;
};

#endif
