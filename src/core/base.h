/* Status codes and the small helpers that every layer uses. */
#ifndef ST_CORE_BASE_H
#define ST_CORE_BASE_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ST_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define ST_INLINE static inline __attribute__((always_inline))
#define ST_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { ST_MAX_NDIM = 16, ST_CACHE_LINE = 64 };

typedef enum {
  ST_OK,
  ST_INVALID,
  ST_NO_MEMORY, /* the caller may free memory and repeat the call */
  ST_INTERRUPTED,
  ST_DEVICE_FAILED,
  ST_FILE_FAILED,
} st_status;

typedef struct st_engine st_engine;

/* Returns from the calling function unless `call` gives ST_OK. */
#define ST_TRY(call)                  \
  do {                                \
    st_status tried = (call);         \
    if (tried != ST_OK) return tried; \
  } while (0)

/* Stores the reason for a failure in the engine. The binding puts the caller's line and the
   function's name in front, so a reason starts in lower case and names the values at fault. */
void st_explain(st_engine *engine, const char *format, ...) ST_PRINTF(2, 3);

/* Macros, so that compilers and analysers see which status comes back. */
#define st_fail(engine, status, ...) (st_explain(engine, __VA_ARGS__), (status))
#define st_refuse(engine, ...) st_fail(engine, ST_INVALID, __VA_ARGS__)

/* A short text that is returned by value, to go straight into a message. */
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

/* For count >= 0 and divisor > 0. Cannot overflow. */
static inline int64_t st_divide_up(int64_t count, int64_t divisor) {
  return count / divisor + (count % divisor != 0);
}

static inline int64_t st_round_up(int64_t count, int64_t multiple) {
  return st_divide_up(count, multiple) * multiple;
}

/* Starts to fetch the line at `bytes` past `from`. That may lie outside the data, which a prefetch
   allows but pointer arithmetic does not. */
ST_INLINE void st_prefetch(const void *from, int64_t bytes) {
  uintptr_t address = (uintptr_t)from + (uintptr_t)bytes;
  __builtin_prefetch((const void *)address, 0, 2); // NOLINT(*-int-to-ptr)
}

static inline int64_t st_gcd(int64_t a, int64_t b) {
  while (b != 0) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

#endif
