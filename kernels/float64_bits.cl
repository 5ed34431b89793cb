/* Converts to float64 in integer arithmetic, which needs no fp64 and keeps subnormals. */

/* Returns the bits of the float64 nearest to magnitude * 2^scale, which is 0 or a normal number. */
static inline ulong nearest_float64(ulong magnitude, int scale) {
  if (magnitude == 0) return 0;
  const int zeros = clz(magnitude);
  const ulong top = magnitude << zeros, kept = top >> 11;
  const bool rounds_up = (top & 0x7ff) + (kept & 1) > 0x400;
  return ((ulong)(1085 - zeros + scale) << 52) + kept + rounds_up;
}

static inline ulong widen_float32(uint bits) {
  const uint exponent = bits >> 23 & 0xff, fraction = bits & 0x7fffff;
  const ulong sign = (ulong)(bits >> 31) << 63;
  if (exponent == 0xff) return sign | 0x7ffUL << 52 | (ulong)fraction << 29;
  if (exponent == 0) return sign | nearest_float64(fraction, -149);
  return sign | nearest_float64(fraction | 1 << 23, (int)exponent - 150);
}

/* The source holds float32, int64 or uint64. */
kernel void to_float64_bits(long first_group, global const uint *source, long offset, long count,
                            int is_float, int is_signed, global ulong *result) {
  const long at = ITEM_NUMBER;
  if (at >= count) return;
  if (is_float) {
    result[at] = widen_float32(source[offset + at]);
    return;
  }
  const ulong word = ((global const ulong *)source)[offset + at];
  const ulong sign = is_signed ? word & 1UL << 63 : 0;
  result[at] = sign | nearest_float64(sign ? 0 - word : word, 0);
}
