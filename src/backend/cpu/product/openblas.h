/* The process has one OpenBLAS, which st_run_products loads. */
#ifndef ST_CPU_PRODUCT_OPENBLAS_H
#define ST_CPU_PRODUCT_OPENBLAS_H

#include "core/library.h"

/* Fedora gives the usual name to its serial build, and Alpine uses another version number. */
#define ST_BLAS_FILES \
  "libopenblasp.so.0", "libopenblas.so.0", "libopenblaso.so.0", "libopenblas.so.3", "libopenblas.so"

/* The parts of CBLAS that are used are declared here, so that the build needs no header for it. */
enum { ROW_MAJOR = 101, AS_IT_IS = 111, TRANSPOSED = 112, UPPER = 121 };

/* Lengths are long, which serves builds with 32-bit and 64-bit integers alike: on Linux an int
   argument takes a whole register or stack slot too. */
#define ST_DECLARE_BLAS(letter, real)                                                           \
  void cblas_##letter##gemm(int, int, int, long, long, long, real, const void *, long,          \
                            const void *, long, real, void *, long);                            \
  void cblas_##letter##gemv(int, int, long, long, real, const void *, long, const void *, long, \
                            real, void *, long);                                                \
  real cblas_##letter##dot(long, const void *, long, const void *, long)

/* The complex routines take their factors by address. */
#define ST_DECLARE_COMPLEX_BLAS(letter)                                                           \
  void cblas_##letter##gemm(int, int, int, long, long, long, const void *, const void *, long,    \
                            const void *, long, const void *, void *, long);                      \
  void cblas_##letter##gemv(int, int, long, long, const void *, const void *, long, const void *, \
                            long, const void *, void *, long)

ST_DECLARE_COMPLEX_BLAS(c);
ST_DECLARE_COMPLEX_BLAS(z);
ST_DECLARE_BLAS(s, float);
ST_DECLARE_BLAS(d, double);
void cblas_dsyrk(int, int, int, long, long, double, const double *, long, double, double *, long);
int openblas_get_parallel(void);
int openblas_get_num_threads(void);
void openblas_set_num_threads(int);

#define ST_BLAS_FUNCTIONS(X)  \
  X(cblas_sgemm)              \
  X(cblas_dgemm)              \
  X(cblas_sgemv)              \
  X(cblas_dgemv)              \
  X(cblas_cgemm)              \
  X(cblas_zgemm)              \
  X(cblas_cgemv)              \
  X(cblas_zgemv)              \
  X(cblas_sdot)               \
  X(cblas_ddot)               \
  X(cblas_dsyrk)              \
  X(openblas_get_parallel)    \
  X(openblas_get_num_threads) \
  X(openblas_set_num_threads)

typedef struct {
  ST_BLAS_FUNCTIONS(ST_LIBRARY_POINTER)
} st_blas_functions;

extern st_blas_functions st_blas;

/* Loads OpenBLAS, unless it is loaded already. */
st_status st_blas_open(st_engine *engine);

/* Records what st_blas_enter took or changed, for st_blas_leave to restore. */
typedef struct {
  bool has_permit;
  int own_threads;
} st_blas_visit;

/* A task calls these before and after it uses st_blas. Entering waits until OpenBLAS has a buffer
   for another caller. */
st_blas_visit st_blas_enter(void);
void st_blas_leave(st_blas_visit visit);

#endif
