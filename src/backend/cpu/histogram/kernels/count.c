/* Finds the bins of values, and tallies keys. */
#include "backend/cpu/histogram/count_kernels.h"
#include "backend/cpu/packet/packet.h"

enum { WORD = sizeof(uint64_t), WORDS_PER_LINE = ST_CACHE_LINE / WORD, PREFETCH_BYTES = 2048 };

ST_INLINE uint64_t load_word(const char *line, int index) {
  uint64_t word;
  memcpy(&word, line + index * WORD, WORD);
  return word;
}

ST_INLINE uint32_t load_key(const char *keys, int64_t index, int size) {
  if (size == 1) return ((const uint8_t *)keys)[index];
  return size == 2 ? ((const uint16_t *)keys)[index] : ((const uint32_t *)keys)[index];
}

ST_INLINE bool repeats_word(const char *line, int lines, uint64_t word) {
#if ST_PACKET_BYTES
  typedef uint64_t words __attribute__((vector_size(ST_PACKET_BYTES), aligned(1), may_alias));
  typedef uint32_t halves __attribute__((vector_size(ST_PACKET_BYTES)));
  words difference = {0};
  for (int at = 0; at < lines * ST_CACHE_LINE; at += ST_PACKET_BYTES)
    difference |= *(const words *)(line + at) ^ word;
  return !st_any((st_raw)((halves)difference != 0));
#else
  uint64_t difference = 0;
  for (int i = 0; i < lines * WORDS_PER_LINE; i++) difference |= load_word(line, i) ^ word;
  return difference == 0;
#endif
}

/* Returns how many cache lines, up to `most`, hold nothing but the first key. Varied data fails the
   first test, so it costs only one comparison a line. */
ST_INLINE int64_t lines_of_one_key(const char *line, int64_t most, int size) {
  uint64_t first = load_word(line, 0), last = load_word(line, WORDS_PER_LINE - 1);
  if (first != (last << 8 * size | last >> (64 - 8 * size))) return 0;
  int64_t lines = 0;
  while (lines + 4 <= most && repeats_word(line + lines * ST_CACHE_LINE, 4, first)) lines += 4;
  while (lines < most && repeats_word(line + lines * ST_CACHE_LINE, 1, first)) lines++;
  return lines;
}

/* Tallies one cache line of keys. They are shifted out of whole words, which leaves the processor's
   load units free for the counters. */
ST_INLINE void tally_line(uint32_t *const *ways, const char *line, int size) {
  const int per_word = WORD / size, bits = 8 * size;
#pragma GCC unroll 8
  for (int i = 0; i < WORDS_PER_LINE; i++) {
    uint64_t word = load_word(line, i);
#pragma GCC unroll 8
    for (int key = 0; key < per_word; key++)
      ways[(i * per_word + key) % ST_TALLY_WAYS][word >> key * bits & UINT64_MAX >> (64 - bits)]++;
  }
}

ST_INLINE void tally(uint32_t *tables, int64_t pitch, const char *keys, int64_t count, int size) {
  uint32_t *ways[ST_TALLY_WAYS];
  for (int way = 0; way < ST_TALLY_WAYS; way++) ways[way] = tables + way * pitch;
  const int per_line = ST_CACHE_LINE / size;
  while (count >= per_line) {
    if (size < (int)sizeof(uint32_t)) st_prefetch(keys, PREFETCH_BYTES);
    int64_t lines = lines_of_one_key(keys, count / per_line, size);
    if (lines > 0) {
      tables[load_key(keys, 0, size)] += (uint32_t)(lines * per_line);
    } else {
      tally_line(ways, keys, size);
      lines = 1;
    }
    count -= lines * per_line;
    keys += lines * ST_CACHE_LINE;
  }
  for (int64_t i = 0; i < count; i++) tables[i % ST_TALLY_WAYS * pitch + load_key(keys, i, size)]++;
}

static void tally_bytes(uint32_t *tables, int64_t pitch, const void *keys, int64_t count) {
  tally(tables, pitch, keys, count, sizeof(uint8_t));
}

static void tally_pairs(uint32_t *tables, int64_t pitch, const void *keys, int64_t count) {
  tally(tables, pitch, keys, count, sizeof(uint16_t));
}

static void tally_slots(uint32_t *tables, int64_t pitch, const void *keys, int64_t count) {
  tally(tables, pitch, keys, count, sizeof(uint32_t));
}

/* Slots are found STEP at a time, which is one cache line of them, and are tallied LAG slots
   later. */
enum { STEP = ST_CACHE_LINE / sizeof(uint32_t), LAG = 4 * STEP };

#define TEMPLATE "backend/cpu/histogram/kernels/count_locators.h"
#include "backend/cpu/packet/each_dtype.h"

const st_count_kernels ST_ARCH_NAME(st_counts) = {
    .by_ratio = {[ST_UINT32] = by_ratio_uint32, [ST_UINT64] = by_ratio_uint64},
    .by_position = {[ST_FLOAT32] = by_position_float32, [ST_FLOAT64] = by_position_float64},
    .tally_by_position =
        {[ST_FLOAT32] = tally_by_position_float32, [ST_FLOAT64] = tally_by_position_float64},
    .by_search = {[ST_INT64] = by_search_int64,
                  [ST_UINT64] = by_search_uint64,
                  [ST_FLOAT32] = by_search_float32,
                  [ST_FLOAT64] = by_search_float64},
    .tally_bytes = tally_bytes,
    .tally_pairs = tally_pairs,
    .tally_slots = tally_slots,
};
