/* The exact sums of one narrow dtype. Elements are added in lanes of twice their width, so a packet
   holds far more of them than it would of the 64-bit totals. This follows fold_kernels.h. */

#if BITS == 8
#define WIDE_BITS 16
#elif BITS == 16
#define WIDE_BITS 32
#else
#define WIDE_BITS 64
#endif

#ifdef IS_SIGNED
typedef ST_PASTE(ST_PASTE(int, WIDE_BITS), _t) NAME(wide_element);
/* Flipping the sign bit adds this to an element, and leaves an unsigned number. */
#define BIAS ((UNSIGNED_ELEMENT)1 << (BITS - 1))
#else
typedef ST_PASTE(ST_PASTE(uint, WIDE_BITS), _t) NAME(wide_element);
#define BIAS 0
#endif

#define WIDE NAME(wide)
#define WIDE_LANES ((LANES + 1) / 2)
typedef ST_PASTE(ST_PASTE(uint, WIDE_BITS), _t) WIDE
    __attribute__((vector_size(WIDE_LANES * 2 * SIZE)));

ST_INLINE NAME(wide_element) NAME(widen_one)(const char *from) {
  ELEMENT element;
  memcpy(&element, from, sizeof element);
#ifdef IS_BOOL
  return element != 0;
#else
  return element;
#endif
}

ST_INLINE WIDE NAME(load_wide)(const char *from) {
#if !ST_PACKET_BYTES
  return (WIDE){NAME(widen_one)(from)};
#elif defined(IS_BOOL)
  return (WIDE)((WIDE)st_load_widened(from, SIZE) != 0) & 1;
#else
  return ((WIDE)st_load_widened(from, SIZE) ^ BIAS) - BIAS;
#endif
}

#if ST_PACKET_BYTES
typedef uint32_t NAME(words) __attribute__((vector_size(BYTES)));
typedef uint64_t NAME(longs) __attribute__((vector_size(BYTES)));

/* Adds neighbouring lanes until they are 64 bits wide. */
ST_INLINE NAME(longs) NAME(add_neighbours)(WIDE lanes) {
  NAME(words) words = (NAME(words))lanes;
  if (BITS == 8) words = (words & UINT16_MAX) + (words >> 16);
  NAME(longs) longs = (NAME(longs))words;
  return BITS == 32 ? longs : (longs & UINT32_MAX) + (longs >> 32);
}

/* A packet is read as wide lanes that each hold two elements. `both` sums those lanes as they are,
   and `high` their upper elements, from which the sum of the lower ones follows. Where one
   instruction sums bytes, `both` takes those sums and `high` stays 0. */
ST_INLINE void NAME(add_pairs)(PACKET packet, WIDE *both, WIDE *high) {
  WIDE pairs = (WIDE)((WRAPPING)packet ^ BIAS);
#if BITS == 8 && defined(st_sum_bytes)
  (void)high;
  *both += (WIDE)st_sum_bytes((st_raw)pairs);
#else
  *both += pairs;
  *high += pairs >> BITS;
#endif
}

ST_INLINE int64_t NAME(sum_row)(const char *data, int64_t columns) {
  /* A wide lane can hold the sum of 256 elements. It takes two or eight from each packet, and the
     first batch has up to four packets more. */
#if BITS == 8 && defined(st_sum_bytes)
  enum { BATCH_BYTES = (32 / RUNS - 1) * BYTES };
#else
  enum { BATCH_BYTES = (128 / RUNS - 1) * BYTES };
#endif
  const int64_t rest = columns % LANES, quarter = columns / (RUNS * LANES) * BYTES;
  NAME(longs) sums = {0};
  WIDE both = {0}, high = {0};
  if (rest) NAME(add_pairs)
  (NAME(read_rest)((place){.x.data = data}, columns, rest, (PACKET){0}), &both, &high);
#pragma GCC unroll 1
  for (int64_t at = RUNS * quarter; at < (columns - rest) * SIZE; at += BYTES)
    NAME(add_pairs)(NAME(load)(data + at), &both, &high);
  int64_t at = 0;
  do {
    for (const int64_t end = st_min(at + BATCH_BYTES, quarter); at < end; at += BYTES)
      EACH_RUN NAME(add_pairs)(NAME(load)(data + at + run * quarter), &both, &high);
    sums += NAME(add_neighbours)(both - (high << BITS) + high);
    both = high = (WIDE){0};
  } while (at < quarter);
  uint64_t total = 0;
  for (size_t lane = 0; lane < BYTES / sizeof total; lane++) total += sums[lane];
  return (int64_t)(total - (uint64_t)st_round_up(columns, LANES) * BIAS);
}
#else
ST_INLINE int64_t NAME(sum_row)(const char *data, int64_t columns) {
  int64_t total = 0;
  for (int64_t i = 0; i < columns; i++) total += (int64_t)NAME(widen_one)(data + i * SIZE);
  return total;
}
#endif

static void NAME(widening_across)(const st_rows *rows, void *totals, const void *identity) {
  (void)identity;
  for (int64_t row = 0; row < rows->rows; row++)
    ((int64_t *)totals)[row] = NAME(sum_row)(rows->data + row * rows->pitch, rows->columns);
}

static void NAME(widening_windows)(const st_windows *given, void *totals, const void *identity) {
  (void)identity;
  const st_windows each = *given;
  const int64_t columns = each.rows.columns, last = columns - WIDE_LANES;
  for (int64_t row = 0; row < each.rows.rows; row++) {
    const char *data = each.rows.data + row * each.rows.pitch;
    NAME(wide_element) *to = (NAME(wide_element) *)totals + row * columns;
    for (int64_t i = 0; last < 0 && i < columns; i++) {
      to[i] = 0;
      for (int k = 0; k < each.count; k++)
        to[i] = (NAME(wide_element))(to[i] + NAME(widen_one)(data + each.offsets[k] + i * SIZE));
    }
    for (int64_t first = 0; last >= 0 && first < columns; first += RUNS * WIDE_LANES) {
      int64_t at[RUNS];
      WIDE sums[RUNS];
      EACH_RUN at[run] = st_min(first + run * WIDE_LANES, last), sums[run] = (WIDE){0};
      for (int k = 0; k < each.count; k++)
        EACH_RUN sums[run] += NAME(load_wide)(data + each.offsets[k] + at[run] * SIZE);
      EACH_RUN memcpy(to + at[run], &sums[run], sizeof sums[run]);
    }
  }
}

/* A band of rows is one row of windows. Narrower elements take more rows at once, since their sums
   cost more to bring to 64 bits. */
static void NAME(widening_down)(const st_rows *rows, void *totals) {
  enum { BAND = 32 / SIZE, STRIP = 1024 };
  int64_t offsets[BAND];
  NAME(wide_element) sums[STRIP];
  for (int row = 0; row < st_min(BAND, rows->rows); row++) offsets[row] = row * rows->pitch;
  for (int64_t row = 0; row < rows->rows; row += BAND) {
    for (int64_t first = 0; first < rows->columns; first += STRIP) {
      st_rows strip = {rows->data + row * rows->pitch + first * SIZE, 1,
                       st_min(STRIP, rows->columns - first), 0};
      st_windows band = {strip, offsets, (int)st_min(BAND, rows->rows - row)};
      NAME(widening_windows)(&band, sums, NULL);
      for (int64_t i = 0; i < strip.columns; i++)
        ((int64_t *)totals)[first + i] += (int64_t)sums[i];
    }
  }
}

static const st_fold_kernels NAME(widening_sums) = LIST_FOLD(widening);

#undef WIDE_BITS
#undef BIAS
#undef WIDE
#undef WIDE_LANES
