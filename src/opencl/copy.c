/* Copies on a device. A dense one is the driver's, a transpose goes through the tiles of
   kernels/transpose.cl, and any other is a program of one step. */
#include <stdio.h>

#include "opencl/walk.h"

extern const char st_kernel_text_transpose[];

enum {
  TARGET,
  SOURCE,
  MOST_CHANNELS = 4,
  SMALLEST_MATRIX = 256, /* elements; less would leave most of a group idle */
  GPU_TILE_ELEMENTS = 1024,
  BANKS = 32,
  BANK_BYTES = 4,
  CPU_BLOCK = 8,
};

typedef struct {
  cl_long length, source, target;
} copy_axis;

/* As in the kernel, in elements. */
typedef struct {
  cl_long source_offset, target_offset, down, across, batch_ndim;
  copy_axis row, column, batch[ST_MAX_NDIM - 2];
} copy_plan;

typedef struct {
  const char *kernel; /* NULL if none suits */
  int64_t rows, columns, pitch;
} tiling;

static bool is_dense_along(const st_loop *loop, int axis) {
  const st_stream *target = &loop->streams[TARGET], *source = &loop->streams[SOURCE];
  return !source->chain && target->strides[axis] == target->itemsize &&
         source->strides[axis] == source->itemsize;
}

/* Moves a short dense last axis, such as the four bytes of a pixel, as one element. */
static void widen_elements(st_loop *loop) {
  int last = loop->shape.ndim - 1;
  int64_t bytes = loop->shape.lengths[last] * loop->streams[TARGET].itemsize, bits = 0;
  if (last == 0 || !is_dense_along(loop, last) || ST_MAX_ITEMSIZE % bytes != 0) return;
  for (int i = TARGET; i <= SOURCE; i++) {
    bits |= loop->streams[i].offset;
    for (int axis = 0; axis < last; axis++) bits |= loop->streams[i].strides[axis];
  }
  if (bits % bytes != 0) return;
  loop->shape.ndim--;
  loop->streams[TARGET].itemsize = loop->streams[SOURCE].itemsize = bytes;
}

static copy_axis axis_of(const st_loop *loop, int axis) {
  int64_t size = loop->streams[TARGET].itemsize;
  return (copy_axis){loop->shape.lengths[axis], loop->streams[SOURCE].strides[axis] / size,
                     loop->streams[TARGET].strides[axis] / size};
}

static copy_plan plan_transpose(const st_loop *loop, int row_axis) {
  int64_t size = loop->streams[TARGET].itemsize;
  int last = loop->shape.ndim - 1;
  copy_plan plan = {.source_offset = loop->streams[SOURCE].offset / size,
                    .target_offset = loop->streams[TARGET].offset / size,
                    .row = axis_of(loop, row_axis),
                    .column = axis_of(loop, last)};
  for (int axis = last - 1; axis >= 0; axis--)
    if (axis != row_axis) plan.batch[plan.batch_ndim++] = axis_of(loop, axis);
  return plan;
}

static int64_t gpu_side(int64_t length) {
  return length <= MOST_CHANNELS ? length : length <= 8 ? 8 : length <= 16 ? 16 : BANKS;
}

/* Square, unless one axis is short. The pitch puts what a group writes at once on different banks.
 */
static tiling tile_for_gpu(const st_device *device, const copy_plan *plan, int64_t size) {
  tiling tile = {"transpose_tiles", gpu_side(plan->row.length), gpu_side(plan->column.length), 0};
  bool is_wide = tile.rows <= tile.columns;
  int64_t *long_side = is_wide ? &tile.columns : &tile.rows;
  *long_side = GPU_TILE_ELEMENTS / st_max(is_wide ? tile.rows : tile.columns, MOST_CHANNELS);
  for (; *long_side > 0; *long_side /= 2) {
    int64_t padding = st_divide_up(BANKS, tile.rows) * st_divide_up(BANK_BYTES, size);
    tile.pitch = is_wide ? tile.columns + padding : tile.columns | 1;
    if (tile.rows * tile.pitch * size < device->local_bytes) return tile;
  }
  return (tiling){0};
}

