#include "backend/opencl/runtime/plan.h"

static st_status run(st_engine *engine, st_job_plan *base) {
  st_opencl_plan *plan = (st_opencl_plan *)base;
  ST_TRY(st_opencl_check_process(engine));
  if (plan->programs_released != plan->device->programs_released) {
    ST_TRY(plan->kind->choose(engine, plan));
    plan->programs_released = plan->device->programs_released;
  }
  return plan->kind->launch(engine, plan);
}

st_status st_opencl_make_plan(st_engine *engine, const st_job *job, const st_opencl_plan_kind *kind,
                              st_job_plan **plan) {
  st_opencl_plan *made = st_allocate(engine, kind->bytes);
  if (!made) return ST_NO_MEMORY;
  *made = (st_opencl_plan){{run}, kind, job, job->loop.operands[0].storage->device, -1};
  *plan = &made->base;
  return ST_OK;
}
