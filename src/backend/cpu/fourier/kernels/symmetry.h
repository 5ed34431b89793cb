/* The steps that use the symmetry of a real line's transform, for one dtype.

   Unzipping takes elements k and half - k together. With a as one and b as the conjugate of the
   other, they become s + t and the conjugate of s - t, where s = a + b and t = (a - b) twiddle. The
   inverse differs only in which element is a. */
#ifndef REVERSED
#define REVERSED(i) ((LANES - 1 - (i)) ^ 1)
#endif

static void NAME(unzip_bundle)(void *bundle, const st_fourier_unzip *unzip, const int32_t *places) {
  SPLIT *x = bundle;
  const ELEMENT *twiddles = unzip->twiddles;
  const int64_t half = unzip->half;
  PACKET first = x[0].re, second = places ? x[half].re : x[0].im;
  PACKET sum = first + second, gap = first - second;
  x[0] = places ? (SPLIT){sum, gap} : (SPLIT){sum + sum, {0}};
  x[half] = (SPLIT){gap + gap, {0}};
  for (int64_t k = 1; k <= half / 2; k++) {
    SPLIT *low = x + (places ? places[k] : k), *high = x + (places ? places[half - k] : half - k);
    SPLIT a = places ? *high : *low, b = places ? *low : *high;
    b.im = -b.im;
    SPLIT s = NAME(plus)(a, b), t = NAME(times)(NAME(minus)(a, b), NAME(spread)(twiddles[k]));
    *high = (SPLIT){s.re - t.re, t.im - s.im};
    *low = NAME(plus)(s, t);
  }
}

static void NAME(mirror_bundle)(void *bundle, int64_t length, const int32_t *places) {
  SPLIT *x = bundle;
  *(places ? &x[0].re : &x[0].im) = (PACKET){0};
  for (int64_t k = 1; 2 * k < length; k++)
    if (places)
      x[places[length - k]] = (SPLIT){-x[places[k]].re, x[places[k]].im};
    else
      x[length - k] = (SPLIT){x[k].re, -x[k].im};
}

/* Both packets have their elements in the order of k. */
ST_INLINE void NAME(unzip_packets)(PACKET *low, PACKET *high, PACKET twiddles, bool is_inverse) {
  const PACKET signs = NAME(pairs)(0, -0.0F);
  PACKET a = is_inverse ? *high : *low, b = NAME(flip)(is_inverse ? *low : *high, signs);
  PACKET s = a + b, t = NAME(mul)(a - b, twiddles);
  *low = s + t;
  *high = NAME(flip)(s, signs) - NAME(flip)(t, signs);
}

static void NAME(unzip)(char *to, const char *from, const st_fourier_unzip *unzip, bool is_inverse,
                        int64_t first, int64_t end) {
  const char *twiddles = unzip->twiddles;
  const int64_t last = unzip->half * SIZE;
  int64_t at = first * SIZE;
  if (first == 0) {
    PART a = *(const PART *)from, b = *(const PART *)(from + (is_inverse ? last : PART_SIZE));
    *(ELEMENT *)to = is_inverse ? (ELEMENT){a + b, a - b} : (ELEMENT){2 * (a + b), 0};
    if (!is_inverse) *(ELEMENT *)(to + last) = (ELEMENT){2 * (a - b), 0};
    at += SIZE;
  }
  for (; at + BYTES <= end * SIZE; at += BYTES) {
    int64_t opposite = last - at + SIZE - BYTES;
    PACKET low = NAME(load)(from + at), high = NAME(load)(from + opposite);
    high = SHUFFLE(high, high, REVERSED);
    NAME(unzip_packets)(&low, &high, NAME(load)(twiddles + at), is_inverse);
    NAME(store)(to + opposite, SHUFFLE(high, high, REVERSED));
    NAME(store)(to + at, low);
  }
  for (; at < end * SIZE; at += SIZE) {
    PACKET low = NAME(repeat)(from + at, SIZE), high = NAME(repeat)(from + last - at, SIZE);
    NAME(unzip_packets)(&low, &high, NAME(repeat)(twiddles + at, SIZE), is_inverse);
    memcpy(to + last - at, &high, SIZE);
    memcpy(to + at, &low, SIZE);
  }
}

static void NAME(mirror)(char *line, int64_t length, int64_t first, int64_t end) {
  ELEMENT *x = (ELEMENT *)line;
  int64_t k = first;
  if (k == 0) x[k++].im = 0;
  for (; k + PER_PACKET <= end; k += PER_PACKET) {
    PACKET conjugates = NAME(flip)(NAME(load)(line + k * SIZE), NAME(pairs)(0, -0.0F));
    NAME(store)(line + (length - k + 1) * SIZE - BYTES, SHUFFLE(conjugates, conjugates, REVERSED));
  }
  for (; k < end; k++) x[length - k] = (ELEMENT){x[k].re, -x[k].im};
}
