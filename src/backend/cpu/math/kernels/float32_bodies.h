/* Packet bodies for the most used float32 functions, on architectures with a fused multiply-add.
   They are several times as quick as calls to SLEEF, which the other architectures keep.

   Each table lists the coefficients of a polynomial from the lowest power up. They are minimax fits
   for relative error, on the interval that the table's comment names. After any change here, run
   `make conformance-float32`, which checks the error at every input. */

/* Adding one of these rounds a value to a whole number, which then fills the sum's lowest bits. */
#define ROUNDER 0x1.8p23F
#define WIDE_ROUNDER 0x1.8p52
#define TERMS(table) table, (int)(sizeof(table) / sizeof(table)[0])

ST_INLINE PACKET polynomial(PACKET x, const float *coefficients, int count) {
  PACKET sum = NAME(splat)(coefficients[count - 1]);
#pragma GCC unroll 16
  for (int i = count - 2; i >= 0; i--) sum = st_fma_float32(sum, x, NAME(splat)(coefficients[i]));
  return sum;
}

ST_INLINE PACKET add_multiple(PACKET sum, PACKET x, float factor) {
  return st_fma_float32(x, NAME(splat)(factor), sum);
}

/* Returns the lesser of the two, and keeps a NaN in `x`. */
ST_INLINE PACKET at_most(PACKET x, float limit) {
  return st_min_float32(NAME(splat)(limit), x);
}

ST_INLINE PACKET within(PACKET x, float lowest, float highest) {
  return st_max_float32(NAME(splat)(lowest), at_most(x, highest));
}

/* Returns x times 2^n, for the whole number n in the lowest bits of `rounded`. The two factors let
   the result overflow or become subnormal as it should. */
ST_INLINE PACKET scale(PACKET x, PACKET rounded) {
  WRAPPING half = (WRAPPING)rounded >> 1, rest = (WRAPPING)rounded - half;
  WRAPPING one = (WRAPPING)NAME(splat)(1);
  return x * (PACKET)((half << 23) + one) * (PACKET)((rest << 23) + one);
}

/* Writes x as n log(2) + r, and returns exp(r). n goes into the lowest bits of `rounded`. */
ST_INLINE PACKET reduced_exp(PACKET x, PACKET *rounded) {
  /* This gives exp(r) for |r| <= log(2) / 2. */
  static const float terms[] = {
      1, 1, 0.49999994F, 0.16666521F, 0.041668262F, 0.008368673F, 0.0013820995F};
  const float ln2 = (float)M_LN2, ln2_rest = (float)(M_LN2 - ln2);
  *rounded = add_multiple(NAME(splat)(ROUNDER), x, (float)M_LOG2E);
  PACKET n = *rounded - ROUNDER;
  return polynomial(add_multiple(add_multiple(x, n, -ln2), n, -ln2_rest), TERMS(terms));
}

/* Where every result is a normal number, adding n to its exponent gives the same bits as scaling.
 */
ST_INLINE PACKET NAME(exp)(OPERANDS x) {
  PACKET rounded;
  if (__builtin_expect(NAME(any)(~(MASK)(NAME(abs)(x) < 87)), false)) {
    PACKET reduced = reduced_exp(within(x.a, -105, 89), &rounded);
    return scale(reduced, rounded);
  }
  PACKET reduced = reduced_exp(x.a, &rounded);
  return (PACKET)((WRAPPING)reduced + ((WRAPPING)rounded << 23));
}

/* Returns the logarithm of a positive normal number divided by 2^shift, times `factor` for another
   base. With the quotient written as 2^n (1 + f), that is n log(2) + f + f^2 p(f), whose first two
   terms are added in twice the precision. `terms` gives factor * p(f), for 1 + f between the square
   roots of 1/2 and 2. */
ST_INLINE PACKET normal_logarithm(PACKET x, MASK shift, double factor, const float *terms,
                                  int count) {
  MASK exponent = (MASK)((WRAPPING)x - (WRAPPING)NAME(splat)((float)M_SQRT1_2)) >> 23;
  PACKET f = (PACKET)((WRAPPING)x - ((WRAPPING)exponent << 23)) - 1;
  PACKET n = __builtin_convertvector(exponent - shift, PACKET);
  /* `step` has so few bits that its product with n is exact. */
  const float step = (float)(int)(M_LN2 * factor * 0x1p16 + 0.5) * 0x1p-16F;
  const float step_rest = (float)(M_LN2 * factor - step), slope = (float)factor;
  PACKET steps = n * step, linear = f * slope, high = steps + linear;
  PACKET low = steps - high + linear;
  if (factor != 1) low += add_multiple(add_multiple(-linear, f, slope), f, (float)(factor - slope));
  if (step != 1) low = add_multiple(low, n, step_rest);
  return high + (PACKET)st_fma_float32(f * f, polynomial(f, terms, count), low);
}

