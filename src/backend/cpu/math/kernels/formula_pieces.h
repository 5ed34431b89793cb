/* One dtype's pieces of formulas. They compute with the bodies of the element-wise kernels. */
#ifndef IS_BOOL
#include "backend/cpu/math/kernels/common_bodies.h"

ST_INLINE void NAME(combine)(st_raw *v, PACKET (*body)(OPERANDS), operand_order order,
                             const PACKET *x, const PACKET *y) {
  EACH_PACKET {
    const PACKET own = (PACKET)v[i];
    v[i] = (st_raw)body(order == V     ? (OPERANDS){own, own, own}
                        : order == VX  ? (OPERANDS){own, x[i], own}
                        : order == XV  ? (OPERANDS){x[i], own, own}
                        : order == VXY ? (OPERANDS){own, x[i], y[i]}
                        : order == YVX ? (OPERANDS){y[i], own, x[i]}
                                       : (OPERANDS){y[i], x[i], own});
    /* Otherwise the compiler shuffles the packets into an order that memory serves slowly. */
    __asm__ volatile("" : "+" ST_PACKET_REGISTER(v[i]));
  }
}

/* The packets of a stack, or the elements of uniform ones, are `*pitch` bytes apart. */
ST_INLINE void NAME(read)(PACKET *group, const char *place, bool is_uniform, int64_t at,
                          st_piece_form form, const int64_t *pitch, st_temporaries kept) {
#ifdef ST_HAS_REALIGNED_LOADS
  if (form == ST_FOR_SHIFTED && !is_uniform) {
    st_raw realigned[GROUP];
    st_load_realigned(realigned, place + at * SIZE, GROUP);
    EACH_PACKET group[i] = (PACKET)realigned[i];
    return;
  }
#endif
  const int64_t step = form == ST_FOR_STACK ? *pitch : is_uniform ? 0 : BYTES;
  if (!is_uniform) place += position_in(place, at, kept) * SIZE;
  __asm__("" : "+r"(place)); /* One register makes a quicker address than two. */
  EACH_PACKET {
    UNSIGNED_ELEMENT bits;
    memcpy(&bits, place + i * step, SIZE);
    group[i] = is_uniform ? (PACKET)(bits + (WRAPPING){0}) : NAME(load)(place + i * step);
  }
}

ST_INLINE void NAME(update)(st_raw *v, PACKET (*body)(OPERANDS), operand_order order, int uniform,
                            char *const *places, int64_t at, st_piece_form form,
                            const int64_t *pitches, st_temporaries kept) {
  PACKET x[GROUP], y[GROUP];
  if (order >= VX) NAME(read)(x, places[0], uniform & 1, at, form, pitches, kept);
  if (order >= VXY)
    NAME(read)(y, places[1], uniform & 2, at, form, pitches + (form == ST_FOR_STACK), kept);
  NAME(combine)(v, body, order, x, y);
}

ST_INLINE PACKET NAME(from_flag)(OPERANDS x) {
  return (PACKET)((MASK)x.a & (MASK)NAME(splat)(1));
}

#define COMPARISONS(X)                  \
  WITH_OPERAND(X, MINIMUM, minimum, VX) \
  WITH_OPERAND(X, MAXIMUM, maximum, VX) \
  WITH_OPERAND(X, LT, lt, VX)           \
  WITH_OPERAND(X, LE, le, VX)           \
  WITH_OPERAND(X, GT, lt, XV)           \
  WITH_OPERAND(X, GE, le, XV)
#define ARITHMETIC_CLAUSES(X)        \
  UNARY(X, FROM_FLAG, from_flag)     \
  UNARY(X, NEG, neg)                 \
  WITH_OPERAND(X, ADD, add, VX)      \
  WITH_OPERAND(X, SUB, sub, VX)      \
  WITH_OPERAND(X, SUB_FROM, sub, XV) \
  WITH_OPERAND(X, MUL, mul, VX)      \
  WITH_OPERAND(X, EQ, eq, VX)        \
  WITH_OPERAND(X, NE, ne, VX)

#if defined(IS_FLOAT)
#include "backend/cpu/math/kernels/float_bodies.h"

ST_INLINE PACKET NAME(square)(OPERANDS x) {
  return x.a * x.a;
}

ST_INLINE PACKET NAME(add_product)(OPERANDS x) {
  return x.a + x.b * x.c;
}

