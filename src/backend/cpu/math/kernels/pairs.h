/* Arithmetic on floats in twice the precision. */

/* A value as a sum, in which `low` is much the smaller part. */
typedef struct {
  PACKET high, low;
} NAME(pair);
#define PAIR NAME(pair)

/* Returns a * b - c without error, where c is within a few roundings of a * b. */
ST_INLINE PACKET NAME(product_error)(PACKET a, PACKET b, PACKET c) {
#if ST_HAS_FMA
  return NAME(st_fma)(a, b, -c);
#else
  /* Dekker's method splits each factor into halves, whose products are exact. */
  const ELEMENT splitter = BY_WIDTH(0x1p12F + 1, 0x1p27 + 1);
  PACKET a_high = a * splitter - (a * splitter - a), a_low = a - a_high;
  PACKET b_high = b * splitter - (b * splitter - b), b_low = b - b_high;
  return a_high * b_high - c + a_high * b_low + a_low * b_high + a_low * b_low;
#endif
}

/* Returns a * b + c, rounded once or twice, whichever is quicker. */
ST_INLINE PACKET NAME(multiply_add)(PACKET a, PACKET b, PACKET c) {
#if ST_HAS_FMA
  return NAME(st_fma)(a, b, c);
#else
  return a * b + c;
#endif
}

/* The sum is exact if `larger` is 0, or a multiple of the last place of `smaller`. */
ST_INLINE PAIR NAME(ordered_sum)(PACKET larger, PACKET smaller) {
  PACKET sum = larger + smaller;
  return (PAIR){sum, larger - sum + smaller};
}

ST_INLINE PAIR NAME(exact_sum)(PACKET a, PACKET b) {
  PACKET sum = a + b, b_share = sum - a;
  return (PAIR){sum, (a - (sum - b_share)) + (b - b_share)};
}

ST_INLINE PAIR NAME(exact_product)(PACKET a, PACKET b) {
  return (PAIR){a * b, NAME(product_error)(a, b, a * b)};
}

ST_INLINE PAIR NAME(pair_times)(PAIR a, PACKET b) {
  PAIR product = NAME(exact_product)(a.high, b);
  return (PAIR){product.high, NAME(multiply_add)(a.low, b, product.low)};
}

ST_INLINE PAIR NAME(pair_squared)(PAIR a) {
  PAIR square = NAME(exact_product)(a.high, a.high);
  return (PAIR){square.high, NAME(multiply_add)(a.high + a.high, a.low, square.low)};
}

ST_INLINE PACKET NAME(total)(PAIR a) {
  return a.high + a.low;
}
