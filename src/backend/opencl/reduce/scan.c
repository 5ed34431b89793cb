/* Running sums, products and extremes: the host's side of kernels/reduce/scan.cl. */
#include <stdio.h>

#include "backend/opencl/codegen/indexer.h"
#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/work_groups.h"

extern const char st_kernel_text_math[], st_kernel_text_scan[];

enum {
  STRIP = 4096,          /* One work-item on a CPU takes this many columns. */
  GPU_ITEMS = 256 << 10, /* This many work-items keep a GPU busy. */
  HELD_BYTES = 64,       /* Each of them loads this many bytes at once. */
  MOST_TURNS = 16,
  SHORTEST_FOR_LANES = 32, /* Several work-items share a row only if it is this long. */
  SHORTEST_PART = 64,      /* A work-item that scans a column gets at least this many rows. */
  FEW_TILES = 4,           /* Scanning this many tiles in turn is quicker than two more launches. */
  ELEMENT_WORK = 4,
  LONGEST_PART = ST_GROUP_WORK / ELEMENT_WORK / ST_GROUP_ITEMS,
};

/* Describes dense elements on the device. */
typedef struct {
  st_storage *storage;
  int64_t offset;
  st_dtype dtype;
} elements;

typedef struct {
  st_engine *engine;
  st_operation fold;
  elements source, target;
  int64_t blocks, length, width;
} scan;

static int64_t turns_of(const scan *self) {
  return st_min(HELD_BYTES / st_itemsize(self->target.dtype), MOST_TURNS);
}

/* Names the macro of scan.cl that a fold starts from. */
static const char *identity_of(st_operation fold, st_dtype dtype) {
  if (fold == ST_OP_MINIMUM) return st_is_float(dtype) ? "REAL_TOP" : "WHOLE_TOP";
  if (fold == ST_OP_MAXIMUM) return st_is_float(dtype) ? "REAL_BOTTOM" : "WHOLE_BOTTOM";
  if (fold == ST_OP_ADD) return "ZERO";
  return st_is_complex(dtype) ? "COMPLEX_ONE" : "ONE";
}

static st_status find_kernel(const scan *self, const char *name, int64_t lanes,
                             const st_device_kernel **kernel) {
  st_device *device = self->target.storage->device;
  st_dtype dtype = self->target.dtype;
  bool is_wide = !device->gpu_shape || st_is_wide(self->blocks * self->length * self->width);
  const char *type = st_opencl_type(self->target.dtype);
  char options[192];
  snprintf(options, sizeof options,
           "-D SOURCE=%s -D FROM_BOOL=%d -D ELEMENT=%s -D FOLD=%s_%s -D IDENTITY=%s -D WIDE=%d "
           "-D TURNS=%d -D LANES=%d",
           st_opencl_type(self->source.dtype), self->source.dtype == ST_BOOL, type,
           st_is_complex(dtype) ? "complex"
           : st_is_float(dtype) ? "real"
                                : "whole",
           st_operations[self->fold].name, identity_of(self->fold, dtype), is_wide,
           (int)turns_of(self), (int)lanes);
  st_kernel_source source = {
      .options = options,
      .files = {st_kernel_text_math, st_kernel_text_positions, st_kernel_text_scan}};
  return st_opencl_kernel(self->engine, device, &source, name, kernel);
}

static st_status scan_strips(const scan *self) {
  const st_device_kernel *kernel;
  ST_TRY(find_kernel(self, "scan_strips", 1, &kernel));
  int64_t strip = st_min(self->width, STRIP), strips = st_divide_up(self->width, strip);
  const st_device *device = kernel->device;
  int64_t item_work = st_slice_work(self->engine, device) / device->compute_units;
  int64_t rows = st_min(self->length, item_work / ELEMENT_WORK / strip);
  int64_t per_item = st_divide_up(ST_ITEM_ELEMENTS, strip * rows);
  st_launch_grid grid = {.groups = st_divide_up(self->blocks * strips, per_item),
                         .work = per_item * strip * rows * ELEMENT_WORK};
  for (int64_t from = 0; from < self->length; from += rows) {
    st_status status = ST_LAUNCH(
        self->engine, kernel, &grid, ST_BUFFER(self->source.storage), ST_LONG(self->source.offset),
        ST_BUFFER(self->target.storage), ST_LONG(self->target.offset), ST_LONG(self->blocks),
        ST_LONG(self->length), ST_LONG(self->width), ST_LONG(strip), ST_LONG(per_item),
        ST_LONG(from), ST_LONG(st_min(from + rows, self->length)));
    ST_TRY(st_step_status(status, from > 0));
  }
  return ST_OK;
}

typedef struct {
  const scan *job;
  const st_device_kernel *kernel;
  bool by_rows;
  /* the work-items in a group, and those that share one column of a part */
  int64_t group_size, lanes;
  int64_t parts, part_length;
} division;

static int64_t local_bytes_per_item(const scan *self) {
  return (turns_of(self) + 3) * st_itemsize(self->target.dtype);
}

/* The count of lanes is compiled into the kernel, which then runs in any group whose size is a
   multiple of it. */
