/* Decides whether a pass goes by slices, and how wide they are. */
#include <math.h>

#include "core/tiling.h"
#include "expr/pipeline/slice.h"

/* These are for the usual size of a tile, and shrink with it. */
enum {
  RING_BYTES = 32 << 10,
  MOST_RING_BYTES = 512 << 10,
  GROUP_BYTES = 512, /* A row is computed in whole groups of packets. */
  LINE_ELEMENTS = 16,
  COST_OF_A_ROW = 600,
  COST_OF_A_RECORDING = 100000, /* for each member */
};

/* Work on buffers that have outgrown the first-level cache takes this many times as long. Rings
   lose less than tiles, since their shifted reads stay aligned. */
static const double SPILLED = 1.4, SPILLED_RING = 1.25;

/* A long replay is this much quicker again, even where threads share it and each records it. */
static const double LONG_GAIN = 1.5;

typedef struct {
  st_shape shape;
  double work; /* for each element of the root */
  double bytes;
} slice;

/* Elements that are wider than a float count as floats. */
static double group_length(const st_stage *stage) {
  int64_t widest = 1;
  for (int i = 0; i < stage->program->node_count; i++)
    widest = st_max(widest, st_itemsize(stage->program->nodes[i].dtype));
  return GROUP_BYTES / (double)st_min(widest, sizeof(float));
}

/* Returns the last axis before `end` that has several elements, or -1. */
static int axis_before(const st_shape *shape, int end) {
  while (--end >= 0 && shape->lengths[end] == 1) continue;
  return end;
}

/* Returns whether a short last axis cannot be joined to the one before, as when a number for each
   pixel meets its channels. */
static bool has_short_rows(const st_stage *stage) {
  const st_shape *domain = stage->domain;
  const int last = axis_before(domain, domain->ndim), outer = axis_before(domain, last);
  /* A replay gives a copy to the kernels that move channels. */
  if (outer < 0 || domain->lengths[last] >= ST_SHORT_ROW || stage->program->node_count == 1)
    return false;
  for (const st_load *load = stage->loads; load < stage->loads + stage->load_count; load++) {
    int64_t strides[ST_MAX_NDIM] = {0};
    st_dense_strides(load->value->shape, 1, strides);
    const st_index_map *map = load->map;
    if (map->steps[outer] * strides[map->axes[outer]] !=
        map->steps[last] * strides[map->axes[last]] * domain->lengths[last])
      return true;
  }
  return false;
}

/* A replay is slow on rows that are shorter than a group, and a ring joins only very short ones. */
static double work_of_regions(const st_pass *pass, const st_region *regions, double scale) {
  double work = 0;
  for (int i = 0; i < pass->count; i++) {
    const st_stage *stage = pass->members[i].stage;
    if (!regions[i].has_work) continue;
    const st_shape *box = &regions[i].work.shape;
    const double group = fmax(group_length(stage) * scale, 1);
    if (st_run_length(stage, box, 2 * LINE_ELEMENTS) < group || has_short_rows(stage))
      return INFINITY;
    const double run = st_run_length(stage, box, INFINITY);
    const double rows = (double)st_shape_size(box) / run;
    const double spare = fmod(run, LINE_ELEMENTS) > 0 && i > 0 ? LINE_ELEMENTS * scale : 0;
    work +=
        rows * (ceil((run + spare) / group) * group * (double)stage->cost + COST_OF_A_ROW * scale);
  }
  return work;
}

/* Measures a slice in the middle of the root, which fills the rings, and the one after it. */
static slice measure(const st_pass *pass, const st_shape *shape, int slide_axis, double scale) {
  const st_shape *extent = pass->members[0].stage->extent;
  st_region regions[ST_MAX_MEMBERS];
  for (int i = 0; i < pass->count; i++) regions[i].is_held = false;
  st_box box = {.shape = *shape};
  double count = 1;
  for (int axis = 0; axis < extent->ndim; axis++) {
    box.start[axis] = (extent->lengths[axis] - shape->lengths[axis]) / 2;
    count *= (double)st_divide_up(extent->lengths[axis], shape->lengths[axis]);
  }
  st_find_regions(pass, &box, true, regions);
  const double start =
      work_of_regions(pass, regions, scale) + COST_OF_A_RECORDING * scale * pass->count;
  for (int i = 0; i < pass->count; i++) st_finish_region(pass, &regions[i]);
  box.start[slide_axis]++;
  st_find_regions(pass, &box, true, regions);
  const double work =
      work_of_regions(pass, regions, scale) + start / (double)extent->lengths[slide_axis];
  const double bytes = st_cached_bytes(pass, regions);
  const double spilled = fmin(fmax(bytes / (RING_BYTES * scale) - 1, 0), 1);
  return (slice){*shape,
                 work * count / (double)st_shape_size(extent) * (1 + (SPILLED_RING - 1) * spilled),
                 bytes};
}

