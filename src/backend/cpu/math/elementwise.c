/* Runs an element-wise job, tile by tile. */
#include "backend/cpu/math/interpreter.h"
#include "backend/cpu/math/traffic.h"
#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"

enum { MOST_SCRATCH_BYTES = 8 << 10 };

static void run_rows(st_interpreter *interpreter) {
  int64_t block = interpreter->plan->block;
  for (int64_t row = 0; row < interpreter->rows; row++) {
    st_interpreter_row(interpreter, row);
    for (int64_t first = 0; first < interpreter->columns; first += block)
      st_interpreter_block(interpreter, first, st_min(block, interpreter->columns - first));
  }
}

static void run_tile(st_interpreter *interpreter, const st_tile *tile) {
  st_interpreter_load(interpreter, tile);
  if (interpreter->plan->takes_tiles)
    st_interpreter_tile(interpreter);
  else
    run_rows(interpreter);
  st_interpreter_store(interpreter);
}

/* Tiles of one axis that need no staging are as good as one. */
static bool can_join_tiles(const st_tile_plan *plan) {
  bool is_direct = plan->takes_tiles && plan->tiling.row_axis < 0;
  for (int i = 0; i < plan->job->loop.count; i++) is_direct &= plan->access[i] <= ST_ACCESS_SPACED;
  return is_direct;
}

static void run_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const st_tile_plan *plan = context;
  st_interpreter interpreter;
  st_interpreter_start(&interpreter, plan, worker);
  st_tile tile;
  st_tile_seek(&plan->tiling, first, &tile);
  /* One long call of a kernel would leave no time between calls to read ahead. */
  if (can_join_tiles(plan) && !worker->read_ahead) {
    tile.columns =
        st_min(end * plan->tiling.columns, st_tiling_row_length(&plan->tiling)) - tile.index[0];
    end = first + 1;
  }
  for (int64_t number = first; number < end; number++) {
    if (number > first) st_tile_next(&plan->tiling, &tile);
    run_tile(&interpreter, &tile);
  }
  if (plan->streaming) plan->moves->fence();
}

/* The schedule's steps and clauses follow it. */
typedef struct {
  st_job_plan base;
  uint64_t staged; /* a bit for each input that run_one_step stages */
  int64_t most;    /* the elements of its one tile */
  st_tile_plan tiles;
} elementwise_plan;

static int64_t widest_itemsize(const st_tile_plan *plan) {
  const st_loop *loop = &plan->job->loop;
  int64_t widest = plan->schedule.widest;
  for (int i = 0; i < loop->count; i++) widest = st_max(widest, loop->operands[i].itemsize);
  return widest;
}

static st_status run_on_threads(st_engine *engine, st_job_plan *base) {
  st_tile_plan *plan = &((elementwise_plan *)base)->tiles;
  st_tiling_recount(&plan->tiling);
  int64_t elements = st_divide_up(st_shape_size(&plan->job->loop.shape), plan->tiling.count);
  /* Costs are those of float32, and the time follows the number of packets. Narrow elements count
   * in full toward the next poll, so they only limit the workers. */
  const int64_t usual = sizeof(float), widest = widest_itemsize(plan);
  const int64_t least = st_divide_up(ST_COST_PER_WORKER * usual, plan->schedule.cost * widest);
  st_work work = {.task = run_tiles,
                  .context = plan,
                  .items = plan->tiling.count,
                  .item_cost = elements * plan->schedule.cost * st_max(widest / usual, 1),
                  .most_workers = (int)st_clamp(st_shape_size(&plan->job->loop.shape) / least, 1,
                                                ST_MAX_THREADS),
                  .scratch_bytes = plan->scratch_bytes,
                  .reversible_run = st_reversible_run(plan, 1)};
  return st_parallel(engine, &work);
}

/* Returns the elements of the one tile, or 0 if a loop of one axis has since grown past it. */
ST_INLINE int64_t count_of_one_tile(const elementwise_plan *self) {
  const st_shape *shape = &self->tiles.job->loop.shape;
  return shape->ndim > 1 ? self->most : shape->lengths[0] <= self->most ? shape->lengths[0] : 0;
}

