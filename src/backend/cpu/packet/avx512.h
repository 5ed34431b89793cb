/* 64-byte packets, with AVX-512 F, DQ, BW and VL. The copy kernels are not built for them, so this
   header lacks some steps of a transpose. */
#include <immintrin.h>

#define ST_ARCH_NAME(name) name##_avx512
#define ST_PACKET_BYTES 64
#define ST_PACKET_REGISTER "v"
#define ST_HAS_ROUNDING 1
#define ST_HAS_FMA 1
#define ST_HAS_LONG_LOOK_UP 1
#define ST_HAS_FLOAT16 1
#define ST_HAS_BYTE_PICKS 1
#define ST_HAS_PARTIAL_MOVES 1
#define ST_LANE_SHIFTS_FROM_BITS 16

#define ST_SLEEF_float32(name, accuracy) Sleef_finz_##name##f16_##accuracy##avx512f
#define ST_SLEEF_float64(name, accuracy) Sleef_finz_##name##d8_##accuracy##avx512f

#define st_sqrt_float32 _mm512_sqrt_ps
#define st_sqrt_float64 _mm512_sqrt_pd
#define st_fma_float32 _mm512_fmadd_ps
#define st_fma_float64 _mm512_fmadd_pd
#define st_floor_float32(x) _mm512_roundscale_ps(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#define st_floor_float64(x) _mm512_roundscale_pd(x, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)
#define st_round_float32(x) _mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)
#define st_round_float64(x) _mm512_roundscale_pd(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)

/* These are accurate to 14 bits. */
#define st_rough_rsqrt_float32 _mm512_rsqrt14_ps
#define st_rough_rsqrt_float64 _mm512_rsqrt14_pd

/* These give `b` where it is a NaN. */
#define st_min_float32(a, b) _mm512_min_ps(a, b)
#define st_max_float32(a, b) _mm512_max_ps(a, b)
#define st_min_float64(a, b) _mm512_min_pd(a, b)
#define st_max_float64(a, b) _mm512_max_pd(a, b)

#define st_widen_low_half(x) _mm512_cvtps_pd(_mm512_castps512_ps256(x))
#define st_widen_high_half(x) _mm512_cvtps_pd(_mm512_extractf32x8_ps(x, 1))
#define st_narrow_halves(low, high) \
  _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high), 1)
#define st_truncate_halves(low, high) \
  _mm512_inserti64x4(_mm512_castsi256_si512(_mm512_cvttpd_epi32(low)), _mm512_cvttpd_epi32(high), 1)

typedef __m512i st_raw;

#define st_multiply_high_16 _mm512_mulhi_epu16
#define st_multiply_low_32 _mm512_mul_epu32

ST_INLINE __m512 st_look_up_float32(const float *table, st_raw index) {
  return _mm512_permutexvar_ps(index, _mm512_broadcast_f32x8(_mm256_loadu_ps(table)));
}

ST_INLINE __m512d st_look_up_float64(const double *table, st_raw index) {
  return _mm512_permutex2var_pd(_mm512_loadu_pd(table), index, _mm512_loadu_pd(table + 8));
}

#define st_sum_bytes(x) _mm512_sad_epu8(x, _mm512_setzero_si512())

ST_INLINE bool st_any(st_raw mask) {
  return _mm512_test_epi32_mask(mask, mask) != 0;
}

ST_INLINE int st_first_set_byte(st_raw mask) {
  return __builtin_ctzll(_mm512_movepi8_mask(mask));
}

/* These touch only the first `bytes` bytes, from 1 to a whole packet. The load makes the others 0.
 */
ST_INLINE st_raw st_load_part(const char *from, int64_t bytes) {
  return _mm512_maskz_loadu_epi8(UINT64_MAX >> (ST_PACKET_BYTES - bytes), from);
}

ST_INLINE void st_store_part(char *to, st_raw packet, int64_t bytes) {
  _mm512_mask_storeu_epi8(to, UINT64_MAX >> (ST_PACKET_BYTES - bytes), packet);
}

/* A load that straddles two cache lines takes twice as long, and waits for any store to them. A
   realigner loads whole lines instead, and shifts them into place. */
#define ST_HAS_REALIGNED_LOADS 1

typedef struct {
  const st_raw *line;
  st_raw held, picks;
} st_realigner;

