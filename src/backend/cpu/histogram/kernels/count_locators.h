/* The kernels that find the slots of one dtype's values, by the rules in
   backend/histogram_job.h. */

#if defined(IS_UNSIGNED) && BITS >= 32
/* This has no branch, and multiplies only 32-bit halves, so that the compiler can vectorise it. */
static void NAME(by_ratio)(const st_binning *binning, const void *values, int64_t count,
                           uint32_t *restrict slots) {
  const st_ratio ratio = binning->ratio;
  const uint32_t high = ratio.fraction_high, low = ratio.fraction_low;
  const uint32_t outside = (uint32_t)binning->bins;
  for (int64_t i = 0; i < count; i++) {
    ELEMENT value = ((const ELEMENT *)values)[i];
    uint32_t x = (uint32_t)value - ratio.offset;
    uint32_t part = (uint32_t)(((uint64_t)x * high + ((uint64_t)x * low >> 32)) >> 32);
    uint32_t bin = x * ratio.whole + part;
    slots[i] = value - (ELEMENT)ratio.lowest <= (ELEMENT)ratio.span ? bin : outside;
  }
}
#endif

#if defined(IS_FLOAT) || BITS == 64
/* All values take each step of a binary search together, so no load waits for the one before. */
static void NAME(by_search)(const st_binning *binning, const void *values, int64_t count,
                            uint32_t *restrict slots) {
  const ELEMENT *value = values, *thresholds = binning->thresholds;
  const uint32_t bins = (uint32_t)binning->bins;
  memset(slots, 0, (size_t)count * sizeof *slots);
  for (uint32_t left = bins; left > 1; left -= left / 2)
    for (int64_t i = 0; i < count; i++)
      slots[i] += left / 2 & -(uint32_t)(thresholds[slots[i] + left / 2] <= value[i]);
  const ELEMENT lowest = thresholds[0], highest = thresholds[bins];
  for (int64_t i = 0; i < count; i++)
    slots[i] = ((value[i] >= lowest) & (value[i] <= highest)) ? slots[i] : bins;
}
#endif

#ifdef IS_FLOAT
typedef int32_t NAME(slots) __attribute__((vector_size(LANES * sizeof(int32_t))));

ST_INLINE PACKET NAME(gather)(const ELEMENT *table, MASK indices) {
  ELEMENT lanes[LANES];
#pragma GCC unroll 8
  for (int lane = 0; lane < LANES; lane++) lanes[lane] = table[indices[lane]];
  return NAME(load)((const char *)lanes);
}

/* Holds a binning's constants as packets. Adding `rounder` to a float rounds it to a whole number,
   which is then in its lowest bits. */
typedef struct {
  const ELEMENT *thresholds;
  PACKET lowest, highest, scale, rounder, length;
  PACKET doubt_from; /* A position this far from the middle of its bin may be in the next one. */
  MASK bins;
} NAME(ruler);

ST_INLINE NAME(ruler) NAME(ruler_of)(const st_binning *binning) {
  const ELEMENT *thresholds = binning->thresholds, epsilon = BITS == 32 ? 0x1p-24 : 0x1p-53;
  return (NAME(ruler)){thresholds,
                       NAME(splat)(thresholds[0]),
                       NAME(splat)(thresholds[binning->bins]),
                       NAME(splat)((ELEMENT)binning->scale),
                       NAME(splat)(BITS == 32 ? 0x1.8p23 : 0x1.8p52),
                       NAME(splat)((ELEMENT)binning->bins),
                       NAME(splat)((ELEMENT)(0.5 - binning->margin) - epsilon),
                       (MASK){0} + (SIGNED_ELEMENT)binning->bins};
}

ST_INLINE PACKET NAME(position_of)(const NAME(ruler) * ruler, PACKET value) {
  return (value - ruler->lowest) * ruler->scale;
}

ST_INLINE void NAME(store_slots)(uint32_t *slots, MASK bins) {
  NAME(slots) narrow = __builtin_convertvector(bins, NAME(slots));
  memcpy(slots, &narrow, sizeof narrow);
}

