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
   which, except within the margin, where the threshold itself must. */
static void NAME(by_position)(const st_binning *binning, const void *values, int64_t count,
                              uint32_t *restrict slots) {
  const ELEMENT *thresholds = binning->thresholds;
  const PACKET lowest = NAME(splat)(thresholds[0]),
               highest = NAME(splat)(thresholds[binning->bins]);
  const PACKET scale = NAME(splat)((ELEMENT)binning->scale);
  const PACKET margin = NAME(splat)((ELEMENT)binning->margin);
  /* Adding this rounds to a whole number, and leaves it in the lowest bits. */
  const PACKET rounder = NAME(splat)((ELEMENT)(BITS == 32 ? 0x1p23 : 0x1p52));
  const MASK bins = (MASK){0} + (SIGNED_ELEMENT)binning->bins;
  const char *from = values;
  int64_t done = 0;
  for (; done + LANES <= count; done += LANES, from += BYTES) {
    st_prefetch(from, PREFETCH_BYTES);
    PACKET value = NAME(load)(from);
    MASK inside = (value >= lowest) & (value <= highest);
    PACKET position = (PACKET)((MASK)((value - lowest) * scale) & inside);
    PACKET rounded = position + rounder, distance = position - (rounded - rounder);
    MASK nearest = (MASK)rounded - (MASK)rounder, bin = nearest + (distance < 0);
    if (NAME(any)(inside & (distance <= margin) & (distance >= -margin)))
      bin = nearest + ((value < NAME(gather)(thresholds, nearest)) | (nearest == bins));
    NAME(slots) found = __builtin_convertvector((bin & inside) | (bins & ~inside), NAME(slots));
    memcpy(slots + done, &found, sizeof found);
  }
  if (done < count) NAME(by_search)(binning, from, count - done, slots + done);
}
#endif
