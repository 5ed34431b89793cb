#include "core/chain.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

/* A segment is a part of a padded axis over which the source index changes linearly. */
typedef struct {
  int64_t behind, ahead; /* how far the segment reaches on either side */
  int64_t source, slope;
  bool is_fill;
} segment;

static segment periodic_segment(int64_t index, int64_t period, bool mirrored) {
  int64_t turn = index / period - (index % period < 0), phase = index - turn * period;
  segment result = {.behind = phase, .ahead = period - 1 - phase, .source = phase, .slope = 1};
  if (mirrored && turn % 2 != 0) {
    result.source = period - phase;
    result.slope = -1;
  }
  return result;
}

ST_INLINE segment segment_at(const st_link_axis *axis, st_pad_mode mode, int64_t coordinate) {
  int64_t index = coordinate - axis->before, last = axis->source_length - 1;
  if (index >= 0 && index <= last) return (segment){index, last - index, index, 1, false};
  if (mode == ST_PAD_WRAP && last > 0) return periodic_segment(index, last + 1, false);
  if (mode == ST_PAD_REFLECT && last > 0) return periodic_segment(index, last, true);
  bool is_fill = mode == ST_PAD_CONSTANT;
  if (index < 0) return (segment){INT64_MAX, -index - 1, 0, 0, is_fill};
  return (segment){index - last - 1, INT64_MAX, st_max(last, 0), 0, is_fill};
}

int64_t st_link_source(const st_link_axis *axis, st_pad_mode mode, int64_t coordinate) {
  return segment_at(axis, mode, coordinate).source;
}

/* Returns how many steps of `delta` stay inside both the segment and the axis, for every coordinate
   from `at` to `at + spread`. */
static int64_t steps_left(const st_link_axis *axis, segment here, int64_t at, int64_t spread,
                          int64_t delta) {
  int64_t room = delta > 0 ? st_min(here.ahead, axis->length - 1 - at) - st_max(spread, 0)
                           : st_min(here.behind, at) + st_min(spread, 0);
  return st_abs(delta) == 1 ? room : room / st_abs(delta);
}

/* Takes the innermost remaining coordinate off `position`. */
static int64_t take_coordinate(const st_chain *link, int axis, int64_t *position) {
  if (axis == 0) return *position;
  int64_t length = link->axes[axis].length, coordinate = *position % length;
  *position /= length;
  return coordinate;
}

/* The first row sets the block's width, which then limits its height. */
ST_INLINE st_block follow_link(const st_chain *link, int ndim, st_block block) {
  st_block lower = {.start = link->offset, .rows = block.rows, .columns = block.columns};
  int64_t first = block.start, beside = block.columns > 1 ? first + block.column_step : first;
  struct {
    int64_t at, across;
    segment here;
  } places[ST_MAX_NDIM];
  int filled = -1;
  for (int i = ndim - 1; i >= 0; i--) {
    places[i].at = take_coordinate(link, i, &first);
    places[i].across = take_coordinate(link, i, &beside) - places[i].at;
    places[i].here = segment_at(&link->axes[i], link->mode, places[i].at);
    if (places[i].here.is_fill) filled = i;
  }
  if (filled >= 0) lower.fill = &link->fill;
  for (int i = ndim - 1; i >= 0; i--) {
    const st_link_axis *axis = &link->axes[i];
    /* While one axis stays in constant padding, the segments of the others do not matter. */
    if (filled >= 0 && i != filled) places[i].here = (segment){INT64_MAX, INT64_MAX, 0, 0, true};
    const int64_t at = places[i].at, across = places[i].across;
    const segment here = places[i].here;
    lower.start += here.source * axis->stride;
    if (across == 0) continue;
    int64_t steps = steps_left(axis, here, at, 0, across);
    lower.columns = st_min(lower.columns, steps + 1);
    if (steps > 0) lower.column_step += across * here.slope * axis->stride;
  }
  if (lower.columns == 1) lower.column_step = 0;
  if (block.rows == 1) return lower;

  int64_t below = block.start + block.row_step;
  for (int i = ndim - 1; i >= 0; i--) {
    const st_link_axis *axis = &link->axes[i];
    int64_t at = places[i].at, down = take_coordinate(link, i, &below) - at;
    if (down == 0) continue;
    int64_t spread = (lower.columns - 1) * places[i].across;
    int64_t steps = steps_left(axis, places[i].here, at, spread, down);
    lower.rows = st_min(lower.rows, steps + 1);
    if (steps > 0) lower.row_step += down * places[i].here.slope * axis->stride;
  }
  if (lower.rows == 1) lower.row_step = 0;
  return lower;
}