/* Finds slots exactly, by comparing each value with its nearest threshold. */
ST_INLINE void NAME(place_by_threshold)(const NAME(ruler) * ruler, PACKET value, uint32_t *slots) {
  MASK inside = (value >= ruler->lowest) & (value <= ruler->highest);
  PACKET rounded = NAME(position_of)(ruler, value) + ruler->rounder;
  MASK nearest = (MASK)((WRAPPING)rounded - (WRAPPING)ruler->rounder) & inside;
  MASK is_below = (value < NAME(gather)(ruler->thresholds, nearest)) | (nearest == ruler->bins);
  NAME(store_slots)(slots, ((nearest + is_below) & inside) | (ruler->bins & ~inside));
}

/* Finds slots from positions alone, and returns a mask of the lanes that are too near a threshold
   to be sure. A value that is outside the bins, or is NaN, gives a bin that is too high when it is
   read as unsigned. */
ST_INLINE MASK NAME(place_by_middle)(const NAME(ruler) * ruler, PACKET value, uint32_t *slots) {
  PACKET centred = NAME(position_of)(ruler, value) - (ELEMENT)0.5,
         rounded = centred + ruler->rounder;
  MASK distance = (MASK)(centred - (rounded - ruler->rounder)) & ~(MASK)NAME(splat)(-0.0F);
  WRAPPING bin = (WRAPPING)rounded - (WRAPPING)ruler->rounder, bins = (WRAPPING)ruler->bins;
  NAME(store_slots)(slots, (MASK)NAME(select)(bin < bins, (PACKET)bin, (PACKET)bins));
  return (PACKET)distance >= ruler->doubt_from;
}

ST_INLINE void NAME(place_by_whole_part)(const NAME(ruler) * ruler, PACKET value, uint32_t *slots) {
  MASK inside = (value >= ruler->lowest) & (value <= ruler->highest);
  PACKET position = NAME(position_of)(ruler, value), last = ruler->length - 1;
  position = NAME(select)(inside, NAME(select)(position < last, position, last), ruler->length);
  NAME(slots) bins = __builtin_convertvector(position, NAME(slots));
  memcpy(slots, &bins, sizeof bins);
}

ST_INLINE void NAME(place_step)(const NAME(ruler) * ruler, bool is_exact, const char *values,
                                uint32_t *slots) {
  MASK doubt = {0};
#pragma GCC unroll 4
  for (int64_t at = 0; at < STEP; at += LANES) {
    if (is_exact)
      NAME(place_by_whole_part)(ruler, NAME(load)(values + at * SIZE), slots + at);
    else
      doubt |= NAME(place_by_middle)(ruler, NAME(load)(values + at * SIZE), slots + at);
  }
  if (is_exact || __builtin_expect(!NAME(any)(doubt), 1)) return;
  for (int64_t at = 0; at < STEP; at += LANES)
    NAME(place_by_threshold)(ruler, NAME(load)(values + at * SIZE), slots + at);
}

/* Finds the slots of `count` values. With `tables`, it also tallies them, LAG slots behind. The
   processor then does both at once, since one uses its packet units and the other its stores. */
ST_INLINE void NAME(place)(const st_binning *binning, bool is_exact, const char *values,
                           int64_t count, uint32_t *restrict slots, uint32_t *restrict tables,
                           int64_t pitch) {
  const NAME(ruler) ruler = NAME(ruler_of)(binning);
  int64_t done = 0;
  for (; done + STEP <= count; done += STEP) {
    for (int line = 0; line < STEP * SIZE; line += ST_CACHE_LINE)
      st_prefetch(values + done * SIZE, PREFETCH_BYTES + line);
    NAME(place_step)(&ruler, is_exact, values + done * SIZE, slots + done);
    if (tables && done >= LAG)
      tally(tables, pitch, (const char *)(slots + done - LAG), STEP, sizeof(uint32_t));
  }
  if (done < count) NAME(by_search)(binning, values + done * SIZE, count - done, slots + done);
  int64_t tallied = st_max(done - LAG, 0);
  if (tables) tally_slots(tables, pitch, slots + tallied, count - tallied);
}

static void NAME(by_position)(const st_binning *binning, const void *values, int64_t count,
                              uint32_t *slots) {
  NAME(place)(binning, binning->is_exact, values, count, slots, NULL, 0);
}

__attribute__((nonnull)) static void NAME(tally_by_position)(const st_binning *binning,
                                                             const void *values, int64_t count,
                                                             uint32_t *slots, uint32_t *tables,
                                                             int64_t pitch) {
  if (binning->is_exact)
    NAME(place)(binning, true, values, count, slots, tables, pitch);
  else
    NAME(place)(binning, false, values, count, slots, tables, pitch);
}
#endif
