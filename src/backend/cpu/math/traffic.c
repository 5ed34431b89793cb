#include "backend/cpu/math/traffic.h"

enum {
  REVERSED_RUN_BYTES = 192 << 10, /* Prefetchers start anew with each run. */
  MOST_REVERSED_BYTES =
      7 * ST_CACHE_BYTES / 2, /* Of more, too little is left in cache to pay for that. */
  MOST_STREAMED_COST = 4,     /* A dearer operation waits for the processor, not for memory. */
  LEAST_STREAMED_ROW = 128,
  LEAST_RAGGED_ROW = 1024,
};

bool st_is_leading(const st_tile_plan *plan, int index) {
  const st_loop *loop = &plan->job->loop;
  const st_loop_operand *operand = &loop->operands[index];
  if (!operand->storage || plan->access[index] == ST_ACCESS_FOLDED) return false;
  if (operand->strides[0] == 0 || st_column_stride(&plan->tiling, operand) == 0) return false;
  return index + 1 == loop->count || operand[1].storage != operand->storage;
}

int64_t st_memory_traffic(const st_tile_plan *plan) {
  const st_loop *loop = &plan->job->loop;
  int64_t elements = st_shape_size(&loop->shape), bytes = 0;
  if (elements < ST_CACHE_BYTES / (ST_MAX_OPERANDS * ST_MAX_ITEMSIZE)) return 0;
  for (int i = 0; i < loop->count; i++)
    bytes += st_is_leading(plan, i) ? loop->operands[i].itemsize : 0;
  return st_min(elements, ST_CACHE_BYTES) * bytes >= ST_CACHE_BYTES ? bytes : 0;
}

/* Streamed stores hold up the loads behind them, so more work then hides behind memory. */
bool st_takes_little_work(const st_tile_plan *plan, int64_t traffic, bool streams) {
  enum { BYTES_PER_DIVISION = 8 };
  const st_program *program = &plan->job->program;
  int64_t leading = 0, divisions = 0;
  for (const st_node *node = program->nodes; node < program->nodes + program->node_count; node++)
    divisions += node->operation == ST_OP_DIV || node->operation == ST_OP_SQRT;
  for (int i = 0; i < program->input_count; i++)
    leading += st_is_leading(plan, program->result_count + i);
  return divisions * BYTES_PER_DIVISION <= traffic &&
         st_computed_nodes(program) <= (streams ? 8 * st_max(leading, 1) : 2 * leading);
}

/* Streaming saves reading the result's lines, but takes a step, and holds up the stores behind it.
 */
bool st_is_worth_streaming(const st_tile_plan *plan, int index, int64_t traffic) {
  const st_job *job = plan->job;
  int64_t cost = 0;
  if (index >= job->program.result_count || plan->access[index] != ST_ACCESS_DIRECT ||
      job->in_place || (traffic == 0 && !job->streams))
    return false;
  for (int i = 0; i < job->program.node_count; i++)
    cost = st_max(cost, st_operations[job->program.nodes[i].operation].cost);
  const int64_t size = job->loop.operands[index].itemsize,
                width = st_tiling_row_length(&plan->tiling);
  /* Rows that end inside a cache line have to be long, since their ends are slow. */
  const bool has_whole_lines =
      (width * size | st_row_stride(&plan->tiling, &job->loop.operands[index])) % ST_CACHE_LINE ==
      0;
  return cost <= MOST_STREAMED_COST &&
         width >= (has_whole_lines ? LEAST_STREAMED_ROW : LEAST_RAGGED_ROW) &&
         (job->streams ||
          st_shape_size(&job->loop.shape) >= ST_CACHE_BYTES / st_max(size, traffic / 2));
}

/* The processor's own prefetcher often loses a stream
   that others follow a few rows behind. */
uint64_t st_find_leading_rows(const st_tile_plan *plan) {
  enum { LEAST_BYTES = 6 << 20, LEAST_LEAD = 1 << 10 };
  const st_loop *loop = &plan->job->loop;
  const int64_t elements = st_shape_size(&loop->shape);
  uint64_t found = 0;
  for (int i = plan->job->program.result_count; i < loop->count; i++) {
    const st_loop_operand *own = &loop->operands[i];
    if (elements < LEAST_BYTES / own->itemsize || plan->access[i] > ST_ACCESS_SPACED) continue;
    int64_t least = 0, most = 0;
    for (const st_loop_operand *other = loop->operands; other < loop->operands + loop->count;
         other++) {
      const int64_t lead = other->storage == own->storage ? own->offset - other->offset : 0;
      least = st_min(least, lead), most = st_max(most, lead);
    }
    found |= (uint64_t)(least == 0 && most >= LEAST_LEAD) << i;
  }
  return found;
}

int64_t st_reversible_run(const st_tile_plan *plan, int64_t tiles) {
  int64_t bytes = 0;
  for (int i = 0; i < plan->job->loop.count; i++)
    bytes += st_is_leading(plan, i) ? plan->job->loop.operands[i].itemsize : 0;
  if (st_shape_size(&plan->job->loop.shape) > MOST_REVERSED_BYTES / st_max(bytes, 1)) return 0;
  bytes *= tiles * plan->tiling.rows * plan->tiling.columns;
  return st_divide_up(REVERSED_RUN_BYTES, st_max(bytes, 1));
}
