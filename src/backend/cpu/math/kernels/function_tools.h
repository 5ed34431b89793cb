/* What the attempts at the float functions share. */

#define FMA(a, b, c) ((PACKET)NAME(st_fma)(a, b, c))
#define SPLAT(value) NAME(splat)((ELEMENT)(value))
#define FRACTION_BITS BY_WIDTH(23, 52)
#define TERMS(table) NAME(table), (int)(sizeof NAME(table) / sizeof NAME(table)[0])

/* A table has an entry for each value of this many bits. A lookup ignores the bits above them. */
#define INDEX_BITS BY_WIDTH(3, 4)
#define LOOK_UP(table, index) ((PACKET)NAME(st_look_up)(table, (st_raw)(index)))

/* Adding this rounds a value to a whole number, which then fills the sum's lowest bits. */
#define ROUNDER BY_WIDTH(0x1.8p23F, 0x1.8p52)

/* Gives the part of a constant that rounding it to ELEMENT loses. `rest` is what a double lacks. */
#define LOW_PART(constant, rest) SPLAT((constant) - (ELEMENT)(constant) + (rest))
#define LN2_REST 0x1.abc9e3b39803fp-56
#define PI_REST 0x1.1a62633145c07p-53

/* A long polynomial takes its even and odd terms in two chains, which run side by side. The lowest
   term comes last, since the largest rounding error is then made only once. */
ST_INLINE PACKET NAME(polynomial)(PACKET x, const ELEMENT *terms, int count) {
  PACKET sum = SPLAT(terms[count - 1]);
  if (count < 8) {
    for (int i = count - 2; i >= 0; i--) sum = FMA(sum, x, SPLAT(terms[i]));
    return sum;
  }
  PACKET other = SPLAT(terms[count - 2]);
  for (int i = count - 3; i > 0; i -= 2) sum = FMA(sum, x * x, SPLAT(terms[i]));
  for (int i = count - 4; i > 0; i -= 2) other = FMA(other, x * x, SPLAT(terms[i]));
  return FMA(count % 2 ? FMA(sum, x, other) : FMA(other, x, sum), x, SPLAT(terms[0]));
}

/* These two keep a NaN in `x`. */
ST_INLINE PACKET NAME(at_most)(PACKET x, ELEMENT limit) {
  return NAME(st_min)(SPLAT(limit), x);
}

ST_INLINE PACKET NAME(at_least)(PACKET x, ELEMENT limit) {
  return NAME(st_max)(SPLAT(limit), x);
}

ST_INLINE PACKET NAME(zero_unless)(MASK mask, PACKET x) {
  return (PACKET)(mask & (MASK)x);
}

ST_INLINE PACKET NAME(times_sign)(PACKET x, PACKET source) {
  return (PACKET)((MASK)x ^ NAME(sign_bit)(source));
}

/* Finishes an odd function whose slope at 0 is 1, from its value at |x|. Near 0 the result is x,
   where a pair that is near 1 would have too few bits left for it. */
ST_INLINE PACKET NAME(odd_result)(PACKET size, PACKET x) {
  return NAME(fix_tiny_lanes)(NAME(with_sign)(size, x), x);
}

/* Marks the lanes that are NaN, or not in [lowest, highest). Both limits are positive. */
ST_INLINE MASK NAME(is_outside)(PACKET x, ELEMENT lowest, ELEMENT highest) {
  /* The offset lets one signed comparison do, which every architecture has. */
  WRAPPING offset = (WRAPPING)SPLAT(-0.0) - (WRAPPING)SPLAT(lowest);
  return (MASK)((WRAPPING)x + offset) > (MASK)((WRAPPING)SPLAT(highest) + offset - 1);
}

/* Returns 1 / (2 x) to within an eighth, and better near powers of 2. It is finite for x = 0. */
ST_INLINE PACKET NAME(rough_half_inverse)(PACKET x) {
  return (PACKET)((WRAPPING)SPLAT(1) + (WRAPPING)SPLAT(0.5) - (WRAPPING)x);
}

ST_INLINE PACKET NAME(root)(PACKET x) {
  return NAME(st_sqrt)(x);
}
