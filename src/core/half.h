/* Conversions between 16-bit floats and wider ones. Narrowing rounds to nearest, ties to even. */
#ifndef ST_CORE_HALF_H
#define ST_CORE_HALF_H

#include <math.h>
#include <string.h>

#include "core/base.h"

/* These functions compute every case and then select one. With no branch, loops over them
   vectorise. */

ST_INLINE uint32_t st_bits_of_float(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

ST_INLINE float st_float_of_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

ST_INLINE float st_from_bfloat16(uint16_t half) {
  return st_float_of_bits((uint32_t)half << 16);
}

ST_INLINE uint16_t st_to_bfloat16(float value) {
  uint32_t bits = st_bits_of_float(value);
  uint32_t rounded = bits + 0x7fff + (bits >> 16 & 1);
  return (uint16_t)((value != value ? 0x7fc00000 : rounded) >> 16);
}

ST_INLINE float st_from_float16(uint16_t half) {
  int32_t magnitude = half & 0x7fff;
  uint32_t rebias = magnitude >= 0x7c00 ? 224U << 23 : 112U << 23;
  uint32_t normal = ((uint32_t)magnitude << 13) + rebias;
  uint32_t subnormal = st_bits_of_float((float)magnitude * 0x1p-24F);
  return st_float_of_bits((magnitude < 0x400 ? subnormal : normal) | (half & 0x8000U) << 16);
}

ST_INLINE uint16_t st_to_float16(float value) {
  float size = fabsf(value);
  uint32_t bits = st_bits_of_float(size);
  uint32_t normal = (bits - (112U << 23) + 0xfff + (bits >> 13 & 1)) >> 13;
  /* Next to 0.5, floats are as far apart as float16's subnormals, so the addition rounds. */
  uint32_t subnormal = st_bits_of_float(size + 0.5F) - st_bits_of_float(0.5F);
  uint32_t finite = size < 0x1p-14F ? subnormal : normal;
  uint32_t beyond = size != size ? 0x7e00 : 0x7c00;
  return (uint16_t)((size < 65520.0F ? finite : beyond) | (st_bits_of_float(value) >> 16 & 0x8000));
}

/* Narrows to a float whose last bit is set if any bits were lost. Narrowing that again to 16 bits
   gives what a single rounding would. */
ST_INLINE float st_round_to_odd(double value) {
  float nearest = (float)value;
  uint32_t toward_zero = st_bits_of_float(nearest) - (fabs((double)nearest) > fabs(value));
  return st_float_of_bits(toward_zero | ((double)nearest != value));
}

/* These convert a 64-bit integer to a double, and likewise set a low bit if any bits were lost. */
ST_INLINE double st_unsigned_to_odd(uint64_t value) {
  uint64_t sticky = (value & ~UINT64_C(0x7ff)) | (value & 0x7ff ? 0x800 : 0);
  return (double)(value >> 53 ? sticky : value);
}

ST_INLINE double st_signed_to_odd(int64_t value) {
  return value < 0 ? -st_unsigned_to_odd(-(uint64_t)value) : st_unsigned_to_odd((uint64_t)value);
}

#endif
