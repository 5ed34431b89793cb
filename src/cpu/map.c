/* Runs an element-wise job, tile by tile. */
#include "core/parallel.h"
#include "cpu/cpu.h"
#include "cpu/interpreter.h"

static void map_tile(st_interpreter *interpreter, const st_tile *tile) {
  int64_t block = interpreter->plan->block;
  st_interpreter_load(interpreter, tile);
  for (int64_t row = 0; row < interpreter->rows; row++) {
    st_interpreter_row(interpreter, row);
    for (int64_t first = 0; first < interpreter->columns; first += block)
      st_interpreter_block(interpreter, first, st_min(block, interpreter->columns - first));
  }
  st_interpreter_store(interpreter);
}

static void map_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const st_plan *plan = context;
  st_interpreter interpreter;
  st_interpreter_start(&interpreter, plan, worker->scratch);
  st_tile tile;
  st_tile_seek(&plan->tiling, first, &tile);
  for (int64_t number = first; number < end; number++, st_tile_next(&plan->tiling, &tile))
    map_tile(&interpreter, &tile);
  if (plan->streams) plan->moves->fence();
}

st_status st_cpu_map(st_engine *engine, const st_job *job) {
  st_plan plan;
  st_plan_begin(&plan, job, engine->arch);
  st_plan_cut(&plan);
  st_work work = {.task = map_tiles,
                  .context = &plan,
                  .items = plan.tiling.count,
                  .item_cost = st_plan_tile_cost(&plan),
                  .scratch_bytes = plan.scratch_bytes};
  return st_parallel(engine, &work);
}
