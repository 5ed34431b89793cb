/* The kernels that write a large copy's tiles past the caches. */
#ifndef ST_CPU_COPY_STREAMING_H
#define ST_CPU_COPY_STREAMING_H

#include "backend/cpu/runtime/kernels.h"

/* A tile on its way to a target with dense rows.

   Part of a line cannot be streamed. So a tile may read an overhang of a line's worth of columns
   past its own, and cut each row where the target's lines begin: the row then ends late, and
   starts late unless the tile is the first along it. Such tiles meet only if they are whole
   lines wide. */
typedef struct {
  st_grid to, from;
  int64_t rows, columns;
  int64_t overhang;     /* that the plan allows */
  int64_t read_columns; /* its own, and as much of the overhang as the source has */
  bool is_first;
  bool is_one_run; /* whether whole rows follow each other, in the target and in staging */
  st_ahead ahead;  /* the source of the next tile */
  st_grid staging;
} st_delivery;

typedef void (*st_deliverer)(const st_delivery *tile);
typedef st_deliverer st_deliverer_by_size[ST_MAX_ITEMSIZE + 1];

enum { ST_PLANE_PIECE_BYTES = 512 };

typedef struct {
  st_deliverer direct; /* from dense rows */
  st_deliverer staged; /* from `staging`, which the caller has filled */

  /* The rest read dense columns where they lie. They are by itemsize, and NULL where there is none.
   */

  /* Needs ST_CACHE_LINE / itemsize rows, which it stages at a time, and a packet of columns. */
  st_deliverer_by_size transposed;
  /* Channels to planes, and back. They stage ST_PLANE_PIECE_BYTES of each, and any overhang. */
  st_deliverer_by_size split, joined;
} st_streaming_kernels;

ST_DECLARE_PER_ARCH(st_streaming_kernels, st_streaming);

#endif
