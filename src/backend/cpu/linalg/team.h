/* Runs the steps of one matrix on its team. Once that has stopped, these do nothing. */
#ifndef ST_CPU_LINALG_TEAM_H
#define ST_CPU_LINALG_TEAM_H

#include "backend/cpu/linalg/problem.h"

/* A matrix with a side that is no longer than this is not worth sharing. */
enum { ST_LONGEST_UNSHARED = 128 };

/* Returns whether the host has interrupted. Only a large matrix asks. */
static inline bool st_team_stopped(const st_problem *problem, const st_worker *worker) {
  return problem->rows > ST_LONGEST_UNSHARED && st_worker_stopped(worker);
}

/* The task enters the BLAS itself. */
void st_run_on_team(const st_problem *problem, const st_work *work);

/* Runs steps 0 to `count` - 1, each inside the BLAS and at about this cost. */
typedef void st_team_step(void *context, int index);
void st_share_steps(const st_problem *problem, st_team_step *step, void *context, int64_t count,
                    int64_t cost);

#endif
