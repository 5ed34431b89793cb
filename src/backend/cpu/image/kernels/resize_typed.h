/* The kernels for one ELEMENT type. An element is converted to WIDENED, and then blended as a REAL,
   with two weights that add up to WHOLE. */

/* Blends two values, or two vectors of them. Equal floats stay as they are, which rounding the two
   products would not ensure. */
#ifndef MIX
#define WEIGH(a, b, second) ((a) * (__typeof__(second))((REAL)WHOLE - (second)) + (b) * (second))
#define IS_FLOAT ((ELEMENT)0.5 != 0)
#define MIX(a, b, second) (IS_FLOAT && (a) == (b) ? (a) : WEIGH(a, b, second))
#define MIX_LANES(a, b, second)                                                              \
  (IS_FLOAT ? (__typeof__(a))((((a) == (b)) & (__typeof__((a) == (b)))(a)) |                 \
                              (~((a) == (b)) & (__typeof__((a) == (b)))WEIGH(a, b, second))) \
            : WEIGH(a, b, second))
#endif

static void NAME(prepare)(st_taps *taps) {
  taps->group = 0, taps->use = ST_ONE_WINDOW;
#if ST_HAS_BYTE_PICKS
  plan_picks(taps, sizeof(ELEMENT), sizeof(REAL));
  if (taps->group) return;
#endif
  count_whole_pixels(taps);
}

#if ST_HAS_BYTE_PICKS
typedef WIDENED NAME(widened) __attribute__((vector_size(ST_PACKET_BYTES)));
typedef REAL NAME(reals) __attribute__((vector_size(ST_PACKET_BYTES)));

ST_INLINE NAME(reals) NAME(blend_picks)(const char *row, const st_picks *picks, st_window_use use) {
  st_raw picked[2];
  for (int shuffle = 0; shuffle < 2; shuffle++) {
    const int64_t *windows = picks->windows[use == ST_ONE_WINDOW ? 0 : shuffle];
    st_raw places, bytes = st_load_halves(row + windows[0], windows[1] - windows[0]);
    memcpy(&places, picks->places[shuffle], sizeof places);
    picked[shuffle] = st_pick_bytes(bytes, places);
    if (!IS_FLOAT && (ELEMENT)-1 < 1) picked[shuffle] = extend_signs(picked[shuffle]);
  }
  if (use == ST_WINDOW_PER_HALF) {
    const st_raw firsts = st_zip_low(picked[0], picked[1], 8);
    picked[1] = st_zip_high(picked[0], picked[1], 8), picked[0] = firsts;
  }
  NAME(reals) sides[2], weight;
  for (int side = 0; side < 2; side++)
    sides[side] = __builtin_convertvector((NAME(widened))picked[side], NAME(reals));
  memcpy(&weight, picks->weights, sizeof weight);
  return MIX_LANES(sides[0], sides[1], weight);
}

ST_INLINE NAME(reals) NAME(blend_both)(const char *upper, const char *lower, REAL second,
                                       const st_picks *picks, st_window_use use) {
  const NAME(reals) above = NAME(blend_picks)(upper, picks, use);
  const NAME(reals) below = NAME(blend_picks)(lower, picks, use);
  return MIX_LANES(above, below, second);
}

ST_INLINE void NAME(across_by_picks)(REAL *to, const char *row, const st_taps *taps,
                                     st_window_use use, bool fills_lanes) {
  const int64_t group = taps->group;
  const REAL *end = to + taps->count;
  for (const st_picks *picks = taps->picks; to < end; to += 2 * group, picks++) {
    const NAME(reals) blend = NAME(blend_picks)(row, picks, use);
    if (fills_lanes)
      memcpy(to, &blend, sizeof blend);
    else
      st_store_halves((char *)to, group * (int64_t)sizeof(REAL), (st_raw)blend);
  }
}

/* Stores two groups of results, each as the whole of what its lanes hold. */
ST_INLINE void NAME(store_groups)(ELEMENT *to, int64_t group, NAME(reals) blend) {
  typedef uint8_t bytes __attribute__((vector_size(ST_PACKET_BYTES)));
  enum { SIZE = sizeof(ELEMENT), STORED = ST_WINDOW_BYTES / sizeof(REAL) * SIZE };
  st_raw results = (st_raw)FINISH_PACKET(blend);
  if (SIZE < sizeof(REAL)) {
    bytes places = {0};
#pragma GCC unroll 32
    for (int i = 0; i < ST_PACKET_BYTES; i++)
      places[i] = (uint8_t)(i % STORED / SIZE * sizeof(REAL) + i % SIZE);
    results = st_pick_bytes(results, (st_raw)places);
  }
  memcpy(to, &results, STORED);
  memcpy(to + group, (const char *)&results + ST_WINDOW_BYTES, STORED);
}

ST_INLINE void NAME(both_ways_by_picks)(ELEMENT *row, const char *upper, const char *lower,
                                        REAL second, const st_taps *taps, st_window_use use) {
  enum { LANES = ST_WINDOW_BYTES / sizeof(REAL), PREFETCH_BYTES = 2 << 10 };
  const int64_t group = taps->group, count = taps->count;
  const bool prefetches = IS_FLOAT && taps->prefetches;
  /* Stores that would pass the end of the row go here. */
  ELEMENT last[4 * LANES];
  int64_t at = 0;
  const st_picks *picks = taps->picks;
  for (; at + group + LANES <= count; at += 2 * group, picks++) {
    if (prefetches) {
      const int64_t ahead = picks->windows[0][0] + PREFETCH_BYTES;
      st_prefetch(upper, ahead), st_prefetch(lower, ahead);
      st_prefetch((char *)(row + at), PREFETCH_BYTES);
    }
    const NAME(reals) blend = NAME(blend_both)(upper, lower, second, picks, use);
    NAME(store_groups)(row + at, group, blend);
  }
  for (int64_t done = 0; at + done < count; done += 2 * group, picks++) {
    const NAME(reals) blend = NAME(blend_both)(upper, lower, second, picks, use);
    NAME(store_groups)(last + done, group, blend);
  }
  memcpy(row + at, last, (size_t)(count - at) * sizeof(ELEMENT));
}