ST_INLINE char *first_element(const st_job *job, int slot) {
  const st_loop_operand *operands = job->loop.operands;
  return slot < job->loop.count ? operands[slot].storage->data + operands[slot].offset
                                : (char *)&job->scalars[slot - job->loop.count];
}

/* One kernel on one tile that needs no staging is one call, with no slots. */
static st_status run_one_kernel(st_engine *engine, st_job_plan *base) {
  const elementwise_plan *self = (elementwise_plan *)base;
  const int64_t count = count_of_one_tile(self);
  if (count == 0) return run_on_threads(engine, base);
  const st_job *job = self->tiles.job;
  const st_step *step = (const st_step *)(self + 1);
  const void *in[] = {first_element(job, step->in[0]), first_element(job, step->in[1]),
                      first_element(job, step->in[2])};
  step->kernel(count, first_element(job, 0), in, step->uniform);
  return ST_OK;
}

/* Any other step on one tile needs no thread and no interpreter either. */
static st_status run_one_step(st_engine *engine, st_job_plan *base) {
  const st_tile_plan *plan = &((elementwise_plan *)base)->tiles;
  const st_tiling *tiling = &plan->tiling;
  const st_job *job = plan->job;
  const int64_t count = count_of_one_tile((elementwise_plan *)base);
  if (count == 0) return run_on_threads(engine, base);
  _Alignas(ST_CACHE_LINE) char scratch[MOST_SCRATCH_BYTES];
  char *slots[ST_MAX_SLOTS];
  const int operand_count = job->loop.count;
  for (int i = 0; i < operand_count; i++) slots[i] = first_element(job, i);
  for (uint64_t left = ((elementwise_plan *)base)->staged; left; left &= left - 1) {
    int i = __builtin_ctzll(left);
    const st_loop_operand *operand = &job->loop.operands[i];
    st_grid from = {slots[i], st_row_stride(tiling, operand), st_column_stride(tiling, operand)};
    slots[i] = scratch + plan->staging_offset[i];
    plan->moves->move((st_grid){slots[i], plan->staging_pitch[i], operand->itemsize}, from,
                      tiling->rows, tiling->columns, operand->itemsize);
  }
  st_place_slots(&plan->schedule, &job->program, job->scalars, scratch, 0, slots);
  st_run_step(plan->schedule.steps, slots, count, job->in_place, NULL);
  return ST_OK;
}

/* Returns whether run_one_step suits the plan, and notes the inputs that it has to stage. */
static bool is_one_step(elementwise_plan *self) {
  const st_tile_plan *plan = &self->tiles;
  const st_job *job = plan->job;
  self->staged = 0;
  for (int i = 0; i < job->loop.count; i++) {
    if (plan->access[i] <= ST_ACCESS_SPACED || plan->access[i] == ST_ACCESS_UNIFORM) continue;
    const st_loop_operand *operand = &job->loop.operands[i];
    if (i < job->program.result_count || !operand->storage || operand->chain) return false;
    self->staged |= UINT64_C(1) << i;
  }
  bool is_one_row = plan->tiling.row_axis < 0 || plan->is_flat;
  return plan->takes_tiles && is_one_row && (plan->tiling.count == 1 || can_join_tiles(plan)) &&
         !plan->streaming && plan->scratch_bytes <= MOST_SCRATCH_BYTES &&
         plan->schedule.uniform_count == 0;
}

st_status st_cpu_prepare_elementwise(st_engine *engine, st_job *job, st_job_plan **plan) {
  elementwise_plan *self = st_allocate(engine, sizeof *self + st_schedule_bytes(&job->program));
  if (!self) return ST_NO_MEMORY;
  st_tile_plan_begin(&self->tiles, self + 1, job, engine->arch);
  st_tile_plan_cut(&self->tiles);
  self->most = self->tiles.tiling.rows * self->tiles.tiling.columns;
  self->base.run = !is_one_step(self)                                    ? run_on_threads
                   : self->staged || !self->tiles.schedule.steps->kernel ? run_one_step
                                                                         : run_one_kernel;
  *plan = &self->base;
  return ST_OK;
}
