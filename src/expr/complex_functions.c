/* The elementary functions of a complex value, as real operations on its parts. Their branch cuts
   and special values are those of the Array API standard, and the sign of a zero says on which side
   of a cut a value lies. Every case is computed for every element, and `where` picks among them. */
#include <math.h>

#include "expr/formulas.h"

static st_term is_zero(const st_formulas *self, st_term x) {
  return OP(EQ, x, NUMBER(0));
}

static st_term times(const st_formulas *self, st_term x, double factor) {
  return OP(MUL, x, NUMBER(factor));
}

static st_parts times_i(const st_formulas *self, st_parts z) {
  return (st_parts){OP(NEG, z.im), z.re};
}

static st_parts over_i(const st_formulas *self, st_parts z) {
  return (st_parts){z.im, OP(NEG, z.re)};
}

static st_parts scaled(const st_formulas *self, st_parts z, st_term factor) {
  return (st_parts){OP(MUL, z.re, factor), OP(MUL, z.im, factor)};
}

static st_parts product(const st_formulas *self, st_parts z, st_parts w) {
  return (st_parts){OP(SUB, OP(MUL, z.re, w.re), OP(MUL, z.im, w.im)),
                    OP(ADD, OP(MUL, z.im, w.re), OP(MUL, z.re, w.im))};
}

static st_parts inverse(const st_formulas *self, st_parts z) {
  return st_split(self, OP(DIV, OP(COMPLEX, NUMBER(1), NUMBER(0)), st_join_parts(self, z)));
}

static st_term largest_part(const st_formulas *self, st_parts z) {
  return OP(MAXIMUM, OP(ABS, z.re), OP(ABS, z.im));
}

/* |z| can overflow, or lose digits as a subnormal. So it is found for z times `scale`, which is 1,
   or else 2 to the power of ±RESCALING. */
enum { RESCALING = 60 };

/* Gives `if_huge` or `if_tiny` where z is scaled down or up, and `usual` elsewhere. */
static st_term by_scale(const st_formulas *self, st_parts z, double if_huge, double usual,
                        double if_tiny) {
  const double limit = BY_WIDTH(0x1p80, 0x1p880);
  st_term largest = largest_part(self, z);
  return OP(WHERE, OP(GT, largest, NUMBER(limit)), NUMBER(if_huge),
            OP(WHERE, OP(LT, largest, NUMBER(1 / limit)), NUMBER(if_tiny), NUMBER(usual)));
}

static st_parts in_range(const st_formulas *self, st_parts z) {
  return scaled(self, z, by_scale(self, z, ldexp(1, -RESCALING), 1, ldexp(1, RESCALING)));
}

static st_term size_of(const st_formulas *self, st_parts z) {
  return OP(HYPOT, z.re, z.im);
}

static st_term log_of_size(const st_formulas *self, st_parts z) {
  return OP(ADD, OP(LOG, size_of(self, in_range(self, z))),
            by_scale(self, z, RESCALING * M_LN2, 0, -RESCALING * M_LN2));
}

static st_parts sign_of(const st_formulas *self, st_parts z) {
  st_parts near = in_range(self, z);
  st_term size = size_of(self, near);
  st_parts unit = {OP(DIV, near.re, size), OP(DIV, near.im, size)};
  st_term is_nan = OP(BOR, OP(ISNAN, z.re), OP(ISNAN, z.im));
  unit = st_choose_parts(self, is_nan, (st_parts){NUMBER(NAN), NUMBER(NAN)}, unit);
  return st_choose_parts(self, is_zero(self, size), (st_parts){NUMBER(0), NUMBER(0)}, unit);
}

/* Gives the square root with the sign of its imaginary part left off. The larger part has no
   cancellation, and the smaller follows from it. */
static st_parts unsigned_root(const st_formulas *self, st_parts z) {
  st_parts near = in_range(self, z);
  st_term mean = times(self, OP(ADD, OP(ABS, near.re), size_of(self, near)), 0.5);
  st_term larger = OP(MUL, OP(SQRT, mean),
                      by_scale(self, z, ldexp(1, RESCALING / 2), 1, ldexp(1, -RESCALING / 2)));
  st_term height = OP(ABS, z.im), is_tall = OP(ISINF, height);
  st_term smaller = OP(WHERE, OP(BOR, is_zero(self, larger), is_tall), height,
                       OP(DIV, height, OP(ADD, larger, larger)));
  larger = OP(WHERE, is_tall, height, larger);
  return st_choose_parts(self, OP(LT, z.re, NUMBER(0)), (st_parts){smaller, larger},
                         (st_parts){larger, smaller});
}

