/* These are the packet bodies for floats. Each lane's result depends on that lane alone. */

#if BITS == 32
#define BY_WIDTH(for_float32, for_float64) (for_float32)
#else
#define BY_WIDTH(for_float32, for_float64) (for_float64)
#endif
#define ALL_WHOLE_FROM BY_WIDTH(0x1p23F, 0x1p52)
#define SMALLEST_NORMAL BY_WIDTH(0x1p-126F, 0x1p-1022)

/* Calls a function of the architecture's header, or of SLEEF, on packets. */
#if ST_PACKET_BYTES
#define NATIVE(packet) (packet)
#define FROM_NATIVE(value) ((PACKET)(value))
#else
#define NATIVE(packet) ((packet)[0])
#define FROM_NATIVE(value) ((PACKET){value})
#endif
#define SLEEF(name, a) FROM_NATIVE(NAME(ST_SLEEF)(name, u10)(NATIVE(a)))
#define SLEEF_OF_TWO(name, accuracy, x) \
  FROM_NATIVE(NAME(ST_SLEEF)(name, accuracy)(NATIVE((x).a), NATIVE((x).b)))

ST_INLINE MASK NAME(sign_bit)(PACKET x) {
  return (MASK)x & (MASK)NAME(splat)(-0.0F);
}

ST_INLINE PACKET NAME(magnitude)(PACKET x) {
  return (PACKET)((MASK)x ^ NAME(sign_bit)(x));
}

/* Gives `size` the sign of `source`. Its own sign bit must be clear, or already the same. */
ST_INLINE PACKET NAME(with_sign)(PACKET size, PACKET source) {
  return (PACKET)((MASK)size | NAME(sign_bit)(source));
}

ST_INLINE PACKET NAME(abs)(OPERANDS x) {
  return NAME(magnitude)(x.a);
}

ST_INLINE PACKET NAME(div)(OPERANDS x) {
  return x.a / x.b;
}

ST_INLINE PACKET NAME(sqrt)(OPERANDS x) {
  return FROM_NATIVE(NAME(st_sqrt)(NATIVE(x.a)));
}

ST_INLINE PACKET NAME(rsqrt)(OPERANDS x) {
  return 1 / NAME(sqrt)(x);
}

ST_INLINE PACKET NAME(isnan)(OPERANDS x) {
  return NAME(ne)((OPERANDS){.a = x.a, .b = x.a});
}

ST_INLINE PACKET NAME(isinf)(OPERANDS x) {
  return (PACKET)(NAME(abs)(x) == INFINITY);
}

ST_INLINE PACKET NAME(isfinite)(OPERANDS x) {
  return (PACKET)(NAME(abs)(x) < INFINITY);
}

ST_INLINE PACKET NAME(round)(OPERANDS x) {
#if ST_HAS_ROUNDING
  return NAME(st_round)(x.a);
#else
  PACKET size = NAME(abs)(x), rounded = size + ALL_WHOLE_FROM - ALL_WHOLE_FROM;
  return NAME(select)((MASK)(size < ALL_WHOLE_FROM), NAME(with_sign)(rounded, x.a), x.a);
#endif
}

ST_INLINE PACKET NAME(floor)(OPERANDS x) {
#if ST_HAS_ROUNDING
  return NAME(st_floor)(x.a);
#else
  PACKET nearest = NAME(round)(x);
  return NAME(select)((MASK)(nearest > x.a), nearest - 1, nearest);
#endif
}

ST_INLINE PACKET NAME(ceil)(OPERANDS x) {
  return -NAME(floor)((OPERANDS){.a = -x.a});
}

ST_INLINE PACKET NAME(trunc)(OPERANDS x) {
  return NAME(with_sign)(NAME(floor)((OPERANDS){.a = NAME(abs)(x)}), x.a);
}

ST_INLINE PACKET NAME(idiv)(OPERANDS x) {
  return NAME(floor)((OPERANDS){.a = x.a / x.b});
}

ST_INLINE PACKET NAME(fma)(OPERANDS x) {
#if ST_HAS_FMA
  return NAME(st_fma)(x.a, x.b, x.c);
#else
  ELEMENT lanes[LANES];
  for (int lane = 0; lane < LANES; lane++)
    lanes[lane] = BY_WIDTH(fmaf, fma)(x.a[lane], x.b[lane], x.c[lane]);
  return NAME(load)((const char *)lanes);
#endif
}

/* Recomputes the lanes in `mask` one by one, in float64. */
__attribute__((noinline)) static PACKET NAME(redo_lanes)(PACKET result, MASK mask, PACKET a,
                                                         PACKET b, double (*of_one)(double),
                                                         double (*of_two)(double, double)) {
  for (int lane = 0; lane < LANES; lane++)
    if (mask[lane]) result[lane] = (ELEMENT)(of_one ? of_one(a[lane]) : of_two(a[lane], b[lane]));
  return result;
}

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

/* With a fused multiply-add, a - floor(a / b) * b rounds once, as Lua's fmod-and-add does. The
   division can only have rounded up to the next whole number, which the sign gives away. */
