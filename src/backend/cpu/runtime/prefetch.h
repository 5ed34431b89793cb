/* Prefetches what a loop will read next, a burst of cache lines at a time, in step with its work.
   Hardware prefetchers do not predict short runs. Prefetching all of them at once would stall the
   processor while they arrive, and then leave memory idle. */
#ifndef ST_CPU_RUNTIME_PREFETCH_H
#define ST_CPU_RUNTIME_PREFETCH_H

#include "core/base.h"

enum { ST_BURST_LINES = 4, ST_BURST_BYTES = ST_BURST_LINES * ST_CACHE_LINE };

/* Holds the state of such a prefetch. Each pass fetches one burst from every run. A state that is
   all zeros fetches nothing. */
typedef struct {
  const char *data;
  int64_t at;
  int64_t left, passes; /* bursts in this pass, and passes after it */
  int64_t runs, pitch;
} st_ahead;

/* Starts a prefetch of `runs` runs of `bytes`, `pitch` apart. It skips a cache line that begins
   before its run, since the reader of the earlier bytes loads that line. */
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
