/* A key is an unsigned integer that is ordered as the value it stands for, so that one sort serves
   every dtype of a size. Both zeros share a key, and every NaN has the highest key, in either
   direction. */
#ifndef ST_CPU_SORT_KEYS_H
#define ST_CPU_SORT_KEYS_H

#include "backend/cpu/runtime/arch.h"

typedef struct {
  st_dtype dtype; /* one that st_key_dtype gives */
  bool descending;
} st_ordering;

/* Gives the dtype of 4 or 8 bytes that holds every value of `dtype`. */
static inline st_dtype st_key_dtype(st_dtype dtype) {
  switch (st_dtype_kind(dtype)) {
  case ST_KIND_BOOL:
  case ST_KIND_INTEGER: return st_itemsize(dtype) >= 4 ? dtype : ST_INT32;
  case ST_KIND_FLOAT:
  case ST_KIND_COMPLEX: return st_working_dtype(dtype);
  }
  __builtin_unreachable();
}

typedef struct {
  uint64_t low, high;
} st_key_range;

/* A digit is the leading `bits` of a key's distance from the lowest key of a known range. */
typedef struct {
  uint64_t low;
  int shift, bits;
} st_digit;

/* Tells which values lost something as keys: a NaN its payload, or a zero its sign. */
typedef struct {
  int64_t nans;
  bool has_negative_zero;
} st_key_losses;

typedef struct {
  /* These turn values into keys and back. Both may work in place. */
  st_key_losses (*encode)(void *keys, const void *values, int64_t count, st_ordering ordering);
  void (*decode)(void *values, const void *keys, int64_t count, st_ordering ordering);
  st_key_range (*range)(const void *keys, int64_t count);
  /* Makes a word of each key's digit, followed by the key's index in `index_bits` bits. */
  void (*pack)(uint32_t *words, const void *keys, int64_t count, st_digit digit, int index_bits);
} st_key_kernels;

typedef struct {
  st_key_kernels narrow, wide;
} st_key_table;

ST_DECLARE_PER_ARCH(st_key_table, st_keys);

static inline const st_key_kernels *st_keys_for(st_arch arch, int64_t size) {
  return size == 4 ? &ST_FOR_ARCH(arch, st_keys)->narrow : &ST_FOR_ARCH(arch, st_keys)->wide;
}

/* Elements of any dtype may be read through these types. */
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

static inline st_digit st_leading_digit(st_key_range range, int most_bits) {
  int length = st_bit_length(range.high - range.low), bits = (int)st_min(length, most_bits);
  return (st_digit){range.low, length - bits, bits};
}

ST_INLINE uint64_t st_digit_of(st_digit digit, uint64_t key) {
  return (key - digit.low) >> digit.shift;
}

#endif