ST_INLINE PACKET NAME(sub_product)(OPERANDS x) {
  return x.a - x.b * x.c;
}

ST_INLINE PACKET NAME(add_distance)(OPERANDS x) {
  return x.a + (x.b - x.c) * (x.b - x.c);
}

ST_INLINE PACKET NAME(replace_nan)(OPERANDS x) {
  return NAME(select)((MASK)NAME(isnan)(x), x.b, x.a);
}

ST_INLINE void NAME(condense)(const st_raw *v, char *to, int64_t at, const char *fresh) {
  PACKET p[GROUP];
  EACH_PACKET p[i] = (PACKET)v[i];
  if (fresh) EACH_PACKET p[i] = (PACKET)((MASK)p[i] & (MASK)NAME(load)(fresh + i * BYTES));
  PACKET sum = ((p[0] + p[1]) + (p[2] + p[3])) + ((p[4] + p[5]) + (p[6] + p[7]));
  NAME(store)(to + (uint64_t)(at + GROUP * LANES - 1) / (GROUP * LANES) * BYTES, sum);
}

#if BITS == 32
ST_INLINE PACKET NAME(from_int32)(OPERANDS x) {
  return __builtin_convertvector((MASK)x.a, PACKET);
}

ST_INLINE void NAME(load_bytes)(st_raw *v, const char *from, int64_t pitch) {
  EACH_PACKET v[i] =
      (st_raw) __builtin_convertvector((MASK)st_load_bytes_32(from + i * pitch), PACKET);
}

ST_INLINE void NAME(store_bytes)(const st_raw *v, char *to, int64_t at, bool is_stack,
                                 int64_t pitch) {
  const st_raw bytes[] = {st_saturate_to_bytes(v), st_saturate_to_bytes(v + 4)};
  if (is_stack) {
    EACH_PACKET memcpy(to + at + i * pitch, (const char *)bytes + i * LANES, LANES);
    return;
  }
  memcpy(to + at, &bytes[0], BYTES);
  memcpy(to + at + BYTES, &bytes[1], BYTES);
}

ST_INLINE void NAME(load_spaced_bytes)(st_raw *v, const char *from, int spacing) {
  EACH_PACKET v[i] =
      (st_raw) __builtin_convertvector((MASK)load_spaced_bytes(from, i, spacing), PACKET);
}

#define SPACED_LOADS(X) EACH_SPACING(X, LOAD_SPACED_BYTES, load_spaced_bytes, 1)
#define CASTS(X) UNARY(X, FROM_INT32, from_int32)
#define LOADS(X) X(LOAD_BYTES, load_bytes)
#define STORES(X) X(STORE_BYTES, store_bytes)
#else
#define CASTS(X)
#define LOADS(X)
#define STORES(X)
#endif

#define ENDINGS(X) X(CONDENSE, condense)

#define UPDATES(X)                                 \
  COMPARISONS(X)                                   \
  ARITHMETIC_CLAUSES(X)                            \
  CASTS(X)                                         \
  UNARY(X, ABS, abs)                               \
  UNARY(X, SQUARE, square)                         \
  UNARY(X, SQRT, sqrt)                             \
  UNARY(X, ROUND, round)                           \
  UNARY(X, FLOOR, floor)                           \
  X(REPLACE_NAN, 1, replace_nan, VX)               \
  WITH_OPERAND(X, ADD_DISTANCE, add_distance, VXY) \
  WITH_OPERAND(X, DIV, div, VX)                    \
  WITH_OPERAND(X, DIV_INTO, div, XV)               \
  WITH_OPERAND(X, ADD_PRODUCT, add_product, VXY)   \
  WITH_OPERAND(X, SUB_PRODUCT, sub_product, VXY)

#elif defined(IS_SIGNED)
#define UPDATES COMPARISONS
#define ENDINGS(X)
#define LOADS(X)
#define STORES(X)

#else
ST_INLINE PACKET NAME(second)(OPERANDS x) {
  return x.b;
}

ST_INLINE void NAME(load_all_flags)(st_raw *v, const char *from, int64_t pitch) {
  EACH_PACKET v[i] = (st_raw)NAME(load_flags)(from + i * pitch);
}

#if BITS >= 32
#include "backend/cpu/math/kernels/spaced_loads.h"
#define SPACED_LOADS(X) EACH_SPACING(X, LOAD_SPACED, load_spaced, SIZE)
#endif

