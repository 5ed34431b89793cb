/* Random numbers on the CPU, by the rules of backend/random_job.h. */
#ifndef ST_CPU_RANDOM_RANDOM_H
#define ST_CPU_RANDOM_RANDOM_H

#include "backend/cpu/runtime/arch.h"
#include "backend/random_job.h"
#include "core/tensor.h"

/* Counts are multiples of this. */
enum { ST_RANDOM_GROUP = 8 };

typedef struct {
  /* `first` is even. */
  void (*words)(uint64_t *words, st_draw draw, uint64_t first, int64_t count);
  void (*uniform)(double *values, const uint64_t *words, int64_t count, const st_uniform_law *law);
  /* Box and Muller's transform of each pair of words. */
  void (*normal)(double *values, const uint64_t *words, int64_t count, double mean, double std);
} st_random_kernels;

ST_DECLARE_PER_ARCH(st_random_kernels, st_randoms);

st_status st_cpu_random(st_engine *engine, const st_random_job *job);

#endif
