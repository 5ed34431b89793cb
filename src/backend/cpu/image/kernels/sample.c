/* The steps of sampling that work on packets. Places are float64, so that their fractions are as
   good at the far end of a large picture as at its start. */
#include "backend/cpu/image/kernels/pixel_lanes.h"
#include "backend/cpu/image/vision.h"

#define TEMPLATE "backend/cpu/image/kernels/sample_typed.h"
#include "backend/cpu/image/kernels/each_pixel.h"

typedef float narrowed __attribute__((vector_size(sizeof(REALS) / 2)));

/* Adding this rounds a smaller number to an integer, which the low bits of the sum then hold. */
#define ROUNDER 0x1.8p52

static void project(st_sample_block *block, int64_t count, const st_sample_job *job, int64_t row,
                    int64_t column) {
  const bool is_affine = st_is_affine(job);
  double starts[3], steps[3];
  for (int i = 0; i < 3; i++)
    starts[i] = job->matrix[i][0] * (double)row + job->matrix[i][2], steps[i] = job->matrix[i][1];
  REALS columns = {0};
  for (int lane = 0; lane < LANES; lane++) columns[lane] = (double)(column + lane);
  REALS next = columns + LANES;
  for (int64_t at = 0; at < count; at += LANES) {
    REALS down = starts[0] + columns * steps[0], across = starts[1] + columns * steps[1];
    if (!is_affine) {
      const REALS scale = 1 / (starts[2] + columns * steps[2]);
      down *= scale, across *= scale;
    }
    memcpy(block->places[0] + at, &down, sizeof down);
    memcpy(block->places[1] + at, &across, sizeof across);
    /* Two packets take turns, so that no step waits for the addition of the one before. */
    const REALS later = columns + 2 * LANES;
    columns = next, next = later;
  }
}

/* This is right within ST_FARTHEST_PLACE of 0, and keeps any other value far from it. */
ST_INLINE REALS round_down(REALS x) {
#if ST_HAS_ROUNDING
  return st_floor_float64(x);
#else
  const REALS nearest = x + ROUNDER - ROUNDER;
  return SELECT(nearest > x, nearest - 1, nearest);
#endif
}

/* This is for sums that are exact, so that it does not matter whether it rounds the product. */
ST_INLINE REALS add_product(REALS sum, REALS a, REALS b) {
#if ST_HAS_FMA
  return st_fma_float64(a, b, sum);
#else
  return sum + a * b;
#endif
}

/* Says which windows are well inside, given their rounded places. Each product is negative outside
   its bounds, and a NaN fails the comparison too. */
ST_INLINE WORDS are_inside(const st_interior *interior, const REALS *wholes) {
  const REALS down = (wholes[0] - interior->lowest) * (interior->highest[0] - wholes[0]);
  const REALS across = (wholes[1] - interior->lowest) * (interior->highest[1] - wholes[1]);
  return (WORDS)(down >= 0) & (WORDS)(across >= 0);
}

ST_INLINE int64_t locate_by(st_sample_block *block, int64_t count, const st_interior *given,
                            int64_t ahead, bool may_stray, int64_t fraction_size) {
  const st_interior interior = *given;
  const double start = ROUNDER - interior.lowest * (interior.steps[0] + interior.steps[1]);
  WORDS stray_counts = {0};
  int64_t at = 0, strays = 0;
  for (; at < count; at += LANES) {
    REALS wholes[2], offsets = start - (REALS){0};
    for (int axis = 0; axis < 2; axis++) {
      REALS places;
      memcpy(&places, block->places[axis] + at, sizeof places);
      wholes[axis] = round_down(fraction_size ? places : places + 0.5);
      offsets = add_product(offsets, wholes[axis], interior.steps[axis] - (REALS){0});
      const REALS wide = places - wholes[axis];
      const narrowed narrow = __builtin_convertvector(wide, narrowed);
      if (fraction_size == sizeof(float))
        memcpy((float *)block->fractions[axis] + at, &narrow, sizeof narrow);
      else if (fraction_size)
        memcpy((double *)block->fractions[axis] + at, &wide, sizeof wide);
    }
    WORDS bytes = (WORDS)offsets - (WORDS)(ROUNDER - (REALS){0});
    if (may_stray) {
      const WORDS is_inside = are_inside(&interior, wholes);
      bytes &= is_inside, stray_counts += is_inside + 1;
    }
    memcpy(block->offsets + at, &bytes, sizeof bytes);
    st_prefetch(interior.pixels, bytes[0] + ahead);
  }
  /* A packet of float32 has twice these lanes. */
  if (at < ST_SAMPLE_BLOCK) memset(block->offsets + at, 0, sizeof(WORDS));
  for (int lane = 0; lane < LANES; lane++) strays += stray_counts[lane];
  return strays;
}

