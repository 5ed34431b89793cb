/* Element-wise jobs: the host's side of kernels/map.cl. */
#include "opencl/walk.h"

extern const char st_kernel_text_map[];

enum { TRANSPOSED_COLUMNS = 64, GPU_ROWS = 4, GPU_TRANSPOSED_ROWS = 8 };

typedef struct {
  int64_t rows, columns;
} tile;

/* Columns are along the loop's last axis. Rows are along the one before it, unless some stream is
   denser along another. Returns whether one is. */
static bool place_axes(st_walk *walk) {
  const st_loop *loop = &walk->job->loop;
  int last = loop->shape.ndim - 1, transposed = st_loop_transposed_axis(loop, last);
  int place = walk->inner = walk->rank - 1;
  walk->axes[place--] = last;
  if (transposed >= 0) walk->axes[place--] = transposed;
  for (int axis = last - 1; axis >= 0; axis--)
    if (axis != transposed) walk->axes[place--] = axis;
  return transposed >= 0;
}

static tile choose_tile(const st_walk *walk, bool is_transposed) {
  int64_t length = st_walk_length(walk, walk->inner);
  if (walk->device->gpu_shape) {
    if (walk->can_pack) return (tile){1, ST_PACK};
    return (tile){is_transposed ? GPU_TRANSPOSED_ROWS : GPU_ROWS, 1};
  }
  int64_t columns = st_min(length, is_transposed ? TRANSPOSED_COLUMNS : ST_ITEM_ELEMENTS);
  return (tile){st_min(ST_ITEM_ELEMENTS / columns, st_walk_length(walk, walk->inner - 1)), columns};
}

st_status st_opencl_map(st_engine *engine, const st_job *job) {
  st_walk walk;
  st_walk_begin(&walk, job, job->loop.shape.ndim <= ST_USUAL_RANK ? ST_USUAL_RANK : ST_MAX_NDIM);
  bool is_transposed = place_axes(&walk);
  st_walk_finish(&walk);
  const st_device_kernel *kernel;
  ST_TRY(st_walk_kernel(engine, &walk, st_kernel_text_map, NULL, "map_tiles", &kernel));
  tile cut = choose_tile(&walk, is_transposed);
  int64_t rows = st_walk_length(&walk, walk.inner - 1), columns = st_walk_length(&walk, walk.inner);
  int64_t down = st_divide_up(rows, cut.rows), across = st_divide_up(columns, cut.columns);
  int64_t tiles = st_shape_size(&job->loop.shape) / (rows * columns) * down * across;
  bool is_gpu = walk.device->gpu_shape;
  int64_t per_item = is_gpu ? 1 : ST_ITEM_ELEMENTS / (cut.rows * cut.columns);
  int64_t size = st_kernel_group_size(kernel, is_gpu ? ST_GROUP_ITEMS : 1);
  int64_t tile_work = st_min(cut.rows, rows) * cut.columns * walk.work;
  st_launch_grid grid = {
      st_divide_up(tiles, per_item * size), {size}, st_min(per_item * size, tiles) * tile_work};
  st_kernel_argument own[] = {ST_LONG(tiles),        ST_LONG(per_item), ST_LONG(cut.rows),
                              ST_LONG(cut.columns),  ST_LONG(down),     ST_LONG(across),
                              ST_LONG(walk.can_pack)};
  return st_walk_launch(engine, &walk, kernel, &grid, own, ST_COUNT_OF(own));
}

/* One program fills every dtype of a size. */
static st_status fill(st_engine *engine, const st_job *job) {
  st_job as_words = *job;
  st_node word = {ST_OP_SCALAR, st_word_dtype(job->loop.streams[0].itemsize), {0}};
  as_words.program.nodes = &word;
  return st_opencl_map(engine, &as_words);
}

st_status st_opencl_run(st_engine *engine, const st_job *job) {
  const st_program *program = &job->program;
  if (st_program_folds(program)) return st_opencl_reduce(engine, job);
  bool is_fill = program->node_count == 1 && program->scalar_count == 1;
  return is_fill ? fill(engine, job) : st_opencl_map(engine, job);
}
