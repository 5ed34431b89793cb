/* Runs a job whose only result is `any` or `all` of every element. One element can decide the
   answer, so the job stops at the first block that holds such an element. */
#include <stdatomic.h>

#include "backend/cpu/math/interpreter.h"
#include "backend/cpu/reduce/fold.h"
#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"

enum { LONGEST_BLOCK = 2048, LONG_TILE = 128 << 10 };

/* The schedule's steps and clauses follow this in memory. */
typedef struct {
  st_job_plan base;
  st_tile_plan plan;
  st_fold fold;
  bool deciding_value; /* true for `any`, and false for `all` */
  int64_t first_tile;  /* that of the current work's item 0 */
  atomic_bool is_decided;
} search;

static bool tile_decides(const search *self, st_interpreter *interpreter) {
  for (int64_t row = 0; row < interpreter->rows; row++) {
    st_interpreter_row(interpreter, row);
    for (int64_t first = 0; first < interpreter->columns; first += self->plan.block) {
      int64_t count = st_min(self->plan.block, interpreter->columns - first);
      st_interpreter_block(interpreter, first, count);
      st_rows block = {interpreter->slots[self->plan.schedule.folded[0]], 1, count, 0};
      uint8_t total;
      self->fold.of_elements->across(&block, &total, &self->fold.identity);
      if (total == self->deciding_value) return true;
    }
  }
  return false;
}

static void search_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  search *self = context;
  st_interpreter interpreter;
  st_interpreter_start(&interpreter, &self->plan, worker);
  st_tile tile;
  st_tile_seek(&self->plan.tiling, self->first_tile + first, &tile);
  for (int64_t item = first; item < end && !atomic_load(&self->is_decided); item++) {
    if (item > first) st_tile_next(&self->plan.tiling, &tile);
    st_interpreter_load(&interpreter, &tile);
    if (tile_decides(self, &interpreter))
      atomic_store_explicit(&self->is_decided, true, memory_order_relaxed);
  }
}

/* The first tile often decides, so no thread is woken before it has been searched. */
static st_status run(st_engine *engine, st_job_plan *base) {
  search *self = (search *)base;
  st_work work = {.task = search_tiles,
                  .context = self,
                  .items = 1,
                  .item_cost = st_tile_cost(&self->plan),
                  .scratch_bytes = self->plan.scratch_bytes};
  atomic_store_explicit(&self->is_decided, false, memory_order_relaxed);
  self->first_tile = 0;
  ST_TRY(st_parallel(engine, &work));
  self->first_tile = 1;
  work.items = self->plan.tiling.count - 1;
  if (work.items > 0 && !atomic_load(&self->is_decided)) ST_TRY(st_parallel(engine, &work));
  const st_loop_operand *result = &self->plan.job->loop.operands[0];
  result->storage->data[result->offset] =
      (char)(atomic_load(&self->is_decided) == self->deciding_value);
  return ST_OK;
}

st_status st_cpu_prepare_any_all(st_engine *engine, st_job *job, st_job_plan **plan) {
  search *self = st_allocate(engine, sizeof *self + st_schedule_bytes(&job->program));
  if (!self) return ST_NO_MEMORY;
  self->base.run = run;
  self->fold = st_fold_of(job, 0, engine->arch, false);
  self->deciding_value = job->program.results[0].fold == ST_OP_BOR;
  st_tile_plan *tiles = &self->plan;
  st_tile_plan_begin(tiles, self + 1, job, engine->arch);
  /* With nothing to compute, the kernel's own early exit is enough. */
  if (tiles->schedule.step_count > 0)
    tiles->block = st_min(tiles->block, LONGEST_BLOCK);
  else if (tiles->access[1] == ST_ACCESS_DIRECT)
    tiles->tile_elements = tiles->tile_columns = LONG_TILE;
  st_tile_plan_cut(tiles);
  *plan = &self->base;
  return ST_OK;
}