static st_parts sqrt_of(const st_formulas *self, st_parts z) {
  st_parts root = unsigned_root(self, z);
  return (st_parts){root.re, OP(COPYSIGN, root.im, z.im)};
}

/* Near the unit circle, the logarithm is taken of 1 plus |z|² - 1. */
static st_parts log_of(const st_formulas *self, st_parts z) {
  st_term large = largest_part(self, z), small = OP(MINIMUM, OP(ABS, z.re), OP(ABS, z.im));
  st_term excess =
      OP(ADD, OP(MUL, OP(SUB, large, NUMBER(1)), OP(ADD, large, NUMBER(1))), OP(SQUARE, small));
  st_term is_near = OP(BAND, OP(GT, excess, NUMBER(-0.5)), OP(LT, excess, NUMBER(3)));
  st_term near = times(self, OP(LOG1P, OP(WHERE, is_near, excess, NUMBER(0))), 0.5);
  return (st_parts){OP(WHERE, is_near, near, log_of_size(self, z)), OP(ATAN2, z.im, z.re)};
}

static st_parts log1p_of(const st_formulas *self, st_parts z) {
  st_parts moved = {OP(ADD, z.re, NUMBER(1)), z.im};
  st_term excess = OP(ADD, OP(MUL, z.re, OP(ADD, z.re, NUMBER(2))), OP(SQUARE, z.im));
  st_term is_near = OP(BAND, OP(GT, excess, NUMBER(-0.5)), OP(LT, excess, NUMBER(3)));
  st_term near = times(self, OP(LOG1P, OP(WHERE, is_near, excess, NUMBER(0))), 0.5);
  return (st_parts){OP(WHERE, is_near, near, log_of_size(self, moved)),
                    OP(ATAN2, moved.im, moved.re)};
}

/* An exponential above this may overflow where its product with a sine or a cosine does not. It is
   then applied as two halves. */
static st_term overflows(const st_formulas *self, st_term x) {
  return OP(GT, x, NUMBER(BY_WIDTH(88, 709)));
}

/* An infinite real part gives an infinite result even where the angle is unknown. */
static st_term cosine_of_angle(const st_formulas *self, st_parts z) {
  st_term cosine = OP(COS, z.im);
  return OP(WHERE, OP(BAND, OP(ISINF, z.re), OP(ISNAN, cosine)), NUMBER(1), cosine);
}

static st_parts exp_of(const st_formulas *self, st_parts z) {
  st_term is_halved = overflows(self, z.re), sine = OP(SIN, z.im);
  st_term size = OP(EXP, OP(WHERE, is_halved, times(self, z.re, 0.5), z.re));
  st_term vanishes = OP(BAND, OP(EQ, z.re, NUMBER(-INFINITY)), OP(ISNAN, sine));
  st_parts turn = {cosine_of_angle(self, z), OP(WHERE, vanishes, NUMBER(0), sine)};
  st_parts power = scaled(self, scaled(self, turn, size), OP(WHERE, is_halved, size, NUMBER(1)));
  return (st_parts){power.re, OP(WHERE, is_zero(self, z.im), z.im, power.im)};
}

static st_parts expm1_of(const st_formulas *self, st_parts z) {
  st_parts power = exp_of(self, z);
  st_term versine = times(self, OP(SQUARE, OP(SIN, times(self, z.im, 0.5))), 2);
  st_term near = OP(SUB, OP(MUL, OP(EXPM1, z.re), OP(COS, z.im)), versine);
  st_term is_near = OP(LT, OP(ABS, z.re), NUMBER(1));
  return (st_parts){OP(WHERE, is_near, OP(ADD, near, NUMBER(0)), OP(SUB, power.re, NUMBER(1))),
                    power.im};
}

/* Gives sinh z if `is_odd`, and otherwise cosh z. */
static st_parts hyperbolic(const st_formulas *self, st_parts z, bool is_odd) {
  st_term is_halved = overflows(self, OP(ABS, z.re));
  st_term x = OP(WHERE, is_halved, times(self, z.re, 0.5), z.re);
  st_term even = OP(COSH, x), odd = OP(SINH, x);
  st_term rest = OP(WHERE, is_halved, OP(ADD, even, even), NUMBER(1));
  st_parts turn = {cosine_of_angle(self, z), OP(SIN, z.im)};
  /* On either axis one part is 0, though its other factor may be infinite or NaN. */
  st_term *by_odd = is_odd ? &turn.re : &turn.im;
  *by_odd = OP(WHERE, OP(BAND, is_zero(self, x), OP(ISNAN, *by_odd)), NUMBER(1), *by_odd);
  st_parts result = scaled(
      self,
      (st_parts){OP(MUL, turn.re, is_odd ? odd : even), OP(MUL, turn.im, is_odd ? even : odd)},
      rest);
  st_term zero = is_odd ? z.im : OP(MUL, z.im, OP(COPYSIGN, NUMBER(1), x));
  return (st_parts){result.re, OP(WHERE, is_zero(self, z.im), zero, result.im)};
}

