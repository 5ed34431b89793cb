/* The element-wise operations, with the CPU back end's meaning. Each is named after its entry in
   the operation list, real_ for floats, whole_ for integers and bools, or complex_, and takes the
   type of its operands first. Operands are variables, so they may be read twice. */

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

/* The unsigned type of the same size. */
#define BITS_char uchar
#define BITS_uchar uchar
#define BITS_short ushort
#define BITS_ushort ushort
#define BITS_int uint
#define BITS_uint uint
#define BITS_float uint
#define BITS_long ulong
#define BITS_ulong ulong
#define BITS_double ulong
#define BITS_float2 ulong
#define BITS_double2 ulong2
#define BITS_ulong2 ulong2

/* The type that integers are divided in. */
#define WORKING_char int
#define WORKING_uchar uint
#define WORKING_short int
#define WORKING_ushort uint
#define WORKING_int int
#define WORKING_uint uint
#define WORKING_long long
#define WORKING_ulong ulong

#define WRAPPING(T, a) ((JOIN(BITS_, WORKING_##T))(BITS_##T)(a))
#define WIDTH(T) (8 * (int)sizeof(T))
#define IS_SIGNED(T) ((T)-1 < 0)
#define HIGHEST(T) ((T)((BITS_##T)(-1) >> IS_SIGNED(T)))
#define LOWEST(T) ((T)~HIGHEST(T))

/* The division itself never sees 0 or -1, which would raise a signal on a CPU device. */
#define DEFINE_FLOOR_DIVIDE(T)                                        \
  static inline T floor_divide_##T(T a, T b) {                        \
    bool negates = IS_SIGNED(T) && b == (T)-1;                        \
    T divisor = b == 0 || negates ? 1 : b, quotient = a / divisor;    \
    quotient -= quotient * divisor != a && (a < 0) != (divisor < 0);  \
    return b == 0 ? 0 : negates ? (T)(0 - WRAPPING(T, a)) : quotient; \
  }
DEFINE_FLOOR_DIVIDE(int)
DEFINE_FLOOR_DIVIDE(uint)
DEFINE_FLOOR_DIVIDE(long)
DEFINE_FLOOR_DIVIDE(ulong)

#define SHIFT(T, a, direction, count) \
  ((BITS_##T)(count) < WIDTH(T) ? (T)(WRAPPING(T, a) direction(count)) : (T)0)

#define whole_add(T, a, b) ((T)(WRAPPING(T, a) + WRAPPING(T, b)))
#define whole_sub(T, a, b) ((T)(WRAPPING(T, a) - WRAPPING(T, b)))
#define whole_mul(T, a, b) ((T)(WRAPPING(T, a) * WRAPPING(T, b)))
#define whole_neg(T, a) whole_sub(T, 0, a)
#define whole_idiv(T, a, b) ((T)JOIN(floor_divide_, WORKING_##T)(a, b))
#define whole_mod(T, a, b) (b == 0 ? (T)0 : whole_sub(T, a, whole_mul(T, whole_idiv(T, a, b), b)))
#define whole_fma(T, a, b, c) whole_add(T, whole_mul(T, a, b), c)
#define whole_abs(T, a) (a < 0 ? whole_neg(T, a) : a)
#define whole_sign(T, a) ((T)((a > 0) - (a < 0)))
#define whole_band(T, a, b) (a & b)
#define whole_bor(T, a, b) (a | b)
#define whole_bxor(T, a, b) (a ^ b)
#define whole_bnot(T, a) (~a)
#define boolean_bnot(T, a) (a ^ 1)
#define whole_shl(T, a, b) (b < 0 ? SHIFT(T, a, >>, whole_neg(T, b)) : SHIFT(T, a, <<, b))
#define whole_shr(T, a, b) (b < 0 ? SHIFT(T, a, <<, whole_neg(T, b)) : SHIFT(T, a, >>, b))
#define whole_sar(T, a, b) (a < 0 && b >= 0 ? (T)~SHIFT(T, ~a, >>, b) : whole_shr(T, a, b))
#define whole_minimum(T, a, b) (a < b ? a : b)
#define whole_maximum(T, a, b) (a > b ? a : b)
#define whole_clamp(T, a, b, c) whole_minimum(T, whole_maximum(T, a, b), c)
#define whole_eq(T, a, b) (a == b)
#define whole_ne(T, a, b) (a != b)
#define whole_lt(T, a, b) (a < b)
#define whole_le(T, a, b) (a <= b)
#define whole_where(T, mask, a, b) (mask ? a : b)

#define fmod_float fmod
#if HAS_FP64
/* Mesa's fmod of doubles is a - b * trunc(a / b), which is not exact. This is long division of the
   significands, 11 bits at a time. */
static inline double fmod_double(double a, double b) {
  const ulong sign = 1UL << 63, one = 1UL << 52, infinity = 0x7ffUL << 52;
  const ulong x = as_ulong(a) & ~sign, y = as_ulong(b) & ~sign;
  if (x >= infinity || y > infinity || y == 0) return NAN;
  if (x < y) return a;
  const ulong x_scale = max(x >> 52, 1UL) - 1, y_scale = max(y >> 52, 1UL) - 1;
  const ulong divisor = y - y_scale * one;
  ulong rest = x - x_scale * one;
  int left = x_scale - y_scale;
  do {
    const int shift = min(left, 11);
    rest = (rest << shift) % divisor;
    left -= shift;
  } while (left > 0);
  const ulong spare = min(clz(rest) - 11, y_scale);
  return as_double((as_ulong(a) & sign) | (rest ? (rest << spare) + (y_scale - spare) * one : 0));
}
#endif

#define DEFINE_REAL_FUNCTIONS(T)                                 \
  static inline T floor_modulo_##T(T a, T b) {                   \
    T rest = fmod_##T(a, b);                                     \
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest; \
  }                                                              \
  static inline T sigmoid_##T(T a) {                             \
    T decay = exp(-fabs(a));                                     \
    return (a < 0 ? decay : 1) / (1 + decay);                    \
  }

