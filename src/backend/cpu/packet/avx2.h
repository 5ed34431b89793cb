/* 32-byte packets, with FMA and F16C. */
#include <immintrin.h>

#define ST_ARCH_NAME(name) name##_avx2
#define ST_PACKET_BYTES 32
#define ST_PACKET_REGISTER "x"
#define ST_HAS_ROUNDING 1
#define ST_HAS_FMA 1
#define ST_HAS_LONG_LOOK_UP 0
#define ST_HAS_FLOAT16 1
#define ST_HAS_BYTE_PICKS 1
#define ST_HAS_PARTIAL_MOVES 0
#define ST_LANE_SHIFTS_FROM_BITS 32

#define ST_SLEEF_float32(name, accuracy) Sleef_finz_##name##f8_##accuracy##avx2
#define ST_SLEEF_float64(name, accuracy) Sleef_finz_##name##d4_##accuracy##avx2

#define st_sqrt_float32 _mm256_sqrt_ps
#define st_sqrt_float64 _mm256_sqrt_pd
#define st_fma_float32 _mm256_fmadd_ps
#define st_fma_float64 _mm256_fmadd_pd
#define st_floor_float32 _mm256_floor_ps
#define st_floor_float64 _mm256_floor_pd
#define st_round_float32(x) _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)
#define st_round_float64(x) _mm256_round_pd(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)

/* These give `b` where it is a NaN. */
#define st_min_float32(a, b) _mm256_min_ps(a, b)
#define st_max_float32(a, b) _mm256_max_ps(a, b)
#define st_min_float64(a, b) _mm256_min_pd(a, b)
#define st_max_float64(a, b) _mm256_max_pd(a, b)

/* These convert between a float32 packet and two float64 packets. */
#define st_widen_low_half(x) _mm256_cvtps_pd(_mm256_castps256_ps128(x))
#define st_widen_high_half(x) _mm256_cvtps_pd(_mm256_extractf128_ps(x, 1))
#define st_narrow_halves(low, high) _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low))

/* This rounds two float64 packets toward zero, into one int32 packet that holds their values. */
#define st_truncate_halves(low, high) \
  _mm256_set_m128i(_mm256_cvttpd_epi32(high), _mm256_cvttpd_epi32(low))

typedef __m256i st_raw;

/* The first gives the high halves of the products of unsigned 16-bit lanes. The second gives the
   products of the low halves of unsigned 64-bit lanes. */
#define st_multiply_high_16 _mm256_mulhi_epu16
#define st_multiply_low_32 _mm256_mul_epu32

/* These pick from 8 floats or 16 doubles, by the lowest bits of each lane of `index`. */
ST_INLINE __m256 st_look_up_float32(const float *table, st_raw index) {
  return _mm256_permutevar8x32_ps(_mm256_loadu_ps(table), index);
}

ST_INLINE __m256d st_look_up_float64(const double *table, st_raw index) {
  index &= 15;
  return (__m256d){table[index[0]], table[index[1]], table[index[2]], table[index[3]]};
}

/* This picks from 4 doubles, and is much quicker. */
ST_INLINE __m256d st_short_look_up_float64(const double *table, st_raw index) {
  st_raw twice = _mm256_slli_epi32(_mm256_shuffle_epi32(index, _MM_SHUFFLE(2, 2, 0, 0)), 1);
  return (__m256d)_mm256_permutevar8x32_ps((__m256)_mm256_loadu_pd(table), twice | 1LL << 32);
}

/* Gives the sum of each eight unsigned bytes, in a 64-bit lane. */
#define st_sum_bytes(x) _mm256_sad_epu8(x, _mm256_setzero_si256())

ST_INLINE bool st_any(st_raw mask) {
  return _mm256_movemask_epi8(mask) != 0;
}

ST_INLINE st_raw st_load_halves(const char *from, int64_t distance) {
  st_raw low = _mm256_castsi128_si256(_mm_loadu_si128((const __m128i *)from));
  return _mm256_inserti128_si256(low, _mm_loadu_si128((const __m128i *)(from + distance)), 1);
}

/* Loads half a packet of unsigned elements of `size` bytes into lanes of twice that size. */
ST_INLINE st_raw st_load_widened(const char *from, int size) {
  __m128i half = _mm_loadu_si128((const __m128i *)from);
  if (size == 1) return _mm256_cvtepu8_epi16(half);
  return size == 2 ? _mm256_cvtepu16_epi32(half) : _mm256_cvtepu32_epi64(half);
}

