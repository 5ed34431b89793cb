/* Integer `//` and `%` by one divisor, as a multiplication by its reciprocal. The method is that of
   Granlund and Montgomery, "Division by invariant integers using multiplication". */

#ifndef ST_CPU_MATH_DIVISION_TYPES
#define ST_CPU_MATH_DIVISION_TYPES
#if ST_PACKET_BYTES
typedef uint16_t lanes_of_16 __attribute__((vector_size(ST_PACKET_BYTES)));
typedef uint64_t lanes_of_64 __attribute__((vector_size(ST_PACKET_BYTES)));
#define MULTIPLY_LOW_32(a, b) ((lanes_of_64)st_multiply_low_32((st_raw)(a), (st_raw)(b)))
#endif

typedef struct {
  uint64_t multiplier;
  int shift;
} reciprocal;
#endif

/* `size` is at least 2. Bytes are divided in 16-bit lanes, where no shift is needed. */
ST_INLINE reciprocal NAME(reciprocal_of)(UNSIGNED_ELEMENT size) {
  if (BITS == 8 && ST_PACKET_BYTES > 0) return (reciprocal){UINT16_MAX / size + 1U, 0};
  const int shift = 63 - __builtin_clzll(size - 1U);
  const UNSIGNED_ELEMENT excess = (UNSIGNED_ELEMENT)((UINT64_C(2) << shift) - size);
#if BITS == 64
  return (reciprocal){(uint64_t)(((unsigned __int128)excess << BITS) / size) + 1, shift};
#else
  return (reciprocal){((uint64_t)excess << BITS) / size + 1, shift};
#endif
}

ST_INLINE WRAPPING NAME(unsigned_quotient)(WRAPPING x, reciprocal by) {
#if !ST_PACKET_BYTES
  WRAPPING high = {(UNSIGNED_ELEMENT)((unsigned __int128)x[0] * by.multiplier >> BITS)};
#elif BITS <= 16
  const st_raw multiplier = (st_raw)((uint16_t)by.multiplier + (lanes_of_16){0});
#if BITS == 8
  lanes_of_16 even = (lanes_of_16)st_multiply_high_16((st_raw)((lanes_of_16)x & 0xFF), multiplier);
  lanes_of_16 odd = (lanes_of_16)st_multiply_high_16((st_raw)((lanes_of_16)x >> 8), multiplier);
  return (WRAPPING)(even | odd << 8);
#else
  WRAPPING high = (WRAPPING)st_multiply_high_16((st_raw)x, multiplier);
#endif
#else
  const lanes_of_64 multiplier = by.multiplier + (lanes_of_64){0};
  lanes_of_64 lower = MULTIPLY_LOW_32(x, multiplier) >> 32;
  lanes_of_64 upper = MULTIPLY_LOW_32((lanes_of_64)x >> 32, multiplier);
#if BITS == 32
  WRAPPING high = (WRAPPING)(lower | (upper & ~(uint64_t)UINT32_MAX));
#else
  upper += lower;
  lanes_of_64 middle = MULTIPLY_LOW_32(x, multiplier >> 32) + (upper & UINT32_MAX);
  WRAPPING high = MULTIPLY_LOW_32(x >> 32, multiplier >> 32) + (upper >> 32) + (middle >> 32);
#endif
#endif
#if BITS > 8 || !ST_PACKET_BYTES
  return (high + ((x - high) >> 1)) >> by.shift;
#endif
}

/* Complementing a negative dividend, and then its quotient, rounds the quotient down. A negative
   divisor passes its sign to the dividend first. */
ST_INLINE void NAME(divide_each)(int64_t count, char *out, const char *in, PACKET divisor,
                                 bool is_negative, bool gives_remainder) {
  const WRAPPING size = is_negative ? -(WRAPPING)divisor : (WRAPPING)divisor;
  const reciprocal by = NAME(reciprocal_of)(size[0]);
  for (int64_t at = 0; at < count * SIZE; at += BYTES) {
    PACKET x = NAME(load)(in + at);
    WRAPPING dividend = is_negative ? -(WRAPPING)x : (WRAPPING)x;
    WRAPPING flip = (WRAPPING)(is_negative ? (MASK)(x > 0) : NAME(is_negative)(x));
    WRAPPING quotient = NAME(unsigned_quotient)(dividend ^ flip, by) ^ flip;
    NAME(store)
    (out + at, (PACKET)(gives_remainder ? (WRAPPING)x - quotient * (WRAPPING)divisor : quotient));
  }
}

/* The general bodies keep the divisors 0, 1 and -1, and the runs that are too short to pay for a
   reciprocal. */
ST_INLINE bool NAME(divide_by_uniform)(int64_t count, char *out, const char *in, PACKET divisor,
                                       bool gives_remainder) {
  const bool is_negative = NAME(is_negative)(divisor)[0];
  if (count < 2 * LANES || (is_negative ? -(WRAPPING)divisor : (WRAPPING)divisor)[0] < 2)
    return false;
  NAME(divide_each)(count, out, in, divisor, is_negative, gives_remainder);
  return true;
}

static bool NAME(idiv_by_uniform)(int64_t count, char *out, const char *in, PACKET divisor) {
  return NAME(divide_by_uniform)(count, out, in, divisor, false);
}

static bool NAME(mod_by_uniform)(int64_t count, char *out, const char *in, PACKET divisor) {
  return NAME(divide_by_uniform)(count, out, in, divisor, true);
}
