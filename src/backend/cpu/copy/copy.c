/* The strided copy. */
#include <string.h>

#include "backend/cpu/copy/copy_plan.h"
#include "backend/cpu/math/gather.h"
#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"
#include "core/regions.h"

/* These count the target. Prefetchers start anew with each run, which pays only for a copy that
   outgrows the second-level cache. */
enum { REVERSED_RUN_BYTES = 96 << 10, REVERSED_FROM_BYTES = 1 << 20 };

/* The part of the source that a tile reads. */
static st_patch source_patch(const st_copy_plan *plan, const st_tile *tile) {
  const st_tiling *tiling = &plan->tiling;
  st_patch patch = st_patch_of(tiling, tile, &tiling->loop->operands[1]);
  patch.columns = st_min(patch.columns + plan->overhang,
                         st_tiling_row_length(tiling) - tile->index[tiling->column_axis]);
  return patch;
}

static st_ahead ahead_of(const st_copy_plan *plan, const st_tile *next) {
  const st_loop_operand *source = &plan->tiling.loop->operands[1];
  if (!next || source->chain || !plan->tiling.is_transposed) return (st_ahead){0};
  st_patch patch = source_patch(plan, next);
  if (patch.row_step != source->itemsize) return (st_ahead){0};
  return st_ahead_of(st_patch_grid(source, patch).data, patch.columns,
                     patch.rows * source->itemsize, patch.column_step);
}

static st_grid target_grid(const st_copy_plan *plan, const st_tile *tile) {
  const st_loop_operand *target = &plan->tiling.loop->operands[0];
  return st_patch_grid(target, st_patch_of(&plan->tiling, tile, target));
}

/* The kernel that takes this tile from where it lies, if there is one. */
static st_deliverer deliverer_of(const st_copy_plan *plan, st_patch patch) {
  int64_t size = plan->tiling.loop->operands[1].itemsize;
  if (!plan->staging_pitch) return plan->streaming->direct;
  if (plan->shuffler) return plan->shuffler;
  bool has_strips =
      patch.rows * size >= ST_CACHE_LINE && patch.columns * size >= ST_COMMON_PACKET_BYTES;
  return has_strips ? plan->transposer : NULL;
}

static void stream_tile(const st_copy_plan *plan, const st_tile *tile, const st_tile *next,
                        st_grid staging) {
  const st_loop_operand *source = &plan->tiling.loop->operands[1];
  st_patch patch = source_patch(plan, tile);
  st_delivery delivery = {.to = target_grid(plan, tile),
                          .rows = tile->rows,
                          .columns = tile->columns,
                          .overhang = plan->overhang,
                          .read_columns = patch.columns,
                          .is_first = tile->index[plan->tiling.column_axis] == 0,
                          .is_one_run = plan->joins_rows,
                          .ahead = ahead_of(plan, next),
                          .staging = staging};
  st_deliverer deliver = deliverer_of(plan, patch);
  if (deliver)
    delivery.from = st_patch_grid(source, patch);
  else
    st_gather(plan->moves, staging, source, patch);
  (deliver ? deliver : plan->streaming->staged)(&delivery);
}

static void move_tile(const st_copy_plan *plan, const st_tile *tile, st_grid to) {
  const st_loop_operand *source = &plan->tiling.loop->operands[1];
  st_gather(plan->moves, to, source, st_patch_of(&plan->tiling, tile, source));
}

static void stage_tile(const st_copy_plan *plan, const st_tile *tile, const st_tile *next,
                       st_grid staging) {
  st_grid to = target_grid(plan, tile);
  st_ahead ahead = ahead_of(plan, next);
  int64_t bytes = tile->columns * to.column_step;
  move_tile(plan, tile, staging);
  for (int64_t row = 0; row < tile->rows; row++) {
    st_fetch_bytes(&ahead, bytes);
    memcpy(to.data + row * to.row_step, staging.data + row * staging.row_step, (size_t)bytes);
  }
}

static void copy_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const st_copy_plan *plan = context;
  st_grid staging = {worker->scratch, plan->staging_pitch, plan->tiling.loop->operands[0].itemsize};
  st_tile next;
  st_tile_seek(&plan->tiling, first, &next);
  for (int64_t number = first; number < end; number++) {
    st_tile tile = next;
    const st_tile *after = number + 1 < plan->tiling.count ? &next : NULL;
    if (after) st_tile_next(&plan->tiling, &next);
    if (plan->streaming)
      stream_tile(plan, &tile, after, staging);
    else if (plan->staging_pitch)
      stage_tile(plan, &tile, after, staging);
    else
      move_tile(plan, &tile, target_grid(plan, &tile));
  }
  if (plan->streaming) plan->moves->fence();
}

