#include "ops/pipeline/recording.h"

#include "backend/registry.h"
#include "expr/extract.h"

/* The ring is the part of the buffer that holds what is needed of it now. */
static st_motion motion_in_ring(const st_tensor *buffer, const st_box *needed, int64_t step,
                                int axis, const st_tensor *view) {
  int64_t place = view->offset - buffer->offset;
  for (int i = 0; i < buffer->shape.ndim; i++) place -= needed->start[i] * buffer->strides[i];
  for (int outer = 0; outer < axis; outer++) place %= buffer->strides[outer];
  const int64_t pitch = buffer->strides[axis] * st_itemsize(buffer->dtype);
  const int64_t rows = needed->shape.lengths[axis];
  return (st_motion){step * pitch, (rows - place / buffer->strides[axis]) * pitch, rows * pitch};
}

static st_motion motion_of(const st_stage_run *run, const st_tensor *view) {
  const st_recording *recording = run->recording;
  const st_pass *pass = recording->pass;
  for (const st_tensor *terms = recording->terms; terms < recording->terms + recording->term_count;
       terms++)
    if (terms->storage == view->storage)
      return motion_in_ring(terms, &recording->tile, 1, pass->slide_axis, view);
  for (int i = 1; i < pass->count; i++) {
    const st_region *region = &recording->regions[i];
    const int axis = pass->members[i].pace.axis;
    for (int k = 0; k < pass->members[i].stage->output_count; k++)
      if (run->buffers[i][k].storage == view->storage)
        return motion_in_ring(&run->buffers[i][k], &region->needed,
                              region->work.shape.lengths[axis], axis, view);
  }
  const st_pace pace = run->member->pace;
  const int64_t stride = view->shape.ndim > 0 ? view->strides[pace.axis] : 0;
  return (st_motion){.advance = pace.step * stride * st_itemsize(view->dtype)};
}

/* The job has its program and scalars. */
static st_status record(const st_stage_run *run, st_job *job, const st_tensor *views,
                        bool may_widen) {
  st_recording *recording = run->recording;
  st_motion motions[ST_MAX_OPERANDS];
  job->in_place = false;
  st_loop_begin(&job->loop, &views->shape, 0);
  for (int i = 0; i < job->program.result_count + job->program.input_count; i++) {
    recording->is_refused |= views[i].chain != NULL;
    st_loop_add(&job->loop, &views[i]);
    motions[i] = motion_of(run, &views[i]);
  }
  if (recording->is_refused) return ST_OK;
  st_loop_plan(&job->loop);
  bool is_added = false;
  ST_TRY(st_backend_of(run->frame->device)
             ->add_to_replay(run->engine, &recording->replay,
                             &(st_replay_job){job, motions, may_widen, recording->is_uncached},
                             &is_added));
  recording->is_refused = !is_added;
  return ST_OK;
}

st_status st_record_program(const st_stage_run *run, const st_tensor *views,
                            const st_number *numbers, bool may_widen) {
  const st_stage_program *program = run->member->stage->program;
  st_element scalars[ST_MAX_SCALARS];
  for (const st_node *node = program->nodes; node < program->nodes + program->node_count; node++) {
    if (node->operation != ST_OP_SCALAR) continue;
    const int16_t number = node->operands[0];
    ST_TRY(st_convert_scalar(run->engine,
                             (st_scalar_source){number, node->dtype, (uint8_t)node->operands[1]},
                             numbers[number], &scalars[number]));
  }
  st_result results[ST_MAX_OUTPUTS];
  for (int i = 0; i < program->output_count; i++)
    results[i] = (st_result){program->outputs[i].node, ST_OP_NONE};
  st_job job;
  job.program = (st_program){program->node_count,   program->load_count, program->scalar_count,
                             program->output_count, program->nodes,      results};
  job.scalars = scalars;
  return record(run, &job, views, may_widen);
}

st_status st_record_copy(const st_stage_run *run, const st_tensor *target,
                         const st_tensor *source) {
  const st_node input = {ST_OP_INPUT, target->dtype, {0}};
  const st_result result = {0, ST_OP_NONE};
  const st_element no_scalars = {{0}};
  st_job job;
  job.program = (st_program){1, 1, 0, 1, &input, &result};
  job.scalars = &no_scalars;
  return record(run, &job, (const st_tensor[]){*target, *source}, false);
}
