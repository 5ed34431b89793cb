#include "backend/cpu/math/interpreter.h"

enum { PREFETCH_BYTES = 256, ELEMENTS_PER_NOTE = 1024, PIECE_COLUMNS = 128 };

void st_interpreter_start(st_interpreter *self, const st_tile_plan *plan, const st_worker *worker) {
  const st_job *job = plan->job;
  self->scratch = worker->scratch;
  self->plan = plan;
  self->read_ahead = worker->read_ahead;
  self->due = self->read_ahead ? &self->read_ahead->due : NULL;
  self->in_place = job->in_place || plan->stages_in_result;
  for (int i = 0; i < job->loop.count; i++) {
    self->cursors[i].patch.rows = 0;
    const st_loop_operand *operand = &job->loop.operands[i];
    self->cursors[i].step = plan->access[i] == ST_ACCESS_SPACED
                                ? st_column_stride(&plan->tiling, operand)
                                : operand->itemsize;
    self->slots[i] = NULL;
  }
  st_place_slots(&plan->schedule, &job->program, job->scalars, self->scratch, plan->register_pitch,
                 self->slots);
  if (!plan->uniform) st_run_uniform_steps(&plan->schedule, self->slots);
}

/* Transposes a wide tile in pieces whose source lines stay in the first-level cache. */
static void gather_by_pieces(const st_tile_plan *plan, st_grid to, const st_loop_operand *operand,
                             st_patch patch) {
  for (int64_t left = patch.columns; left > 0; left -= patch.columns) {
    patch.columns = left < PIECE_COLUMNS * 3 / 2 ? left : PIECE_COLUMNS;
    st_gather(plan->moves, to, operand, patch);
    patch.offset += patch.columns * patch.column_step;
    to.data += patch.columns * to.column_step;
  }
}

/* A broadcast input often needs the same tile again. */
static void stage(st_interpreter *self, int index, st_patch patch) {
  const st_tile_plan *plan = self->plan;
  const st_loop_operand *operand = &plan->job->loop.operands[index];
  st_cursor *cursor = &self->cursors[index];
  if (plan->stages_in_result) {
    cursor->tile = self->cursors[0].tile;
    cursor->pitch = self->cursors[0].pitch;
    gather_by_pieces(plan, (st_grid){cursor->tile, cursor->pitch, operand->itemsize}, operand,
                     patch);
    return;
  }
  cursor->tile = self->scratch + plan->staging_offset[index];
  cursor->pitch = plan->staging_pitch[index];
  const st_patch *held = &cursor->patch;
  bool is_held =
      held->rows == patch.rows && held->columns == patch.columns && held->offset == patch.offset;
  if (index >= plan->job->program.result_count && !is_held)
    st_gather(plan->moves, (st_grid){cursor->tile, cursor->pitch, operand->itemsize}, operand,
              patch);
  if (!(plan->interleaved >> index & 1)) return;
  int64_t bytes = patch.columns * patch.column_step;
  cursor->ahead = st_ahead_of(st_patch_grid(operand, patch).data + bytes, 1, bytes, 0);
}

void st_interpreter_load(st_interpreter *self, const st_tile *tile) {
  const st_tile_plan *plan = self->plan;
  self->rows = plan->is_flat ? 1 : tile->rows;
  self->columns = plan->is_flat ? tile->rows * tile->columns : tile->columns;
  for (int i = 0; i < plan->job->loop.count; i++) {
    const st_loop_operand *operand = &plan->job->loop.operands[i];
    st_cursor *cursor = &self->cursors[i];
    st_patch patch = st_patch_of(&plan->tiling, tile, operand);
    if (plan->access[i] == ST_ACCESS_STAGED) {
      stage(self, i, patch);
    } else if (plan->access[i] != ST_ACCESS_CHAINED) {
      cursor->tile = operand->storage->data + patch.offset;
      cursor->pitch = patch.row_step;
    }
    cursor->patch = patch;
  }
}

void st_interpreter_row(st_interpreter *self, int64_t row) {
  const st_tile_plan *plan = self->plan;
  self->row = row;
  for (int i = 0; i < plan->job->loop.count; i++) {
    st_cursor *cursor = &self->cursors[i];
    if (plan->access[i] == ST_ACCESS_CHAINED)
      cursor->run_end = 0;
    else
      self->slots[i] = cursor->row = cursor->tile + row * cursor->pitch;
  }
  if (plan->uniform) st_run_uniform_steps(&plan->schedule, self->slots);
}

static char *find_chained_block(st_interpreter *self, int index, int64_t first, int64_t count) {
  const st_tile_plan *plan = self->plan;
  const st_loop_operand *operand = &plan->job->loop.operands[index];
  st_cursor *cursor = &self->cursors[index];
  int64_t size = operand->itemsize;
  if (first + count <= cursor->run_end) return cursor->row + (first - cursor->run_start) * size;
  st_patch block = cursor->patch;
  block.offset += self->row * block.row_step + first * block.column_step;
  st_run rest = {block.offset / size, block.column_step / size, self->columns - first, NULL};
  st_run run = st_chain_follow(operand->chain, rest);
  if (!run.fill && run.step == 1 && run.count >= count) {
    cursor->row = operand->storage->data + run.start * size;
    cursor->run_start = first;
    cursor->run_end = first + run.count;
    return cursor->row;
  }
  block.rows = 1;
  block.columns = count;
  char *staged = self->scratch + plan->staging_offset[index];
  st_gather(plan->moves, (st_grid){staged, 0, size}, operand, block);
  return staged;
}

