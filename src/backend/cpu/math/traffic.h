/* Judges how a job meets main memory, once its tile plan says how each operand is accessed. */
#ifndef ST_CPU_MATH_TRAFFIC_H
#define ST_CPU_MATH_TRAFFIC_H

#include "backend/cpu/math/tile_plan.h"

/* Returns whether an operand keeps reaching new memory. Of neighbours in one storage, as in a
   stencil, only the last does. */
bool st_is_leading(const st_tile_plan *plan, int index);

/* Returns the bytes of main memory that each element takes, or 0 if the job fits in the caches.
 * That is the `traffic` below. */
int64_t st_memory_traffic(const st_tile_plan *plan);

/* Returns whether the job would wait for memory even in narrower packets. */
bool st_takes_little_work(const st_tile_plan *plan, int64_t traffic, bool streams);

bool st_is_worth_streaming(const st_tile_plan *plan, int index, int64_t traffic);

/* Returns a bit for each input that has the furthest rows of a large stencil. */
uint64_t st_find_leading_rows(const st_tile_plan *plan);

/* Returns a work's `reversible_run`, for items of `tiles` tiles each. */
int64_t st_reversible_run(const st_tile_plan *plan, int64_t tiles);

#endif
