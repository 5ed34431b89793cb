/* The two moves that a back end makes where the data lies. ops/copy/inplace_transpose.c builds
   every transpose in place from them and from the strided copy. Distances are in bytes. */
#ifndef ST_BACKEND_INPLACE_JOB_H
#define ST_BACKEND_INPLACE_JOB_H

#include "core/storage.h"

/* Scratch may take one part in this many of a matrix, or else ST_LEAST_SCRATCH bytes. */
enum { ST_SCRATCH_SHARE = 22, ST_LEAST_SCRATCH = 48 << 10 };

static inline int64_t st_scratch_allowance(int64_t matrix_bytes) {
  return st_max(matrix_bytes / ST_SCRATCH_SHARE, ST_LEAST_SCRATCH);
}

/* `count` squares of `side` x `side` elements, `step` apart, each to be transposed. */
typedef struct {
  st_storage *storage;
  int64_t offset, itemsize;
  int64_t side, pitch;
  int64_t count, step;
} st_squares;

/* A `rows` x `columns` matrix of segments, to be transposed. The segments fill numbered slots,
   which have a gap after every `slots_per_run`. The three counts are 2 or more, and there are fewer
   than 2^31 slots.

   Segments move along the cycles of that permutation. So that long cycles can be shared out with no
   plan and no marks, one slot in each whole group of ST_CUT_SPACING is a cut, and is first copied
   to `saved`. A chain of moves then runs from each cut to the next one on its cycle. A cycle that
   has no cut is short, and is turned by its lowest slot. */
typedef struct {
  st_storage *storage;
  int64_t offset, segment_bytes;
  int64_t rows, columns;
  int64_t slots_per_run, gap;
  st_storage *saved; /* with room for a segment per cut */
} st_segments;

enum { ST_CUT_SPACING = 32 };
_Static_assert((int)ST_CUT_SPACING >= (int)ST_SCRATCH_SHARE, "the cuts must fit in the scratch");

static inline int64_t st_slot_count(const st_segments *segments) {
  return segments->rows * segments->columns;
}

static inline int64_t st_cut_count(const st_segments *segments) {
  return st_slot_count(segments) / ST_CUT_SPACING;
}

/* The top 64 bits of its product with a slot's number are that number over `divisor`, exactly. */
static inline uint64_t st_slot_reciprocal(int64_t divisor) {
  return UINT64_MAX / (uint64_t)divisor + 1;
}

#endif
