#include "backend/cpu/linalg/team.h"

#include "backend/cpu/product/openblas.h"

void st_run_on_team(const st_problem *problem, const st_work *work) {
  st_team *team = problem->team;
  if (team->status != ST_OK || work->items == 0) return;
  if (!team->worker) {
    team->status = st_run_products(team->engine, problem->dtype, work);
    return;
  }
  work->task(work->context, team->worker, 0, work->items);
  if (st_team_stopped(problem, team->worker)) team->status = ST_INTERRUPTED;
}

typedef struct {
  const st_problem *problem;
  st_team_step *step;
  void *context;
} shared_steps;

static void run_steps(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const shared_steps *self = context;
  for (; first < end && !st_team_stopped(self->problem, worker); first++) {
    const st_blas_visit visit = st_blas_enter();
    self->step(self->context, (int)first);
    st_blas_leave(visit);
  }
}

void st_share_steps(const st_problem *problem, st_team_step *step, void *context, int64_t count,
                    int64_t cost) {
  st_run_on_team(problem, &(st_work){run_steps, &(shared_steps){problem, step, context}, count,
                                     .item_cost = cost});
}
