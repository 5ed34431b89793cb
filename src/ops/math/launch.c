#include "ops/math/launch.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cpu/runtime/cpu.h"
#include "backend/opencl/runtime/opencl.h"
#include "core/overlap.h"
#include "core/regions.h"
#include "core/view.h"
#include "expr/extract.h"
#include "ops/copy/copy.h"

typedef struct {
  st_engine *engine;
  st_job job;
  st_extracted extracted;
  st_element scalars[ST_MAX_SCALARS];
  const st_tensor *inputs[ST_MAX_OPERANDS];
  st_tensor *copies; /* of the inputs, by number, where a target would overwrite them too early */
} prepared;

static st_status prepare(st_engine *engine, const st_launch *launch, prepared *self) {
  const st_extracted *extracted = &self->extracted;
  ST_TRY(st_extract_program(engine, launch->expression, launch->results, launch->target_count,
                            &self->extracted));
  self->engine = engine;
  self->job.program = extracted->program;
  self->job.scalars = self->scalars;
  self->job.divisors = launch->divisors;
  self->job.in_place = false;
  self->copies = NULL;
  for (int i = 0; i < extracted->program.input_count; i++)
    self->inputs[i] = launch->inputs[extracted->inputs[i]];
  return st_convert_scalars(engine, launch->expression, extracted->scalars,
                            extracted->program.scalar_count, self->scalars);
}

/* Keeps a broadcast small. */
static st_status copy_input(st_engine *engine, prepared *self, int input) {
  size_t bytes = (size_t)self->job.program.input_count * sizeof(st_tensor);
  if (!self->copies) {
    self->copies = st_allocate(engine, bytes);
    if (!self->copies) return ST_NO_MEMORY;
    memset(self->copies, 0, bytes);
  }
  st_tensor distinct = *self->inputs[input];
  for (int axis = 0; axis < distinct.shape.ndim; axis++)
    if (distinct.strides[axis] == 0) st_view_slice(&distinct, axis, 0, 1, 1);
  self->inputs[input] = &self->copies[input];
  return st_astype(engine, &distinct, distinct.dtype, NULL, &self->copies[input]);
}

static st_status settle_overlap(st_engine *engine, const st_launch *launch, prepared *self) {
  for (int input = 0; input < self->job.program.input_count; input++) {
    for (int i = 0; i < launch->target_count && self->inputs[input]->storage; i++) {
      const st_tensor *target = launch->targets[i];
      if (!st_may_overlap(target, self->inputs[input])) continue;
      if (launch->results[i].fold == ST_OP_NONE && st_same_elements(target, self->inputs[input]))
        self->job.in_place = true;
      else
        ST_TRY(copy_input(engine, self, input));
    }
  }
  return ST_OK;
}

static st_status run_region(void *context) {
  const prepared *self = context;
  if (self->job.loop.operands[0].storage->device) return st_opencl_run(self->engine, &self->job);
  return st_program_folds(&self->job.program) ? st_cpu_reduce(self->engine, &self->job)
                                              : st_cpu_elementwise(self->engine, &self->job);
}

static st_status run_prepared(st_engine *engine, const st_launch *launch, prepared *self) {
  st_job *job = &self->job;
  st_device *device = st_tensor_device(launch->targets[0]);
  st_loop_begin(&job->loop, launch->shape, launch->reduced);
  for (int i = 0; i < launch->target_count + job->program.input_count; i++) {
    const st_tensor *tensor =
        i < launch->target_count ? launch->targets[i] : self->inputs[i - launch->target_count];
    st_loop_add(&job->loop, tensor);
    if (tensor->storage) st_note_traffic(engine, device, st_tensor_bytes(tensor));
  }
  st_loop_plan(&job->loop);
  /* A job that runs out of memory between regions is run again, which it cannot be once it has
     overwritten an input. */
  return job->in_place || self->copies ? run_region(self)
                                       : st_each_region(&job->loop, run_region, self);
}

/* A fold of no elements is its identity. */
static st_status fill_identities(st_engine *engine, const st_launch *launch) {
  for (int i = 0; i < launch->target_count; i++) {
    st_operation fold = (st_operation)launch->results[i].fold;
    st_dtype dtype = launch->targets[i]->dtype;
    if (fold == ST_OP_NONE) continue;
    st_element identity = st_fold_identity(fold, dtype);
    ST_TRY(st_fill(engine, launch->targets[i], st_element_load(dtype, &identity)));
  }
  return ST_OK;
}

st_status st_launch_run(st_engine *engine, const st_launch *launch) {
  prepared self;
  ST_TRY(prepare(engine, launch, &self));
  if (st_shape_size(launch->shape) == 0) return fill_identities(engine, launch);
  ST_TRY(st_shape_check(engine, launch->shape, ST_MAX_ITEMSIZE));
  st_status status = launch->may_overlap ? settle_overlap(engine, launch, &self) : ST_OK;
  if (status == ST_OK) status = run_prepared(engine, launch, &self);
  for (int i = 0; self.copies && i < self.job.program.input_count; i++)
    st_tensor_release(&self.copies[i]);
  free(self.copies);
  return status;
}
