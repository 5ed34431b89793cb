/* The CPU back end. Its callers have checked the operands, and none of those is empty. */
#ifndef ST_CPU_RUNTIME_CPU_H
#define ST_CPU_RUNTIME_CPU_H

#include "backend/job.h"
#include "backend/reduce_job.h"

/* Copies operand 1 of a planned loop to operand 0, which it must not overlap. It may change the
   loop. */
st_status st_cpu_copy(st_engine *engine, st_loop *loop);

/* Does the same on the calling thread, with no engine and no allocation. */
void st_cpu_copy_alone(st_loop *loop);

st_status st_cpu_interleave(st_engine *engine, const st_loop *loop);

/* These prepare a copy, any other job whose results are all stored, and one with a folded result.
 */
st_status st_cpu_prepare_copy(st_engine *engine, st_job *job, st_job_plan **plan);
st_status st_cpu_prepare_elementwise(st_engine *engine, st_job *job, st_job_plan **plan);
st_status st_cpu_prepare_reduction(st_engine *engine, st_job *job, st_job_plan **plan);

/* Prepares a job with a folded result, and keeps its shape even if its rows are short. */
st_status st_cpu_prepare_fold(st_engine *engine, st_job *job, st_job_plan **plan);

/* Prepares a job whose one result folds every element of bools. */
st_status st_cpu_prepare_any_all(st_engine *engine, st_job *job, st_job_plan **plan);

/* Prepares any job that folds small windows or short axes of one tensor, and sets `plan` to NULL
   for every other job. */
st_status st_cpu_prepare_windows(st_engine *engine, st_job *job, st_job_plan **plan);

st_status st_cpu_scan(st_engine *engine, const st_scan_job *job);
st_status st_cpu_find_extremes(st_engine *engine, const st_extremes_job *job);
st_status st_cpu_softmax(st_engine *engine, const st_softmax_job *job);
st_status st_cpu_log_softmax(st_engine *engine, const st_softmax_job *job);
bool st_cpu_softmax_suits(const st_device *device, int64_t length, int64_t width);

#endif
