/* The kernels of astype, between every two real dtypes. Packets of two widths do not line up, so
   most are branch-free loops that the compiler widens and narrows with each architecture's own
   instructions. truncate.h converts floats to integers. */
#include "backend/cpu/math/kernels/truncate.h"
#include "backend/cpu/packet/packet.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/half.h"

/* Gives the C value of an element as it lies in memory. */
#define VALUE_OF(constant, element)                                         \
  __builtin_choose_expr(                                                    \
      (constant) == ST_FLOAT16, st_from_float16((uint16_t)(element)),       \
      __builtin_choose_expr(                                                \
          (constant) == ST_BFLOAT16, st_from_bfloat16((uint16_t)(element)), \
          __builtin_choose_expr((constant) == ST_BOOL, (uint8_t)((element) != 0), element)))

#if defined(ST_TARGET_sse2) || defined(ST_TARGET_avx2)
/* These have no conversion from 64-bit integers. Each half of one becomes the last bits of a
   double, whose excess then comes off exactly, so that only the final sum rounds. */
ST_INLINE int64_t convert_by_halves(bool is_signed, int64_t count, double *out, const char *in) {
  typedef uint64_t words __attribute__((vector_size(ST_PACKET_BYTES)));
  typedef double reals __attribute__((vector_size(ST_PACKET_BYTES)));
  const uint64_t two_to_52 = UINT64_C(0x433) << 52, two_to_84 = UINT64_C(0x453) << 52;
  const double excess = 0x1p84 + 0x1p52 + (is_signed ? 0x1p63 : 0);
  const int64_t lanes = sizeof(words) / sizeof *out;
#pragma GCC unroll 4
  for (int64_t i = 0; i < (count & -lanes); i += lanes) {
    words x;
    memcpy(&x, in + i * sizeof *out, sizeof x);
    reals high = (reals)(x >> 32 ^ (two_to_84 | (uint64_t)is_signed << 31));
    reals sum = (high - excess) + (reals)((x & UINT32_MAX) | two_to_52);
    memcpy(out + i, &sum, sizeof sum);
  }
  return count & -lanes;
}
#endif

/* Converts what the compiler would not put in packets, and returns how many elements that was. */
ST_INLINE int64_t convert_natively(st_dtype from, st_dtype to, int64_t count, void *out,
                                   const void *in) {
#if defined(ST_TARGET_sse2) || defined(ST_TARGET_avx2)
  if ((from == ST_INT64 || from == ST_UINT64) && to == ST_FLOAT64)
    return convert_by_halves(from == ST_INT64, count, out, in);
#endif
  int64_t done = 0;
#if ST_HAS_FLOAT16
  const int64_t lanes = ST_PACKET_BYTES / sizeof(float);
  if (from == ST_FLOAT16 && to == ST_FLOAT32)
    for (; done + lanes <= count; done += lanes)
      st_widen_float16((float *)out + done, (const uint16_t *)in + done);
  if (from == ST_FLOAT32 && to == ST_FLOAT16)
    for (; done + lanes <= count; done += lanes)
      st_narrow_float16((uint16_t *)out + done, (const float *)in + done);
#endif
#if ST_PACKET_BYTES
  if (from == ST_UINT8 && to == ST_FLOAT32)
#pragma GCC unroll 4
    for (; done < (count & -FLOAT32_LANES); done += FLOAT32_LANES) {
      const floats reals =
          __builtin_convertvector((int32s)st_load_bytes_32((const char *)in + done), floats);
      memcpy((float *)out + done, &reals, sizeof reals);
    }
  if (from == ST_FLOAT32 && to == ST_UINT8 && count >= ST_PACKET_BYTES)
    for (; done < count; done += ST_PACKET_BYTES) {
      done = st_min(done, count - ST_PACKET_BYTES);
      st_raw reals[4];
#pragma GCC unroll 4
      for (int64_t i = 0; i < 4; i++)
        memcpy(&reals[i], (const float *)in + done + i * FLOAT32_LANES, sizeof *reals);
      const st_raw bytes = st_saturate_to_bytes(reals);
      memcpy((char *)out + done, &bytes, sizeof bytes);
    }
#else
  (void)from, (void)to, (void)count, (void)out, (void)in;
#endif
  return done;
}

#define CONSTANT_OF(constant, name, ...) constant_##name = (constant),
enum { ST_REAL_DTYPES(CONSTANT_OF) };

#define DEFINE_CAST(constant, name, type, ...)                                           \
  static void NAME(from_##name)(int64_t count, void *out, const void *const *in,         \
                                unsigned uniform) {                                      \
    (void)uniform;                                                                       \
    const type *source = in[0];                                                          \
    int64_t i = convert_natively(constant, (st_dtype)TARGET, count, out, source);        \
    if (IS_REAL(constant)) i = TRUNCATE(constant, i, count, out, source);                \
    for (; i < count; i++) ((ELEMENT *)out)[i] = CONVERT(VALUE_OF(constant, source[i])); \
  }
#define IS_REAL(constant) ((constant) == ST_FLOAT32 || (constant) == ST_FLOAT64)
#define TARGET NAME(constant)
#define LIST_CAST(constant, name, ...) [constant] = NAME(from_##name),

#define TEMPLATE "backend/cpu/math/kernels/cast_kernels.h"
#include "backend/cpu/packet/each_dtype.h"

/* Gives a float32 that rounds to the same 16-bit float as `value` itself would. */
#define BEFORE_HALF(value)                                                   \
  _Generic((value), double                                                   \
           : st_round_to_odd((double)(value)), int32_t                       \
           : st_round_to_odd((double)(value)), uint32_t                      \
           : st_round_to_odd((double)(value)), int64_t                       \
           : st_round_to_odd(st_signed_to_odd((int64_t)(value))), uint64_t   \
           : st_round_to_odd(st_unsigned_to_odd((uint64_t)(value))), default \
           : (float)(value))
#define ELEMENT uint16_t
#define TRUNCATE(from, first, ...) (first)
#define CONVERT(value) NAME(st_to)(BEFORE_HALF(value))

#define DTYPE float16
ST_REAL_DTYPES(DEFINE_CAST)
static const st_kernel casts_float16[ST_DTYPE_COUNT] = {ST_REAL_DTYPES(LIST_CAST)};
#undef DTYPE

#define DTYPE bfloat16
ST_REAL_DTYPES(DEFINE_CAST)
static const st_kernel casts_bfloat16[ST_DTYPE_COUNT] = {ST_REAL_DTYPES(LIST_CAST)};

#define LIST_DTYPE(constant, name, ...) [constant] = casts_##name,
const st_cast_table ST_ARCH_NAME(st_casts) = {{ST_REAL_DTYPES(LIST_DTYPE)}};
