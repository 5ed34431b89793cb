/* The kernels of lines.c for one dtype. */
#if !defined(IS_BOOL) && !(defined(IS_SIGNED) && BITS == 8) && !(defined(IS_UNSIGNED) && BITS == 32)
#include "backend/cpu/math/kernels/common_bodies.h"

ST_INLINE void NAME(fold_lines)(PACKET (*body)(OPERANDS), char *to, const char *const *sources,
                                int64_t taps, int64_t count) {
  /* Packets of 64-bit integers are seldom folded, and most architectures compare them slowly. */
  enum { PACKETS = BITS == 64 && (ELEMENT)0.5 == 0 ? 1 : FOLDED_PACKETS };
  EACH_BLOCK(at, count * SIZE, PACKETS * BYTES) {
    PACKET folds[PACKETS];
    UNROLLED(i, PACKETS) folds[i] = NAME(load)(sources[0] + at + i * BYTES);
#pragma GCC unroll 2
    for (int64_t tap = 1; tap < taps; tap++) UNROLLED(i, PACKETS) {
        const PACKET next = NAME(load)(sources[tap] + at + i * BYTES);
        folds[i] = body((OPERANDS){.a = folds[i], .b = next});
      }
    UNROLLED(i, PACKETS) NAME(store)(to + at + i * BYTES, folds[i]);
  }
}

/* Three lines are the usual case, and their addresses then stay in registers. */
ST_INLINE void NAME(fold_any)(PACKET (*body)(OPERANDS), char *to, const char *const *sources,
                              int64_t taps, int64_t count) {
  if (taps == 3)
    NAME(fold_lines)(body, to, (const char *[]){sources[0], sources[1], sources[2]}, 3, count);
  else
    NAME(fold_lines)(body, to, sources, taps, count);
}

#define DEFINE_FOLDER(body)                                                         \
  static void NAME(fold_##body)(char *to, const char *const *sources, int64_t taps, \
                                int64_t count) {                                    \
    NAME(fold_any)(NAME(body), to, sources, taps, count);                           \
  }

DEFINE_FOLDER(minimum)
DEFINE_FOLDER(maximum)
#if defined(IS_FLOAT) || (defined(IS_UNSIGNED) && BITS == 16)
DEFINE_FOLDER(add)
#endif
#undef DEFINE_FOLDER

#ifdef IS_FLOAT
/* Sums the block that starts `at` bytes into the sources. No product is fused with its sum, so
   every architecture gives the bits that element-wise math would. */
ST_INLINE void NAME(weigh_block)(PACKET *sums, const char *const *sources, const ELEMENT *weights,
                                 int64_t taps, int64_t at) {
  UNROLLED(i, WEIGHED_PACKETS) sums[i] = NAME(load)(sources[0] + at + i * BYTES) * weights[0];
  for (int64_t tap = 1; tap < taps; tap++) {
    UNROLLED(i, WEIGHED_PACKETS)
    sums[i] += NAME(load)(sources[tap] + at + i * BYTES) * weights[tap];
  }
}

static void NAME(weigh)(char *to, const char *const *sources, const void *weights, int64_t taps,
                        int64_t count) {
  EACH_BLOCK(at, count * SIZE, WEIGHED_PACKETS * BYTES) {
    PACKET sums[WEIGHED_PACKETS];
    NAME(weigh_block)(sums, sources, weights, taps, at);
    UNROLLED(i, WEIGHED_PACKETS) NAME(store)(to + at + i * BYTES, sums[i]);
  }
}
#endif

static const st_line_kernels NAME(kernels) = {
    .minimum = NAME(fold_minimum),
    .maximum = NAME(fold_maximum),
#ifdef IS_FLOAT
    .add = NAME(fold_add),
    .weigh = NAME(weigh),
#elif defined(IS_UNSIGNED) && BITS == 16
    .add = NAME(fold_add),
#endif
};
#endif
