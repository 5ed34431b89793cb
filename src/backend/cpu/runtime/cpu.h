/* The CPU back end. Its callers have checked the operands, and nothing here is empty. */
#ifndef ST_CPU_RUNTIME_CPU_H
#define ST_CPU_RUNTIME_CPU_H

#include "backend/reduce_job.h"
#include "expr/program.h"

/* Copies operand 1 of a planned loop to operand 0, which it must not overlap. The loop is used up.
 */
st_status st_cpu_copy(st_engine *engine, st_loop *loop);

/* The same on the calling thread, with no engine and no allocation. */
void st_cpu_copy_alone(st_loop *loop);

/* Runs a job whose results are all stored. */
st_status st_cpu_elementwise(st_engine *engine, const st_job *job);

/* Both run a job with a folded result: the first in the shape that suits best, the second in the
   shape that it has. */
st_status st_cpu_reduce(st_engine *engine, const st_job *job);
st_status st_cpu_fold(st_engine *engine, const st_job *job);

st_status st_cpu_scan(st_engine *engine, const st_scan_job *job);
st_status st_cpu_find_first(st_engine *engine, const st_find_job *job);

#endif
