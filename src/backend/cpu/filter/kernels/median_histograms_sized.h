/* The kernels of median_histograms.c for counters of one size. */
#if defined(IS_UNSIGNED) && (BITS == 16 || BITS == 32)
#define COUNTS NAME(counts)
#define PARTS (ST_BINS / LANES)
#define EACH_PART(i) for (int64_t(i) = 0; (i) < PARTS; (i)++)

typedef struct {
  PACKET parts[PARTS];
} COUNTS;

ST_INLINE COUNTS *NAME(plane)(const st_column_histograms *self, int64_t plane) {
  return (COUNTS *)(self->planes + plane * self->plane_bytes);
}

/* Gives a part of the histogram of one value, which lies in `bin`. */
ST_INLINE PACKET NAME(one_value)(int bin, int64_t part) {
  static const _Alignas(ST_CACHE_LINE)
      ELEMENT ramp[2 * ST_BINS] = {[ST_BINS] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  return NAME(load)((const char *)(ramp + ST_BINS - bin + part * LANES));
}

ST_INLINE void NAME(count_value)(const st_column_histograms *self, int64_t column, int value,
                                 ELEMENT times) {
  COUNTS *fine = NAME(plane)(self, value / ST_BINS) + column;
  EACH_PART(i) fine->parts[i] += NAME(one_value)(value % ST_BINS, i) * times;
  COUNTS *coarse = NAME(plane)(self, ST_BINS) + column;
  EACH_PART(i) coarse->parts[i] += NAME(one_value)(value / ST_BINS, i) * times;
}

static void NAME(add_row)(const st_column_histograms *given, const uint8_t *row, int64_t times) {
  const st_column_histograms self = *given;
  for (int64_t x = 0; x < self.columns; x++)
    NAME(count_value)(&self, x, row[x * self.step] ^ self.sign, (ELEMENT)times);
}

static void NAME(replace_row)(const st_column_histograms *given, const uint8_t *old,
                              const uint8_t *row) {
  const st_column_histograms self = *given;
  for (int64_t x = 0; x < self.columns; x++) {
    const int leaving = old[x * self.step] ^ self.sign, entering = row[x * self.step] ^ self.sign;
    NAME(count_value)(&self, x, leaving, (ELEMENT)-1);
    NAME(count_value)(&self, x, entering, 1);
  }
}

/* Gives the histogram of the window at `x`. */
ST_INLINE COUNTS NAME(sum_window)(const st_column_histograms *self, const COUNTS *plane,
                                  int64_t x) {
  const int64_t first = self->first + x, end = first + self->length;
  const ELEMENT before = (ELEMENT)st_max(-first, 0),
                after = (ELEMENT)st_max(end - self->columns, 0);
  COUNTS sum;
  EACH_PART(i)
  sum.parts[i] = plane[0].parts[i] * before + plane[self->columns - 1].parts[i] * after;
  for (int64_t column = first + before; column < end - after; column++)
    EACH_PART(i) sum.parts[i] += plane[column].parts[i];
  return sum;
}

/* Moves the histogram of the window at `x` to the next place. */
ST_INLINE void NAME(advance)(const st_column_histograms *self, COUNTS *counts, const COUNTS *plane,
                             int64_t x) {
  const COUNTS *leaving = plane + st_max(self->first + x, 0);
  const COUNTS *entering = plane + st_min(self->first + x + self->length, self->columns - 1);
  EACH_PART(i) counts->parts[i] += entering->parts[i] - leaving->parts[i];
}

/* Gives the first bin that counts more than `rank`. The last one does. */
ST_INLINE int64_t NAME(find_bin)(COUNTS counts, ELEMENT rank) {
#if ST_PACKET_BYTES == 32 && BITS == 16
  return st_first_set_byte((st_raw)(counts.parts[0] > rank)) / SIZE;
#else
  PACKET below = {0};
  EACH_PART(i) below -= (PACKET)(counts.parts[i] <= rank);
  ELEMENT bin = 0;
  for (int lane = 0; lane < LANES; lane++) bin += below[lane];
  return bin;
#endif
}

/* Only the fine bins of the median's coarse bin keep up with the window. The others wait where they
   were last needed, and then catch up or start afresh, whichever is quicker. */
static void NAME(find_medians)(const st_column_histograms *given, uint8_t *to, int64_t count) {
  const st_column_histograms self = *given;
  COUNTS waiting[ST_BINS], fine = {0};
  int64_t places[ST_BINS], latest = -1;
  for (int bin = 0; bin < ST_BINS; bin++) places[bin] = -self.length;
  ELEMENT totals[1 + ST_BINS] = {0};
  COUNTS coarse = NAME(sum_window)(&self, NAME(plane)(&self, ST_BINS), 0);
  for (int64_t x = 0; x < count; x++) {
    const int64_t bin = NAME(find_bin)(coarse, (ELEMENT)self.rank);
    if (bin != latest) {
      if (latest >= 0) waiting[latest] = fine, places[latest] = x;
      const bool is_far = 2 * (x - places[bin]) > self.length;
      fine = is_far ? NAME(sum_window)(&self, NAME(plane)(&self, bin), x) : waiting[bin];
      for (int64_t place = is_far ? x : places[bin]; place < x; place++)
        NAME(advance)(&self, &fine, NAME(plane)(&self, bin), place);
      latest = bin;
    }
    memcpy(totals + 1, &coarse, sizeof coarse);
    const ELEMENT rank = (ELEMENT)(self.rank - totals[latest]);
    to[x * self.step] = (uint8_t)(latest * ST_BINS + NAME(find_bin)(fine, rank)) ^ self.sign;
    NAME(advance)(&self, &coarse, NAME(plane)(&self, ST_BINS), x);
    NAME(advance)(&self, &fine, NAME(plane)(&self, latest), x);
  }
}

#undef COUNTS
#undef PARTS
#undef EACH_PART
#endif
