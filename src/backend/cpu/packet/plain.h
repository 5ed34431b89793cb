/* Packets of one lane, for any processor. */
#define ST_ARCH_NAME(name) name##_plain
#define ST_PACKET_BYTES 0
#define ST_HAS_ROUNDING 0
#define ST_HAS_FMA 0
#define ST_HAS_FLOAT16 0
#define ST_HAS_BYTE_PICKS 0
#define ST_HAS_PARTIAL_MOVES 0
#define ST_LANE_SHIFTS_FROM_BITS 8

#define ST_SLEEF_float32(name, accuracy) Sleef_cinz_##name##f1_##accuracy##purec
#define ST_SLEEF_float64(name, accuracy) Sleef_cinz_##name##d1_##accuracy##purec

#define st_sqrt_float32 sqrtf
#define st_sqrt_float64 sqrt

ST_INLINE void st_stream_fence(void) {}
