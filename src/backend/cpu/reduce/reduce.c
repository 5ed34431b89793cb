/* Runs a job with folded results.

   Each tile is folded to a few totals, and the totals of a group of tiles meet in a binary tree.
   Where groups are few, each is cut into slices for the threads, whose totals continue the tree.
   The cuts follow from the layout alone, so the thread count cannot change a bit. */
#include <stdlib.h>
#include <string.h>

#include "backend/cpu/math/interpreter.h"
#include "backend/cpu/math/traffic.h"
#include "backend/cpu/reduce/terms.h"
#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"

enum {
  WIDEST_TOTALS = 4096,
  MOST_ROUNDED_ROWS = 32, /* rows of floats that are added up before the tree takes over */
  MOST_EXACT_ROWS = 256,
  LONG_TILE = 64 << 10,
  LONGEST_TILE = 512 << 10,
  ENOUGH_ITEMS = 32,
  LEAST_SLICE_COST = 32 << 10,
};

/* The schedule's steps and clauses follow this in memory. */
typedef struct {
  st_job_plan base;
  st_tile_plan plan;
  bool across, rows_fold; /* whether the tile's columns, and its rows, are reduced */
  int fold_count;
  st_fold folds[ST_MAX_RESULTS];
  bool has_terms; /* whether the folds' kernels compute `terms`, in place of the plan's steps */
  st_summed_term terms[ST_MAX_RESULTS];
  int64_t slices, tiles_per_slice;
  /* A level holds one set of totals for each fold, `pitch` bytes apart. */
  int64_t pitch, level_bytes, levels;
  int64_t line_pitch; /* the room for one fold's row totals, and again for its block totals */
  char *partials;     /* a level for each slice, if groups are sliced */
  st_work work;
} reduction;

static int64_t total_rows(const reduction *self, int64_t rows) {
  return self->rows_fold ? 1 : rows;
}

static int64_t total_columns(const reduction *self, int64_t columns) {
  return self->across ? 1 : columns;
}

static int64_t total_count(const reduction *self, const st_tile *tile) {
  return total_rows(self, tile->rows) * total_columns(self, tile->columns);
}

static void merge_levels(const reduction *self, char *into, const char *from, int64_t count) {
  for (int i = 0; i < self->fold_count; i++) {
    const void *in[] = {into + i * self->pitch, from + i * self->pitch, NULL};
    self->folds[i].combine(count, into + i * self->pitch, in, 0);
  }
}

static void fold_line(const st_fold *each, const char *totals, int64_t count, char *total) {
  each->of_totals->across(&(st_rows){totals, 1, count, 0}, total, &each->identity);
}

/* Returns whether there is nothing to compute, so that the kernels can take whole tiles. */
static bool reads_tiles_whole(const st_tile_plan *plan) {
  return plan->schedule.step_count == 0 && !plan->chained;
}

static st_rows rows_of(const st_interpreter *interpreter, int operand) {
  const st_cursor *cursor = &interpreter->cursors[operand];
  return (st_rows){cursor->tile, interpreter->rows, interpreter->columns, cursor->pitch};
}

static st_rows rows_of_leaf(const st_interpreter *interpreter, st_node leaf) {
  const st_job *job = interpreter->plan->job;
  if (leaf.operation == ST_OP_SCALAR)
    return (st_rows){.data = (const char *)&job->scalars[leaf.operands[0]]};
  const int operand = job->program.result_count + leaf.operands[0];
  st_rows rows = rows_of(interpreter, operand);
  if (interpreter->plan->access[operand] == ST_ACCESS_UNIFORM) rows.columns = 0;
  return rows;
}

/* Describes the tile for one fold's kernels. */
static void find_whole_tile(const reduction *self, const st_interpreter *interpreter, int fold,
                            st_rows rows[3]) {
  if (!self->has_terms) {
    rows[0] = rows[1] = rows[2] =
        rows_of(interpreter, self->plan.schedule.folded[self->folds[fold].result]);
    return;
  }
  rows[0] = rows_of_leaf(interpreter, self->terms[fold].x);
  rows[1] = rows_of_leaf(interpreter, self->terms[fold].y);
  rows[2] = rows_of_leaf(interpreter, self->terms[fold].z);
}

static const char *folded_block(const st_interpreter *interpreter, const st_fold *each) {
  return interpreter->slots[interpreter->plan->schedule.folded[each->result]];
}

/* Runs a flat tile, and folds each block's rows: across into one total each, or else down. The
   folds' totals are `pitch` bytes apart. */
