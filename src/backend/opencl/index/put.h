/* Writing to rows on a device. backend/cpu/index/select.h says what a table is. */
#ifndef ST_OPENCL_INDEX_PUT_H
#define ST_OPENCL_INDEX_PUT_H

#include "core/tensor.h"
#include "expr/operation.h"

/* The places and the positions are contiguous, and start their buffers. */
typedef struct {
  const st_tensor *table, *values;
  const st_tensor *places; /* sorted rows of the table, from 0, in uint32 or uint64 */
  /* The row of `values` for each place, from 1. With no `combine`, NULL takes them in order. */
  const st_tensor *positions;
  st_operation combine;
} st_put_job;

/* As st_cpu_put, for indices that a stable sort has put in order. */
st_status st_opencl_put(st_engine *engine, const st_put_job *job);

#endif
