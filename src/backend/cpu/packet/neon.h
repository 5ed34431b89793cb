/* 16-byte packets that every AArch64 processor has. */
#include <arm_neon.h>

#define ST_ARCH_NAME(name) name##_neon
#define ST_PACKET_BYTES 16
#define ST_PACKET_REGISTER "w"
#define ST_HAS_ROUNDING 1
#define ST_HAS_FMA 1
#define ST_HAS_LONG_LOOK_UP 0
#define ST_HAS_FLOAT16 1
#define ST_HAS_BYTE_PICKS 0
#define ST_HAS_PARTIAL_MOVES 0
#define ST_LANE_SHIFTS_FROM_BITS 8

#define ST_SLEEF_float32(name, accuracy) Sleef_finz_##name##f4_##accuracy##advsimd
#define ST_SLEEF_float64(name, accuracy) Sleef_finz_##name##d2_##accuracy##advsimd

#define st_sqrt_float32 vsqrtq_f32
#define st_sqrt_float64 vsqrtq_f64
#define st_fma_float32(a, b, c) vfmaq_f32(c, a, b)
#define st_fma_float64(a, b, c) vfmaq_f64(c, a, b)
#define st_floor_float32 vrndmq_f32
#define st_floor_float64 vrndmq_f64
#define st_round_float32 vrndnq_f32
#define st_round_float64 vrndnq_f64
#define st_min_float32 vminq_f32
#define st_max_float32 vmaxq_f32
#define st_min_float64 vminq_f64
#define st_max_float64 vmaxq_f64
#define st_truncate_halves(low, high) \
  vmovn_high_s64(vmovn_s64(vcvtq_s64_f64(low)), vcvtq_s64_f64(high))
#define st_widen_low_half(x) vcvt_f64_f32(vget_low_f32(x))
#define st_widen_high_half(x) vcvt_high_f64_f32(x)
#define st_narrow_halves(low, high) vcvt_high_f32_f64(vcvt_f32_f64(low), high)

typedef uint8x16_t st_raw;

ST_INLINE st_raw st_multiply_high_16(st_raw a, st_raw b) {
  uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
  uint32x4_t high = vmull_high_u16((uint16x8_t)a, (uint16x8_t)b);
  return (st_raw)vuzp2q_u16((uint16x8_t)low, (uint16x8_t)high);
}

ST_INLINE st_raw st_multiply_low_32(st_raw a, st_raw b) {
  return (st_raw)vmull_u32(vmovn_u64((uint64x2_t)a), vmovn_u64((uint64x2_t)b));
}

ST_INLINE float32x4_t st_look_up_float32(const float *table, st_raw index) {
  uint32x4_t places = ((uint32x4_t)index & 7) * 0x04040404 + 0x03020100;
  return (float32x4_t)vqtbl2q_u8(vld1q_u8_x2((const uint8_t *)table), (st_raw)places);
}

ST_INLINE float64x2_t st_look_up_float64(const double *table, st_raw index) {
  uint64x2_t places = (uint64x2_t)index & 15;
  return (float64x2_t){table[places[0]], table[places[1]]};
}

ST_INLINE float64x2_t st_short_look_up_float64(const double *table, st_raw index) {
  uint32x4_t entries = vtrn1q_u32((uint32x4_t)index, (uint32x4_t)index) & 3;
  uint32x4_t places = entries * 0x08080808 + (uint32x4_t)vdupq_n_u64(0x0706050403020100);
  return (float64x2_t)vqtbl2q_u8(vld1q_u8_x2((const uint8_t *)table), (st_raw)places);
}

ST_INLINE bool st_any(st_raw mask) {
  return vmaxvq_u32((uint32x4_t)mask) != 0;
}

ST_INLINE st_raw st_load_halves(const char *from, int64_t distance) {
  (void)distance;
  return vld1q_u8((const uint8_t *)from);
}

