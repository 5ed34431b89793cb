/* One dtype's element-wise kernels: the operation list, run through one driver. */

#include "backend/cpu/math/kernels/common_bodies.h"

#if defined(IS_FLOAT)
#include "backend/cpu/math/kernels/float_bodies.h"

#include "backend/cpu/math/kernels/pairs.h"

#include "backend/cpu/math/kernels/function_bodies.h"

#include "backend/cpu/math/kernels/power_bodies.h"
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

#include "backend/cpu/math/kernels/division_bodies.h"
#define IF_NUMBERS KEEP
#define IF_BITS KEEP
#define IF_INTEGERS KEEP
#define IF_FLOATS DROP
#endif

/* A few operations have a loop of their own, which gives the same bits as the body in less time. It
   takes whole packets of the first operand, and a second operand that is uniform. It returns false,
   and does nothing, if it has no quicker way for that second operand. */
typedef bool (*NAME(own_loop))(int64_t count, char *out, const char *in, PACKET second);
static const NAME(own_loop) NAME(own_loops)[ST_OP_END] = {
    NULL,
#if defined(IS_FLOAT)
    [ST_OP_POW] = NAME(pow_by_uniform),
#elif !defined(IS_BOOL)
    [ST_OP_IDIV] = NAME(idiv_by_uniform),
    [ST_OP_MOD] = NAME(mod_by_uniform),
    [ST_OP_SHL] = NAME(shl_by_uniform),
    [ST_OP_SHR] = NAME(shr_by_uniform),
    [ST_OP_SAR] = NAME(sar_by_uniform),
#endif
};

#include "backend/cpu/math/kernels/attempt_loop.h"

ST_INLINE PACKET NAME(compute)(PACKET (*body)(OPERANDS), int arity, st_form form, const char *a,
                               const char *b, const char *c) {
  OPERANDS x = {.a = form == ST_FORM_CHOICE ? (PACKET)NAME(load_flags)(a) : NAME(load)(a)};
  if (arity > 1) x.b = NAME(load)(b);
  if (arity > 2) x.c = NAME(load)(c);
  return body(x);
}

ST_INLINE void NAME(store_result)(st_form form, char *to, PACKET result) {
  if (form == ST_FORM_TEST)
    NAME(store_flags)(to, (MASK)result);
  else
    NAME(store)(to, result);
}

/* Fills `packet` with the element of a uniform input, which is one byte if it is a mask. */
ST_INLINE const char *NAME(repeat)(PACKET *packet, const char *element, int64_t size) {
  UNSIGNED_ELEMENT bits;
  if (size == SIZE)
    memcpy(&bits, element, SIZE);
  else
    bits = *element ? (UNSIGNED_ELEMENT)-1 : 0;
  *packet = (PACKET)(bits + (WRAPPING){0});
  return (const char *)packet;
}

/* Compares four packets at a time, whose bools then take one store, and returns how many elements
   that covered. */
ST_INLINE int64_t NAME(test_in_fours)(PACKET (*body)(OPERANDS), int arity, int64_t count, char *out,
                                      const char *a, int64_t a_step, const char *b,
                                      int64_t b_step) {
  int64_t done = 0;
#if ST_PACKET_BYTES && BITS >= 32
  for (; done + 4 * LANES <= count; done += 4 * LANES) {
    st_raw masks[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++, a += LANES * a_step, b += LANES * b_step)
      masks[i] = (st_raw)NAME(compute)(body, arity, ST_FORM_TEST, a, b, b);
    st_store_flags(out + done, st_narrow_masks(masks), SIZE / 4);
  }
#else
  (void)body, (void)arity, (void)count, (void)out, (void)a, (void)a_step, (void)b, (void)b_step;
#endif
  return done;
}

#if ST_HAS_PARTIAL_MOVES
/* Computes fewer elements than a packet. An input whose step is 0 is a whole packet. */
ST_INLINE void NAME(compute_part)(PACKET (*body)(OPERANDS), int arity, st_form form, int64_t count,
                                  char *out, const char *const *in, const int64_t *steps) {
  st_raw parts[ST_MAX_ARITY], result = {0};
#pragma GCC unroll 3
  for (int i = 0; i < arity; i++)
    parts[i] = st_load_part(in[i], steps[i] ? count * steps[i] : BYTES);
  NAME(store_result)
  (form, (char *)&result,
   NAME(compute)(body, arity, form, (char *)parts, (char *)&parts[1], (char *)&parts[2]));
  st_store_part(out, result, form == ST_FORM_TEST ? count : count * SIZE);
}
#endif