/* This is Kahan's form, which has no cancellation near the poles. */
static st_parts tanh_of(const st_formulas *self, st_parts z) {
  st_term x = OP(ABS, z.re), tangent = OP(TAN, z.im), is_flat = OP(GT, x, NUMBER(BY_WIDTH(11, 22)));
  st_term secant2 = OP(ADD, NUMBER(1), OP(SQUARE, tangent));
  st_term odd = OP(SINH, OP(WHERE, is_flat, NUMBER(0), z.re)), odd2 = OP(SQUARE, odd);
  st_term below = OP(ADD, NUMBER(1), OP(MUL, secant2, odd2));
  st_term above = OP(MUL, OP(MUL, secant2, OP(SQRT, OP(ADD, NUMBER(1), odd2))), odd);
  st_term tail = OP(MUL, times(self, OP(DIV, tangent, secant2), 4), OP(EXP, times(self, x, -2)));
  tail = OP(WHERE, OP(ISINF, x), OP(COPYSIGN, NUMBER(0), z.im), tail);
  st_parts flat = {OP(WHERE, OP(ISNAN, tail), tail, OP(COPYSIGN, NUMBER(1), z.re)), tail};
  st_parts result = st_choose_parts(self, is_flat, flat,
                                    (st_parts){OP(DIV, above, below), OP(DIV, tangent, below)});
  return (st_parts){OP(WHERE, is_zero(self, x), z.re, result.re),
                    OP(WHERE, is_zero(self, z.im), z.im, result.im)};
}

/* Returns whether 1 is lost beside z². An infinite part is enough, even if the other is NaN. */
static st_term is_far(const st_formulas *self, st_parts z) {
  st_term limit = NUMBER(BY_WIDTH(0x1p14, 0x1p28));
  return OP(BOR, OP(GT, OP(ABS, z.re), limit), OP(GT, OP(ABS, z.im), limit));
}

/* Gives the real part of acos z or asin z, and the size of the imaginary part, which is the same
   for both. Kahan's forms find them from the roots of 1 - z and 1 + z. */
static st_parts arc(const st_formulas *self, st_parts z, bool is_cosine) {
  st_term far = is_far(self, z), height = OP(ABS, z.im);
  st_parts left = unsigned_root(self, (st_parts){OP(SUB, NUMBER(1), z.re), z.im});
  st_parts right = unsigned_root(self, (st_parts){OP(ADD, NUMBER(1), z.re), z.im});
  st_term angle;
  if (is_cosine) {
    st_parts side =
        st_choose_parts(self, far, (st_parts){z.re, height}, (st_parts){right.re, left.re});
    angle = OP(MUL, OP(ATAN2, side.im, side.re), OP(WHERE, far, NUMBER(1), NUMBER(2)));
  } else {
    st_term across = OP(ADD, OP(MUL, left.re, right.re), OP(MUL, left.im, right.im));
    angle = OP(ATAN2, z.re, OP(WHERE, far, height, across));
  }
  st_term near = OP(ASINH, OP(ADD, OP(MUL, left.re, right.im), OP(MUL, left.im, right.re)));
  return (st_parts){OP(WHERE, is_zero(self, z.re), is_cosine ? NUMBER(M_PI_2) : z.re, angle),
                    OP(WHERE, far, OP(ADD, log_of_size(self, z), NUMBER(M_LN2)), near)};
}

static st_parts asin_of(const st_formulas *self, st_parts z) {
  st_parts found = arc(self, z, false);
  return (st_parts){found.re, OP(COPYSIGN, found.im, z.im)};
}

static st_parts acos_of(const st_formulas *self, st_parts z) {
  st_parts found = arc(self, z, true);
  return (st_parts){found.re, OP(NEG, OP(COPYSIGN, found.im, z.im))};
}

static st_parts acosh_of(const st_formulas *self, st_parts z) {
  st_parts found = arc(self, z, true);
  return (st_parts){found.im, OP(COPYSIGN, found.re, z.im)};
}

