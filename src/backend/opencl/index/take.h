/* Selecting on a device. */
#ifndef ST_OPENCL_INDEX_TAKE_H
#define ST_OPENCL_INDEX_TAKE_H

#include "backend/index_job.h"
#include "core/tensor.h"

/* As st_cpu_take, for indices that all name a place. */
st_status st_opencl_take(st_engine *engine, const st_tensor *table, const st_tensor *indices,
                         st_numbering numbering, const st_tensor *result);

#endif
