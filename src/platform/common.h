/* Compiler attributes and integer helpers that every layer uses. */
#ifndef ST_PLATFORM_COMMON_H
#define ST_PLATFORM_COMMON_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ST_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define ST_INLINE static inline __attribute__((always_inline))
/* This keeps a rare path's stack and registers out of the function that calls it. */
#define ST_OUT_OF_LINE static __attribute__((noinline))
#define ST_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { ST_CACHE_LINE = 64 };

/* A short string that can be returned by value and put straight into a message. */
typedef struct {
  char text[384];
} st_text;

static inline int64_t st_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t st_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

static inline int64_t st_clamp(int64_t value, int64_t low, int64_t high) {
  return st_max(low, st_min(value, high));
}

static inline int64_t st_abs(int64_t value) {
  return value < 0 ? -value : value;
}

/* Divides count >= 0 by divisor > 0, rounding up. It cannot overflow. */
static inline int64_t st_divide_up(int64_t count, int64_t divisor) {
  return count / divisor + (count % divisor != 0);
}

static inline int64_t st_round_up(int64_t count, int64_t multiple) {
  return st_divide_up(count, multiple) * multiple;
}

static inline int64_t st_gcd(int64_t a, int64_t b) {
  while (b != 0) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* Starts to load the cache line at `bytes` past `from`. The address may lie outside the data, which
   a prefetch allows but pointer arithmetic does not. */
ST_INLINE void st_prefetch(const void *from, int64_t bytes) {
  uintptr_t address = (uintptr_t)from + (uintptr_t)bytes;
  __builtin_prefetch((const void *)address, 0, 2); // NOLINT(*-int-to-ptr)
}

#endif
