/* How a job meets memory: its tiles, which operands are read where they lie, and its scratch. */
#ifndef ST_CPU_MATH_TILE_PLAN_H
#define ST_CPU_MATH_TILE_PLAN_H

#include "backend/cpu/math/schedule.h"
#include "core/tiling.h"

typedef enum {
  ST_ACCESS_DIRECT,  /* dense rows, used where they lie */
  ST_ACCESS_SPACED,  /* the same with every few elements, which formulas can read */
  ST_ACCESS_UNIFORM, /* one value for each row */
  ST_ACCESS_STAGED,  /* each tile is copied to or from dense rows in scratch */
  ST_ACCESS_CHAINED, /* direct where a block falls in one dense run, else copied to scratch */
  ST_ACCESS_FOLDED,  /* left to the reduction */
} st_access;

typedef struct {
  const st_job *job;
  const st_move_kernels *moves;
  st_tiling tiling;
  bool is_flat;          /* a tile is run as one row. A fold's blocks then hold whole rows */
  bool takes_tiles;      /* the one step is given whole tiles, since nothing happens between rows */
  bool stages_in_result; /* the one staged input goes to the result, where the step replaces it */
  bool streaming;        /* some result bypasses the caches */
  /* Each has a bit for each operand. Dense ones are direct, spaced or staged. */
  uint64_t uniform, dense, chained, prefetched;
  uint64_t interleaved; /* inputs in main memory whose channels are split as they are staged */
  int64_t tile_elements, tile_columns; /* what st_tile_plan_begin proposes to cut */
  int64_t block;                       /* elements that go through all the steps together */
  int64_t register_pitch, scratch_bytes;
  st_access access[ST_MAX_OPERANDS];
  int64_t staging_offset[ST_MAX_OPERANDS], staging_pitch[ST_MAX_OPERANDS];
  st_schedule schedule;
} st_tile_plan;

/* Returns the node whose values a result's fold reads. That is the result's own, except that a sum
   of integers or bools which are cast to a wider dtype reads them uncast (reduce/fold.h). */
int st_folded_node(const st_job *job, int result);

/* Begins the tiling that a plan of the job would have. */
void st_choose_axes(st_tiling *tiling, const st_job *job);

/* `room` is for the schedule, and has st_schedule_bytes. */
void st_tile_plan_begin(st_tile_plan *plan, void *room, const st_job *job, st_arch arch);

/* Cuts the tiles and lays out the scratch: uniform slots, registers, then staged tiles. */
void st_tile_plan_cut(st_tile_plan *plan);

static inline int64_t st_tile_cost(const st_tile_plan *plan) {
  return plan->tiling.rows * plan->tiling.columns * plan->schedule.cost;
}

#endif