/* Returns a shorter length that cuts an axis evenly, in whole cache lines if it is the row's. */
static int64_t shorter_cut(const st_shape *shape, const st_shape *extent, int axis, double scale) {
  const int64_t length = shape->lengths[axis], count = st_divide_up(extent->lengths[axis], length);
  const int64_t even = st_divide_up(extent->lengths[axis], count + 1 + count / 4);
  const bool is_row = (double)st_shape_size(shape) < LINE_ELEMENTS * scale * (double)length;
  return st_min(st_round_up(even, is_row && even > 8 * LINE_ELEMENTS ? LINE_ELEMENTS : 1),
                length - 1);
}

/* Narrows a slice until its rings fit with room to spare, and returns the best one on the way. */
static slice choose_slice(const st_pass *pass, int slide_axis, double scale) {
  const st_shape *extent = pass->members[0].stage->extent;
  const st_shape whole = st_shape_reduced(extent, 1U << slide_axis, true);
  slice now = measure(pass, &whole, slide_axis, scale), best = {.work = INFINITY};
  for (;;) {
    if (now.work < best.work && now.bytes <= MOST_RING_BYTES * scale) best = now;
    if (isinf(now.work) || now.bytes <= 0.7 * RING_BYTES * scale) return best;
    slice next = {.work = INFINITY};
    for (int axis = 0; axis < extent->ndim; axis++) {
      if (now.shape.lengths[axis] <= 1) continue;
      st_shape shape = now.shape;
      shape.lengths[axis] = shorter_cut(&now.shape, extent, axis, scale);
      const slice narrower = measure(pass, &shape, slide_axis, scale);
      if (narrower.work < next.work) next = narrower;
    }
    if (isinf(next.work) || next.work > SPILLED * best.work) return best;
    now = next;
  }
}

/* Little work on a huge result waits for memory. Tiles then win, since a replay does not stream. */
static bool waits_for_memory(const st_stage *root, double work) {
  enum { WORK_PER_BYTE = 5 };
  const int64_t size = st_itemsize(root->value->dtype);
  return root->extent->ndim == 2 && !root->lines && work < (double)(WORK_PER_BYTE * size) &&
         st_shape_size(root->extent) >= ST_LEAST_STREAMED_BYTES / size;
}

void st_try_slices(st_pass *pass, double tiled_work, double scale) {
  enum { LEAST_SLICES = 4, MANY_SLICES = 200 };
  const st_shape *extent = pass->members[0].stage->extent;
  if (waits_for_memory(pass->members[0].stage, tiled_work)) return;
  slice best = {.work = tiled_work * SPILLED};
  int slide_axis = -1;
  for (int axis = 0; axis < extent->ndim - 1; axis++) {
    if (extent->lengths[axis] < LEAST_SLICES || !st_find_paces(pass, axis)) continue;
    slice found = choose_slice(pass, axis, scale);
    if (extent->lengths[axis] >= MANY_SLICES) found.work /= LONG_GAIN;
    if (found.work < best.work) best = found, slide_axis = axis;
  }
  if (slide_axis < 0) return;
  pass->has_slices = st_find_paces(pass, slide_axis);
  pass->slide_axis = slide_axis;
  const int64_t count = st_shape_size(&pass->tile) / st_shape_size(&best.shape);
  pass->tile = best.shape;
  pass->tile.lengths[slide_axis] = st_clamp(count, LEAST_SLICES, extent->lengths[slide_axis]);
  pass->tile_cost = (int64_t)fmin(best.work * (double)st_shape_size(&pass->tile), INT32_MAX);
}
