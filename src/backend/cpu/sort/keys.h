/* Keys: unsigned integers that are ordered as the values they stand for, so that one sort serves
   every dtype of a size. Both zeros share a key, and every NaN has the highest, in either
   direction.
 */
#ifndef ST_CPU_SORT_KEYS_H
#define ST_CPU_SORT_KEYS_H

#include "backend/cpu/runtime/arch.h"

typedef struct {
  st_dtype dtype; /* one that st_key_dtype gives */
  bool descending;
} st_ordering;

/* The dtype of 4 or 8 bytes that holds every value of `dtype`. */
static inline st_dtype st_key_dtype(st_dtype dtype) {
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL:
  case ST_KIND_INTEGER: return st_itemsize(dtype) >= 4 ? dtype : ST_INT32;
  case ST_KIND_FLOAT: return st_working_dtype(dtype);
  }
  __builtin_unreachable();
}

typedef struct {
  uint64_t low, high;
} st_key_range;

/* What keys do not keep. */
typedef struct {
  int64_t nans;
  bool has_negative_zero;
} st_key_losses;

typedef struct {
  /* Both may work in place. */
  st_key_losses (*encode)(void *keys, const void *values, int64_t count, st_ordering ordering);
  void (*decode)(void *values, const void *keys, int64_t count, st_ordering ordering);
  st_key_range (*range)(const void *keys, int64_t count);
} st_key_kernels;

typedef struct {
  st_key_kernels narrow, wide;
} st_key_table;

ST_DECLARE_PER_ARCH(st_key_table, st_keys);

static inline const st_key_kernels *st_keys_for(st_arch arch, int64_t size) {
  return size == 4 ? &ST_FOR_ARCH(arch, st_keys)->narrow : &ST_FOR_ARCH(arch, st_keys)->wide;
}

/* Data is read through these whatever its dtype. */
typedef uint32_t st_key32 __attribute__((may_alias));
typedef uint64_t st_key64 __attribute__((may_alias));

ST_INLINE uint64_t st_key_at(const void *keys, int64_t place, int64_t size) {
  return size == 4 ? ((const st_key32 *)keys)[place] : ((const st_key64 *)keys)[place];
}

ST_INLINE void st_set_key(void *keys, int64_t place, int64_t size, uint64_t key) {
  if (size == 4)
    ((st_key32 *)keys)[place] = (uint32_t)key;
  else
    ((st_key64 *)keys)[place] = key;
}

static inline st_key_range st_join_ranges(st_key_range a, st_key_range b) {
  return (st_key_range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static inline int st_bit_length(uint64_t value) {
  return value ? 64 - __builtin_clzll(value) : 0;
}

/* The leading `bits` of a key's distance from the lowest, among keys in a known range. */
typedef struct {
  uint64_t low;
  int shift, bits;
} st_digit;

static inline st_digit st_leading_digit(st_key_range range, int most_bits) {
  int length = st_bit_length(range.high - range.low), bits = (int)st_min(length, most_bits);
  return (st_digit){range.low, length - bits, bits};
}

ST_INLINE uint64_t st_digit_of(st_digit digit, uint64_t key) {
  return (key - digit.low) >> digit.shift;
}

#endif
