/* One complex dtype's element-wise kernels. */

ST_INLINE PACKET NAME(sub)(PACKET a, PACKET b) {
  return a - b;
}

ST_INLINE PACKET NAME(div)(PACKET a, PACKET b) {
  MASK is_huge = (MASK)(NAME(magnitudes)(a) > LARGEST_PART / 2) |
                 (MASK)(NAME(magnitudes)(b) > LARGEST_PART / 2);
  PACKET scale = NAME(select)(is_huge | SHUFFLE(is_huge, is_huge, OTHER_PART),
                              NAME(pairs)(0.5F, 0.5F), NAME(pairs)(1, 1));
  a *= scale, b *= scale;
  PACKET re = SHUFFLE(b, b, OWN_REAL_PART), im = SHUFFLE(b, b, OWN_IMAGINARY_PART);
  MASK is_tall = (MASK)(NAME(magnitudes)(re) < NAME(magnitudes)(im));
  PACKET large = NAME(select)(is_tall, im, re), small = NAME(select)(is_tall, -re, im);
  PACKET ratio = NAME(select)((MASK)(small == 0), small, small / large);
  a = NAME(select)(is_tall, NAME(over_i)(a), a);
  return (a + NAME(over_i)(a) * ratio) / (large + small * ratio);
}

ST_INLINE PACKET NAME(neg)(PACKET a, PACKET unused) {
  (void)unused;
  return -a;
}

ST_INLINE PACKET NAME(conj)(PACKET a, PACKET unused) {
  (void)unused;
  return NAME(flip)(a, NAME(pairs)(0, -0.0F));
}

ST_INLINE PACKET NAME(copy)(PACKET a, PACKET unused) {
  (void)unused;
  return a;
}

ST_INLINE void NAME(drive)(st_kernel self, NAME(body) body, int arity, int64_t count, char *out,
                           const void *const *in, unsigned uniform) {
  const char *a = in[0], *b = in[arity - 1];
  const int64_t bytes = (count & -PER_PACKET) * SIZE;
  const bool repeats_a = uniform & 1, repeats_b = uniform >> (arity - 1) & 1;
  const PACKET first_a = NAME(repeat)(a, SIZE), first_b = NAME(repeat)(b, SIZE);
  for (int64_t at = 0; at < bytes; at += BYTES) {
    PACKET left = repeats_a ? first_a : NAME(load)(a + at);
    PACKET right = repeats_b ? first_b : NAME(load)(b + at);
    NAME(store)(out + at, body(left, right));
  }
  if (bytes < count * SIZE)
    st_finish_tail(self, (st_signature){SIZE, {SIZE, arity > 1 ? SIZE : 0}, PER_PACKET}, count, out,
                   in, uniform);
}

DEFINE_KERNEL(add, drive, NAME(add), 2)
DEFINE_KERNEL(sub, drive, NAME(sub), 2)
DEFINE_KERNEL(mul, drive, NAME(mul), 2)
DEFINE_KERNEL(div, drive, NAME(div), 2)
DEFINE_KERNEL(neg, drive, NAME(neg), 1)
DEFINE_KERNEL(conj, drive, NAME(conj), 1)
DEFINE_KERNEL(copy, drive, NAME(copy), 1)

/* A step with one operand is never given a uniform one. */
ST_INLINE void NAME(take_part)(int part, int64_t count, char *out, const char *in) {
  int64_t i = 0;
  for (; i + LANES <= count; i += LANES) {
    PACKET low = NAME(load)(in + i * SIZE), high = NAME(load)(in + i * SIZE + BYTES);
    PACKET parts = part ? SHUFFLE(low, high, ODD_LANES) : SHUFFLE(low, high, EVEN_LANES);
    NAME(store)(out + i * SIZE / 2, parts);
  }
#pragma GCC unroll 1
  for (; i < count; i++) memcpy(out + i * SIZE / 2, in + i * SIZE + part * SIZE / 2, SIZE / 2);
}

static void NAME(real_kernel)(int64_t count, void *out, const void *const *in, unsigned uniform) {
  (void)uniform;
  NAME(take_part)(0, count, out, in[0]);
}

static void NAME(imag_kernel)(int64_t count, void *out, const void *const *in, unsigned uniform) {
  (void)uniform;
  NAME(take_part)(1, count, out, in[0]);
}

/* Stores the moduli of a group of packets, with the bits that hypot gives, and returns true. It
   gives up if a sum of squares is 0, NaN, or near either end of the range. */
