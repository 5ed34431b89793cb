#include <stdio.h>

#include "backend/opencl/primitives.h"
#include "backend/opencl/runtime/launch.h"

extern const char st_kernel_text_inplace_squares[], st_kernel_text_inplace_segments[];

enum {
  GPU_LANES = 32, /* work-items side by side on one row or segment */
  GPU_HELD_WORDS = 4,
  BANK_BYTES = 4,
  CPU_HELD_BYTES = 4 << 10,
  SLOT_WORK = 64, /* the work of finding whether a path starts at a slot */
};

/* This must match cycle_plan in kernels/copy/inplace_segments.cl. */
typedef struct {
  cl_ulong over_rows, over_run;
  cl_long offset, segment, gap;
  cl_uint slots, columns, cuts, slices;
} cycle_plan;

static st_launch_grid group_shape(const st_device_kernel *kernel) {
  if (!kernel->device->gpu_shape) return (st_launch_grid){.size = {1, 1}};
  int64_t lanes = st_kernel_group_size(kernel, GPU_LANES);
  return (st_launch_grid){.size = {lanes, st_kernel_group_size(kernel, ST_GROUP_ITEMS) / lanes}};
}

st_status st_opencl_transpose_squares(st_engine *engine, const st_squares *squares) {
  st_device *device = squares->storage->device;
  int64_t size = squares->itemsize, tile = size < 4 ? 64 : 32;
  int64_t group = 1, padding = st_divide_up(BANK_BYTES, size);
  if (device->gpu_shape) {
    group = st_device_group_size(device, ST_GROUP_ITEMS);
    while (tile > group || 2 * tile * (tile + padding) * size >= device->local_bytes) tile /= 2;
    group = st_min(group, tile * tile);
  }
  char options[96];
  snprintf(options, sizeof options, "-D WORD=%s -D TILE=%d -D GROUP=%d -D HAS_BLOCKS=%d",
           st_opencl_word(size), (int)tile, (int)group, size <= ST_MAX_WORD_SIZE);
  st_kernel_source source = {.options = options, .files = {st_kernel_text_inplace_squares}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, device, &source, "swap_tiles", &kernel));
  int64_t tiles = st_divide_up(squares->side, tile);
  st_launch_grid grid = {
      squares->count * (tiles * (tiles + 1) / 2), {group}, 2 * tile * tile * ST_MOVE_WORK};
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER(squares->storage),
                   ST_LONG(squares->offset / size), ST_LONG(squares->side),
                   ST_LONG(squares->pitch / size), ST_LONG(squares->step / size), ST_UINT(tiles));
}

/* A work-item moves `held` words of `word` bytes in each segment, and looks at `slots_per_item`
   slots. */
typedef struct {
  int64_t word, held, slots_per_item;
} division;

static division divide_work(const st_segments *segments) {
  int64_t distances = segments->offset | segments->segment_bytes | segments->gap | ST_MAX_WORD_SIZE;
  int64_t word = distances & -distances;
  if (segments->storage->device->gpu_shape) return (division){word, GPU_HELD_WORDS, 1};
  return (division){word, CPU_HELD_BYTES / word, ST_CUT_SPACING};
}

static st_status launch_over(st_engine *engine, const st_segments *segments, const char *name,
                             int64_t slots, const st_kernel_argument *own, int own_count) {
  division work = divide_work(segments);
  char options[96];
  snprintf(options, sizeof options, "-D WORD=%s -D HELD=%d -D SLOTS_PER_ITEM=%d -D CUT_SPACING=%d",
           st_opencl_word(work.word), (int)work.held, (int)work.slots_per_item, ST_CUT_SPACING);
  st_kernel_source source = {.options = options, .files = {st_kernel_text_inplace_segments}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, segments->storage->device, &source, name, &kernel));
  st_launch_grid grid = group_shape(kernel);
  int64_t words = segments->segment_bytes / work.word;
  cycle_plan plan = {.over_rows = st_slot_reciprocal(segments->rows),
                     .over_run = st_slot_reciprocal(segments->slots_per_run),
                     .offset = segments->offset / work.word,
                     .segment = words,
                     .gap = segments->gap / work.word,
                     .slots = (cl_uint)st_slot_count(segments),
                     .columns = (cl_uint)segments->columns,
                     .cuts = (cl_uint)st_cut_count(segments),
                     .slices = (cl_uint)st_divide_up(words, grid.size[0] * work.held)};
  int64_t slots_per_group = grid.size[1] * work.slots_per_item;
  grid.groups = st_divide_up(slots, slots_per_group) * plan.slices;
  grid.work =
      slots_per_group * (st_min(words, grid.size[0] * work.held) * ST_MOVE_WORK + SLOT_WORK);
  enum { SHARED_ARGUMENTS = 3, MOST_ARGUMENTS = 6 };
  st_kernel_argument arguments[MOST_ARGUMENTS] = {
      ST_BUFFER(segments->storage), ST_BUFFER(segments->saved), ST_BYTES(&plan, sizeof plan)};
  for (int i = 0; i < own_count; i++) arguments[SHARED_ARGUMENTS + i] = own[i];
  return st_opencl_launch(engine, kernel, &grid, arguments, SHARED_ARGUMENTS + own_count);
}

st_status st_opencl_exchange_slots(st_engine *engine, const st_segments *segments, int64_t first,
                                   int64_t count, bool is_read) {
  st_kernel_argument own[] = {ST_UINT(first), ST_UINT(count), ST_INT(is_read)};
  return launch_over(engine, segments, "exchange_slots", count, own, ST_COUNT_OF(own));
}

st_status st_opencl_transpose_segments(st_engine *engine, const st_segments *segments) {
  int64_t cuts = st_cut_count(segments);
  if (cuts > 0) ST_TRY(launch_over(engine, segments, "save_cuts", cuts, NULL, 0));
  return launch_over(engine, segments, "follow_paths", st_slot_count(segments), NULL, 0);
}