static tiling tile_for_cpu(const copy_plan *plan, int64_t size) {
  int64_t rows = plan->row.length, columns = plan->column.length, side = size <= 2 ? 128 : 64;
  int64_t pixels = ST_ITEM_ELEMENTS / MOST_CHANNELS;
  if (plan->row.source != 1 || plan->column.target != 1) return (tiling){0};
  if (rows <= MOST_CHANNELS && plan->column.source == rows)
    return (tiling){"split_channels", rows, pixels, 0};
  if (columns <= MOST_CHANNELS && plan->row.target == columns)
    return (tiling){"join_channels", pixels, columns, 0};
  return (tiling){st_min(rows, columns) >= CPU_BLOCK ? "transpose_blocks" : NULL, side, side, 0};
}

static st_status transpose(st_engine *engine, const st_loop *loop, copy_plan *plan, tiling tile) {
  const st_stream *target = &loop->streams[TARGET];
  st_device *device = target->storage->device;
  char options[128];
  snprintf(options, sizeof options,
           "-D WORD=%s -D POSITION_TYPE=%s -D TILE_ROWS=%d -D TILE_COLUMNS=%d -D PITCH=%d",
           st_opencl_word(target->itemsize), st_needs_wide_indices(device, loop) ? "long" : "int",
           (int)tile.rows, (int)tile.columns, (int)tile.pitch);
  const st_device_kernel *kernel;
  st_kernel_source source = {.options = options, .files = {st_kernel_text_transpose}};
  ST_TRY(st_opencl_kernel(engine, device, &source, tile.kernel, &kernel));
  plan->down = st_divide_up(plan->row.length, tile.rows);
  plan->across = st_divide_up(plan->column.length, tile.columns);
  int64_t matrices = st_shape_size(&loop->shape) / (plan->row.length * plan->column.length);
  st_launch_grid grid = {matrices * plan->down * plan->across,
                         {st_kernel_group_size(kernel, device->gpu_shape ? ST_GROUP_ITEMS : 1)},
                         tile.rows * tile.columns * ST_MOVE_WORK};
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(target->storage),
                   ST_BUFFER(loop->streams[SOURCE].storage), ST_BYTES(plan, sizeof *plan));
}

static st_status copy_slice(st_engine *engine, const void *context, int64_t first, int64_t count) {
  const st_loop *loop = context;
  const st_stream *target = &loop->streams[TARGET], *source = &loop->streams[SOURCE];
  int64_t size = target->itemsize;
  return ST_CL(engine, EnqueueCopyBuffer, target->storage->device->queue,
               st_opencl_buffer(source->storage), st_opencl_buffer(target->storage),
               (size_t)(source->offset + first * size), (size_t)(target->offset + first * size),
               (size_t)(count * size), 0, NULL, NULL);
}

static st_status copy_by_program(st_engine *engine, const st_loop *loop) {
  st_node word = {ST_OP_INPUT, st_word_dtype(loop->streams[TARGET].itemsize), {0}};
  st_job job = {.program = {.node_count = 1,
                            .input_count = 1,
                            .result_count = 1,
                            .nodes = &word,
                            .results = &(st_result){0}},
                .loop = {loop->shape, 0, 2, {loop->streams[TARGET], loop->streams[SOURCE]}}};
  return st_opencl_map(engine, &job);
}

st_status st_opencl_copy(st_engine *engine, st_loop *loop) {
  st_device *device = loop->streams[TARGET].storage->device;
  widen_elements(loop);
  if (loop->shape.ndim == 1 &&
      (is_dense_along(loop, 0) || (loop->shape.lengths[0] == 1 && !loop->streams[SOURCE].chain)))
    return st_each_slice(engine, device, loop->shape.lengths[0], ST_MOVE_WORK, copy_slice, loop);
  int row_axis = st_loop_transposed_axis(loop, loop->shape.ndim - 1);
  if (row_axis < 0 || loop->streams[SOURCE].chain) return copy_by_program(engine, loop);
  int64_t size = loop->streams[TARGET].itemsize;
  copy_plan plan = plan_transpose(loop, row_axis);
  tiling tile = device->gpu_shape ? tile_for_gpu(device, &plan, size) : tile_for_cpu(&plan, size);
  bool pays = tile.kernel && plan.row.length * plan.column.length >= SMALLEST_MATRIX;
  return pays ? transpose(engine, loop, &plan, tile) : copy_by_program(engine, loop);
}
