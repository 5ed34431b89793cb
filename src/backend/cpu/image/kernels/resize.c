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

typedef struct {
  int64_t lowest, highest;
} extent;

ST_INLINE extent extent_of(const int64_t *offsets, int64_t count) {
  extent found = {offsets[0], offsets[0]};
  for (int64_t i = 1; i < count; i++)
    found = (extent){st_min(found.lowest, offsets[i]), st_max(found.highest, offsets[i])};
  return found;
}

/* Finds the windows of each group of blends. Returns false if some group's neighbours lie further
   apart than a window is long. */
static bool find_windows(st_taps *taps, int64_t group, int64_t size) {
  const int64_t length = ST_WINDOW_BYTES / size, last = taps->row_length - length;
  taps->shares_window = true;
  for (int64_t at = 0, number = 0; at < taps->count; at += group, number++) {
    const int64_t count = st_min(group, taps->count - at);
    const extent first = extent_of(taps->first + at, count);
    const extent second = extent_of(taps->second + at, count);
    if (st_max(first.highest - first.lowest, second.highest - second.lowest) >= length)
      return false;
    taps->shares_window &= second.highest - first.lowest < length;
    /* A last group with no partner is read twice. */
    for (int64_t half = number & 1; half < 2; half++) {
      taps->picks[number / 2].windows[0][half] = st_min(first.lowest, last) * size;
      taps->picks[number / 2].windows[1][half] = st_min(second.lowest, last) * size;
    }
  }
  return true;
}

/* Plans shuffles that move elements of `size` bytes to the low ends of lanes of `lane` bytes, for
   the longest groups that fit in windows. Groups of one would gain nothing. */
ST_INLINE void plan_picks(st_taps *taps, int64_t size, int64_t lane) {
  int64_t group = taps->row_length * size >= ST_WINDOW_BYTES ? ST_WINDOW_BYTES / lane : 0;
  while (group > 1 && !find_windows(taps, group, size)) group--;
  if (group > 1) taps->group = group;
  for (int64_t at = 0, number = 0; group > 1 && at < taps->count; at += group, number++) {
    st_picks *picks = &taps->picks[number / 2];
    const int64_t half = number & 1;
    if (half == 0) {
      memset(picks->places, -1, sizeof picks->places); /* A negative place picks zero. */
      memset(picks->weights, 0, sizeof picks->weights);
    }
    const int64_t windows[] = {picks->windows[0][half], picks->windows[!taps->shares_window][half]};
    for (int64_t i = at; i < st_min(at + group, taps->count); i++) {
      const int64_t byte = half * ST_WINDOW_BYTES + (i - at) * lane;
      const int64_t places[] = {taps->first[i] * size - windows[0],
                                taps->second[i] * size - windows[1]};
      memcpy(picks->weights + byte, (const char *)&taps->weights + i * lane, (size_t)lane);
      for (int side = 0; side < 2; side++)
        for (int64_t part = 0; part < size; part++)
          picks->places[side][byte + part] = (int8_t)(places[side] + part);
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
  { prepare_##type, across_##type, between_##type, both_ways_##type }
#else
#define KERNELS(type) \
  { prepare_##type, across_##type, between_##type, NULL }
#endif

const st_resize_table ST_ARCH_NAME(st_resizes) = {
    .of = {[ST_UINT8] = KERNELS(uint8),
           [ST_UINT16] = KERNELS(uint16),
           [ST_FLOAT32] = KERNELS(float32),
           [ST_FLOAT64] = KERNELS(float64)},
    .in_units = KERNELS(in_units),
#if ST_HAS_BYTE_PICKS
    .plan_nearest = plan_nearest,
    .nearest = nearest,
#endif
};
