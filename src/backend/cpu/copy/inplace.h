/* The moves of backend/inplace_job.h on the CPU. ST_NO_MEMORY comes before anything has moved. */
#ifndef ST_CPU_COPY_INPLACE_H
#define ST_CPU_COPY_INPLACE_H

#include "backend/cpu/runtime/arch.h"
#include "backend/inplace_job.h"

st_status st_cpu_transpose_squares(st_engine *engine, const st_squares *squares);
st_status st_cpu_transpose_segments(st_engine *engine, const st_segments *segments);

/* Whole tiles of a square: one on or above its diagonal, its mirror image, and their neighbours in
   time. The caches keep few rows at some pitches, so an upper tile waits in `buffer`. */
typedef struct {
  char *upper, *lower;
  char *waiting;    /* where the tile that is in the buffer belongs, or NULL */
  const char *next; /* the upper tile to come, or NULL */
  char *buffer;
  int64_t side, pitch, buffer_pitch; /* a side is whole lines */
} st_tile_swap;

typedef struct {
  /* Puts the waiting tile in its place, gives the lower tile the upper one's transpose, and leaves
     the lower one's transpose in the buffer. By itemsize; NULL where there is none. */
  void (*swap[ST_MAX_ITEMSIZE + 1])(const st_tile_swap *tiles);
} st_tile_swappers;

ST_DECLARE_PER_ARCH(st_tile_swappers, st_tile_swaps);

#endif
