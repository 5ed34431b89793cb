/* The host's side of kernels/copy/transpose.cl. */
#include "backend/opencl/copy/transpose.h"

#include <stdio.h>

#include "backend/opencl/codegen/indexer.h"

extern const char st_kernel_text_packs[], st_kernel_text_transpose[];

enum {
  TARGET,
  SOURCE,
  MOST_CHANNELS = 4,
  SMALLEST_MATRIX = 256, /* A matrix with fewer elements would leave most of a work-group idle. */
  GPU_TILE_BYTES = 16 << 10,
  GPU_TILE_WORDS = 4096,
  GPU_TILE_SIDE = 64,
  BANKS = 32,
  BANK_BYTES = 4,
  PACK_BYTES = 16,
  CPU_BLOCK = 8,
};

typedef struct {
  cl_long length, reciprocal, source, target;
} copy_axis;

/* This must match copy_plan in kernels/copy/transpose.cl. Offsets and strides count words. */
typedef struct {
  cl_long source_offset, target_offset, down, across, batch_ndim;
  copy_axis row, column, batch[ST_MAX_NDIM - 2];
} copy_plan;

typedef struct {
  const st_device *device;
  copy_plan plan;
  const char *kernel;         /* NULL if none suits */
  int64_t itemsize, per_word; /* a word holds `per_word` elements */
  int64_t rows, columns, pitch, group;
  int64_t channels; /* 0 unless a GPU splits or joins them in registers */
} tiling;

static copy_axis axis_of(const st_loop *loop, int axis) {
  int64_t size = loop->operands[TARGET].itemsize, length = loop->shape.lengths[axis];
  return (copy_axis){length, st_reciprocal(length), loop->operands[SOURCE].strides[axis] / size,
                     loop->operands[TARGET].strides[axis] / size};
}

static copy_plan plan_transpose(const st_loop *loop, int row_axis) {
  int64_t size = loop->operands[TARGET].itemsize;
  int last = loop->shape.ndim - 1;
  copy_plan plan = {.source_offset = loop->operands[SOURCE].offset / size,
                    .target_offset = loop->operands[TARGET].offset / size,
                    .row = axis_of(loop, row_axis),
                    .column = axis_of(loop, last)};
  for (int axis = last - 1; axis >= 0; axis--)
    if (axis != row_axis) plan.batch[plan.batch_ndim++] = axis_of(loop, axis);
  return plan;
}

static bool is_dense(const copy_plan *plan) {
  return plan->row.source == 1 && plan->column.target == 1;
}

static bool splits_pixels(const copy_plan *plan) {
  return is_dense(plan) && plan->row.length <= MOST_CHANNELS &&
         plan->column.source == plan->row.length;
}

static bool joins_pixels(const copy_plan *plan) {
  return is_dense(plan) && plan->column.length <= MOST_CHANNELS &&
         plan->row.target == plan->column.length;
}

/* Converts the offsets, the batch strides and the `count` values in `others` from elements to words
   of `per_word` elements. Returns false, and changes nothing, unless all are whole numbers of
   words. */
static bool count_in_words(tiling *self, int64_t per_word, cl_long *const *others, int count) {
  copy_plan *plan = &self->plan;
  cl_long *all[2 * ST_MAX_NDIM + 2] = {&plan->source_offset, &plan->target_offset};
  int total = 2;
  for (int i = 0; i < count; i++) all[total++] = others[i];
  for (int axis = 0; axis < plan->batch_ndim; axis++) {
    all[total++] = &plan->batch[axis].source;
    all[total++] = &plan->batch[axis].target;
  }
  for (int i = 0; i < total; i++)
    if (*all[i] % per_word != 0) return false;
  for (int i = 0; i < total; i++) *all[i] /= per_word;
  self->per_word = per_word;
  return true;
}

