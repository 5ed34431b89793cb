/* Runs a reduction in which each result folds only a few elements of one tensor: a small window, or
   a short axis.

   Packets then run along the results, and each element of the window is one shifted read. A window
   with several axes is separable, so its innermost axis is folded in a second pass, over the totals
   of the other axes. Where the results' windows start a few elements apart, as in pooling, the
   windows between them are folded too, and dropped afterwards. */
#include <stdlib.h>

#include "backend/cpu/math/gather.h"
#include "backend/cpu/math/tile_plan.h"
#include "backend/cpu/reduce/fold.h"
#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"

enum {
  BUFFER_BYTES = 12 << 10, /* of a tile's totals; two such buffers stay in the first-level cache */
  SHORT_ROW_BYTES = 4 * ST_COMMON_PACKET_BYTES,
  LONG_ROW_BYTES = 1 << 10,
  MOST_WASTE = 4, /* how many elements may be read for each one that is needed */
  MOST_STAGED_BYTES = 128 << 10,
};

/* The operands of the loop over the results. The source is first, so it decides the axes' order. */
enum { SOURCE, TARGET };

/* One pass folds the elements that lie these many bytes from the start of a window. */
typedef struct {
  int count;
  int64_t offsets[ST_LONGEST_RUNNING_SUM];
} pass;

/* The distances in a tile of the source, counted in elements. */
typedef struct {
  int64_t step, pitch; /* between the windows of neighbouring columns, and of neighbouring rows */
  int64_t reach;       /* from the first element that the second pass reads to the last */
  bool is_flat;        /* true if rows are so short that a tile is folded as one, gaps and all */
} spacing;

typedef struct {
  st_job_plan base;
  const st_job *job;
  const st_move_kernels *moves;
  st_fold fold;
  pass first, second; /* the second has a count of 1 if it is not needed */
  spacing spacing;
  st_patch staged; /* the rows of a chained source that are copied to scratch */
  int64_t run;     /* how many of its elements, such as a pixel's, are copied as one */
  int64_t buffer_bytes;
  st_work work;
  st_tiling tiling;
  st_loop loop; /* over the kept axes, with offsets that count from the job's */
} windows_plan;

/* Folds one tile of windows from `source` into `target`, by way of two buffers. Whichever step
   comes last writes straight to the target, if that is dense. */
static void fold_tile(const windows_plan *self, const st_tile *tile, const char *source,
                      st_grid target, char *buffers) {
  const st_fold *fold = &self->fold;
  const spacing apart = self->spacing;
  const int64_t rows = tile->rows, columns = tile->columns, size = fold->size;
  const int64_t result_size = self->loop.operands[TARGET].itemsize;
  const int64_t width = (columns - 1) * apart.step + 1, pitch = apart.is_flat ? apart.pitch : width;
  bool has_gaps = apart.step > 1 || (rows > 1 && pitch != columns);
  bool is_dense =
      target.column_step == result_size && (rows == 1 || target.row_step == columns * result_size);
  bool ends_in_target = is_dense && !fold->convert && !fold->divide;
  char *totals = buffers, *spare = buffers + self->buffer_bytes;

  st_rows lines = {source, rows, width, apart.pitch * self->loop.operands[SOURCE].itemsize};
  if (apart.is_flat) lines = (st_rows){source, 1, (rows - 1) * pitch + width, 0};
  if (ends_in_target && !has_gaps) totals = target.data;
  st_windows windows = {lines, self->first.offsets, self->first.count};
  windows.rows.columns += apart.reach;
  fold->of_elements->windows(&windows, self->second.count > 1 ? spare : totals, &fold->identity);
  if (self->second.count > 1) {
    lines.data = spare;
    lines.pitch = windows.rows.columns * size;
    windows = (st_windows){lines, self->second.offsets, self->second.count};
    fold->of_totals->windows(&windows, totals, &fold->identity);
  }
  if (has_gaps) {
    char *packed = ends_in_target ? target.data : spare;
    self->moves->move((st_grid){packed, columns * size, size},
                      (st_grid){totals, pitch * size, apart.step * size}, rows, columns, size);
    spare = totals;
    totals = packed;
  }
  char *results = st_finish_totals(fold, totals, rows * columns, is_dense ? target.data : spare);
  if (!is_dense)
    self->moves->move(target, (st_grid){results, columns * result_size, result_size}, rows, columns,
                      result_size);
}

