/* The integral of a picture of bytes. Their sums across are exact, so a packet can take them in any
   order: each lane adds those 1, 2, 4... pixels before it, and then the end of the packet before.
 */
#include "backend/cpu/filter/kernels/blocks.h"

#if ST_HAS_FMA /* which comes with the shuffles that take their places from a packet */
enum { WIDTH = ST_PACKET_BYTES / 4, STEPS = WIDTH == 16 ? 4 : WIDTH == 8 ? 3 : 2 };

typedef uint32_t uint32_lanes __attribute__((vector_size(ST_PACKET_BYTES)));
typedef float float32_lanes __attribute__((vector_size(ST_PACKET_BYTES)));
typedef uint64_t uint64_lanes __attribute__((vector_size(ST_PACKET_BYTES)));
typedef double float64_lanes __attribute__((vector_size(ST_PACKET_BYTES)));

typedef struct {
  int32_lanes places[STEPS], is_inside[STEPS], carried;
} shuffles;

ST_INLINE shuffles shuffles_for(int channels) {
  int32_lanes lanes = {0};
  for (int lane = 0; lane < WIDTH; lane++) lanes[lane] = lane;
  shuffles made = {.carried =
                       WIDTH - channels + (channels == 3 ? lanes % 3 : lanes & (channels - 1))};
  UNROLLED(step, STEPS) {
    made.places[step] = lanes - (channels << step);
    made.is_inside[step] = made.places[step] >= 0;
  }
  return made;
}

ST_INLINE int32_lanes shuffle(int32_lanes values, int32_lanes places) {
#if defined(ST_TARGET_avx512)
  return (int32_lanes)_mm512_permutexvar_epi32((st_raw)places, (st_raw)values);
#else
  float table[8] = {0};
  memcpy(table, &values, sizeof values);
  return (int32_lanes)st_look_up_float32(table, (st_raw)places);
#endif
}

ST_INLINE int32_lanes load_bytes(const char *from) {
#if defined(ST_TARGET_avx512)
  return (int32_lanes)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from));
#elif defined(ST_TARGET_avx2)
  return (int32_lanes)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
#else
  typedef uint8_t bytes __attribute__((vector_size(WIDTH)));
  bytes narrow;
  memcpy(&narrow, from, sizeof narrow);
  return __builtin_convertvector(narrow, int32_lanes);
#endif
}

/* The sums within a packet fit in 16 bits, so two rows share the shuffles, in the halves of a lane.
 */
ST_INLINE int32_lanes sum_pair(const shuffles *moves, const char *values, int64_t pitch) {
  int32_lanes sums = load_bytes(values) | load_bytes(values + pitch) << 16;
  UNROLLED(step, STEPS) sums += shuffle(sums, moves->places[step]) & moves->is_inside[step];
  return sums;
}

/* Adds sums across to the one or two packets of `totals`, which have the result's dtype. */
ST_INLINE void add_down(st_dtype dtype, st_raw *totals, int32_lanes across) {
  if (dtype == ST_UINT32) {
    totals[0] = (st_raw)((uint32_lanes)totals[0] + (uint32_lanes)across);
    return;
  }
  const float32_lanes floats = __builtin_convertvector(across, float32_lanes);
  if (dtype == ST_FLOAT32) {
    totals[0] = (st_raw)((float32_lanes)totals[0] + floats);
  } else if (dtype == ST_FLOAT64) {
    totals[0] = (st_raw)((float64_lanes)totals[0] + st_widen_low_half(floats));
    totals[1] = (st_raw)((float64_lanes)totals[1] + st_widen_high_half(floats));
  } else {
    UNROLLED(half, 2) {
      const st_raw wide = st_load_widened((const char *)&across + half * ST_PACKET_BYTES / 2, 4);
      totals[half] = (st_raw)((uint64_lanes)totals[half] + (uint64_lanes)wide);
    }
  }
}

ST_INLINE int64_t sum_rows(st_dtype dtype, st_row_group group, int32_t *ends) {
  const int64_t packets = dtype == ST_UINT32 || dtype == ST_FLOAT32 ? 1 : 2, size = 4 * packets;
  const shuffles moves = shuffles_for((int)group.channels);
  int32_lanes latest[ST_GROUP_ROWS] = {0};
  int64_t at = 0;
  for (; at + WIDTH <= group.count; at += WIDTH) {
    st_raw totals[2] = {0};
    UNROLLED(i, packets) {
      if (group.above)
        memcpy(&totals[i], group.above + at * size + i * ST_PACKET_BYTES, sizeof(st_raw));
    }
    int32_lanes pair = {0};
    UNROLLED(row, ST_GROUP_ROWS) {
      if (row % 2 == 0) pair = sum_pair(&moves, group.values + row * group.pitch + at, group.pitch);
      const int32_lanes sums = row % 2 == 0 ? pair & UINT16_MAX : pair >> 16;
      latest[row] = sums + shuffle(latest[row], moves.carried);
      add_down(dtype, totals, latest[row]);
      char *to = group.sums + (row * group.count + at) * size;
      UNROLLED(i, packets) memcpy(to + i * ST_PACKET_BYTES, &totals[i], sizeof(st_raw));
    }
  }
  UNROLLED(row, ST_GROUP_ROWS) {
    const int32_lanes carried = shuffle(latest[row], moves.carried);
    memcpy(ends + row * ST_MOST_SUMMED_CHANNELS, &carried, ST_MOST_SUMMED_CHANNELS * sizeof *ends);
  }
  return at;
}

static int64_t sum_bytes(st_dtype dtype, st_row_group group, int32_t *ends) {
  if (dtype == ST_FLOAT32) return sum_rows(ST_FLOAT32, group, ends);
  if (dtype == ST_FLOAT64) return sum_rows(ST_FLOAT64, group, ends);
  if (dtype == ST_INT32 || dtype == ST_UINT32) return sum_rows(ST_UINT32, group, ends);
  return sum_rows(ST_UINT64, group, ends);
}

const st_byte_sum_kernels ST_ARCH_NAME(st_byte_sums) = {sum_bytes};
#else
const st_byte_sum_kernels ST_ARCH_NAME(st_byte_sums) = {0};
#endif
