/* The float functions by way of SLEEF, and of the C library where SLEEF falls short. */

#define SLEEF(name, a) FROM_NATIVE(NAME(ST_SLEEF)(name, u10)(NATIVE(a)))
#define SLEEF_OF_TWO(name, accuracy, x) \
  FROM_NATIVE(NAME(ST_SLEEF)(name, accuracy)(NATIVE((x).a), NATIVE((x).b)))

/* Recomputes with `exact` the lanes where x is above `highest` in magnitude, or nearly subnormal.
   SLEEF overflows early there, or drops the last bits. */
ST_INLINE PACKET NAME(fix_extreme_lanes)(PACKET result, PACKET x, ELEMENT highest,
                                         double (*exact)(double)) {
  PACKET size = NAME(magnitude)(x);
  MASK outside =
      (MASK)(size > highest) | ((MASK)(size < 0x1p30F * SMALLEST_NORMAL) & (MASK)(size > 0));
  return NAME(any)(outside) ? NAME(redo_lanes)(result, outside, x, x, exact, NULL) : result;
}

/* Does the same for a function of two operands, in the lanes where either one is extreme. */
ST_INLINE PACKET NAME(fix_extreme_pairs)(PACKET result, OPERANDS x,
                                         double (*exact)(double, double)) {
  PACKET a = NAME(magnitude)(x.a), b = NAME(magnitude)(x.b);
  ELEMENT highest = BY_WIDTH(0x1p50F, 0x1p400), lowest = 1 / highest;
  MASK outside = (MASK)(a > highest) | ((MASK)(a < lowest) & (MASK)(a > 0)) | (MASK)(b > highest) |
                 ((MASK)(b < lowest) & (MASK)(b > 0));
  return NAME(any)(outside) ? NAME(redo_lanes)(result, outside, x.a, x.b, NULL, exact) : result;
}

#define FROM_SLEEF(name)                              \
  ST_INLINE PACKET NAME(library_##name)(OPERANDS x) { \
    return SLEEF(name, x.a);                          \
  }

/* Gives x itself near 0, for an odd function whose slope there is 1. */
ST_INLINE PACKET NAME(fix_tiny_lanes)(PACKET result, PACKET x) {
  return NAME(select)((MASK)(NAME(magnitude)(x) < BY_WIDTH(0x1p-13F, 0x1p-27)), x, result);
}

/* Near 0, SLEEF's odd functions can be a whole float from x, which is more than 1 ULP. At the top
   of their range, the C library's float64 functions can be too, so long double serves there. */
#define FROM_SLEEF_UP_TO(name, highest, is_like_x)                                                 \
  static inline double NAME(precise_##name)(double x) {                                            \
    return BITS == 64 && fabs(x) > 1 ? (double)name##l(x) : name(x);                               \
  }                                                                                                \
  ST_INLINE PACKET NAME(library_##name)(OPERANDS x) {                                              \
    PACKET result = NAME(fix_extreme_lanes)(SLEEF(name, x.a), x.a, highest, NAME(precise_##name)); \
    return (is_like_x) ? NAME(fix_tiny_lanes)(result, x.a) : result;                               \
  }

FROM_SLEEF(cbrt)
FROM_SLEEF(exp2)
FROM_SLEEF(log)
FROM_SLEEF(log2)
FROM_SLEEF(log10)
FROM_SLEEF(sin)
FROM_SLEEF(cos)
FROM_SLEEF(asin)
FROM_SLEEF(acos)
FROM_SLEEF(atan)
FROM_SLEEF_UP_TO(expm1, INFINITY, false)
FROM_SLEEF_UP_TO(tan, INFINITY, true)
FROM_SLEEF_UP_TO(tanh, INFINITY, true)
FROM_SLEEF_UP_TO(erf, INFINITY, false)
FROM_SLEEF_UP_TO(atanh, INFINITY, true)
FROM_SLEEF_UP_TO(sinh, BY_WIDTH(88, 709), true)
FROM_SLEEF_UP_TO(cosh, BY_WIDTH(88, 709), false)
FROM_SLEEF_UP_TO(log1p, BY_WIDTH(1e37F, 1e306), false)
FROM_SLEEF_UP_TO(asinh, BY_WIDTH(1e18F, 1e153), true)
FROM_SLEEF_UP_TO(acosh, BY_WIDTH(1e18F, 1e153), false)

ST_INLINE PACKET NAME(library_exp)(OPERANDS x) {
  PACKET result = SLEEF(exp, x.a);
#if BITS == 64
  MASK at_the_top = (MASK)(x.a > 709.78) & (MASK)(x.a < 709.79);
  if (NAME(any)(at_the_top)) result = NAME(redo_lanes)(result, at_the_top, x.a, x.a, exp, NULL);
#endif
  return result;
}

static inline double NAME(precise_erfc)(double x) {
  return BITS == 64 ? (double)erfcl(x) : erfc(x);
}

/* SLEEF drops the last bits of results that are nearly subnormal. */
ST_INLINE PACKET NAME(library_erfc)(OPERANDS x) {
  PACKET result = FROM_NATIVE(NAME(ST_SLEEF)(erfc, u15)(NATIVE(x.a)));
  MASK in_tail = (MASK)(x.a > BY_WIDTH(8, 25)) & (MASK)(x.a < BY_WIDTH(11, 28));
  return NAME(any)(in_tail) ? NAME(redo_lanes)(result, in_tail, x.a, x.a, NAME(precise_erfc), NULL)
                            : result;
}

/* The plain lgamma writes to a global, which threads would share. */
static inline double NAME(precise_lgamma)(double x) {
  int sign;
  return BITS == 64 ? (double)lgammal_r(x, &sign) : lgamma_r(x, &sign);
}

/* SLEEF bounds only the absolute error for a negative operand, and overflows early. */
ST_INLINE PACKET NAME(lgamma)(OPERANDS x) {
  PACKET result = SLEEF(lgamma, x.a);
  MASK outside = (MASK)(x.a < 0x1p30F * SMALLEST_NORMAL) | (MASK)(x.a > BY_WIDTH(1e30F, 1e290));
  return NAME(any)(outside)
             ? NAME(redo_lanes)(result, outside, x.a, x.a, NAME(precise_lgamma), NULL)
             : result;
}

/* The sigmoid goes through exp(-|x|), which cannot overflow. */
ST_INLINE PACKET NAME(sigmoid_from_decay)(PACKET x, PACKET decay) {
  return NAME(select)((MASK)(x < 0), decay, NAME(splat)(1)) / (1 + decay);
}

ST_INLINE PACKET NAME(library_sigmoid)(OPERANDS x) {
  return NAME(sigmoid_from_decay)(x.a, SLEEF(exp, -NAME(abs)(x)));
}

ST_INLINE PACKET NAME(library_atan2)(OPERANDS x) {
  return NAME(fix_extreme_pairs)(SLEEF_OF_TWO(atan2, u10, x), x, atan2);
}

/* SLEEF overflows a little early, and loses bits in subnormal results. */
ST_INLINE PACKET NAME(library_any_power)(OPERANDS x) {
  PACKET power = SLEEF_OF_TWO(pow, u10, x), size = NAME(magnitude)(power);
  MASK doubtful = ((MASK)(size == INFINITY) | (MASK)(size < SMALLEST_NORMAL)) & (MASK)(x.a != 0);
  return NAME(any)(doubtful) ? NAME(redo_lanes)(power, doubtful, x.a, x.b, NULL, pow) : power;
}

#undef FROM_SLEEF_UP_TO
#undef FROM_SLEEF
