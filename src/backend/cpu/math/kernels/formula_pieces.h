/* One dtype's pieces of formulas. They compute with the bodies of the element-wise kernels. */
#ifndef IS_BOOL
#include "backend/cpu/math/kernels/common_bodies.h"

ST_INLINE PACKET NAME(read)(reader *self, int64_t i) {
#ifdef ST_HAS_REALIGNED_LOADS
  if (self->is_shifted) return (PACKET)st_next_realigned(&self->lines, SIZE);
#endif
  if (!self->is_uniform) return NAME(load)(self->place + i * self->pitch);
  if (i == 0 || self->is_stacked) {
    UNSIGNED_ELEMENT bits;
    memcpy(&bits, self->place + i * self->pitch, SIZE);
    self->repeated = (st_raw)(bits + (WRAPPING){0});
  }
  return (PACKET)self->repeated;
}

ST_INLINE void NAME(update)(st_raw *v, int count, PACKET (*body)(OPERANDS), operand_order order,
                            int variant, char *const *places, int64_t at, bool is_stack,
                            const int64_t *pitches, st_temporaries kept) {
  reader xs = {0}, ys = {0};
  if (order >= VX)
    xs = start_reading(places[0], variant & 1, variant >= ST_SHIFTED, SIZE, at, is_stack, pitches,
                       kept);
  if (order >= VXY)
    ys = start_reading(places[1], variant & 2, variant >= ST_SHIFTED, SIZE, at, is_stack,
                       pitches + is_stack, kept);
  EACH_OF_COUNT {
    const PACKET own = (PACKET)get_value(v, i);
    const PACKET x = order >= VX ? NAME(read)(&xs, i) : own;
    const PACKET y = order >= VXY ? NAME(read)(&ys, i) : own;
    set_value(v, i,
              (st_raw)body(order == XV    ? (OPERANDS){x, own, y}
                           : order == YVX ? (OPERANDS){y, own, x}
                           : order == VYX ? (OPERANDS){own, y, x}
                           : order == YXV ? (OPERANDS){y, x, own}
                                          : (OPERANDS){own, x, y}));
  }
}

ST_INLINE void NAME(take_spaced)(st_raw *v, int count, spaced_use use, spaced_loader loader,
                                 char *const *places, int64_t bytes, int spacing) {
  const char *from = places[use == ADDS_PRODUCT] + bytes * spacing;
  const PACKET factor =
      use == ADDS_PRODUCT ? NAME(splat)(*(const ELEMENT *)places[0]) : (PACKET){0};
  EACH_OF_COUNT {
    PACKET x = (PACKET)loader(from, i, count, spacing);
    if (use == ADDS_PRODUCT) x *= factor;
    set_value(v, i, (st_raw)(use == LOADS_THEM ? x : (PACKET)get_value(v, i) + x));
  }
}

DEFINE_CONDITIONS(eq)
DEFINE_CONDITIONS(lt)
DEFINE_CONDITIONS(le)

ST_INLINE PACKET NAME(from_flag)(OPERANDS x) {
  return (PACKET)((MASK)x.a & (MASK)NAME(splat)(1));
}

ST_INLINE PACKET NAME(add_product)(OPERANDS x) {
  return x.a + x.b * x.c;
}

ST_INLINE PACKET NAME(sub_product)(OPERANDS x) {
  return x.a - x.b * x.c;
}

#define PRODUCTS(X) \
  WITH_OPERAND(X, ADD_PRODUCT, add_product, VXY) WITH_OPERAND(X, SUB_PRODUCT, sub_product, VXY)