ST_INLINE PACKET logarithm(PACKET x, double factor, const float *terms, int count) {
  /* Adding 1 to the exponent leaves only the positive normal numbers with bits above 2^24. */
  MASK is_unusual = (MASK)((WRAPPING)x + (1 << 23)) < 1 << 24;
  if (__builtin_expect(!NAME(any)(is_unusual), true))
    return normal_logarithm(x, (MASK){0}, factor, terms, count);
  PACKET scaled = NAME(select)(is_unusual, x * 0x1p23F, x);
  PACKET result = normal_logarithm(scaled, is_unusual & 23, factor, terms, count);
  result = NAME(select)((MASK)(x < INFINITY), result, x);
  result = NAME(select)((MASK)(x == 0), NAME(splat)(-INFINITY), result);
  return NAME(select)((MASK)(x < 0), NAME(splat)(NAN), result);
}

ST_INLINE PACKET NAME(log)(OPERANDS x) {
  static const float terms[] = {-0.49999988F, 0.33333325F, -0.2500161F, 0.20002013F, -0.1660843F,
                                0.14180596F,  -0.132475F,  0.12914729F, -0.0762317F};
  return logarithm(x.a, 1, TERMS(terms));
}

ST_INLINE PACKET NAME(log2)(OPERANDS x) {
  static const float terms[] = {-0.72134733F, 0.4808982F,   -0.36069867F, 0.28857142F, -0.23956735F,
                                0.20448658F,  -0.19139086F, 0.18708824F,  -0.11025579F};
  return logarithm(x.a, M_LOG2E, TERMS(terms));
}

ST_INLINE PACKET NAME(log10)(OPERANDS x) {
  static const float terms[] = {-0.21714719F,  0.14476478F,  -0.108580895F,
                                0.08686867F,   -0.07212284F, 0.061559726F,
                                -0.057565477F, 0.05627813F,  -0.033264797F};
  return logarithm(x.a, M_LOG10E, TERMS(terms));
}

/* The functions below compute each half of a packet in float64, and round once at the end. That
   takes fewer instructions than tracking the rounding errors of float32 would. */
typedef double wide __attribute__((vector_size(BYTES)));
typedef uint64_t wide_bits __attribute__((vector_size(BYTES)));

ST_INLINE PACKET in_float64(wide (*function)(wide), PACKET x) {
  return st_narrow_halves(function(st_widen_low_half(x)), function(st_widen_high_half(x)));
}

ST_INLINE wide wide_splat(double value) {
  return value - (wide){0};
}

ST_INLINE wide wide_polynomial(wide x, const double *coefficients, int count) {
  wide sum = wide_splat(coefficients[count - 1]);
#pragma GCC unroll 16
  for (int i = count - 2; i >= 0; i--) sum = st_fma_float64(sum, x, wide_splat(coefficients[i]));
  return sum;
}

/* The tables give tanh(x) / x as a ratio of polynomials in x^2, for |x| <= 9.5. */
ST_INLINE wide wide_tanh(wide x) {
  static const double above[] = {0.999999998322842, 0.137620100514202, 0.00397879317112898,
                                 3.09465608352671e-05, 4.85325141746852e-08};
  static const double below[] = {1,
                                 0.470953417978097,
                                 0.0276299575155818,
                                 0.000415379410592656,
                                 1.56793637506554e-06,
                                 6.92962481924453e-10};
  return x * wide_polynomial(x * x, TERMS(above)) / wide_polynomial(x * x, TERMS(below));
}

ST_INLINE PACKET NAME(tanh)(OPERANDS x) {
  return in_float64(wide_tanh, within(x.a, -9.5F, 9.5F));
}

/* The tables give erf(x) / x as a ratio of polynomials in x^2, for |x| <= 4. */
ST_INLINE wide wide_erf(wide x) {
  static const double above[] = {1.12837916996977,    0.192878880830415,    0.0557495550202108,
                                 0.00422649389461097, 0.000411277760237927, 6.79135029583332e-06};
  static const double below[] = {1,
                                 0.504267891369832,
                                 0.117495405318527,
                                 0.0162951476507165,
                                 0.00142120768271533,
                                 7.25638027721594e-05,
                                 2.6048483246654e-07};
  return x * wide_polynomial(x * x, TERMS(above)) / wide_polynomial(x * x, TERMS(below));
}

ST_INLINE PACKET NAME(erf)(OPERANDS x) {
  return in_float64(wide_erf, within(x.a, -4, 4));
}

