/* A job is a program with its data: an element-wise call, a fused call, a reduction or a copy. A
   back end prepares a plan for a job once, and runs the plan many times. */
#ifndef ST_BACKEND_JOB_H
#define ST_BACKEND_JOB_H

#include "expr/program.h"

typedef struct {
  st_program program;
  const st_element *scalars; /* each in its node's dtype */
  const double *divisors;    /* NULL, or what each result that is a float sum is divided by */
  /* True if some stored result goes exactly where an input is. Operands overlap in no other way. */
  bool in_place;
  /* True if the job overwrites the values that its inputs are read or copied from. It then cannot
     be repeated, so it may run out of memory only before its first write. */
  bool overwrites_source;
  /* True if the stored results are parts of tensors that are too large for the caches. */
  bool streams;
  /* The planned loop has one operand for each result, in the dtype of its node, and then one for
     each input. A folded result has stride 0 along the reduced axes, and is overwritten. */
  st_loop loop;
} st_job;

/* Each back end's plans start with this. A plan is one block, which its owner gives to free(). It
   points to its job, whose storages and scalars may change between runs. */
typedef struct st_job_plan {
  st_status (*run)(st_engine *engine, struct st_job_plan *plan);
} st_job_plan;

/* Makes a plan for a job that is not empty, and may rewrite the job into an equivalent one. */
typedef st_status (*st_job_preparer)(st_engine *engine, st_job *job, st_job_plan **plan);

/* True if the job only moves the bits of operand 1 to operand 0. */
static inline bool st_job_is_copy(const st_job *job) {
  const st_program *program = &job->program;
  return program->node_count == 1 && program->nodes[0].operation == ST_OP_INPUT &&
         program->result_count == 1 && program->results[0].fold == ST_OP_NONE && !job->in_place;
}

/* Rewrites the program of a job of one node to use the st_word_dtype of its elements' size, so
   that one kernel serves every dtype of that size. */
void st_job_use_words(st_job *job);

/* Prepares a plan, runs it and frees it. */
st_status st_run_job_once(st_engine *engine, st_job *job, st_job_preparer prepare);

/* Works as `prepare` does, except for a large job with chained views. That is split into regions
   (core/regions.h), and `prepare` is called for each. */
st_status st_prepare_by_regions(st_engine *engine, st_job *job, st_job_preparer prepare,
                                st_job_plan **plan);

#endif
