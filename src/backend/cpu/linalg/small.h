/* Loops for matrices of up to ST_SMALL_ORDER. They work in double precision for every dtype. */
#ifndef ST_CPU_LINALG_SMALL_H
#define ST_CPU_LINALG_SMALL_H

#include "backend/cpu/linalg/determinant.h"
#include "backend/cpu/linalg/problem.h"

/* Does solve or inv, or finds the determinant for det and slogdet. Returns false if the matrix is
   singular to working precision, is not finite, or needs scaling. For solve, `b` may be the result.
 */
bool st_small_eliminate(const st_problem *problem, st_determinant *determinant);

st_routine st_small_cholesky;

/* These take only real matrices, with no side longer than this. */
enum { ST_TINY_ORDER = 4 };
st_routine st_tiny_qr, st_tiny_svd, st_tiny_lstsq, st_tiny_eigh;

/* Does eig or eigvals. Returns false unless the matrix is tiny and real, and needs none of LAPACK's
   care. */
bool st_try_tiny_eig(const st_problem *problem);

/* Does up to `count` matrices along the last axis of the batch, from the problem's own, if
   st_pairs_suit accepts it. It stops before a pair that needs st_eliminate, and returns how many it
   has done. */
bool st_pairs_suit(const st_problem *problem);
int64_t st_eliminate_pairs(const st_problem *problem, int64_t count);

#endif