/* Returns exp(x) - 1 + `addend`, for |x| <= 128, without cancellation near 0. */
ST_INLINE wide wide_expm1_plus(wide x, double addend) {
  /* This gives (2^r - 1) / r for |r| <= 1/2. */
  static const double terms[] = {0.6931471805816,   0.2402265092005,   0.05550410727595,
                                 0.009618057037005, 0.001333366945331, 0.0001546132989781,
                                 1.525271936703e-05};
  wide exponent = x * M_LOG2E, rounded = exponent + WIDE_ROUNDER;
  wide r = exponent - (rounded - WIDE_ROUNDER);
  wide power = (wide)(((wide_bits)rounded << 52) + (wide_bits)wide_splat(1));
  return st_fma_float64(power * r, wide_polynomial(r, TERMS(terms)), power - (1 - addend));
}

ST_INLINE wide wide_expm1(wide x) {
  return wide_expm1_plus(x, 0);
}

ST_INLINE wide wide_sinh(wide x) {
  wide growth = wide_expm1(x);
  return 0.5 * (growth + growth / (growth + 1));
}

ST_INLINE wide wide_cosh(wide x) {
  wide power = wide_expm1_plus(x, 1);
  return 0.5 * power + 0.5 / power;
}

ST_INLINE PACKET NAME(expm1)(OPERANDS x) {
  return NAME(with_sign)(in_float64(wide_expm1, within(x.a, -90, 90)), x.a);
}

ST_INLINE PACKET NAME(sinh)(OPERANDS x) {
  return NAME(with_sign)(in_float64(wide_sinh, at_most(NAME(abs)(x), 90)), x.a);
}

ST_INLINE PACKET NAME(cosh)(OPERANDS x) {
  return in_float64(wide_cosh, at_most(NAME(abs)(x), 90));
}

/* Returns x / pi - n. The constant has two parts, so the result is accurate even where x is nearly
   n pi. */
ST_INLINE wide half_turns_past(wide x, wide n) {
  wide rough = st_fma_float64(x, wide_splat(M_1_PI), -n);
  return st_fma_float64(x, wide_splat(-0x1.6b01ec5417056p-56), rough);
}

/* Returns sin(pi r) for |r| <= 1/2. */
ST_INLINE wide sin_pi(wide r) {
  static const double terms[] = {3.141592636921, -5.167709686079, 2.550069744, -0.5982422177577,
                                 0.07756054560519};
  return r * wide_polynomial(r * r, TERMS(terms));
}

/* Negates x where the whole number in the lowest bits of `rounded` is odd. */
ST_INLINE wide negate_if_odd(wide x, wide rounded) {
  return (wide)((wide_bits)x ^ (wide_bits)rounded << 63);
}

ST_INLINE wide wide_sin(wide x) {
  wide rounded = st_fma_float64(x, wide_splat(M_1_PI), wide_splat(WIDE_ROUNDER));
  return sin_pi(negate_if_odd(half_turns_past(x, rounded - WIDE_ROUNDER), rounded));
}

ST_INLINE wide wide_cos(wide x) {
  wide rounded = (wide)st_fma_float64(x, wide_splat(M_1_PI), wide_splat(0.5)) + WIDE_ROUNDER;
  return sin_pi(negate_if_odd(half_turns_past(x, rounded - WIDE_ROUNDER - 0.5), rounded));
}

/* With x = pi (n + r), the cosine is the sine of what r lacks of a half, on whichever side. */
ST_INLINE wide wide_tan(wide x) {
  wide n = st_round_float64(x * M_1_PI), r = half_turns_past(x, n);
  wide_bits sign = (wide_bits)r & (wide_bits)wide_splat(-0.0);
  wide lack = half_turns_past(x, n + (wide)((wide_bits)wide_splat(0.5) | sign));
  return sin_pi(r) / sin_pi((wide)((wide_bits)-lack ^ sign));
}

/* Defines a periodic function, which SLEEF computes for the angles that two parts of pi cannot
   reduce. An odd function takes the sign of its operand last, which keeps that of a zero. */
#define PERIODIC(name, is_odd)                                          \
  ST_INLINE PACKET NAME(name)(OPERANDS x) {                             \
    PACKET size = NAME(abs)(x), result = in_float64(wide_##name, size); \
    if (is_odd) result = (PACKET)((MASK)result ^ NAME(sign_bit)(x.a));  \
    MASK is_huge = (MASK)(size > 0x1p30F);                              \
    if (__builtin_expect(!NAME(any)(is_huge), true)) return result;     \
    return NAME(select)(is_huge, SLEEF(name, x.a), result);             \
  }

PERIODIC(sin, true)
PERIODIC(cos, false)
PERIODIC(tan, true)

#undef PERIODIC
#undef TERMS
#undef WIDE_ROUNDER
#undef ROUNDER
