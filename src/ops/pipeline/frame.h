/* Runs the tasks of a pipeline that need no Lua. A frame holds the tensors and numbers of one run.
 */
#ifndef ST_OPS_PIPELINE_FRAME_H
#define ST_OPS_PIPELINE_FRAME_H

#include "expr/pipeline/pipeline.h"
#include "ops/pipeline/crew.h"

typedef struct {
  const st_pipeline *pipeline;
  st_device *device;
  st_tensor *tensors; /* by slot; each owns a reference, or holds nothing */
  st_number *numbers;
} st_frame;

static inline st_tensor *st_frame_tensor(const st_frame *frame, const st_value *value) {
  return &frame->tensors[frame->pipeline->slots[value->id]];
}

static inline st_number *st_frame_slot(const st_frame *frame, const st_value *number) {
  return &frame->numbers[frame->pipeline->slots[number->id]];
}

static inline st_number st_frame_number(const st_frame *frame, const st_value *value) {
  return value->kind == ST_VALUE_LITERAL ? st_literal_number(value) : *st_frame_slot(frame, value);
}

/* Makes `view` a borrowed view of one operand of a stage that has no program. */
void st_frame_operand(const st_frame *frame, const st_stage *stage, int operand, st_tensor *view);

/* Runs a pass, a view or an item. An output whose slot already has a tensor is written there, which
   must not overlap anything that the run reads. After ST_NO_MEMORY the task can be run again. */
st_status st_run_task(st_engine *engine, st_crew **crew, const st_frame *frame,
                      const st_task *task);

#endif
