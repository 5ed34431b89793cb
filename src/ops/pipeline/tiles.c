/* Threads share the tiles, each with buffers of its own. Consecutive tiles are neighbours, so a
   thread keeps the rows that they have in common.

   If tiles cut the axes that the root folds, their totals meet in a few bands, which are folded at
   the end. The bands follow from the shapes alone, so the thread count cannot change a bit. */
#include "ops/pipeline/tiles.h"

#include <stdlib.h>
#include <string.h>

#include "core/read_ahead.h"
#include "ops/copy/copy.h"
#include "ops/pipeline/bands.h"
#include "ops/pipeline/stage_run.h"
#include "ops/pipeline/tile_buffer.h"

typedef struct {
  st_engine *engine;
  st_status status;
  st_tensor *buffers[ST_MAX_MEMBERS]; /* the root's are for the totals of one tile */
  st_region regions[ST_MAX_MEMBERS];
  st_read_ahead read_ahead;
  int buffer_count;
  st_tensor room[];
} worker_state;

typedef struct {
  st_frame frame;
  const st_pass *pass;
  const st_stage *root;
  int order[ST_MAX_NDIM];      /* of the axes, from the one that changes most often */
  int64_t counts[ST_MAX_NDIM]; /* of the tiles along each axis */
  /* A group is the tiles whose totals meet. An item is the tiles of one group in one band. */
  int64_t groups, per_group, per_item;
  st_bands bands;
  st_buffer_layout layout;
  bool reads_ahead;
  atomic_bool has_failed;
  worker_state *states[ST_MAX_THREADS];
} tiled_pass;

static st_box tile_at(const tiled_pass *self, int64_t number) {
  int64_t places[ST_MAX_NDIM] = {0};
  for (int i = 0; i < self->root->extent->ndim; i++) {
    int axis = self->order[i];
    places[axis] = number % self->counts[axis];
    number /= self->counts[axis];
  }
  return st_tile_box(self->root->extent, &self->pass->tile, places);
}

static st_status run_tile(const tiled_pass *self, worker_state *state, const st_box *tile,
                          int64_t band) {
  const st_pass *pass = self->pass;
  st_find_regions(pass, tile, false, state->regions);
  st_stage_run run = {.engine = state->engine, .frame = &self->frame, .buffers = state->buffers};
  for (int member = pass->count - 1; member >= 0; member--) {
    st_region *region = &state->regions[member];
    if (!region->has_work) continue;
    run.member = &pass->members[member];
    run.leaves_undivided = member == 0 && self->bands.count > 0;
    run.has_buffered_outputs = member > 0 || run.leaves_undivided;
    for (int i = 0; i < run.member->stage->output_count; i++) {
      const st_value *output = run.member->stage->outputs[i];
      bool is_buffered = member > 0 || (run.leaves_undivided && output->kind == ST_VALUE_TOTAL);
      st_tensor *buffer = &state->buffers[member][i];
      if (is_buffered) ST_TRY(st_place_buffer(state->engine, output, region, self->layout, buffer));
      run.targets[i] = is_buffered ? buffer : st_frame_tensor(&self->frame, output);
    }
    ST_TRY(st_run_stage(&run, &region->work));
    st_finish_region(pass, region);
  }
  st_end_tile(&state->read_ahead);
  return self->bands.count ? st_add_to_band(state->engine, &self->bands, band, tile, state->room)
                           : ST_OK;
}

static bool is_stopped(void *worker) {
  return st_worker_stopped(worker);
}

static void run_items(void *context, const st_worker *worker, int64_t first, int64_t end) {
  tiled_pass *self = context;
  worker_state *state = self->states[worker->index];
  state->engine->read_ahead = self->reads_ahead ? &state->read_ahead : NULL;
  state->engine->policy.interrupt = is_stopped;
  state->engine->policy.interrupt_data = (void *)worker;
  int64_t bands = st_max(self->bands.count, 1);
  for (int64_t item = first; item < end; item++) {
    int64_t group = item / bands, band = item % bands;
    int64_t last = st_min((band + 1) * self->per_item, self->per_group);
    for (int64_t number = band * self->per_item; number < last; number++) {
      if (atomic_load_explicit(&self->has_failed, memory_order_relaxed)) return;
      st_box tile = tile_at(self, group * self->per_group + number);
      state->status = run_tile(self, state, &tile, band);
      if (state->status == ST_OK && number + 1 < last) state->status = st_poll(state->engine);
      if (state->status != ST_OK) atomic_store(&self->has_failed, true);
    }
  }
}

/* The folded axes change first, so that the tiles of a group are consecutive. */
static void count_tiles(tiled_pass *self) {
  const st_shape *extent = self->root->extent;
  int placed = 0;
  self->groups = self->per_group = 1;
  for (int is_folded = 1; is_folded >= 0; is_folded--)
    for (int slides = 1; slides >= 0; slides--)
      for (int axis = extent->ndim - 1; axis >= 0; axis--) {
        if (st_has_axis(self->root->lines, axis) != is_folded ||
            (axis == self->pass->slide_axis) != slides)
          continue;
        self->order[placed++] = axis;
        self->counts[axis] = st_divide_up(extent->lengths[axis], self->pass->tile.lengths[axis]);
        *(is_folded ? &self->per_group : &self->groups) *= self->counts[axis];
      }
}

