#include "io/tables/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/number.h"

typedef unsigned __int128 wide;

enum {
  WIDE_POWERS = 27,        /* the highest power of five that 63 bits hold */
  SIGNIFICANT_DIGITS = 800 /* beyond these, it only matters whether any is not zero */
};

const double st_exact_tens[ST_EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

#define FOUR_FIVES(first) (first), (first)*5, (first)*25, (first)*125
static const uint64_t fives[WIDE_POWERS + 1] = {FOUR_FIVES(UINT64_C(1)),
                                                FOUR_FIVES(UINT64_C(625)),
                                                FOUR_FIVES(UINT64_C(390625)),
                                                FOUR_FIVES(UINT64_C(244140625)),
                                                FOUR_FIVES(UINT64_C(152587890625)),
                                                FOUR_FIVES(UINT64_C(95367431640625)),
                                                FOUR_FIVES(UINT64_C(59604644775390625))};

static double power_of_two(int64_t exponent) {
  uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

/* Computes digits * 10^exponent with one rounding. Returns false if 128 bits do not suffice. */
static inline bool convert_exactly(uint64_t digits, int64_t exponent, double *value) {
  if (digits >> DBL_MANT_DIG == 0 && st_abs(exponent) <= ST_EXACT_POWERS) {
    double whole = (double)(int64_t)digits;
    *value = exponent < 0 ? whole / st_exact_tens[-exponent] : whole * st_exact_tens[exponent];
    return true;
  }
  if (st_abs(exponent) > WIDE_POWERS) return false;
  if (exponent >= 0 || digits == 0) {
    *value = (double)((wide)digits * fives[st_abs(exponent)]) * power_of_two(exponent);
    return true;
  }
  /* The quotient has 62 or 63 bits, and its last one stands for any remainder. */
  uint64_t divisor = fives[-exponent];
  int shift = 62 + __builtin_clzll(digits) - __builtin_clzll(divisor);
  wide dividend = (wide)digits << shift;
  uint64_t quotient = (uint64_t)(dividend / divisor);
  quotient |= quotient * divisor != (uint64_t)dividend;
  *value = (double)(int64_t)quotient * power_of_two(exponent - shift);
  return true;
}

typedef struct {
  char text[SIGNIFICANT_DIGITS + ST_DECIMAL_TEXT_BYTES];
} spelling;

/* Writes a number's magnitude for strtod. It has no decimal mark, so the locale does not matter. */
static void spell(const st_decimal *number, spelling *plain) {
  char *to = plain->text, *first = to + 1;
  int64_t exponent = number->exponent - 1;
  bool has_more = false;
  *to++ = '0';
  for (const char *at = number->start; at < number->end; at++) {
    if (!st_is_digit(*at) || (*at == '0' && to == first)) continue;
    if (to - first < SIGNIFICANT_DIGITS) {
      *to++ = *at;
    } else {
      has_more |= *at != '0';
      exponent++;
    }
  }
  *to++ = has_more ? '1' : '0';
  *to++ = 'e';
  *st_print_integer(to, (uint64_t)st_abs(exponent), exponent < 0) = '\0';
}

static __attribute__((noinline)) double convert_slowly(const st_decimal *number, bool is_single) {
  spelling plain;
  spell(number, &plain);
  return is_single ? strtof(plain.text, NULL) : strtod(plain.text, NULL);
}

double st_decimal_to_double(const st_decimal *number) {
  static const double signs[] = {1, -1};
  double magnitude;
  if (number->is_long || !convert_exactly(number->digits, number->exponent, &magnitude))
    magnitude = convert_slowly(number, false);
  return magnitude * signs[number->is_negative];
}

/* Rounding twice goes wrong only where the double lies halfway between two floats. */
float st_decimal_to_float(const st_decimal *number) {
  enum { SPARE_BITS = DBL_MANT_DIG - FLT_MANT_DIG };
  double value = st_decimal_to_double(number), magnitude = fabs(value);
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  bool is_halfway = bits % (1 << SPARE_BITS) == 1 << (SPARE_BITS - 1);
  if (magnitude == 0 || (magnitude >= FLT_MIN && magnitude <= FLT_MAX && !is_halfway))
    return (float)value;
  return (float)copysign(convert_slowly(number, true), value);
}

bool st_decimal_to_magnitude(const st_decimal *number, uint64_t *magnitude) {
  *magnitude = number->digits;
  if (!number->is_long && number->exponent == 0) return true;
  *magnitude = 0;
  int64_t whole_digits = number->end - number->start - number->has_mark + number->exponent;
  for (const char *at = number->start; at < number->end; at++) {
    if (!st_is_digit(*at)) continue;
    if (whole_digits-- <= 0) {
      if (*at != '0') return false;
    } else if (__builtin_mul_overflow(*magnitude, 10, magnitude) ||
               __builtin_add_overflow(*magnitude, *at - '0', magnitude)) {
      return false;
    }
  }
  for (; whole_digits > 0 && *magnitude > 0; whole_digits--)
    if (__builtin_mul_overflow(*magnitude, 10, magnitude)) return false;
  return true;
}

static char *append(char *to, const char *text, int64_t length) {
  memcpy(to, text, (size_t)length);
  return to + length;
}

char *st_print_integer(char *to, uint64_t magnitude, bool is_negative) {
  char digits[ST_DECIMAL_DIGITS + 1], *end = digits + sizeof digits, *start = end;
  do *--start = (char)('0' + magnitude % 10);
  while ((magnitude /= 10) > 0);
  if (is_negative) *to++ = '-';
  return append(to, start, end - start);
}

/* Prints digits * 10^exponent as %g would. An exponent keeps a rounded number from passing for an
   exact integer. */
static char *print_decimal(char *to, uint64_t digits, int64_t exponent) {
  for (; digits % 10 == 0; digits /= 10) exponent++;
  char text[ST_DECIMAL_TEXT_BYTES];
  int64_t count = st_print_integer(text, digits, false) - text, whole = count + exponent;
  if (whole < -3 || whole > DBL_DIG) {
    to = append(to, text, 1);
    if (count > 1) to = append(append(to, ".", 1), text + 1, count - 1);
    return st_print_integer(append(to, "e", 1), (uint64_t)st_abs(whole - 1), whole < 1);
  }
  if (exponent >= 0) return append(append(to, text, count), "000000000000000", exponent);
  if (whole <= 0) return append(append(to, "0.000", 2 - whole), text, count);
  return append(append(append(to, text, whole), ".", 1), text + whole, count - whole);
}

/* Rounds `magnitude` to `count` digits, or one more. Returns false if 128 bits do not suffice. */
static bool leading_digits(double magnitude, int count, uint64_t *digits, int64_t *exponent) {
  int twos;
  uint64_t mantissa = (uint64_t)(frexp(magnitude, &twos) * 0x1p53);
  int64_t scale = count - 1 - (int64_t)floor((twos - 1) * (M_LN2 / M_LN10));
  if (scale < 1 || scale > WIDE_POWERS) return false;
  if (magnitude * power_of_two(scale) * (double)fives[scale] > st_exact_tens[count] * (1 + 0x1p-50))
    scale--;
  int64_t shift = DBL_MANT_DIG - twos - scale;
  wide scaled = (wide)mantissa * fives[scale];
  *digits = (uint64_t)(shift > 0 ? ((scaled >> (shift - 1)) + 1) >> 1 : scaled << -shift);
  *exponent = -scale;
  return true;
}

/* Rounds `magnitude` to `count` digits, and returns the double that those read back as. */
static double round_to(double magnitude, int count, uint64_t *digits, int64_t *exponent) {
  double back;
  if (leading_digits(magnitude, count, digits, exponent) &&
      convert_exactly(*digits, *exponent, &back))
    return back;
  st_text text = st_real_text(magnitude, 'e', count - 1);
  st_decimal number;
  st_decimal_scan(text.text, '.', &number);
  *digits = number.digits;
  *exponent = number.exponent;
  return st_decimal_to_double(&number);
}

char *st_print_double(char *to, double value) {
  if (isnan(value)) return append(to, "nan", 3);
  if (signbit(value)) *to++ = '-';
  if (isinf(value)) return append(to, "inf", 3);
  double magnitude = fabs(value);
  if (magnitude < st_exact_tens[DBL_DIG] && magnitude == floor(magnitude))
    return st_print_integer(to, (uint64_t)magnitude, false);
  uint64_t digits;
  int64_t exponent;
  int count = DBL_DIG;
  while (round_to(magnitude, count, &digits, &exponent) != magnitude && count < DBL_DECIMAL_DIG)
    count++;
  return print_decimal(to, digits, exponent);
}
