#include "backend/cpu/math/tile_plan.h"

#include "backend/cpu/math/traffic.h"

enum {
  TILE_ELEMENTS = 16 << 10,
  MOST_TILE_COST = 512 << 10,
  STAGED_BYTES = 16 << 10,     /* All staged tiles together stay in the first-level cache. */
  TRANSPOSED_BYTES = 64 << 10, /* Transposed tiles need whole lines from many rows. */
  SPLIT_BYTES = 8 << 10,       /* Split pixels share that cache with the next tile's. */
  TRANSPOSED_COLUMNS = 128,
  CACHED_TRANSPOSED_COLUMNS = 256, /* Wider tiles pay if the operands are in cache. */
  WIDEST_IN_RESULT = 1024,
  SOURCE_RUN_BYTES = 256, /* Such a tile reads this much from each row of the source. */
  LONG_ROW = 128,
  STEP_COST = 100, /* As many elements are staged in the time that a step takes to start and end. */
  DEAR_COST = 4,
  REGISTER_BYTES = 24 << 10,
  CACHED_BLOCK = 1024,
  LINK_COST = 8, /* At worst, each link of a chain is followed for each element. */
  SHORTEST_BLOCK = 128,
  BLOCK_TRAFFIC = 4 << 10, /* A block takes few bytes, so all prefetches stay in flight. */
};

static bool is_stored(const st_job *job, int operand) {
  return operand < job->program.result_count && job->program.results[operand].fold == ST_OP_NONE;
}

static st_access choose_access(const st_tile_plan *plan, int index) {
  const st_job *job = plan->job;
  const st_loop_operand *operand = &job->loop.operands[index];
  int64_t width = st_tiling_row_length(&plan->tiling), size = operand->itemsize;
  int64_t along = st_column_stride(&plan->tiling, operand),
          down = st_row_stride(&plan->tiling, operand);
  bool is_result = index < job->program.result_count;
  if (is_result && !is_stored(job, index)) return ST_ACCESS_FOLDED;
  /* A result must not replace an input that another result has yet to read. */
  if (is_result && job->in_place && job->program.result_count > 1) return ST_ACCESS_STAGED;
  if (!operand->storage) return ST_ACCESS_STAGED;
  if (operand->chain) return width >= LONG_ROW ? ST_ACCESS_CHAINED : ST_ACCESS_STAGED;
  if (!is_result && along == 0 && (!plan->is_flat || down == 0)) return ST_ACCESS_UNIFORM;
  bool is_dense = along == size && (!plan->is_flat || down == width * size);
  return is_dense ? ST_ACCESS_DIRECT : ST_ACCESS_STAGED;
}

/* Returns 1 unless an operand that would be staged can be read where it lies. */
static uint8_t spacing_of(const st_tile_plan *plan, const st_program *program, int index,
                          st_arch arch) {
  const st_loop_operand *operand = &plan->job->loop.operands[index];
  if (plan->is_flat || plan->tiling.is_transposed || !operand->storage || operand->chain ||
      st_tiling_row_length(&plan->tiling) < ST_SHORT_ROW)
    return 1;
  return (uint8_t)st_max(
      st_spacing_of(program, index, st_column_stride(&plan->tiling, operand), arch), 1);
}

/* Returns whether the only staged operand is a transposed input that fits in the result's place.
   Reading it and writing the result then go on at the same time. */
static bool can_stage_in_result(const st_tile_plan *plan, int64_t staged_size) {
  const st_job *job = plan->job;
  const st_loop_operand *result = &job->loop.operands[0];
  if (!plan->takes_tiles || job->program.result_count > 1 || job->in_place ||
      plan->access[0] != ST_ACCESS_DIRECT)
    return false;
  const bool result_crowds = st_crowds_cache(st_row_stride(&plan->tiling, result));
  for (int i = 1; i < job->loop.count; i++) {
    const st_loop_operand *input = &job->loop.operands[i];
    if (plan->access[i] == ST_ACCESS_STAGED)
      return input->itemsize == staged_size && result->itemsize == staged_size && !input->chain &&
             !(result_crowds && st_crowds_cache(st_column_stride(&plan->tiling, input)));
  }
  return false;
}

