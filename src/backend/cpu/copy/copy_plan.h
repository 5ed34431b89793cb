/* How a strided copy meets memory: its tiles, and whether they are staged or streamed. */
#ifndef ST_CPU_COPY_COPY_PLAN_H
#define ST_CPU_COPY_COPY_PLAN_H

#include "backend/cpu/copy/streaming.h"
#include "core/tiling.h"

typedef enum { ST_NO_SHUFFLE, ST_SPLITS, ST_JOINS } st_shuffle;

typedef struct {
  st_tiling tiling;
  st_shuffle shuffle; /* of a few channels */
  bool has_long_runs; /* whether a chained source has long rows that are dense in storage */
  const st_move_kernels *moves;
  const st_streaming_kernels *streaming; /* NULL unless the target bypasses the caches */
  st_deliverer shuffler;                 /* if that is streamed */
  st_deliverer transposer;               /* for tiles that are large enough, or NULL */
  bool joins_rows;                       /* whether a staged tile is one run of the target */
  int64_t overhang;                      /* as in st_delivery */
  int64_t staging_pitch;                 /* 0 unless tiles are put together in scratch first */
} st_copy_plan;

/* Makes short dense runs of a chained source, such as padded pixels, the loop's elements. The
   source then refers to `grouped`. */
void st_group_chained_runs(st_loop *loop, st_chain *grouped);

/* Returns false if following the source's chain in each tile costs less than cutting the loop into
   an interior and its borders. */
bool st_copy_needs_regions(const st_loop *loop);

/* Cuts tiles that can be moved as they are. May merge the loop's last axis into its elements. */
void st_plan_copy(st_copy_plan *plan, st_loop *loop, st_arch arch);

/* Goes on to use scratch, and to bypass the caches, where that pays. */
void st_plan_staging(st_copy_plan *plan, st_arch arch);

#endif