/* Staging depends on where the target lies, so each run decides on it, in its own copy of the plan.
 */
static st_status run_on_threads(st_engine *engine, st_copy_plan plan) {
  const st_loop *loop = plan.tiling.loop;
  st_plan_staging(&plan, engine->arch);
  /* The cost is that of the mean tile, since tiles at the edges may be slivers. */
  int64_t elements = st_divide_up(st_shape_size(&loop->shape), plan.tiling.count);
  st_work work = {.task = copy_tiles,
                  .context = &plan,
                  .items = plan.tiling.count,
                  .item_cost = loop->operands[1].chain && !plan.has_long_runs
                                   ? 4 * elements * loop->operands[1].chain->depth
                                   : elements * loop->operands[0].itemsize / 4 + 1,
                  .scratch_bytes =
                      (plan.shuffler ? ST_MOST_CHANNELS : plan.tiling.rows) * plan.staging_pitch};
  if (!plan.streaming &&
      st_shape_size(&loop->shape) >= REVERSED_FROM_BYTES / loop->operands[0].itemsize)
    work.reversible_run = st_divide_up(REVERSED_RUN_BYTES, elements * loop->operands[0].itemsize);
  return st_parallel(engine, &work);
}

/* A copy of one tile is too small for staging or for threads. */
static st_status run_copy(st_engine *engine, st_copy_plan *plan) {
  st_tiling *tiling = &plan->tiling;
  st_tiling_recount(tiling);
  if (tiling->count > 1) return run_on_threads(engine, *plan);
  const st_loop_operand *target = &tiling->loop->operands[0], *source = target + 1;
  const st_grid to = st_patch_grid(target, st_whole_patch(tiling, target));
  const st_patch from = st_whole_patch(tiling, source);
  if (source->chain)
    st_gather(plan->moves, to, source, from);
  else
    plan->moves->move(to, st_patch_grid(source, from), from.rows, from.columns, source->itemsize);
  return ST_OK;
}

typedef struct {
  st_job_plan base;
  st_loop *loop;
  st_copy_plan copy;
} kept_plan;

static st_status run_kept(st_engine *engine, st_job_plan *plan) {
  return run_copy(engine, &((kept_plan *)plan)->copy);
}

/* The plan of a job with a chained view runs only once. */
static st_status run_chained(st_engine *engine, st_job_plan *plan) {
  return st_cpu_copy(engine, ((kept_plan *)plan)->loop);
}

st_status st_cpu_prepare_copy(st_engine *engine, st_job *job, st_job_plan **plan) {
  kept_plan *self = st_allocate(engine, sizeof *self);
  if (!self) return ST_NO_MEMORY;
  /* Memory may run out between two regions, and by then the source must not have changed. */
  bool may_split = job->loop.operands[1].chain && !job->overwrites_source;
  self->base.run = may_split ? run_chained : run_kept;
  self->loop = &job->loop;
  if (!may_split) st_plan_copy(&self->copy, &job->loop, engine->arch);
  *plan = &self->base;
  return ST_OK;
}

typedef struct {
  st_engine *engine;
  st_loop *loop;
} request;

static st_status copy_region(void *context) {
  const request *self = context;
  st_copy_plan plan;
  st_plan_copy(&plan, self->loop, self->engine->arch);
  return run_copy(self->engine, &plan);
}

st_status st_cpu_copy(st_engine *engine, st_loop *loop) {
  st_chain grouped;
  st_group_chained_runs(loop, &grouped);
  request self = {engine, loop};
  return st_copy_needs_regions(loop) ? st_each_region(loop, copy_region, &self)
                                     : copy_region(&self);
}

void st_cpu_copy_alone(st_loop *loop) {
  st_chain grouped;
  st_group_chained_runs(loop, &grouped);
  st_copy_plan plan;
  st_plan_copy(&plan, loop, st_arch_best());
  st_tile tile;
  st_tile_seek(&plan.tiling, 0, &tile);
  for (int64_t left = plan.tiling.count; left > 0; left--, st_tile_next(&plan.tiling, &tile))
    move_tile(&plan, &tile, target_grid(&plan, &tile));
}
