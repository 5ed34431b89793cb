/* One pass of Stockham's Fourier transform, whose radix is as large as local memory allows. A
   work-group loads some butterflies of that radix, transforms them there by passes of small
   radices, and stores them. A short line is one butterfly, and so takes one launch.

   The program sees REAL and COMPLEX. It transforms forward only: exchanging the parts before and
   after gives the inverse. src/backend/opencl/fourier/fourier.c explains the two structs. */
#pragma OPENCL FP_CONTRACT ON

typedef struct {
  long offset, inner, outer_stride, inner_stride, step, length, factors, real_length;
  int is_real, is_by_element, swaps_first, swaps_last;
} side;

typedef struct {
  long first_line, lines, per_line, span, twiddle_step, roots, fine_roots, coarse_roots, reciprocal;
  ulong radices;
  int radix, group_bits, fine_bits, is_by_line;
} pass;

static inline COMPLEX times(COMPLEX a, COMPLEX b) {
  return (COMPLEX)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* Returns -i a. */
static inline COMPLEX turned(COMPLEX a) {
  return (COMPLEX)(a.y, -a.x);
}

/* Transforms x[0], x[step], x[2 * step] and x[3 * step] in place. */
static inline void four(COMPLEX *x, int step) {
  COMPLEX even_sum = x[0] + x[2 * step], even_gap = x[0] - x[2 * step];
  COMPLEX odd_sum = x[step] + x[3 * step], odd_gap = turned(x[step] - x[3 * step]);
  x[0] = even_sum + odd_sum;
  x[step] = even_gap + odd_gap;
  x[2 * step] = even_sum - odd_sum;
  x[3 * step] = even_gap - odd_gap;
}

/* `roots` has those of the order `radix` at multiples of `step`. */
static inline void butterfly(COMPLEX *x, COMPLEX *y, int radix, global const COMPLEX *roots,
                             int step) {
  if (radix == 2) {
    y[0] = x[0] + x[1];
    y[1] = x[0] - x[1];
  } else if (radix == 4) {
    four(x, 1);
    EACH(q, 4) y[q] = x[q];
  } else if (radix == 8) {
    REAL root_of_half = roots[step].x;
    four(x, 2);
    four(x + 1, 2);
    x[3] = (x[3] + turned(x[3])) * root_of_half;
    x[5] = turned(x[5]);
    x[7] = (turned(x[7]) - x[7]) * root_of_half;
    EACH(q, 4) y[q] = x[2 * q] + x[2 * q + 1], y[q + 4] = x[2 * q] - x[2 * q + 1];
  } else {
    y[0] = x[0];
    EACH(k, 3)
      if (k < radix / 2) {
        COMPLEX cosines = x[0], sines = 0;
        EACH(q, 3)
          if (q < radix / 2) {
            COMPLEX root = roots[(k + 1) * (q + 1) % radix * step];
            cosines += (x[q + 1] + x[radix - 1 - q]) * root.x;
            sines += (x[q + 1] - x[radix - 1 - q]) * root.y;
          }
        y[0] += x[k + 1] + x[radix - 1 - k];
        y[k + 1] = cosines - turned(sines);
        y[radix - 1 - k] = cosines + turned(sines);
      }
  }
}

/* Element q of a group's line b is at q * pitch + b in local memory. */
typedef struct {
  int length, bits, pitch, span;
} tile;

/* The radix is a constant, so the elements stay in registers. */
static inline void small_pass(local const COMPLEX *from, local COMPLEX *to,
                              global const COMPLEX *roots, tile t, int radix) {
  int count = t.length / radix, step = count / t.span;
  for (int e = get_local_id(0); e < count << t.bits; e += get_local_size(0)) {
    int b = e & ((1 << t.bits) - 1), j = e >> t.bits, k = (uint)j % (uint)t.span;
    COMPLEX x[8], y[8];
    EACH(q, 8)
      if (q < radix) {
        x[q] = from[(j + q * count) * t.pitch + b];
        if (q > 0 && t.span > 1) x[q] = times(x[q], roots[q * k * step]);
      }
    butterfly(x, y, radix, roots, count);
    EACH(q, 8)
      if (q < radix) to[((j - k) * radix + k + q * t.span) * t.pitch + b] = y[q];
  }
}

/* Each result is a sum of its own, in which a twiddle and a root make one root. It is added in
   runs, which keeps the error low. */
static inline void large_pass(local const COMPLEX *from, local COMPLEX *to,
                              global const COMPLEX *roots, tile t, int radix) {
  enum { RUN = 12 };
  int count = t.length / radix, order = t.span * radix;
  for (int e = get_local_id(0); e < t.length << t.bits; e += get_local_size(0)) {
    int b = e & ((1 << t.bits) - 1), place = e >> t.bits;
    int j = place / order * t.span + place % t.span, step = place % order * (count / t.span);
    COMPLEX total = 0;
    for (int q = 0, turn = 0; q < radix;) {
      COMPLEX sum = 0;
      for (int end = min(q + RUN, radix); q < end; q++) {
        sum += times(from[(j + q * count) * t.pitch + b], roots[turn]);
        turn += turn + step < t.length ? step : step - t.length;
      }
      total += sum;
    }
    to[place * t.pitch + b] = total;
  }
}

static inline long start_of(side s, long line) {
  return s.offset + line / s.inner * s.outer_stride + line % s.inner * s.inner_stride;
}

static inline COMPLEX adjust(side s, global const COMPLEX *tables, long i, COMPLEX z) {
  if (s.swaps_first) z = z.yx;
  if (s.factors >= 0) z = times(z, tables[s.factors + i]);
  return s.swaps_last ? z.yx : z;
}

/* With a real length, the source is the first half of a Hermitian line. */
static inline COMPLEX load(global const REAL *from, side s, global const COMPLEX *tables,
                           long start, long i) {
  bool is_mirrored = s.real_length > 0 && 2 * i > s.real_length;
  long place = is_mirrored ? s.real_length - i : i;
  if (place >= s.length || (is_mirrored && place <= 0)) return 0;
  long at = start + place * s.step;
  COMPLEX z = s.is_real ? (COMPLEX)(from[at], 0) : ((global const COMPLEX *)from)[at];
  if (is_mirrored) z.y = -z.y;
  if (s.real_length > 0 && (i == 0 || 2 * i == s.real_length)) z.y = 0;
  return adjust(s, tables, i, z);
}

static inline void store(global REAL *to, side s, global const COMPLEX *tables, long start, long i,
                         COMPLEX z) {
  if (i >= s.length) return;
  z = adjust(s, tables, i, z);
  if (s.real_length > 0 && (i == 0 || 2 * i == s.real_length)) z.y = 0;
  if (s.is_real)
    to[start + i * s.step] = z.x;
  else
    ((global COMPLEX *)to)[start + i * s.step] = z;
}

/* Gives the line and the element of a tile's entry e, in the order that suits a side. */
static inline int2 entry_of(side s, pass p, int e) {
  if (!s.is_by_element) return (int2)(e & ((1 << p.group_bits) - 1), e >> p.group_bits);
  int b = divide_by(e, p.reciprocal);
  return (int2)(b, e - b * p.radix);
}

/* `places` holds, for each butterfly of the group: where its line starts in the source and in the
   target, its number within the line, and its place within a span. */
kernel void fourier_pass(long first_group, global REAL *target, global const REAL *source,
                         global const COMPLEX *tables, side to, side from, pass p, REAL scale,
                         local long4 *places, local COMPLEX *held, local COMPLEX *spare) {
  int item = get_local_id(0), items = get_local_size(0), size = 1 << p.group_bits;
  long first = GROUP_NUMBER << p.group_bits;
  int present = min((long)size, p.lines * p.per_line - first);
  tile t = {p.radix, p.group_bits, size | 1, 1};
  for (int b = item; b < present; b += items) {
    long fastest = p.is_by_line ? p.lines : p.per_line;
    long high = (first + b) / fastest, low = first + b - high * fastest;
    long line = p.first_line + (p.is_by_line ? low : high), j = p.is_by_line ? high : low;
    places[b] = (long4)(start_of(from, line), start_of(to, line), j, j % p.span);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int e = item; e < p.radix << p.group_bits; e += items) {
    int2 at = entry_of(from, p, e);
    COMPLEX z = 0;
    if (at.x < present) {
      long4 place = places[at.x];
      long turn = place.w * at.y * p.twiddle_step;
      z = load(source, from, tables, place.x, place.z + at.y * p.per_line);
      if (turn > 0)
        z = times(z, times(tables[p.coarse_roots + (turn >> p.fine_bits)],
                           tables[p.fine_roots + (turn & ((1L << p.fine_bits) - 1))]));
    }
    held[at.y * t.pitch + at.x] = z;
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  global const COMPLEX *roots = tables + p.roots;
  for (ulong radices = p.radices; radices != 0; radices >>= 8) {
    int radix = radices & 255;
    switch (radix) {
    case 2: small_pass(held, spare, roots, t, 2); break;
    case 3: small_pass(held, spare, roots, t, 3); break;
    case 4: small_pass(held, spare, roots, t, 4); break;
    case 5: small_pass(held, spare, roots, t, 5); break;
    case 7: small_pass(held, spare, roots, t, 7); break;
    case 8: small_pass(held, spare, roots, t, 8); break;
    default: large_pass(held, spare, roots, t, radix);
    }
    local COMPLEX *latest = spare;
    spare = held;
    held = latest;
    t.span *= radix;
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  for (int e = item; e < p.radix << p.group_bits; e += items) {
    int2 at = entry_of(to, p, e);
    if (at.x >= present) continue;
    long4 place = places[at.x];
    store(target, to, tables, place.y, (place.z - place.w) * p.radix + place.w + at.y * p.span,
          held[at.y * t.pitch + at.x] * scale);
  }
}
