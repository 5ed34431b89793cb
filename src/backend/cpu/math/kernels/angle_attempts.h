/* The trigonometric functions and their inverses. */

/* Up to this magnitude, a few parts of pi reduce an angle well enough. */
#define ANGLE_LIMIT BY_WIDTH(0x1p30F, 0x1p22)

#if BITS == 32
/* These compute each half of a packet in float64, and round once at the end. That takes fewer
   instructions than tracking the rounding errors of float32 would. */
typedef double wide __attribute__((vector_size(BYTES)));
typedef uint64_t wide_bits __attribute__((vector_size(BYTES)));
#define WIDE(value) ((value) - (wide){0})
#define WIDE_ROUNDER 0x1.8p52

ST_INLINE PACKET in_float64(wide (*function)(wide), PACKET x) {
  return st_narrow_halves(function(st_widen_low_half(x)), function(st_widen_high_half(x)));
}

/* Returns r p(r^2). */
ST_INLINE wide odd_polynomial(wide r, const double *terms, int count) {
  wide sum = WIDE(terms[count - 1]);
  for (int i = count - 2; i >= 0; i--) sum = st_fma_float64(sum, r * r, WIDE(terms[i]));
  return r * sum;
}

/* Returns x / pi - n. The constant has two parts, so the result is accurate even where x is nearly
   n pi. */
ST_INLINE wide half_turns_past(wide x, wide n) {
  return st_fma_float64(x, WIDE(-0x1.6b01ec5417056p-56), st_fma_float64(x, WIDE(M_1_PI), -n));
}

/* Returns sin(pi r) for |r| <= 1/2, negated where the lowest bit of `rounded` is set. */
ST_INLINE wide signed_sin_pi(wide r, wide rounded) {
  return odd_polynomial((wide)((wide_bits)r ^ (wide_bits)rounded << 63), TERMS(sin_pi_terms));
}

ST_INLINE wide wide_sin(wide x) {
  wide rounded = st_fma_float64(x, WIDE(M_1_PI), WIDE(WIDE_ROUNDER));
  return signed_sin_pi(half_turns_past(x, rounded - WIDE_ROUNDER), rounded);
}

ST_INLINE wide wide_cos(wide x) {
  wide rounded = (wide)st_fma_float64(x, WIDE(M_1_PI), WIDE(0.5)) + WIDE_ROUNDER;
  return signed_sin_pi(half_turns_past(x, rounded - WIDE_ROUNDER - 0.5), rounded);
}

ST_INLINE wide wide_tan(wide x) {
  wide r =
      half_turns_past(x, (wide)st_fma_float64(x, WIDE(M_1_PI), WIDE(WIDE_ROUNDER)) - WIDE_ROUNDER);
  return odd_polynomial(r, TERMS(tan_pi_terms)) / (wide)st_fma_float64(-r, r, WIDE(0.25));
}

/* These three take angles from 0 up. */
ST_INLINE PACKET NAME(sine)(PACKET x) {
  return in_float64(wide_sin, x);
}

ST_INLINE PACKET NAME(cosine)(PACKET x) {
  return in_float64(wide_cos, x);
}

ST_INLINE PACKET NAME(tangent)(PACKET x) {
  return in_float64(wide_tan, x);
}

#undef WIDE_ROUNDER
#undef WIDE
#else
/* An angle as a count of quarter turns, and the sine and cosine of the rest. */
typedef struct {
  WRAPPING quarters;
  PAIR sine, cosine;
} turned;

ST_INLINE turned turn(PACKET x) {
  /* The middle part of pi / 2 is so short that its product with n is exact. */
  const double middle = 0x1.1a626330p-54, last = 0x1.45c06e0e68948p-86;
  PACKET rounded = FMA(x, SPLAT(M_2_PI), SPLAT(ROUNDER)), n = rounded - ROUNDER;
  PAIR r = NAME(ordered_sum)(FMA(n, SPLAT(-M_PI_2), x), n * -middle);
  r.low = FMA(n, SPLAT(-last), r.low);
  PACKET square = r.high * r.high, half = r.high * 0.5, cosine = FMA(-half, r.high, SPLAT(1));
  PACKET cosine_low = FMA(-r.low, r.high, FMA(-half, r.high, 1 - cosine));
  cosine_low = FMA(square * square, NAME(polynomial)(square, TERMS(cos_terms)), cosine_low);
  PACKET cube = FMA(r.high, square, r.high * NAME(product_error)(r.high, r.high, square));
  PACKET sine_low = FMA(cube, NAME(polynomial)(square, TERMS(sin_terms)), r.low * cosine);
  return (turned){(WRAPPING)rounded, {r.high, sine_low}, {cosine, cosine_low}};
}