ST_INLINE st_raw st_zip_low(st_raw a, st_raw b, int size) {
  if (size == 1) return vzip1q_u8(a, b);
  if (size == 2) return (st_raw)vzip1q_u16((uint16x8_t)a, (uint16x8_t)b);
  if (size == 4) return (st_raw)vzip1q_u32((uint32x4_t)a, (uint32x4_t)b);
  return (st_raw)vzip1q_u64((uint64x2_t)a, (uint64x2_t)b);
}

ST_INLINE st_raw st_zip_high(st_raw a, st_raw b, int size) {
  if (size == 1) return vzip2q_u8(a, b);
  if (size == 2) return (st_raw)vzip2q_u16((uint16x8_t)a, (uint16x8_t)b);
  if (size == 4) return (st_raw)vzip2q_u32((uint32x4_t)a, (uint32x4_t)b);
  return (st_raw)vzip2q_u64((uint64x2_t)a, (uint64x2_t)b);
}

ST_INLINE st_raw st_load_widened(const char *from, int size) {
  uint8x8_t half = vld1_u8((const uint8_t *)from);
  if (size == 1) return (st_raw)vmovl_u8(half);
  return size == 2 ? (st_raw)vmovl_u16((uint16x4_t)half) : (st_raw)vmovl_u32((uint32x2_t)half);
}

/* The narrowing shift leaves four bits of each byte. */
ST_INLINE int st_first_set_byte(st_raw mask) {
  return __builtin_ctzll(vget_lane_u64((uint64x1_t)vshrn_n_u16((uint16x8_t)mask, 4), 0)) / 4;
}

ST_INLINE st_raw st_load_flags(const char *flags, int size) {
  st_raw bytes = vdupq_n_u8(0);
  memcpy(&bytes, flags, (size_t)(ST_PACKET_BYTES / size));
  st_raw mask = vtstq_u8(bytes, bytes);
  for (int width = 1; width < size; width *= 2) mask = vzip1q_u8(mask, mask);
  return mask;
}

ST_INLINE st_raw st_narrow_masks(const st_raw *masks) {
  return vuzp1q_u8(vuzp1q_u8(masks[0], masks[1]), vuzp1q_u8(masks[2], masks[3]));
}

ST_INLINE void st_store_flags(char *flags, st_raw mask, int size) {
  for (int width = size; width > 1; width /= 2) mask = vuzp1q_u8(mask, mask);
  mask = vshrq_n_u8(mask, 7);
  memcpy(flags, &mask, (size_t)(ST_PACKET_BYTES / size));
}

ST_INLINE void st_widen_float16(float *to, const uint16_t *from) {
  vst1q_f32(to, vcvt_f32_f16((float16x4_t)vld1_u16(from)));
}

ST_INLINE void st_narrow_float16(uint16_t *to, const float *from) {
  vst1_u16(to, (uint16x4_t)vcvt_f16_f32(vld1q_f32(from)));
}

ST_INLINE st_raw st_load_int16_32(const char *from) {
  return (st_raw)vmovl_s16(vld1_s16((const int16_t *)from));
}

ST_INLINE st_raw st_load_bytes_32(const char *from) {
  uint32_t four;
  memcpy(&four, from, sizeof four);
  return (st_raw)vmovl_u16(vget_low_u16(vmovl_u8((uint8x8_t)vdup_n_u32(four))));
}

ST_INLINE uint16x8_t st_saturate_to_words(st_raw low, st_raw high) {
  return vqmovn_high_u32(vqmovn_u32(vcvtq_u32_f32((float32x4_t)low)),
                         vcvtq_u32_f32((float32x4_t)high));
}

ST_INLINE st_raw st_saturate_to_bytes(const st_raw *floats) {
  return vqmovn_high_u16(vqmovn_u16(st_saturate_to_words(floats[0], floats[1])),
                         st_saturate_to_words(floats[2], floats[3]));
}

/* These cores notice a run of whole-line stores and stop fetching the lines by themselves. */
ST_INLINE void st_stream_packet(char *to, st_raw packet) {
  vst1q_u8((uint8_t *)to, packet);
}

ST_INLINE void st_stream_fence(void) {}