/* The elements have 2 bytes or more, and `from` is a multiple of their `size`. */
ST_INLINE st_realigner st_start_realigning(const char *from, int64_t size) {
  const uintptr_t shift = (uintptr_t)from % ST_PACKET_BYTES;
  const st_raw *line = (const st_raw *)(from - shift);
  const st_raw lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const st_raw halves = _mm512_set_epi16(31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17,
                                         16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  return (st_realigner){line, *line,
                        size == 2 ? _mm512_add_epi16(halves, _mm512_set1_epi16((short)(shift / 2)))
                                  : _mm512_add_epi32(lanes, _mm512_set1_epi32((int)(shift / 4)))};
}

ST_INLINE st_raw st_next_realigned(st_realigner *self, int64_t size) {
  const st_raw earlier = self->held;
  self->held = *++self->line;
  __asm__("" : "+v"(self->held)); /* Otherwise the compiler loads each line twice. */
  return size == 2 ? _mm512_permutex2var_epi16(earlier, self->picks, self->held)
                   : _mm512_permutex2var_epi32(earlier, self->picks, self->held);
}

ST_INLINE st_raw st_load_widened(const char *from, int size) {
  __m256i half = _mm256_loadu_si256((const __m256i *)from);
  if (size == 1) return _mm512_cvtepu8_epi16(half);
  return size == 2 ? _mm512_cvtepu16_epi32(half) : _mm512_cvtepu32_epi64(half);
}

ST_INLINE st_raw st_zip_low(st_raw a, st_raw b, int size) {
  if (size == 1) return _mm512_unpacklo_epi8(a, b);
  if (size == 2) return _mm512_unpacklo_epi16(a, b);
  return size == 4 ? _mm512_unpacklo_epi32(a, b) : _mm512_unpacklo_epi64(a, b);
}

ST_INLINE st_raw st_zip_high(st_raw a, st_raw b, int size) {
  if (size == 1) return _mm512_unpackhi_epi8(a, b);
  if (size == 2) return _mm512_unpackhi_epi16(a, b);
  return size == 4 ? _mm512_unpackhi_epi32(a, b) : _mm512_unpackhi_epi64(a, b);
}

#define st_pick_bytes(bytes, places) _mm512_shuffle_epi8(bytes, places)

ST_INLINE st_raw st_load_flags(const char *flags, int size) {
  if (size == 1) {
    st_raw bytes = _mm512_loadu_si512(flags);
    return _mm512_movm_epi8(_mm512_test_epi8_mask(bytes, bytes));
  }
  if (size == 2) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)flags);
    return _mm512_movm_epi16(_mm256_test_epi8_mask(bytes, bytes));
  }
  __m128i bytes =
      size == 4 ? _mm_loadu_si128((const __m128i *)flags) : _mm_loadl_epi64((const __m128i *)flags);
  __mmask16 is_set = _mm_test_epi8_mask(bytes, bytes);
  return size == 4 ? _mm512_movm_epi32(is_set) : _mm512_movm_epi64((__mmask8)is_set);
}

ST_INLINE st_raw st_narrow_masks(const st_raw *masks) {
  st_raw bytes = _mm512_packs_epi16(_mm512_packs_epi32(masks[0], masks[1]),
                                    _mm512_packs_epi32(masks[2], masks[3]));
  return _mm512_permutexvar_epi32(
      _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), bytes);
}

ST_INLINE void st_store_flags(char *flags, st_raw mask, int size) {
  if (size == 1)
    _mm512_storeu_si512(flags, mask & _mm512_set1_epi8(1));
  else if (size == 2)
    _mm256_storeu_si256((__m256i *)flags, _mm512_cvtepi16_epi8(mask) & _mm256_set1_epi8(1));
  else if (size == 4)
    _mm_storeu_si128((__m128i *)flags, _mm512_cvtepi32_epi8(mask) & _mm_set1_epi8(1));
  else
    _mm_storel_epi64((__m128i *)flags, _mm512_cvtepi64_epi8(mask) & _mm_set1_epi8(1));
}

ST_INLINE void st_widen_float16(float *to, const uint16_t *from) {
  _mm512_storeu_ps(to, _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)from)));
}

ST_INLINE void st_narrow_float16(uint16_t *to, const float *from) {
  _mm256_storeu_si256((__m256i *)to,
                      _mm512_cvtps_ph(_mm512_loadu_ps(from), _MM_FROUND_TO_NEAREST_INT));
}

ST_INLINE st_raw st_load_bytes_32(const char *from) {
  return _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)from));
}

ST_INLINE st_raw st_load_int16_32(const char *from) {
  return _mm512_cvtepi16_epi32(_mm256_loadu_si256((const __m256i *)from));
}

ST_INLINE st_raw st_truncate_to_255(st_raw floats) {
  return _mm512_cvttps_epi32(_mm512_min_ps(_mm512_set1_ps(UINT8_MAX), (__m512)floats));
}

ST_INLINE st_raw st_saturate_to_bytes(const st_raw *floats) {
  st_raw bytes = _mm512_packus_epi16(
      _mm512_packs_epi32(st_truncate_to_255(floats[0]), st_truncate_to_255(floats[1])),
      _mm512_packs_epi32(st_truncate_to_255(floats[2]), st_truncate_to_255(floats[3])));
  return _mm512_permutexvar_epi32(
      _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), bytes);
}

ST_INLINE void st_stream_packet(char *to, st_raw packet) {
  _mm512_stream_si512((st_raw *)to, packet);
}

#define st_stream_fence _mm_sfence
