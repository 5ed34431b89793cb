/* Element-wise jobs: the host's side of kernels/math/elementwise.cl. */
#include <string.h>

#include "backend/opencl/codegen/indexer.h"

extern const char st_kernel_text_elementwise[];

enum {
  TRANSPOSED_COLUMNS = 64,
  /* A GPU's work-item must load this many single elements at once to keep memory busy. */
  TURNS = 4,
  TRANSPOSED_TURNS = 8, /* This many use all of a 32-byte sector of a transposed float32 operand. */
  WIDE_ROW = 32,        /* A row of this many elements fills a wide access by itself. */
  MOST_CODE = 256,      /* All the turns of a work-item have at most this many operations. */
};

/* Orders the table's axes. Columns are along the loop's last axis. Rows are along the axis before
   it, unless some operand is denser along another. Returns true if an operand is transposed in that
   way. */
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
  /* Units that are above one another are seldom on both sides of an interior's edge. */
  bool goes_down =
      form->interior_word && form->rank > 1 && st_indexer_length(indexer, form->inner) >= WIDE_ROW;
  if (is_transposed || goes_down) {
    form->turn_axis = (int8_t)(form->inner - 1);
    if (st_indexer_length(indexer, form->turn_axis) <= TURNS)
      turns = st_indexer_length(indexer, form->turn_axis);
  }
  while (turns > 1 && turns * indexer->code_size > MOST_CODE) turns /= 2;
  form->turns = (int8_t)turns;
}

enum { MOST_OWN_ARGUMENTS = 6 };

typedef struct {
  st_opencl_plan base;
  st_indexer indexer;
  const st_device_kernel *kernel;
  st_launch_grid grid;
  int own_count;
  cl_long own[MOST_OWN_ARGUMENTS]; /* the kernel's arguments after the table */
} elementwise_plan;

static st_status choose_for_gpu(st_engine *engine, elementwise_plan *self, bool is_transposed) {
  st_indexer *indexer = &self->indexer;
  choose_units(indexer, is_transposed);
  const st_indexer_form *form = &indexer->form;
  ST_TRY(st_indexer_kernel(engine, indexer, st_kernel_text_elementwise, NULL, "run_units",
                           &self->kernel));
  int64_t count = st_indexer_shares(indexer, form->rank),
          size = st_kernel_group_size(self->kernel, ST_GROUP_ITEMS);
  self->grid = (st_launch_grid){st_divide_up(count, size * (form->turn_axis < 0 ? form->turns : 1)),
                                {size},
                                st_min(size, count) * form->turns * form->width * indexer->work};
  self->own_count = 1;
  self->own[0] = count;
  return ST_OK;
}

static st_status choose_for_cpu(st_engine *engine, elementwise_plan *self, bool is_transposed) {
  const st_indexer *indexer = &self->indexer;
  int64_t rows = st_indexer_length(indexer, indexer->form.inner - 1),
          columns = st_indexer_length(indexer, indexer->form.inner);
  int64_t tile_columns = st_min(columns, is_transposed ? TRANSPOSED_COLUMNS : ST_ITEM_ELEMENTS);
  int64_t tile_rows = st_min(ST_ITEM_ELEMENTS / tile_columns, rows);
  int64_t down = st_divide_up(rows, tile_rows), across = st_divide_up(columns, tile_columns);
  int64_t tiles = st_shape_size(&indexer->job->loop.shape) / (rows * columns) * down * across;
  int64_t per_item = ST_ITEM_ELEMENTS / (tile_rows * tile_columns);
  self->grid =
      (st_launch_grid){.groups = st_divide_up(tiles, per_item),
                       .work = st_min(per_item, tiles) * tile_rows * tile_columns * indexer->work};
  cl_long own[] = {tiles, per_item, tile_rows, tile_columns, down, across};
  self->own_count = ST_COUNT_OF(own);
  memcpy(self->own, own, sizeof own);
  return st_indexer_kernel(engine, indexer, st_kernel_text_elementwise, NULL, "run_tiles",
                           &self->kernel);
}

static st_status choose(st_engine *engine, st_opencl_plan *plan) {
  elementwise_plan *self = (elementwise_plan *)plan;
  bool is_gpu = plan->device->gpu_shape;
  int ndim = plan->job->loop.shape.ndim;
  st_indexer_begin(&self->indexer, plan->job,
                   is_gpu                  ? ndim
                   : ndim <= ST_USUAL_RANK ? ST_USUAL_RANK
                                           : ST_MAX_NDIM);
  bool is_transposed = place_axes(&self->indexer);
  st_indexer_finish(&self->indexer);
  return is_gpu ? choose_for_gpu(engine, self, is_transposed)
                : choose_for_cpu(engine, self, is_transposed);
}

static st_status launch(st_engine *engine, st_opencl_plan *plan) {
  const elementwise_plan *self = (elementwise_plan *)plan;
  st_kernel_argument own[MOST_OWN_ARGUMENTS];
  for (int i = 0; i < self->own_count; i++) own[i] = ST_BYTES(&self->own[i], sizeof(cl_long));
  return st_indexer_launch(engine, &self->indexer, self->kernel, &self->grid, own, self->own_count);
}

st_status st_opencl_prepare_elementwise(st_engine *engine, st_job *job, st_job_plan **plan) {
  static const st_opencl_plan_kind kind = {sizeof(elementwise_plan), choose, launch};
  /* One program fills every dtype of a size. */
  if (job->program.node_count == 1 && job->program.scalar_count == 1) st_job_use_words(job);
  return st_opencl_make_plan(engine, job, &kind, plan);
}