st_run st_chain_follow(const st_chain *chain, st_run run) {
  for (; chain && !run.fill; chain = chain->below) {
    st_block row =
        follow_link(chain, chain->ndim, (st_block){run.start, 0, run.step, 1, run.count, NULL});
    run = (st_run){row.start, row.column_step, row.columns, row.fill};
  }
  return run;
}

void st_chain_follow_block(const st_chain *chain, st_block *block) {
  /* Most links are planes, whose loops over a constant number of axes unroll. */
  for (; chain && !block->fill; chain = chain->below)
    *block =
        chain->ndim == 2 ? follow_link(chain, 2, *block) : follow_link(chain, chain->ndim, *block);
}

bool st_chain_group(const st_chain *chain, int64_t count, st_chain *grouped) {
  const int last = chain->ndim - 1;
  const st_link_axis *run = &chain->axes[last];
  if (chain->below || chain->mode == ST_PAD_CONSTANT || last == 0 || run->length != count ||
      run->source_length != count || run->stride != 1 || chain->offset % count != 0)
    return false;
  for (int i = 0; i < last; i++)
    if (chain->axes[i].stride % count != 0) return false;
  memcpy(grouped, chain, offsetof(st_chain, axes));
  grouped->ndim = last;
  grouped->offset /= count;
  for (int i = 0; i < last; i++) {
    grouped->axes[i] = chain->axes[i];
    grouped->axes[i].stride /= count;
  }
  return true;
}

/* Returns whether two neighbouring axes can be read as one, which gives longer runs and fewer
   divisions. */
static bool can_join(const st_link_axis *outer, const st_link_axis *inner, st_pad_mode mode) {
  bool outer_is_padded = outer->length != outer->source_length;
  if (inner->length != inner->source_length) return false;
  if (outer_is_padded && mode != ST_PAD_CONSTANT && mode != ST_PAD_WRAP) return false;
  return outer->stride == inner->stride * inner->length;
}

static void simplify(st_chain *link) {
  int kept = 0;
  for (int i = 0; i < link->ndim; i++) {
    st_link_axis axis = link->axes[i];
    if (axis.length == 1 && axis.source_length == 1) continue;
    if (kept > 0 && can_join(&link->axes[kept - 1], &axis, link->mode)) {
      const st_link_axis *outer = &link->axes[--kept];
      axis = (st_link_axis){outer->length * axis.length, outer->before * axis.length,
                            outer->source_length * axis.length, axis.stride};
    }
    link->axes[kept++] = axis;
  }
  if (kept == 0) link->axes[kept++] = (st_link_axis){.length = 1, .source_length = 1};
  link->ndim = kept;
}

st_status st_chain_extend(st_engine *engine, const st_chain *link, st_chain **chain) {
  int depth = link->below ? link->below->depth + 1 : 1;
  if (depth > ST_MAX_CHAIN)
    return st_refuse(engine, "a view can chain at most %d pads and merges; copy it first",
                     ST_MAX_CHAIN);
  st_chain *made = st_allocate(engine, sizeof *made);
  if (!made) return ST_NO_MEMORY;
  memcpy(made, link, offsetof(st_chain, axes) + (size_t)link->ndim * sizeof *link->axes);
  made->references = 1;
  made->depth = depth;
  simplify(made);
  *chain = made;
  return ST_OK;
}

void st_chain_release(st_chain *chain) {
  while (chain && --chain->references == 0) {
    st_chain *below = chain->below;
    free(chain);
    chain = below;
  }
}