/* The real part is log(|1 + z| / |1 - z|) / 2, and far from 0 that of 1 / z. */
static st_parts atanh_of(const st_formulas *self, st_parts z) {
  st_term x = OP(ABS, z.re), gap = OP(SUB, NUMBER(1), x), far = is_far(self, z);
  st_term distance = size_of(self, (st_parts){gap, z.im});
  st_term ratio = OP(DIV, OP(DIV, times(self, x, 4), distance), distance);
  st_term near = OP(WHERE, OP(LT, distance, NUMBER(BY_WIDTH(0x1p-25, 0x1p-54))),
                    times(self, OP(SUB, NUMBER(M_LN2), OP(LOG, distance)), 0.5),
                    times(self, OP(LOG1P, ratio), 0.25));
  st_term size = size_of(self, scaled(self, z, NUMBER(0.5)));
  st_term tail = OP(DIV, OP(DIV, times(self, x, 0.25), size), size);
  st_term re =
      OP(WHERE, OP(BOR, OP(ISINF, size), is_zero(self, x)), NUMBER(0), OP(WHERE, far, tail, near));
  st_term across = OP(SUB, OP(MUL, gap, OP(ADD, NUMBER(1), x)), OP(SQUARE, z.im));
  st_term is_right = OP(BOR, OP(GT, size, NUMBER(BY_WIDTH(0x1p26, 0x1p55))), OP(ISINF, z.im));
  st_term im = OP(WHERE, OP(BAND, is_right, OP(EQ, z.im, z.im)), OP(COPYSIGN, NUMBER(M_PI_2), z.im),
                  times(self, OP(ATAN2, times(self, z.im, 2), across), 0.5));
  return (st_parts){OP(COPYSIGN, re, z.re), im};
}

/* A small whole exponent takes multiplications, which keep a power of whole parts exact. Each step
   squares the power so far, and multiplies it by z if the next bit of the exponent is set. */
static st_parts pow_of(const st_formulas *self, st_parts z, st_parts w) {
  enum { BITS = 5 };
  st_term count = OP(ABS, w.re);
  st_parts power = z;
  for (int bit = BITS - 2; bit >= 0; bit--) {
    st_term leading = OP(FLOOR, times(self, count, ldexp(1, -bit)));
    st_term is_set =
        OP(NE, leading, times(self, OP(FLOOR, times(self, count, ldexp(0.5, -bit))), 2));
    st_parts square = product(self, power, power);
    power = st_choose_parts(self, OP(LT, leading, NUMBER(2)), z,
                            st_choose_parts(self, is_set, product(self, square, z), square));
  }
  power = st_choose_parts(self, OP(LT, w.re, NUMBER(0)), inverse(self, power), power);
  power = st_choose_parts(self, is_zero(self, count), (st_parts){NUMBER(1), NUMBER(0)}, power);
  st_term is_small = OP(BAND, OP(EQ, count, OP(FLOOR, count)), OP(LT, count, NUMBER(1 << BITS)));
  return st_choose_parts(self, OP(BAND, is_small, is_zero(self, w.im)), power,
                         exp_of(self, product(self, w, log_of(self, z))));
}

bool st_complex_function(const st_formulas *self, st_operation operation, st_parts z, st_parts w,
                         st_parts *result) {
  switch (operation) {
  case ST_OP_SIGN: *result = sign_of(self, z); break;
  case ST_OP_SQRT: *result = sqrt_of(self, z); break;
  case ST_OP_POW: *result = pow_of(self, z, w); break;
  case ST_OP_EXP: *result = exp_of(self, z); break;
  case ST_OP_EXPM1: *result = expm1_of(self, z); break;
  case ST_OP_LOG: *result = log_of(self, z); break;
  case ST_OP_LOG2: *result = scaled(self, log_of(self, z), NUMBER(M_LOG2E)); break;
  case ST_OP_LOG10: *result = scaled(self, log_of(self, z), NUMBER(M_LOG10E)); break;
  case ST_OP_LOG1P: *result = log1p_of(self, z); break;
  case ST_OP_SINH: *result = hyperbolic(self, z, true); break;
  case ST_OP_COSH: *result = hyperbolic(self, z, false); break;
  case ST_OP_TANH: *result = tanh_of(self, z); break;
  case ST_OP_SIN: *result = over_i(self, hyperbolic(self, times_i(self, z), true)); break;
  case ST_OP_COS: *result = hyperbolic(self, times_i(self, z), false); break;
  case ST_OP_TAN: *result = over_i(self, tanh_of(self, times_i(self, z))); break;
  case ST_OP_ASIN: *result = asin_of(self, z); break;
  case ST_OP_ACOS: *result = acos_of(self, z); break;
  case ST_OP_ATAN: *result = over_i(self, atanh_of(self, times_i(self, z))); break;
  case ST_OP_ASINH: *result = over_i(self, asin_of(self, times_i(self, z))); break;
  case ST_OP_ACOSH: *result = acosh_of(self, z); break;
  case ST_OP_ATANH: *result = atanh_of(self, z); break;
  default: return false;
  }
  return true;
}
