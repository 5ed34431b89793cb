/* The casts into one dtype that is not a 16-bit float. */

#if defined(IS_BOOL)
#define CONVERT(value) ((value) != 0)
#elif defined(IS_FLOAT)
#define CONVERT(value) ((ELEMENT)(value))
#else

#ifdef IS_SIGNED
#define HIGHEST ((ELEMENT)((UNSIGNED_ELEMENT)-1 >> 1))
#define LOWEST (-HIGHEST - 1)
#else
#define HIGHEST ((ELEMENT)-1)
#define LOWEST 0
#endif

/* Clamps as a float where the bounds are floats, which is the quicker way. Otherwise the upper
   bound has rounded up to the first value that is too large. */
#define DEFINE_SATURATE(real, digits)                                                     \
  ST_INLINE ELEMENT NAME(saturate_##real)(real value) {                                   \
    real number = value == value ? value : 0;                                             \
    real above = number > (real)LOWEST ? number : (real)LOWEST;                           \
    if (BITS < (digits)) return (ELEMENT)(above < (real)HIGHEST ? above : (real)HIGHEST); \
    return above < (real)HIGHEST ? (ELEMENT)above : HIGHEST;                              \
  }
DEFINE_SATURATE(float, 24)
DEFINE_SATURATE(double, 53)

#define CONVERT(value)                                       \
  _Generic((value), float                                    \
           : NAME(saturate_float)((float)(value)), double    \
           : NAME(saturate_double)((double)(value)), default \
           : (ELEMENT)(value))

#if ST_PACKET_BYTES
#define TRUNCATE NAME(truncate)

/* Converts floats from element `i` on, a few packets at a time, and returns where it stopped. */
ST_INLINE int64_t NAME(truncate)(st_dtype from, int64_t i, int64_t count, ELEMENT *out,
                                 const void *in) {
  enum { IS_WIDE = HIGHEST > INT32_MAX, STEP = IS_WIDE ? FLOAT32_LANES : LANES };
  for (; i + STEP <= count; i += STEP) {
    const char *source = (const char *)in + i * (from == ST_FLOAT32 ? 4 : 8);
    int32_t narrow[STEP];
    if (!IS_WIDE) {
      int32_t *to = BITS == 32 ? (int32_t *)(out + i) : narrow;
      truncate_to_int32(to, source, STEP, from, (int32_t)LOWEST, (int32_t)HIGHEST);
#pragma GCC unroll 1
      for (int k = 0; BITS < 32 && k < STEP; k++) out[i + k] = (ELEMENT)narrow[k];
    } else if (!truncate_to_wide(out + i, SIZE, source, from, (double)LOWEST, (double)HIGHEST)) {
      for (int k = 0; k < STEP; k++)
        out[i + k] = NAME(saturate_double)(from == ST_FLOAT32 ? ((const float *)source)[k]
                                                              : ((const double *)source)[k]);
    }
  }
  return i;
}
#endif
#undef HIGHEST
#undef LOWEST
#endif

#ifndef TRUNCATE
#define TRUNCATE(from, first, ...) (first)
#endif

ST_REAL_DTYPES(DEFINE_CAST)
static const st_kernel NAME(casts)[ST_DTYPE_COUNT] = {ST_REAL_DTYPES(LIST_CAST)};

#undef CONVERT
#undef TRUNCATE