static void NAME(both_ways)(void *row, const char *upper, const char *lower, double weight,
                            const st_taps *taps) {
  const REAL second = (REAL)(weight * WHOLE);
  if (taps->use == ST_ONE_WINDOW)
    NAME(both_ways_by_picks)(row, upper, lower, second, taps, ST_ONE_WINDOW);
  else if (taps->use == ST_WINDOW_PER_SIDE)
    NAME(both_ways_by_picks)(row, upper, lower, second, taps, ST_WINDOW_PER_SIDE);
  else
    NAME(both_ways_by_picks)(row, upper, lower, second, taps, ST_WINDOW_PER_HALF);
}
#endif

static void NAME(across)(void *restrict blends, const void *row, const st_taps *taps) {
  typedef PIXEL_OF(WIDENED) widened;
  typedef PIXEL_OF(REAL) pixel;
  REAL *to = blends;
  const ELEMENT *from = row;
#if ST_HAS_BYTE_PICKS
  if (taps->group) {
    if (taps->group * sizeof(REAL) < ST_WINDOW_BYTES)
      NAME(across_by_picks)(to, row, taps, taps->use, false);
    else if (taps->use == ST_ONE_WINDOW)
      NAME(across_by_picks)(to, row, taps, ST_ONE_WINDOW, true);
    else if (taps->use == ST_WINDOW_PER_SIDE)
      NAME(across_by_picks)(to, row, taps, ST_WINDOW_PER_SIDE, true);
    else
      NAME(across_by_picks)(to, row, taps, ST_WINDOW_PER_HALF, true);
    return;
  }
#endif
  for (int64_t i = 0; i < taps->whole; i += taps->channels) {
    const ELEMENT *a = from + taps->first[i], *b = from + taps->second[i];
    pixel first = __builtin_convertvector((widened){a[0], a[1], a[2], a[3]}, pixel);
    pixel second = __builtin_convertvector((widened){b[0], b[1], b[2], b[3]}, pixel);
    REAL weight = taps->weights.WEIGHTS[i];
    pixel blend = MIX_LANES(first, second, weight);
    memcpy(to + i, &blend, sizeof blend);
  }
  int64_t i = taps->whole;
  for (; i + ST_PIXEL_LANES <= taps->count; i += ST_PIXEL_LANES) {
    const int64_t *a = taps->first + i, *b = taps->second + i;
    widened first = {from[a[0]], from[a[1]], from[a[2]], from[a[3]]};
    widened second = {from[b[0]], from[b[1]], from[b[2]], from[b[3]]};
    pixel weight;
    memcpy(&weight, taps->weights.WEIGHTS + i, sizeof weight);
    pixel left = __builtin_convertvector(first, pixel),
          right = __builtin_convertvector(second, pixel);
    pixel blend = MIX_LANES(left, right, weight);
    memcpy(to + i, &blend, sizeof blend);
  }
  for (; i < taps->count; i++) {
    REAL weight = taps->weights.WEIGHTS[i];
    to[i] = MIX((REAL)from[taps->first[i]], (REAL)from[taps->second[i]], weight);
  }
}

/* Works in pieces of a constant length, which the compiler turns into packets. The last piece steps
   back to end with the row. */
ST_INLINE void NAME(blend_rows)(ELEMENT *restrict row, const REAL *upper, const REAL *lower,
                                REAL second, int64_t count, int64_t piece) {
  for (int64_t next = 0; next < count; next += piece) {
    const int64_t at = st_min(next, count - piece);
#pragma GCC unroll 1
    for (int64_t i = 0; i < piece; i++)
      row[at + i] = (ELEMENT)FINISH(MIX(upper[at + i], lower[at + i], second));
  }
}

static void NAME(between)(void *restrict row, const void *upper, const void *lower, double weight,
                          int64_t count) {
  enum { LONG = 32 / sizeof(ELEMENT), SHORT = LONG / 2 };
  const REAL second = (REAL)(weight * WHOLE);
  if (count >= LONG)
    NAME(blend_rows)(row, upper, lower, second, count, LONG);
  else if (count >= SHORT)
    NAME(blend_rows)(row, upper, lower, second, count, SHORT);
  else
    NAME(blend_rows)(row, upper, lower, second, count, 1);
}

/* Works in pieces, as blend_rows does. `count` makes ST_LEAST_HALVED bytes or more. */
static void NAME(halve)(void *restrict row, const void *upper, const void *lower, double weight,
                        int64_t count) {
  enum { PIECE = ST_LEAST_HALVED / sizeof(ELEMENT) };
  const REAL half = (REAL)(0.5 * WHOLE), second = (REAL)(weight * WHOLE);
  for (int64_t next = 0; next < count; next += PIECE) {
    const int64_t at = st_min(next, count - PIECE);
    const ELEMENT *a = (const ELEMENT *)upper + 2 * at, *b = (const ELEMENT *)lower + 2 * at;
#pragma GCC unroll 1
    for (int64_t i = 0; i < PIECE; i++) {
      const REAL above = MIX((REAL)a[2 * i], (REAL)a[2 * i + 1], half);
      const REAL below = MIX((REAL)b[2 * i], (REAL)b[2 * i + 1], half);
      ((ELEMENT *)row)[at + i] = (ELEMENT)FINISH(MIX(above, below, second));
    }
  }
}

#undef ELEMENT
#undef NAME
