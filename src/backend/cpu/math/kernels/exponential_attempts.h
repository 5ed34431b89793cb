/* The exponential, and the functions that are made of it. */

/* Up to the first magnitude of x, exp(x) is a normal number. Below the second, it rounds to 0. */
#define EXP_LIMIT BY_WIDTH(87, 708)
#define EXP_FLOOR BY_WIDTH(-104, -746)

/* Unless long tables are as quick as short ones, a longer polynomial costs less. */
#if BITS == 64 && !ST_HAS_LONG_LOOK_UP
#define EXP_INDEX_BITS 2
#define EXP_LOOK_UP(table, index) ((PACKET)st_short_look_up_float64(table, (st_raw)(index)))
#else
#define EXP_INDEX_BITS INDEX_BITS
#define EXP_LOOK_UP LOOK_UP
#endif
#define EXP_ROUNDER (ROUNDER / (1 << EXP_INDEX_BITS))

/* The value `power` * exp(`rest`), where |rest| <= log(2) / 2^(EXP_INDEX_BITS + 1). */
typedef struct {
  PACKET power;
  PAIR rest;
} NAME(reduced);
#define REDUCED NAME(reduced)

/* Returns 2^n, for a sum of n and EXP_ROUNDER. The rest makes up for the table's rounding. */
ST_INLINE REDUCED NAME(power_of_two)(PACKET rounded) {
  WRAPPING exponent = (WRAPPING)rounded << (FRACTION_BITS - EXP_INDEX_BITS);
  return (REDUCED){(PACKET)((WRAPPING)EXP_LOOK_UP(NAME(exp_powers), rounded) + exponent),
                   {.low = EXP_LOOK_UP(NAME(exp_tails), rounded)}};
}

/* Reduces exp(x), by a power that is picked for `nearby`. */
ST_INLINE REDUCED NAME(reduce_near)(PACKET x, PACKET nearby) {
  PACKET rounded = FMA(nearby, SPLAT(M_LOG2E), SPLAT(EXP_ROUNDER)), n = rounded - EXP_ROUNDER;
  REDUCED e = NAME(power_of_two)(rounded);
  e.rest = (PAIR){FMA(n, SPLAT(-M_LN2), x), FMA(n, -LOW_PART(M_LN2, LN2_REST), e.rest.low)};
  return e;
}

ST_INLINE PACKET NAME(expand)(PACKET power, PACKET r) {
  return FMA(power, FMA(r * r, NAME(polynomial)(r, TERMS(exp_terms)), r), power);
}

/* `x.low` may be as large as 1/16. */
ST_INLINE PACKET NAME(exp_of_pair)(PAIR x) {
  REDUCED e = NAME(reduce_near)(x.high, NAME(total)(x));
  return NAME(expand)(e.power, e.rest.high + x.low + e.rest.low);
}

/* The low part is up to 0.4% of the result. */
ST_INLINE PAIR NAME(exp_as_pair)(PACKET x) {
  REDUCED e = NAME(reduce_near)(x, x);
  PACKET r = NAME(total)(e.rest), high = FMA(e.power, e.rest.high, e.power);
  PACKET beyond = FMA(r * r, NAME(polynomial)(r, TERMS(exp_terms)), e.rest.low);
  return (PAIR){high, FMA(e.power, beyond, FMA(e.power, e.rest.high, e.power - high))};
}

ST_INLINE ATTEMPT NAME(attempt_exp)(OPERANDS x) {
  REDUCED e = NAME(reduce_near)(x.a, x.a);
  return (ATTEMPT){NAME(expand)(e.power, NAME(total)(e.rest)), NAME(abs)(x) > EXP_LIMIT};
}

/* A masked softmax has results of 0 in most packets. */
ST_INLINE ATTEMPT NAME(attempt_masked_exp)(OPERANDS x) {
  const MASK is_kept = ~(x.a < EXP_FLOOR);
  const ATTEMPT tried = NAME(attempt_exp)((OPERANDS){.a = NAME(zero_unless)(is_kept, x.a)});
  return (ATTEMPT){NAME(zero_unless)(is_kept, tried.value), tried.is_rare};
}

/* Returns exp(x) times `scale`, which is 1 or 1/2, for any x. It moves the power into range, and
   lets a last multiplication overflow or underflow as it should. */
ST_INLINE PACKET NAME(scaled_exp)(PACKET x, ELEMENT scale) {
  /* Processors are slow to underflow, so a result that rounds to 0 comes from a factor of 0. */
  MASK is_kept = ~(x < EXP_FLOOR);
  PACKET bounded = NAME(zero_unless)(is_kept, NAME(at_most)(x, EXP_LIMIT + 3));
  PACKET factor = NAME(select)(x < 0, SPLAT(0x1p-64), SPLAT(0x1p64));
  REDUCED e = NAME(reduce_near)(bounded, bounded);
  PACKET power = (PACKET)((WRAPPING)e.power + (WRAPPING)SPLAT(1) - (WRAPPING)factor);
  return NAME(expand)(power, NAME(total)(e.rest)) * NAME(zero_unless)(is_kept, factor * scale);
}