static void propose_tile(st_tile_plan *plan, int64_t staged_size, int64_t traffic) {
  const st_tiling *tiling = &plan->tiling;
  int64_t elements = st_clamp(MOST_TILE_COST / plan->schedule.cost, CACHED_BLOCK, TILE_ELEMENTS);
  /* Threads share a few thousand of the dearest elements evenly only in smaller tiles. */
  if (plan->schedule.cost >= MOST_TILE_COST / CACHED_BLOCK && staged_size == 0 &&
      !st_program_folds(&plan->job->program))
    elements = CACHED_BLOCK / 4;
  bool is_square = tiling->is_transposed && !plan->is_flat &&
                   tiling->loop->shape.lengths[tiling->row_axis] >= ST_SHORT_ROW;
  plan->stages_in_result = is_square && traffic == 0 && can_stage_in_result(plan, staged_size);
  if (plan->stages_in_result) {
    plan->tile_columns = st_min(st_tiling_row_length(tiling), WIDEST_IN_RESULT);
    int64_t rows = st_clamp(SOURCE_RUN_BYTES / staged_size, ST_SHORT_ROW, TRANSPOSED_COLUMNS);
    plan->tile_elements = st_max(plan->tile_columns * rows, elements);
    return;
  }
  int64_t bytes = is_square ? TRANSPOSED_BYTES : plan->interleaved ? SPLIT_BYTES : STAGED_BYTES;
  if (staged_size > 0) elements = st_clamp(bytes / staged_size, CACHED_BLOCK, elements);
  plan->tile_elements = elements;
  int64_t columns = is_square && traffic == 0 && !st_program_folds(&plan->job->program)
                        ? CACHED_TRANSPOSED_COLUMNS
                        : TRANSPOSED_COLUMNS;
  plan->tile_columns = tiling->is_transposed ? columns : elements;
}

/* One step reads all of its operands side by side, however long a block is. */
static bool has_one_step(const st_tile_plan *plan) {
  return plan->schedule.step_count - plan->schedule.uniform_count <= 1;
}

static int64_t choose_block(const st_tile_plan *plan, int64_t traffic) {
  const st_schedule *schedule = &plan->schedule;
  if (schedule->register_count == 0 && !plan->chained) return INT32_MAX;
  if (has_one_step(plan) && !plan->chained) {
    const st_step *step = &schedule->steps[schedule->step_count - 1];
    bool condenses = !step->kernel && step->formula.condenses;
    return condenses ? TILE_ELEMENTS : REGISTER_BYTES / schedule->widest;
  }
  int64_t most = REGISTER_BYTES / (st_max(schedule->register_count, 1) * schedule->widest);
  if (traffic > 0) most = st_min(most, BLOCK_TRAFFIC / traffic);
  /* Narrow elements get longer blocks, so that starting a step costs them as little for each byte.
     So do flat tiles, whose blocks seldom end with a packet. */
  int64_t longest =
      (plan->is_flat ? 2 : 1) * CACHED_BLOCK * st_max((int64_t)sizeof(float) / schedule->widest, 1);
  /* Formulas are quickest on whole pairs of groups. */
  return st_clamp(most - most % (2 * SHORTEST_BLOCK), SHORTEST_BLOCK, longest);
}

static uint64_t choose_prefetched(const st_tile_plan *plan) {
  if (has_one_step(plan) || st_tiling_row_length(&plan->tiling) < CACHED_BLOCK) return 0;
  uint64_t chosen = 0;
  for (int i = 0; i < plan->job->loop.count; i++)
    chosen |= (uint64_t)(plan->access[i] <= ST_ACCESS_SPACED && st_is_leading(plan, i)) << i;
  return chosen;
}

static uint64_t find_interleaved(const st_tile_plan *plan) {
  const st_tiling *tiling = &plan->tiling;
  const st_loop *loop = tiling->loop;
  int64_t channels = st_tiling_height(tiling);
  uint64_t found = 0;
  for (int i = plan->job->program.result_count; i < loop->count && channels < ST_SHORT_ROW; i++) {
    const st_loop_operand *operand = &loop->operands[i];
    if (plan->access[i] != ST_ACCESS_STAGED || !operand->storage || operand->chain) continue;
    bool is_pixels = st_row_stride(tiling, operand) == operand->itemsize &&
                     st_column_stride(tiling, operand) == channels * operand->itemsize;
    found |= (uint64_t)is_pixels << i;
  }
  return found;
}