static st_status build_for_lanes(void *context, int64_t items, st_group_fit *fit) {
  division *cut = context;
  const scan *self = cut->job;
  cut->lanes = 1;
  while (cut->by_rows && cut->lanes < items && cut->lanes * turns_of(self) < self->length)
    cut->lanes *= 2;
  ST_TRY(find_kernel(self, cut->by_rows ? "scan_rows" : "scan_columns", cut->lanes, &cut->kernel));
  cut->group_size = st_kernel_group_size(cut->kernel, items);
  *fit = (st_group_fit){.needed = cut->lanes, .allowed = cut->kernel->group_size};
  return ST_OK;
}

static st_status divide_work(const scan *self, division *cut) {
  cut->job = self;
  cut->by_rows = self->width == 1 && self->length >= SHORTEST_FOR_LANES;
  const st_device *device = self->target.storage->device;
  int64_t most = st_min(ST_GROUP_ITEMS, device->local_bytes / local_bytes_per_item(self) - 1);
  ST_TRY(st_fit_group(device, most, build_for_lanes, cut));
  /* Cutting into parts reads the source twice, so it is avoided if the job has even a quarter of
     GPU_ITEMS. */
  int64_t items = self->blocks * self->width * cut->lanes;
  bool is_short = self->length <= FEW_TILES * cut->lanes * turns_of(self);
  int64_t wanted = is_short || items >= GPU_ITEMS / 4 ? 1 : GPU_ITEMS / items;
  int64_t rows = st_min(st_divide_up(self->length, wanted), cut->lanes * LONGEST_PART);
  cut->part_length = st_min(
      st_round_up(rows, cut->by_rows ? cut->lanes * turns_of(self) : SHORTEST_PART), self->length);
  cut->parts = st_divide_up(self->length, cut->part_length);
  return ST_OK;
}

static st_status launch(const scan *self, const division *cut, elements totals, bool only_totals) {
  int64_t lines = self->blocks * cut->parts, per_group = cut->group_size / cut->lanes;
  st_launch_grid grid = {st_divide_up(lines * self->width, per_group),
                         {cut->group_size},
                         st_min(per_group, lines * self->width) * cut->part_length * ELEMENT_WORK};
  st_kernel_argument arguments[] = {ST_BUFFER(self->source.storage),
                                    ST_LONG(self->source.offset),
                                    ST_BUFFER(self->target.storage),
                                    ST_LONG(self->target.offset),
                                    ST_BUFFER(totals.storage),
                                    ST_LONG(totals.offset),
                                    ST_LONG(lines),
                                    ST_LONG(self->length),
                                    ST_LONG(self->width),
                                    ST_LONG(st_reciprocal(self->width)),
                                    ST_LONG(cut->parts),
                                    ST_LONG(st_reciprocal(cut->parts)),
                                    ST_LONG(cut->part_length),
                                    ST_INT(only_totals),
                                    ST_LOCAL(cut->group_size * local_bytes_per_item(self))};
  return st_opencl_launch(self->engine, cut->kernel, &grid, arguments,
                          ST_COUNT_OF(arguments) - !cut->by_rows);
}

static st_status find_totals(const scan *self, division cut, elements totals) {
  if (cut.by_rows && (self->fold == ST_OP_ADD || !st_is_inexact(self->target.dtype))) {
    const st_device_kernel *kernel;
    ST_TRY(find_kernel(self, "total_rows", cut.lanes, &kernel));
    if (kernel->group_size >= cut.group_size) cut.kernel = kernel;
  }
  return launch(self, &cut, totals, true);
}

/* Only the last launch writes to the target, so the call can be repeated if scratch runs out. */
static st_status scan_in_parts(const scan *self) {
  division cut;
  ST_TRY(divide_work(self, &cut));
  if (cut.parts == 1) return launch(self, &cut, self->target, false);
  elements totals = {.dtype = self->target.dtype};
  ST_TRY(st_opencl_allocate(self->engine, self->target.storage->device,
                            self->blocks * self->width * cut.parts * st_itemsize(totals.dtype),
                            &totals.storage));
  scan of_totals = *self;
  of_totals.source = of_totals.target = totals;
  of_totals.length = cut.parts;
  st_status status = find_totals(self, cut, totals);
  if (status == ST_OK) status = scan_in_parts(&of_totals);
  if (status == ST_OK) status = launch(self, &cut, totals, false);
  st_storage_release(totals.storage);
  return status;
}

st_status st_opencl_scan(st_engine *engine, const st_scan_job *job) {
  const st_tensor *source = job->source, *target = job->target;
  const st_device *device = st_tensor_device(target);
  ST_TRY(st_check_device_dtype(engine, device, target->dtype));
  scan self = {.engine = engine,
               .fold = job->fold,
               .source = {source->storage, source->offset, source->dtype},
               .target = {target->storage, target->offset, target->dtype},
               .blocks = 1,
               .length = target->shape.lengths[job->axis]};
  for (int outer = 0; outer < job->axis; outer++) self.blocks *= target->shape.lengths[outer];
  self.width = st_tensor_size(target) / (self.blocks * self.length);
  return device->gpu_shape ? scan_in_parts(&self) : scan_strips(&self);
}
