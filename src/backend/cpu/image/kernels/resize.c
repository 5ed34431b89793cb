/* The kernels of resizing, which blend across a row and between two rows, or pick pixels. */
#include "backend/cpu/image/resize.h"

#include "backend/cpu/packet/packet.h"

#define PIXEL_OF(type) __attribute__((vector_size(ST_PIXEL_LANES * sizeof(type)))) type

static void count_whole_pixels(st_taps *taps) {
  const int64_t last = taps->row_length - ST_PIXEL_LANES;
  taps->whole = 0;
  if (taps->channels < 2 || taps->channels > ST_PIXEL_LANES) return;
  while (taps->whole + ST_PIXEL_LANES <= taps->count && taps->second[taps->whole] <= last)
    taps->whole += taps->channels;
}

#if ST_HAS_BYTE_PICKS
_Static_assert(ST_PACKET_BYTES == 2 * ST_WINDOW_BYTES, "a packet has two windows");

/* Makes int32 of the int16 at the low end of each lane. */
ST_INLINE st_raw extend_signs(st_raw lanes) {
  typedef int32_t words __attribute__((vector_size(ST_PACKET_BYTES)));
  return (st_raw)(((words)lanes ^ 0x8000) - 0x8000);
}

typedef struct {
  int64_t lowest, highest;
} extent;

ST_INLINE extent extent_of(const int64_t *offsets, int64_t count) {
  extent found = {offsets[0], offsets[0]};
  for (int64_t i = 1; i < count; i++)
    found = (extent){st_min(found.lowest, offsets[i]), st_max(found.highest, offsets[i])};
  return found;
}

/* Finds the windows of each group of blends. Returns false if some neighbours that should share a
   window lie further apart than it is long. */
static bool find_windows(st_taps *taps, int64_t group, int64_t size, st_window_use use) {
  const int64_t length = ST_WINDOW_BYTES / size, last = taps->row_length - length;
  for (int64_t at = 0, number = 0; at < taps->count; at += group, number++) {
    for (int shuffle = 0; shuffle < 2; shuffle++) {
      const int64_t part = use == ST_WINDOW_PER_HALF ? group / 2 : group;
      const int64_t start = st_min(at + shuffle * (group - part), taps->count - 1);
      const int64_t count = st_min(part, taps->count - start);
      const bool is_one_side = use == ST_WINDOW_PER_SIDE;
      const extent low =
          extent_of((is_one_side && shuffle ? taps->second : taps->first) + start, count);
      const extent high = is_one_side ? low : extent_of(taps->second + start, count);
      if (high.highest - low.lowest >= length) return false;
      /* A last group with no partner is read twice. */
      for (int64_t half = number & 1; half < 2; half++)
        taps->picks[number / 2].windows[shuffle][half] = st_min(low.lowest, last) * size;
    }
  }
  taps->group = group, taps->use = use;
  return true;
}

/* Chooses the longest groups that fit in windows. Groups of one would gain nothing. */
static void choose_windows(st_taps *taps, int64_t size, int64_t lanes) {
  for (int64_t group = lanes; group > 1 && taps->row_length * size >= ST_WINDOW_BYTES; group--)
    if (find_windows(taps, group, size, ST_ONE_WINDOW) ||
        find_windows(taps, group, size, ST_WINDOW_PER_SIDE) ||
        (group == lanes && find_windows(taps, group, size, ST_WINDOW_PER_HALF)))
      return;
}

/* Plans shuffles that move elements of `size` bytes to the low ends of lanes of `lane` bytes. */
ST_INLINE void plan_picks(st_taps *taps, int64_t size, int64_t lane) {
  enum { MIDDLE = ST_WINDOW_BYTES / 2 };
  choose_windows(taps, size, ST_WINDOW_BYTES / lane);
  const int64_t group = taps->group;
  const bool is_by_halves = taps->use == ST_WINDOW_PER_HALF;
  for (int64_t at = 0, number = 0; group && at < taps->count; at += group, number++) {
    st_picks *picks = &taps->picks[number / 2];
    const int64_t half = number & 1, start = half * ST_WINDOW_BYTES;
    if (half == 0) {
      memset(picks->places, -1, sizeof picks->places); /* A negative place picks zero. */
      memset(picks->weights, 0, sizeof picks->weights);
    }
    for (int64_t i = at; i < st_min(at + group, taps->count); i++) {
      const int64_t byte = (i - at) * lane;
      memcpy(picks->weights + start + byte, (const char *)&taps->weights + i * lane, (size_t)lane);
      for (int64_t side = 0; side < 2; side++) {
        const int64_t shuffle = is_by_halves ? byte >= MIDDLE : side;
        const int64_t to = start + (is_by_halves ? side * MIDDLE + (byte & (MIDDLE - 1)) : byte);
        const int64_t from =
            (side ? taps->second : taps->first)[i] * size - picks->windows[shuffle][half];
        const uint64_t places = (uint64_t)from * 0x0101010101010101 + 0x0706050403020100;
        memcpy(picks->places[shuffle] + to, &places, (size_t)size);
      }
    }
  }
}

/* Gives each group as many pixels as its window has and its store holds. Unless that makes two on
   average, the plan is left with no groups. */
