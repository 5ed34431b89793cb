/* The packet loops of selecting. */
#include "backend/cpu/index/select.h"

#include "backend/cpu/packet/packet.h"

static bool resolve(int64_t *places, const int64_t *given, int64_t count, st_numbering numbering) {
  uint64_t length = (uint64_t)numbering.length, first = (uint64_t)numbering.first;
  uint64_t turn = numbering.counts_back ? length + first : 0, outside = 0;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    uint64_t value = (uint64_t)given[i], place = value - first + (-(value >> 63) & turn);
    /* Sign bits do for comparisons, which SSE2 lacks at this width. */
    outside |= place | (length - 1 - place);
    places[i] = (int64_t)place;
  }
  return outside >> 63 == 0;
}

static void follow(int64_t *places, int64_t first, int64_t count, const st_index_lines *lines) {
  const int64_t *lengths = lines->shape.lengths, *strides = lines->strides;
  const int last = lines->shape.ndim - 1;
  const int64_t step = lines->step, stride = strides[last];
  int64_t at[ST_MAX_NDIM], origin = 0, skipped = first % lengths[last];
  for (int axis = last - 1; axis >= 0; axis--) {
    first /= lengths[axis + 1];
    at[axis] = first % lengths[axis];
    origin += at[axis] * strides[axis];
  }
  for (; count > 0; skipped = 0) {
    int64_t run = st_min(count, lengths[last] - skipped), start = origin + skipped * stride;
    if (step == 1 && stride == 0)
      for (int64_t i = 0; i < run; i++) places[i] += start;
    else
      for (int64_t i = 0; i < run; i++) places[i] = places[i] * step + start + i * stride;
    places += run, count -= run;
    for (int axis = last - 1; axis >= 0; axis--) {
      origin += strides[axis];
      if (++at[axis] < lengths[axis]) break;
      origin -= at[axis] * strides[axis];
      at[axis] = 0;
    }
  }
}

#if defined(ST_TARGET_avx512)
/* Looks up the byte at the bottom of each 16-bit lane. The table is read as 128 pairs of entries,
   of which one permutation picks among half. The pair that holds the entry is returned. */
ST_INLINE __m512i find_pairs(const __m512i *quarters, __m512i index) {
  __m512i pair = _mm512_srli_epi16(index, 1);
  return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(index, _mm512_set1_epi16(0x80)),
                                 _mm512_permutex2var_epi16(quarters[0], pair, quarters[1]),
                                 _mm512_permutex2var_epi16(quarters[2], pair, quarters[3]));
}

static int64_t translate_packets(uint8_t *to, const uint8_t *from, int64_t count,
                                 const uint8_t *table) {
  __m512i quarters[4];
  memcpy(quarters, table, sizeof quarters);
  const __m512i pair_starts = _mm512_set4_epi32(0x0E0E0C0C, 0x0A0A0808, 0x06060404, 0x02020000);
  const __mmask64 odd_bytes = UINT64_C(0xAAAAAAAAAAAAAAAA);
  int64_t done = 0;
  for (; done + ST_PACKET_BYTES <= count; done += ST_PACKET_BYTES) {
    __m512i index = _mm512_loadu_si512(from + done);
    __m512i places = pair_starts | (index & _mm512_set1_epi8(1));
    __m512i even = _mm512_shuffle_epi8(find_pairs(quarters, index), places);
    __m512i odd_pairs = find_pairs(quarters, _mm512_srli_epi16(index, 8));
    _mm512_storeu_si512(to + done, _mm512_mask_shuffle_epi8(even, odd_bytes, odd_pairs, places));
  }
  return done;
}
#elif defined(ST_TARGET_avx2)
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

/* Each column of a cache line has a counter of one byte, which is added up before it can wrap. */
static int64_t count_true(const uint8_t *flags, int64_t count) {
  int64_t total = 0, at = 0;
  while (count - at >= ST_CACHE_LINE) {
    uint8_t columns[ST_CACHE_LINE] = {0};
    for (int64_t rows = st_min((count - at) / ST_CACHE_LINE, UINT8_MAX); rows > 0;
         rows--, at += ST_CACHE_LINE)
      for (int i = 0; i < ST_CACHE_LINE; i++) columns[i] += flags[at + i] != 0;
    int sum = 0;
    for (int i = 0; i < ST_CACHE_LINE; i++) sum += columns[i];
    total += sum;
  }
  for (; at < count; at++) total += flags[at] != 0;
  return total;
}

