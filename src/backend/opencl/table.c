/* OpenCL's table of primitives. */
#include "backend/opencl/runtime/opencl.h"
#include "backend/opencl/runtime/plan.h"

static st_status prepare_region(st_engine *engine, st_job *job, st_job_plan **plan) {
  return st_program_folds(&job->program) ? st_opencl_prepare_reduction(engine, job, plan)
                                         : st_opencl_prepare_elementwise(engine, job, plan);
}

/* A copy follows chains quickly enough that one launch beats one for each region. */
static st_status prepare(st_engine *engine, st_job *job, st_job_plan **plan) {
  return st_job_is_copy(job) ? st_opencl_prepare_copy(engine, job, plan)
                             : st_prepare_by_regions(engine, job, prepare_region, plan);
}

const st_backend st_opencl_backend = {
    .name = "opencl",
    .device_at = st_opencl_device,
    .device_named = st_opencl_find,
    .synchronize = st_opencl_synchronize,
    .close = st_opencl_close,
    .allocate = st_opencl_allocate,
    .upload = st_opencl_upload,
    .download = st_opencl_download,
    .prepare = prepare,
    .copy = st_opencl_copy,
};
