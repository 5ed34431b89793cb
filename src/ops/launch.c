#include "ops/launch.h"

#include <stdlib.h>
#include <string.h>

#include "core/overlap.h"
#include "core/view.h"
#include "cpu/cpu.h"
#include "opencl/opencl.h"
#include "ops/copy.h"

/* What the targets need of an expression, numbered afresh. */
typedef struct {
  st_job job;
  st_node nodes[ST_MAX_NODES];
  st_result results[ST_MAX_RESULTS];
  st_element scalars[ST_MAX_SCALARS];
  const st_tensor *inputs[ST_MAX_OPERANDS];
  st_tensor *copies; /* of the inputs, by number, where a target would overwrite them too early */
} linked;

static st_status convert_scalar(st_engine *engine, const st_expression *expression, int scalar,
                                st_element *element) {
  st_scalar_source source = expression->scalars[scalar];
  st_number number = expression->numbers[source.number];
  if (source.role == ST_DIVISOR && st_number_to_real(number) == 0)
    return st_refuse(engine, "integer division by the number 0");
  if (source.role == ST_SHIFT_COUNT && st_is_unsigned(source.dtype) &&
      st_number_to_real(number) < 0)
    return st_refuse(engine, "%s cannot hold the shift count %s; shift the other way",
                     st_dtype_name(source.dtype), st_number_text(number).text);
  *element = (st_element){{0}};
  return st_element_convert(engine, source.dtype, element, number);
}

static void mark_needed(const st_launch *launch, int16_t *needed) {
  const st_expression *expression = launch->expression;
  memset(needed, 0, (size_t)expression->node_count * sizeof *needed);
  for (int i = 0; i < launch->target_count; i++) needed[launch->targets[i].result.node] = true;
  for (int i = expression->node_count - 1; i >= 0; i--)
    for (int k = 0; needed[i] && k < st_node_arity(&expression->nodes[i]); k++)
      needed[expression->nodes[i].operands[k]] = true;
}

static st_status link_program(st_engine *engine, const st_launch *launch, linked *self) {
  const st_expression *expression = launch->expression;
  st_program *program = &self->job.program;
  *program = (st_program){
      .nodes = self->nodes, .results = self->results, .result_count = launch->target_count};
  int16_t renumbered[ST_MAX_NODES];
  mark_needed(launch, renumbered);
  for (int i = 0; i < expression->node_count; i++) {
    if (!renumbered[i]) continue;
    st_node node = expression->nodes[i];
    for (int k = 0; k < st_node_arity(&node); k++) node.operands[k] = renumbered[node.operands[k]];
    if (node.operation == ST_OP_SCALAR) {
      ST_TRY(convert_scalar(engine, expression, node.operands[0],
                            &self->scalars[program->scalar_count]));
      node.operands[0] = (int16_t)program->scalar_count++;
    } else if (st_node_arity(&node) == 0) {
      self->inputs[program->input_count] = launch->inputs[node.operands[0]];
      node.operands[0] = (int16_t)program->input_count++;
    }
    renumbered[i] = (int16_t)program->node_count;
    self->nodes[program->node_count++] = node;
  }
  if (program->result_count > ST_MAX_RESULTS ||
      program->result_count + program->input_count > ST_MAX_OPERANDS)
    return st_refuse(engine,
                     "%d tensors with %d results cannot be fused: the limits are %d results, and "
                     "%d of both together",
                     program->input_count, program->result_count, ST_MAX_RESULTS, ST_MAX_OPERANDS);
  for (int i = 0; i < launch->target_count; i++) {
    st_result result = launch->targets[i].result;
    self->results[i] = (st_result){renumbered[result.node], result.fold};
  }
  self->job.scalars = self->scalars;
  return ST_OK;
}

/* Keeps a broadcast small. */
static st_status copy_input(st_engine *engine, linked *self, int input) {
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

static st_status settle_overlap(st_engine *engine, const st_launch *launch, linked *self) {
  for (int input = 0; input < self->job.program.input_count; input++) {
    for (int i = 0; i < launch->target_count && self->inputs[input]->storage; i++) {
      const st_tensor *target = launch->targets[i].tensor;
      if (!st_may_overlap(target, self->inputs[input])) continue;
      if (self->results[i].fold == ST_OP_NONE && st_same_elements(target, self->inputs[input]))
        self->job.in_place = true;
      else
        ST_TRY(copy_input(engine, self, input));
    }
  }
  return ST_OK;
}

static st_status run_linked(st_engine *engine, const st_launch *launch, linked *self) {
  st_job *job = &self->job;
  st_device *device = st_tensor_device(launch->targets[0].tensor);
  st_loop_begin(&job->loop, launch->shape, launch->reduced);
  for (int i = 0; i < launch->target_count + job->program.input_count; i++) {
    const st_tensor *tensor = i < launch->target_count ? launch->targets[i].tensor
                                                       : self->inputs[i - launch->target_count];
    st_loop_add(&job->loop, tensor);
    if (tensor->storage) st_note_traffic(engine, device, st_tensor_bytes(tensor));
  }
  st_loop_plan(&job->loop);
  if (device) return st_opencl_run(engine, job);
  return st_program_folds(&job->program) ? st_cpu_reduce(engine, job) : st_cpu_map(engine, job);
}

/* A fold of no elements is its identity. */
static st_status fill_identities(st_engine *engine, const st_launch *launch) {
  for (int i = 0; i < launch->target_count; i++) {
    const st_target *target = &launch->targets[i];
    if (target->result.fold == ST_OP_NONE) continue;
    st_element identity =
        st_fold_identity((st_operation)target->result.fold, target->tensor->dtype);
    ST_TRY(st_fill(engine, target->tensor, st_element_load(target->tensor->dtype, &identity)));
  }
  return ST_OK;
}

st_status st_launch_run(st_engine *engine, const st_launch *launch) {
  linked self;
  self.copies = NULL;
  self.job.in_place = false;
  ST_TRY(link_program(engine, launch, &self));
  if (st_shape_size(launch->shape) == 0) return fill_identities(engine, launch);
  ST_TRY(st_shape_check(engine, launch->shape, ST_MAX_ITEMSIZE));
  st_status status = launch->may_overlap ? settle_overlap(engine, launch, &self) : ST_OK;
  if (status == ST_OK) status = run_linked(engine, launch, &self);
  for (int i = 0; self.copies && i < self.job.program.input_count; i++)
    st_tensor_release(&self.copies[i]);
  free(self.copies);
  return status;
}
