/* The kernels that write a large copy's tiles past the caches. */
#ifndef ST_CPU_STREAM_H
#define ST_CPU_STREAM_H

#include "cpu/kernels.h"

/* A tile on its way to a target with dense rows.

   Part of a line cannot be streamed. So a tile may read an overhang of a line's worth of columns
   past its own, and cut each row where the target's lines begin: the row then ends late, and
   starts late unless the tile is the first along it. */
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
  /* The rest take dense columns, and are listed by itemsize, with NULL where there is none. */
  st_deliverer_by_size
      transposed;              /* a line's worth of rows, which it stages, by a packet's or more */
  st_deliverer_by_size split;  /* a row for each channel; stages a piece of each, and overhang */
  st_deliverer_by_size joined; /* a column for each channel; stages a piece of each */
} st_stream_kernels;

ST_DECLARE_PER_ARCH(st_stream_kernels, st_streams);

#endif
