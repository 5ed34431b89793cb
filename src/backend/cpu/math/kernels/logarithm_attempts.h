/* The logarithm, the functions that are made of it, and the cube root. */

/* Below this, the logarithm's scaled inverse is a normal number. */
#define LOG_LIMIT BY_WIDTH(0x1p125F, 0x1p1021)

/* A logarithm as a sum of three terms. The first two are exact, and the last is small. */
typedef struct {
  PACKET coarse, r, rest;
} NAME(log_sum);

/* Takes the logarithm of a positive normal number, whose low part counts only if `has_low`. With
   x = 2^n z and a table's c near 1 / z, it is n log(2) - log(c) + log(1 + r), for r = z c - 1. */
ST_INLINE NAME(log_sum) NAME(log_as_sum)(PAIR x, bool has_low) {
  /* The leading bits of the fraction pick entry j, after a quarter of a step puts 1 inside the
     first entry. `steps` holds n above j, and the tables make up for what j then adds. */
  const int shift = FRACTION_BITS - INDEX_BITS;
  WRAPPING bits = (WRAPPING)x.high + ((UNSIGNED_ELEMENT)1 << (shift - 2));
#if BITS == 32
  WRAPPING steps = (WRAPPING)((MASK)(bits - (WRAPPING)SPLAT(1)) >> shift);
  PACKET count = __builtin_convertvector((MASK)steps, PACKET);
#else
  /* AVX2 can neither convert a 64-bit integer nor shift its sign in. */
  WRAPPING steps = (bits >> shift) + ((WRAPPING)SPLAT(ROUNDER) - ((WRAPPING)SPLAT(1) >> shift));
  PACKET count = (PACKET)steps - ROUNDER;
#endif
  PACKET inverse = (PACKET)((WRAPPING)LOOK_UP(NAME(log_inverses), steps) - (steps << shift));
  PACKET r = FMA(x.high, inverse, SPLAT(-1));
  const double entries = 1 << INDEX_BITS, short_ln2 = BY_WIDTH(0x1.62e4p-1, 0x1.62e42fefa38p-1);
  PACKET coarse = FMA(count, SPLAT(short_ln2 / entries), LOOK_UP(NAME(log_highs), steps));
  PACKET low =
      FMA(count, SPLAT((M_LN2 - short_ln2 + LN2_REST) / entries), LOOK_UP(NAME(log_lows), steps));
  if (has_low) low = FMA(x.low, FMA(-r, inverse, inverse), low);
  return (NAME(log_sum)){coarse, r, FMA(r * r, NAME(polynomial)(r, TERMS(log_terms)), low)};
}

ST_INLINE PAIR NAME(log_as_pair)(PAIR x, bool has_low) {
  NAME(log_sum) terms = NAME(log_as_sum)(x, has_low);
  PAIR leading = NAME(ordered_sum)(terms.coarse, terms.r);
  return (PAIR){leading.high, leading.low + terms.rest};
}

/* Unless `coarse` is 0, r is below the result's power of 2, so rounding it costs a quarter ULP. */
ST_INLINE PACKET NAME(rounded_log)(PAIR x, bool has_low) {
  NAME(log_sum) terms = NAME(log_as_sum)(x, has_low);
  return terms.coarse + (terms.r + terms.rest);
}

ST_INLINE MASK NAME(lacks_usual_log)(PACKET x) {
  return NAME(is_outside)(x, SMALLEST_NORMAL, LOG_LIMIT);
}

ST_INLINE ATTEMPT NAME(attempt_log)(OPERANDS x) {
  return (ATTEMPT){NAME(rounded_log)((PAIR){.high = x.a}, false), NAME(lacks_usual_log)(x.a)};
}

ST_INLINE ATTEMPT NAME(scaled_log)(PACKET x, double factor, double rest) {
  PAIR natural = NAME(log_as_pair)((PAIR){.high = x}, false);
  PACKET low = FMA(natural.low, SPLAT(factor), natural.high * LOW_PART(factor, rest));
  return (ATTEMPT){FMA(natural.high, SPLAT(factor), low), NAME(lacks_usual_log)(x)};
}

ST_INLINE ATTEMPT NAME(attempt_log2)(OPERANDS x) {
  return NAME(scaled_log)(x.a, M_LOG2E, 0x1.777d0ffda0d24p-56);
}

ST_INLINE ATTEMPT NAME(attempt_log10)(OPERANDS x) {
  return NAME(scaled_log)(x.a, M_LOG10E, 0x1.95355baaafad3p-57);
}

/* Zeros, negative numbers and NaN are too common to leave to a library. */
ST_INLINE PACKET NAME(rare_logarithm)(PACKET (*library)(OPERANDS), OPERANDS x) {
  if (NAME(any)(NAME(lacks_usual_log)(x.a) & (x.a > 0))) return library(x);
  return NAME(select)(x.a == 0, SPLAT(-INFINITY), SPLAT(NAN));
}

ST_INLINE PACKET NAME(rare_log)(OPERANDS x) {
  return NAME(rare_logarithm)(NAME(library_log), x);
}

ST_INLINE PACKET NAME(rare_log2)(OPERANDS x) {
  return NAME(rare_logarithm)(NAME(library_log2), x);
}

