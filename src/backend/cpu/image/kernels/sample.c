/* The steps of sampling that gather windows and blend them. */
#include "backend/cpu/image/kernels/pixel_lanes.h"
#include "backend/cpu/image/vision.h"

#define TEMPLATE "backend/cpu/image/kernels/sample_typed.h"
#include "backend/cpu/image/kernels/each_pixel.h"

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

const st_sample_kernels ST_ARCH_NAME(st_samples) = {gather, BY_PIXEL_DTYPE(linear),
                                                    BY_PIXEL_DTYPE(cubic)};