/* Returns the sine of an angle, after `more` quarter turns are added to it. */
ST_INLINE PACKET sine_after(turned angle, unsigned more) {
  WRAPPING quarters = angle.quarters + more;
  PACKET size =
      NAME(select)((quarters & 1) == 0, NAME(total)(angle.sine), NAME(total)(angle.cosine));
  return NAME(times_sign)(size, (PACKET)(quarters << 62));
}

ST_INLINE PACKET NAME(sine)(PACKET x) {
  return sine_after(turn(x), 0);
}

ST_INLINE PACKET NAME(cosine)(PACKET x) {
  return sine_after(turn(x), 1);
}

/* The residual of a first quotient corrects it. */
ST_INLINE PACKET NAME(tangent)(PACKET x) {
  turned angle = turn(x);
  MASK is_even = (angle.quarters & 1) == 0;
  PAIR above = {NAME(select)(is_even, angle.sine.high, angle.cosine.high),
                NAME(select)(is_even, angle.sine.low, angle.cosine.low)};
  PAIR below = {NAME(select)(is_even, angle.cosine.high, angle.sine.high),
                NAME(select)(is_even, angle.cosine.low, angle.sine.low)};
  below = NAME(ordered_sum)(below.high, below.low);
  PACKET inverse = 1 / below.high, q = NAME(total)(above) * inverse;
  PACKET residual = FMA(-q, below.low, FMA(-q, below.high, above.high) + above.low);
  return NAME(times_sign)(FMA(residual, inverse, q), (PACKET)(angle.quarters << 63));
}
#endif

ST_INLINE ATTEMPT NAME(attempt_sin)(OPERANDS x) {
  return (ATTEMPT){NAME(times_sign)(NAME(sine)(NAME(abs)(x)), x.a), NAME(abs)(x) > ANGLE_LIMIT};
}

ST_INLINE ATTEMPT NAME(attempt_cos)(OPERANDS x) {
  return (ATTEMPT){NAME(cosine)(NAME(abs)(x)), NAME(abs)(x) > ANGLE_LIMIT};
}

ST_INLINE ATTEMPT NAME(attempt_tan)(OPERANDS x) {
  return (ATTEMPT){NAME(times_sign)(NAME(tangent)(NAME(abs)(x)), x.a), NAME(abs)(x) > ANGLE_LIMIT};
}

/* Returns eighths * pi / 4 + z + z w p(w), for up to 4 eighths of a turn and |z.high| <= 1. */
ST_INLINE PACKET NAME(arc)(PACKET eighths, PAIR z, PACKET w, const ELEMENT *terms, int count) {
  /* This is so short that its multiples are exact. */
  const double eighth = BY_WIDTH(0x1.921fb8p-1, M_PI_4);
  PACKET high = FMA(eighths, SPLAT(eighth), z.high);
  PACKET low = FMA(eighths, SPLAT(eighth), -high) + z.high;
  low += FMA(eighths, SPLAT(M_PI_4 - eighth + PI_REST / 4), z.low);
  return high + FMA(z.high * w, NAME(polynomial)(w, terms, count), low);
}

/* Up to 1/2, asin(x) has a polynomial in w = x^2. Above that, acos(x) is 2 asin(sqrt(w)) for
   w = (1 - x) / 2. Either way w is the lesser of the two. This returns x or twice that root. */
