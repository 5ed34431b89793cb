/* One dtype's element-wise kernels: the operation list, run through one driver. */

#include "backend/cpu/math/kernels/common_bodies.h"

#if defined(IS_FLOAT)
#include "backend/cpu/math/kernels/float_bodies.h"
#define IF_NUMBERS KEEP
#define IF_BITS DROP
#define IF_INTEGERS DROP
#define IF_FLOATS KEEP
#elif defined(IS_BOOL)
#define IF_NUMBERS DROP
#define IF_BITS KEEP
#define IF_INTEGERS DROP
#define IF_FLOATS DROP
#else
#include "backend/cpu/math/kernels/integer_bodies.h"
#define IF_NUMBERS KEEP
#define IF_BITS KEEP
#define IF_INTEGERS KEEP
#define IF_FLOATS DROP
#endif

/* For the operations of one operand that are quicker so: does whole batches, and says how many
   elements that was. */
typedef int64_t (*NAME(batcher))(int64_t count, char *out, const char *in);
static const NAME(batcher)
    NAME(batchers)[ST_OP_END] = {NULL, IF_FLOATS([ST_OP_SIGMOID] = NAME(sigmoid_batches))};

ST_INLINE void NAME(compute)(PACKET (*body)(OPERANDS), int arity, st_form form, char *to,
                             const char *a, const char *b, const char *c) {
  OPERANDS x = {.a = form == ST_FORM_CHOICE ? (PACKET)NAME(load_flags)(a) : NAME(load)(a)};
  if (arity > 1) x.b = NAME(load)(b);
  if (arity > 2) x.c = NAME(load)(c);
  if (form == ST_FORM_TEST)
    NAME(store_flags)(to, (MASK)body(x));
  else
    NAME(store)(to, body(x));
}

ST_INLINE void NAME(drive)(st_kernel self, PACKET (*body)(OPERANDS), NAME(batcher) batches,
                           int arity, st_form form, int cost, int64_t count, char *out,
                           const void *const *in, unsigned uniform) {
  const st_signature sizes = {
      .out = form == ST_FORM_TEST ? 1 : SIZE,
      .in = {form == ST_FORM_CHOICE ? 1 : SIZE, arity > 1 ? SIZE : 0, arity > 2 ? SIZE : 0},
      .lanes = LANES};
  const char *a = in[0], *b = in[arity > 1 ? 1 : 0], *c = in[arity - 1];
  const int64_t whole = count & -LANES;
  /* Around the cheapest bodies, stepping each pointer by itself would be half of the work. */
  if (ST_PACKET_BYTES && cost == 1 && uniform == 0) {
#pragma GCC unroll 2
    for (int64_t i = 0; i < whole; i += LANES) NAME(compute)
    (body, arity, form, out + i * sizes.out, a + i * sizes.in[0], b + i * SIZE, c + i * SIZE);
  } else {
    int64_t a_step = uniform & 1 ? 0 : LANES * sizes.in[0];
    int64_t b_step = uniform & 2 ? 0 : LANES * sizes.in[1];
    int64_t c_step = uniform & 4 ? 0 : LANES * sizes.in[2];
    const int64_t done = batches && uniform == 0 ? batches(count, out, a) : 0;
    a += done * SIZE;
    for (char *to = out + done * sizes.out; to < out + whole * sizes.out;
         to += LANES * sizes.out, a += a_step, b += b_step, c += c_step)
      NAME(compute)(body, arity, form, to, a, b, c);
  }
  if (whole < count) st_finish_tail(self, sizes, count, out, in, uniform);
}

ST_OPERATIONS(DEFINE_OPERATION)

#ifdef IS_UNSIGNED
ST_INLINE PACKET NAME(copy)(OPERANDS x) {
  return x.a;
}

DEFINE_KERNEL(ST_OP_NONE, copy, 1, ST_FORM_PLAIN, 1)

static void NAME(stream_kernel)(int64_t count, void *out, const void *const *in, unsigned uniform) {
  (void)uniform;
  const char *from = in[0];
  const int64_t bytes = count * SIZE;
  int64_t at = st_min((int64_t)(-(uintptr_t)out % ST_CACHE_LINE), bytes);
  if (at > 0) memcpy(out, from, (size_t)at);
  for (; at + ST_CACHE_LINE <= bytes; at += ST_CACHE_LINE)
    st_stream_line((char *)out + at, from + at);
  if (at < bytes) memcpy((char *)out + at, from + at, (size_t)(bytes - at));
}
#endif

static const st_math_kernels NAME(kernels) = {
    .operations = {ST_OPERATIONS(LIST_OPERATION)},
#ifdef IS_UNSIGNED
    .copy = NAME(copy_kernel),
    .stream = NAME(stream_kernel),
#endif
};

#undef IF_NUMBERS
#undef IF_BITS
#undef IF_INTEGERS
#undef IF_FLOATS
