/* The steps of LAPACK's gesdd for a large real matrix that is about square, taken one by one. Two
   threads can then finish the two sets of vectors, and a host can interrupt between steps. */
#ifndef ST_CPU_LINALG_BIDIAGONAL_H
#define ST_CPU_LINALG_BIDIAGONAL_H

#include "backend/cpu/linalg/problem.h"

/* LAPACK takes QR factors first of a matrix that is further from square. */
bool st_bidiagonal_suits(const st_problem *problem);

st_routine st_bidiagonal_svd;

#endif
