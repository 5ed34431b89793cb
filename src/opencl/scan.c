/* Running sums and products: the host's side of kernels/scan.cl. */
#include <stdio.h>

#include "opencl/walk.h"

extern const char st_source_math[], st_source_scan[];

enum {
  STRIP = 4096,            /* the columns of one CPU item */
  GPU_ITEMS = 256 << 10,   /* how many keep a GPU busy */
  SHORTEST_FOR_GROUP = 64, /* a row that a group scans together */
  SHORTEST_PART = 32,      /* rows for each item */
};

typedef struct {
  st_engine *engine;
  const st_kernel_source *source;
  st_storage *storage;
  int64_t itemsize, offset, blocks, length, width;
} scan;

static st_status find_kernel(const scan *self, const char *name, const st_device_kernel **kernel) {
  return st_opencl_kernel(self->engine, self->storage->device, self->source, name, kernel);
}

static st_status scan_strips(const scan *self) {
  const st_device_kernel *kernel;
  ST_TRY(find_kernel(self, "scan_strips", &kernel));
  int64_t strip = st_min(self->width, STRIP), strips = st_divide_up(self->width, strip);
  int64_t per_item = st_divide_up(ST_ITEM_ELEMENTS, strip * self->length);
  st_grid grid = {.groups = {st_divide_up(self->blocks * strips, per_item)}};
  return ST_LAUNCH(self->engine, kernel, &grid, ST_BUFFER(self->storage), ST_LONG(self->offset),
                   ST_LONG(self->blocks), ST_LONG(self->length), ST_LONG(self->width),
                   ST_LONG(strip), ST_LONG(per_item));
}

typedef struct {
  const st_device_kernel *kernel;
  bool by_groups;
  int64_t parts, part_length;
  st_storage *totals;
} pass;

/* `units` are work-groups for a pass by groups, and else work-items. */
static st_status launch(const scan *self, const pass *cut, int64_t units) {
  int64_t size = st_kernel_group_size(cut->kernel, ST_GROUP_ITEMS);
  if (cut->by_groups)
    size = st_kernel_group_size(cut->kernel,
                                st_min(size, cut->kernel->local_bytes / self->itemsize - 1));
  st_grid grid = {.groups = {cut->by_groups ? units : st_divide_up(units, size)}, .size = {size}};
  st_kernel_argument arguments[] = {
      ST_BUFFER(self->storage), ST_LONG(self->offset),     ST_BUFFER(cut->totals),
      ST_LONG(self->blocks),    ST_LONG(self->length),     ST_LONG(self->width),
      ST_LONG(cut->parts),      ST_LONG(cut->part_length), ST_LOCAL((size + 1) * self->itemsize)};
  return st_opencl_launch(self->engine, cut->kernel, &grid, arguments,
                          ST_COUNT_OF(arguments) - !cut->by_groups);
}

static st_status scan_in_parts(const scan *self);

static st_status carry_totals(const scan *self, pass cut) {
  scan totals = *self;
  totals.storage = cut.totals;
  totals.offset = 0;
  totals.length = cut.parts;
  ST_TRY(scan_in_parts(&totals));
  cut.by_groups = false;
  ST_TRY(find_kernel(self, "scan_carry", &cut.kernel));
  return launch(self, &cut, self->blocks * self->length * self->width);
}

static st_status scan_in_parts(const scan *self) {
  pass cut = {.by_groups = self->width == 1 && self->length >= SHORTEST_FOR_GROUP,
              .totals = self->storage};
  ST_TRY(find_kernel(self, cut.by_groups ? "scan_groups" : "scan_columns", &cut.kernel));
  int64_t lines = self->blocks * self->width;
  int64_t items = cut.by_groups ? st_kernel_group_size(cut.kernel, ST_GROUP_ITEMS) : 1;
  int64_t wanted = st_max(GPU_ITEMS / items / lines, 1);
  cut.part_length = st_round_up(st_divide_up(self->length, wanted), items * SHORTEST_PART);
  cut.parts = st_divide_up(self->length, cut.part_length);
  if (cut.parts == 1) return launch(self, &cut, lines);
  ST_TRY(st_opencl_allocate(self->engine, self->storage->device, lines * cut.parts * self->itemsize,
                            &cut.totals));
  st_status status = launch(self, &cut, lines * cut.parts);
  if (status == ST_OK) status = carry_totals(self, cut);
  st_storage_release(cut.totals);
  /* The data has changed, so the call must not be repeated. */
  return status == ST_NO_MEMORY ? ST_DEVICE_FAILED : status;
}

st_status st_opencl_scan(st_engine *engine, st_operation fold, const st_tensor *tensor, int axis) {
  const st_device *device = st_tensor_device(tensor);
  ST_TRY(st_opencl_check_dtype(engine, device, tensor->dtype));
  char options[64];
  snprintf(options, sizeof options, "-DELEMENT=%s -DFOLD=%s_%s", st_opencl_type(tensor->dtype),
           st_is_float(tensor->dtype) ? "real" : "whole", st_operations[fold].name);
  st_kernel_source source = {.options = options, .files = {st_source_math, st_source_scan}};
  scan self = {engine,
               &source,
               tensor->storage,
               st_itemsize(tensor->dtype),
               tensor->offset,
               .blocks = 1,
               .length = tensor->shape.lengths[axis]};
  for (int outer = 0; outer < axis; outer++) self.blocks *= tensor->shape.lengths[outer];
  self.width = st_tensor_size(tensor) / (self.blocks * self.length);
  return device->gpu_shape ? scan_in_parts(&self) : scan_strips(&self);
}
