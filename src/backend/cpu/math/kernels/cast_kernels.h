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
#undef HIGHEST
#undef LOWEST
#endif

ST_DTYPES(DEFINE_CAST)
static const st_kernel NAME(casts)[ST_DTYPE_COUNT] = {ST_DTYPES(LIST_CAST)};

#undef CONVERT
