/* The routines of LAPACK and the BLAS that OpenBLAS exports, by their Fortran symbols. Every
   argument goes by address, and the length of each character argument follows at the end. */
#ifndef ST_CPU_LINALG_LAPACK_H
#define ST_CPU_LINALG_LAPACK_H

#include "core/dtype.h"

typedef const int *st_int_in;
typedef const char *st_letter;

/* An array of four holds a routine's s, d, c and z forms, by st_lapack_form. An array of two holds
   the single and the double one, by st_lapack_precision. */
typedef struct {
  void (*getrf[4])(st_int_in, st_int_in, void *, st_int_in, int *, int *);
  void (*getrs[4])(st_letter, st_int_in, st_int_in, void *, st_int_in, int *, void *, st_int_in,
                   int *, size_t);
  void (*laswp[4])(st_int_in, void *, st_int_in, st_int_in, st_int_in, int *, st_int_in);
  void (*swap[4])(st_int_in, void *, st_int_in, void *, st_int_in);
  void (*trsm[4])(st_letter, st_letter, st_letter, st_letter, st_int_in, st_int_in, const void *,
                  void *, st_int_in, void *, st_int_in, size_t, size_t, size_t, size_t);
  void (*gemm[4])(st_letter, st_letter, st_int_in, st_int_in, st_int_in, const void *, void *,
                  st_int_in, void *, st_int_in, const void *, void *, st_int_in, size_t, size_t);
  void (*herk[4])(st_letter, st_letter, st_int_in, st_int_in, const void *, void *, st_int_in,
                  const void *, void *, st_int_in, size_t, size_t);
  void (*potrf[4])(st_letter, st_int_in, void *, st_int_in, int *, size_t);
  void (*geqrf[4])(st_int_in, st_int_in, void *, st_int_in, void *, void *, st_int_in, int *);
  void (*orgqr[4])(st_int_in, st_int_in, st_int_in, void *, st_int_in, void *, void *, st_int_in,
                   int *);
  void (*geqrt[4])(st_int_in, st_int_in, st_int_in, void *, st_int_in, void *, st_int_in, void *,
                   int *);
  void (*larfb[4])(st_letter, st_letter, st_letter, st_letter, st_int_in, st_int_in, st_int_in,
                   void *, st_int_in, void *, st_int_in, void *, st_int_in, void *, st_int_in,
                   size_t, size_t, size_t, size_t);
  void (*lacgv[2])(st_int_in, void *, st_int_in);
  void (*gesdd[2])(st_letter, st_int_in, st_int_in, void *, st_int_in, void *, void *, st_int_in,
                   void *, st_int_in, void *, st_int_in, int *, int *, size_t);
  void (*complex_gesdd[2])(st_letter, st_int_in, st_int_in, void *, st_int_in, void *, void *,
                           st_int_in, void *, st_int_in, void *, st_int_in, void *, int *, int *,
                           size_t);
  void (*syevd[2])(st_letter, st_letter, st_int_in, void *, st_int_in, void *, void *, st_int_in,
                   int *, st_int_in, int *, size_t, size_t);
  void (*heevd[2])(st_letter, st_letter, st_int_in, void *, st_int_in, void *, void *, st_int_in,
                   void *, st_int_in, int *, st_int_in, int *, size_t, size_t);
  void (*geev[2])(st_letter, st_letter, st_int_in, void *, st_int_in, void *, void *, void *,
                  st_int_in, void *, st_int_in, void *, st_int_in, int *, size_t, size_t);
  void (*complex_geev[2])(st_letter, st_letter, st_int_in, void *, st_int_in, void *, void *,
                          st_int_in, void *, st_int_in, void *, st_int_in, void *, int *, size_t,
                          size_t);
  void (*gelsd[2])(st_int_in, st_int_in, st_int_in, void *, st_int_in, void *, st_int_in, void *,
                   const void *, int *, void *, st_int_in, int *, int *);
  void (*complex_gelsd[2])(st_int_in, st_int_in, st_int_in, void *, st_int_in, void *, st_int_in,
                           void *, const void *, int *, void *, st_int_in, void *, int *, int *);
  void (*gels[4])(st_letter, st_int_in, st_int_in, st_int_in, void *, st_int_in, void *, st_int_in,
                  void *, st_int_in, int *, size_t);
  void (*trtri[4])(st_letter, st_letter, st_int_in, void *, st_int_in, int *, size_t, size_t);
  void (*gebrd[2])(st_int_in, st_int_in, void *, st_int_in, void *, void *, void *, void *, void *,
                   st_int_in, int *);
  void (*bdsdc[2])(st_letter, st_letter, st_int_in, void *, void *, void *, st_int_in, void *,
                   st_int_in, void *, int *, void *, int *, int *, size_t, size_t);
  void (*ormbr[2])(st_letter, st_letter, st_letter, st_int_in, st_int_in, st_int_in, void *,
                   st_int_in, void *, void *, st_int_in, void *, st_int_in, int *, size_t, size_t,
                   size_t);
} st_lapack_functions;

/* LAPACK bidiagonalises by blocks as wide as its work array allows, up to 32. Half of that work
   is products with vectors, which wider blocks only add to, so narrow ones are quicker. */
enum { ST_BIDIAGONAL_BLOCK = 8 };

extern st_lapack_functions st_lapack;

static inline int st_lapack_precision(st_dtype dtype) {
  return st_part_dtype(dtype) == ST_FLOAT64;
}

static inline int st_lapack_form(st_dtype dtype) {
  return 2 * st_is_complex(dtype) + st_lapack_precision(dtype);
}

/* Fills st_lapack. Any call but a query of workspace must then come from a task of st_run_products,
   between st_blas_enter and st_blas_leave. */
st_status st_lapack_open(st_engine *engine);

#endif
