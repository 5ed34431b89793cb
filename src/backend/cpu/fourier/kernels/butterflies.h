/* The transform of a bundle, for one dtype. */

/* Gives the elements of one butterfly, times their twiddles. The first of a span has none. */
ST_INLINE void NAME(fetch)(SPLIT *x, const SPLIT *from, int64_t span, int radix,
                           const ELEMENT *twiddles, bool is_first) {
  UNROLLED for (int q = 0; q < radix; q++) x[q] = from[q * span];
  if (is_first) return;
  UNROLLED for (int q = 1; q < radix; q++) x[q] = NAME(times)(x[q], NAME(spread)(twiddles[q - 1]));
}

/* Transforms x[0], x[step], x[2 * step] and x[3 * step]. */
ST_INLINE void NAME(four)(const SPLIT *x, int64_t step, SPLIT *to, int64_t span) {
  SPLIT even_sum = NAME(plus)(x[0], x[2 * step]), even_gap = NAME(minus)(x[0], x[2 * step]);
  SPLIT odd_sum = NAME(plus)(x[step], x[3 * step]);
  SPLIT odd_gap = NAME(turned)(NAME(minus)(x[step], x[3 * step]));
  to[0] = NAME(plus)(even_sum, odd_sum);
  to[span] = NAME(plus)(even_gap, odd_gap);
  to[2 * span] = NAME(minus)(even_sum, odd_sum);
  to[3 * span] = NAME(minus)(even_gap, odd_gap);
}

ST_INLINE void NAME(eight)(const SPLIT *x, SPLIT *to, int64_t span) {
  const PART root_of_half = (PART)0.70710678118654752440;
  SPLIT even[4], odd[4];
  NAME(four)(x, 2, even, 1);
  NAME(four)(x + 1, 2, odd, 1);
  SPLIT first = NAME(plus)(odd[1], NAME(turned)(odd[1])), second = NAME(turned)(odd[2]);
  SPLIT third = NAME(minus)(NAME(turned)(odd[3]), odd[3]);
  to[0] = NAME(plus)(even[0], odd[0]);
  to[4 * span] = NAME(minus)(even[0], odd[0]);
  to[span] = NAME(scale_add)(first, root_of_half, even[1]);
  to[5 * span] = NAME(scale_add)(first, -root_of_half, even[1]);
  to[2 * span] = NAME(plus)(even[2], second);
  to[6 * span] = NAME(minus)(even[2], second);
  to[3 * span] = NAME(scale_add)(third, root_of_half, even[3]);
  to[7 * span] = NAME(scale_add)(third, -root_of_half, even[3]);
}

/* Results k and radix - k share their sums of cosines and of sines. This overwrites `x`. */
ST_INLINE void NAME(odd)(SPLIT *x, int radix, const ELEMENT *roots, SPLIT *to, int64_t span) {
  SPLIT total = x[0];
  for (int q = 1; q <= radix / 2; q++) {
    SPLIT sum = NAME(plus)(x[q], x[radix - q]);
    x[radix - q] = NAME(minus)(x[q], x[radix - q]);
    x[q] = sum;
    total = NAME(plus)(total, sum);
  }
  to[0] = total;
  for (int k = 1; k <= radix / 2; k++) {
    SPLIT cosines = NAME(scale_add)(x[1], roots[k].re, x[0]);
    SPLIT sines = {x[radix - 1].re * roots[k].im, x[radix - 1].im * roots[k].im};
    for (int q = 2, turn = k; q <= radix / 2; q++) {
      turn += turn + k < radix ? k : k - radix;
      cosines = NAME(scale_add)(x[q], roots[turn].re, cosines);
      sines = NAME(scale_add)(x[radix - q], roots[turn].im, sines);
    }
    to[k * span] = NAME(minus)(cosines, NAME(turned)(sines));
    to[(radix - k) * span] = NAME(plus)(cosines, NAME(turned)(sines));
  }
}

/* The radix is a constant, so the elements stay in registers. */
ST_INLINE void NAME(small_pass)(SPLIT *bundle, int64_t length, const st_fourier_pass *pass,
                                int radix) {
  const int64_t span = pass->span;
  const ELEMENT *twiddles = pass->twiddles;
  ELEMENT roots[8];
  if (radix % 2) memcpy(roots, pass->roots, (size_t)(radix * SIZE));
  for (SPLIT *group = bundle; group < bundle + length; group += radix * span)
    for (int64_t k = 0; k < span; k++) {
      SPLIT x[8], *at = group + k;
      NAME(fetch)(x, at, span, radix, twiddles + k * (radix - 1), k == 0);
      if (radix == 2)
        at[0] = NAME(plus)(x[0], x[1]), at[span] = NAME(minus)(x[0], x[1]);
      else if (radix == 4)
        NAME(four)(x, 1, at, span);
      else if (radix == 8)
        NAME(eight)(x, at, span);
      else
        NAME(odd)(x, radix, roots, at, span);
    }
}

ST_OUT_OF_LINE void NAME(large_pass)(SPLIT *bundle, int64_t length, const st_fourier_pass *pass) {
  const int64_t span = pass->span;
  const int radix = pass->radix;
  if (radix < 11) __builtin_unreachable();
  for (SPLIT *group = bundle; group < bundle + length; group += radix * span)
    for (int64_t k = 0; k < span; k++) {
      const ELEMENT *twiddles = (const ELEMENT *)pass->twiddles + k * (radix - 1);
      SPLIT x[ST_LARGEST_RADIX], *at = group + k;
      for (int q = 0; q < radix; q++)
        x[q] = k && q ? NAME(times)(at[q * span], NAME(spread)(twiddles[q - 1])) : at[q * span];
      NAME(odd)(x, radix, pass->roots, at, span);
    }
}

ST_OUT_OF_LINE void NAME(run_pass)(SPLIT *bundle, int64_t length, const st_fourier_pass *pass) {
  switch (pass->radix) {
  case 2: NAME(small_pass)(bundle, length, pass, 2); break;
  case 3: NAME(small_pass)(bundle, length, pass, 3); break;
  case 4: NAME(small_pass)(bundle, length, pass, 4); break;
  case 5: NAME(small_pass)(bundle, length, pass, 5); break;
  case 7: NAME(small_pass)(bundle, length, pass, 7); break;
  case 8: NAME(small_pass)(bundle, length, pass, 8); break;
  default: NAME(large_pass)(bundle, length, pass);
  }
}

/* Runs the passes up to `last`. It finishes each part that fits in the nearest cache before it
   starts on the next. */
ST_OUT_OF_LINE void NAME(run_passes)(SPLIT *bundle, const st_fourier_pass *passes, int last) {
  enum { CACHED_BYTES = 32 << 10 };
  int64_t span = passes[last].span, length = span * passes[last].radix;
  bool is_cached = last == 0 || length * (int64_t)sizeof(SPLIT) <= CACHED_BYTES;
  for (int64_t at = 0; at < length && !is_cached; at += span)
    NAME(run_passes)(bundle + at, passes, last - 1);
  for (int i = is_cached ? 0 : last; i <= last; i++) NAME(run_pass)(bundle, length, &passes[i]);
}

static void NAME(transform)(void *bundle, const st_fourier_passes *passes) {
  if (passes->count > 0) NAME(run_passes)(bundle, passes->passes, passes->count - 1);
}
