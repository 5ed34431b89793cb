/* LAPACK's blocked factorisations, with their loops over blocks of columns taken outside it. The
   engine's threads can then share one matrix, and a host can interrupt between blocks. The blocks
   depend only on the matrix's shape, so the results do not depend on who runs them.

   Matrices here are dense and column-major. Once the problem's team has stopped, these functions
   do nothing, and what they were to write is undefined. */
#ifndef ST_CPU_LINALG_PANELS_H
#define ST_CPU_LINALG_PANELS_H

#include "backend/cpu/linalg/team.h"

/* These three work as getrf, getrs and getri do, but the inverse goes to another matrix. */
void st_factorise_lu(const st_problem *problem, char *lu, int *pivots);
void st_solve_with_lu(const st_problem *problem, const char *form, char *lu, int *pivots,
                      char *sides, int count);
void st_invert_with_lu(const st_problem *problem, char *lu, int *pivots, char *inverse);

st_routine st_blocked_cholesky, st_blocked_qr;

#endif