ST_INLINE PAIR NAME(chord)(PACKET size, MASK is_near, PACKET *w) {
  PACKET square = FMA(size, SPLAT(-2), SPLAT(2)), root = NAME(root)(square);
  PACKET low = FMA(-root, root, square) * NAME(rough_half_inverse)(root);
  *w = NAME(st_min)(size * size, square * 0.25F);
  return (PAIR){NAME(select)(is_near, size, root), NAME(zero_unless)(~is_near, low)};
}

ST_INLINE ATTEMPT NAME(attempt_asin)(OPERANDS x) {
  MASK is_near = NAME(abs)(x) <= 0.5F;
  PACKET w, eighths = NAME(zero_unless)(~is_near, SPLAT(-2));
  PAIR z = NAME(chord)(NAME(abs)(x), is_near, &w);
  PACKET size = NAME(magnitude)(NAME(arc)(eighths, z, w, TERMS(asin_terms)));
  return (ATTEMPT){.value = NAME(with_sign)(size, x.a)};
}

/* acos(x) is pi / 2 - asin(x), and pi - acos(-x). */
ST_INLINE ATTEMPT NAME(attempt_acos)(OPERANDS x) {
  MASK is_near = NAME(abs)(x) <= 0.5F;
  PACKET w, two = NAME(with_sign)(SPLAT(2), x.a), eighths = NAME(select)(is_near, -two, two - 2);
  PAIR z = NAME(chord)(NAME(abs)(x), is_near, &w);
  return (ATTEMPT){.value = NAME(magnitude)(NAME(arc)(eighths, z, w, TERMS(asin_terms)))};
}

/* atan(x) is atan(c) + atan(z), for z = (x - c) / (1 + x c). A table's c makes z either exact, or
   so small a part of the result that its rounding errors do not matter. */
ST_INLINE ATTEMPT NAME(attempt_atan)(OPERANDS x) {
  PACKET size = NAME(at_most)(NAME(abs)(x), 0x1p60F);
  PACKET bounded = NAME(at_least)(NAME(at_most)(size, BY_WIDTH(4, 6)), 0.4375F);
  WRAPPING entry = (WRAPPING)bounded >> (FRACTION_BITS - INDEX_BITS + 2);
  PACKET c = LOOK_UP(NAME(atan_slopes), entry), z = (size - c) / FMA(size, c, SPLAT(1)), w = z * z;
  PACKET low = FMA(z * w, NAME(polynomial)(w, TERMS(atan_terms)), LOOK_UP(NAME(atan_lows), entry));
  return (ATTEMPT){.value = NAME(with_sign)(LOOK_UP(NAME(atan_highs), entry) + (z + low), x.a)};
}

/* Turning the point (run, rise) by up to two eighths of a turn leaves a slope z with |z| <= 1/2,
   whose numerator is exact. A run above 0 gives the origin an angle too. */
ST_INLINE ATTEMPT NAME(attempt_atan2)(OPERANDS x) {
  PACKET rise = NAME(abs)(x), run = NAME(at_least)(NAME(magnitude)(x.b), SMALLEST_NORMAL);
  PACKET cosine = NAME(zero_unless)(rise <= run + run, SPLAT(1));
  PACKET sine = NAME(zero_unless)(rise + rise > run, SPLAT(1));
  PACKET along = cosine * run, across = sine * rise, above = FMA(cosine, rise, -sine * run);
  PACKET below = along + across, inverse = 1 / below, z = above * inverse, w = z * z;
  PACKET low = FMA(-z, across, FMA(-z, along, above)) * FMA(-w, inverse, inverse);
  /* Left of the axis, this gives the angle less a half turn, which is minus the one wanted. */
  PACKET eighths = sine - cosine + (NAME(with_sign)(SPLAT(2), x.b) - 1);
  PACKET size = NAME(magnitude)(NAME(arc)(eighths, (PAIR){z, low}, w, TERMS(atan_terms)));
  /* Neither the inverse nor the residual may underflow, and the least run must be negligible. */
  const ELEMENT lowest = BY_WIDTH(0x1p30F, 0x1p60) * SMALLEST_NORMAL;
  MASK is_extreme = ~(below < 1 / lowest) | ((rise < lowest) & (rise != 0));
  return (ATTEMPT){NAME(with_sign)(size, x.a), is_extreme};
}

#undef ANGLE_LIMIT