#define CONDITIONS(X, code, body, order) \
  X(AND_##code, 2, and_##body, order) X(OR_##code, 2, or_##body, order)
/* clang-format off */
#define COMPARISONS(X)                  \
  CONDITIONS(X, LT, lt, VXY)            \
  CONDITIONS(X, LE, le, VXY)            \
  CONDITIONS(X, GT, lt, VYX)            \
  CONDITIONS(X, GE, le, VYX)            \
  WITH_OPERAND(X, MINIMUM, minimum, VX) \
  WITH_OPERAND(X, MAXIMUM, maximum, VX) \
  WITH_OPERAND(X, LT, lt, VX)           \
  WITH_OPERAND(X, LE, le, VX)           \
  WITH_OPERAND(X, GT, lt, XV)           \
  WITH_OPERAND(X, GE, le, XV)
/* clang-format on */
#define ARITHMETIC_CLAUSES(X)        \
  CONDITIONS(X, EQ, eq, VXY)         \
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

ST_INLINE PACKET NAME(add_square)(OPERANDS x) {
  return x.a + x.b * x.b;
}

ST_INLINE PACKET NAME(sub_square)(OPERANDS x) {
  return x.a - x.b * x.b;
}

ST_INLINE PACKET NAME(add_distance)(OPERANDS x) {
  return x.a + (x.b - x.c) * (x.b - x.c);
}

ST_INLINE PACKET NAME(replace_nan)(OPERANDS x) {
  return NAME(select)((MASK)NAME(isnan)(x), x.b, x.a);
}

ST_INLINE void NAME(condense)(const st_raw *v, int count, char *to, int64_t at, const char *fresh) {
  to += (uint64_t)(at + GROUP * LANES - 1) / (GROUP * LANES) * BYTES;
#pragma GCC unroll 2
  for (int first = 0; first < count; first += GROUP, to += BYTES) {
    PACKET p[GROUP];
    EACH_PACKET p[i] = (PACKET)get_value(v, first + i);
    if (count == GROUP && fresh)
      EACH_PACKET p[i] = (PACKET)((MASK)p[i] & (MASK)NAME(load)(fresh + i * BYTES));
    NAME(store)(to, ((p[0] + p[1]) + (p[2] + p[3])) + ((p[4] + p[5]) + (p[6] + p[7])));
  }
}

#if BITS == 32
ST_INLINE PACKET NAME(from_int32)(OPERANDS x) {
  return __builtin_convertvector((MASK)x.a, PACKET);
}

ST_INLINE st_raw NAME(load_bytes)(const char *from) {
  return (st_raw) __builtin_convertvector((MASK)st_load_bytes_32(from), PACKET);
}

ST_INLINE st_raw NAME(load_uint16)(const char *from) {
  return (st_raw) __builtin_convertvector((MASK)st_load_widened(from, 2), PACKET);
}

ST_INLINE st_raw NAME(load_int16)(const char *from) {
  return (st_raw) __builtin_convertvector((MASK)st_load_int16_32(from), PACKET);
}

ST_INLINE void NAME(store_bytes)(const st_raw *v, int count, char *to, int64_t at, bool is_stack,
                                 int64_t pitch) {
  EACH_FOUR {
    const st_raw bytes = st_saturate_to_bytes(FOUR_VALUES(v, i));
    if (!is_stack) memcpy(to + at + i * LANES, &bytes, BYTES);
#pragma GCC unroll 4
    for (int k = 0; is_stack && k < 4; k++)
      memcpy(to + at + (i + k) * pitch, (const char *)&bytes + k * LANES, LANES);
  }
}

ST_INLINE st_raw NAME(load_spaced_bytes)(const char *from, int64_t i, int count, int spacing) {
  return (st_raw) __builtin_convertvector((MASK)load_spaced_bytes(from, i, count, spacing), PACKET);
}

#define SPACED_BYTES(X)                                                      \
  EACH_SPACING(X, LOAD_SPACED_BYTES, NAME(load_spaced_bytes), 1, LOADS_THEM) \
  EACH_SPACING(X, ADD_SPACED_BYTES, NAME(load_spaced_bytes), 1, ADDS_THEM)   \
  EACH_SPACING(X, ADD_SPACED_BYTES_PRODUCT, NAME(load_spaced_bytes), 1, ADDS_PRODUCT)
#define CASTS(X) UNARY(X, FROM_INT32, from_int32)
#define LOADS(X) \
  X(LOAD_BYTES, load_bytes, 1) X(LOAD_INT16, load_int16, 2) X(LOAD_UINT16, load_uint16, 2)
#define STORES(X) X(STORE_BYTES, store_bytes)
#else
#define SPACED_BYTES(X)
#define CASTS(X)
#define LOADS(X)
#define STORES(X)
#endif

#define ENDINGS(X) X(CONDENSE, condense)
#define SPACED_LOADS(X)                                                          \
  SPACED_BYTES(X)                                                                \
  EACH_SPACING(X, ADD_SPACED, ST_PASTE(load_spaced_uint, BITS), SIZE, ADDS_THEM) \
  EACH_SPACING(X, ADD_SPACED_PRODUCT, ST_PASTE(load_spaced_uint, BITS), SIZE, ADDS_PRODUCT)

/* clang-format off */
#define UPDATES(X)                                 \
  COMPARISONS(X)                                   \
  ARITHMETIC_CLAUSES(X)                            \
  PRODUCTS(X)                                      \
  CASTS(X)                                         \
  UNARY(X, ABS, abs)                               \
  UNARY(X, SQUARE, square)                         \
  UNARY(X, SQRT, sqrt)                             \
  UNARY(X, ROUND, round)                           \
  UNARY(X, FLOOR, floor)                           \
  X(ADD_SQUARE, 0, add_square, VX)                 \
  X(SUB_SQUARE, 0, sub_square, VX)                 \
  X(REPLACE_NAN, 1, replace_nan, VX)               \
  WITH_OPERAND(X, ADD_DISTANCE, add_distance, VXY) \
  WITH_OPERAND(X, DIV, div, VX)                    \
  WITH_OPERAND(X, DIV_INTO, div, XV)
/* clang-format on */

#elif defined(IS_SIGNED)
#define UPDATES(X) COMPARISONS(X) UNARY(X, ABS, abs)
#define ENDINGS(X)
#define LOADS(X)
#define STORES(X)

#else
ST_INLINE PACKET NAME(second)(OPERANDS x) {
  return x.b;
}

ST_INLINE st_raw NAME(load_masks)(const char *from) {
  return (st_raw)NAME(load_flags)(from);
}

#define FLAGS(X) X(LOAD_FLAGS, load_masks, 1) X(AND_FLAGS, load_masks, 1) X(OR_FLAGS, load_masks, 1)

#if BITS >= 32
#include "backend/cpu/math/kernels/spaced_loads.h"
#define SPACED_LOADS(X) EACH_SPACING(X, LOAD_SPACED, NAME(load_spaced), SIZE, LOADS_THEM)
#endif

#if BITS == 16 || BITS == 32
ST_INLINE st_raw NAME(load_bytes)(const char *from) {
  return BITS == 16 ? st_load_widened(from, 1) : st_load_bytes_32(from);
}

#define LOADS(X) FLAGS(X) X(LOAD_BYTES, load_bytes, 1)
#define WHOLE_PRODUCTS PRODUCTS
#else
#define LOADS FLAGS
#define WHOLE_PRODUCTS(X)
#endif

ST_INLINE void NAME(store_all)(const st_raw *v, int count, char *to, int64_t at, bool is_stack,
                               int64_t pitch) {
  (void)is_stack;
  EACH_OF_COUNT NAME(store)(to + at * SIZE + i * pitch, (PACKET)get_value(v, i));
}

/* Only the last result of a formula is sure to be aligned. */
ST_INLINE void NAME(stream_all)(const st_raw *v, int count, char *to, int64_t at,
                                const char *fresh) {
  if (fresh || (uintptr_t)(to + at * SIZE) % ST_CACHE_LINE != 0)
    NAME(store_all)(v, count, to, at, false, BYTES);
  else
    EACH_OF_COUNT st_stream_packet(to + at * SIZE + i * BYTES, get_value(v, i));
}

ST_INLINE void NAME(store_all_flags)(const st_raw *v, int count, char *to, int64_t at,
                                     bool is_stack, int64_t pitch) {
  if (!is_stack) pitch = LANES;
  if (BITS < 32 || is_stack) {
    EACH_OF_COUNT NAME(store_flags)(to + at + i * pitch, (MASK)get_value(v, i));
    return;
  }
  EACH_FOUR st_store_flags(to + at + i * LANES, st_narrow_masks(FOUR_VALUES(v, i)), SIZE / 4);
}

#define ENDINGS(X) X(STREAM, stream_all)
#define STORES(X) X(STORE, store_all) X(STORE_FLAGS, store_all_flags)
#define UPDATES(X)                        \
  COMPARISONS(X)                          \
  ARITHMETIC_CLAUSES(X)                   \
  WHOLE_PRODUCTS(X)                       \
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
#if !defined(ST_HAS_REALIGNED_LOADS) || BITS < 16 || defined(IS_SIGNED)
#define SHIFTED(X)
#elif defined(IS_FLOAT)
/* clang-format off */
#define SHIFTED(X)                    \
  X(ADD, 0, add, VX)                  \
  X(SUB, 0, sub, VX)                  \
  X(SUB_FROM, 0, sub, XV)             \
  X(MUL, 0, mul, VX)                  \
  X(MINIMUM, 0, minimum, VX)          \
  X(MAXIMUM, 0, maximum, VX)          \
  X(ADD_PRODUCT, 1, add_product, VXY) \
  X(SUB_PRODUCT, 1, sub_product, VXY)
/* clang-format on */
#elif BITS == 64
#define SHIFTED(X) X(LOAD, 0, second, VX) X(ADD, 0, add, VX) X(SUB, 0, sub, VX)
#else
#define SHIFTED(X)       \
  X(LOAD, 0, second, VX) \
  X(ADD, 0, add, VX)     \
  X(SUB, 0, sub, VX) X(ADD_PRODUCT, 1, add_product, VXY) X(SUB_PRODUCT, 1, sub_product, VXY)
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
#undef SPACED_BYTES
#undef SHIFTED
#undef CASTS
#undef WHOLE_PRODUCTS
#undef UPDATES
#undef LOADS
#undef STORES
#undef ENDINGS
#endif
