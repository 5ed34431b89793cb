/* Stands in for an OpenMP runtime, with the habits of LLVM's. Its first call notes the caller's
   affinity, which gives the default thread count. It confines each thread that calls it to those
   processors, or to the first of them if OMP_PROC_BIND is set. */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

static cpu_set_t processors;
static int default_threads;
static _Thread_local int own_threads;

static void start(void) {
  sched_getaffinity(0, sizeof processors, &processors);
  default_threads = CPU_COUNT(&processors);
  for (int i = CPU_SETSIZE - 1; getenv("OMP_PROC_BIND") && CPU_COUNT(&processors) > 1; i--)
    CPU_CLR(i, &processors);
}

int omp_get_max_threads(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start);
  if (own_threads == 0) {
    own_threads = default_threads;
    sched_setaffinity(0, sizeof processors, &processors);
  }
  return own_threads;
}

void omp_set_num_threads(int count) {
  omp_get_max_threads();
  own_threads = count;
}
