/* Runs an element-wise job, tile by tile. */
#include "backend/cpu/math/interpreter.h"
#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"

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
static bool can_join_tiles(const st_plan *plan) {
  bool is_direct = plan->takes_tiles && plan->tiling.row_axis < 0;
  for (int i = 0; i < plan->job->loop.count; i++) is_direct &= plan->access[i] == ST_ACCESS_DIRECT;
  return is_direct;
}

static void run_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const st_plan *plan = context;
  st_interpreter interpreter;
  st_interpreter_start(&interpreter, plan, worker->scratch);
  st_tile tile;
  st_tile_seek(&plan->tiling, first, &tile);
  if (can_join_tiles(plan)) {
    tile.columns =
        st_min(end * plan->tiling.columns, st_tiling_row_length(&plan->tiling)) - tile.index[0];
    end = first + 1;
  }
  for (int64_t number = first; number < end; number++, st_tile_next(&plan->tiling, &tile))
    run_tile(&interpreter, &tile);
  if (plan->streaming) plan->moves->fence();
}

st_status st_cpu_elementwise(st_engine *engine, const st_job *job) {
  st_plan plan;
  st_plan_begin(&plan, job, engine->arch);
  st_plan_cut(&plan);
  st_work work = {.task = run_tiles,
                  .context = &plan,
                  .items = plan.tiling.count,
                  .item_cost = st_plan_tile_cost(&plan),
                  .scratch_bytes = plan.scratch_bytes};
  return st_parallel(engine, &work);
}