/* The places of an affine warp go one way, so they are all inside if those at both ends are. */
ST_INLINE bool ends_are_inside(const st_sample_block *block, int64_t count,
                               const st_interior *interior) {
  for (int end = 0; end < 2; end++) {
    const int64_t at = end * (st_round_up(count, LANES) - 1);
    REALS wholes[2];
    for (int axis = 0; axis < 2; axis++)
      wholes[axis] = round_down(block->places[axis][at] + interior->shift - (REALS){0});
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

#if ST_PACKET_BYTES
typedef st_raw __attribute__((may_alias)) plane_packet;

/* Loads two words from each of a packet's worth of offsets. */
ST_INLINE void load_pairs(st_raw *packets, const char *from, const int64_t *offsets) {
  st_raw pairs[2];
  for (int k = 0; k < 2; k++) {
    WORDS lanes = {0};
    for (int64_t lane = 0, pair; lane < LANES; lane++) {
      memcpy(&pair, from + offsets[lane / 2 * 4 + 2 * k + lane % 2], sizeof pair);
      lanes[lane] = pair;
    }
    pairs[k] = (st_raw)lanes;
  }
  const st_raw even = st_zip_low(pairs[0], pairs[1], 4), odd = st_zip_high(pairs[0], pairs[1], 4);
  packets[0] = st_zip_low(even, odd, 4), packets[1] = st_zip_high(even, odd, 4);
}

/* Takes `width` words at a time. The last of them step back to end with the window. */
ST_INLINE void gather_by(char (*planes)[ST_PLANE_BYTES], const char *from, const int64_t *offsets,
                         int64_t count, int64_t words, int width) {
  for (int64_t next = 0; next < words; next += width) {
    const int64_t word = st_min(next, words - width);
    const char *start = from + 4 * word;
    for (int64_t at = 0; at < count; at += 4 * QUADS) {
      st_raw packets[4];
      if (width == 2) {
        load_pairs(packets, start, offsets + at);
      } else {
        for (int64_t k = 0; k < 4; k++)
          packets[k] = st_load_halves(start + offsets[at + k],
                                      offsets[at + k + 4 * (QUADS - 1)] - offsets[at + k]);
        transpose_quads(packets);
      }
      /* The planes are aligned. A memcpy here would go through the stack, in halves. */
      for (int k = 0; k < width; k++) *(plane_packet *)(planes[word + k] + 4 * at) = packets[k];
    }
  }
}

static void gather(char (*planes)[ST_PLANE_BYTES], const char *from, const int64_t *offsets,
                   int64_t count, int64_t words) {
  if (words < 4)
    gather_by(planes, from, offsets, count, words, 2);
  else
    gather_by(planes, from, offsets, count, words, 4);
}
#else
#define gather NULL
#endif

const st_sample_kernels ST_ARCH_NAME(st_samples) = {project, locate, gather, BY_PIXEL_DTYPE(linear),
                                                    BY_PIXEL_DTYPE(cubic)};
