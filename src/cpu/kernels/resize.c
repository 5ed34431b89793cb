/* The two blends of linear resizing. */
#include "cpu/resize.h"

#include "cpu/packet/packet.h"

/* `finish` takes a blend to an element. Blends of unsigned values are never out of range. */
#define DEFINE_BLENDS(name, element, real, width, finish)                                        \
  static void across_##name(void *restrict blends, const void *row, const st_taps *taps) {       \
    for (int64_t i = 0; i < taps->count; i++) {                                                  \
      real weight = taps->weights.width[i];                                                      \
      ((real *)blends)[i] = (real)((const element *)row)[taps->first[i]] * (1 - weight) +        \
                            (real)((const element *)row)[taps->second[i]] * weight;              \
    }                                                                                            \
  }                                                                                              \
  static void between_##name(void *restrict row, const void *upper, const void *lower,           \
                             double weight, int64_t count) {                                     \
    real second = (real)weight, first = 1 - second;                                              \
    for (int64_t i = 0; i < count; i++)                                                          \
      ((element *)row)[i] =                                                                      \
          (element)finish(((const real *)upper)[i] * first + ((const real *)lower)[i] * second); \
  }

#define ROUNDED(blend) (int32_t)((blend) + 0.5F)
#define UNCHANGED(blend) (blend)

DEFINE_BLENDS(uint8, uint8_t, float, narrow, ROUNDED)
DEFINE_BLENDS(uint16, uint16_t, float, narrow, ROUNDED)
DEFINE_BLENDS(float32, float, float, narrow, UNCHANGED)
DEFINE_BLENDS(float64, double, double, wide, UNCHANGED)

const st_resize_table ST_ARCH_NAME(st_resizes) = {{
    [ST_UINT8] = {across_uint8, between_uint8},
    [ST_UINT16] = {across_uint16, between_uint16},
    [ST_FLOAT32] = {across_float32, between_float32},
    [ST_FLOAT64] = {across_float64, between_float64},
}};
