#include "backend/opencl/runtime/work_groups.h"

#include <stdio.h>
#include <string.h>

st_status st_fit_group(const st_device *device, int64_t most_items, st_group_builder *build,
                       void *context) {
  for (int64_t items = st_device_group_size(device, most_items);;) {
    st_group_fit fit;
    ST_TRY(build(context, items, &fit));
    if (fit.needed <= st_max(fit.allowed, 1)) return ST_OK;
    items = st_device_group_size(device, fit.allowed);
  }
}

typedef struct {
  st_engine *engine;
  st_device *device;
  const st_tile_program *program;
  st_tile_kernels *built;
} tile_build;

static st_status build_tile_program(void *context, int64_t items, st_group_fit *fit) {
  const tile_build *self = context;
  const st_tile_program *program = self->program;
  /* A CPU driver takes several times as long to build unrolled loops between barriers. */
  bool is_rolled = strcmp(self->device->facts.type, "cpu") == 0;
  char options[128];
  snprintf(options, sizeof options, "-D ITEMS=%d -D ROLLED=%d %s", (int)items, is_rolled,
           program->source.options ? program->source.options : "");
  st_kernel_source source = program->source;
  source.options = options;
  self->built->items = fit->needed = fit->allowed = items;
  for (int i = 0; i < ST_COUNT_OF(program->names) && program->names[i]; i++) {
    const st_device_kernel **kernel = &self->built->kernels[i];
    ST_TRY(st_opencl_kernel(self->engine, self->device, &source, program->names[i], kernel));
    fit->allowed = st_min(fit->allowed, (*kernel)->group_size);
  }
  return ST_OK;
}

st_status st_opencl_tile_kernels(st_engine *engine, st_device *device,
                                 const st_tile_program *program, st_tile_kernels *built) {
  int64_t room = (device->local_bytes - program->other_bytes) / program->item_bytes;
  return st_fit_group(device, st_min(program->most_items, room), build_tile_program,
                      &(tile_build){engine, device, program, built});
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