static worker_state *new_state(st_engine *engine, const st_pass *pass, st_engine *own) {
  int count = 0;
  for (int i = 0; i < pass->count; i++) count += pass->members[i].stage->output_count;
  worker_state *state = st_allocate(engine, sizeof *state + (size_t)count * sizeof(st_tensor));
  if (!state) return NULL;
  state->engine = own;
  state->status = ST_OK;
  state->read_ahead = (st_read_ahead){0};
  state->buffer_count = 0;
  for (int i = 0; i < pass->count; i++) {
    state->regions[i].is_held = false;
    state->buffers[i] = state->room + state->buffer_count;
    state->buffer_count += pass->members[i].stage->output_count;
  }
  for (int i = 0; i < count; i++) state->room[i].storage = NULL, state->room[i].chain = NULL;
  return state;
}

/* Runs the work, and passes on the failure of any worker. */
static st_status run_on_crew(st_engine *engine, st_crew **crew, tiled_pass *self,
                             const st_work *work) {
  int workers = st_work_workers(engine, work), ready = 0;
  ST_TRY(st_crew_prepare(engine, crew, workers));
  while (ready < workers &&
         (self->states[ready] = new_state(engine, self->pass, (*crew)->engines[ready])))
    ready++;
  st_status status = ready == workers ? st_parallel(engine, work) : ST_NO_MEMORY;
  for (int i = 0; i < ready; i++) {
    worker_state *state = self->states[i];
    if (status == ST_OK && state->status != ST_OK)
      status = st_fail(engine, state->status, "%s", state->engine->error);
    for (int k = 0; k < state->buffer_count; k++) st_tensor_release(&state->room[k]);
    state->engine->read_ahead = NULL;
    free(state);
  }
  st_crew_trim(*crew, workers);
  return status;
}

static st_status run_checked(st_engine *engine, st_crew **crew, tiled_pass *self) {
  self->layout = (st_buffer_layout){.aligns_rows = true, .is_exact = self->pass->minds_strides};
  /* Joins, lookups and functions of lines are quicker on contiguous operands. */
  for (int i = 0; i < self->pass->count; i++)
    self->layout.aligns_rows &= self->pass->members[i].stage->kind <= ST_STAGE_PAD;
  count_tiles(self);
  self->per_item = self->per_group;
  self->bands.count = 0;
  st_status status = ST_OK;
  if (self->per_group > 1) {
    self->per_item = st_divide_up(self->per_group, st_wanted_bands(self->root, self->groups));
    status = st_open_bands(engine, &self->frame, self->root,
                           st_divide_up(self->per_group, self->per_item), &self->bands);
  }
  st_work work = {.task = run_items,
                  .context = self,
                  .items = self->groups * st_max(self->bands.count, 1),
                  .item_cost = st_min(self->per_item, INT32_MAX) * self->pass->tile_cost};
  if (status == ST_OK) status = run_on_crew(engine, crew, self, &work);
  return self->per_group > 1 ? st_close_bands(engine, &self->bands, status) : status;
}

/* A loan or a mapped buffer is checked once, on the calling thread. The workers then get it as
   plain memory, through a copy of the frame's tensors. */
st_status st_run_tiles(st_engine *engine, st_crew **crew, const st_frame *frame,
                       const st_task *task) {
  enum { MOST_CACHED_BYTES = 8 << 20 };
  tiled_pass self;
  self.frame = *frame;
  self.pass = task->pass;
  self.root = task->stage;
  self.reads_ahead = task->read + task->written > MOST_CACHED_BYTES;
  atomic_init(&self.has_failed, false);
  int count = frame->pipeline->tensor_count;
  bool has_checks = false;
  for (int i = 0; i < count; i++) {
    if (!frame->tensors[i].storage || !frame->tensors[i].storage->before_access) continue;
    ST_TRY(st_tensor_check(engine, &frame->tensors[i]));
    has_checks = true;
  }
  if (!has_checks) return run_checked(engine, crew, &self);
  st_tensor *tensors = st_allocate(engine, (size_t)count * (sizeof *tensors + sizeof(st_storage)));
  if (!tensors) return ST_NO_MEMORY;
  st_storage *storages = (st_storage *)(tensors + count);
  for (int i = 0; i < count; i++) {
    tensors[i] = frame->tensors[i];
    if (!tensors[i].storage || !tensors[i].storage->before_access) continue;
    storages[i] = (st_storage){.references = 1, .data = tensors[i].storage->data};
    tensors[i].storage = &storages[i];
  }
  self.frame.tensors = tensors;
  st_status status = run_checked(engine, crew, &self);
  free(tensors);
  return status;
}
