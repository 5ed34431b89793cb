/* The steps of labelling that work on one row or two. They count bits, which is one instruction
   only on the later architectures. */
#include "backend/cpu/image/vision.h"
#include "backend/cpu/packet/packet.h"

enum { WORD_BITS = 64 };

/* Gives the bits that start a run. `previous` is the word before. */
ST_INLINE uint64_t starts_of(uint64_t bits, uint64_t previous) {
  return bits & ~(bits << 1 | previous >> (WORD_BITS - 1));
}

ST_INLINE uint64_t pack_word(const char *mask) {
#if defined(ST_TARGET_avx2)
  const uint32_t first = (uint32_t)_mm256_movemask_epi8(st_load_flags(mask, 1));
  return (uint64_t)(uint32_t)_mm256_movemask_epi8(st_load_flags(mask + 32, 1)) << 32 | first;
#else
  const uint64_t low = UINT64_C(0x7F7F7F7F7F7F7F7F);
  uint64_t eights[WORD_BITS / 8], any = 0, bits = 0;
  memcpy(eights, mask, sizeof eights);
  for (int i = 0; i < ST_COUNT_OF(eights); i++) any |= eights[i];
  if (!any) return 0;
  for (int i = 0; i < ST_COUNT_OF(eights); i++) {
    /* The top bit of each byte says whether it is set, and a product brings those together. */
    const uint64_t tops = (((eights[i] & low) + low) | eights[i]) & ~low;
    bits |= tops * UINT64_C(0x0002040810204081) >> 56 << 8 * i;
  }
  return bits;
#endif
}

static int64_t pack(uint64_t *bits, const char *mask, int64_t width) {
  int64_t runs = 0;
  uint64_t previous = 0;
  char short_row[WORD_BITS] = {0};
  if (width < WORD_BITS) mask = memcpy(short_row, mask, (size_t)width);
  for (int64_t at = 0; at < width; at += WORD_BITS) {
    /* The last word steps back to end with the row. */
    const int64_t start = st_clamp(width - WORD_BITS, 0, at);
    const uint64_t word = pack_word(mask + start) >> (at - start);
    runs += __builtin_popcountll(starts_of(word, previous));
    previous = *bits++ = word;
  }
  return runs;
}

/* This is Rem's algorithm, which splices the two paths together as it climbs them. */
ST_INLINE void unite(int32_t *parents, int32_t a, int32_t b) {
  while (parents[a] != parents[b]) {
    const bool climbs_a = parents[a] > parents[b];
    const int32_t later = climbs_a ? a : b, earlier = climbs_a ? b : a, next = parents[later];
    parents[later] = parents[earlier];
    a = next, b = earlier;
  }
}

/* Two runs touch if, where the later one starts, the other has a pixel in the same column, or with
   corners in the column before. Each is then the latest run to have started in its row. */
static void link(int32_t *parents, st_run_row upper, st_run_row lower, int64_t words,
                 bool joins_corners) {
  const uint64_t corners = joins_corners ? UINT64_MAX : 0;
  uint64_t previous_above = 0, previous_below = 0;
  int32_t run_above = upper.first_run - 1, run_below = lower.first_run - 1;
  for (int64_t i = 0; i < words; i++) {
    const uint64_t above = upper.bits[i], below = lower.bits[i];
    const uint64_t starts_above = starts_of(above, previous_above);
    const uint64_t starts_below = starts_of(below, previous_below);
    const uint64_t near_above =
        above | (corners & (above << 1 | previous_above >> (WORD_BITS - 1)));
    const uint64_t near_below =
        below | (corners & (below << 1 | previous_below >> (WORD_BITS - 1)));
    for (uint64_t meets = (starts_above & near_below) | (starts_below & near_above); meets;
         meets &= meets - 1) {
      const uint64_t so_far = meets ^ (meets - 1);
      unite(parents, run_above + __builtin_popcountll(starts_above & so_far),
            run_below + __builtin_popcountll(starts_below & so_far));
    }
    run_above += __builtin_popcountll(starts_above);
    run_below += __builtin_popcountll(starts_below);
    previous_above = above, previous_below = below;
  }
}

typedef int32_t lanes __attribute__((vector_size(ST_PACKET_BYTES ? ST_PACKET_BYTES : 4)));
enum { LANES = sizeof(lanes) / sizeof(int32_t) };

/* Gives all ones in the lanes whose bits are set. */
ST_INLINE lanes lanes_of(uint64_t bits) {
  static const int32_t POWERS[] = {1, 2, 4, 8, 16, 32, 64, 128};
  _Static_assert(sizeof POWERS >= sizeof(lanes), "each lane needs a power");
  lanes powers;
  memcpy(&powers, POWERS, sizeof powers);
  return ((int32_t)bits & powers) == powers;
}

/* Gives one label to the set bits of a word, and 0 to the others. */
ST_INLINE void paint_alike(int32_t *to, uint64_t bits, int32_t label) {
#pragma GCC unroll 8
  for (int at = 0; at < WORD_BITS; at += LANES) {
    const lanes labels = lanes_of(bits >> at) & label;
    memcpy(to + at, &labels, sizeof labels);
  }
}

/* Gives each lane the label of the latest run to have started. */
ST_INLINE lanes latest_labels(const int32_t *latest, uint64_t starts) {
#if defined(ST_TARGET_avx2)
  /* The product adds up the starts so far, with a byte for each lane. */
  const uint64_t ones = UINT64_C(0x0101010101010101);
  const uint64_t alone = (starts & UINT8_MAX) * ones & UINT64_C(0x8040201008040201);
  const uint64_t counts = ((alone + 0x7F * ones) >> 7 & ones) * ones;
  return (lanes)st_look_up_float32((const float *)latest,
                                   _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)counts)));
#else
  int32_t each[LANES];
  for (int lane = 0; lane < LANES; lane++, starts >>= 1) each[lane] = *(latest += starts & 1);
  lanes labels;
  memcpy(&labels, each, sizeof labels);
  return labels;
#endif
}

static void paint(int32_t *restrict to, st_run_row row, const int32_t *labels, int64_t width) {
  const int32_t *latest = labels + row.first_run - 1;
  uint64_t previous = 0;
  for (int64_t at = 0; at < width; at += WORD_BITS) {
    uint64_t bits = *row.bits++, starts = starts_of(bits, previous);
    const int count = __builtin_popcountll(starts), is_continued = (int)(bits & ~starts & 1);
    previous = bits;
    int32_t differences = 0;
    for (int i = !is_continued; i < count && !differences; i++)
      differences = latest[i] ^ latest[count];
    if (!differences && at + WORD_BITS <= width) {
      latest += count;
      paint_alike(to + at, bits, *latest);
      continue;
    }
    const int64_t end = st_min(at + WORD_BITS, width);
    int64_t i = at;
    for (; i + LANES <= end; i += LANES, bits >>= LANES, starts >>= LANES) {
      const lanes painted = lanes_of(bits) & latest_labels(latest, starts);
      memcpy(to + i, &painted, sizeof painted);
      latest += __builtin_popcount(starts & ((1 << LANES) - 1));
    }
    for (; i < end; i++, bits >>= 1, starts >>= 1) {
      latest += starts & 1;
      to[i] = *latest & -(int32_t)(bits & 1);
    }
  }
}

const st_label_kernels ST_ARCH_NAME(st_labels) = {pack, link, paint};
