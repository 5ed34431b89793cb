#include "backend/job.h"

#include <stdlib.h>

#include "core/regions.h"

#define WORD_NODES(operation)                                                             \
  {                                                                                       \
    {operation, ST_UINT8, {0}}, {operation, ST_UINT16, {0}}, {operation, ST_UINT32, {0}}, \
        {operation, ST_UINT64, {0}}, {operation, ST_COMPLEX128, {0}},                     \
  }
static const st_node word_inputs[] = WORD_NODES(ST_OP_INPUT);
static const st_node word_scalars[] = WORD_NODES(ST_OP_SCALAR);

void st_job_use_words(st_job *job) {
  int word = __builtin_ctzll((uint64_t)job->loop.operands[0].itemsize);
  job->program.nodes = job->program.scalar_count ? &word_scalars[word] : &word_inputs[word];
}

st_status st_run_job_once(st_engine *engine, st_job *job, st_job_preparer prepare) {
  st_job_plan *plan;
  ST_TRY(prepare(engine, job, &plan));
  st_status status = plan->run(engine, plan);
  free(plan);
  return status;
}

typedef struct {
  st_job_plan base;
  st_engine *engine;
  const st_job *job;
  st_job_preparer prepare;
  st_job region;
} regions_plan;

static st_status run_region(void *context) {
  regions_plan *self = context;
  return st_run_job_once(self->engine, &self->region, self->prepare);
}

static st_status run_regions(st_engine *engine, st_job_plan *plan) {
  regions_plan *self = (regions_plan *)plan;
  self->engine = engine;
  const st_loop *loop = &self->job->loop;
  self->region = *self->job;
  self->region.streams |=
      st_shape_size(&loop->shape) >= ST_LEAST_STREAMED_BYTES / loop->operands->itemsize;
  return st_each_region(&self->region.loop, run_region, self);
}

st_status st_prepare_by_regions(st_engine *engine, st_job *job, st_job_preparer prepare,
                                st_job_plan **plan) {
  /* Memory may run out between two regions. */
  if (job->overwrites_source || !st_may_have_regions(&job->loop)) return prepare(engine, job, plan);
  regions_plan *self = st_allocate(engine, sizeof *self);
  if (!self) return ST_NO_MEMORY;
  self->base.run = run_regions;
  self->job = job;
  self->prepare = prepare;
  *plan = &self->base;
  return ST_OK;
}
