/* Powers and hypot of floats. A small exponent that is whole, or half of a whole number, takes
   multiplications, a square root and a division in place of a logarithm and an exponential. The
   exponent's value alone decides that, so a number and a tensor of exponents give the same bits. */

#define LARGEST_SMALL_EXPONENT 16

/* A pair keeps its precision for magnitudes between this and its reciprocal. */
#define PAIR_LIMIT BY_WIDTH(0x1p90F, 0x1p900)

/* Returns x^(halves / 2), for `halves` from 3 up. */
ST_INLINE PAIR NAME(pair_power)(PACKET x, int halves) {
  PAIR power;
  if (halves % 2 == 0) {
    const int whole = halves / 2, top = 31 - __builtin_clz((unsigned)whole);
    power = NAME(exact_product)(x, x);
    for (int bit = top - 1; bit >= 0; bit--) {
      if (whole >> bit & 1) power = NAME(pair_times)(power, x);
      if (bit > 0) power = NAME(pair_squared)(power);
    }
    return power;
  }
  /* The root is too large by (root^2 - x) / (2 root), and x times that needs no division. */
  PACKET root = NAME(sqrt)((OPERANDS){.a = x});
  power = NAME(exact_product)(x, root);
  power.low = NAME(multiply_add)(NAME(product_error)(root, root, x), root * -0.5F, power.low);
  for (int done = 3; done < halves; done += 2) power = NAME(pair_times)(power, x);
  return power;
}

__attribute__((noinline, cold)) static PACKET NAME(redo_powers)(PACKET result, MASK mask, PACKET x,
                                                                int halves) {
  OPERANDS operands = {.a = x, .b = NAME(splat)((ELEMENT)halves / 2)};
  return NAME(select)(mask, NAME(library_any_power)(operands), result);
}

#if ST_HAS_FMA
/* The square's rounding error joins the last multiplication. It is left out where the cube is far
   too large, because it could overflow with the other sign. */
ST_INLINE PACKET NAME(cube)(PACKET x) {
  PACKET square = x * x, correction = NAME(product_error)(x, x, square) * x;
  MASK is_moderate = (MASK)(square < BY_WIDTH(0x1p90F, 0x1p700));
  return NAME(st_fma)(square, x, NAME(select)(is_moderate, correction, (PACKET){0}));
}
#endif

/* Returns x^(halves / 2). */
ST_INLINE PACKET NAME(small_power)(PACKET x, int halves) {
  if (halves == 0) return NAME(splat)(1);
  if (halves == 2) return x;
  if (halves == 4) return x * x;
  if (halves == -2) return 1 / x;
#if ST_HAS_FMA
  if (halves == 6) return NAME(cube)(x);
#endif
  /* A half power of -0 is that of +0, and one of -inf is that of +inf. */
  if (halves % 2 != 0) x = NAME(select)((MASK)(x == -INFINITY), -x, x + 0);
  if (halves == 1) return NAME(sqrt)((OPERANDS){.a = x});
  PAIR power = halves == -1 ? (PAIR){.high = NAME(sqrt)((OPERANDS){.a = x})}
                            : NAME(pair_power)(x, halves < 0 ? -halves : halves);
  PACKET size = NAME(magnitude)(halves == -1 ? x : power.high), result;
  MASK is_large = (MASK)(size > PAIR_LIMIT), is_small = (MASK)(size < 1 / PAIR_LIMIT);
  if (halves > 0) {
    result = NAME(with_sign)(power.high + power.low, power.high);
    is_small &= (MASK)(x != 0);
  } else {
    /* One step of Newton's method corrects the reciprocal. */
    PACKET inverse = 1 / power.high;
    if (halves == -1) power.low = NAME(product_error)(power.high, power.high, x) * -0.5F * inverse;
    PACKET excess = NAME(product_error)(inverse, power.high, NAME(splat)(1));
    result = NAME(multiply_add)(-inverse, NAME(multiply_add)(inverse, power.low, excess), inverse);
  }
  MASK is_extreme = is_large | is_small;
  return NAME(any)(is_extreme) ? NAME(redo_powers)(result, is_extreme, x, halves) : result;
}

ST_INLINE MASK NAME(is_small_exponent)(PACKET exponent) {
  PACKET halves = exponent + exponent;
  return (MASK)(NAME(magnitude)(exponent) <= LARGEST_SMALL_EXPONENT) &
         (MASK)(NAME(round)((OPERANDS){.a = halves}) == halves);
}

/* Computes a packet whose lanes in `left` have small exponents, with one pass for each different
   exponent among them. */
