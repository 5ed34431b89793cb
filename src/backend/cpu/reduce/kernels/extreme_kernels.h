/* One dtype's argmin and argmax kernels. `is_max` is a constant in each use. */

#include "backend/cpu/math/kernels/common_bodies.h"

#if defined(IS_FLOAT)
#define HIGHEST INFINITY
#define LOWEST (-INFINITY)
#elif defined(IS_SIGNED)
#define HIGHEST ((ELEMENT)((UNSIGNED_ELEMENT)-1 >> 1))
#define LOWEST (-HIGHEST - 1)
#elif defined(IS_BOOL)
#define HIGHEST 1
#define LOWEST 0
#else
#define HIGHEST ((ELEMENT)-1)
#define LOWEST 0
#endif

ST_INLINE MASK NAME(is_nan)(PACKET x) {
  return (MASK)NAME(ne)((OPERANDS){.a = x, .b = x});
}

/* Returns a packet that has the best of the lanes in every lane. */
ST_INLINE PACKET NAME(best_lane)(bool is_max, PACKET packet) {
#pragma GCC unroll 6
  for (int distance = LANES / 2; distance > 0; distance /= 2)
    packet = NAME(pick)(
        is_max, NAME(shuffle)(packet, packet, NAME(lane_numbers)() ^ (UNSIGNED_ELEMENT)distance),
        packet);
  return packet;
}

/* Returns the first place, from byte `at` on, that holds `wanted`, or a NaN if `wants_nan`. It
   returns 1 if there is none. */
ST_INLINE int64_t NAME(find)(const char *data, int64_t at, int64_t bytes, PACKET wanted,
                             bool wants_nan) {
  for (; at < bytes; at += BYTES) {
    int64_t start = st_min(at, bytes - BYTES);
    PACKET x = NAME(load)(data + start);
    MASK found = wants_nan ? NAME(is_nan)(x) : (MASK)(x == wanted);
    if (!NAME(any)(found)) continue;
#if ST_PACKET_BYTES
    start += st_first_set_byte((st_raw)found);
#endif
    return start / SIZE + 1;
  }
  return 1;
}

/* The row is read once, a chunk at a time, for values alone. Only the chunk that last improved on
   the extreme is read again, to find its place. */
ST_INLINE int64_t NAME(search_row)(bool is_max, const char *data, int64_t columns, bool skips_nan) {
  const int64_t bytes = columns * SIZE;
  PACKET best = NAME(splat)(is_max ? LOWEST : HIGHEST);
  int64_t best_chunk = 0;
  for (int64_t chunk = 0; chunk < bytes; chunk += CHUNK_PACKETS * BYTES) {
    const int64_t end = st_min(chunk + CHUNK_PACKETS * BYTES, bytes);
    PACKET runs[RUNS];
    MASK nans = {0};
    EACH_RUN runs[run] = best;
    int64_t at = chunk;
    for (; at + RUNS * BYTES <= end; at += RUNS * BYTES) {
      EACH_RUN {
        PACKET x = NAME(load)(data + at + run * BYTES);
        runs[run] = NAME(pick)(is_max, x, runs[run]);
        nans |= NAME(is_nan)(x);
      }
    }
    if (at < end) {
      EACH_RUN {
        PACKET x = NAME(load)(data + st_min(at + run * BYTES, bytes - BYTES));
        runs[run] = NAME(pick)(is_max, x, runs[run]);
        nans |= NAME(is_nan)(x);
      }
    }
    if (!skips_nan && NAME(any)(nans)) return NAME(find)(data, chunk, bytes, best, true);
    PACKET joined = NAME(pick)(is_max, NAME(pick)(is_max, runs[0], runs[1]),
                               NAME(pick)(is_max, runs[2], runs[3]));
    if (chunk > 0 && !NAME(any)((MASK)(joined != best))) continue;
    best = NAME(best_lane)(is_max, joined);
    best_chunk = chunk;
#ifndef IS_FLOAT
    if (best[0] == (is_max ? HIGHEST : LOWEST)) break;
#endif
  }
  return NAME(find)(data, best_chunk, bytes, best, false);
}

/* Returns the lanes in which `x` replaces `best`. `skips_nan` is all ones or all zeros. */
ST_INLINE MASK NAME(beats)(bool is_max, PACKET x, PACKET best, MASK skips_nan) {
  MASK loses = (MASK)(is_max ? x <= best : x >= best);
  return ~(loses | NAME(is_nan)(NAME(select)(skips_nan, x, best)));
}