/* This works on the bits, because Mesa's nextafter steps over the subnormal numbers. */
#define DEFINE_NEXTAFTER(T, Bits)                                  \
  static inline T nextafter_##T(T a, T b) {                        \
    const Bits sign = (Bits)1 << (WIDTH(T) - 1);                   \
    const Bits x = as_##Bits(a), y = as_##Bits(b);                 \
    if (a != a || b != b) return a + b;                            \
    if (x == y || ((x | y) & ~sign) == 0) return b;                \
    if ((x & ~sign) == 0) return as_##T((y & sign) | 1);           \
    return as_##T(((x ^ y) & sign) != 0 || x > y ? x - 1 : x + 1); \
  }

DEFINE_REAL_FUNCTIONS(float)
DEFINE_NEXTAFTER(float, uint)
#if HAS_FP64
DEFINE_REAL_FUNCTIONS(double)
DEFINE_NEXTAFTER(double, ulong)
#endif

#define real_add(T, a, b) (a + b)
#define real_sub(T, a, b) (a - b)
#define real_mul(T, a, b) (a * b)
#define real_div(T, a, b) (a / b)
#define real_neg(T, a) (-a)
#define real_idiv(T, a, b) floor(a / b)
#define real_mod(T, a, b) floor_modulo_##T(a, b)
#define real_pow(T, a, b) (b == 2 ? a * a : pow(a, b))
#define real_abs(T, a) fabs(a)
#define real_sign(T, a) (a != a ? a : (T)((a > 0) - (a < 0)))
#define real_minimum(T, a, b) ((a != a) | (a < b) ? a : b)
#define real_maximum(T, a, b) ((a != a) | (a > b) ? a : b)
#define real_clamp(T, a, b, c) real_minimum(T, real_maximum(T, a, b), c)
#define real_rsqrt(T, a) (1 / sqrt(a))
#define real_round(T, a) rint(a)
#define real_sigmoid(T, a) sigmoid_##T(a)
#define real_isnan(T, a) (a != a)
#define real_isinf(T, a) (fabs(a) == INFINITY)
#define real_isfinite(T, a) (fabs(a) < INFINITY)
#define real_eq whole_eq
#define real_ne whole_ne
#define real_lt whole_lt
#define real_le whole_le
#define real_where whole_where
#define real_fma(T, a, b, c) fma(a, b, c)
#define real_atan2(T, a, b) atan2(a, b)
#define real_hypot(T, a, b) hypot(a, b)
#define real_sqrt(T, a) sqrt(a)
#define real_cbrt(T, a) cbrt(a)
#define real_floor(T, a) floor(a)
#define real_ceil(T, a) ceil(a)
#define real_trunc(T, a) trunc(a)
#define real_exp(T, a) exp(a)
#define real_exp2(T, a) exp2(a)
#define real_expm1(T, a) expm1(a)
#define real_log(T, a) log(a)
#define real_log2(T, a) log2(a)
#define real_log10(T, a) log10(a)
#define real_log1p(T, a) log1p(a)
#define real_sin(T, a) sin(a)
#define real_cos(T, a) cos(a)
#define real_tan(T, a) tan(a)
#define real_asin(T, a) asin(a)
#define real_acos(T, a) acos(a)
#define real_atan(T, a) atan(a)
#define real_sinh(T, a) sinh(a)
#define real_cosh(T, a) cosh(a)
#define real_tanh(T, a) tanh(a)
#define real_asinh(T, a) asinh(a)
#define real_acosh(T, a) acosh(a)
#define real_atanh(T, a) atanh(a)
#define real_erf(T, a) erf(a)
#define real_erfc(T, a) erfc(a)
/* Mesa gives lgamma(-inf) the wrong sign. */
#define real_lgamma(T, a) (real_isinf(T, a) ? (T)INFINITY : lgamma(a))
#define real_copysign(T, a, b) copysign(a, b)
#define real_nextafter(T, a, b) nextafter_##T(a, b)
#define real_signbit(T, a) (signbit(a) != 0)

