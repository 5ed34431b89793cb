/* The part that all OpenCL plans share. A plan holds its kernel and its grid, so a repeated call
   only fills in the arguments. */
#ifndef ST_OPENCL_RUNTIME_PLAN_H
#define ST_OPENCL_RUNTIME_PLAN_H

#include "backend/job.h"
#include "backend/opencl/runtime/launch.h"

typedef struct st_opencl_plan st_opencl_plan;

typedef struct {
  size_t bytes; /* of the whole plan, which starts with an st_opencl_plan */
  /* Chooses the kernel and the grid. It runs again if the device has since released any program,
     since that may be the kernel's. */
  st_status (*choose)(st_engine *engine, st_opencl_plan *plan);
  st_status (*launch)(st_engine *engine, st_opencl_plan *plan);
} st_opencl_plan_kind;

struct st_opencl_plan {
  st_job_plan base;
  const st_opencl_plan_kind *kind;
  const st_job *job;
  st_device *device;
  int64_t programs_released; /* the device's count when the kernel was chosen, or -1 */
};

st_status st_opencl_make_plan(st_engine *engine, const st_job *job, const st_opencl_plan_kind *kind,
                              st_job_plan **plan);

/* These prepare a copy, any other job whose results are all stored, and one with a folded result.
 */
st_status st_opencl_prepare_copy(st_engine *engine, st_job *job, st_job_plan **plan);
st_status st_opencl_prepare_elementwise(st_engine *engine, st_job *job, st_job_plan **plan);
st_status st_opencl_prepare_reduction(st_engine *engine, st_job *job, st_job_plan **made);

#endif