/* Returns the address of the source's first window. A chained source is copied to `room`. */
static const char *find_source(const windows_plan *self, char *room) {
  const st_loop_operand *input = &self->job->loop.operands[1];
  if (!input->chain) return input->storage->data + input->offset;
  st_loop_operand source = {input->storage, input->chain, self->run * input->itemsize, 0, {0}};
  st_chain grouped;
  if (self->run > 1 && st_chain_group(input->chain, self->run, &grouped)) source.chain = &grouped;
  st_gather(self->moves, (st_grid){room, self->staged.row_step, source.itemsize}, &source,
            self->staged);
  return room + (input->offset - self->staged.offset);
}

static void fold_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const windows_plan *self = context;
  const st_tiling *tiling = &self->tiling;
  const st_loop_operand *result = &self->job->loop.operands[0], *operands = self->loop.operands;
  const char *source = find_source(self, worker->scratch + 2 * self->buffer_bytes);
  st_tile tile;
  st_tile_seek(tiling, first, &tile);
  for (int64_t number = first; number < end; number++) {
    if (number > first) st_tile_next(tiling, &tile);
    st_patch patch = st_patch_of(tiling, &tile, &operands[TARGET]);
    patch.offset += result->offset;
    fold_tile(self, &tile, source + st_tile_offset(tiling, &tile, &operands[SOURCE]),
              st_patch_grid(result, patch), worker->scratch);
  }
}

static st_status run(st_engine *engine, st_job_plan *base) {
  return st_parallel(engine, &((windows_plan *)base)->work);
}

/* Returns whether the job does nothing but fold short axes of a tensor, and keeps another. */
static bool folds_short_axes(const st_job *job) {
  const st_program *program = &job->program;
  const st_loop *loop = &job->loop;
  if (program->result_count > 1 || program->results[0].fold == ST_OP_NONE ||
      program->nodes[st_folded_node(job, 0)].operation != ST_OP_INPUT)
    return false;
  for (int axis = 0; axis < loop->shape.ndim; axis++)
    if (st_has_axis(loop->reduced, axis) && loop->shape.lengths[axis] > ST_LONGEST_RUNNING_SUM)
      return false;
  return loop->reduced != 0 && loop->reduced != st_all_axes(loop->shape.ndim);
}

/* Adds an axis of the window to a pass. Returns false if the pass would be too long. */
static bool extend_pass(pass *self, int64_t length, int64_t stride) {
  if (self->count * length > ST_LONGEST_RUNNING_SUM) return false;
  for (int i = self->count; i < self->count * length; i++)
    self->offsets[i] = self->offsets[i - self->count] + stride;
  self->count *= (int)length;
  return true;
}

/* Shares the reduced axes between the two passes. Returns false if they do not fit. */
static bool plan_passes(windows_plan *self) {
  const st_loop *loop = &self->job->loop;
  const int64_t *strides = loop->operands[1].strides, size = loop->operands[1].itemsize;
  self->first = self->second = (pass){.count = 1};
  self->spacing.reach = 0;
  int inner = 31 - __builtin_clz(loop->reduced);
  for (int axis = 0; axis <= inner; axis++) {
    if (!st_has_axis(loop->reduced, axis)) continue;
    int64_t length = loop->shape.lengths[axis], stride = strides[axis];
    if (axis == inner && self->first.count > 1 && stride > 0 && stride <= ST_CACHE_LINE) {
      self->spacing.reach = (length - 1) * stride / size;
      return extend_pass(&self->second, length, stride / size * self->fold.size);
    }
    if (!extend_pass(&self->first, length, stride)) return false;
  }
  return true;
}

/* Plans the loop over the results and cuts it into tiles. Returns false if packets along the
   results would mostly hold elements that no window needs. */
