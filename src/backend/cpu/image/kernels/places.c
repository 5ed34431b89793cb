/* Finds where the windows of sampled pixels lie. Places are float64, so that their fractions are as
   good at the far end of a large picture as at its start. */
#include "backend/cpu/image/vision.h"
#include "backend/cpu/packet/packet.h"

typedef double reals __attribute__((vector_size(ST_PACKET_BYTES ? ST_PACKET_BYTES : 8)));
typedef int64_t words __attribute__((vector_size(sizeof(reals))));
#define LANES ((int64_t)(sizeof(reals) / sizeof(double)))
typedef float narrowed __attribute__((vector_size(sizeof(reals) / 2)));

/* Adding this rounds a smaller number to an integer, which the low bits of the sum then hold. */
#define ROUNDER 0x1.8p52

static void project(st_sample_block *block, int64_t count, const st_sample_job *job, int64_t row,
                    int64_t column) {
  const bool is_affine = st_is_affine(job);
  double starts[3], steps[3];
  for (int i = 0; i < 3; i++)
    starts[i] = job->matrix[i][0] * (double)row + job->matrix[i][2], steps[i] = job->matrix[i][1];
  reals columns = {0};
  for (int lane = 0; lane < LANES; lane++) columns[lane] = (double)(column + lane);
  reals next = columns + LANES;
  for (int64_t at = 0; at < count; at += LANES) {
    reals down = starts[0] + columns * steps[0], across = starts[1] + columns * steps[1];
    if (!is_affine) {
      const reals scale = 1 / (starts[2] + columns * steps[2]);
      down *= scale, across *= scale;
    }
    memcpy(block->places[0] + at, &down, sizeof down);
    memcpy(block->places[1] + at, &across, sizeof across);
    /* Two packets take turns, so that no step waits for the addition of the one before. */
    const reals later = columns + 2 * LANES;
    columns = next, next = later;
  }
}

/* This is right within ST_FARTHEST_PLACE of 0, and keeps any other value far from it. */
ST_INLINE reals round_down(reals x) {
#if ST_HAS_ROUNDING
  return st_floor_float64(x);
#else
  const reals nearest = x + ROUNDER - ROUNDER;
  const words is_above = (words)(nearest > x);
  return (reals)((is_above & (words)(nearest - 1)) | (~is_above & (words)nearest));
#endif
}

/* This is for sums that are exact, so that it does not matter whether it rounds the product. */
ST_INLINE reals add_product(reals sum, reals a, reals b) {
#if ST_HAS_FMA
  return st_fma_float64(a, b, sum);
#else
  return sum + a * b;
#endif
}

/* Says which windows are well inside, given their rounded places. Each product is negative outside
   its bounds, and a NaN fails the comparison too. */
ST_INLINE words are_inside(const st_interior *interior, const reals *wholes) {
  const reals down = (wholes[0] - interior->lowest) * (interior->highest[0] - wholes[0]);
  const reals across = (wholes[1] - interior->lowest) * (interior->highest[1] - wholes[1]);
  return (words)(down >= 0) & (words)(across >= 0);
}

ST_INLINE int64_t locate_by(st_sample_block *block, int64_t count, const st_interior *given,
                            int64_t ahead, bool may_stray, int64_t fraction_size) {
  const st_interior interior = *given;
  const double start = ROUNDER - interior.lowest * (interior.steps[0] + interior.steps[1]);
  words stray_counts = {0};
  int64_t at = 0, strays = 0;
  for (; at < count; at += LANES) {
    reals wholes[2], offsets = start - (reals){0};
    for (int axis = 0; axis < 2; axis++) {
      reals places;
      memcpy(&places, block->places[axis] + at, sizeof places);
      wholes[axis] = round_down(fraction_size ? places : places + 0.5);
      offsets = add_product(offsets, wholes[axis], interior.steps[axis] - (reals){0});
      const reals wide = places - wholes[axis];
      const narrowed narrow = __builtin_convertvector(wide, narrowed);
      if (fraction_size == sizeof(float))
        memcpy((float *)block->fractions[axis] + at, &narrow, sizeof narrow);
      else if (fraction_size)
        memcpy((double *)block->fractions[axis] + at, &wide, sizeof wide);
    }
    words bytes = (words)offsets - (words)(ROUNDER - (reals){0});
    if (may_stray) {
      const words is_inside = are_inside(&interior, wholes);
      bytes &= is_inside, stray_counts += is_inside + 1;
    }
    memcpy(block->offsets + at, &bytes, sizeof bytes);
    for (int lane = 0; ahead && lane < LANES; lane += 4)
      st_prefetch(interior.pixels, bytes[lane] + ahead);
  }
  /* A packet of float32 has twice these lanes. */
  if (at < ST_SAMPLE_BLOCK) memset(block->offsets + at, 0, sizeof(words));
  for (int lane = 0; lane < LANES; lane++) strays += stray_counts[lane];
  return strays;
}

/* The places of an affine warp go one way, so they are all inside if those at both ends are. */
ST_INLINE bool ends_are_inside(const st_sample_block *block, int64_t count,
                               const st_interior *interior) {
  for (int end = 0; end < 2; end++) {
    const int64_t at = end * (st_round_up(count, LANES) - 1);
    reals wholes[2];
    for (int axis = 0; axis < 2; axis++)
      wholes[axis] = round_down(block->places[axis][at] + interior->shift - (reals){0});
    if (!are_inside(interior, wholes)[0]) return false;
  }
  return true;
}

static int64_t locate(st_sample_block *block, int64_t count, const st_interior *interior,
                      int64_t ahead) {
  const int64_t size = interior->fraction_size;
  if (size == sizeof(double) || !interior->is_affine || !ends_are_inside(block, count, interior))
    return locate_by(block, count, interior, ahead, true, size);
  return size ? locate_by(block, count, interior, ahead, false, sizeof(float))
              : locate_by(block, count, interior, ahead, false, 0);
}

const st_place_kernels ST_ARCH_NAME(st_places) = {project, locate};
