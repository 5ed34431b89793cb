/* The locators of one dtype. core/census.h has the rules that they follow. */

#if defined(IS_UNSIGNED) && BITS >= 32
/* Branch-free, with products of 32-bit halves, so that the compiler makes packet code of it. */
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

/* A value is in the bin on one side or the other of its nearest threshold. Its position tells
   which, except within the margin, where the threshold itself must.

   With `tables`, the slots are tallied too, a little behind. The processor then works on both at
   once, since one takes its packet units and the other its stores. */
ST_INLINE void NAME(place)(const st_binning *binning, const char *values, int64_t count,
                           uint32_t *restrict slots, uint32_t *restrict tables, int64_t pitch) {
  enum { STEP = ST_CACHE_LINE / sizeof(uint32_t), LAG = 4 * STEP };
  const ELEMENT *thresholds = binning->thresholds;
  const PACKET lowest = NAME(splat)(thresholds[0]),
               highest = NAME(splat)(thresholds[binning->bins]);
  const PACKET scale = NAME(splat)((ELEMENT)binning->scale);
  const PACKET margin = NAME(splat)((ELEMENT)binning->margin);
  /* Adding this rounds to a whole number, and leaves it in the lowest bits. */
  const PACKET rounder = NAME(splat)((ELEMENT)(BITS == 32 ? 0x1p23 : 0x1p52));
  const MASK bins = (MASK){0} + (SIGNED_ELEMENT)binning->bins;
  const MASK sign = (MASK)NAME(splat)(-0.0F);
  int64_t done = 0;
  for (; done + STEP <= count; done += STEP) {
    for (int line = 0; line < STEP * SIZE; line += ST_CACHE_LINE)
      st_prefetch(values + done * SIZE, PREFETCH_BYTES + line);
#pragma GCC unroll 4
    for (int64_t at = done; at < done + STEP; at += LANES) {
      PACKET value = NAME(load)(values + at * SIZE);
      MASK inside = (value >= lowest) & (value <= highest);
      PACKET position = (PACKET)((MASK)((value - lowest) * scale) & inside);
      PACKET rounded = position + rounder, distance = position - (rounded - rounder);
      MASK nearest = (MASK)rounded - (MASK)rounder, bin = nearest + (distance < 0);
      if (__builtin_expect(NAME(any)(inside & ((PACKET)((MASK)distance & ~sign) <= margin)), 0))
        bin = nearest + ((value < NAME(gather)(thresholds, nearest)) | (nearest == bins));
      NAME(slots) found = __builtin_convertvector((bin & inside) | (bins & ~inside), NAME(slots));
      memcpy(slots + at, &found, sizeof found);
    }
    if (tables && done >= LAG)
      tally(tables, pitch, (const char *)(slots + done - LAG), STEP, sizeof(uint32_t));
  }
  if (done < count) NAME(by_search)(binning, values + done * SIZE, count - done, slots + done);
  int64_t tallied = st_max(done - LAG, 0);
  if (tables) tally_slots(tables, pitch, slots + tallied, count - tallied);
}

static void NAME(by_position)(const st_binning *binning, const void *values, int64_t count,
                              uint32_t *slots) {
  NAME(place)(binning, values, count, slots, NULL, 0);
}

__attribute__((nonnull)) static void NAME(tally_by_position)(const st_binning *binning,
                                                             const void *values, int64_t count,
                                                             uint32_t *slots, uint32_t *tables,
                                                             int64_t pitch) {
  NAME(place)(binning, values, count, slots, tables, pitch);
}
#endif
