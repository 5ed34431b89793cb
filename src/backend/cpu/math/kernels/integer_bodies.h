/* Packet bodies for integers, with Lua's definitions at the dtype's width. */

ST_INLINE PACKET NAME(fma)(OPERANDS x) {
  return NAME(add)((OPERANDS){.a = NAME(mul)(x), .b = x.c});
}

/* Rounds toward zero, for divisors other than 0 and -1. No processor divides integer packets, but
   a float that is twice as wide never rounds a quotient across a whole number. */
ST_INLINE PACKET NAME(quotient)(PACKET a, PACKET b) {
#if BITS == 64 || !ST_PACKET_BYTES
  return a / b;
#else
  ELEMENT dividends[LANES], divisors[LANES], quotients[LANES];
  NAME(store)((char *)dividends, a);
  NAME(store)((char *)divisors, b);
#pragma GCC unroll 1
  for (int lane = 0; lane < LANES; lane++)
#if BITS == 32
    quotients[lane] = (ELEMENT)((double)dividends[lane] / (double)divisors[lane]);
#else
    quotients[lane] = (ELEMENT)(int32_t)((float)dividends[lane] / (float)divisors[lane]);
#endif
  return NAME(load)((const char *)quotients);
#endif
}

ST_INLINE PACKET NAME(idiv)(OPERANDS x) {
  MASK by_zero = (MASK)(x.b == 0), by_minus_one = NAME(is_negative)(x.b) & (MASK)(~x.b == 0);
  PACKET divisor = NAME(select)(by_zero | by_minus_one, NAME(splat)(1), x.b);
  PACKET quotient = NAME(quotient)(x.a, divisor);
  MASK inexact = (MASK)(NAME(mul)((OPERANDS){.a = quotient, .b = divisor}) != x.a);
  quotient += (PACKET)(inexact & NAME(is_negative)(x.a ^ divisor));
  return NAME(select)(by_minus_one, NAME(neg)(x), quotient) & (PACKET)~by_zero;
}

ST_INLINE PACKET NAME(mod)(OPERANDS x) {
  PACKET multiple = NAME(mul)((OPERANDS){.a = NAME(idiv)(x), .b = x.b});
  return NAME(sub)((OPERANDS){.a = x.a, .b = multiple}) & (PACKET)(x.b != 0);
}

/* Shifts zeros in. A count of the dtype's width or more gives 0. */
ST_INLINE PACKET NAME(shift)(WRAPPING value, WRAPPING count, bool leftward) {
#if BITS >= ST_LANE_SHIFTS_FROM_BITS
  value = leftward ? value << (count & (BITS - 1)) : value >> (count & (BITS - 1));
#else
#pragma GCC unroll 6
  for (int bit = 1; bit < BITS; bit *= 2) {
    WRAPPING moved = leftward ? value << bit : value >> bit;
    MASK stays = (MASK)((count & (UNSIGNED_ELEMENT)bit) == 0);
    value = (WRAPPING)NAME(select)(stays, (PACKET)value, (PACKET)moved);
  }
#endif
  return (PACKET)value & (PACKET)(count < BITS);
}

ST_INLINE PACKET NAME(shift_either_way)(OPERANDS x, bool leftward) {
  PACKET forward = NAME(shift)((WRAPPING)x.a, (WRAPPING)x.b, leftward);
  MASK reversed = NAME(is_negative)(x.b);
  if (!NAME(any)(reversed)) return forward;
  return NAME(select)(reversed, NAME(shift)((WRAPPING)x.a, -(WRAPPING)x.b, !leftward), forward);
}

ST_INLINE PACKET NAME(shl)(OPERANDS x) {
  return NAME(shift_either_way)(x, true);
}

ST_INLINE PACKET NAME(shr)(OPERANDS x) {
  return NAME(shift_either_way)(x, false);
}

/* A negative value is inverted before and after a shift to the right, which turns the zeros that
   come in to ones. */
ST_INLINE PACKET NAME(sar)(OPERANDS x) {
  PACKET fill = (PACKET)(NAME(is_negative)(x.a) & ~NAME(is_negative)(x.b));
  return NAME(shr)((OPERANDS){.a = x.a ^ fill, .b = x.b}) ^ fill;
}

/* Shifts by one count, which every architecture does in one instruction for lanes of 16 bits or
   more. Bytes go in pairs, and lose the bits that cross between them. */
ST_INLINE bool NAME(shift_by_uniform)(int64_t count, char *out, const char *in, PACKET by,
                                      st_operation operation) {
  const bool leftward = operation == ST_OP_SHL;
#if BITS == 8 && ST_PACKET_BYTES
  typedef uint16_t lanes __attribute__((vector_size(BYTES)));
#else
  typedef WRAPPING lanes;
#endif
  if ((UNSIGNED_ELEMENT)by[0] >= BITS) return false;
  const int bits = (int)(UNSIGNED_ELEMENT)by[0];
  const WRAPPING kept = leftward ? ~(WRAPPING){0} << bits : ~(WRAPPING){0} >> bits;
  for (int64_t at = 0; at < count * SIZE; at += BYTES) {
    const PACKET value = NAME(load)(in + at);
    const PACKET fill = operation == ST_OP_SAR ? (PACKET)NAME(is_negative)(value) : (PACKET){0};
    const lanes x = (lanes)(value ^ fill);
    NAME(store)(out + at, (PACKET)((WRAPPING)(leftward ? x << bits : x >> bits) & kept) ^ fill);
  }
  return true;
}

static bool NAME(shl_by_uniform)(int64_t count, char *out, const char *in, PACKET by) {
  return NAME(shift_by_uniform)(count, out, in, by, ST_OP_SHL);
}

static bool NAME(shr_by_uniform)(int64_t count, char *out, const char *in, PACKET by) {
  return NAME(shift_by_uniform)(count, out, in, by, ST_OP_SHR);
}

static bool NAME(sar_by_uniform)(int64_t count, char *out, const char *in, PACKET by) {
  return NAME(shift_by_uniform)(count, out, in, by, ST_OP_SAR);
}