static void fold_flat_tile(const reduction *self, st_interpreter *interpreter, int64_t width,
                           char *totals, int64_t pitch) {
  const int64_t block = self->plan.block, elements = interpreter->columns;
  const st_job *job = self->plan.job;
  st_interpreter_row(interpreter, 0);
  for (int64_t first = 0; first < elements; first += block) {
    int64_t count = st_interpreter_block(interpreter, first, st_min(block, elements - first));
    for (int i = 0; i < self->fold_count; i++) {
      const st_fold *each = &self->folds[i];
      int64_t size = st_itemsize(job->program.nodes[st_folded_node(job, each->result)].dtype);
      st_rows rows = {folded_block(interpreter, each), count / width, width, width * size};
      char *own = totals + i * pitch;
      if (self->across)
        each->of_elements->across(&rows, own + first / width * each->size, &each->identity);
      else
        each->of_elements->down(&rows, own);
    }
  }
}

static void fold_row_across(const reduction *self, st_interpreter *interpreter, char *row_totals,
                            char *block_totals) {
  int64_t block = self->plan.block, blocks = 0, columns = interpreter->columns;
  for (int64_t first = 0; first < columns; first += block, blocks++) {
    int64_t count = st_interpreter_block(interpreter, first, st_min(block, columns - first));
    for (int i = 0; i < self->fold_count; i++) {
      const st_fold *each = &self->folds[i];
      char *total = columns <= block ? row_totals + interpreter->row * each->size
                                     : block_totals + blocks * each->size;
      each->of_elements->across(&(st_rows){folded_block(interpreter, each), 1, count, 0},
                                total + i * self->line_pitch, &each->identity);
    }
  }
  for (int i = 0; blocks > 1 && i < self->fold_count; i++)
    fold_line(&self->folds[i], block_totals + i * self->line_pitch, blocks,
              row_totals + i * self->line_pitch + interpreter->row * self->folds[i].size);
}

static void fold_tile_across(const reduction *self, st_interpreter *interpreter,
                             const st_tile *tile, char *level, char *lines) {
  const bool is_flat = self->plan.is_flat, is_whole = !is_flat && reads_tiles_whole(&self->plan);
  if (is_flat) fold_flat_tile(self, interpreter, tile->columns, lines, self->line_pitch);
  for (int64_t row = 0; !is_flat && !is_whole && row < tile->rows; row++) {
    st_interpreter_row(interpreter, row);
    fold_row_across(self, interpreter, lines, lines + self->fold_count * self->line_pitch);
  }
  for (int i = 0; i < self->fold_count; i++) {
    const st_fold *each = &self->folds[i];
    char *row_totals = lines + i * self->line_pitch, *totals = level + i * self->pitch;
    if (is_whole) {
      st_rows rows[3];
      find_whole_tile(self, interpreter, i, rows);
      each->of_elements->across(rows, self->rows_fold ? row_totals : totals, &each->identity);
    }
    if (self->rows_fold)
      fold_line(each, row_totals, tile->rows, totals);
    else if (!is_whole)
      self->plan.moves->move((st_grid){totals, 0, each->size}, (st_grid){row_totals, 0, each->size},
                             1, tile->rows, each->size);
  }
}

static void fold_row_down(const reduction *self, st_interpreter *interpreter, char *level) {
  int64_t columns = interpreter->columns, start = self->rows_fold ? 0 : interpreter->row * columns;
  for (int64_t first = 0; first < columns; first += self->plan.block) {
    int64_t count = st_min(self->plan.block, columns - first);
    st_interpreter_block(interpreter, first, count);
    for (int i = 0; i < self->fold_count; i++) {
      const st_fold *each = &self->folds[i];
      each->of_elements->down(&(st_rows){folded_block(interpreter, each), 1, count, 0},
                              level + i * self->pitch + (start + first) * each->size);
    }
  }
}

static void fold_whole_tile_down(const reduction *self, const st_interpreter *interpreter, int fold,
                                 char *totals) {
  const st_fold *each = &self->folds[fold];
  st_rows rows[3];
  find_whole_tile(self, interpreter, fold, rows);
  if (self->rows_fold) {
    each->of_elements->down(rows, totals);
    return;
  }
  rows->rows = 1;
  for (int64_t row = 0; row < interpreter->rows; row++, totals += rows->columns * each->size) {
    for (int i = 0; row > 0 && i < ST_COUNT_OF(rows); i++) rows[i].data += rows[i].pitch;
    each->of_elements->down(rows, totals);
  }
}

static void fold_tile_down(const reduction *self, st_interpreter *interpreter, const st_tile *tile,
                           char *level) {
  const bool is_flat = self->plan.is_flat && self->rows_fold;
  const bool is_whole = !is_flat && reads_tiles_whole(&self->plan);
  int64_t count = total_count(self, tile);
  for (int i = 0; i < self->fold_count; i++) {
    const st_fold *each = &self->folds[i];
    st_grid totals = {level + i * self->pitch, 0, each->size};
    self->plan.moves->move(totals, (st_grid){(char *)&each->identity, 0, 0}, 1, count, each->size);
    if (is_whole) fold_whole_tile_down(self, interpreter, i, totals.data);
  }
  if (is_flat) fold_flat_tile(self, interpreter, tile->columns, level, self->pitch);
  for (int64_t row = 0; !is_flat && !is_whole && row < interpreter->rows; row++) {
    st_interpreter_row(interpreter, row);
    fold_row_down(self, interpreter, level);
  }
}

