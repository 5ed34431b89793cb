#include "ops/pipeline/tile_worker.h"

#include <stdlib.h>

#include "backend/registry.h"
#include "expr/pipeline/slice.h"

st_tile_worker *st_new_tile_worker(st_engine *engine, const st_tile_task *task, st_engine *own) {
  const st_pass *pass = task->pass;
  const int term_count =
      pass->terms ? pass->terms->stage.output_count - pass->terms->stored_count : 0;
  int count = term_count;
  for (int i = 0; i < pass->count; i++) count += pass->members[i].stage->output_count;
  st_tile_worker *self = st_allocate(engine, sizeof *self + (size_t)count * sizeof(st_tensor));
  if (!self) return NULL;
  self->task = task;
  self->engine = own;
  self->status = ST_OK;
  self->read_ahead = (st_read_ahead){0};
  self->recording = (st_recording){0};
  self->next_tile = self->repeats = 0;
  self->term_box = (st_box){0};
  self->buffer_count = 0;
  for (int i = 0; i < pass->count; i++) {
    self->regions[i].is_held = false;
    self->buffers[i] = self->room + self->buffer_count;
    self->buffer_count += pass->members[i].stage->output_count;
  }
  self->terms = self->room + self->buffer_count;
  self->buffer_count += self->term_count = term_count;
  self->term_member = pass->members[0];
  if (pass->terms) self->term_member.stage = &pass->terms->stage;
  for (int i = 0; i < count; i++) self->room[i].storage = NULL, self->room[i].chain = NULL;
  return self;
}

void st_free_tile_worker(st_tile_worker *self) {
  for (int i = 0; i < self->buffer_count; i++) st_tensor_release(&self->room[i]);
  st_backend_of(self->task->frame.device)->free_replay(self->recording.replay);
  self->engine->read_ahead = NULL;
  free(self);
}

/* Computes a member's work. A recording takes it one index at a time, since the rows of a ring do
   not always follow each other. */
static st_status run_work(const st_stage_run *run, const st_box *work) {
  if (!run->recording) return st_run_stage(run, work);
  const int axis = run->member->pace.axis;
  st_box part = *work;
  part.shape.lengths[axis] = 1;
  for (int64_t i = 0; i < work->shape.lengths[axis]; i++, part.start[axis]++)
    ST_TRY(st_run_stage(run, &part));
  return ST_OK;
}

/* Returns where an output of the term stage is kept. */
static const st_tensor *find_terms(const st_tile_worker *self, int output) {
  const st_term_stage *terms = self->task->pass->terms;
  return output < terms->stored_count
             ? st_frame_tensor(&self->task->frame, terms->stage.outputs[output])
             : &self->terms[output - terms->stored_count];
}

/* Returns whether any reader of a member with slices starts further along its rows. If none does,
   the border is where they all start. */
static bool is_read_shifted(const st_pass *pass, int member) {
  for (const st_member *reader = pass->members; reader < pass->members + member; reader++)
    for (int i = 0; i < reader->stage->load_count; i++) {
      if (reader->sources[i].member != member) continue;
      const st_index_map *map = reader->stage->loads[i].map;
      for (int axis = pass->members[member].pace.axis + 1; axis < map->source_ndim; axis++)
        if (map->origin[axis] != 0) return true;
    }
  return false;
}

/* Sets the run's member, and the targets for a region of it. */
static st_status place_outputs(st_tile_worker *self, int member, const st_region *region,
                               st_stage_run *run) {
  const st_pass *pass = self->task->pass;
  run->member = &pass->members[member];
  run->leaves_undivided = member == 0 && self->task->has_bands;
  run->has_buffered_outputs = member > 0 || run->leaves_undivided;
  run->streams = member == 0 && self->task->streams;
  st_buffer_layout layout = self->task->layout;
  layout.ring_axis = pass->has_slices && member > 0 ? run->member->pace.axis : -1;
  for (int i = 0; i < run->member->stage->output_count; i++) {
    const st_value *output = run->member->stage->outputs[i];
    layout.aligns_source =
        output->kind == ST_VALUE_PAD && (layout.ring_axis < 0 || is_read_shifted(pass, member));
    bool is_buffered = member > 0 || (run->leaves_undivided && output->kind == ST_VALUE_TOTAL);
    st_tensor *buffer = &self->buffers[member][i];
    if (is_buffered) ST_TRY(st_place_buffer(self->engine, output, region, layout, buffer));
    run->targets[i] = is_buffered ? buffer : st_frame_tensor(&self->task->frame, output);
  }
  return ST_OK;
}

static st_stage_run new_run(st_tile_worker *self, st_recording *recording) {
  return (st_stage_run){.engine = self->engine,
                        .frame = &self->task->frame,
                        .buffers = self->buffers,
                        .recording = recording};
}

