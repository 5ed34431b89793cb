/* Stands in for each kind of OpenBLAS, and aborts when it is used in a way that the kind forbids.
   OPENBLAS_KIND is "serial", "pthreads" or "openmp". It multiplies dense float64 matrices only. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_kind(const char *name) {
  const char *kind = getenv("OPENBLAS_KIND");
  return kind && strcmp(kind, name) == 0;
}

/* A test may set this, to stop a thread while it prepares the library or multiplies. */
void (*stand_in_hook)(const char *function);

int openblas_get_parallel(void) {
  if (stand_in_hook) stand_in_hook(__func__);
  return is_kind("openmp") ? 2 : is_kind("pthreads");
}

static atomic_int process_threads = 4;

#ifdef NEEDS_RUNTIME
int omp_get_max_threads(void);
void omp_set_num_threads(int count);

/* Like the real library, it calls its OpenMP runtime as it loads. */
__attribute__((constructor)) static void start_runtime(void) {
  omp_get_max_threads();
}
#else
static _Thread_local int own_threads = 4;

int omp_get_max_threads(void) {
  return own_threads;
}

void omp_set_num_threads(int count) {
  own_threads = count;
}

__attribute__((destructor)) static void check_count_is_back(void) {
  if (own_threads != 4 || process_threads != 4) abort();
}
#endif

int openblas_get_num_threads(void) {
  return is_kind("pthreads") ? process_threads : omp_get_max_threads();
}

void openblas_set_num_threads(int count) {
  if (is_kind("pthreads"))
    process_threads = count;
  else
    omp_set_num_threads(count);
}

void cblas_dgemm(int order, int a_form, int b_form, int rows, int columns, int depth, double scale,
                 const double *a, int a_pitch, const double *b, int b_pitch, double kept, double *c,
                 int c_pitch) {
  static atomic_int callers;
  (void)order, (void)a_form, (void)b_form, (void)scale;
  if (stand_in_hook) stand_in_hook(__func__);
  if (++callers > (is_kind("serial") ? 1 : 50)) abort();
  if (omp_get_max_threads() > 1 && is_kind("openmp")) abort();
  usleep(is_kind("pthreads") ? 100000 : 2000); /* so that callers meet, even on one processor */
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) {
      double sum = kept == 0 ? 0 : c[i * c_pitch + j];
      for (int k = 0; k < depth; k++) sum += a[i * a_pitch + k] * b[k * b_pitch + j];
      c[i * c_pitch + j] = sum;
    }
  callers--;
}

#define UNUSED(name) \
  void name(void) {  \
    abort();         \
  }
UNUSED(cblas_sgemm)
UNUSED(cblas_sgemv)
UNUSED(cblas_dgemv)
UNUSED(cblas_cgemm)
UNUSED(cblas_zgemm)
UNUSED(cblas_cgemv)
UNUSED(cblas_zgemv)
UNUSED(cblas_sdot)
UNUSED(cblas_ddot)

void cblas_dsyrk(void) {}
