/* These are the packet bodies for floats. Each lane's result depends on that lane alone. */

#undef BY_WIDTH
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

/* This rounds twice, and so has the same bits on every processor. */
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

ST_INLINE PACKET NAME(copysign)(OPERANDS x) {
  return NAME(with_sign)(NAME(abs)(x), x.b);
}

ST_INLINE PACKET NAME(signbit)(OPERANDS x) {
  return (PACKET)(NAME(with_sign)(NAME(splat)(1), x.a) < 0);
}

/* The bits of a float count up with its magnitude. A step from 0 takes the sign of the target. */
ST_INLINE PACKET NAME(nextafter)(OPERANDS x) {
  PACKET from = NAME(select)((MASK)(x.a == 0), (PACKET)NAME(sign_bit)(x.b), x.a);
  MASK inward = (MASK)(x.b < x.a) ^ (MASK)NAME(signbit)((OPERANDS){.a = from});
  PACKET next = (PACKET)((WRAPPING)from + ((WRAPPING)inward | 1));
  PACKET unmoved = NAME(select)((MASK)(x.a == x.b), x.b, x.a + x.b);
  return NAME(select)((MASK)(x.a < x.b) | (MASK)(x.b < x.a), next, unmoved);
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