static bool plan_tiles(windows_plan *self) {
  const st_loop *whole = &self->job->loop;
  st_loop *loop = &self->loop;
  st_loop_begin(loop, &whole->shape, 0);
  for (int axis = 0; axis < whole->shape.ndim; axis++)
    if (st_has_axis(whole->reduced, axis)) loop->shape.lengths[axis] = 1;
  for (; loop->count < 2; loop->count++) {
    st_loop_operand *operand = &loop->operands[loop->count];
    *operand = whole->operands[1 - loop->count];
    operand->chain = NULL;
    operand->offset = 0;
  }
  st_loop_plan(loop);
  st_tiling *tiling = &self->tiling;
  st_tiling_begin(tiling, loop, false);
  const st_loop_operand *source = &loop->operands[SOURCE];
  /* Windows of pixels have short rows, which fold best as one with the next axis. */
  const int next = loop->shape.ndim - 2;
  if (next > 0 && st_tiling_row_length(tiling) < ST_SHORT_ROW && source->strides[next] > 0 &&
      source->strides[next] <= MOST_WASTE * st_tiling_row_length(tiling) * source->itemsize &&
      loop->shape.lengths[next] * source->strides[next] >= ST_COMMON_PACKET_BYTES)
    tiling->row_axis = next;
  spacing *apart = &self->spacing;
  apart->step = st_column_stride(tiling, source) / source->itemsize;
  apart->pitch = st_row_stride(tiling, source) / source->itemsize;
  if (apart->step < 1 || apart->step > MOST_WASTE * self->second.count) return false;

  int64_t columns = st_tiling_row_length(tiling), width = (columns - 1) * apart->step + 1;
  apart->is_flat = width * source->itemsize < SHORT_ROW_BYTES && apart->pitch > 0 &&
                   apart->pitch <= MOST_WASTE * width;
  if (!apart->is_flat && width * source->itemsize < ST_COMMON_PACKET_BYTES) return false;
  int64_t most = BUFFER_BYTES / self->fold.size;
  columns = st_min(columns, st_max(most / apart->step / ST_CACHE_LINE, 1) * ST_CACHE_LINE);
  int64_t row_totals = st_max(columns * apart->step, apart->is_flat ? apart->pitch : 0);
  if (!apart->is_flat) row_totals += apart->reach;
  /* A single row of the target is dense where several are not, and so needs no copy. */
  const st_loop_operand *target = &loop->operands[TARGET];
  bool goes_by_rows = columns * target->itemsize >= LONG_ROW_BYTES &&
                      st_row_stride(tiling, target) != columns * target->itemsize;
  st_tiling_resize(tiling, goes_by_rows ? 1 : st_max(most / row_totals, 1), columns);
  self->buffer_bytes =
      st_padded_pitch(st_max((tiling->rows * row_totals + apart->reach) * self->fold.size,
                             tiling->rows * columns * loop->operands[TARGET].itemsize));
  return true;
}

/* Finds the rows of a chained source that the windows read. Returns false if they are too much to
   copy, which leaves the job to be split into regions. */
static bool plan_staging(windows_plan *self) {
  const st_loop *loop = &self->job->loop;
  const st_loop_operand *input = &loop->operands[1];
  self->staged = (st_patch){0};
  if (!input->chain) return true;
  int64_t size = input->itemsize, lowest = input->offset, highest = input->offset;
  for (int axis = 0; axis < loop->shape.ndim; axis++) {
    int64_t span = (loop->shape.lengths[axis] - 1) * input->strides[axis];
    *(span < 0 ? &lowest : &highest) += span;
  }
  st_chain grouped;
  const st_chain *link = input->chain;
  self->run = link->axes[link->ndim - 1].length;
  if (self->run < ST_SHORT_ROW && st_chain_group(link, self->run, &grouped))
    link = &grouped;
  else
    self->run = 1;
  int64_t columns = link->axes[link->ndim - 1].length, pitch = columns * self->run * size;
  int64_t rows = highest / pitch - lowest / pitch + 1, elements = rows * columns * self->run;
  self->staged = (st_patch){lowest - lowest % pitch, pitch, self->run * size, rows, columns};
  return elements <= MOST_STAGED_BYTES / size && elements / 2 <= st_shape_size(&loop->shape);
}

st_status st_cpu_prepare_windows(st_engine *engine, st_job *job, st_job_plan **plan) {
  *plan = NULL;
  if (!folds_short_axes(job)) return ST_OK;
  windows_plan *self = st_allocate(engine, sizeof *self);
  if (!self) return ST_NO_MEMORY;
  self->base.run = run;
  self->job = job;
  self->moves = st_moves_for(engine->arch);
  self->fold = st_fold_of(job, 0, engine->arch, true);
  if (!plan_staging(self) || !plan_passes(self) || !plan_tiles(self)) {
    free(self);
    return ST_OK;
  }
  const st_tiling *tiling = &self->tiling;
  int64_t reads = self->spacing.step * (self->first.count + self->second.count);
  self->work =
      (st_work){.task = fold_tiles,
                .context = self,
                .items = tiling->count,
                .item_cost = tiling->rows * tiling->columns * reads / 2,
                .scratch_bytes = 2 * self->buffer_bytes + self->staged.rows * self->staged.row_step,
                .most_workers = self->staged.rows > 0};
  *plan = &self->base;
  return ST_OK;
}
