/* Batcher's bitonic sort, on a matrix that has a packet in each row.

   The words are padded to a power of two, and are sorted down the columns: all of lane 0 comes
   first, then all of lane 1, and so on. Nearly every comparison is then between the same lanes of
   two rows, and needs no shuffle. A last step transposes the matrix.

   To merge two sorted runs, the network first compares each word with its mirror image in the other
   run. It then compares words at half of that distance, at a quarter, and so on down to 1. */
#include "backend/cpu/sort/network.h"

#include "backend/cpu/packet/packet.h"

#define LANES (ST_PACKET_BYTES ? ST_PACKET_BYTES / 4 : 1)
#define EACH(i, count) _Pragma("GCC unroll 8") for (int(i) = 0; (i) < (count); (i)++)

/* So many rows are held in registers, where they go through three stages for each load. */
enum { GROUP = 8 };

/* The work for each word grows with their number, and is less for wide packets with a minimum. */
#if ST_PACKET_BYTES >= 32
enum { MOST_WORDS = ST_MOST_NETWORK_WORDS };
#elif defined(ST_TARGET_neon)
enum { MOST_WORDS = 1024 };
#else
enum { MOST_WORDS = 32 * LANES };
#endif

/* Lanes are signed, as SSE2 compares no others. Words have their top bit flipped to suit. */
typedef int32_t packet __attribute__((vector_size(4 * LANES)));

#if LANES == 16
#define EACH_LANE(f)                                                                         \
  ((packet){f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), \
            f(13), f(14), f(15)})
#elif LANES == 8
#define EACH_LANE(f) ((packet){f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)})
#elif LANES == 4
#define EACH_LANE(f) ((packet){f(0), f(1), f(2), f(3)})
#else
#define EACH_LANE(f) ((packet){f(0)})
#endif

/* Leaves the lesser word of each lane in `low`, and the greater in `high`. */
ST_INLINE void order(packet *low, packet *high) {
  packet a = *low, b = *high;
#if defined(ST_TARGET_avx512)
  *low = (packet)_mm512_min_epi32((st_raw)a, (st_raw)b);
  *high = (packet)_mm512_max_epi32((st_raw)a, (st_raw)b);
#elif defined(ST_TARGET_avx2)
  *low = (packet)_mm256_min_epi32((st_raw)a, (st_raw)b);
  *high = (packet)_mm256_max_epi32((st_raw)a, (st_raw)b);
#elif defined(ST_TARGET_neon)
  *low = (packet)vminq_s32((int32x4_t)a, (int32x4_t)b);
  *high = (packet)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
#else
  packet change = (a ^ b) & (a > b);
  *low = a ^ change, *high = b ^ change;
#endif
}

/* Gives lane `i ^ flip` of the row in each lane i. */
ST_INLINE packet flip_lanes(packet row, int flip) {
#define FLIPPED(i) row[(i) ^ flip]
  return EACH_LANE(FLIPPED);
}

/* Takes the lanes whose numbers have `bit` set from `high`, and the others from `low`. */
ST_INLINE packet blend_lanes(packet low, packet high, int bit) {
#define BLENDED(i) ((i)&bit ? high[i] : low[i])
  return EACH_LANE(BLENDED);
}

/* Runs the stages from `distance` down to 1 on a group. */
ST_INLINE void merge_group(packet *group, int distance) {
  EACH(stage, 3) {
    int step = distance >> stage;
    EACH(i, GROUP) {
      if (step > 0 && !(i & step)) order(&group[i], &group[i + step]);
    }
  }
}

/* Merges each two sorted runs of `length` rows within a group. */
ST_INLINE void merge_runs_in_group(packet *group, int length) {
  EACH(i, GROUP) {
    if (!(i & length)) order(&group[i], &group[i ^ (2 * length - 1)]);
  }
  merge_group(group, length / 2);
}

/* Runs `stages` stages, from `distance` down, on groups of rows that are evenly spaced. */
ST_INLINE void run_stages(packet *rows, int64_t count, int64_t distance, int stages) {
  int64_t step = distance >> (stages - 1);
  for (int64_t first = 0; first < count; first += GROUP * step)
    for (packet *row = rows + first; row < rows + first + step; row++) {
      packet group[GROUP];
      EACH(i, GROUP) group[i] = row[i * step];
      merge_group(group, 1 << (stages - 1));
      EACH(i, GROUP) row[i * step] = group[i];
    }
}

/* Runs the stages from `distance` rows down to 1. */
ST_INLINE void finish_merge(packet *rows, int64_t count, int64_t distance) {
  for (; distance >= 4; distance /= GROUP) run_stages(rows, count, distance, 3);
  if (distance == 2) run_stages(rows, count, 2, 2);
  if (distance == 1) run_stages(rows, count, 1, 1);
}

/* Merges each two sorted runs of `length` rows. A group has four rows of the first run, and their
   mirror images. */