ST_INLINE PACKET NAME(rare_log10)(OPERANDS x) {
  return NAME(rare_logarithm)(NAME(library_log10), x);
}

/* Where x is too large for the sum to be exact, its error is too small to matter. */
ST_INLINE ATTEMPT NAME(attempt_log1p)(OPERANDS x) {
  PAIR sum = NAME(ordered_sum)(SPLAT(1), x.a);
  return (ATTEMPT){NAME(with_sign)(NAME(rounded_log)(sum, true), x.a),
                   NAME(lacks_usual_log)(sum.high)};
}

/* asinh(x) is log(x + sqrt(x^2 + 1)). */
ST_INLINE ATTEMPT NAME(attempt_asinh)(OPERANDS x) {
  PACKET size = NAME(abs)(x), root = NAME(root)(FMA(size, size, SPLAT(1)));
  PACKET residual = FMA(size, size, FMA(-root, root, SPLAT(1)));
  PAIR sum = NAME(ordered_sum)(root, size);
  sum.low = FMA(residual, NAME(rough_half_inverse)(root), sum.low);
  return (ATTEMPT){NAME(odd_result)(NAME(rounded_log)(sum, true), x.a),
                   size > BY_WIDTH(0x1p60F, 0x1p500)};
}

/* acosh(x) is log(x + sqrt(x^2 - 1)). */
ST_INLINE ATTEMPT NAME(attempt_acosh)(OPERANDS x) {
  PAIR square = NAME(exact_product)(x.a, x.a);
  PACKET root = NAME(root)(FMA(x.a, x.a, SPLAT(-1)));
  PACKET residual = FMA(-root, root, square.high - 1) + square.low;
  PAIR sum = NAME(ordered_sum)(x.a, root);
  sum.low = FMA(residual, NAME(rough_half_inverse)(root), sum.low);
  return (ATTEMPT){NAME(rounded_log)(sum, true),
                   NAME(is_outside)(x.a, 1, BY_WIDTH(0x1p60F, 0x1p500))};
}

/* atanh(x) is log(q) / 2, for q = (1 + x) / (1 - x). The residual needs 1 - q to be exact. */
ST_INLINE ATTEMPT NAME(attempt_atanh)(OPERANDS x) {
  PACKET size = NAME(abs)(x), inverse = 1 / (1 - size), q = FMA(size + size, inverse, SPLAT(1));
  PACKET residual = FMA(q, size, 1 - q) + size;
  PACKET twice = NAME(total)(NAME(log_as_pair)((PAIR){q, residual * inverse}, true));
  return (ATTEMPT){NAME(odd_result)(twice * 0.5F, x.a), size > 1 - BY_WIDTH(0x1p-22F, 0x1p-51)};
}

/* The power is exp(b log(a)). The low part of that product carries a few rounding errors, so it
   must be small. It is, for any exponent up to 14 in float32, and up to 55 in float64. */
ST_INLINE ATTEMPT NAME(attempt_any_power)(OPERANDS x) {
  PAIR exponent = NAME(pair_times)(NAME(log_as_pair)((PAIR){.high = x.a}, false), x.b);
  MASK is_usual =
      (NAME(magnitude)(exponent.high) < EXP_LIMIT) & (NAME(magnitude)(exponent.low) < 0x1p-4F);
  return (ATTEMPT){NAME(exp_of_pair)(exponent), ~is_usual | NAME(lacks_usual_log)(x.a)};
}

/* Black pixels and missing values are too common to leave to a library. */
ST_INLINE PACKET NAME(rare_any_power)(OPERANDS x) {
  MASK keeps_base = (((MASK)x.a == 0) & (x.b > 0)) | ((MASK)NAME(isnan)(x) & (x.b != 0));
  if (!NAME(any)(NAME(attempt_any_power)(x).is_rare & ~keeps_base)) return x.a;
  return NAME(library_any_power)(x);
}

/* Minus a third of the leading 32 bits of x gives x^(-1/3) to within 3.5%. A polynomial improves
   that, and a step of Newton's method on the root itself finishes. */
ST_INLINE ATTEMPT NAME(attempt_cbrt)(OPERANDS x) {
  const float start = BY_WIDTH(0x1p23F, 0x1p20F) * (BY_WIDTH(127, 1023) * 4 / 3.0 - 0.0662);
  PACKET size = NAME(abs)(x);
  packet_float32 bits = __builtin_convertvector((mask_float32)size, packet_float32);
  bits = st_fma_float32(bits, splat_float32(-1.0F / 3), splat_float32(start));
  PACKET inverse = (PACKET) __builtin_convertvector(bits, mask_float32);
  PACKET excess = FMA(size * inverse, inverse * inverse, SPLAT(-1));
  inverse *= NAME(polynomial)(excess, TERMS(cbrt_terms));
  PACKET slope = inverse * inverse, root = size * slope;
  root = FMA(FMA(-root * root, root, size), slope * (ELEMENT)(1.0 / 3), root);
  MASK is_extreme = NAME(is_outside)(size, 0x1p30F * SMALLEST_NORMAL, INFINITY) & (size != 0);
  return (ATTEMPT){NAME(with_sign)(root, x.a), is_extreme};
}

#undef LOG_LIMIT
