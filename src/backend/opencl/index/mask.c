/* Launches kernels/index/mask.cl. */
#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_prefix_sum[], st_kernel_text_mask[], st_kernel_text_unravel[];

enum { RUN = 16, FLAG_WORK = 4, AXIS_WORK = 8 };
enum { COUNT, COMPACT };

/* This must match mask_shape in kernels/index/unravel.cl. */
typedef struct {
  cl_long lengths[ST_MAX_NDIM], reciprocals[ST_MAX_NDIM];
} mask_shape;

static st_status plan_tiles(st_engine *engine, const st_tensor *mask, st_tile_kernels *built,
                            st_launch_grid *grid) {
  static const st_tile_program program = {
      .source = {.files = {st_kernel_text_prefix_sum, st_kernel_text_mask}},
      .names = {[COUNT] = "count_true", [COMPACT] = "compact"},
      .most_items = ST_GROUP_ITEMS,
      .item_bytes = RUN * sizeof(cl_ushort) + 2 * sizeof(cl_uint),
      .other_bytes = 64};
  ST_TRY(st_opencl_tile_kernels(engine, st_tensor_device(mask), &program, built));
  int64_t tile = built->items * RUN;
  *grid =
      (st_launch_grid){st_divide_up(st_tensor_size(mask), tile), {built->items}, tile * FLAG_WORK};
  return ST_OK;
}

/* The subtotals say, for each tile of the mask, how many elements are true up to its end. */
st_status st_opencl_count_true(st_engine *engine, st_counted_mask *job) {
  const st_tensor *mask = job->mask;
  st_tensor *ends = &job->subtotals;
  st_tile_kernels built;
  st_launch_grid grid;
  ST_TRY(plan_tiles(engine, mask, &built, &grid));
  ST_TRY(st_opencl_scratch(engine, st_tensor_device(mask), ST_INT64, grid.groups, ends));
  ST_TRY(ST_LAUNCH(engine, built.kernels[COUNT], &grid, ST_BUFFER_AND_OFFSET(mask),
                   ST_LONG(st_tensor_size(mask)), ST_BUFFER(ends->storage)));
  if (grid.groups > 1) ST_TRY(st_opencl_scan(engine, &(st_scan_job){ST_OP_ADD, ends, ends, 0}));
  int64_t size = sizeof job->count;
  return st_opencl_download(engine, ends->storage, (grid.groups - 1) * size, &job->count, size);
}

/* Copies the elements of a table of one column where the mask is true. With no table, it stores
   their places in row-major order, as int64 from 1. */
static st_status compact(st_engine *engine, const st_counted_mask *job, const st_tensor *source,
                         const st_tensor *result) {
  const st_tensor *mask = job->mask, *ends = &job->subtotals;
  st_tile_kernels built;
  st_launch_grid grid;
  ST_TRY(plan_tiles(engine, mask, &built, &grid));
  return ST_LAUNCH(engine, built.kernels[COMPACT], &grid, ST_BUFFER_AND_OFFSET(mask),
                   ST_LONG(st_tensor_size(mask)), ST_BUFFER(ends->storage),
                   ST_OPTIONAL_BUFFER(source, mask), ST_LONG(source ? source->strides[1] : 0),
                   ST_INT(source ? st_itemsize(source->dtype) : 0), ST_BUFFER(result->storage));
}

/* Converts each row-major position in `places` to a row of indices into `shape`. */
static st_status unravel(st_engine *engine, const st_tensor *places, const st_shape *shape,
                         const st_tensor *result) {
  static const st_kernel_source source = {.files = {st_kernel_text_unravel}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, st_tensor_device(places), &source, "unravel", &kernel));
  mask_shape axes = {0};
  for (int axis = 0; axis < shape->ndim; axis++) {
    axes.lengths[axis] = shape->lengths[shape->ndim - 1 - axis];
    axes.reciprocals[axis] = st_reciprocal(axes.lengths[axis]);
  }
  int64_t count = st_tensor_size(places);
  st_launch_grid grid = st_item_grid(kernel, count, shape->ndim * AXIS_WORK);
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(places->storage), ST_LONG(count),
                   ST_BYTES(&axes, sizeof axes), ST_INT(shape->ndim),
                   ST_INT(st_shape_size(shape) <= INT32_MAX), ST_BUFFER(result->storage));
}

/* Single words are stored as they are found. Longer rows are copied from a list of their
   positions, so that the work is shared out evenly. */
st_status st_opencl_compress(st_engine *engine, const st_counted_mask *job, const st_tensor *table,
                             const st_tensor *result) {
  const st_shape *shape = &job->mask->shape;
  if (table ? table->shape.lengths[2] == 1 && st_itemsize(table->dtype) <= ST_MAX_WORD_SIZE
            : shape->ndim == 1)
    return compact(engine, job, table, result);
  st_tensor places;
  ST_TRY(st_opencl_scratch(engine, st_tensor_device(result), ST_INT64, job->count, &places));
  st_take_job rows = {table, &places, {st_shape_size(shape), 1, false}, result, NULL};
  bool is_bad;
  st_status status = compact(engine, job, NULL, &places);
  if (status == ST_OK)
    status =
        table ? st_opencl_take(engine, &rows, &is_bad) : unravel(engine, &places, shape, result);
  st_tensor_release(&places);
  return status;
}