ST_INLINE bool NAME(attempt_moduli)(char *out, const char *in) {
#if ST_HAS_FMA
  const PART limit = SIZE == sizeof(st_complex64) ? (PART)0x1p90 : (PART)0x1p900;
  const PART_BITS least = ((MASK)NAME(pairs)(1 / limit, 0))[0],
                  most = ((MASK)NAME(pairs)(limit, 0))[0];
  PACKET roots[MODULUS_GROUP];
  MASK is_rare = {0};
#pragma GCC unroll 4
  for (int i = 0; i < MODULUS_GROUP; i++, in += 2 * BYTES) {
    const PACKET low = NAME(load)(in), high = NAME(load)(in + BYTES);
    const PACKET re = SHUFFLE(low, high, EVEN_LANES), im = SHUFFLE(low, high, ODD_LANES);
    const PACKET a = re * re, b = im * im, sum = a + b, b_share = sum - a;
    const PACKET lost = ((a - (sum - b_share)) + (b - b_share)) +
                        (NAME(st_fma)(re, re, -a) + NAME(st_fma)(im, im, -b));
    roots[i] = NAME(st_sqrt)(sum + lost);
    /* The sign bit is set for a lane outside the limits. */
    const MASK bits = (MASK)NAME(magnitudes)(sum);
    is_rare |= (bits - (least + 1)) | ((most - 1) - bits);
  }
  if (st_any((st_raw)(is_rare < 0))) return false;
#pragma GCC unroll 4
  for (int i = 0; i < MODULUS_GROUP; i++) NAME(store)(out + i * BYTES, roots[i]);
  return true;
#else
  (void)out, (void)in;
  return false;
#endif
}

static void NAME(modulus_kernel)(int64_t count, void *out, const void *const *in,
                                 unsigned uniform) {
  enum { FEW = 256, GROUP = MODULUS_GROUP * LANES };
  (void)uniform;
  const st_dtype part = SIZE == sizeof(st_complex64) ? ST_FLOAT32 : ST_FLOAT64;
  const char *from = in[0];
  char *to = out;
  for (int64_t i = 0; i < count; i += FEW) {
    while (i + GROUP <= count && NAME(attempt_moduli)(to + i * SIZE / 2, from + i * SIZE))
      i += GROUP;
    if (i == count) return;
    /* Rare lanes come in crowds, so the next few groups go to hypot too. */
    _Alignas(ST_CACHE_LINE) char re[FEW * SIZE / 2], im[FEW * SIZE / 2];
    const int64_t few = st_min(FEW, count - i);
    NAME(take_part)(0, few, re, from + i * SIZE);
    NAME(take_part)(1, few, im, from + i * SIZE);
    ST_ARCH_NAME(st_math).of[part]->operations[ST_OP_HYPOT](few, to + i * SIZE / 2,
                                                            (const void *[]){re, im, NULL}, 0);
  }
}

static void NAME(complex_kernel)(int64_t count, void *out, const void *const *in,
                                 unsigned uniform) {
  const int64_t half = SIZE / 2;
  const char *re = in[0], *im = in[1];
  const PACKET first_re = NAME(repeat)(re, half), first_im = NAME(repeat)(im, half);
  char *to = out;
  int64_t i = 0;
  for (; i + LANES <= count; i += LANES) {
    PACKET a = uniform & 1 ? first_re : NAME(load)(re + i * half);
    PACKET b = uniform & 2 ? first_im : NAME(load)(im + i * half);
    NAME(store)(to + i * SIZE, SHUFFLE(a, b, ZIPPED_LOW));
    NAME(store)(to + i * SIZE + BYTES, SHUFFLE(a, b, ZIPPED_HIGH));
  }
  for (; i < count; i++) {
    memcpy(to + i * SIZE, re + (uniform & 1 ? 0 : i * half), (size_t)half);
    memcpy(to + i * SIZE + half, im + (uniform & 2 ? 0 : i * half), (size_t)half);
  }
}

static void NAME(stream_kernel)(int64_t count, void *out, const void *const *in, unsigned uniform) {
  (void)uniform;
  st_stream_bytes(out, in[0], count * SIZE);
}

static const st_math_kernels NAME(kernels) = {
    .operations = {[ST_OP_ADD] = NAME(add_kernel),
                   [ST_OP_SUB] = NAME(sub_kernel),
                   [ST_OP_MUL] = NAME(mul_kernel),
                   [ST_OP_DIV] = NAME(div_kernel),
                   [ST_OP_NEG] = NAME(neg_kernel),
                   [ST_OP_CONJ] = NAME(conj_kernel),
                   [ST_OP_REAL] = NAME(real_kernel),
                   [ST_OP_IMAG] = NAME(imag_kernel),
                   [ST_OP_MODULUS] = NAME(modulus_kernel),
                   [ST_OP_COMPLEX] = NAME(complex_kernel)},
    .copy = NAME(copy_kernel),
    .stream = NAME(stream_kernel)};