/* The tails of a bell curve have many results of 0. */
ST_INLINE PACKET NAME(rare_exp)(OPERANDS x) {
  if (!NAME(any)((NAME(abs)(x) > EXP_LIMIT) & (x.a >= EXP_FLOOR))) return SPLAT(0);
  return NAME(scaled_exp)(x.a, 1);
}

ST_INLINE PACKET NAME(rare_expm1)(OPERANDS x) {
  return NAME(scaled_exp)(x.a, 1);
}

ST_INLINE PACKET NAME(rare_cosh)(OPERANDS x) {
  return NAME(scaled_exp)(NAME(abs)(x), 0.5F);
}

ST_INLINE PACKET NAME(rare_sinh)(OPERANDS x) {
  return NAME(with_sign)(NAME(rare_cosh)(x), x.a);
}

ST_INLINE ATTEMPT NAME(attempt_exp2)(OPERANDS x) {
  PACKET rounded = x.a + EXP_ROUNDER;
  REDUCED e = NAME(power_of_two)(rounded);
  PACKET r = FMA(x.a - (rounded - EXP_ROUNDER), SPLAT(M_LN2), e.rest.low);
  return (ATTEMPT){NAME(expand)(e.power, r), NAME(abs)(x) > BY_WIDTH(125, 1021)};
}

ST_INLINE ATTEMPT NAME(attempt_expm1)(OPERANDS x) {
  PAIR e = NAME(exp_as_pair)(NAME(at_least)(x.a, -40));
  PAIR less_one = NAME(exact_sum)(e.high, SPLAT(-1));
  return (ATTEMPT){NAME(with_sign)(less_one.high + (less_one.low + e.low), x.a), x.a > EXP_LIMIT};
}

ST_INLINE ATTEMPT NAME(attempt_cosh)(OPERANDS x) {
  PAIR e = NAME(exp_as_pair)(NAME(abs)(x));
  return (ATTEMPT){(e.high + (e.low + 1 / NAME(total)(e))) * 0.5F, NAME(abs)(x) > EXP_LIMIT};
}

/* One step of Newton's method gives the low part of 1 / exp(x). */
ST_INLINE ATTEMPT NAME(attempt_sinh)(OPERANDS x) {
  PAIR e = NAME(exp_as_pair)(NAME(abs)(x));
  PACKET inverse = 1 / NAME(total)(e);
  PACKET excess = FMA(inverse, e.low, FMA(inverse, e.high, SPLAT(-1)));
  PAIR twice = NAME(ordered_sum)(e.high, -inverse);
  PACKET size = (twice.high + (twice.low + FMA(inverse, excess, e.low))) * 0.5F;
  return (ATTEMPT){NAME(odd_result)(size, x.a), NAME(abs)(x) > EXP_LIMIT};
}

