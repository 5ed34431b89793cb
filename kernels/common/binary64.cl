/* Float64 arithmetic that gives the same bits as the CPU, for jobs that use it on the way to
   another dtype. A value is held as its bits, and a device without fp64 computes with integers.
   Only binary64_from_float and the four comparisons at the end accept infinities and NaN. */

typedef ulong binary64;

#define BINARY64_SIGN 0x8000000000000000UL
#define BINARY64_INFINITY 0x7ff0000000000000UL
#define BINARY64_HALF 0x3fe0000000000000UL
#define BINARY64_ONE 0x3ff0000000000000UL

/* An unpacked number has the magnitude significand * 2^(exponent - 63). The significand's top bit
   is set, unless the number is 0. */
typedef struct {
  ulong significand;
  int exponent;
} unpacked;

static inline unpacked normalize_bits(ulong significand, int exponent) {
  const int zeros = clz(significand | 1);
  return (unpacked){significand << zeros, exponent - zeros};
}

static inline unpacked binary64_unpack(binary64 value) {
  const int field = value >> 52 & 0x7ff;
  return normalize_bits((value & (1UL << 52) - 1) | (ulong)(field > 0) << 52, max(field, 1) - 1012);
}

/* Rounds bits / 2^count to nearest, ties to even, for a count of 1 or more. */
static inline ulong shift_rounding(ulong bits, int count) {
  if (count > 64) return 0;
  const ulong kept = bits >> (count - 1) >> 1, lost = bits << (64 - count);
  return kept + ((lost | (kept & 1)) > BINARY64_SIGN);
}

/* Returns the bits of the nearest float in a format of `width` bits, of which `precision` are
   significant. The value must not overflow that format. */
static inline ulong binary64_pack(bool is_negative, unpacked value, int width, int precision) {
  const int field = value.exponent + (1 << (width - precision - 1)) - 1;
  const ulong sign = (ulong)is_negative << (width - 1);
  if (value.significand == 0) return sign;
  return sign + ((ulong)max(field - 1, 0) << (precision - 1)) +
         shift_rounding(value.significand, 64 - precision + max(1 - field, 0));
}

static inline ulong binary64_narrow(binary64 value, int width, int precision) {
  return binary64_pack(value >> 63, binary64_unpack(value), width, precision);
}

/* Returns the magnitude of the nearest integer, or ULONG_MAX if that is too large. */
static inline ulong binary64_round_magnitude(binary64 value) {
  const unpacked parts = binary64_unpack(value);
  if (parts.exponent >= 63) return parts.exponent == 63 ? parts.significand : ULONG_MAX;
  return shift_rounding(parts.significand, 63 - parts.exponent);
}

#if HAS_FP64
static inline binary64 binary64_from_ulong(ulong value) {
  return as_ulong((double)value);
}

static inline binary64 binary64_add(binary64 a, binary64 b) {
  return as_ulong(as_double(a) + as_double(b));
}

static inline binary64 binary64_mul(binary64 a, binary64 b) {
  return as_ulong(as_double(a) * as_double(b));
}

static inline bool binary64_less(binary64 a, binary64 b) {
  return as_double(a) < as_double(b);
}

static inline float binary64_to_float(binary64 value) {
  return as_double(value);
}

/* The value must be at least 0 and below 2^63. */
static inline long binary64_floor(binary64 value) {
  return as_double(value);
}
#else
static inline binary64 binary64_from_ulong(ulong value) {
  return binary64_pack(false, normalize_bits(value, 63), 64, 53);
}

/* The lowest bit of a significand is sticky: it is set if any bit below it was shifted out. */
static inline binary64 binary64_add(binary64 a, binary64 b) {
  const bool swaps = a << 1 < b << 1;
  const binary64 larger = swaps ? b : a, smaller = swaps ? a : b;
  const unpacked first = binary64_unpack(larger), second = binary64_unpack(smaller);
  const int shift = clamp(first.exponent - second.exponent + 1, 1, 63);
  const ulong aligned = second.significand >> shift | (second.significand << (64 - shift) != 0);
  const ulong sum = (first.significand >> 1) + ((a ^ b) >> 63 ? 0 - aligned : aligned);
  return binary64_pack((sum == 0 ? a & b : larger) >> 63, normalize_bits(sum, first.exponent + 1),
                       64, 53);
}

static inline binary64 binary64_mul(binary64 a, binary64 b) {
  const unpacked x = binary64_unpack(a), y = binary64_unpack(b);
  const ulong product = mul_hi(x.significand, y.significand) | (x.significand * y.significand != 0);
  return binary64_pack((a ^ b) >> 63, normalize_bits(product, x.exponent + y.exponent + 1), 64, 53);
}

static inline bool binary64_less(binary64 a, binary64 b) {
  const long x = a & ~BINARY64_SIGN, y = b & ~BINARY64_SIGN;
  return (a >> 63 ? -x : x) < (b >> 63 ? -y : y);
}

static inline float binary64_to_float(binary64 value) {
  return as_float((uint)binary64_narrow(value, 32, 24));
}

static inline long binary64_floor(binary64 value) {
  const unpacked parts = binary64_unpack(value);
  return parts.exponent < 0 ? 0 : parts.significand >> (63 - parts.exponent);
}
#endif

static inline binary64 binary64_sub(binary64 a, binary64 b) {
  return binary64_add(a, b ^ BINARY64_SIGN);
}

static inline binary64 binary64_from_long(long value) {
  return (value & BINARY64_SIGN) | binary64_from_ulong(value < 0 ? 0 - (ulong)value : value);
}

/* Converts a float exactly. Subnormals are kept, even on a device that flushes them to 0. */
static inline binary64 binary64_from_float(float value) {
  const uint bits = as_uint(value), fraction = bits & 0x7fffff;
  const int field = bits >> 23 & 0xff;
  if (field == 0xff) return (ulong)(bits >> 31) << 63 | BINARY64_INFINITY | (ulong)fraction << 29;
  const unpacked parts = normalize_bits(fraction | (field > 0) << 23, max(field, 1) - 87);
  return binary64_pack(bits >> 31, parts, 64, 53);
}

static inline bool binary64_are_ordered(binary64 a, binary64 b) {
  return max(a << 1, b << 1) <= BINARY64_INFINITY << 1;
}

#define binary64_lt(a, b) (binary64_are_ordered(a, b) && binary64_less(a, b))
#define binary64_le(a, b) (binary64_are_ordered(a, b) && !binary64_less(b, a))
#define binary64_eq(a, b) (binary64_le(a, b) && !binary64_less(a, b))
#define binary64_ne(a, b) (!binary64_eq(a, b))