/* Computes the regions that the worker has. */
static st_status run_members(st_tile_worker *self, st_recording *recording) {
  const st_pass *pass = self->task->pass;
  for (int member = pass->count - 1; member >= 0; member--) {
    st_region *region = &self->regions[member];
    if (!region->has_work) continue;
    st_stage_run run = new_run(self, recording);
    if (member == 0 && pass->terms) {
      run.member = &self->term_member;
      for (int i = 0; i < run.member->stage->output_count; i++)
        run.targets[i] = find_terms(self, i);
    } else {
      ST_TRY(place_outputs(self, member, region, &run));
    }
    ST_TRY(run_work(&run, &region->work));
    st_finish_region(pass, region);
  }
  return ST_OK;
}

/* The buffers have the rows of a whole tile even for the last, so a replay can go on through it. */
static st_status place_terms(st_tile_worker *self, const st_box *tile) {
  const st_pass *pass = self->task->pass;
  self->term_box = *tile;
  self->term_box.shape.lengths[pass->slide_axis] = pass->tile.lengths[pass->slide_axis];
  const st_region region = {.needed = self->term_box, .work = self->term_box};
  const st_buffer_layout layout = {.aligns_rows = true, .is_exact = true, .ring_axis = -1};
  const st_value *const *values = pass->terms->stage.outputs + pass->terms->stored_count;
  for (int i = 0; i < self->term_count; i++)
    ST_TRY(st_place_buffer(self->engine, values[i], &region, layout, &self->terms[i]));
  return ST_OK;
}

static st_status fold_terms(st_tile_worker *self, const st_box *tile) {
  st_stage_run run = new_run(self, NULL);
  ST_TRY(place_outputs(self, 0, &(st_region){.needed = *tile, .work = *tile}, &run));
  for (int i = 0; i < run.member->stage->output_count; i++)
    if (run.member->stage->outputs[i]->kind == ST_VALUE_TOTAL)
      ST_TRY(st_fold_terms(&run, i, find_terms(self, self->task->pass->terms->terms_of[i]), tile));
  return ST_OK;
}

static st_status run_box(st_tile_worker *self, const st_box *box) {
  st_find_regions(self->task->pass, box, false, self->regions);
  return run_members(self, NULL);
}

static void forget_buffers(st_tile_worker *self) {
  for (int i = 0; i < self->task->pass->count; i++) self->regions[i].is_held = false;
}

static void skip_slices(st_box *tile, int axis, int64_t count) {
  tile->start[axis] += count;
  tile->shape.lengths[axis] -= count;
}

/* Runs one slice to fill the buffers, and records the next if enough others repeat it. It takes the
   slices that it has run off `tile`. */
static st_status start_replay(st_tile_worker *self, st_box *tile) {
  enum { LEAST_REPEATS = 2 };
  const int axis = self->task->pass->slide_axis;
  if (self->recording.is_refused || tile->shape.lengths[axis] < 2) return ST_OK;
  st_box slice = *tile;
  slice.shape.lengths[axis] = 1;
  ST_TRY(run_box(self, &slice));
  skip_slices(tile, axis, 1);
  slice.start[axis]++;
  st_find_regions(self->task->pass, &slice, false, self->regions);
  const int64_t repeats = st_count_repeats(self->task->pass, self->regions);
  if (repeats < LEAST_REPEATS) return ST_OK;
  st_backend_of(self->task->frame.device)->free_replay(self->recording.replay);
  self->recording = (st_recording){.pass = self->task->pass,
                                   .regions = self->regions,
                                   .terms = self->terms,
                                   .term_count = self->term_count,
                                   .tile = self->term_box,
                                   .is_uncached = self->task->is_uncached};
  ST_TRY(run_members(self, &self->recording));
  skip_slices(tile, axis, 1);
  if (!self->recording.is_refused) self->repeats = repeats;
  return ST_OK;
}

/* Replays as many of a tile's slices as it can, and takes them off `tile`. */
static st_status replay_slices(st_tile_worker *self, int64_t number, st_box *tile) {
  const int axis = self->task->pass->slide_axis;
  if (number != self->next_tile || tile->start[axis] == 0) {
    self->repeats = 0;
    forget_buffers(self);
  }
  self->next_tile = number + 1;
  if (self->repeats == 0) ST_TRY(start_replay(self, tile));
  const int64_t count = st_min(self->repeats, tile->shape.lengths[axis]);
  if (count == 0) return ST_OK;
  /* The rings turn, so the buffers no longer hold what the regions say. */
  forget_buffers(self);
  st_backend_of(self->task->frame.device)->run_replay(self->recording.replay, count);
  self->repeats -= count;
  skip_slices(tile, axis, count);
  return ST_OK;
}

st_status st_run_tile(st_tile_worker *self, int64_t number, const st_box *tile) {
  const st_pass *pass = self->task->pass;
  st_box rest = *tile;
  if (pass->terms) ST_TRY(place_terms(self, tile));
  if (pass->has_slices) ST_TRY(replay_slices(self, number, &rest));
  if (st_shape_size(&rest.shape) > 0) ST_TRY(run_box(self, &rest));
  if (pass->terms) ST_TRY(fold_terms(self, tile));
  st_end_tile(&self->read_ahead);
  return ST_OK;
}
