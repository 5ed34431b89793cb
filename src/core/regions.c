#include "core/regions.h"

#include <string.h>

enum { LEAST_ELEMENTS = 16 << 10, LEAST_PLANES = 16 };

/* One coordinate of an operand's first link, as a linear function of the loop's index. */
typedef struct {
  int64_t start, slopes[ST_MAX_NDIM];
} coordinate;

static int64_t coordinate_at(const st_chain *link, int axis, int64_t position) {
  for (int inner = link->ndim - 1; inner > axis; inner--) position /= link->axes[inner].length;
  return position % link->axes[axis].length;
}

/* Fits the function to the first step along each loop axis. The fit is right for the whole loop
   only if the coordinate stays within its link axis, which trim checks. */
static coordinate fit_coordinate(const st_loop_operand *operand, int ndim, int link_axis) {
  int64_t origin = operand->offset / operand->itemsize;
  coordinate fit = {.start = coordinate_at(operand->chain, link_axis, origin)};
  for (int axis = 0; axis < ndim; axis++)
    fit.slopes[axis] = coordinate_at(operand->chain, link_axis,
                                     origin + operand->strides[axis] / operand->itemsize) -
                       fit.start;
  return fit;
}

/* Narrows `inside` along the loop axis that moves the coordinate furthest, until the coordinate
   stays out of the padding. Returns false if there is no such interior. */
static bool trim(const st_loop *loop, const coordinate *fit, const st_link_axis *padded,
                 st_box *inside) {
  int64_t low = fit->start, high = fit->start, widest = 0;
  int widest_axis = 0;
  for (int axis = 0; axis < loop->shape.ndim; axis++) {
    int64_t span;
    if (__builtin_mul_overflow(fit->slopes[axis], loop->shape.lengths[axis] - 1, &span) ||
        span <= -padded->length || span >= padded->length)
      return false;
    *(span < 0 ? &low : &high) += span;
    if (low < 0 || high >= padded->length) return false;
    if (st_abs(span) > widest) widest = st_abs(span), widest_axis = axis;
  }
  int64_t below = st_max(padded->before - low, 0),
          above = st_max(high + 1 - padded->before - padded->source_length, 0);
  if (below == 0 && above == 0) return true;
  int64_t slope = fit->slopes[widest_axis];
  if (slope == 0 || st_has_axis(loop->reduced, widest_axis)) return false;
  inside->first[widest_axis] =
      st_max(inside->first[widest_axis], st_divide_up(slope > 0 ? below : above, st_abs(slope)));
  inside->end[widest_axis] =
      st_min(inside->end[widest_axis], loop->shape.lengths[widest_axis] -
                                           st_divide_up(slope > 0 ? above : below, st_abs(slope)));
  return inside->first[widest_axis] < inside->end[widest_axis];
}

/* Narrows `inside` until no operand reads the padding of its first link. Returns false if nothing
   is left. */
static bool avoid_first_links(const st_loop *loop, st_box *inside) {
  for (const st_loop_operand *operand = loop->operands; operand < loop->operands + loop->count;
       operand++) {
    for (int axis = 0; operand->chain && axis < operand->chain->ndim; axis++) {
      coordinate fit = fit_coordinate(operand, loop->shape.ndim, axis);
      if (!trim(loop, &fit, &operand->chain->axes[axis], inside)) return false;
    }
  }
  return true;
}

/* Removes the first link from an operand that never reads that link's padding. */
static void unchain_operand(st_loop_operand *operand, const st_shape *shape) {
  st_run first = {.start = operand->offset / operand->itemsize, .count = 1};
  st_chain link = *operand->chain;
  link.below = NULL;
  int64_t origin = st_chain_follow(&link, first).start;
  for (int axis = 0; axis < shape->ndim; axis++) {
    st_run next = first;
    if (shape->lengths[axis] > 1) next.start += operand->strides[axis] / operand->itemsize;
    operand->strides[axis] = (st_chain_follow(&link, next).start - origin) * operand->itemsize;
  }
  operand->offset = origin * operand->itemsize;
  operand->chain = operand->chain->below;
}

