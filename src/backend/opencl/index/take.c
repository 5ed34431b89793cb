/* Launches kernels/index/select.cl. */
#include <stdio.h>

#include "backend/opencl/codegen/indexer.h"
#include "backend/opencl/primitives.h"

extern const char st_kernel_text_select[];

enum { LAYERS, ROWS, COLUMNS, TURNS = 4, WIDEST_WORD = 16, ELEMENT_WORK = 8 };

/* Returns how many neighbouring elements of each row a GPU can move as one aligned word. */
static int64_t elements_per_word(const st_tensor *table, const st_tensor *result) {
  if (!st_tensor_device(table)->gpu_shape || table->strides[COLUMNS] != 1) return 1;
  int64_t bits = WIDEST_WORD / st_itemsize(table->dtype) | table->shape.lengths[COLUMNS] |
                 table->offset | result->offset;
  for (int axis = LAYERS; axis < COLUMNS; axis++)
    if (table->shape.lengths[axis] > 1) bits |= table->strides[axis];
  return bits & -bits;
}

static bool needs_wide_indices(const st_tensor *table, const st_tensor *result) {
  st_loop loop;
  st_loop_begin(&loop, &table->shape, 0);
  st_loop_add(&loop, table);
  return st_tensor_size(result) >= ST_NARROW_REACH ||
         st_needs_wide_indices(st_tensor_device(table), &loop);
}

st_status st_opencl_take(st_engine *engine, const st_take_job *job, bool *is_bad) {
  *is_bad = false;
  const st_tensor *table = job->table, *indices = job->indices, *result = job->result;
  st_device *device = st_tensor_device(table);
  int64_t per_word = elements_per_word(table, result), total = st_tensor_size(result) / per_word;
  int64_t width = table->shape.lengths[COLUMNS] / per_word, count = st_tensor_size(indices);
  char options[96];
  snprintf(options, sizeof options, "-D WORD=%s -D INDEX=%s -D WIDE=%d -D TURNS=%d",
           st_opencl_word(st_itemsize(table->dtype) * per_word), st_opencl_type(indices->dtype),
           needs_wide_indices(table, result), TURNS);
  const st_device_kernel *kernel;
  st_kernel_source source = {.options = options,
                             .files = {st_kernel_text_positions, st_kernel_text_select}};
  ST_TRY(st_opencl_kernel(engine, device, &source, device->gpu_shape ? "take_words" : "take_runs",
                          &kernel));
  int64_t size = st_kernel_group_size(kernel, device->gpu_shape ? ST_GROUP_ITEMS : 1);
  int64_t run = device->gpu_shape ? TURNS : ST_ITEM_ELEMENTS;
  st_launch_grid grid = {st_divide_up(total, size * run), {size}, size * run * ELEMENT_WORK};
  st_kernel_argument arguments[] = {ST_BUFFER(result->storage),
                                    ST_LONG(result->offset / per_word),
                                    ST_BUFFER(table->storage),
                                    ST_LONG(table->offset / per_word),
                                    ST_LONG(table->strides[LAYERS] / per_word),
                                    ST_LONG(table->strides[ROWS] / per_word),
                                    ST_LONG(table->strides[COLUMNS]),
                                    ST_BUFFER(indices->storage),
                                    ST_LONG(indices->offset),
                                    ST_LONG(job->numbering.first),
                                    ST_LONG(job->numbering.length),
                                    ST_LONG(count),
                                    ST_LONG(width),
                                    ST_LONG(total),
                                    ST_LONG(device->gpu_shape ? st_reciprocal(count) : run),
                                    ST_LONG(st_reciprocal(width))};
  return st_opencl_launch(engine, kernel, &grid, arguments,
                          ST_COUNT_OF(arguments) - !device->gpu_shape);
}