int st_folded_node(const st_job *job, int result) {
  st_result folded = job->program.results[result];
  if (folded.fold != ST_OP_ADD) return folded.node;
  const int source = st_unwidened(job->program.nodes, folded.node);
  /* The exact sum has to fit in an int64. */
  const int64_t size = st_itemsize(job->program.nodes[source].dtype);
  const bool fits =
      source != folded.node && st_shape_size(&job->loop.shape) <= INT64_MAX >> 8 * size;
  return fits ? source : folded.node;
}

/* Makes the rest of the plan, once the axes and `is_flat` are chosen. */
static void plan_steps(st_tile_plan *plan, void *room, st_arch arch) {
  const st_job *job = plan->job;
  const bool folds = st_program_folds(&job->program);
  st_result results[ST_MAX_RESULTS];
  st_program program = job->program;
  for (int i = 0; i < program.result_count; i++)
    results[i] = (st_result){(int16_t)st_folded_node(job, i), program.results[i].fold};
  program.results = results;
  uint8_t spacings[ST_MAX_OPERANDS];
  bool has_spaced = false;
  plan->uniform = plan->dense = plan->chained = 0;
  uint64_t streamed = 0, chained = 0;
  int64_t staged_size = 0;
  for (int i = 0; i < job->loop.count; i++) {
    plan->access[i] = choose_access(plan, i);
    spacings[i] = plan->access[i] == ST_ACCESS_STAGED ? spacing_of(plan, &program, i, arch) : 1;
    if (spacings[i] > 1) plan->access[i] = ST_ACCESS_SPACED, has_spaced = true;
    plan->uniform |= (uint64_t)(plan->access[i] == ST_ACCESS_UNIFORM) << i;
    plan->chained |= (uint64_t)(plan->access[i] == ST_ACCESS_CHAINED) << i;
    plan->dense |=
        (uint64_t)(plan->access[i] <= ST_ACCESS_SPACED || plan->access[i] == ST_ACCESS_STAGED) << i;
    chained |= (uint64_t)(job->loop.operands[i].chain != NULL) << i;
    if (plan->access[i] == ST_ACCESS_STAGED) staged_size += job->loop.operands[i].itemsize;
  }
  int64_t traffic = st_memory_traffic(plan);
  for (int i = 0; i < job->program.result_count; i++)
    streamed |= (uint64_t)st_is_worth_streaming(plan, i, traffic) << i;
  plan->streaming = streamed != 0;
  bool may_condense = job->program.result_count == 1 && job->program.results[0].fold == ST_OP_ADD &&
                      !plan->is_flat && st_has_axis(job->loop.reduced, plan->tiling.column_axis);
  const int64_t row_length =
      st_tiling_row_length(&plan->tiling) * (plan->is_flat ? st_tiling_height(&plan->tiling) : 1);
  const bool may_stack =
      !(folds || plan->is_flat || job->in_place || has_spaced || streamed || plan->chained) &&
      st_tiling_height(&plan->tiling) >= ST_GROUP_PACKETS;
  st_schedule_program(
      &plan->schedule, room, &program, arch,
      (st_schedule_hints){.uniform = plan->uniform,
                          .streamed = streamed,
                          .prefetched = st_find_leading_rows(plan),
                          .may_condense = may_condense,
                          .waits_for_memory =
                              traffic > 0 && st_takes_little_work(plan, traffic, streamed),
                          .may_stack = may_stack,
                          .spacings = has_spaced ? spacings : NULL,
                          .row_length = row_length});
  for (uint64_t left = chained; left; left &= left - 1)
    plan->schedule.cost += LINK_COST * job->loop.operands[__builtin_ctzll(left)].chain->depth;
  plan->block = choose_block(plan, traffic);
  plan->interleaved = traffic > 0 ? find_interleaved(plan) : 0;
  if (plan->interleaved) plan->block = st_min(plan->block, CACHED_BLOCK);
  plan->prefetched = traffic > 0 ? choose_prefetched(plan) & ~streamed : 0;
  plan->takes_tiles = has_one_step(plan) && !folds && !(plan->chained | plan->interleaved) &&
                      !(plan->uniform && plan->schedule.uniform_count > 0);
  propose_tile(plan, staged_size, traffic);
}

/* Returns whether starting and ending each step on each row would cost more than running a tile as
   one row. That stages the operands whose rows do not follow each other, and computes for each
   element what is now computed for each row. */