/* A complex value is a vector of its two parts. src/core/complex.h explains the division. */
#define DEFINE_COMPLEX_ARITHMETIC(T, largest)                                       \
  static inline T##2 multiply_##T##2(T##2 a, T##2 b) {                              \
    return (T##2)(a.x * b.x - a.y * b.y, a.y * b.x + a.x * b.y);                    \
  }                                                                                 \
  static inline T##2 divide_##T##2(T##2 a, T##2 b) {                                \
    if (fmax(fmax(fabs(a.x), fabs(a.y)), fmax(fabs(b.x), fabs(b.y))) > largest / 2) \
      a *= (T)0.5f, b *= (T)0.5f;                                                   \
    if (fabs(b.x) < fabs(b.y)) a = (T##2)(a.y, -a.x), b = (T##2)(b.y, -b.x);        \
    const T ratio = b.y == 0 ? b.y : b.y / b.x, size = b.x + b.y * ratio;           \
    return (T##2)((a.x + a.y * ratio) / size, (a.y - a.x * ratio) / size);          \
  }
DEFINE_COMPLEX_ARITHMETIC(float, FLT_MAX)
#if HAS_FP64
DEFINE_COMPLEX_ARITHMETIC(double, DBL_MAX)
#endif

#define complex_add(T, a, b) (a + b)
#define complex_sub(T, a, b) (a - b)
#define complex_mul(T, a, b) JOIN(multiply_, T)(a, b)
#define complex_div(T, a, b) JOIN(divide_, T)(a, b)
#define complex_neg(T, a) (-a)
#define complex_conj(T, a) ((T)(a.x, -a.y))
#define complex_real(T, a) a.x
#define complex_imag(T, a) a.y
#define complex_modulus(T, a) hypot(a.x, a.y)
#define real_complex(T, a, b) ((T##2)(a, b))

/* Casts. From the float type F to the integer type T, the upper bound may have rounded up, and is
   then the first value that is too large. */
#define SATURATE(T, F, a) \
  (a != a ? (T)0 : a >= (F)HIGHEST(T) ? HIGHEST(T) : a <= (F)LOWEST(T) ? LOWEST(T) : (T)a)

/* Loading and storing halves needs no extension. */
static inline float from_float16(ushort bits) {
  /* NVIDIA's conversion drops the sign of a NaN. */
  return as_float(as_uint(vload_half(0, (const private half *)&bits)) | (uint)(bits >> 15) << 31);
}

static inline ushort to_float16(float value) {
  ushort bits;
  vstore_half_rte(value, 0, (private half *)&bits);
  return bits;
}

static inline float from_bfloat16(ushort bits) {
  return as_float((uint)bits << 16);
}

static inline ushort to_bfloat16(float value) {
  uint bits = as_uint(value);
  return value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* These narrow to a float whose last bit is set if any were lost, so that narrowing it again to 16
   bits gives what one rounding would. */
static inline float odd_from_ulong(ulong value) {
  int lost = max(40 - (int)clz(value), 0);
  ulong kept = value >> lost;
  return (float)((kept | (kept << lost != value)) << lost);
}

static inline float odd_from_long(long value) {
  return value < 0 ? -odd_from_ulong(0 - (ulong)value) : odd_from_ulong(value);
}

#if HAS_FP64
/* Keeps 14 bits, which a float holds exactly wherever a 16-bit float is not 0. Comparing the value
   with its nearest float would not do, since Mesa takes the two for equal. Mesa also narrows a
   double beyond the range of floats to a float16 NaN. */
static inline float odd_from_double(double value) {
  const ulong bits = as_ulong(value), last = 1UL << 39;
  if (fabs(value) >= 0x1p128) return value < 0 ? -INFINITY : INFINITY;
  return as_double(bits & (last - 1) ? (bits & ~(last - 1)) | last : bits);
}
#endif
