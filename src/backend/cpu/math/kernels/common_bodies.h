/* These are the packet bodies that every kind of dtype shares. A body is named after its operation.
   A comparison returns a mask, and `where` takes one, cast to the dtype's packet type. */

#ifdef IS_FLOAT
#define ARITHMETIC PACKET
#else
#define ARITHMETIC WRAPPING
#endif

ST_INLINE PACKET NAME(add)(OPERANDS x) {
  return (PACKET)((ARITHMETIC)x.a + (ARITHMETIC)x.b);
}

ST_INLINE PACKET NAME(sub)(OPERANDS x) {
  return (PACKET)((ARITHMETIC)x.a - (ARITHMETIC)x.b);
}

ST_INLINE PACKET NAME(mul)(OPERANDS x) {
#if BITS == 8 && ST_PACKET_BYTES && defined(__x86_64__)
  /* x86 multiplies no bytes, and the even and odd ones are quicker to part than two halves. */
  typedef uint16_t pairs __attribute__((vector_size(BYTES)));
  const pairs a = (pairs)x.a, b = (pairs)x.b;
  return (PACKET)((a * b & 0xFF) | (a >> 8) * (b & 0xFF00));
#else
  return (PACKET)((ARITHMETIC)x.a * (ARITHMETIC)x.b);
#endif
}

ST_INLINE PACKET NAME(neg)(OPERANDS x) {
  return (PACKET)(-(ARITHMETIC)x.a);
}

ST_INLINE PACKET NAME(eq)(OPERANDS x) {
  return (PACKET)(x.a == x.b);
}

ST_INLINE PACKET NAME(ne)(OPERANDS x) {
  return (PACKET)(x.a != x.b);
}

ST_INLINE PACKET NAME(lt)(OPERANDS x) {
  return (PACKET)(x.a < x.b);
}

ST_INLINE PACKET NAME(le)(OPERANDS x) {
  return (PACKET)(x.a <= x.b);
}

ST_INLINE PACKET NAME(where)(OPERANDS x) {
  return NAME(select)((MASK)x.a, x.b, x.c);
}

/* Makes `result` NaN wherever `source` is, by setting all of those lanes' bits. */
ST_INLINE PACKET NAME(spread_nan)(PACKET result, PACKET source) {
#ifdef IS_FLOAT
  return (PACKET)((MASK)result | (MASK)NAME(ne)((OPERANDS){.a = source, .b = source}));
#else
  (void)source;
  return result;
#endif
}

/* Picks the greater or the lesser of each two lanes, and `b` where either is a NaN. Compilers turn
   this loop into one instruction, which they do not do for a comparison and a select. */
ST_INLINE PACKET NAME(pick)(bool greater, PACKET a, PACKET b) {
  ELEMENT lanes[LANES];
#pragma GCC unroll 1
  for (int lane = 0; lane < LANES; lane++)
    lanes[lane] = (ELEMENT)((greater ? a[lane] > b[lane] : a[lane] < b[lane]) ? a[lane] : b[lane]);
  memcpy(&b, lanes, sizeof b);
  return b;
}

ST_INLINE PACKET NAME(minimum)(OPERANDS x) {
  return NAME(spread_nan)(NAME(pick)(false, x.a, x.b), x.a);
}

ST_INLINE PACKET NAME(maximum)(OPERANDS x) {
  return NAME(spread_nan)(NAME(pick)(true, x.a, x.b), x.a);
}

ST_INLINE PACKET NAME(clamp)(OPERANDS x) {
  return NAME(minimum)((OPERANDS){.a = NAME(maximum)(x), .b = x.c});
}

ST_INLINE PACKET NAME(sign)(OPERANDS x) {
  PACKET zero = {0}, one = NAME(splat)(1);
  PACKET sign =
      NAME(select)((MASK)(x.a > zero), one, zero) - NAME(select)((MASK)(x.a < zero), one, zero);
  return NAME(spread_nan)(sign, x.a);
}

#if defined(IS_SIGNED) || defined(IS_UNSIGNED)
ST_INLINE MASK NAME(is_negative)(PACKET x) {
  return (MASK)(x < (PACKET){0});
}

ST_INLINE PACKET NAME(abs)(OPERANDS x) {
  return NAME(select)(NAME(is_negative)(x.a), NAME(neg)(x), x.a);
}
#endif

#ifndef IS_FLOAT
ST_INLINE PACKET NAME(band)(OPERANDS x) {
  return x.a & x.b;
}

ST_INLINE PACKET NAME(bor)(OPERANDS x) {
  return x.a | x.b;
}

ST_INLINE PACKET NAME(bxor)(OPERANDS x) {
  return x.a ^ x.b;
}

ST_INLINE PACKET NAME(bnot)(OPERANDS x) {
#ifdef IS_BOOL
  return x.a ^ 1;
#else
  return ~x.a;
#endif
}
#endif

#undef ARITHMETIC
