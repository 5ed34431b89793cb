/* One dtype's arithmetic on the elements of a bundle, and its table of kernels. */
typedef struct {
  PACKET re, im;
} SPLIT;

/* Subtracting zero keeps the sign of a zero, which adding it would not. */
ST_INLINE PACKET NAME(splat)(PART value) {
  return value - (PACKET){0};
}

ST_INLINE SPLIT NAME(spread)(ELEMENT z) {
  return (SPLIT){NAME(splat)(z.re), NAME(splat)(z.im)};
}

ST_INLINE PACKET NAME(multiply_add)(PACKET a, PACKET b, PACKET c) {
#if ST_HAS_FMA
  return NAME(FUSED)(a, b, c);
#else
  return a * b + c;
#endif
}

ST_INLINE SPLIT NAME(plus)(SPLIT a, SPLIT b) {
  return (SPLIT){a.re + b.re, a.im + b.im};
}

ST_INLINE SPLIT NAME(minus)(SPLIT a, SPLIT b) {
  return (SPLIT){a.re - b.re, a.im - b.im};
}

ST_INLINE SPLIT NAME(times)(SPLIT a, SPLIT b) {
  return (SPLIT){NAME(multiply_add)(a.re, b.re, -(a.im * b.im)),
                 NAME(multiply_add)(a.re, b.im, a.im * b.re)};
}

/* Returns a * factor + b. */
ST_INLINE SPLIT NAME(scale_add)(SPLIT a, PART factor, SPLIT b) {
  PACKET factors = NAME(splat)(factor);
  return (SPLIT){NAME(multiply_add)(a.re, factors, b.re), NAME(multiply_add)(a.im, factors, b.im)};
}

/* Returns -i a. */
ST_INLINE SPLIT NAME(turned)(SPLIT a) {
  return (SPLIT){a.im, -a.re};
}

#include "backend/cpu/fourier/kernels/bundle_moves.h"
#include "backend/cpu/fourier/kernels/butterflies.h"
#include "backend/cpu/fourier/kernels/symmetry.h"

static void NAME(twiddle)(void *bundle, int64_t length, const void *others, const void *numbers) {
  SPLIT *x = bundle;
  for (int64_t k = 1; k < length; k++) {
    SPLIT number = NAME(spread)(((const ELEMENT *)numbers)[k]);
    x[k] = NAME(times)(x[k], NAME(times)(((const SPLIT *)others)[k], number));
  }
}

static void NAME(multiply)(char *to, const char *from, const char *factors, bool conjugates_factors,
                           int64_t first, int64_t end) {
  PACKET signs = NAME(pairs)(0, conjugates_factors ? -0.0F : 0);
  int64_t at = first * SIZE;
  for (; at + BYTES <= end * SIZE; at += BYTES) NAME(store)
  (to + at, NAME(mul)(NAME(load)(from + at), NAME(flip)(NAME(load)(factors + at), signs)));
  for (; at < end * SIZE; at += SIZE) {
    PACKET factor = NAME(flip)(NAME(repeat)(factors + at, SIZE), signs);
    PACKET product = NAME(mul)(NAME(repeat)(from + at, SIZE), factor);
    memcpy(to + at, &product, SIZE);
  }
}

static const st_fourier_kernels NAME(kernels) = {.lanes = LANES,
                                                 .load = NAME(load_bundle),
                                                 .store = NAME(store_bundle),
                                                 .transform = NAME(transform),
                                                 .twiddle = NAME(twiddle),
                                                 .unzip_bundle = NAME(unzip_bundle),
                                                 .mirror_bundle = NAME(mirror_bundle),
                                                 .unzip = NAME(unzip),
                                                 .mirror = NAME(mirror),
                                                 .multiply = NAME(multiply)};
