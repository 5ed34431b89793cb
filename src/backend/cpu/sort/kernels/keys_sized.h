/* The keys of one size. A count must fit in a KEY. */
#define TOP (8 * sizeof(KEY) - 1)
#define SIGN ((KEY)1 << TOP)

static void NAME(flip)(KEY *to, const KEY *from, int64_t count, st_ordering ordering) {
  KEY flipped = (st_dtypes[ordering.dtype].is_signed ? SIGN : 0) ^ -(KEY)ordering.descending;
  for (int64_t i = 0; i < count; i++) to[i] = from[i] ^ flipped;
}

static st_key_losses NAME(encode)(void *keys, const void *values, int64_t count,
                                  st_ordering ordering) {
  if (!st_is_float(ordering.dtype)) {
    NAME(flip)(keys, values, count, ordering);
    return (st_key_losses){0};
  }
  KEY flipped = SIGN ^ -(KEY)ordering.descending, nans = 0, negative_zeros = 0;
  for (int64_t i = 0; i < count; i++) {
    KEY bits = ((const KEY *)values)[i], size = bits & ~SIGN, negative = -(bits >> TOP);
    KEY is_nan = -((KEY)(INFINITE - size) >> TOP);
    ((KEY *)keys)[i] = (((size ^ negative) - negative) ^ flipped) | is_nan;
    nans -= is_nan;
    negative_zeros |= (size - 1) & bits;
  }
  return (st_key_losses){(int64_t)nans, negative_zeros >> TOP};
}

static void NAME(decode)(void *values, const void *keys, int64_t count, st_ordering ordering) {
  if (!st_is_float(ordering.dtype)) {
    NAME(flip)(values, keys, count, ordering);
    return;
  }
  KEY flipped = SIGN ^ -(KEY)ordering.descending;
  for (int64_t i = 0; i < count; i++) {
    KEY key = ((const KEY *)keys)[i], number = key ^ flipped, negative = -(number >> TOP);
    KEY bits = ((number ^ negative) - negative) | (negative & SIGN);
    ((KEY *)values)[i] = key == (KEY)-1 ? (KEY)(INFINITE | INFINITE >> 1) : bits;
  }
}

/* Reads both halves at once, since one chain of minimums would wait on itself. Keys are compared
   with their top bit flipped, because packets have only signed comparisons. */
static st_key_range NAME(range)(const void *keys, int64_t count) {
  const KEY *key = keys;
  SIGNED_KEY low = (SIGNED_KEY)(key[0] ^ SIGN), high = low;
  int64_t part = count / 2;
  SIGNED_KEY other_low = (SIGNED_KEY)(key[count - 1] ^ SIGN), other_high = other_low;
  for (int64_t i = 0; i < part; i++) {
    SIGNED_KEY a = (SIGNED_KEY)(key[i] ^ SIGN), b = (SIGNED_KEY)(key[part + i] ^ SIGN);
    low = a < low ? a : low, high = a > high ? a : high;
    other_low = b < other_low ? b : other_low, other_high = b > other_high ? b : other_high;
  }
  return st_join_ranges((st_key_range){(KEY)low ^ SIGN, (KEY)high ^ SIGN},
                        (st_key_range){(KEY)other_low ^ SIGN, (KEY)other_high ^ SIGN});
}

static void NAME(pack)(uint32_t *words, const void *keys, int64_t count, st_digit digit,
                       int index_bits) {
  for (int32_t i = 0; i < (int32_t)count; i++) {
    KEY distance = ((const KEY *)keys)[i] - (KEY)digit.low;
    words[i] = (uint32_t)(distance >> digit.shift) << index_bits | (uint32_t)i;
  }
}

#undef KEY
#undef SIGNED_KEY
#undef INFINITE
#undef NAME
