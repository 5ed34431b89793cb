/* Counter-based random numbers. Every value is a function of the seed, the number of the draw and
   its own position, so none depends on threads. These values are promised for every release. */
#ifndef ST_BACKEND_RANDOM_JOB_H
#define ST_BACKEND_RANDOM_JOB_H

#include "core/base.h"

/* Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11) with the seed as its key. The low half of the
   counter numbers the blocks, and the high half is `draw`. A block is two words of 64 bits. */
typedef struct {
  uint64_t seed, draw;
} st_draw;

typedef struct {
  double low, span;   /* low + span * u, for u in [0, 1) with `bits` bits, */
  double least, most; /* kept within these */
  int bits;
} st_uniform_law;

#endif