/* Takes one packet of some rows, numbered from `first` + 1, into the best values and their marks. A
   sum is NaN if any of its terms is, and only then are they searched with care. */
ST_INLINE void NAME(search_packet)(bool is_max, const char *data, int64_t pitch, int64_t first,
                                   int count, MASK skips, PACKET *best, PACKET *mark) {
  PACKET found = *best, marked = *mark, sum = found;
  WRAPPING number = (WRAPPING){0} + (UNSIGNED_ELEMENT)first;
#pragma GCC unroll 4
  for (int row = 0; row < count; row++) {
    const PACKET x = NAME(load)(data + row * pitch);
    marked = NAME(select)((MASK)(is_max ? x > found : x < found), (PACKET)(number += 1), marked);
    found = NAME(pick)(is_max, x, found);
    sum = NAME(add)((OPERANDS){.a = sum, .b = x});
  }
  if (__builtin_expect(!NAME(any)(NAME(is_nan)(sum)), true)) {
    *best = found, *mark = marked;
    return;
  }
#pragma GCC unroll 1
  for (int row = 0; row < count; row++) {
    const PACKET x = NAME(load)(data + row * pitch);
    const MASK wins = NAME(beats)(is_max, x, *best, skips);
    *best = NAME(select)(wins, x, *best);
    *mark =
        NAME(select)(wins, (PACKET)((WRAPPING){0} + (UNSIGNED_ELEMENT)(first + row + 1)), *mark);
  }
}

ST_INLINE PACKET NAME(load_one)(const char *from) {
  ELEMENT element;
  memcpy(&element, from, sizeof element);
#ifdef IS_BOOL
  element = element != 0;
#endif
  return NAME(splat)(element);
}

/* A column's mark is the row of this band, counted from 1, that holds its extreme. It is 0 if an
   earlier band does. A packet that would pass the band's edge steps back, which is harmless
   because no element beats itself. */
ST_INLINE void NAME(search_band)(bool is_max, st_rows band, int64_t rows_before, bool skips_nan,
                                 char *extremes, int64_t *places) {
  const int64_t bytes = band.columns * SIZE;
  const MASK skips = (MASK){0} - (SIGNED_ELEMENT)skips_nan;
  UNSIGNED_ELEMENT marks[ST_MOST_BAND_BYTES / SIZE];
  if (rows_before == 0) memcpy(extremes, band.data, (size_t)bytes);
  for (int64_t i = 0; i < band.columns; i++) marks[i] = rows_before == 0;
  for (int64_t at = 0; bytes < BYTES && at < bytes; at += SIZE) {
    PACKET best = NAME(load_one)(extremes + at);
    for (int64_t row = 0; row < band.rows; row++) {
      PACKET x = NAME(load_one)(band.data + row * band.pitch + at);
      if (!NAME(any)(NAME(beats)(is_max, x, best, skips))) continue;
      best = x;
      marks[at / SIZE] = (UNSIGNED_ELEMENT)(row + 1);
    }
    memcpy(extremes + at, &best, SIZE);
  }
  for (int64_t first = 0; bytes >= BYTES && first < band.rows; first += ROWS_AT_ONCE) {
    for (int64_t next = 0; next < bytes; next += BYTES) {
      const int64_t at = st_min(next, bytes - BYTES);
      PACKET best = NAME(load)(extremes + at), mark;
      memcpy(&mark, (char *)marks + at, sizeof mark);
      NAME(search_packet)
      (is_max, band.data + first * band.pitch + at, band.pitch, first,
       (int)st_min(ROWS_AT_ONCE, band.rows - first), skips, &best, &mark);
      NAME(store)(extremes + at, best);
      NAME(store)((char *)marks + at, mark);
    }
  }
  if (rows_before == 0)
    for (int64_t i = 0; i < band.columns; i++) places[i] = (int64_t)marks[i];
  else
    for (int64_t i = 0; i < band.columns; i++)
      places[i] = marks[i] ? rows_before + (int64_t)marks[i] : places[i];
}

DEFINE_SEARCH(minimum, false)
DEFINE_SEARCH(maximum, true)

static const st_extreme_kernels NAME(searches)[] = {{NAME(minimum_across), NAME(minimum_down)},
                                                    {NAME(maximum_across), NAME(maximum_down)}};

#undef HIGHEST
#undef LOWEST
