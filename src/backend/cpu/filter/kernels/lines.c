/* Sums, weighted sums and extremes of lines. */
#include "backend/cpu/filter/kernels/blocks.h"

/* A block of a weighted sum has enough packets to hide the time that an addition takes. */
enum { WEIGHED_PACKETS = ST_PACKET_BYTES == 64 ? 4 : ST_PACKET_BYTES ? 8 : 1 };
enum { FOLDED_PACKETS = ST_PACKET_BYTES ? 4 : 1 };

static st_line_weigher weigh_floats_to_bytes, weigh_words_to_bytes;

#define TEMPLATE "backend/cpu/filter/kernels/lines_typed.h"
#include "backend/cpu/packet/each_dtype.h"

ST_INLINE packet_float32 load_words(const char *from) {
#if ST_PACKET_BYTES
  return __builtin_convertvector((int32_lanes)st_load_widened(from, 2), packet_float32);
#else
  return (packet_float32){load_uint16(from)[0]};
#endif
}

/* Rounds to a level from 0 to 255, less 128. A sum with SHIFTER has no bits for a fraction, and has
   the integer in its lowest bits. */
ST_INLINE int32_lanes to_level(packet_float32 value) {
  const packet_float32 shifter = splat_float32(0x1.8p23F);
  value = pick_float32(false, pick_float32(true, value, splat_float32(0)), splat_float32(255));
  return (int32_lanes)(value + (shifter - 128)) - (int32_lanes)shifter;
}

ST_INLINE void weigh_to_bytes(bool reads_words, char *to, const char *const *sources,
                              const float *weights, int64_t taps, int64_t count) {
  const int64_t lanes = sizeof(packet_float32) / sizeof(float);
  EACH_BLOCK(at, count, WEIGHED_PACKETS * lanes) {
    packet_float32 sums[WEIGHED_PACKETS];
    weigh_block_float32(sums, sources, weights, taps, at, reads_words ? load_words : load_float32,
                        reads_words ? sizeof(uint16_t) : sizeof(float));
    int32_lanes levels[WEIGHED_PACKETS];
    UNROLLED(i, WEIGHED_PACKETS) levels[i] = to_level(sums[i]);
    UNROLLED(i, WEIGHED_PACKETS / PACKETS_PER_BYTES) {
      store_bytes(to + at + i * PACKETS_PER_BYTES * lanes, levels + i * PACKETS_PER_BYTES, 128);
    }
  }
}

static void weigh_floats_to_bytes(char *to, const char *const *sources, const void *weights,
                                  int64_t taps, int64_t count) {
  weigh_to_bytes(false, to, sources, weights, taps, count);
}

static void weigh_words_to_bytes(char *to, const char *const *sources, const void *weights,
                                 int64_t taps, int64_t count) {
  weigh_to_bytes(true, to, sources, weights, taps, count);
}

const st_line_table ST_ARCH_NAME(st_lines) = {{
    [ST_BOOL] = &kernels_boolean,
    [ST_INT8] = &kernels_int8,
    [ST_INT16] = &kernels_int16,
    [ST_INT32] = &kernels_int32,
    [ST_INT64] = &kernels_int64,
    [ST_UINT8] = &kernels_uint8,
    [ST_UINT16] = &kernels_uint16,
    [ST_UINT32] = &kernels_uint32,
    [ST_UINT64] = &kernels_uint64,
    [ST_FLOAT32] = &kernels_float32,
    [ST_FLOAT64] = &kernels_float64,
}};