static bool tile_channels(tiling *self) {
  copy_plan *plan = &self->plan;
  bool splits = splits_pixels(plan);
  if ((!splits && !joins_pixels(plan)) || self->itemsize > ST_MAX_WORD_SIZE) return false;
  cl_long *along_planes[] = {splits ? &plan->column.length : &plan->row.length,
                             splits ? &plan->row.target : &plan->column.source};
  if (!count_in_words(self, PACK_BYTES / self->itemsize, along_planes, 2) &&
      !count_in_words(self, st_divide_up(BANK_BYTES, self->itemsize), along_planes, 2))
    return false;
  self->kernel = "shuffle_channels";
  self->channels = splits ? plan->row.length : plan->column.length;
  self->rows = splits ? self->channels : self->group;
  self->columns = splits ? self->group : self->channels;
  return true;
}

/* Returns a tile's side that covers `length`, or the largest up to `most`. Sides above
   MOST_CHANNELS are powers of two, so that the program has few variants. */
static int64_t gpu_side(int64_t length, int64_t most) {
  int64_t side = length <= MOST_CHANNELS ? length : 2 * MOST_CHANNELS;
  while (side < length && 2 * side <= most) side *= 2;
  return side;
}

/* Chooses a square tile, unless one axis is short, and a pitch that avoids bank conflicts. */
static void tile_for_gpu(tiling *self) {
  copy_plan *plan = &self->plan;
  if (tile_channels(self)) return;
  cl_long *across_cells[] = {&plan->row.length, &plan->column.length, &plan->row.target,
                             &plan->column.source};
  if (self->itemsize < BANK_BYTES && is_dense(plan))
    count_in_words(self, BANK_BYTES / self->itemsize, across_cells, ST_COUNT_OF(across_cells));
  int64_t word = self->itemsize * self->per_word, cell = word * self->per_word;
  bool is_wide = plan->row.length <= plan->column.length;
  int64_t shorter = st_min(plan->row.length, plan->column.length),
          longer = st_max(plan->row.length, plan->column.length);
  /* A smaller work-group gets a smaller tile, so that each work-item needs no more registers. */
  int64_t cells = st_min(GPU_TILE_WORDS, GPU_TILE_BYTES / cell) * self->group / ST_GROUP_ITEMS;
  for (; cells >= BANKS && !self->kernel; cells /= 2) {
    int64_t side = GPU_TILE_SIDE;
    while (side * side > cells) side /= 2;
    int64_t short_side = gpu_side(shorter, side), long_side = gpu_side(longer, cells / short_side);
    self->rows = is_wide ? short_side : long_side;
    self->columns = is_wide ? long_side : short_side;
    int64_t padding = st_divide_up(BANKS, self->rows) * st_divide_up(BANK_BYTES, word);
    self->pitch = is_wide || self->columns >= BANKS ? self->columns + padding : self->columns | 1;
    if (self->rows * self->pitch * cell < self->device->local_bytes)
      self->kernel = "transpose_tiles";
  }
}

static void tile_for_cpu(tiling *self) {
  const copy_plan *plan = &self->plan;
  int64_t rows = plan->row.length, columns = plan->column.length;
  int64_t pixels = ST_ITEM_ELEMENTS / MOST_CHANNELS;
  if (splits_pixels(plan)) {
    self->kernel = "split_channels";
    self->rows = rows, self->columns = pixels;
  } else if (joins_pixels(plan)) {
    self->kernel = "join_channels";
    self->rows = pixels, self->columns = columns;
  } else if (is_dense(plan) && st_min(rows, columns) >= CPU_BLOCK &&
             self->itemsize <= ST_MAX_WORD_SIZE) {
    self->kernel = "transpose_blocks";
    self->rows = self->columns = self->itemsize <= 2 ? 128 : 64;
  }
}

