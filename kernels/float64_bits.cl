/* Converts to float64 through binary64.cl, which needs no fp64 and keeps subnormals. */

/* The source holds float32, int64 or uint64. */
kernel void to_float64_bits(long first_group, global const uint *source, long offset, long count,
                            int is_float, int is_signed, global ulong *result) {
  const long at = ITEM_NUMBER;
  if (at >= count) return;
  if (is_float) {
    result[at] = binary64_from_float(as_float(source[offset + at]));
    return;
  }
  const ulong word = ((global const ulong *)source)[offset + at];
  result[at] = is_signed ? binary64_from_long(word) : binary64_from_ulong(word);
}
