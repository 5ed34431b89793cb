/* Launches kernels/index/mask.cl. */
#include "backend/opencl/index/mask.h"

#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_prefix_sum[], st_kernel_text_mask[], st_kernel_text_unravel[];

enum { RUN = 16, FLAG_WORK = 4, AXIS_WORK = 8 };
enum { COUNT, COMPACT };

/* The kernels declare this too. */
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

st_status st_opencl_count_true(st_engine *engine, const st_tensor *mask, st_tensor *ends) {
  *ends = (st_tensor){0};
  st_tile_kernels built;
  st_launch_grid grid;
  ST_TRY(plan_tiles(engine, mask, &built, &grid));
  ST_TRY(st_opencl_scratch(engine, st_tensor_device(mask), ST_INT64, grid.groups, ends));
  ST_TRY(ST_LAUNCH(engine, built.kernels[COUNT], &grid, ST_BUFFER_AND_OFFSET(mask),
                   ST_LONG(st_tensor_size(mask)), ST_BUFFER(ends->storage)));
  return grid.groups > 1 ? st_opencl_scan(engine, ST_OP_ADD, ends, ends, 0) : ST_OK;
}

st_status st_opencl_compact(st_engine *engine, const st_tensor *mask, const st_tensor *ends,
                            const st_tensor *source, const st_tensor *result) {
  st_tile_kernels built;
  st_launch_grid grid;
  ST_TRY(plan_tiles(engine, mask, &built, &grid));
  return ST_LAUNCH(engine, built.kernels[COMPACT], &grid, ST_BUFFER_AND_OFFSET(mask),
                   ST_LONG(st_tensor_size(mask)), ST_BUFFER(ends->storage),
                   ST_OPTIONAL_BUFFER(source, mask), ST_LONG(source ? source->strides[0] : 0),
                   ST_INT(source ? st_itemsize(source->dtype) : 0), ST_BUFFER(result->storage));
}

st_status st_opencl_unravel(st_engine *engine, const st_tensor *places, const st_shape *shape,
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