/* While a block's later steps run nothing reads memory, which stalls the processor's prefetcher. */
static void prefetch_ahead(const char *block, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += ST_CACHE_LINE)
    st_prefetch(block, bytes + PREFETCH_BYTES + at);
}

static void note_elements(const st_interpreter *self, int64_t count) {
  if (self->read_ahead) st_note_work(self->read_ahead, count * self->plan->schedule.cost);
}

int64_t st_interpreter_block(st_interpreter *self, int64_t first, int64_t count) {
  const st_tile_plan *plan = self->plan;
  for (uint64_t left = plan->dense; left; left &= left - 1) {
    int i = __builtin_ctzll(left);
    self->slots[i] = self->cursors[i].row + first * self->cursors[i].step;
  }
  for (uint64_t left = plan->chained; left; left &= left - 1)
    self->slots[__builtin_ctzll(left)] =
        find_chained_block(self, __builtin_ctzll(left), first, count);
  for (uint64_t left = plan->prefetched; left; left &= left - 1)
    prefetch_ahead(self->slots[__builtin_ctzll(left)],
                   count * self->cursors[__builtin_ctzll(left)].step);
  for (uint64_t left = plan->interleaved; left; left &= left - 1) {
    st_cursor *cursor = &self->cursors[__builtin_ctzll(left)];
    st_fetch_bytes(&cursor->ahead, count * cursor->step);
  }
  note_elements(self, count);
  return st_run_steps(&plan->schedule, self->slots, count, self->in_place, self->due);
}

static void run_formula_on_rows(st_interpreter *self, const st_formula *formula, int64_t rows,
                                const int64_t *pitches) {
  if (formula->run_stack && rows >= ST_GROUP_PACKETS && !self->in_place &&
      self->columns == st_tiling_row_length(&self->plan->tiling)) {
    formula->run_stack(formula, self->slots, rows, self->columns, pitches);
    return;
  }
  const int operands = self->plan->job->loop.count;
  for (;;) {
    formula->run(formula, self->slots, self->columns, self->in_place, self->due);
    if (--rows == 0) return;
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): each operand has one */
    for (int i = 0; i < operands; i++) self->slots[i] += pitches[i];
  }
}

/* The slots point at the first of the rows. */
static void run_on_rows(st_interpreter *self, const st_step *step, int64_t rows,
                        const int64_t *pitches) {
  const int64_t columns = self->columns;
  char **slots = self->slots;
  if (!step->kernel) {
    run_formula_on_rows(self, &step->formula, rows, pitches);
    return;
  }
  const char *a = slots[step->in[0]], *b = slots[step->in[1]], *c = slots[step->in[2]];
  char *out = slots[step->out];
  const int64_t out_pitch = pitches[step->out], a_pitch = pitches[step->in[0]];
  const int64_t b_pitch = pitches[step->in[1]], c_pitch = pitches[step->in[2]];
  for (int64_t row = 0; row < rows; row++) {
    const void *in[] = {a + row * a_pitch, b + row * b_pitch, c + row * c_pitch};
    step->kernel(columns, out + row * out_pitch, in, step->uniform);
  }
}

void st_interpreter_tile(st_interpreter *self) {
  const st_schedule *schedule = &self->plan->schedule;
  const st_step *step = &schedule->steps[schedule->uniform_count];
  const int operands = self->plan->job->loop.count;
  int64_t pitches[ST_MAX_SLOTS];
  bool is_one_run = !self->read_ahead && !self->plan->uniform;
  for (int i = 0; i < operands; i++) {
    pitches[i] = self->cursors[i].pitch;
    is_one_run &= pitches[i] == self->columns * self->cursors[i].step;
  }
  for (int i = 0; i < self->plan->job->program.scalar_count + schedule->uniform_count; i++)
    pitches[operands + i] = 0;
  /* Rows that follow each other, as those staged in the result do, need only one call. */
  if (is_one_run) self->columns *= self->rows, self->rows = 1;
  const int64_t band =
      self->read_ahead
          ? st_round_up(st_divide_up(ELEMENTS_PER_NOTE, self->columns),
                        step->kernel || !step->formula.run_stack ? 1 : ST_GROUP_PACKETS)
          : self->rows;
  for (int64_t row = 0, rows; row < self->rows; row += rows) {
    rows = self->rows - row < 2 * band ? self->rows - row : band;
    for (int i = 0; i < operands; i++) self->slots[i] = self->cursors[i].tile + row * pitches[i];
    note_elements(self, rows * self->columns);
    run_on_rows(self, step, rows, pitches);
  }
}

void st_interpreter_store(st_interpreter *self) {
  const st_tile_plan *plan = self->plan;
  for (int i = 0; i < plan->job->program.result_count; i++) {
    if (plan->access[i] != ST_ACCESS_STAGED) continue;
    const st_loop_operand *operand = &plan->job->loop.operands[i];
    const st_cursor *cursor = &self->cursors[i];
    plan->moves->move(st_patch_grid(operand, cursor->patch),
                      (st_grid){cursor->tile, cursor->pitch, operand->itemsize}, cursor->patch.rows,
                      cursor->patch.columns, operand->itemsize);
  }
}
