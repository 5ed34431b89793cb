/* Random numbers on the CPU, by the rules of backend/random_job.h. */
#ifndef ST_CPU_RANDOM_RANDOM_H
#define ST_CPU_RANDOM_RANDOM_H

#include "backend/cpu/runtime/arch.h"
#include "backend/random_job.h"
#include "core/tensor.h"

/* The kernels take counts that are multiples of a group, and at most a block. */
enum { ST_RANDOM_GROUP = 16, ST_RANDOM_BLOCK = 512 };

typedef struct {
  /* Gives the words from position `first` on, which is even. */
  void (*words)(uint64_t *words, st_draw draw, uint64_t first, int64_t count);
  void (*uniform)(double *values, const uint64_t *words, int64_t count, const st_uniform_law *law);
  /* Gives `low` plus the high half of each word's product with `choices`. Returns false if the low
     half of any product is small enough that its word may have to be replaced. */
  bool (*integers)(uint64_t *values, const uint64_t *words, int64_t count, uint64_t low,
                   uint32_t choices);
  /* Applies Box and Muller's transform to each pair of words. */
  void (*normal)(double *values, const uint64_t *words, int64_t count, double mean, double std);
} st_random_kernels;

ST_DECLARE_PER_ARCH(st_random_kernels, st_randoms);

st_status st_cpu_random(st_engine *engine, const st_random_job *job);

#endif