#if BITS == 16 || BITS == 32
ST_INLINE void NAME(load_bytes)(st_raw *v, const char *from, int64_t pitch) {
  EACH_PACKET {
    v[i] = BITS == 16 ? st_load_widened(from + i * pitch, 1) : st_load_bytes_32(from + i * pitch);
  }
}
#define LOADS(X) X(LOAD_FLAGS, load_all_flags) X(LOAD_BYTES, load_bytes)
#else
#define LOADS(X) X(LOAD_FLAGS, load_all_flags)
#endif

ST_INLINE void NAME(store_all)(const st_raw *v, char *to, int64_t at, bool is_stack,
                               int64_t pitch) {
  (void)is_stack;
  EACH_PACKET NAME(store)(to + at * SIZE + i * pitch, (PACKET)v[i]);
}

/* Only the last result of a formula is sure to be aligned. */
ST_INLINE void NAME(stream_all)(const st_raw *v, char *to, int64_t at, const char *fresh) {
  if (fresh || (uintptr_t)(to + at * SIZE) % ST_CACHE_LINE != 0)
    NAME(store_all)(v, to, at, false, BYTES);
  else
    EACH_PACKET st_stream_packet(to + at * SIZE + i * BYTES, v[i]);
}

ST_INLINE void NAME(store_all_flags)(const st_raw *v, char *to, int64_t at, bool is_stack,
                                     int64_t pitch) {
  if (!is_stack) pitch = LANES;
  if (BITS < 32 || is_stack) {
    EACH_PACKET NAME(store_flags)(to + at + i * pitch, (MASK)v[i]);
    return;
  }
  st_store_flags(to + at, st_narrow_masks(v), SIZE / 4);
  st_store_flags(to + at + 4 * LANES, st_narrow_masks(v + 4), SIZE / 4);
}

#define ENDINGS(X) X(STREAM, stream_all)
#define STORES(X) X(STORE, store_all) X(STORE_FLAGS, store_all_flags)
#define UPDATES(X)                        \
  COMPARISONS(X)                          \
  ARITHMETIC_CLAUSES(X)                   \
  UNARY(X, BNOT, bnot)                    \
  WITH_OPERAND(X, LOAD, second, VX)       \
  WITH_OPERAND(X, BAND, band, VX)         \
  WITH_OPERAND(X, BOR, bor, VX)           \
  WITH_OPERAND(X, BXOR, bxor, VX)         \
  WITH_OPERAND(X, KEEP_IF, where, YVX)    \
  WITH_OPERAND(X, REPLACE_IF, where, YXV) \
  WITH_OPERAND(X, CHOOSE, where, VXY)     \
  X(CHOOSE, 2, where, VXY)                \
  X(CHOOSE, 3, where, VXY)
#endif

#ifndef SPACED_LOADS
#define SPACED_LOADS(X)
#endif

/* These are the clauses that stencils mostly read their neighbours with. */
#if !defined(ST_HAS_REALIGNED_LOADS) || BITS < 32 || defined(IS_SIGNED)
#define SHIFTED(X)
#elif defined(IS_FLOAT)
#define SHIFTED(X)                                                                         \
  X(ADD, 0, add, VX)                                                                       \
  X(SUB, 0, sub, VX) X(SUB_FROM, 0, sub, XV) X(MUL, 0, mul, VX) X(MINIMUM, 0, minimum, VX) \
      X(MAXIMUM, 0, maximum, VX) X(ADD_PRODUCT, 1, add_product, VXY)                       \
          X(SUB_PRODUCT, 1, sub_product, VXY)
#else
#define SHIFTED(X) X(LOAD, 0, second, VX) X(ADD, 0, add, VX) X(SUB, 0, sub, VX)
#endif

UPDATES(DEFINE_UPDATE)
SHIFTED(DEFINE_SHIFTED)
SPACED_LOADS(DEFINE_SPACED)
LOADS(DEFINE_LOAD)
STORES(DEFINE_STORE)
ENDINGS(DEFINE_ENDING)

static const st_pieces NAME(pieces) = {UPDATES(LIST_UPDATE) SHIFTED(LIST_SHIFTED)
                                           SPACED_LOADS(LIST_SPACED) ENDINGS(LIST_ENDING)
                                               LOADS(LIST_MOVE) STORES(LIST_MOVE)};

#undef SPACED_LOADS
#undef SHIFTED
#undef CASTS
#undef UPDATES
#undef LOADS
#undef STORES
#undef ENDINGS
#endif