static void merge_rows(packet *rows, int64_t count, int64_t length) {
  int64_t step = length / 4;
  for (packet *run = rows; run < rows + count; run += 2 * length)
    for (int64_t at = 0; at < step; at++) {
      packet group[GROUP], *first = run + at, *second = run + length + step - 1 - at;
      EACH(i, 4) group[i] = first[i * step];
      EACH(i, 4) group[4 + i] = second[i * step];
      merge_runs_in_group(group, 4);
      EACH(i, 4) first[i * step] = group[i];
      EACH(i, 4) second[i * step] = group[4 + i];
    }
  finish_merge(rows, count, step / 2);
}

/* Runs the stage that compares lanes `distance` apart within a row. */
ST_INLINE packet order_lanes(packet row, int distance) {
  packet other = flip_lanes(row, distance);
  order(&row, &other);
  return blend_lanes(row, other, distance);
}

/* Merges each two sorted runs of `width` whole columns. */
ST_INLINE void merge_columns(packet *rows, int64_t count, int width) {
#pragma GCC unroll 4
  for (int64_t at = 0; at < count / 2; at++) {
    packet *top = rows + at, *bottom = rows + count - 1 - at;
    packet low = *top, high = flip_lanes(*bottom, 2 * width - 1);
    order(&low, &high);
    packet a = blend_lanes(low, high, width);
    packet b = flip_lanes(blend_lanes(high, low, width), 2 * width - 1);
    if (width > 4) a = order_lanes(a, 4), b = order_lanes(b, 4);
    if (width > 2) a = order_lanes(a, 2), b = order_lanes(b, 2);
    if (width > 1) a = order_lanes(a, 1), b = order_lanes(b, 1);
    *top = a, *bottom = b;
  }
  finish_merge(rows, count, count / 2);
}

/* Fills the rows with the words and the padding, and sorts the columns of each group. */
ST_INLINE void load_rows(packet *rows, int64_t count, const char *words, int64_t length) {
#define NUMBER(i) (i)
  for (packet *row = rows; row < rows + count; row += GROUP) {
    packet group[GROUP];
    EACH(i, GROUP) {
      /* The last packet ends with the words. Its lanes that an earlier row holds become padding. */
      int32_t first = (int32_t)(row + i - rows) * LANES;
      int32_t start = (int32_t)st_min(first, length - LANES);
      memcpy(&group[i], words + 4 * start, sizeof(packet));
      group[i] = (group[i] | (EACH_LANE(NUMBER) < first - start)) ^ INT32_MIN;
    }
    merge_runs_in_group(group, 1);
    merge_runs_in_group(group, 2);
    merge_runs_in_group(group, 4);
    EACH(i, GROUP) row[i] = group[i];
  }
}

/* Stores the columns end to end. */
ST_INLINE void store_columns(uint32_t *words, const packet *rows, int64_t count) {
#if ST_PACKET_BYTES
  for (int64_t at = 0; at < count; at += 4) {
    st_raw four[4], pairs[4];
    EACH(i, 4) four[i] = (st_raw)(rows[at + i] ^ INT32_MIN);
    EACH(i, 2) {
      pairs[i] = st_zip_low(four[2 * i], four[2 * i + 1], 4);
      pairs[2 + i] = st_zip_high(four[2 * i], four[2 * i + 1], 4);
    }
    EACH(lane, 4) {
      st_raw a = pairs[lane & 2], b = pairs[(lane & 2) + 1];
      st_raw column = lane & 1 ? st_zip_high(a, b, 8) : st_zip_low(a, b, 8);
      EACH(half, LANES / 4)
        memcpy(words + (4 * half + lane) * count + at, (char *)&column + 16 * half, 16);
    }
  }
#else
  for (int64_t at = 0; at < count; at++) words[at] = (uint32_t)(rows[at][0] ^ INT32_MIN);
#endif
}

ST_INLINE void sort_matrix(packet *rows, int64_t count, uint32_t *sorted, const void *words,
                           int64_t length) {
  load_rows(rows, count, words, length);
  /* Rows that hold only padding are in order already, and stay so while rows alone are merged. */
  int64_t used = st_divide_up(length, LANES);
  for (int64_t run = GROUP; run < count; run *= 2)
    merge_rows(rows, (used + 2 * run - 1) & -(2 * run), run);
  if (LANES > 1) merge_columns(rows, count, 1);
  if (LANES > 2) merge_columns(rows, count, 2);
  if (LANES > 4) merge_columns(rows, count, 4);
  if (LANES > 8) merge_columns(rows, count, 8);
  store_columns(sorted, rows, count);
}

static void sort_words(uint32_t *sorted, const void *words, int64_t length) {
#if defined(ST_TARGET_avx512)
  /* Half a group of these packets is a whole one of AVX2's. */
  if (length <= GROUP * LANES / 2) {
    st_networks_avx2.sort(sorted, words, length);
    return;
  }
#endif
  packet group[GROUP], rows[MOST_WORDS / LANES];
  int64_t count = GROUP;
  while (count * LANES < length) count *= 2;
  /* A single group never leaves the registers. */
  if (count == GROUP)
    sort_matrix(group, GROUP, sorted, words, length);
  else
    sort_matrix(rows, count, sorted, words, length);
}

const st_network ST_ARCH_NAME(st_networks) = {sort_words, MOST_WORDS};