/* Narrows a loop to a box of its indices. */
static void crop(st_loop *loop, const st_box *part, bool is_interior) {
  for (int axis = 0; axis < loop->shape.ndim; axis++)
    loop->shape.lengths[axis] = part->end[axis] - part->first[axis];
  for (st_loop_operand *operand = loop->operands; operand < loop->operands + loop->count;
       operand++) {
    for (int axis = 0; axis < loop->shape.ndim; axis++)
      operand->offset += part->first[axis] * operand->strides[axis];
    if (is_interior && operand->chain) unchain_operand(operand, &loop->shape);
  }
}

static void cut_region(st_loop *region, const st_loop *whole, const st_box *part,
                       bool is_interior) {
  st_loop_copy(region, whole);
  crop(region, part, is_interior);
  st_loop_plan(region);
}

static st_box all_of(const st_loop *loop) {
  st_box all = {{0}, {0}};
  memcpy(all.end, loop->shape.lengths, (size_t)loop->shape.ndim * sizeof(int64_t));
  return all;
}

bool st_loop_is_chained(const st_loop *loop) {
  for (int i = 0; i < loop->count; i++)
    if (loop->operands[i].chain) return true;
  return false;
}

bool st_find_interior(const st_loop *loop, st_box *inside, st_loop *plain) {
  st_loop_copy(plain, loop);
  *inside = all_of(loop);
  while (st_loop_is_chained(plain)) {
    st_box part = all_of(plain);
    if (!avoid_first_links(plain, &part)) return false;
    crop(plain, &part, true);
    for (int axis = 0; axis < loop->shape.ndim; axis++) {
      inside->first[axis] += part.first[axis];
      inside->end[axis] = inside->first[axis] + plain->shape.lengths[axis];
    }
  }
  plain->shape = loop->shape;
  for (int i = 0; i < loop->count; i++)
    for (int axis = 0; axis < loop->shape.ndim; axis++)
      plain->operands[i].offset -= inside->first[axis] * plain->operands[i].strides[axis];
  return true;
}

/* Runs the borders and then the interior. It is not inlined, so that loops with one region do not
   need its large stack frame. */
__attribute__((noinline)) static st_status run_regions(st_loop *loop, st_box rest,
                                                       const st_box *inside,
                                                       st_status (*run)(void *), void *context) {
  st_loop whole;
  st_loop_copy(&whole, loop);
  for (int axis = 0; axis < whole.shape.ndim; axis++) {
    st_box borders[] = {rest, rest};
    borders[0].end[axis] = rest.first[axis] = inside->first[axis];
    borders[1].first[axis] = rest.end[axis] = inside->end[axis];
    for (int side = 0; side < 2; side++) {
      if (borders[side].first[axis] == borders[side].end[axis]) continue;
      cut_region(loop, &whole, &borders[side], false);
      ST_TRY(run(context));
    }
  }
  cut_region(loop, &whole, inside, true);
  return run(context);
}

/* The CPU follows a chain afresh for each plane of a loop, so many small planes are worth splitting
   too. On a device, each region would be one more launch. */
static bool is_worth_splitting(const st_loop *loop, const st_storage *storage) {
  int64_t planes = 1;
  for (int axis = 0; axis < loop->shape.ndim - 2; axis++) planes *= loop->shape.lengths[axis];
  return st_shape_size(&loop->shape) >= LEAST_ELEMENTS ||
         (!storage->device && !loop->reduced && planes >= LEAST_PLANES);
}

bool st_may_have_regions(const st_loop *loop) {
  for (int i = 0; i < loop->count; i++)
    if (loop->operands[i].chain) return is_worth_splitting(loop, loop->operands[i].storage);
  return false;
}

st_status st_each_region(st_loop *loop, st_status (*run)(void *context), void *context) {
  if (!st_may_have_regions(loop)) return run(context);
  st_box all = all_of(loop), inside = all;
  return avoid_first_links(loop, &inside) ? run_regions(loop, all, &inside, run, context)
                                          : run(context);
}
