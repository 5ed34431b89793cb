/* Shares the tiles of a pass among threads.

   If tiles cut the axes that the root folds, their totals meet in a few bands, which are folded at
   the end. The bands follow from the shapes alone, so the thread count cannot change a bit. */
#include "ops/pipeline/tiles.h"

#include <stdlib.h>

#include "ops/pipeline/bands.h"
#include "ops/pipeline/tile_worker.h"

typedef struct {
  st_tile_task task;
  const st_stage *root;
  int order[ST_MAX_NDIM];      /* of the axes, from the one that changes most often */
  int64_t counts[ST_MAX_NDIM]; /* of the tiles along each axis */
  /* A group is the tiles whose totals meet. An item is the tiles of one group in one band. */
  int64_t groups, per_group, per_item;
  st_bands bands;
  bool reads_ahead;
  atomic_bool has_failed;
  st_tile_worker *states[ST_MAX_THREADS];
} tiled_pass;

static st_box tile_at(const tiled_pass *self, int64_t number) {
  int64_t places[ST_MAX_NDIM] = {0};
  for (int i = 0; i < self->root->extent->ndim; i++) {
    int axis = self->order[i];
    places[axis] = number % self->counts[axis];
    number /= self->counts[axis];
  }
  return st_tile_box(self->root->extent, &self->task.pass->tile, places);
}

static st_status run_tile(tiled_pass *self, st_tile_worker *state, int64_t number, int64_t band) {
  const st_box tile = tile_at(self, number);
  ST_TRY(st_run_tile(state, number, &tile));
  return self->bands.count ? st_add_to_band(state->engine, &self->bands, band, &tile, state->room)
                           : ST_OK;
}

static bool is_stopped(void *worker) {
  return st_worker_stopped(worker);
}

static void run_items(void *context, const st_worker *worker, int64_t first, int64_t end) {
  tiled_pass *self = context;
  st_tile_worker *state = self->states[worker->index];
  state->engine->read_ahead = self->reads_ahead ? &state->read_ahead : NULL;
  state->engine->policy.interrupt = is_stopped;
  state->engine->policy.interrupt_data = (void *)worker;
  int64_t bands = st_max(self->bands.count, 1);
  for (int64_t item = first; item < end; item++) {
    int64_t group = item / bands, band = item % bands;
    int64_t last = st_min((band + 1) * self->per_item, self->per_group);
    for (int64_t number = band * self->per_item; number < last; number++) {
      if (atomic_load_explicit(&self->has_failed, memory_order_relaxed)) return;
      state->status = run_tile(self, state, group * self->per_group + number, band);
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
            (axis == self->task.pass->slide_axis) != slides)
          continue;
        self->order[placed++] = axis;
        self->counts[axis] =
            st_divide_up(extent->lengths[axis], self->task.pass->tile.lengths[axis]);
        *(is_folded ? &self->per_group : &self->groups) *= self->counts[axis];
      }
}

/* Runs the work, and passes on the failure of any worker. */
static st_status run_on_crew(st_engine *engine, st_crew **crew, tiled_pass *self,
                             const st_work *work) {
  int workers = st_work_workers(engine, work), ready = 0;
  ST_TRY(st_crew_prepare(engine, crew, workers));
  while (ready < workers &&
         (self->states[ready] = st_new_tile_worker(engine, &self->task, (*crew)->engines[ready])))
    ready++;
  st_status status = ready == workers ? st_parallel(engine, work) : ST_NO_MEMORY;
  for (int i = 0; i < ready; i++) {
    st_tile_worker *state = self->states[i];
    if (status == ST_OK && state->status != ST_OK)
      status = st_fail(engine, state->status, "%s", state->engine->error);
    st_free_tile_worker(state);
  }
  st_crew_trim(*crew, workers);
  return status;
}

/* Only a stencil gains from aligned rows. Other loops would lose the long runs of contiguous ones,
   which joins, lookups and functions of lines also need. */
static bool is_stencil(const st_pass *pass) {
  bool has_shift = false;
  for (const st_member *member = pass->members; member < pass->members + pass->count; member++) {
    if (member->stage->kind > ST_STAGE_PAD) return false;
    for (int i = 0; i < member->stage->load_count; i++) {
      const st_index_map *map = member->stage->loads[i].map;
      for (int axis = 0; member->sources[i].member != 0 && axis < map->source_ndim; axis++)
        has_shift |= map->origin[axis] != 0;
    }
  }
  return has_shift;
}

static st_status run_checked(st_engine *engine, st_crew **crew, tiled_pass *self) {
  const st_pass *pass = self->task.pass;
  self->task.layout = (st_buffer_layout){.aligns_rows = pass->has_slices || is_stencil(pass),
                                         .is_exact = pass->minds_strides};
  count_tiles(self);
  self->per_item = self->per_group;
  self->bands.count = 0;
  st_status status = ST_OK;
  if (self->per_group > 1) {
    self->per_item = st_divide_up(self->per_group, st_wanted_bands(self->root, self->groups));
    status = st_open_bands(engine, &self->task.frame, pass,
                           st_divide_up(self->per_group, self->per_item), &self->bands);
  }
  self->task.has_bands = self->bands.count > 0;
  st_work work = {.task = run_items,
                  .context = self,
                  .items = self->groups * st_max(self->bands.count, 1),
                  .item_cost = st_min(self->per_item, INT32_MAX) * self->task.pass->tile_cost};
  if (status == ST_OK) status = run_on_crew(engine, crew, self, &work);
  return self->per_group > 1 ? st_close_bands(engine, &self->bands, status) : status;
}

/* A loan or a mapped buffer is checked once, on the calling thread. The workers then get it as
   plain memory, through a copy of the frame's tensors. */
st_status st_run_tiles(st_engine *engine, st_crew **crew, const st_frame *frame,
                       const st_task *task) {
  enum { MOST_CACHED_BYTES = 16 << 20 };
  tiled_pass self;
  self.task.frame = *frame;
  self.task.pass = task->pass;
  self.root = task->stage;
  self.task.is_uncached = task->read + task->written > MOST_CACHED_BYTES;
  self.reads_ahead = !task->pass->has_slices && self.task.is_uncached;
  self.task.streams = self.reads_ahead && task->stage->kind == ST_STAGE_PROGRAM &&
                      task->written >= ST_LEAST_STREAMED_BYTES;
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
  self.task.frame.tensors = tensors;
  st_status status = run_checked(engine, crew, &self);
  free(tensors);
  return status;
}