static bool is_worth_flattening(const st_tile_plan *plan) {
  const st_schedule *schedule = &plan->schedule;
  const st_job *job = plan->job;
  const int64_t width = st_tiling_row_length(&plan->tiling);
  const bool folds = st_program_folds(&job->program);
  if ((plan->takes_tiles &&
       (schedule->steps[schedule->step_count - 1].kernel || schedule->steps->formula.run_stack)) ||
      plan->chained || plan->tiling.is_transposed || width >= CACHED_BLOCK ||
      schedule->step_count == schedule->uniform_count)
    return false;
  int64_t starts = folds ? 2 : 0, added = folds + (plan->uniform ? schedule->uniform_cost : 0);
  for (int i = plan->uniform ? 0 : schedule->uniform_count; i < schedule->step_count; i++)
    starts += schedule->steps[i].kernel ? 1 : 2;
  /* A dear function takes the last packets of a row one by one, and waits for each. */
  for (int i = 0; i < job->program.node_count; i++)
    starts += st_operations[job->program.nodes[i].operation].cost > DEAR_COST ? 4 : 0;
  for (int i = 0; i < job->loop.count; i++) {
    const st_loop_operand *operand = &job->loop.operands[i];
    const int64_t down = st_row_stride(&plan->tiling, operand);
    added += plan->access[i] == ST_ACCESS_UNIFORM ||
             (plan->access[i] == ST_ACCESS_DIRECT && down != width * operand->itemsize);
  }
  return starts * STEP_COST > added * width;
}

/* A fold along short rows is quicker on their transpose, unless they fill much of a packet. */
static bool folds_rows_in_place(const st_job *job) {
  enum { LEAST_BYTES = 40, LEAST_ITEMSIZE = 4 };
  const st_loop *loop = &job->loop;
  const int last = loop->shape.ndim - 1;
  const int64_t length = loop->shape.lengths[last];
  bool suits =
      st_has_axis(loop->reduced, last) && last > 0 && !st_has_axis(loop->reduced, last - 1);
  for (int i = job->program.result_count; suits && i < loop->count; i++) {
    const int64_t size = loop->operands[i].itemsize, stride = loop->operands[i].strides[last];
    suits = (stride == size || stride == 0) && size >= LEAST_ITEMSIZE && !loop->operands[i].chain &&
            length * size >= LEAST_BYTES;
  }
  return suits;
}

void st_choose_axes(st_tiling *tiling, const st_job *job) {
  st_tiling_begin(tiling, &job->loop, st_program_folds(&job->program) && !folds_rows_in_place(job));
}

void st_tile_plan_begin(st_tile_plan *plan, void *room, const st_job *job, st_arch arch) {
  bool folds = st_program_folds(&job->program);
  plan->job = job;
  plan->moves = st_moves_for(arch);
  st_choose_axes(&plan->tiling, job);
  const bool has_rows = plan->tiling.row_axis >= 0;
  plan->is_flat = has_rows && !folds && st_tiling_row_length(&plan->tiling) < ST_SHORT_ROW;
  plan_steps(plan, room, arch);
  if (!has_rows || plan->is_flat || !is_worth_flattening(plan)) return;
  plan->is_flat = true;
  plan_steps(plan, room, arch);
}

void st_tile_plan_cut(st_tile_plan *plan) {
  st_tiling *tiling = &plan->tiling;
  const st_loop *loop = tiling->loop;
  st_tiling_cut(tiling, plan->tile_elements, plan->tile_columns);
  plan->block =
      st_min(plan->block, plan->is_flat ? tiling->rows * tiling->columns : tiling->columns);
  if (plan->is_flat && st_program_folds(&plan->job->program))
    plan->block = st_max(plan->block / tiling->columns, 1) * tiling->columns;
  plan->register_pitch = st_padded_pitch(plan->block * plan->schedule.widest);
  int64_t bytes = st_slot_bytes(&plan->schedule, plan->register_pitch);
  for (int i = 0; i < loop->count; i++) {
    int64_t size = loop->operands[i].itemsize, row_bytes = tiling->columns * size;
    plan->staging_offset[i] = bytes;
    if (plan->access[i] == ST_ACCESS_CHAINED) bytes += st_padded_pitch(plan->block * size);
    if (plan->access[i] != ST_ACCESS_STAGED || plan->stages_in_result) continue;
    plan->staging_pitch[i] = plan->is_flat ? row_bytes : st_padded_pitch(row_bytes);
    bytes += st_padded_pitch(tiling->rows * plan->staging_pitch[i]);
  }
  plan->scratch_bytes = bytes;
}
