/* The moves of core/inplace.h on the CPU. ST_NO_MEMORY comes before anything has moved. */
#ifndef ST_CPU_INPLACE_H
#define ST_CPU_INPLACE_H

#include "core/inplace.h"
#include "cpu/arch.h"

st_status st_cpu_transpose_squares(st_engine *engine, const st_squares *squares);
st_status st_cpu_transpose_segments(st_engine *engine, const st_segments *segments);

/* A tile on or above a square's diagonal, and its mirror image. */
typedef struct {
  char *upper, *lower;
  int64_t height, width; /* of the upper one */
} st_tile_pair;

typedef struct {
  /* Gives each tile the transpose of the other, through two buffers of a tile each in `scratch`.
     `next` is a whole tile to prefetch, or NULL to prefetch nothing. */
  void (*swap)(const st_tile_pair *pair, const char *next, int64_t pitch, int64_t itemsize,
               char *scratch);
} st_tile_swapper;

ST_DECLARE_PER_ARCH(st_tile_swapper, st_tile_swaps);

enum { ST_SWAPPED_ROW_BYTES = 256, ST_MOST_SWAPPED_SIDE = 128 };

ST_INLINE int64_t st_swapped_side(int64_t itemsize) {
  return st_min(ST_SWAPPED_ROW_BYTES / itemsize, ST_MOST_SWAPPED_SIDE);
}

/* An odd number of lines, so that a column of a buffer spreads over the cache's sets. */
ST_INLINE int64_t st_swap_buffer_pitch(int64_t itemsize) {
  return st_swapped_side(itemsize) * itemsize + ST_CACHE_LINE;
}

ST_INLINE void st_prefetch_bytes(const char *data, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += ST_CACHE_LINE) st_prefetch(data, at);
  if ((uintptr_t)data % ST_CACHE_LINE != 0) st_prefetch(data, bytes - 1);
}

#endif
