#include "expr/pipeline/region.h"

static int64_t end_of(const st_box *box, int axis) {
  return box->start[axis] + box->shape.lengths[axis];
}

static void set_range(st_box *box, int axis, int64_t start, int64_t end) {
  box->start[axis] = start;
  box->shape.lengths[axis] = end - start;
}

void st_output_box(const st_value *output, const st_box *box, st_box *part) {
  part->shape.ndim = box->shape.ndim;
  for (int axis = 0; axis < box->shape.ndim; axis++) {
    bool is_single = output->shape->lengths[axis] == 1;
    part->start[axis] = is_single ? 0 : box->start[axis];
    part->shape.lengths[axis] = is_single ? 1 : box->shape.lengths[axis];
  }
}

st_box st_tile_box(const st_shape *extent, const st_shape *tile, const int64_t *places) {
  st_box box;
  box.shape.ndim = extent->ndim;
  for (int axis = 0; axis < extent->ndim; axis++) {
    int64_t start = places[axis] * tile->lengths[axis];
    set_range(&box, axis, start, st_min(start + tile->lengths[axis], extent->lengths[axis]));
  }
  return box;
}

int st_cut_padded(const st_value *pad, const st_box *box, int axis, st_pad_span *spans) {
  int64_t before = pad->padding->before[axis], length = pad->operands[0]->shape->lengths[axis];
  /* These are the source, the border before it and the border after it, counted from the source. */
  const int64_t bounds[][2] = {{0, length}, {-before, 0}, {length, INT64_MAX}};
  int count = 0;
  for (int part = 0; part < 3; part++) {
    int64_t first = st_max(box->start[axis] - before, bounds[part][0]);
    int64_t end = st_min(end_of(box, axis) - before, bounds[part][1]);
    if (first >= end) continue;
    st_pad_span *span = &spans[count++];
    *span = (st_pad_span){first + before, end - first, first, 1, part > 0};
    if (part == 0) continue;
    int64_t edge = part == 1 ? 0 : length - 1;
    switch (pad->padding->mode) {
    case ST_PAD_CONSTANT:
    case ST_PAD_EDGE: span->source = edge, span->step = 0; break;
    case ST_PAD_REFLECT: span->source = 2 * edge - first, span->step = -1; break;
    case ST_PAD_WRAP: span->source += part == 1 ? length : -length; break;
    }
  }
  return count;
}

/* Finds the box of the source that a box of a padded value reads. Returns false if that is none. */
static bool find_unpadded(const st_value *pad, const st_box *box, bool is_bound, st_box *source) {
  st_pad_mode mode = pad->padding->mode;
  source->shape.ndim = box->shape.ndim;
  for (int axis = 0; axis < box->shape.ndim; axis++) {
    st_pad_span spans[3];
    int64_t length = pad->operands[0]->shape->lengths[axis], first = length, end = 0;
    for (int i = st_cut_padded(pad, box, axis, spans) - 1; i >= 0; i--) {
      if (spans[i].is_border && mode == ST_PAD_CONSTANT && !is_bound) continue;
      int64_t last = spans[i].source + spans[i].step * (spans[i].length - 1);
      first = st_min(first, st_min(spans[i].source, last));
      end = st_max(end, st_max(spans[i].source, last) + 1);
    }
    if (first >= end) return false;
    if (is_bound && mode == ST_PAD_WRAP && pad->shape->lengths[axis] > length)
      first = 0, end = length;
    set_range(source, axis, first, end);
  }
  return true;
}

/* Adds what `box` reads through one of a member's loads to the need of the member that it reads. */
static void add_need(const st_pass *pass, const st_member *reader, int load, const st_box *box,
                     st_region *regions) {
  int member = reader->sources[load].member;
  if (member == 0) return;
  const st_stage *stage = pass->members[member].stage;
  st_region *region = &regions[member];
  st_box read;
  st_map_box(reader->stage->loads[load].map, box, &read);
  region->needed.shape.ndim = read.shape.ndim;
  for (int axis = 0; axis < read.shape.ndim; axis++) {
    int64_t start = read.start[axis], end = end_of(&read, axis);
    if (st_has_axis(stage->lines, axis)) {
      start = 0, end = stage->extent->lengths[axis];
    } else if (region->is_needed) {
      start = st_min(start, region->needed.start[axis]);
      end = st_max(end, end_of(&region->needed, axis));
    }
    set_range(&region->needed, axis, start, end);
  }
  region->is_needed = true;
}