__attribute__((noinline)) static PACKET NAME(small_powers)(MASK left, PACKET x, PACKET exponents) {
  PACKET result = NAME(any)(~left) ? NAME(any_power)((OPERANDS){.a = x, .b = exponents}) : x;
  for (int lane = 0; NAME(any)(left); lane++) {
    if (!left[lane]) continue;
    MASK same = (MASK)(exponents == exponents[lane]);
    PACKET bases = NAME(select)(same, x, NAME(splat)(1));
    result = NAME(select)(same, NAME(small_power)(bases, (int)(2 * exponents[lane])), result);
    left &= ~same;
  }
  return result;
}

ST_INLINE PACKET NAME(pow)(OPERANDS x) {
  MASK is_small = NAME(is_small_exponent)(x.b);
  return NAME(any)(is_small) ? NAME(small_powers)(is_small, x.a, x.b) : NAME(any_power)(x);
}

#if ST_HAS_FMA
ST_INLINE ATTEMPT NAME(attempt_pow)(OPERANDS x) {
  ATTEMPT power = NAME(attempt_any_power)(x);
  return (ATTEMPT){power.value, power.is_rare | NAME(is_small_exponent)(x.b)};
}
#endif

ST_INLINE void NAME(raise_each)(int64_t count, char *out, const char *in, int halves) {
  for (int64_t at = 0; at < count * SIZE; at += BYTES)
    NAME(store)(out + at, NAME(small_power)(NAME(load)(in + at), halves));
}

/* The most common exponents get loops in which the compiler has made all of the choices. */
static bool NAME(pow_by_uniform)(int64_t count, char *out, const char *in, PACKET exponent) {
  if (!NAME(is_small_exponent)(exponent)[0]) return false;
  const int halves = (int)(2 * exponent[0]);
  switch (ST_PACKET_BYTES ? halves : 0) {
  case -4: NAME(raise_each)(count, out, in, -4); break;
  case -2: NAME(raise_each)(count, out, in, -2); break;
  case -1: NAME(raise_each)(count, out, in, -1); break;
  case 1: NAME(raise_each)(count, out, in, 1); break;
  case 4: NAME(raise_each)(count, out, in, 4); break;
  case 6: NAME(raise_each)(count, out, in, 6); break;
  case 8: NAME(raise_each)(count, out, in, 8); break;
  default: NAME(raise_each)(count, out, in, halves); break;
  }
  return true;
}

/* The sum of the squares is rounded only once, which keeps its root within 0.86 ULP. The C library
   computes the lanes whose sum is too near the ends of the dtype's range for that, or is NaN. */
ST_INLINE ATTEMPT NAME(attempt_hypot)(OPERANDS x) {
  PAIR a = NAME(exact_product)(x.a, x.a), b = NAME(exact_product)(x.b, x.b);
  PAIR both = NAME(exact_sum)(a.high, b.high);
  PACKET sum = both.high, lost = both.low + (a.low + b.low);
  PACKET root = NAME(sqrt)((OPERANDS){.a = sum + lost});
  MASK is_zero = (MASK)((PACKET)((MASK)x.a | (MASK)x.b) == 0);
  return (ATTEMPT){root, ~((MASK)(sum < PAIR_LIMIT) & ((MASK)(sum > 1 / PAIR_LIMIT) | is_zero))};
}

ST_INLINE PACKET NAME(hypot)(OPERANDS x) {
  ATTEMPT root = NAME(attempt_hypot)(x);
  if (!NAME(any)(root.is_rare)) return root.value;
  return NAME(redo_lanes)(root.value, root.is_rare, x.a, x.b, NULL, hypot);
}

#ifdef st_rough_rsqrt_float32
/* This leaves only the division to the processor's divider. The root is a refined estimate, which
   is rare unless its residual proves that it is the correctly rounded one. */
ST_INLINE ATTEMPT NAME(attempt_rsqrt)(OPERANDS x) {
  PACKET rough = NAME(st_rough_rsqrt)(x.a), root = x.a * rough;
  PACKET half_inverse = (PACKET)((WRAPPING)rough - ((UNSIGNED_ELEMENT)1 << FRACTION_BITS));
  if (BITS == 64) {
    PACKET error = FMA(-root, half_inverse, SPLAT(0.5));
    error = FMA(error * SPLAT(1.5), error, error);
    root = FMA(root, error, root), half_inverse = FMA(half_inverse, error, half_inverse);
  } else {
    root = FMA(FMA(-root, root, x.a), half_inverse, root);
  }
  root = FMA(FMA(-root, root, x.a), half_inverse, root);
  PACKET gap = root - (PACKET)((WRAPPING)root - 1);
  return (ATTEMPT){1 / root, ~(NAME(magnitude)(FMA(-root, root, x.a)) < root * gap)};
}
#endif

#undef PAIR_LIMIT
#undef LARGEST_SMALL_EXPONENT
