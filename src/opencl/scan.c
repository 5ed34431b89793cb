/* Running sums and products: the host's side of kernels/scan.cl. */
#include <stdio.h>

#include "opencl/walk.h"

extern const char st_kernel_text_math[], st_kernel_text_scan[];

enum {
  STRIP = 4096,            /* the columns of one CPU item */
  GPU_ITEMS = 256 << 10,   /* how many keep a GPU busy */
  SHORTEST_FOR_GROUP = 64, /* a row that a group scans together */
  SHORTEST_PART = 32,      /* rows for each item */
  ELEMENT_WORK = 4,
  LONGEST_PART = ST_GROUP_WORK / ELEMENT_WORK / ST_GROUP_ITEMS,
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
  const st_device *device = kernel->device;
  int64_t item_work = st_slice_work(self->engine, device) / device->compute_units;
  int64_t rows = st_min(self->length, item_work / ELEMENT_WORK / strip);
  int64_t per_item = st_divide_up(ST_ITEM_ELEMENTS, strip * rows);
  st_launch_grid grid = {.groups = st_divide_up(self->blocks * strips, per_item),
                         .work = per_item * strip * rows * ELEMENT_WORK};
  for (int64_t from = 1; from < self->length; from += rows) {
    st_status status = ST_LAUNCH(
        self->engine, kernel, &grid, ST_BUFFER(self->storage), ST_LONG(self->offset),
        ST_LONG(self->blocks), ST_LONG(self->length), ST_LONG(self->width), ST_LONG(strip),
        ST_LONG(per_item), ST_LONG(from), ST_LONG(st_min(from + rows, self->length)));
    ST_TRY(st_step_status(status, from > 1));
  }
  return ST_OK;
}

typedef struct {
  const st_device_kernel *kernel;
  bool by_groups;
  int64_t parts, part_length;
} pass;

/* Where the parts' totals go, in elements. */
typedef struct {
  st_storage *storage;
  int64_t offset;
} scratch;

static st_status plan_pass(const scan *self, pass *cut) {
  cut->by_groups = self->width == 1 && self->length >= SHORTEST_FOR_GROUP;
  ST_TRY(find_kernel(self, cut->by_groups ? "scan_groups" : "scan_columns", &cut->kernel));
  int64_t items = cut->by_groups ? st_kernel_group_size(cut->kernel, ST_GROUP_ITEMS) : 1;
  int64_t wanted = st_max(GPU_ITEMS / items / (self->blocks * self->width), 1);
  int64_t rows = st_min(st_divide_up(self->length, wanted), items * LONGEST_PART);
  cut->part_length = st_round_up(rows, items * SHORTEST_PART);
  cut->parts = st_divide_up(self->length, cut->part_length);
  return ST_OK;
}

/* `units` are work-groups for a pass by groups, and else work-items. */
static st_status launch(const scan *self, const pass *cut, scratch totals, int64_t units) {
  int64_t room = cut->by_groups ? cut->kernel->local_bytes / self->itemsize - 1 : ST_GROUP_ITEMS;
  int64_t size = st_kernel_group_size(cut->kernel, st_min(room, ST_GROUP_ITEMS));
  int64_t per_group = cut->by_groups ? 1 : size;
  int64_t per_unit = st_divide_up(self->blocks * self->length * self->width, units);
  st_launch_grid grid = {
      st_divide_up(units, per_group), {size}, per_group * per_unit * ELEMENT_WORK};
  st_kernel_argument arguments[] = {
      ST_BUFFER(self->storage),  ST_LONG(self->offset),
      ST_BUFFER(totals.storage), ST_LONG(totals.offset),
      ST_LONG(self->blocks),     ST_LONG(self->length),
      ST_LONG(self->width),      ST_LONG(cut->parts),
      ST_LONG(cut->part_length), ST_LOCAL((size + 1) * self->itemsize)};
  return st_opencl_launch(self->engine, cut->kernel, &grid, arguments,
                          ST_COUNT_OF(arguments) - !cut->by_groups);
}

static st_status carry_totals(const scan *self, pass cut, scratch totals);

static st_status run_pass(const scan *self, pass cut, scratch totals) {
  ST_TRY(launch(self, &cut, totals, self->blocks * self->width * cut.parts));
  return cut.parts == 1 ? ST_OK : st_step_status(carry_totals(self, cut, totals), true);
}

static st_status carry_totals(const scan *self, pass cut, scratch totals) {
  int64_t count = self->blocks * self->width * cut.parts;
  scan of_totals = *self;
  of_totals.storage = totals.storage;
  of_totals.offset = totals.offset;
  of_totals.length = cut.parts;
  pass next;
  ST_TRY(plan_pass(&of_totals, &next));
  ST_TRY(run_pass(&of_totals, next, (scratch){totals.storage, totals.offset + count}));
  cut.by_groups = false;
  ST_TRY(find_kernel(self, "scan_carry", &cut.kernel));
  return launch(self, &cut, totals, self->blocks * self->length * self->width);
}

/* All the scratch comes first, while the call can still be repeated. Each level of totals is at
   most half of the one before. */
static st_status scan_in_parts(const scan *self) {
  pass cut;
  ST_TRY(plan_pass(self, &cut));
  if (cut.parts == 1) return run_pass(self, cut, (scratch){self->storage, 0});
  st_storage *totals;
  ST_TRY(st_opencl_allocate(self->engine, self->storage->device,
                            2 * self->blocks * self->width * cut.parts * self->itemsize, &totals));
  st_status status = run_pass(self, cut, (scratch){totals, 0});
  st_storage_release(totals);
  return status;
}

st_status st_opencl_scan(st_engine *engine, st_operation fold, const st_tensor *tensor, int axis) {
  const st_device *device = st_tensor_device(tensor);
  ST_TRY(st_opencl_check_dtype(engine, device, tensor->dtype));
  char options[64];
  snprintf(options, sizeof options, "-D ELEMENT=%s -D FOLD=%s_%s", st_opencl_type(tensor->dtype),
           st_is_float(tensor->dtype) ? "real" : "whole", st_operations[fold].name);
  st_kernel_source source = {.options = options,
                             .files = {st_kernel_text_math, st_kernel_text_scan}};
  scan self = {.engine = engine,
               .source = &source,
               .storage = tensor->storage,
               .itemsize = st_itemsize(tensor->dtype),
               .offset = tensor->offset,
               .blocks = 1,
               .length = tensor->shape.lengths[axis]};
  for (int outer = 0; outer < axis; outer++) self.blocks *= tensor->shape.lengths[outer];
  self.width = st_tensor_size(tensor) / (self.blocks * self.length);
  return device->gpu_shape ? scan_in_parts(&self) : scan_strips(&self);
}