/* Returns the number of the first byte that is set in a mask, which must have one. */
ST_INLINE int st_first_set_byte(st_raw mask) {
  return __builtin_ctz((unsigned)_mm256_movemask_epi8(mask));
}

ST_INLINE st_raw st_zip_low(st_raw a, st_raw b, int size) {
  if (size == 1) return _mm256_unpacklo_epi8(a, b);
  if (size == 2) return _mm256_unpacklo_epi16(a, b);
  return size == 4 ? _mm256_unpacklo_epi32(a, b) : _mm256_unpacklo_epi64(a, b);
}

ST_INLINE st_raw st_zip_high(st_raw a, st_raw b, int size) {
  if (size == 1) return _mm256_unpackhi_epi8(a, b);
  if (size == 2) return _mm256_unpackhi_epi16(a, b);
  return size == 4 ? _mm256_unpackhi_epi32(a, b) : _mm256_unpackhi_epi64(a, b);
}

/* The low half first. */
ST_INLINE void st_store_halves(char *to, int64_t distance, st_raw packet) {
  _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(packet));
  _mm_storeu_si128((__m128i *)(to + distance), _mm256_extracti128_si256(packet, 1));
}

/* Each 16 bytes of the result are picked from the same 16 of `bytes`. */
#define st_pick_bytes(bytes, places) _mm256_shuffle_epi8(bytes, places)

ST_INLINE st_raw st_load_flags(const char *flags, int size) {
  if (size == 1)
    return ~_mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)flags), _mm256_setzero_si256());
  int32_t four;
  memcpy(&four, flags, sizeof four);
  __m128i bytes = size == 2   ? _mm_loadu_si128((const __m128i *)flags)
                  : size == 4 ? _mm_loadl_epi64((const __m128i *)flags)
                              : _mm_cvtsi32_si128(four);
  __m128i is_zero = _mm_cmpeq_epi8(bytes, _mm_setzero_si128());
  if (size == 2) return ~_mm256_cvtepi8_epi16(is_zero);
  return size == 4 ? ~_mm256_cvtepi8_epi32(is_zero) : ~_mm256_cvtepi8_epi64(is_zero);
}

/* Gives a byte for each 32-bit lane of four masks. */
ST_INLINE st_raw st_narrow_masks(const st_raw *masks) {
  st_raw bytes = _mm256_packs_epi16(_mm256_packs_epi32(masks[0], masks[1]),
                                    _mm256_packs_epi32(masks[2], masks[3]));
  return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

ST_INLINE void st_store_flags(char *flags, st_raw mask, int size) {
  if (size == 1) {
    _mm256_storeu_si256((__m256i *)flags, mask & _mm256_set1_epi8(1));
    return;
  }
  __m128i narrow = _mm_packs_epi16(_mm256_castsi256_si128(mask), _mm256_extracti128_si256(mask, 1));
  for (int width = size; width > 2; width /= 2) narrow = _mm_packs_epi16(narrow, narrow);
  narrow &= _mm_set1_epi8(1);
  memcpy(flags, &narrow, (size_t)(ST_PACKET_BYTES / size));
}

ST_INLINE void st_widen_float16(float *to, const uint16_t *from) {
  _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from)));
}

ST_INLINE void st_narrow_float16(uint16_t *to, const float *from) {
  _mm_storeu_si128((__m128i *)to,
                   _mm256_cvtps_ph(_mm256_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT));
}

/* Loads a quarter of a packet of unsigned bytes into 32-bit lanes. */
ST_INLINE st_raw st_load_bytes_32(const char *from) {
  return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
}

/* Loads half a packet of int16 into 32-bit lanes. */
ST_INLINE st_raw st_load_int16_32(const char *from) {
  return _mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)from));
}

/* A NaN passes through min, and then becomes the least integer. */
ST_INLINE st_raw st_truncate_to_255(st_raw floats) {
  return _mm256_cvttps_epi32(_mm256_min_ps(_mm256_set1_ps(UINT8_MAX), (__m256)floats));
}

/* Casts four packets of float32 to one of uint8. */
ST_INLINE st_raw st_saturate_to_bytes(const st_raw *floats) {
  st_raw bytes = _mm256_packus_epi16(
      _mm256_packs_epi32(st_truncate_to_255(floats[0]), st_truncate_to_255(floats[1])),
      _mm256_packs_epi32(st_truncate_to_255(floats[2]), st_truncate_to_255(floats[3])));
  return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

ST_INLINE void st_stream_packet(char *to, st_raw packet) {
  _mm256_stream_si256((__m256i *)to, packet);
}

#define st_stream_fence _mm_sfence