/* Gives a bit for each of 64 flags. */
ST_INLINE uint64_t flags_to_bits(const uint8_t *flags) {
  uint64_t bits = 0;
#if defined(ST_TARGET_avx512)
  bits = _mm512_movepi8_mask(st_load_flags((const char *)flags, 1));
#elif defined(ST_TARGET_avx2)
  for (int at = 0; at < 64; at += ST_PACKET_BYTES)
    bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(st_load_flags((const char *)flags + at, 1))
            << at;
#elif defined(ST_TARGET_sse2)
  for (int at = 0; at < 64; at += ST_PACKET_BYTES)
    bits |= (uint64_t)_mm_movemask_epi8(st_load_flags((const char *)flags + at, 1)) << at;
#else
  /* The sum sets the top bit of each true byte, and the product brings those bits together. */
  const uint64_t low_bits = UINT64_C(0x7f7f7f7f7f7f7f7f);
  for (int at = 0; at < 64; at += 8) {
    uint64_t word;
    memcpy(&word, flags + at, sizeof word);
    uint64_t tops = (((word & low_bits) + low_bits) | word) & ~low_bits;
    bits |= (tops * UINT64_C(0x0002040810204081)) >> 56 << at;
  }
#endif
  return bits;
}

/* Appends `first` plus the number of each set bit, and returns the new end of the list. It stores
   more places than it keeps, since a branch for each would be mispredicted. */
ST_INLINE int64_t *append_places(int64_t *places, int64_t first, uint64_t bits) {
#if defined(ST_TARGET_avx512)
  __m512i numbers = _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7) + first;
  for (int byte = 0; byte < 8; byte++, bits >>= 8, numbers += 8) {
    _mm512_storeu_si512(places, _mm512_mask_compress_epi64(numbers, (__mmask8)bits, numbers));
    places += __builtin_popcount(bits & UINT8_MAX);
  }
#else
  static const int64_t set_bits[16][4] __attribute__((aligned(32))) = {
      {0}, {0},    {1},    {0, 1},    {2},    {0, 2},    {1, 2},    {0, 1, 2},
      {3}, {0, 3}, {1, 3}, {0, 1, 3}, {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
  static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  typedef int64_t packet __attribute__((vector_size(ST_PACKET_BYTES ? ST_PACKET_BYTES : 8)));
  enum { LANES = sizeof(packet) / sizeof *places };
  packet starts = first + (packet){0};
  for (int nibble = 0; nibble < 16; nibble++, bits >>= 4, starts += 4) {
    for (int lane = 0; lane < 4; lane += LANES) {
      packet found;
      memcpy(&found, &set_bits[bits & 15][lane], sizeof found);
      found += starts;
      memcpy(places + lane, &found, sizeof found);
    }
    places += counts[bits & 15];
  }
#endif
  return places;
}

static int64_t find_true(const uint8_t *flags, int64_t first, int64_t end, int64_t *places) {
  enum { FEW = 4 };
  int64_t *next = places, at = first;
  for (; at + 64 <= end; at += 64) {
    uint64_t bits = flags_to_bits(flags + at), rest = bits;
    /* A sparse mask is done once the lowest few bits have been taken. */
    int64_t few = 0;
    for (int i = 0; i < FEW; i++, rest &= rest - 1) {
      next[i] = at + __builtin_ctzll(rest | UINT64_C(1) << 63);
      few += rest != 0;
    }
    next = rest ? append_places(next, at, bits) : next + few;
  }
  for (; at < end; at++) *next = at, next += flags[at] != 0;
  return next - places;
}

const st_select_kernels ST_ARCH_NAME(st_selects) = {resolve, follow, translate, count_true,
                                                    find_true};
