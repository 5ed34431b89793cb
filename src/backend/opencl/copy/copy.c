/* Copies on a device. The driver does a dense copy, a transpose goes through tiles, and any other
   copy runs as a program of one step. */
#include "backend/opencl/codegen/indexer.h"
#include "backend/opencl/copy/transpose.h"

enum { TARGET, SOURCE };

static bool is_dense_along(const st_loop *loop, int axis) {
  const st_loop_operand *target = &loop->operands[TARGET], *source = &loop->operands[SOURCE];
  return !source->chain && target->strides[axis] == target->itemsize &&
         source->strides[axis] == source->itemsize;
}

/* Moves a short dense last axis, such as the four bytes of a pixel, as one element. */
static void merge_last_axis(st_loop *loop) {
  int last = loop->shape.ndim - 1;
  int64_t bytes = loop->shape.lengths[last] * loop->operands[TARGET].itemsize, bits = 0;
  if (last == 0 || !is_dense_along(loop, last) || ST_MAX_WORD_SIZE % bytes != 0) return;
  for (int i = TARGET; i <= SOURCE; i++) {
    bits |= loop->operands[i].offset;
    for (int axis = 0; axis < last; axis++) bits |= loop->operands[i].strides[axis];
  }
  if (bits % bytes != 0) return;
  loop->shape.ndim--;
  loop->operands[TARGET].itemsize = loop->operands[SOURCE].itemsize = bytes;
}

static st_status copy_slice(st_engine *engine, const void *context, int64_t first, int64_t count) {
  const st_loop *loop = context;
  const st_loop_operand *target = &loop->operands[TARGET], *source = &loop->operands[SOURCE];
  int64_t size = target->itemsize;
  return ST_CL(engine, EnqueueCopyBuffer, target->storage->device->queue,
               st_opencl_buffer(source->storage), st_opencl_buffer(target->storage),
               (size_t)(source->offset + first * size), (size_t)(target->offset + first * size),
               (size_t)(count * size), 0, NULL, NULL);
}

static st_status choose_nothing(st_engine *engine, st_opencl_plan *plan) {
  (void)engine, (void)plan;
  return ST_OK;
}

static st_status copy_densely(st_engine *engine, st_opencl_plan *plan) {
  const st_loop *loop = &plan->job->loop;
  return st_each_slice(engine, plan->device, loop->shape.lengths[0], ST_MOVE_WORK, copy_slice,
                       loop);
}

st_status st_opencl_prepare_copy(st_engine *engine, st_job *job, st_job_plan **plan) {
  static const st_opencl_plan_kind dense = {sizeof(st_opencl_plan), choose_nothing, copy_densely};
  st_loop *loop = &job->loop;
  merge_last_axis(loop);
  if (loop->shape.ndim == 1 &&
      (is_dense_along(loop, 0) || (loop->shape.lengths[0] == 1 && !loop->operands[SOURCE].chain)))
    return st_opencl_make_plan(engine, job, &dense, plan);
  ST_TRY(st_opencl_prepare_transpose(engine, job, plan));
  if (*plan) return ST_OK;
  st_job_use_words(job);
  return st_opencl_prepare_elementwise(engine, job, plan);
}

st_status st_opencl_copy(st_engine *engine, st_loop *loop) {
  st_job job = {.program = {.node_count = 1,
                            .input_count = 1,
                            .result_count = 1,
                            .nodes = &(st_node){ST_OP_INPUT, ST_UINT8, {0}},
                            .results = &(st_result){0}},
                .loop = *loop};
  return st_run_job_once(engine, &job, st_opencl_prepare_copy);
}
