/* Transposing copies on a device. */
#ifndef ST_OPENCL_COPY_TRANSPOSE_H
#define ST_OPENCL_COPY_TRANSPOSE_H

#include "backend/job.h"

/* Prepares a copy that goes through tiles. The plan is NULL if tiles do not suit this copy. */
st_status st_opencl_prepare_transpose(st_engine *engine, const st_job *job, st_job_plan **plan);

#endif
