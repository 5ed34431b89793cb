/* Counter-based random numbers. Every value is a function of the seed, the number of the draw and
   its own position, so none depends on threads. These values are promised for every release. */
#ifndef ST_CPU_RANDOM_H
#define ST_CPU_RANDOM_H

#include "core/tensor.h"
#include "cpu/arch.h"

/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11) with the seed as its key. The low half of the
   counter numbers the blocks, and the high half is `draw`. A block is two words of 64 bits. */
typedef struct {
  uint64_t seed, draw;
} st_draw;

/* Counts are multiples of this. */
enum { ST_RANDOM_GROUP = 8 };

typedef struct {
  double low, span;   /* low + span * u, for u in [0, 1) with `bits` bits, */
  double least, most; /* kept within these */
  int bits;
} st_uniform_law;

typedef struct {
  /* `first` is even. */
  void (*words)(uint64_t *words, st_draw draw, uint64_t first, int64_t count);
  void (*uniform)(double *values, const uint64_t *words, int64_t count, const st_uniform_law *law);
  /* Box and Muller's transform of each pair of words. */
  void (*normal)(double *values, const uint64_t *words, int64_t count, double mean, double std);
} st_random_kernels;

ST_DECLARE_PER_ARCH(st_random_kernels, st_randoms);

/* Each fills a dense tensor that is not empty. */
st_status st_cpu_uniform(st_engine *engine, st_draw draw, const st_uniform_law *law,
                         const st_tensor *result);
st_status st_cpu_normal(st_engine *engine, st_draw draw, double mean, double std,
                        const st_tensor *result);

/* `low` and the `span` integers after it. */
st_status st_cpu_integers(st_engine *engine, st_draw draw, uint64_t low, uint64_t span,
                          const st_tensor *result);
st_status st_cpu_permutation(st_engine *engine, st_draw draw, const st_tensor *result);

#endif