static st_status find_kernel(st_engine *engine, const st_loop *loop, const tiling *self,
                             const st_device_kernel **kernel) {
  st_device *device = loop->operands[TARGET].storage->device;
  int64_t word = self->itemsize * self->per_word;
  char options[256], *end = options + sizeof options, *next = options;
  next += snprintf(next, (size_t)(end - next),
                   "-D WORD=%s -D WIDE=%d -D TILE_ROWS=%d -D TILE_COLUMNS=%d", st_opencl_word(word),
                   st_needs_wide_indices(device, loop), (int)self->rows, (int)self->columns);
  if (device->gpu_shape)
    next += snprintf(
        next, (size_t)(end - next), " -D PER_WORD=%d -D PITCH=%d -D GROUP=%d -D BATCH_NDIM=%d",
        (int)self->per_word, (int)self->pitch, (int)self->group, (int)self->plan.batch_ndim);
  if (self->channels)
    snprintf(next, (size_t)(end - next), " -D CHANNELS=%d -D SPLITS=%d", (int)self->channels,
             self->rows == self->channels);
  st_kernel_source source = {
      .options = options,
      .files = {st_kernel_text_positions, st_kernel_text_packs, st_kernel_text_transpose}};
  return st_opencl_kernel(engine, device, &source, self->kernel, kernel);
}

typedef struct {
  st_opencl_plan base;
  tiling tiling;
  const st_device_kernel *kernel;
  st_launch_grid grid;
} transpose_plan;

static st_status choose(st_engine *engine, st_opencl_plan *base) {
  transpose_plan *self = (transpose_plan *)base;
  const tiling *tiles = &self->tiling;
  copy_plan *plan = &self->tiling.plan;
  plan->down = st_divide_up(plan->row.length, tiles->rows);
  plan->across = st_divide_up(plan->column.length, tiles->columns);
  plan->row.reciprocal = st_reciprocal(plan->down);
  plan->column.reciprocal = st_reciprocal(plan->across);
  int64_t count = plan->down * plan->across;
  for (int axis = 0; axis < plan->batch_ndim; axis++) count *= plan->batch[axis].length;
  self->grid = (st_launch_grid){
      count, {tiles->group}, tiles->rows * tiles->columns * tiles->per_word * ST_MOVE_WORK};
  return find_kernel(engine, &base->job->loop, tiles, &self->kernel);
}

static st_status launch(st_engine *engine, st_opencl_plan *base) {
  const transpose_plan *self = (transpose_plan *)base;
  const st_loop_operand *operands = base->job->loop.operands;
  return ST_LAUNCH(engine, self->kernel, &self->grid, ST_BUFFER(operands[TARGET].storage),
                   ST_BUFFER(operands[SOURCE].storage),
                   ST_BYTES(&self->tiling.plan, sizeof self->tiling.plan));
}

st_status st_opencl_prepare_transpose(st_engine *engine, const st_job *job, st_job_plan **plan) {
  static const st_opencl_plan_kind kind = {sizeof(transpose_plan), choose, launch};
  *plan = NULL;
  const st_loop *loop = &job->loop;
  int row_axis = st_loop_transposed_axis(loop, loop->shape.ndim - 1);
  if (row_axis < 0 || loop->operands[SOURCE].chain) return ST_OK;
  const st_device *device = loop->operands[TARGET].storage->device;
  tiling self = {.device = device,
                 .plan = plan_transpose(loop, row_axis),
                 .itemsize = loop->operands[TARGET].itemsize,
                 .per_word = 1,
                 .group = device->gpu_shape ? st_device_group_size(device, ST_GROUP_ITEMS) : 1};
  if (self.plan.row.length * self.plan.column.length < SMALLEST_MATRIX) return ST_OK;
  if (device->gpu_shape)
    tile_for_gpu(&self);
  else
    tile_for_cpu(&self);
  if (!self.kernel) return ST_OK;
  ST_TRY(st_opencl_make_plan(engine, job, &kind, plan));
  ((transpose_plan *)*plan)->tiling = self;
  return ST_OK;
}
