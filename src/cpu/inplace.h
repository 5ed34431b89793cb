/* The moves of core/inplace.h on the CPU. ST_NO_MEMORY comes before anything has moved. */
#ifndef ST_CPU_INPLACE_H
#define ST_CPU_INPLACE_H

#include "core/inplace.h"

st_status st_cpu_transpose_squares(st_engine *engine, const st_squares *squares);
st_status st_cpu_transpose_segments(st_engine *engine, const st_segments *segments);

static inline void st_prefetch_bytes(const char *data, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += ST_CACHE_LINE) __builtin_prefetch(data + at, 0, 2);
  __builtin_prefetch(data + bytes - 1, 0, 2);
}

#endif
