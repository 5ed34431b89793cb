/* Reads quantiles from sorted lines, one for each work-item. The host defines ELEMENT, the type of
   the lines, and IS_INTEGER. A `share` is the fraction q, from 0 to 1, as the bits of a float64. */

#if HAS_FP64
typedef double real;

/* Splits share * last into its whole part, which it returns, and the rest. */
static inline int split_place(ulong share, int last, real *part) {
  double place = as_double(share) * last;
  *part = place - floor(place);
  return (int)place;
}
#else
typedef float real;

/* Works as the version above, in integers. The product share * last is held in 96 bits, as high *
   2^32 + low. It is then rounded to 53 bits, so that the device and the CPU choose the same
   ranks. */
static inline int split_place(ulong share, int last, real *part) {
  const int exponent = (int)(share >> 52 & 0x7ff);
  const ulong mantissa = (share & 0xfffffffffffffUL) | 1UL << 52;
  *part = 0;
  if (exponent == 0 || last == 0) return 0;
  ulong low = (mantissa & 0xffffffffUL) * last, high = (mantissa >> 32) * last + (low >> 32);
  low &= 0xffffffffUL;
  const int lost = 43 - (int)clz(high), point = 1075 - exponent - lost;
  ulong product = high << (32 - lost) | low >> lost;
  product += 2 * (low & ((1UL << lost) - 1)) + (product & 1) > 1UL << lost;
  const ulong whole = point < 64 ? product >> point : 0;
  *part = ldexp((float)(point < 64 ? product - (whole << point) : product), -point);
  return (int)whole;
}
#endif

/* Converts an element, and turns -0 into 0. */
static inline real value_of(ELEMENT element) {
  return element == 0 ? 0 : (real)element;
}

/* Interpolates by the same cases as backend/cpu/sort/quantile.c. That computes in float64, so a
   device without fp64 has one more case, for a sum of float32 values that overflows. */
static inline real interpolate(real low, real high, real part) {
  const real distance = high - low, sum = low + high;
  if (part == 0 || low == high) return low;
  if (!isfinite(distance) || (!HAS_FP64 && part == 0.5f && !isfinite(sum)))
    return low * (1 - part) + high * part;
  if (part == 0.5f && isfinite(sum)) return sum * 0.5f;
  return part < 0.5f ? low + distance * part : high - distance * (1 - part);
}

/* Interpolates between integers in fixed point and rounds once, as interpolate_exactly does in
   src/backend/cpu/sort/quantile.c. */
static inline real interpolate_exactly(ulong low, bool is_signed, ulong distance, real part) {
  const real scaled = part * 0x1p64f;
  const ulong share = (ulong)scaled;
  ulong fraction = distance * share, whole = low + mul_hi(distance, share);
  const bool is_negative = is_signed && whole >> 63;
  if (is_negative) whole = ~whole + (fraction == 0), fraction = -fraction;
  const int shift = 64 - (int)clz(whole);
  const ulong top = shift == 0 ? fraction
                               : whole << (64 - shift) | fraction >> 1 >> (shift - 1) |
                                     (fraction << (64 - shift) != 0);
  const real size = ldexp((real)top, shift - 64);
  return (is_negative ? -size : size) + (real)distance * ((scaled - (real)share) * 0x1p-64f);
}

static inline real value_between(ELEMENT low, ELEMENT high, real part) {
#if IS_INTEGER
  /* Integers up to this size have an exact sum and difference as reals. */
  const bool is_signed = (ELEMENT)-1 < 0;
  const ulong limit = 1UL << (HAS_FP64 ? 52 : 23), bias = is_signed ? limit : 0;
  const ulong first = (ulong)(long)low, last = (ulong)(long)high;
  if (first + bias > limit + bias || last + bias > limit + bias)
    return interpolate_exactly(first, is_signed, last - first, part);
#endif
  return interpolate(value_of(low), value_of(high), part);
}

/* Returns how many elements come before the first NaN. */
static inline int count_numbers(global const ELEMENT *line, int length) {
  if (line[length - 1] == line[length - 1]) return length;
  int count = 0;
  for (int end = length - 1; count < end;) {
    int middle = count + (end - count) / 2;
    if (line[middle] == line[middle])
      count = middle + 1;
    else
      end = middle;
  }
  return count;
}

/* Stores result[share][line]. With a `shares_offset` of -1, there is only `one_share`. */
kernel void read_quantiles(long first_group, global const ELEMENT *sorted, long lines, int length,
                           global const ulong *shares, long shares_offset, ulong one_share,
                           int skips_nan, global real *result, long total) {
  const long at = ITEM_NUMBER;
  if (at >= total) return;
  const long number = at < lines ? 0 : at / lines;
  sorted += (at - number * lines) * length;
  const int count = count_numbers(sorted, length);
  if (count == 0 || (count < length && !skips_nan)) {
    result[at] = as_float(0x7fc00000);
    return;
  }
  const ulong share = shares_offset < 0 ? one_share : shares[shares_offset + number];
  real part;
  const int rank = split_place(share, count - 1, &part);
  result[at] = value_between(sorted[rank], sorted[min(rank + 1, count - 1)], part);
}
