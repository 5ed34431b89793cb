/* Rounds packets of floats toward zero, into integers. A value outside the integers' range gives
   the nearest end of it, and NaN gives 0. Compilers make slow code of the same rule in a plain
   loop. */
#ifndef ST_CPU_MATH_KERNELS_TRUNCATE_H
#define ST_CPU_MATH_KERNELS_TRUNCATE_H

#include "backend/cpu/packet/packet.h"
#include "core/dtype.h"

#if ST_PACKET_BYTES
enum { FLOAT32_LANES = ST_PACKET_BYTES / 4, FLOAT64_LANES = ST_PACKET_BYTES / 8 };

typedef float floats __attribute__((vector_size(ST_PACKET_BYTES)));
typedef double doubles __attribute__((vector_size(ST_PACKET_BYTES)));
typedef int32_t int32s __attribute__((vector_size(ST_PACKET_BYTES)));
typedef int64_t int64s __attribute__((vector_size(ST_PACKET_BYTES)));

/* Loads half number `half` of FLOAT32_LANES elements. */
ST_INLINE doubles load_doubles(const char *from, st_dtype dtype, int half) {
  floats narrow;
  doubles wide;
  if (dtype == ST_FLOAT32) {
    memcpy(&narrow, from, sizeof narrow);
    return half ? st_widen_high_half(narrow) : st_widen_low_half(narrow);
  }
  memcpy(&wide, from + half * sizeof wide, sizeof wide);
  return wide;
}

/* Only a NaN fails the comparison, and so becomes 0. */
ST_INLINE doubles saturate_doubles(doubles x, double lowest, double highest) {
  x = (doubles)((int64s)x & (int64s)(x <= INFINITY));
  return st_min_float64(st_max_float64(x, lowest + (doubles){0}), highest + (doubles){0});
}

/* `count` is a multiple of FLOAT32_LANES. */
ST_INLINE void truncate_to_int32(int32_t *to, const char *from, int count, st_dtype dtype,
                                 int32_t lowest, int32_t highest) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i += FLOAT32_LANES) {
    int32s whole;
    if (dtype == ST_FLOAT32) {
      /* INT32_MAX is no float32, so the lanes above the float32 before it get their last bits
         afterwards. */
      const float top = highest == INT32_MAX ? 0x1p31F - 128 : (float)highest;
      floats x;
      memcpy(&x, from + i * sizeof(float), sizeof x);
      x = st_max_float32((floats)((int32s)x & (int32s)(x <= INFINITY)),
                         (float)lowest + (floats){0});
      whole = __builtin_convertvector((floats)st_min_float32(x, top + (floats){0}), int32s);
      if (highest == INT32_MAX) whole |= (int32s)(x > top) & INT32_MAX;
    } else {
      const char *source = from + i * sizeof(double);
      doubles low = saturate_doubles(load_doubles(source, dtype, 0), lowest, highest);
      doubles high = saturate_doubles(load_doubles(source, dtype, 1), lowest, highest);
      whole = (int32s)st_truncate_halves(low, high);
    }
    memcpy(to + i, &whole, sizeof whole);
  }
}

/* Converts FLOAT32_LANES elements to integers of `size` bytes, which int32 cannot hold. x86 has no
   such instruction for packets, but adding 2^52 to a smaller magnitude leaves it, rounded, in the
   lowest bits of the sum. Returns false, and stores nothing, if any element is larger than that,
   NaN or too large for the integers. */
ST_INLINE bool truncate_to_wide(void *to, int64_t size, const char *from, st_dtype dtype,
                                double lowest, double highest) {
  const doubles rounder = 0x1p52 + (doubles){0};
  int64s fits = ~(int64s){0}, wholes[2];
#pragma GCC unroll 2
  for (int half = 0; half < 2; half++) {
    doubles x = load_doubles(from, dtype, half), magnitude = (doubles)((int64s)x & INT64_MAX);
    doubles sum = magnitude + rounder;
    int64s whole = (int64s)sum - (int64s)rounder + (int64s)(sum - rounder > magnitude);
    int64s is_negative = (int64s)(x < 0);
    wholes[half] = lowest < 0 ? (whole ^ is_negative) - is_negative : whole & ~is_negative;
    fits &= (int64s)(magnitude < (highest < 0x1p52 ? highest : 0x1p52));
  }
  if (st_any((st_raw)~fits)) return false;
#pragma GCC unroll 2
  for (int64_t half = 0; half < 2; half++) {
    const int64s whole = wholes[half];
    if (size == sizeof(int64_t)) memcpy((int64_t *)to + half * FLOAT64_LANES, &whole, sizeof whole);
    for (int lane = 0; size == sizeof(uint32_t) && lane < FLOAT64_LANES; lane++)
      ((uint32_t *)to)[half * FLOAT64_LANES + lane] = (uint32_t)whole[lane];
  }
  return true;
}
#endif

#endif
