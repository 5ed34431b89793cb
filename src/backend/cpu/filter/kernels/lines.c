/* Sums, weighted sums and extremes of lines. */
#include "backend/cpu/filter/kernels/blocks.h"

/* A block of a weighted sum has enough packets to hide the time that an addition takes. */
enum { WEIGHED_PACKETS = ST_PACKET_BYTES == 64 ? 4 : ST_PACKET_BYTES ? 8 : 1 };
enum { FOLDED_PACKETS = ST_PACKET_BYTES ? 4 : 1 };

#define TEMPLATE "backend/cpu/filter/kernels/lines_typed.h"
#include "backend/cpu/packet/each_dtype.h"

enum { FLOAT_LANES = sizeof(packet_float32) / sizeof(float) };
enum { WORD_BYTES = sizeof(packet_uint16), WORD_LANES = WORD_BYTES / 2 };

/* Rounds values from 0 to 255, and takes 128 away. A sum with `shifter` has no bits for a fraction,
   and has the integer in its lowest bits. */
ST_INLINE int32_lanes to_level(packet_float32 value) {
  const packet_float32 shifter = splat_float32(0x1.8p23F);
  return (int32_lanes)(value + (shifter - 128)) - (int32_lanes)shifter;
}

static void weigh_to_bytes(char *to, const char *const *sources, const void *weights, int64_t taps,
                           int64_t count) {
  EACH_BLOCK(at, count, WEIGHED_PACKETS * FLOAT_LANES) {
    packet_float32 sums[WEIGHED_PACKETS];
    weigh_block_float32(sums, sources, weights, taps, at * (int64_t)sizeof(float));
    int32_lanes levels[WEIGHED_PACKETS];
    UNROLLED(i, WEIGHED_PACKETS) {
      const packet_float32 positive = pick_float32(true, sums[i], splat_float32(0));
      levels[i] = to_level(pick_float32(false, positive, splat_float32(UINT8_MAX)));
    }
    UNROLLED(i, WEIGHED_PACKETS / PACKETS_PER_BYTES) {
      store_bytes(to + at + i * PACKETS_PER_BYTES * FLOAT_LANES, levels + i * PACKETS_PER_BYTES,
                  128);
    }
  }
}

ST_INLINE packet_uint16 multiply_high(packet_uint16 a, uint16_t b) {
#if ST_PACKET_BYTES
  return (packet_uint16)st_multiply_high_16((st_raw)a, (st_raw)splat_uint16(b));
#else
  return (packet_uint16){(uint16_t)((uint32_t)a[0] * b >> 16)};
#endif
}

ST_INLINE packet_uint16 load_bytes(const char *from) {
#if ST_PACKET_BYTES
  return (packet_uint16)st_load_widened(from, 1);
#else
  return (packet_uint16){load_uint8(from)[0]};
#endif
}

static void add_bytes(char *to, const char *line, int64_t step, int64_t taps, int64_t count) {
  EACH_BLOCK(at, count, FOLDED_PACKETS * WORD_LANES) {
    packet_uint16 sums[FOLDED_PACKETS];
    UNROLLED(i, FOLDED_PACKETS) sums[i] = load_bytes(line + at + i * WORD_LANES);
#pragma GCC unroll 1
    for (int64_t tap = 1; tap < taps; tap++) {
      UNROLLED(i, FOLDED_PACKETS) sums[i] += load_bytes(line + tap * step + at + i * WORD_LANES);
    }
    UNROLLED(i, FOLDED_PACKETS) store_uint16(to + 2 * at + i * WORD_BYTES, sums[i]);
  }
}

static void average_words(char *to, const char *const *sources, int64_t taps, int64_t divisor,
                          int64_t count) {
  typedef uint8_t narrow __attribute__((vector_size(WORD_LANES)));
  const int shift = 31 - __builtin_clz((unsigned)divisor);
  const uint16_t reciprocal = (uint16_t)((1U << (16 + shift)) / (unsigned)divisor + 1);
  EACH_BLOCK(at, count, FOLDED_PACKETS * WORD_LANES) {
    packet_uint16 sums[FOLDED_PACKETS];
    UNROLLED(i, FOLDED_PACKETS) sums[i] = splat_uint16((uint16_t)(divisor / 2));
    for (int64_t tap = 0; tap < taps; tap++) {
      UNROLLED(i, FOLDED_PACKETS) sums[i] += load_uint16(sources[tap] + 2 * at + i * WORD_BYTES);
    }
    UNROLLED(i, FOLDED_PACKETS) {
      const narrow means =
          __builtin_convertvector(multiply_high(sums[i], reciprocal) >> shift, narrow);
      memcpy(to + at + i * WORD_LANES, &means, sizeof means);
    }
  }
}

ST_INLINE packet_int32 load_words(const char *from) {
#if ST_PACKET_BYTES
  return (packet_int32)st_load_widened(from, 2);
#else
  return (packet_int32){load_uint16(from)[0]};
#endif
}

static void slide_words(char *to, st_running_sums sums, const char *entering, const char *leaving,
                        float factor, int64_t count) {
  EACH_BLOCK(block, count, PACKETS_PER_BYTES * FLOAT_LANES) {
    int32_lanes levels[PACKETS_PER_BYTES];
    UNROLLED(i, PACKETS_PER_BYTES) {
      const int64_t at = block + i * FLOAT_LANES;
      const packet_int32 sum = load_int32(sums.old + 4 * at) + load_words(entering + 2 * at);
      store_int32(sums.next + 4 * at, sum - load_words(leaving + 2 * at));
      levels[i] = to_level(__builtin_convertvector(sum, packet_float32) * factor);
    }
    store_bytes(to + block, levels, 128);
  }
}

const st_line_table ST_ARCH_NAME(st_lines) = {
    .of = {[ST_BOOL] = &kernels_uint8,
           [ST_INT16] = &kernels_int16,
           [ST_INT32] = &kernels_int32,
           [ST_INT64] = &kernels_int64,
           [ST_UINT8] = &kernels_uint8,
           [ST_UINT16] = &kernels_uint16,
           [ST_UINT64] = &kernels_uint64,
           [ST_FLOAT32] = &kernels_float32,
           [ST_FLOAT64] = &kernels_float64},
    .weigh_to_bytes = weigh_to_bytes,
    .add_bytes = add_bytes,
    .average_words = average_words,
    .slide_words = slide_words,
};
