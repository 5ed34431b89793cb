/* 16-byte packets that every x86-64 processor has. */
#include <emmintrin.h>

#define ST_ARCH_NAME(name) name##_sse2
#define ST_PACKET_BYTES 16
#define ST_PACKET_REGISTER "x"
#define ST_HAS_ROUNDING 0
#define ST_HAS_FMA 0
#define ST_HAS_FLOAT16 0
#define ST_HAS_BYTE_PICKS 0
#define ST_HAS_PARTIAL_MOVES 0
#define ST_LANE_SHIFTS_FROM_BITS 128

#define ST_SLEEF_float32(name, accuracy) Sleef_cinz_##name##f4_##accuracy##sse2
#define ST_SLEEF_float64(name, accuracy) Sleef_cinz_##name##d2_##accuracy##sse2

#define st_sqrt_float32 _mm_sqrt_ps
#define st_sqrt_float64 _mm_sqrt_pd
#define st_min_float32 _mm_min_ps
#define st_max_float32 _mm_max_ps
#define st_min_float64 _mm_min_pd
#define st_max_float64 _mm_max_pd
#define st_widen_low_half(x) _mm_cvtps_pd(x)
#define st_widen_high_half(x) _mm_cvtps_pd(_mm_movehl_ps(x, x))
#define st_truncate_halves(low, high) \
  _mm_unpacklo_epi64(_mm_cvttpd_epi32(low), _mm_cvttpd_epi32(high))

typedef __m128i st_raw;

#define st_multiply_high_16 _mm_mulhi_epu16
#define st_multiply_low_32 _mm_mul_epu32

#define st_sum_bytes(x) _mm_sad_epu8(x, _mm_setzero_si128())

ST_INLINE bool st_any(st_raw mask) {
  return _mm_movemask_epi8(mask) != 0;
}

ST_INLINE st_raw st_load_halves(const char *from, int64_t distance) {
  (void)distance;
  return _mm_loadu_si128((const __m128i *)from);
}

ST_INLINE st_raw st_zip_low(st_raw a, st_raw b, int size) {
  if (size == 1) return _mm_unpacklo_epi8(a, b);
  if (size == 2) return _mm_unpacklo_epi16(a, b);
  return size == 4 ? _mm_unpacklo_epi32(a, b) : _mm_unpacklo_epi64(a, b);
}

ST_INLINE st_raw st_zip_high(st_raw a, st_raw b, int size) {
  if (size == 1) return _mm_unpackhi_epi8(a, b);
  if (size == 2) return _mm_unpackhi_epi16(a, b);
  return size == 4 ? _mm_unpackhi_epi32(a, b) : _mm_unpackhi_epi64(a, b);
}

ST_INLINE st_raw st_load_widened(const char *from, int size) {
  return st_zip_low(_mm_loadl_epi64((const __m128i *)from), _mm_setzero_si128(), size);
}

ST_INLINE int st_first_set_byte(st_raw mask) {
  return __builtin_ctz((unsigned)_mm_movemask_epi8(mask));
}

ST_INLINE st_raw st_load_flags(const char *flags, int size) {
  st_raw bytes = _mm_setzero_si128();
  memcpy(&bytes, flags, (size_t)(ST_PACKET_BYTES / size));
  st_raw is_zero = _mm_cmpeq_epi8(bytes, _mm_setzero_si128());
  for (int width = 1; width < size; width *= 2) is_zero = st_zip_low(is_zero, is_zero, width);
  return ~is_zero;
}

ST_INLINE st_raw st_narrow_masks(const st_raw *masks) {
  return _mm_packs_epi16(_mm_packs_epi32(masks[0], masks[1]), _mm_packs_epi32(masks[2], masks[3]));
}

ST_INLINE void st_store_flags(char *flags, st_raw mask, int size) {
  for (int width = size; width > 1; width /= 2) mask = _mm_packs_epi16(mask, mask);
  mask &= _mm_set1_epi8(1);
  memcpy(flags, &mask, (size_t)(ST_PACKET_BYTES / size));
}

ST_INLINE st_raw st_load_int16_32(const char *from) {
  const st_raw half = _mm_loadl_epi64((const __m128i *)from);
  return _mm_srai_epi32(_mm_unpacklo_epi16(half, half), 16);
}

ST_INLINE st_raw st_load_bytes_32(const char *from) {
  int32_t four;
  memcpy(&four, from, sizeof four);
  const st_raw zeros = _mm_setzero_si128();
  return _mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(four), zeros), zeros);
}

ST_INLINE st_raw st_truncate_to_255(st_raw floats) {
  return _mm_cvttps_epi32(_mm_min_ps(_mm_set1_ps(UINT8_MAX), (__m128)floats));
}

ST_INLINE st_raw st_saturate_to_bytes(const st_raw *floats) {
  return _mm_packus_epi16(
      _mm_packs_epi32(st_truncate_to_255(floats[0]), st_truncate_to_255(floats[1])),
      _mm_packs_epi32(st_truncate_to_255(floats[2]), st_truncate_to_255(floats[3])));
}

ST_INLINE void st_stream_packet(char *to, st_raw packet) {
  _mm_stream_si128((__m128i *)to, packet);
}

#define st_stream_fence _mm_sfence