/* The level after `level` must be free, since totals are converted and divided into it. */
static void write_totals(const reduction *self, const st_tile *tile, char *level) {
  const st_tiling *tiling = &self->plan.tiling;
  int64_t rows = total_rows(self, tile->rows), columns = total_columns(self, tile->columns);
  for (int i = 0; i < self->fold_count; i++) {
    const st_loop_operand *operand = &tiling->loop->operands[self->folds[i].result];
    char *own = level + i * self->pitch;
    char *results = st_finish_totals(&self->folds[i], own, rows * columns, own + self->level_bytes);
    st_grid totals = {results, columns * operand->itemsize, operand->itemsize};
    self->plan.moves->move(st_patch_grid(operand, st_patch_of(tiling, tile, operand)), totals, rows,
                           columns, operand->itemsize);
  }
}

/* Leaves the totals of `count` tiles, from `tile` on, at the bottom of `stack`. */
static void fold_tiles(const reduction *self, st_interpreter *interpreter, const st_worker *worker,
                       st_tile tile, int64_t count, char *stack) {
  char *top = stack, *lines = stack + self->levels * self->level_bytes;
  int64_t totals = total_count(self, &tile);
  const int64_t tile_cost = st_tile_cost(&self->plan);
  int64_t unpolled = 0;
  for (int64_t done = 1; done <= count; done++) {
    if (done > 1) st_tile_next(&self->plan.tiling, &tile);
    if (unpolled >= ST_COST_PER_POLL) {
      if (st_worker_stopped(worker)) return;
      unpolled = 0;
    }
    unpolled += tile_cost;
    st_interpreter_load(interpreter, &tile);
    if (self->across)
      fold_tile_across(self, interpreter, &tile, top, lines);
    else
      fold_tile_down(self, interpreter, &tile, top);
    st_interpreter_store(interpreter);
    for (int64_t carry = done; top > stack && (carry % 2 == 0 || done == count); carry /= 2) {
      merge_levels(self, top - self->level_bytes, top, totals);
      top -= self->level_bytes;
    }
    top += self->level_bytes;
  }
}

static void fold_slices(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const reduction *self = context;
  const st_tiling *tiling = &self->plan.tiling;
  st_interpreter interpreter;
  st_interpreter_start(&interpreter, &self->plan, worker);
  char *stack = worker->scratch + self->plan.scratch_bytes;
  for (int64_t item = first; item < end; item++) {
    int64_t start = item % self->slices * self->tiles_per_slice;
    st_tile tile;
    st_tile_seek(tiling, item / self->slices * tiling->per_group + start, &tile);
    fold_tiles(self, &interpreter, worker, tile,
               st_min(self->tiles_per_slice, tiling->per_group - start), stack);
    if (self->slices == 1)
      write_totals(self, &tile, stack);
    else
      memcpy(self->partials + item * self->level_bytes, stack, (size_t)self->level_bytes);
  }
  if (self->plan.streaming) self->plan.moves->fence();
}

static void join_slices(const reduction *self, int64_t group) {
  char *partials = self->partials + group * self->slices * self->level_bytes;
  st_tile tile;
  st_tile_seek(&self->plan.tiling, group * self->plan.tiling.per_group, &tile);
  for (int64_t distance = 1; distance < self->slices; distance *= 2)
    for (int64_t slice = 0; slice + distance < self->slices; slice += 2 * distance)
      merge_levels(self, partials + slice * self->level_bytes,
                   partials + (slice + distance) * self->level_bytes, total_count(self, &tile));
  write_totals(self, &tile, partials);
}

static void list_folds(reduction *self, const st_job *job, st_arch arch) {
  const st_program *program = &job->program;
  self->fold_count = 0;
  for (int i = 0; i < program->result_count; i++)
    if (program->results[i].fold != ST_OP_NONE)
      self->folds[self->fold_count++] = st_fold_of(job, i, arch, false);
  for (int i = 0; self->has_terms && i < self->fold_count; i++) {
    const st_summed_term *each = &self->terms[i];
    if (each->term != ST_TERM_ELEMENT)
      self->folds[i].of_elements =
          &ST_FOR_ARCH(arch, st_folds)->term_sums[each->x.dtype][each->term];
  }
}

