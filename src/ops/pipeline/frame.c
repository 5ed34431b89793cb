#include "ops/pipeline/frame.h"

#include "ops/copy/copy.h"
#include "ops/pipeline/stage_run.h"
#include "ops/pipeline/tiles.h"

void st_frame_operand(const st_frame *frame, const st_stage *stage, int operand, st_tensor *view) {
  const st_load *load = &stage->loads[operand];
  st_view_through(st_frame_tensor(frame, load->value), load->map,
                  &(st_box){.shape = *stage->value->operands[operand]->shape}, view);
}

static st_status make_padded(st_engine *engine, const st_tensor *source, const st_padding *padding,
                             st_tensor *view) {
  ST_TRY(st_tensor_check(engine, source));
  if (source->chain && source->chain->depth == ST_MAX_CHAIN)
    ST_TRY(st_astype(engine, source, source->dtype, NULL, view));
  else
    st_tensor_share(view, source);
  return st_keep_if_ok(st_view_pad(engine, view, padding), view);
}

static st_status make_layout(st_engine *engine, const st_tensor *source, const st_value *value,
                             st_tensor *view) {
  ST_TRY(st_dense(engine, source, source->dtype, st_tensor_device(source), view));
  if (value->dtype != source->dtype)
    return st_keep_if_ok(st_view_bitcast(engine, view, value->dtype), view);
  view->shape = *value->shape;
  view->offset += value->layout->offset;
  for (int axis = 0; axis < view->shape.ndim; axis++)
    view->strides[axis] = value->layout->strides[axis];
  return ST_OK;
}

static st_status run_without_pass(st_engine *engine, const st_frame *frame, const st_stage *stage) {
  const st_value *value = stage->value;
  if (value->kind == ST_VALUE_CONSTANT)
    return st_dense(engine, value->constant, value->dtype, frame->device,
                    st_frame_tensor(frame, value));
  st_tensor source;
  st_frame_operand(frame, stage, 0, &source);
  if (value->kind == ST_VALUE_ITEM)
    return st_read_element(engine, &source, source.offset, st_frame_slot(frame, value));
  if (value->kind == ST_VALUE_PAD)
    return make_padded(engine, &source, value->padding, st_frame_tensor(frame, value));
  return make_layout(engine, &source, value, st_frame_tensor(frame, value));
}

st_status st_run_task(st_engine *engine, st_crew **crew, const st_frame *frame,
                      const st_task *task) {
  const st_stage *root = task->stage;
  if (!task->pass) return run_without_pass(engine, frame, root);
  st_stage_run run = {.engine = engine, .frame = frame, .member = task->pass->members};
  for (int i = 0; i < root->output_count; i++) {
    const st_value *output = root->outputs[i];
    st_tensor *target = st_frame_tensor(frame, output);
    if (!target->storage)
      ST_TRY(st_create(engine, output->dtype, output->shape, frame->device, target));
    run.targets[i] = target;
  }
  uint64_t traffic = engine->traffic;
  ST_TRY(task->pass->count == 1 ? st_run_stage(&run, &(st_box){.shape = *root->extent})
                                : st_run_tiles(engine, crew, frame, task));
  engine->traffic = traffic + (uint64_t)task->written;
  st_note_traffic(engine, frame->device, task->read);
  return ST_OK;
}
