/* Launches kernels/histogram/equalize.cl. */
#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/work_groups.h"
#include "core/tiling.h"

extern const char st_kernel_text_equalize[];

enum {
  GPU_PIECE = 16,
  CPU_PIECE = 8192,
  GROUPS_PER_UNIT = 16,
  PIECE_WORK = 16 /* the work of finding where a piece starts */
};

/* This must match `layout` in kernels/histogram/equalize.cl. */
typedef struct {
  cl_long ndim, piece_length, pieces_per_row, pieces, target_offset, source_offset;
  cl_long lengths[ST_MAX_NDIM], target_strides[ST_MAX_NDIM], source_strides[ST_MAX_NDIM];
} layout;

static void add_axis(layout *views, const st_loop *loop, int axis) {
  views->lengths[views->ndim] = loop->shape.lengths[axis];
  views->target_strides[views->ndim] = loop->operands[0].strides[axis];
  views->source_strides[views->ndim++] = loop->operands[1].strides[axis];
}

static layout describe_views(const st_loop *loop, int64_t piece_length) {
  st_tiling tiling;
  st_tiling_begin(&tiling, loop, true);
  int64_t columns = st_tiling_row_length(&tiling), per_row = st_divide_up(columns, piece_length);
  layout views = {.piece_length = piece_length,
                  .pieces_per_row = per_row,
                  .pieces = st_shape_size(&loop->shape) / columns * per_row,
                  .target_offset = loop->operands[0].offset,
                  .source_offset = loop->operands[1].offset};
  add_axis(&views, loop, tiling.column_axis);
  for (int axis = loop->shape.ndim - 1; axis >= 0; axis--)
    if (axis != tiling.column_axis) add_axis(&views, loop, axis);
  return views;
}

static st_status prepare(st_engine *engine, st_device *device, const char *name,
                         const st_device_kernel **kernel, st_launch_grid *grid) {
  st_kernel_source source = {.files = {st_kernel_text_equalize}};
  ST_TRY(st_opencl_kernel(engine, device, &source, name, kernel));
  *grid = (st_launch_grid){
      .groups = 1, .size = {st_kernel_group_size(*kernel, device->gpu_shape ? ST_GROUP_ITEMS : 1)}};
  return ST_OK;
}

/* Turns the 256 int64 `counts` into levels in place, and then replaces each byte of the image by
   its level. */
static st_status apply_counts(st_engine *engine, const st_loop *loop, const st_storage *counts) {
  st_device *device = counts->device;
  const st_device_kernel *kernel;
  st_launch_grid grid;
  ST_TRY(prepare(engine, device, "find_levels", &kernel, &grid));
  ST_TRY(ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(counts)));
  ST_TRY(prepare(engine, device, "apply_levels", &kernel, &grid));
  layout views = describe_views(loop, device->gpu_shape ? GPU_PIECE : CPU_PIECE);
  int64_t piece_work = st_min(views.piece_length, views.lengths[0]) * ST_MOVE_WORK + PIECE_WORK;
  int64_t even_share = st_divide_up(views.pieces, GROUPS_PER_UNIT * device->compute_units);
  int64_t share = st_round_up(st_min(even_share, ST_GROUP_WORK / piece_work), grid.size[0]);
  grid.groups = st_divide_up(views.pieces, share);
  grid.work = share * piece_work;
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(loop->operands[0].storage),
                   ST_BUFFER(loop->operands[1].storage), ST_BYTES(&views, sizeof views),
                   ST_LONG(share), ST_BUFFER(counts));
}

st_status st_opencl_equalize(st_engine *engine, const st_equalize_job *job) {
  st_tensor counts;
  ST_TRY(st_opencl_scratch(engine, job->loop->operands[0].storage->device, ST_INT64, ST_BYTE_VALUES,
                           &counts));
  job->counting->counts = &counts;
  st_status status = st_opencl_zero(engine, &counts);
  if (status == ST_OK) status = st_opencl_histogram(engine, job->counting);
  job->counting->counts = NULL;
  if (status == ST_OK) status = apply_counts(engine, job->loop, counts.storage);
  st_tensor_release(&counts);
  return status;
}
