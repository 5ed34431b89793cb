/* The host's side of kernels/reduce/softmax.cl. */
#include <stdio.h>

#include "backend/opencl/codegen/indexer.h"
#include "backend/opencl/primitives.h"

extern const char st_kernel_text_math[], st_kernel_text_packs[], st_kernel_text_softmax[];

enum {
  PACK_BYTES = 16,
  HELD = 16, /* elements in an item's registers */
  /* Rows are limited because one work-group takes a whole row, and its sum is not compensated. */
  LONGEST_ROW = 64 << 10,
  ELEMENT_WORK = 16,
  SHARED_PER_ITEM = 4,
};

/* On a CPU, separate operations are faster: the compiler vectorises them, but not this kernel's
   lanes. */
bool st_opencl_softmax_suits(const st_device *device, int64_t length, int64_t width) {
  return device->gpu_shape && width == 1 && length <= LONGEST_ROW;
}

st_status st_opencl_softmax(st_engine *engine, const st_softmax_job *job) {
  const st_tensor *source = job->source, *target = job->target;
  st_device *device = st_tensor_device(target);
  ST_TRY(st_check_device_dtype(engine, device, target->dtype));
  int64_t length = job->length, rows = st_tensor_size(target) / length;
  int64_t itemsize = st_itemsize(target->dtype), width = PACK_BYTES / itemsize;
  if ((length | source->offset | target->offset) % width != 0) width = 1;
  char options[64];
  snprintf(options, sizeof options, "-D REAL=%s -D PACK_WIDTH=%d -D TURNS=%d",
           st_opencl_type(target->dtype), (int)width, (int)(HELD / width));
  st_kernel_source text = {
      .options = options,
      .files = {st_kernel_text_math, st_kernel_text_packs, st_kernel_text_softmax}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, device, &text, "softmax_rows", &kernel));
  int64_t item_bytes = SHARED_PER_ITEM * itemsize;
  int64_t size =
      st_kernel_group_size(kernel, st_min(ST_GROUP_ITEMS, kernel->local_bytes / item_bytes));
  int lane_bits = 0;
  while (2 << lane_bits <= size && HELD << lane_bits < length) lane_bits++;
  int64_t per_group = size >> lane_bits;
  st_launch_grid grid = {st_divide_up(rows, per_group), {size}, per_group * length * ELEMENT_WORK};
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(target->storage), ST_LONG(target->offset),
                   ST_BUFFER(source->storage), ST_LONG(source->offset), ST_LONG(rows),
                   ST_INT(length), ST_INT(lane_bits), ST_LOCAL(size * item_bytes));
}
