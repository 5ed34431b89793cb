/* Finds the jobs that the fold kernels can compute by themselves: each result is a float sum of one
   of the terms in fold.h, whose operands are inputs or numbers. */
#ifndef ST_CPU_REDUCE_TERMS_H
#define ST_CPU_REDUCE_TERMS_H

#include "backend/cpu/math/tile_plan.h"
#include "backend/cpu/reduce/fold.h"

/* `x`, `y` and `z` are leaves of the program, and `x` is an input that varies along a row. */
typedef struct {
  st_fold_term term;
  st_node x, y, z;
} st_summed_term;

/* Returns false if the job is not of that kind. Otherwise it fills one of `terms` for each result,
   and begins a tile plan that loads the inputs and has no steps to run. */
bool st_plan_terms(st_tile_plan *plan, void *room, st_job *job, st_arch arch,
                   st_summed_term *terms);

#endif