ST_INLINE void plan_nearest_of(st_byte_picks *picks, const int64_t *columns, int64_t count,
                               int64_t pixel, int64_t row_bytes) {
  const int64_t most = ST_WINDOW_BYTES / pixel;
  if (most < 2 || row_bytes < ST_WINDOW_BYTES) return;
  int64_t groups = 0, at = 0;
  for (; (count - at) * pixel >= ST_WINDOW_BYTES; groups++) {
    if (groups >= count / 2) return;
    const int64_t from = st_min(columns[at] * pixel, row_bytes - ST_WINDOW_BYTES);
    picks->groups[groups].from = from;
    picks->groups[groups].to = at * pixel;
    int8_t *place = memset(picks->places[groups], 0, ST_WINDOW_BYTES);
    for (const int64_t end = at + most;
         at < end && (columns[at] + 1) * pixel - from <= ST_WINDOW_BYTES; at++)
      for (int64_t byte = 0; byte < pixel; byte++)
        *place++ = (int8_t)(columns[at] * pixel - from + byte);
  }
  picks->count = groups & -2;
  picks->pixels = groups & 1 ? picks->groups[groups - 1].to / pixel : at;
}

static void plan_nearest(st_byte_picks *picks, const int64_t *columns, int64_t count,
                         int64_t pixel_bytes, int64_t row_bytes) {
  if (pixel_bytes == 1)
    plan_nearest_of(picks, columns, count, 1, row_bytes);
  else
    plan_nearest_of(picks, columns, count, pixel_bytes, row_bytes);
}

static int64_t nearest(char *restrict to, const char *row, const st_byte_picks *restrict picks) {
  for (int64_t i = 0; i < picks->count; i += 2) {
    const int64_t from = picks->groups[i].from, at = picks->groups[i].to;
    st_raw bytes = st_load_halves(row + from, picks->groups[i + 1].from - from);
    st_raw places;
    memcpy(&places, picks->places + i, sizeof places);
    st_store_halves(to + at, picks->groups[i + 1].to - at, st_pick_bytes(bytes, places));
  }
  return picks->pixels;
}
#endif

#define REAL uint16_t
#define WHOLE ST_WEIGHT_UNITS
#define WEIGHTS units
#define WIDENED uint16_t
#define FINISH(blend) ((uint16_t)((blend) + WHOLE * WHOLE / 2) / (WHOLE * WHOLE))
#define FINISH_PACKET(blend) (((blend) + WHOLE * WHOLE / 2) / (WHOLE * WHOLE))
#define ELEMENT uint8_t
#define NAME(name) name##_in_units
#include "backend/cpu/image/kernels/resize_typed.h"

#undef REAL
#undef WHOLE
#undef WEIGHTS
#undef WIDENED
#undef FINISH
#undef FINISH_PACKET

/* Blends of unsigned values are never out of range, so adding a half and truncating rounds them. */
#define REAL float
#define WHOLE 1
#define WEIGHTS narrow
#define WIDENED int32_t
#define FINISH(blend) (int32_t)((blend) + 0.5F)
#define FINISH_PACKET(blend) __builtin_convertvector((blend) + 0.5F, NAME(widened))
#define ELEMENT uint8_t
#define NAME(name) name##_uint8
#include "backend/cpu/image/kernels/resize_typed.h"

#define ELEMENT uint16_t
#define NAME(name) name##_uint16
#include "backend/cpu/image/kernels/resize_typed.h"

/* Adding this and taking it away rounds with ties to even, as for the other signed dtypes. */
#define ROUNDER 0x1.8p23F
#undef FINISH
#undef FINISH_PACKET
#define FINISH(blend) (int32_t)((blend) + ROUNDER - ROUNDER)
#define FINISH_PACKET(blend) __builtin_convertvector((blend) + ROUNDER - ROUNDER, NAME(widened))
#define ELEMENT int16_t
#define NAME(name) name##_int16
#include "backend/cpu/image/kernels/resize_typed.h"

#undef WIDENED
#undef FINISH
#undef FINISH_PACKET
#define WIDENED REAL
#define FINISH(blend) (blend)
#define FINISH_PACKET(blend) (blend)
#define ELEMENT float
#define NAME(name) name##_float32
#include "backend/cpu/image/kernels/resize_typed.h"

#undef REAL
#undef WEIGHTS
#define REAL double
#define WEIGHTS wide
#define ELEMENT double
#define NAME(name) name##_float64
#include "backend/cpu/image/kernels/resize_typed.h"

#if ST_HAS_BYTE_PICKS
#define KERNELS(type) \
  { prepare_##type, across_##type, between_##type, both_ways_##type, halve_##type }
#else
#define KERNELS(type) \
  { prepare_##type, across_##type, between_##type, NULL, halve_##type }
#endif

const st_resize_table ST_ARCH_NAME(st_resizes) = {
    .of = {[ST_UINT8] = KERNELS(uint8),
           [ST_UINT16] = KERNELS(uint16),
           [ST_INT16] = KERNELS(int16),
           [ST_FLOAT32] = KERNELS(float32),
           [ST_FLOAT64] = KERNELS(float64)},
    .in_units = KERNELS(in_units),
#if ST_HAS_BYTE_PICKS
    .plan_nearest = plan_nearest,
    .nearest = nearest,
#endif
};
