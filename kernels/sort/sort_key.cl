/* Sort keys: unsigned integers that are ordered as the values they stand for. Both zeros share a
   key, and every NaN has the highest in either direction. The host defines WORD, the unsigned type
   of an element. No float arithmetic is used, so one program serves every dtype of a size. */

#define SIGN_BIT ((WORD)((WORD)1 << (8 * sizeof(WORD) - 1)))
#define HIGHEST_KEY ((WORD)-1)

/* This must match st_key_rule in backend/opencl/sort/sort_key.h. */
typedef struct {
  ulong flip, infinity, ceiling;
} key_rule;

static inline bool is_nan_word(WORD word, key_rule rule) {
  return (WORD)rule.infinity && (WORD)(word & ~SIGN_BIT) > (WORD)rule.infinity;
}

static inline WORD key_of(WORD word, key_rule rule) {
  WORD number = min(word, (WORD)rule.ceiling);
  if ((WORD)rule.infinity && word >= SIGN_BIT) number = SIGN_BIT - word;
  return is_nan_word(word, rule) ? HIGHEST_KEY : (WORD)(number ^ (WORD)rule.flip);
}

/* Returns the element as the CPU's sort stores it: a bool is 0 or 1, and a NaN is the positive
   quiet one unless `keeps_nan` is set. */
static inline WORD canonical(WORD word, key_rule rule, bool keeps_nan) {
  if (!keeps_nan && is_nan_word(word, rule)) return (WORD)(rule.infinity | rule.infinity >> 1);
  return min(word, (WORD)rule.ceiling);
}