#if BITS == 32
/* Each of eight pieces has a polynomial. The first adds its own to x, and the others to a base. */
#define BY_PIECES(name, size, piece) \
  NAME(by_pieces)(size, piece, NAME(name##_centres), NAME(name##_bases), TERMS(name##_terms))
ST_INLINE PACKET NAME(by_pieces)(PACKET size, WRAPPING piece, const float *centres,
                                 const float *bases, const float (*terms)[8], int count) {
  PACKET t = size - LOOK_UP(centres, piece), sum = LOOK_UP(terms[count - 1], piece);
  for (int i = count - 2; i >= 0; i--) sum = FMA(sum, t, LOOK_UP(terms[i], piece));
  return FMA(sum, t, NAME(select)(t == size, size, LOOK_UP(bases, piece)));
}

ST_INLINE ATTEMPT NAME(attempt_tanh)(OPERANDS x) {
  PACKET size = NAME(at_most)(NAME(abs)(x), 9.5F);
  WRAPPING piece = (WRAPPING)FMA(size, SPLAT(1.5F), SPLAT(1)) >> (FRACTION_BITS - 1);
  return (ATTEMPT){.value = NAME(with_sign)(BY_PIECES(tanh, size, piece), x.a)};
}

/* The pieces are the eighths of 0 to 4. */
ST_INLINE ATTEMPT NAME(attempt_erf)(OPERANDS x) {
  PACKET size = NAME(at_most)(NAME(abs)(x), 3.999F);
  WRAPPING piece = (WRAPPING)(size + 4) >> (FRACTION_BITS - INDEX_BITS);
  return (ATTEMPT){.value = NAME(with_sign)(BY_PIECES(erf, size, piece), x.a)};
}
#undef BY_PIECES

/* This form is quicker than that of float64, and as accurate as the manual promises for float32. */
ST_INLINE ATTEMPT NAME(attempt_sigmoid)(OPERANDS x) {
  ATTEMPT decay = NAME(attempt_exp)((OPERANDS){.a = -NAME(abs)(x)});
  return (ATTEMPT){NAME(sigmoid_from_decay)(x.a, decay.value), decay.is_rare};
}
#else
/* tanh(x) is 1 - w for w = 2 / (exp(2 x) + 1). A first w is rounded so that 2 - w and 1 - w are
   exact, and its residual corrects it. */
ST_INLINE ATTEMPT NAME(attempt_tanh)(OPERANDS x) {
  PACKET size = NAME(at_most)(NAME(abs)(x), 20);
  PAIR e = NAME(exp_as_pair)(size + size);
  PACKET inverse = 1 / (e.high + 1 + e.low), rest = FMA(inverse, SPLAT(-2), SPLAT(2)), w = 2 - rest;
  PACKET excess = FMA(w, e.low, FMA(w, e.high, -rest));
  return (ATTEMPT){.value = NAME(odd_result)(FMA(excess, inverse, rest - 1), x.a)};
}

/* The residual of w = 1 / (1 + exp(-x)) takes the larger of its two terms first, to stay exact. */
ST_INLINE ATTEMPT NAME(attempt_sigmoid)(OPERANDS x) {
  PAIR e = NAME(exp_as_pair)(NAME(at_least)(-x.a, -40));
  PACKET w = 1 / (e.high + 1 + e.low);
  PACKET lack = FMA(-w, NAME(at_most)(e.high, 1), FMA(-w, NAME(at_least)(e.high, 1), SPLAT(1)));
  return (ATTEMPT){FMA(FMA(-w, e.low, lack), w, w), x.a < -EXP_LIMIT};
}

/* From 7/8 up, erf(x) is 1 - exp(p(x - 7/8) - x^2). */
ST_INLINE ATTEMPT NAME(attempt_erf)(OPERANDS x) {
  PACKET size = NAME(at_most)(NAME(abs)(x), 6);
  PAIR square = NAME(exact_product)(size, size);
  /* The second term is too large to round twice, as it would in one long polynomial. */
  const int count = sizeof NAME(erf_terms) / sizeof NAME(erf_terms)[0];
  PACKET slope = NAME(polynomial)(square.high, NAME(erf_terms) + 1, count - 1);
  PACKET near = FMA(size, FMA(slope, square.high, SPLAT(NAME(erf_terms)[0])), size);
  PACKET p = NAME(polynomial)(size - 0.875F, TERMS(erfc_terms));
  PAIR exponent = NAME(ordered_sum)(-square.high, p);
  REDUCED e = NAME(reduce_near)(exponent.high, exponent.high);
  PACKET far = 1 - NAME(expand)(e.power, NAME(total)(e.rest) + (exponent.low - square.low));
  return (ATTEMPT){.value = NAME(with_sign)(NAME(select)(size >= 0.875F, far, near), x.a)};
}
#endif

ST_INLINE PACKET NAME(rare_sigmoid)(OPERANDS x) {
  return NAME(sigmoid_from_decay)(x.a, NAME(rare_exp)((OPERANDS){.a = -NAME(abs)(x)}));
}

/* erfc(|x|) is exp(g(|x|) - x^2), where each piece of g has a polynomial. */
ST_INLINE ATTEMPT NAME(attempt_erfc)(OPERANDS x) {
  const ELEMENT limit = BY_WIDTH(9, 14.5);
  const int count = sizeof NAME(erfc_slopes) / sizeof NAME(erfc_slopes)[0];
  PACKET size = NAME(at_most)(NAME(abs)(x), limit);
  WRAPPING piece = (WRAPPING)(size + 1) >> (FRACTION_BITS + 2 - INDEX_BITS);
  PACKET t = size - LOOK_UP(NAME(erfc_centres), piece),
         slope = LOOK_UP(NAME(erfc_slopes)[count - 1], piece);
  for (int i = count - 2; i >= 0; i--) slope = FMA(slope, t, LOOK_UP(NAME(erfc_slopes)[i], piece));
  PAIR square = NAME(exact_product)(size, size);
  PAIR exponent = NAME(exact_sum)(LOOK_UP(NAME(erfc_bases), piece), -square.high);
  REDUCED e = NAME(reduce_near)(exponent.high, FMA(slope, t, exponent.high));
  PACKET rest = FMA(slope, t, e.rest.high) + (e.rest.low + (exponent.low - square.low));
  PACKET tail = NAME(expand)(e.power, rest);
  return (ATTEMPT){NAME(select)(x.a < 0, 2 - tail, tail), x.a > limit};
}

#undef REDUCED
#undef EXP_ROUNDER
#undef EXP_FLOOR
#undef EXP_LOOK_UP
#undef EXP_INDEX_BITS
