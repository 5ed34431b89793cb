/* Element-wise jobs: the host's side of kernels/math/elementwise.cl. */
#include "backend/opencl/codegen/indexer.h"

extern const char st_kernel_text_elementwise[];

enum {
  TRANSPOSED_COLUMNS = 64,
  TURNS = 4,            /* single elements that a GPU's item needs in flight to keep memory busy */
  TRANSPOSED_TURNS = 8, /* which use all of a 32-byte sector of a transposed float32 stream */
  MOST_CODE = 256,      /* operations in all the turns of an item */
};

/* Columns are along the loop's last axis. Rows are along the one before it, unless some stream is
   denser along another. Returns whether one is. */
static bool place_axes(st_walk *walk) {
  const st_loop *loop = &walk->job->loop;
  int last = loop->shape.ndim - 1, transposed = st_loop_transposed_axis(loop, last);
  int place = walk->form.rank - 1;
  walk->form.inner = (int8_t)place;
  walk->axes[place--] = last;
  if (transposed >= 0) walk->axes[place--] = transposed;
  for (int axis = last - 1; axis >= 0; axis--)
    if (axis != transposed) walk->axes[place--] = axis;
  return transposed >= 0;
}

static void choose_units(st_walk *walk, bool is_transposed) {
  st_walk_form *form = &walk->form;
  int width = st_walk_pack_width(walk);
  if (width > 1 && (form->rank == 1 || st_walk_length(walk, form->inner) >= width)) {
    form->width = (int8_t)width;
    return;
  }
  int64_t turns = is_transposed ? TRANSPOSED_TURNS : TURNS;
  if (is_transposed) {
    form->turn_axis = (int8_t)(form->inner - 1);
    if (st_walk_length(walk, form->turn_axis) <= TURNS)
      turns = st_walk_length(walk, form->turn_axis);
  }
  while (turns > 1 && turns * walk->code_size > MOST_CODE) turns /= 2;
  form->turns = (int8_t)turns;
}

static st_status map_units(st_engine *engine, st_walk *walk, bool is_transposed) {
  choose_units(walk, is_transposed);
  const st_walk_form *form = &walk->form;
  const st_device_kernel *kernel;
  ST_TRY(st_walk_kernel(engine, walk, st_kernel_text_elementwise, NULL, "map_units", &kernel));
  int64_t count = st_walk_shares(walk, form->rank),
          size = st_kernel_group_size(kernel, ST_GROUP_ITEMS);
  st_launch_grid grid = {st_divide_up(count, size * (form->turn_axis < 0 ? form->turns : 1)),
                         {size},
                         st_min(size, count) * form->turns * form->width * walk->work};
  return st_walk_launch(engine, walk, kernel, &grid, &ST_LONG(count), 1);
}

static st_status map_tiles(st_engine *engine, const st_walk *walk, bool is_transposed) {
  const st_device_kernel *kernel;
  ST_TRY(st_walk_kernel(engine, walk, st_kernel_text_elementwise, NULL, "map_tiles", &kernel));
  int64_t rows = st_walk_length(walk, walk->form.inner - 1),
          columns = st_walk_length(walk, walk->form.inner);
  int64_t tile_columns = st_min(columns, is_transposed ? TRANSPOSED_COLUMNS : ST_ITEM_ELEMENTS);
  int64_t tile_rows = st_min(ST_ITEM_ELEMENTS / tile_columns, rows);
  int64_t down = st_divide_up(rows, tile_rows), across = st_divide_up(columns, tile_columns);
  int64_t tiles = st_shape_size(&walk->job->loop.shape) / (rows * columns) * down * across;
  int64_t per_item = ST_ITEM_ELEMENTS / (tile_rows * tile_columns);
  st_launch_grid grid = {.groups = st_divide_up(tiles, per_item),
                         .work = st_min(per_item, tiles) * tile_rows * tile_columns * walk->work};
  st_kernel_argument own[] = {ST_LONG(tiles),        ST_LONG(per_item), ST_LONG(tile_rows),
                              ST_LONG(tile_columns), ST_LONG(down),     ST_LONG(across)};
  return st_walk_launch(engine, walk, kernel, &grid, own, ST_COUNT_OF(own));
}

st_status st_opencl_map(st_engine *engine, const st_job *job) {
  bool is_gpu = job->loop.streams[0].storage->device->gpu_shape;
  int ndim = job->loop.shape.ndim;
  st_walk walk;
  st_walk_begin(&walk, job, is_gpu ? ndim : ndim <= ST_USUAL_RANK ? ST_USUAL_RANK : ST_MAX_NDIM);
  bool is_transposed = place_axes(&walk);
  st_walk_finish(&walk);
  return is_gpu ? map_units(engine, &walk, is_transposed) : map_tiles(engine, &walk, is_transposed);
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
