/* Element-wise jobs: the host's side of kernels/math/elementwise.cl. */
#include "backend/opencl/codegen/indexer.h"

extern const char st_kernel_text_elementwise[];

enum {
  TRANSPOSED_COLUMNS = 64,
  TURNS = 4,            /* single elements that a GPU's item needs in flight to keep memory busy */
  TRANSPOSED_TURNS = 8, /* which use all of a 32-byte sector of a transposed float32 operand */
  MOST_CODE = 256,      /* operations in all the turns of an item */
};

/* Columns are along the loop's last axis. Rows are along the one before it, unless some operand is
   denser along another. Returns whether one is. */
static bool place_axes(st_indexer *indexer) {
  const st_loop *loop = &indexer->job->loop;
  int last = loop->shape.ndim - 1, transposed = st_loop_transposed_axis(loop, last);
  int place = indexer->form.rank - 1;
  indexer->form.inner = (int8_t)place;
  indexer->axes[place--] = last;
  if (transposed >= 0) indexer->axes[place--] = transposed;
  for (int axis = last - 1; axis >= 0; axis--)
    if (axis != transposed) indexer->axes[place--] = axis;
  return transposed >= 0;
}

static void choose_units(st_indexer *indexer, bool is_transposed) {
  st_indexer_form *form = &indexer->form;
  int width = st_indexer_pack_width(indexer);
  if (width > 1 && (form->rank == 1 || st_indexer_length(indexer, form->inner) >= width)) {
    form->width = (int8_t)width;
    return;
  }
  int64_t turns = is_transposed ? TRANSPOSED_TURNS : TURNS;
  if (is_transposed) {
    form->turn_axis = (int8_t)(form->inner - 1);
    if (st_indexer_length(indexer, form->turn_axis) <= TURNS)
      turns = st_indexer_length(indexer, form->turn_axis);
  }
  while (turns > 1 && turns * indexer->code_size > MOST_CODE) turns /= 2;
  form->turns = (int8_t)turns;
}

static st_status run_units(st_engine *engine, st_indexer *indexer, bool is_transposed) {
  choose_units(indexer, is_transposed);
  const st_indexer_form *form = &indexer->form;
  const st_device_kernel *kernel;
  ST_TRY(
      st_indexer_kernel(engine, indexer, st_kernel_text_elementwise, NULL, "run_units", &kernel));
  int64_t count = st_indexer_shares(indexer, form->rank),
          size = st_kernel_group_size(kernel, ST_GROUP_ITEMS);
  st_launch_grid grid = {st_divide_up(count, size * (form->turn_axis < 0 ? form->turns : 1)),
                         {size},
                         st_min(size, count) * form->turns * form->width * indexer->work};
  return st_indexer_launch(engine, indexer, kernel, &grid, &ST_LONG(count), 1);
}

static st_status run_tiles(st_engine *engine, const st_indexer *indexer, bool is_transposed) {
  const st_device_kernel *kernel;
  ST_TRY(
      st_indexer_kernel(engine, indexer, st_kernel_text_elementwise, NULL, "run_tiles", &kernel));
  int64_t rows = st_indexer_length(indexer, indexer->form.inner - 1),
          columns = st_indexer_length(indexer, indexer->form.inner);
  int64_t tile_columns = st_min(columns, is_transposed ? TRANSPOSED_COLUMNS : ST_ITEM_ELEMENTS);
  int64_t tile_rows = st_min(ST_ITEM_ELEMENTS / tile_columns, rows);
  int64_t down = st_divide_up(rows, tile_rows), across = st_divide_up(columns, tile_columns);
  int64_t tiles = st_shape_size(&indexer->job->loop.shape) / (rows * columns) * down * across;
  int64_t per_item = ST_ITEM_ELEMENTS / (tile_rows * tile_columns);
  st_launch_grid grid = {.groups = st_divide_up(tiles, per_item),
                         .work =
                             st_min(per_item, tiles) * tile_rows * tile_columns * indexer->work};
  st_kernel_argument own[] = {ST_LONG(tiles),        ST_LONG(per_item), ST_LONG(tile_rows),
                              ST_LONG(tile_columns), ST_LONG(down),     ST_LONG(across)};
  return st_indexer_launch(engine, indexer, kernel, &grid, own, ST_COUNT_OF(own));
}

st_status st_opencl_elementwise(st_engine *engine, const st_job *job) {
  bool is_gpu = job->loop.operands[0].storage->device->gpu_shape;
  int ndim = job->loop.shape.ndim;
  st_indexer indexer;
  st_indexer_begin(&indexer, job,
                   is_gpu                  ? ndim
                   : ndim <= ST_USUAL_RANK ? ST_USUAL_RANK
                                           : ST_MAX_NDIM);
  bool is_transposed = place_axes(&indexer);
  st_indexer_finish(&indexer);
  return is_gpu ? run_units(engine, &indexer, is_transposed)
                : run_tiles(engine, &indexer, is_transposed);
}

/* One program fills every dtype of a size. */
static st_status fill(st_engine *engine, const st_job *job) {
  st_job as_words = *job;
  st_node word = {ST_OP_SCALAR, st_word_dtype(job->loop.operands[0].itemsize), {0}};
  as_words.program.nodes = &word;
  return st_opencl_elementwise(engine, &as_words);
}

st_status st_opencl_run(st_engine *engine, const st_job *job) {
  const st_program *program = &job->program;
  if (st_program_folds(program)) return st_opencl_reduce(engine, job);
  bool is_fill = program->node_count == 1 && program->scalar_count == 1;
  return is_fill ? fill(engine, job) : st_opencl_elementwise(engine, job);
}
