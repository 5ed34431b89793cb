#include "backend/opencl/runtime/work_groups.h"

#include <stdio.h>
#include <string.h>

st_status st_opencl_tile_kernels(st_engine *engine, st_device *device,
                                 const st_tile_program *program, st_tile_kernels *built) {
  int64_t allowed = st_min(device->group_size,
                           (device->local_bytes - program->other_bytes) / program->item_bytes);
  char options[128];
  st_kernel_source source = program->source;
  source.options = options;
  /* A CPU driver takes several times as long to build unrolled loops between barriers. */
  bool is_rolled = strcmp(device->facts.type, "cpu") == 0;
  built->items = program->most_items;
  /* A kernel's own limit is known only once it is built, and may call for another build. */
  do {
    while (built->items > st_max(allowed, 1)) built->items /= 2;
    snprintf(options, sizeof options, "-D ITEMS=%d -D ROLLED=%d %s", (int)built->items, is_rolled,
             program->source.options ? program->source.options : "");
    for (int i = 0; i < ST_COUNT_OF(program->names) && program->names[i]; i++) {
      ST_TRY(st_opencl_kernel(engine, device, &source, program->names[i], &built->kernels[i]));
      allowed = st_min(allowed, built->kernels[i]->group_size);
    }
  } while (built->items > st_max(allowed, 1));
  return ST_OK;
}

st_launch_grid st_item_grid(const st_device_kernel *kernel, int64_t count, int64_t item_work) {
  int64_t size = st_kernel_group_size(kernel, ST_GROUP_ITEMS);
  return (st_launch_grid){st_divide_up(count, size), {size}, size * item_work};
}

st_status st_opencl_scratch(st_engine *engine, st_device *device, st_dtype dtype, int64_t length,
                            st_tensor *scratch) {
  st_tensor_describe(scratch, dtype, &(st_shape){1, {length}});
  return st_opencl_allocate(engine, device, st_tensor_bytes(scratch), &scratch->storage);
}