ST_INLINE void NAME(drive)(st_kernel self, PACKET (*body)(OPERANDS), st_operation operation,
                           int arity, st_form form, int cost, int64_t count, char *out,
                           const void *const *in, unsigned uniform) {
  const NAME(own_loop) own_loop = NAME(own_loops)[operation];
  const st_signature sizes = {
      .out = form == ST_FORM_TEST ? 1 : SIZE,
      .in = {form == ST_FORM_CHOICE ? 1 : SIZE, arity > 1 ? SIZE : 0, arity > 2 ? SIZE : 0},
      .lanes = LANES};
  const char *a = in[0], *b = in[arity > 1 ? 1 : 0], *c = in[arity - 1];
  int64_t a_step = sizes.in[0], b_step = sizes.in[1], c_step = sizes.in[2];
  PACKET repeated[ST_MAX_ARITY];
  if (uniform & 1) a = NAME(repeat)(&repeated[0], a, sizes.in[0]), a_step = 0;
  if (arity > 1 && uniform & 2) b = NAME(repeat)(&repeated[1], b, SIZE), b_step = 0;
  if (arity > 2 && uniform & 4) c = NAME(repeat)(&repeated[2], c, SIZE), c_step = 0;
  const int64_t whole = count & -LANES;
  const bool is_cheap = cost <= 2;
#if ST_HAS_PARTIAL_MOVES
  if (is_cheap && count < LANES) {
    NAME(compute_part)
    (body, arity, form, count, out, (const char *[]){a, b, c}, (int64_t[]){a_step, b_step, c_step});
    return;
  }
#endif
  /* A cheap body finishes a row with a packet that overlaps the one before. That packet is computed
     first, because `out` may be an input. */
  const bool overlaps = LANES > 1 && is_cheap && whole < count && whole > 0;
  PACKET end = {0};
  if (overlaps) {
    const int64_t last = count - LANES;
    end = NAME(compute)(body, arity, form, a + last * a_step, b + last * b_step, c + last * c_step);
  }
  if (form == ST_FORM_TEST) {
    int64_t i = NAME(test_in_fours)(body, arity, whole, out, a, a_step, b, b_step);
    for (; i < whole; i += LANES) {
      PACKET result = NAME(compute)(body, arity, form, a + i * a_step, b + i * b_step, c);
      NAME(store_result)(form, out + i, result);
    }
  } else if (ST_PACKET_BYTES && cost == 1 && uniform == 0) {
    /* Around the cheapest bodies, stepping each pointer by itself would be half of the work. */
#pragma GCC unroll 2
    for (int64_t i = 0; i < whole; i += LANES) {
      PACKET result =
          NAME(compute)(body, arity, form, a + i * sizes.in[0], b + i * SIZE, c + i * SIZE);
      NAME(store_result)(form, out + i * sizes.out, result);
    }
  } else if (!(own_loop && uniform == 2 && own_loop(whole, out, a, NAME(load)(b)))) {
    const int64_t attempted = NAME(attempt_loop)(operation, body, count, out, a, a_step, b, b_step);
    if (attempted == count) return;
    for (char *to = out + attempted * sizes.out; to < out + whole * sizes.out;
         to += LANES * sizes.out) {
      NAME(store_result)(form, to, NAME(compute)(body, arity, form, a, b, c));
      a += LANES * a_step, b += LANES * b_step, c += LANES * c_step;
    }
  }
  if (overlaps)
    NAME(store_result)(form, out + (count - LANES) * sizes.out, end);
  else if (whole < count)
    st_finish_tail(self, sizes, count, out, in, uniform);
}

ST_OPERATIONS(DEFINE_OPERATION)

#ifdef IS_UNSIGNED
ST_INLINE PACKET NAME(copy)(OPERANDS x) {
  return x.a;
}

DEFINE_KERNEL(ST_OP_NONE, copy, 1, ST_FORM_PLAIN, 1)

static void NAME(stream_kernel)(int64_t count, void *out, const void *const *in, unsigned uniform) {
  (void)uniform;
  st_stream_bytes(out, in[0], count * SIZE);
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
