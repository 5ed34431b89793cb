/* Counter-based random numbers. Every value is a function of the seed, the number of the draw and
   its own position, so none depends on threads. These values are promised for every release. */
#ifndef ST_BACKEND_RANDOM_JOB_H
#define ST_BACKEND_RANDOM_JOB_H

#include "core/tensor.h"

/* A draw is a sequence of blocks from Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11), with the
   seed as its key. The low half of the counter numbers the blocks, and the high half is `draw`. A
   block is two words of 64 bits. */
typedef struct {
  uint64_t seed, draw;
} st_draw;

typedef struct {
  double low, span;   /* A value is low + span * u, where u is in [0, 1) and has `bits` bits. */
  double least, most; /* It is then clamped between these. */
  int bits;
} st_uniform_law;

typedef enum { ST_UNIFORM, ST_NORMAL, ST_INTEGERS, ST_PERMUTATION } st_law;

/* Fills the dense `result`. Normal values are computed in the back end's own precision, so their
   last bits may differ between devices. */
typedef struct {
  st_law law;
  st_draw draw;
  union {
    st_uniform_law uniform;
    struct {
      double mean, std;
    } normal;
    struct {
      uint64_t low, span; /* `low` and the `span` integers after it */
    } integers;
  };
  const st_tensor *result;
} st_random_job;

#endif
