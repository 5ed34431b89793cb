#include "opencl/take.h"

#include <stdio.h>

#include "opencl/launch.h"

extern const char st_kernel_text_select[];

enum { GPU_GROUP = 256, GPU_RUN_BYTES = 4, CPU_RUN = 16 << 10, ELEMENT_WORK = 8 };

st_status st_opencl_take(st_engine *engine, const st_tensor *table, const st_tensor *indices,
                         st_numbering numbering, const st_tensor *result) {
  st_device *device = st_tensor_device(table);
  int64_t itemsize = st_itemsize(table->dtype), total = st_tensor_size(result);
  char options[64];
  snprintf(options, sizeof options, "-D WORD=%s -D INDEX=%s", st_opencl_word(itemsize),
           st_opencl_type(indices->dtype));
  const st_device_kernel *kernel;
  st_kernel_source source = {.options = options, .files = {st_kernel_text_select}};
  ST_TRY(st_opencl_kernel(engine, device, &source, "take", &kernel));
  int64_t size = device->gpu_shape ? st_kernel_group_size(kernel, GPU_GROUP) : 1;
  int64_t run = device->gpu_shape ? st_divide_up(GPU_RUN_BYTES, itemsize) : CPU_RUN;
  st_launch_grid grid = {st_divide_up(total, size * run), {size}, size * run * ELEMENT_WORK};
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(result->storage), ST_LONG(result->offset),
                   ST_BUFFER(table->storage), ST_LONG(table->offset), ST_LONG(table->strides[0]),
                   ST_LONG(table->strides[1]), ST_LONG(table->strides[2]),
                   ST_BUFFER(indices->storage), ST_LONG(indices->offset), ST_LONG(numbering.first),
                   ST_LONG(numbering.length), ST_LONG(st_tensor_size(indices)),
                   ST_LONG(table->shape.lengths[2]), ST_LONG(total), ST_LONG(run));
}