ST_INLINE PACKET NAME(mod)(OPERANDS x) {
#if ST_HAS_FMA
  PACKET quotient = NAME(idiv)(x), rest = NAME(fma)((OPERANDS){-quotient, x.b, x.a});
  MASK overshot = (MASK)(NAME(sign_bit)(rest) != NAME(sign_bit)(x.b));
  PACKET lower = NAME(select)(overshot, NAME(fma)((OPERANDS){1 - quotient, x.b, x.a}), rest);
  PACKET result = NAME(select)((MASK)(rest == 0), (PACKET)NAME(sign_bit)(x.a), lower);
  MASK hard = ~((MASK)(NAME(magnitude)(quotient) < ALL_WHOLE_FROM) &
                (MASK)(NAME(magnitude)(x.b) < INFINITY));
  if (!NAME(any)(hard)) return result;
#else
  PACKET result = x.a;
  MASK hard = ~(MASK){0};
#endif
  PACKET exact = NAME(redo_lanes)(result, hard, x.a, x.b, NULL, fmod);
  MASK opposed = (MASK)(NAME(sign_bit)(exact) != NAME(sign_bit)(x.b)) & (MASK)(exact != 0);
  return NAME(select)(hard & opposed, exact + x.b, exact);
}

#include "backend/cpu/math/kernels/power_bodies.h"

ST_INLINE PACKET NAME(atan2)(OPERANDS x) {
  return NAME(fix_extreme_pairs)(SLEEF_OF_TWO(atan2, u10, x), x, atan2);
}

#define FROM_SLEEF(name)                    \
  ST_INLINE PACKET NAME(name)(OPERANDS x) { \
    return SLEEF(name, x.a);                \
  }
#define FROM_SLEEF_UP_TO(name, highest)                                   \
  ST_INLINE PACKET NAME(name)(OPERANDS x) {                               \
    return NAME(fix_extreme_lanes)(SLEEF(name, x.a), x.a, highest, name); \
  }

FROM_SLEEF(cbrt)
FROM_SLEEF(exp2)
FROM_SLEEF(asin)
FROM_SLEEF(acos)
FROM_SLEEF(atan)
FROM_SLEEF_UP_TO(atanh, INFINITY)
FROM_SLEEF_UP_TO(log1p, BY_WIDTH(1e37F, 1e306))
FROM_SLEEF_UP_TO(asinh, BY_WIDTH(1e18F, 1e153))
FROM_SLEEF_UP_TO(acosh, BY_WIDTH(1e18F, 1e153))

#if BITS == 32 && ST_HAS_FMA
#include "backend/cpu/math/kernels/float32_bodies.h"
#else
FROM_SLEEF(log)
FROM_SLEEF(log2)
FROM_SLEEF(log10)
FROM_SLEEF(sin)
FROM_SLEEF(cos)
FROM_SLEEF_UP_TO(expm1, INFINITY)
FROM_SLEEF_UP_TO(tan, INFINITY)
FROM_SLEEF_UP_TO(tanh, INFINITY)
FROM_SLEEF_UP_TO(erf, INFINITY)
FROM_SLEEF_UP_TO(sinh, BY_WIDTH(88, 709))
FROM_SLEEF_UP_TO(cosh, BY_WIDTH(88, 709))

ST_INLINE PACKET NAME(exp)(OPERANDS x) {
  PACKET result = SLEEF(exp, x.a);
#if BITS == 64
  MASK at_the_top = (MASK)(x.a > 709.78) & (MASK)(x.a < 709.79);
  if (NAME(any)(at_the_top)) result = NAME(redo_lanes)(result, at_the_top, x.a, x.a, exp, NULL);
#endif
  return result;
}
#endif

/* The sigmoid goes through exp(-|x|), which cannot overflow. */
ST_INLINE PACKET NAME(decay)(PACKET x) {
#if BITS == 64
  return SLEEF(exp, -NAME(magnitude)(x));
#else
  return NAME(exp)((OPERANDS){.a = -NAME(magnitude)(x)});
#endif
}

ST_INLINE PACKET NAME(sigmoid_from_decay)(PACKET x, PACKET decay) {
  return NAME(select)((MASK)(x < 0), decay, NAME(splat)(1)) / (1 + decay);
}

ST_INLINE PACKET NAME(sigmoid)(OPERANDS x) {
  return NAME(sigmoid_from_decay)(x.a, NAME(decay)(x.a));
}

/* A division that waits for its own exponential holds up the next ones, so this loop computes a
   batch of exponentials first. */
static bool NAME(sigmoid_in_batches)(int64_t count, char *out, const char *in, PACKET unused) {
  enum { BATCH = 8 };
  (void)unused;
  for (int64_t left = count / LANES; left > 0;
       left -= BATCH, in += BATCH * BYTES, out += BATCH * BYTES) {
    PACKET decays[BATCH];
    const int64_t packets = st_min(left, BATCH);
#pragma GCC unroll 1
    for (int64_t i = 0; i < packets; i++) decays[i] = NAME(decay)(NAME(load)(in + i * BYTES));
#pragma GCC unroll 1
    for (int64_t i = 0; i < packets; i++)
      NAME(store)(out + i * BYTES, NAME(sigmoid_from_decay)(NAME(load)(in + i * BYTES), decays[i]));
  }
  return true;
}

#undef BY_WIDTH
