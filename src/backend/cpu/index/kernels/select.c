/* The packet loops of selecting. */
#include "backend/cpu/index/select.h"

#include "backend/cpu/packet/packet.h"

static bool resolve(int64_t *places, const int64_t *given, int64_t count, st_numbering numbering) {
  uint64_t length = (uint64_t)numbering.length, first = (uint64_t)numbering.first;
  uint64_t turn = numbering.counts_back ? length + first : 0, outside = 0;
  for (int64_t i = 0; i < count; i++) {
    uint64_t value = (uint64_t)given[i], place = value - first + (-(value >> 63) & turn);
    /* Sign bits do for comparisons, which SSE2 lacks at this width. */
    outside |= place | (length - 1 - place);
    places[i] = (int64_t)place;
  }
  return outside >> 63 == 0;
}

#if defined(ST_TARGET_avx2)
/* A shuffle looks 16 entries up, and gives 0 for a negative index. As the index drops by 16 for
   each part of the table, a byte collects the differences between the parts up to its own. */
static int64_t translate_packets(uint8_t *to, const uint8_t *from, int64_t count,
                                 const uint8_t *table) {
  __m256i parts[16];
  for (int i = 0; i < 16; i++)
    parts[i] = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table + i));
  for (int i = 15; i > 0; i--)
    if (i != 8) parts[i] ^= parts[i - 1];
  int64_t done = 0;
  for (; done + ST_PACKET_BYTES <= count; done += ST_PACKET_BYTES) {
    __m256i low = _mm256_loadu_si256((const __m256i *)(from + done));
    __m256i high = low ^ _mm256_set1_epi8(INT8_MIN), found = _mm256_setzero_si256();
    for (int i = 0; i < 8; i++) {
      found ^= _mm256_shuffle_epi8(parts[i], low) ^ _mm256_shuffle_epi8(parts[8 + i], high);
      low = _mm256_subs_epi8(low, _mm256_set1_epi8(16));
      high = _mm256_subs_epi8(high, _mm256_set1_epi8(16));
    }
    _mm256_storeu_si256((__m256i *)(to + done), found);
  }
  return done;
}
#elif defined(ST_TARGET_neon)
static int64_t translate_packets(uint8_t *to, const uint8_t *from, int64_t count,
                                 const uint8_t *table) {
  uint8x16x4_t parts[4];
  for (int i = 0; i < 4; i++) parts[i] = vld1q_u8_x4(table + 64 * i);
  int64_t done = 0;
  for (; done + ST_PACKET_BYTES <= count; done += ST_PACKET_BYTES) {
    uint8x16_t index = vld1q_u8(from + done), found = vdupq_n_u8(0);
    for (int i = 0; i < 4; i++, index -= 64) found = vqtbx4q_u8(found, parts[i], index);
    vst1q_u8(to + done, found);
  }
  return done;
}
#else
/* With no byte shuffle, the most that can be shared is the store. */
static int64_t translate_packets(uint8_t *to, const uint8_t *from, int64_t count,
                                 const uint8_t *table) {
  int64_t done = 0;
  for (; done + 4 <= count; done += 4) {
    uint32_t word, found = 0;
    memcpy(&word, from + done, sizeof word);
    for (int shift = 0; shift < 32; shift += 8)
      found |= (uint32_t)table[word >> shift & 0xff] << shift;
    memcpy(to + done, &found, sizeof found);
  }
  return done;
}
#endif

static void translate(uint8_t *to, const uint8_t *from, int64_t count, const uint8_t *table) {
  for (int64_t i = translate_packets(to, from, count, table); i < count; i++)
    to[i] = table[from[i]];
}

static int64_t count_true(const uint8_t *flags, int64_t count) {
  enum { FITS_A_BYTE = 224 };
  int64_t total = 0;
  for (int64_t start = 0; start < count; start += FITS_A_BYTE) {
    uint8_t part = 0;
    for (int64_t i = start; i < st_min(start + FITS_A_BYTE, count); i++) part += flags[i] != 0;
    total += part;
  }
  return total;
}

const st_select_kernels ST_ARCH_NAME(st_selects) = {resolve, translate, count_true};