static void add_needs_of_join(const st_pass *pass, const st_member *member, const st_box *work,
                              bool is_bound, st_region *regions) {
  const st_value *join = member->stage->value;
  int axis = (int)join->index;
  st_box part = *work;
  int64_t start = work->start[axis], wanted = work->shape.lengths[axis];
  for (int i = 0; i < join->count; i++) {
    int64_t length = join->operands[i]->shape->lengths[axis];
    int64_t first = is_bound ? st_clamp(start, 0, st_max(length - wanted, 0)) : start;
    set_range(&part, axis, st_max(first, 0), st_min(first + wanted, length));
    if (part.shape.lengths[axis] > 0) add_need(pass, member, i, &part, regions);
    start -= length;
  }
}

static void add_needs(const st_pass *pass, const st_member *member, const st_box *work,
                      bool is_bound, st_region *regions) {
  const st_stage *stage = member->stage;
  st_box source;
  if (stage->kind == ST_STAGE_JOIN) {
    add_needs_of_join(pass, member, work, is_bound, regions);
  } else if (stage->kind != ST_STAGE_PAD) {
    for (int i = 0; i < stage->load_count; i++) add_need(pass, member, i, work, regions);
  } else if (find_unpadded(stage->value, work, is_bound, &source)) {
    for (int i = 0; i < stage->load_count; i++) add_need(pass, member, i, &source, regions);
  }
}

/* What is held can be kept if it lacks only a slab at the far end of one axis, and its strides will
   do. */
static void find_work(const st_pass *pass, st_region *region) {
  region->has_work = region->is_needed;
  if (!region->is_needed) return;
  const st_box *needed = &region->needed, *held = &region->held;
  st_copy_box(&region->work, needed);
  if (!region->is_held) return;
  if (pass->minds_strides && !st_have_same_strides(&needed->shape, &held->shape)) return;
  int longer = -1;
  for (int axis = 0; axis < needed->shape.ndim; axis++) {
    if (needed->start[axis] < held->start[axis] || needed->start[axis] >= end_of(held, axis))
      return;
    if (end_of(needed, axis) <= end_of(held, axis)) continue;
    if (longer >= 0) return;
    longer = axis;
  }
  region->has_work = longer >= 0;
  if (longer >= 0) set_range(&region->work, longer, end_of(held, longer), end_of(needed, longer));
}

void st_find_regions(const st_pass *pass, const st_box *tile, bool is_bound, st_region *regions) {
  for (int i = 0; i < pass->count; i++) regions[i].is_needed = i == 0;
  st_copy_box(&regions[0].needed, tile);
  regions[0].is_held = false;
  for (int i = 0; i < pass->count; i++) {
    find_work(pass, &regions[i]);
    if (regions[i].has_work)
      add_needs(pass, &pass->members[i], &regions[i].work, is_bound, regions);
  }
}

double st_buffered_bytes(const st_pass *pass, const st_region *regions) {
  double bytes = 0;
  for (int i = 1; i < pass->count; i++)
    for (int k = 0; regions[i].is_needed && k < pass->members[i].stage->output_count; k++) {
      const st_value *output = pass->members[i].stage->outputs[k];
      st_box box;
      st_output_box(output, &regions[i].needed, &box);
      bytes += (double)st_shape_size(&box.shape) * (double)st_itemsize(output->dtype);
    }
  return bytes;
}

double st_run_length(const st_stage *stage, const st_shape *box, double most) {
  double run = 1;
  for (int axis = box->ndim - 1; axis >= 0 && run < most; axis--) {
    run *= (double)box->lengths[axis];
    if (box->lengths[axis] < stage->extent->lengths[axis]) break;
  }
  return run;
}
