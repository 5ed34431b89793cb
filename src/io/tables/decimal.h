/* Converts decimal text to numbers and back, with correct rounding, alike in every locale. */
#ifndef ST_IO_TABLES_DECIMAL_H
#define ST_IO_TABLES_DECIMAL_H

#include <float.h>

#include "core/base.h"

enum { ST_DECIMAL_DIGITS = 19, ST_DECIMAL_TEXT_BYTES = 32 };

/* The powers of ten that a double holds exactly. */
enum { ST_EXACT_POWERS = 22 };
extern const double st_exact_tens[ST_EXACT_POWERS + 1];

/* A number's value is its digits, read as an integer, times ten to the `exponent`. */
typedef struct {
  const char *start, *end; /* of the digits, with any mark among them */
  uint64_t digits;         /* meaningless if `is_long` */
  int64_t exponent;
  bool is_negative, is_long, has_mark, has_exponent;
} st_decimal;

ST_INLINE bool st_is_digit(char character) {
  return (unsigned char)(character - '0') < 10;
}

ST_INLINE const char *st_scan_digits(const char *at, uint64_t *digits) {
  uint64_t value = *digits;
  for (; st_is_digit(*at); at++) value = value * 10 + (uint64_t)(*at - '0');
  *digits = value;
  return at;
}

/* Adds the exponent that starts at `at`, if any, to `exponent`, and returns its end. An exponent
   too large for any float is clamped. */
ST_INLINE const char *st_scan_exponent(const char *at, int64_t *exponent) {
  if (*at != 'e' && *at != 'E') return at;
  const char *digit = at + 1 + (at[1] == '-' || at[1] == '+');
  if (!st_is_digit(*digit)) return at;
  int64_t size = 0;
  for (; st_is_digit(*digit); digit++) size = st_min(size * 10 + (*digit - '0'), INT64_MAX / 16);
  *exponent += at[1] == '-' ? -size : size;
  return digit;
}

/* Reads the number that starts at `at`, such as -12.5e3, and returns its end, or NULL if there is
   none. The text must end with a byte that is no part of a number, such as a zero. */
ST_INLINE const char *st_decimal_scan(const char *at, char mark, st_decimal *number) {
  *number = (st_decimal){.is_negative = *at == '-', .start = at + (*at == '-' || *at == '+')};
  at = st_scan_digits(number->start, &number->digits);
  if (*at == mark) {
    const char *fraction = at + 1;
    at = st_scan_digits(fraction, &number->digits);
    number->exponent = fraction - at;
    number->has_mark = true;
  }
  number->end = at;
  int64_t count = at - number->start - number->has_mark;
  if (count == 0) return NULL;
  for (const char *lead = number->start;
       count > ST_DECIMAL_DIGITS && (*lead == '0' || *lead == mark);)
    count -= *lead++ == '0';
  number->is_long = count > ST_DECIMAL_DIGITS;
  at = st_scan_exponent(at, &number->exponent);
  number->has_exponent = at != number->end;
  return at;
}

/* Reads a number of up to 15 digits, whose value takes just one division. Returns NULL for more
   digits, and leaves an exponent unread. */
ST_INLINE const char *st_decimal_scan_short(const char *at, char mark, double *value) {
  bool is_negative = *at == '-';
  uint64_t digits = 0;
  const char *start = at + is_negative, *point = st_scan_digits(start, &digits);
  const char *fraction = point + (*point == mark), *end = st_scan_digits(fraction, &digits);
  if ((uint64_t)(point - start + (end - fraction) - 1) >= DBL_DIG) return NULL;
  *value = (double)(int64_t)digits / st_exact_tens[end - fraction] * (1 - 2 * is_negative);
  return end;
}

double st_decimal_to_double(const st_decimal *number);
float st_decimal_to_float(const st_decimal *number);

/* Returns false unless the number is whole and its magnitude is below 2^64. */
bool st_decimal_to_magnitude(const st_decimal *number, uint64_t *magnitude);

/* These write at most ST_DECIMAL_TEXT_BYTES, and return the end of the text. A double gets the
   fewest digits, from 15 up, that read back as it, less any trailing zeros. */
char *st_print_integer(char *to, uint64_t magnitude, bool is_negative);
char *st_print_double(char *to, double value);

#endif
