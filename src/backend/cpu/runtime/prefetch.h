/* Prefetches what a loop will read next, a burst at a time, in step with its work.

   No processor foresees short runs by itself. Asked for all at once, they would stall it while
   they arrive, and then leave memory idle. */
#ifndef ST_CPU_RUNTIME_PREFETCH_H
#define ST_CPU_RUNTIME_PREFETCH_H

#include "core/base.h"

enum { ST_BURST_LINES = 4, ST_BURST_BYTES = ST_BURST_LINES * ST_CACHE_LINE };

/* Each pass takes one burst from every run. All zeros fetches nothing. */
typedef struct {
  const char *data;
  int64_t at;
  int64_t left, passes; /* bursts in this pass, and passes after it */
  int64_t runs, pitch;
} st_ahead;

/* A line that begins before a run is left to whoever reads the bytes there. */
ST_INLINE st_ahead st_ahead_of(const char *data, int64_t runs, int64_t bytes, int64_t pitch) {
  if (runs == 1 || (pitch >= 0 && pitch <= st_max(bytes, ST_BURST_BYTES))) {
    runs = st_divide_up((runs - 1) * pitch + bytes, ST_BURST_BYTES);
    bytes = pitch = ST_BURST_BYTES;
  }
  return (st_ahead){data, ST_CACHE_LINE - 1, runs, (bytes - 1) / ST_BURST_BYTES, runs, pitch};
}

ST_INLINE void st_fetch_burst(st_ahead *ahead) {
  if (ahead->left == 0) return;
  for (int64_t line = 0; line < ST_BURST_BYTES; line += ST_CACHE_LINE)
    st_prefetch(ahead->data, ahead->at + line);
  ahead->at += ahead->pitch;
  if (--ahead->left > 0 || ahead->passes == 0) return;
  ahead->passes--;
  ahead->left = ahead->runs;
  ahead->at += ST_BURST_BYTES - ahead->runs * ahead->pitch;
}

ST_INLINE void st_fetch_bytes(st_ahead *ahead, int64_t bytes) {
  for (; bytes > 0; bytes -= ST_BURST_BYTES) st_fetch_burst(ahead);
}

ST_INLINE void st_fetch_rest(st_ahead *ahead) {
  while (ahead->left > 0) st_fetch_burst(ahead);
}

#endif