/* Returns how many rows a tile may fold into one row of totals. Only floats need the tree. */
static int64_t most_rows_down(const st_program *program) {
  for (int i = 0; i < program->result_count; i++) {
    st_result result = program->results[i];
    bool rounds = st_is_inexact(program->nodes[result.node].dtype) &&
                  (result.fold == ST_OP_ADD || result.fold == ST_OP_MUL);
    if (rounds) return MOST_ROUNDED_ROWS;
  }
  return MOST_EXACT_ROWS;
}

static void cut_tiles(reduction *self) {
  st_tile_plan *plan = &self->plan;
  const st_tiling *tiling = &plan->tiling;
  const st_loop *loop = tiling->loop;
  self->across = st_has_axis(loop->reduced, tiling->column_axis);
  self->rows_fold = tiling->row_axis < 0 || st_has_axis(loop->reduced, tiling->row_axis);
  bool stages = false;
  for (int i = 0; i < loop->count; i++) stages |= plan->access[i] == ST_ACCESS_STAGED;
  /* Several folds take turns on a tile, which has to stay in cache meanwhile. */
  if (!stages && reads_tiles_whole(plan) && self->fold_count == 1)
    plan->tile_elements = plan->tile_columns =
        st_clamp(st_shape_size(&loop->shape) / ENOUGH_ITEMS, LONG_TILE, LONGEST_TILE);
  if (!self->across) {
    int64_t height = st_tiling_height(tiling), most_rows = most_rows_down(&plan->job->program);
    plan->tile_columns = st_min(plan->tile_columns, WIDEST_TOTALS);
    int64_t columns = st_min(st_tiling_row_length(tiling), WIDEST_TOTALS);
    if (height > MOST_ROUNDED_ROWS) columns = st_min(columns, plan->tile_columns);
    int64_t most = self->rows_fold ? columns * st_min(height, most_rows) : WIDEST_TOTALS;
    plan->tile_elements = st_min(plan->tile_elements, most);
  }
  st_tile_plan_cut(plan);
}

static void cut_slices(reduction *self) {
  const st_tiling *tiling = &self->plan.tiling;
  int64_t wanted = st_divide_up(ENOUGH_ITEMS, tiling->count / tiling->per_group);
  self->tiles_per_slice =
      st_max(st_divide_up(tiling->per_group, wanted), LEAST_SLICE_COST / st_tile_cost(&self->plan));
  self->tiles_per_slice = st_min(self->tiles_per_slice, tiling->per_group);
  self->slices = st_divide_up(tiling->per_group, self->tiles_per_slice);
  int64_t size = 1;
  for (int i = 0; i < self->fold_count; i++) size = st_max(size, self->folds[i].size);
  int64_t totals = total_rows(self, tiling->rows) * total_columns(self, tiling->columns);
  int64_t line = st_max(tiling->rows, st_divide_up(tiling->columns, self->plan.block));
  self->pitch = st_round_up(totals * size, ST_CACHE_LINE);
  self->line_pitch = st_round_up(line * size, ST_CACHE_LINE);
  self->level_bytes = self->fold_count * self->pitch;
  self->levels = 65 - __builtin_clzll((uint64_t)self->tiles_per_slice);
}

static st_status run(st_engine *engine, st_job_plan *base) {
  reduction *self = (reduction *)base;
  if (self->slices == 1) return st_parallel(engine, &self->work);
  self->partials = st_allocate(engine, (size_t)(self->work.items * self->level_bytes));
  if (!self->partials) return ST_NO_MEMORY;
  st_status status = st_parallel(engine, &self->work);
  for (int64_t group = 0; status == ST_OK && group < self->work.items / self->slices; group++)
    join_slices(self, group);
  free(self->partials);
  return status;
}

st_status st_cpu_prepare_fold(st_engine *engine, st_job *job, st_job_plan **plan) {
  reduction *self = st_allocate(engine, sizeof *self + st_schedule_bytes(&job->program));
  if (!self) return ST_NO_MEMORY;
  self->base.run = run;
  self->has_terms = st_plan_terms(&self->plan, self + 1, job, engine->arch, self->terms);
  if (!self->has_terms) st_tile_plan_begin(&self->plan, self + 1, job, engine->arch);
  list_folds(self, job, engine->arch);
  cut_tiles(self);
  cut_slices(self);
  const st_tiling *tiling = &self->plan.tiling;
  self->work =
      (st_work){.task = fold_slices,
                .context = self,
                .items = tiling->count / tiling->per_group * self->slices,
                .item_cost = st_min(self->tiles_per_slice, INT32_MAX) * st_tile_cost(&self->plan),
                .scratch_bytes = self->plan.scratch_bytes + self->levels * self->level_bytes +
                                 2 * self->line_pitch * self->fold_count,
                .reversible_run = st_reversible_run(&self->plan, self->tiles_per_slice)};
  *plan = &self->base;
  return ST_OK;
}
