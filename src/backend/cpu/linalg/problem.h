/* One matrix of a job, and the routines that work on one. */
#ifndef ST_CPU_LINALG_PROBLEM_H
#define ST_CPU_LINALG_PROBLEM_H

#include "backend/backend.h"
#include "backend/cpu/linalg/matrix.h"
#include "backend/linalg_job.h"

/* Matrices up to this order have loops of our own, since a call of LAPACK costs more than they do.
 */
enum { ST_SMALL_ORDER = 8 };

/* One of the arrays that LAPACK works in. A length of -1 asks it how long the array should be. */
typedef struct {
  void *data;
  int length;
} st_work_array;

/* Says who runs the blocks of a matrix: one worker, or if that is NULL, the engine's threads. */
typedef struct {
  st_engine *engine;
  const st_worker *worker;
  st_status status; /* The team has stopped if this is not ST_OK. */
} st_team;

typedef struct {
  const st_linalg_job *job;
  st_team *team;
  st_dtype dtype;
  int rows, columns, sides; /* `a` is rows x columns, and `b` is rows x sides */
  st_matrix a, b;
  char *results[ST_MOST_LINALG_RESULTS];

  /* A routine that uses LAPACK first runs as a query, in which it reads and writes no matrix. That
     finds how much it takes from `space`, and the lengths of its work arrays. */
  bool is_query;
  char *space;
  int64_t taken;
  st_work_array work, real_work, integer_work;
  const char *factorised; /* the matrix whose LU factors are still in `space`, or NULL */
} st_problem;

typedef st_matrix_fault st_routine(st_problem *problem);

static inline bool st_is_determinant(st_linalg_task task) {
  return task == ST_LINALG_DET || task == ST_LINALG_SLOGDET;
}

/* Gives room for `count` items. Each run of a routine gets the same addresses. */
static inline void *st_take_space(st_problem *problem, int64_t count, int64_t item_bytes) {
  char *room = problem->space + (problem->is_query ? 0 : problem->taken);
  problem->taken += st_round_up(count * item_bytes, ST_CACHE_LINE);
  return room;
}

static inline void *st_take_elements(st_problem *problem, int64_t rows, int64_t columns) {
  return st_take_space(problem, rows * columns, st_itemsize(problem->dtype));
}

/* This does solve, inv, det and slogdet. It needs LAPACK only above ST_SMALL_ORDER. */
st_routine st_eliminate;

st_routine st_lapack_qr, st_lapack_svd, st_lapack_eigh, st_lapack_eig, st_lapack_lstsq;

#endif
