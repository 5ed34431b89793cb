/* The two moves that a back end makes in place. ops/copy/inplace_transpose.c builds every in-place
   transpose from them and from the strided copy. Distances are in bytes. */
#ifndef ST_BACKEND_INPLACE_JOB_H
#define ST_BACKEND_INPLACE_JOB_H

#include "core/storage.h"

/* Scratch may take 1 / ST_SCRATCH_SHARE of a matrix's bytes, or ST_LEAST_SCRATCH bytes if that is
   more. */
enum { ST_SCRATCH_SHARE = 22, ST_LEAST_SCRATCH = 48 << 10 };

static inline int64_t st_scratch_allowance(int64_t matrix_bytes) {
  return st_max(matrix_bytes / ST_SCRATCH_SHARE, ST_LEAST_SCRATCH);
}

/* This job transposes each of `count` squares of `side` x `side` elements, which are `step`
   apart. */
typedef struct {
  st_storage *storage;
  int64_t offset, itemsize;
  int64_t side, pitch;
  int64_t count, step;
} st_squares;

/* This job transposes a `rows` x `columns` matrix of segments. The segments fill numbered slots,
   which have a gap after every `slots_per_run`. The three counts are 2 or more, and there are fewer
   than 2^31 slots. A back end that has `transposes_layers` also takes rows x `layers` x columns
   segments, and swaps the first axis with the last. Its `rows` and `columns` then differ.

   Segments move along the cycles of that permutation. One slot in each whole group of
   ST_CUT_SPACING is a cut, which is first copied to `saved`. A path of moves then runs from each
   cut to the next one on its cycle. Threads can so share a long cycle, with no list of cycles and
   no marks on the slots. A cycle that has no cut is short, and is rotated from its lowest slot. */
typedef struct {
  st_storage *storage;
  int64_t offset, segment_bytes;
  int64_t rows, layers, columns; /* a plain matrix has one layer */
  int64_t slots_per_run, gap;
  st_storage *saved; /* with room for a segment per cut */
} st_segments;

enum { ST_CUT_SPACING = 32 };
_Static_assert((int)ST_CUT_SPACING >= (int)ST_SCRATCH_SHARE, "the cuts must fit in the scratch");

static inline int64_t st_slot_count(const st_segments *segments) {
  return segments->rows * segments->layers * segments->columns;
}

static inline int64_t st_cut_count(const st_segments *segments) {
  return st_slot_count(segments) / ST_CUT_SPACING;
}

/* Returns a number whose 128-bit product with a slot's number has slot / divisor, exactly, in its
   top 64 bits. */
static inline uint64_t st_slot_reciprocal(int64_t divisor) {
  return UINT64_MAX / (uint64_t)divisor + 1;
}

#endif
