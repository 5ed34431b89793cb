/* Splits a loop over padded views into an interior, where they are plain strided operands, and the
   thin borders around it, which alone need to follow their chains. */
#ifndef ST_CORE_REGIONS_H
#define ST_CORE_REGIONS_H

#include "core/loop.h"

typedef struct {
  int64_t first[ST_MAX_NDIM], end[ST_MAX_NDIM];
} st_box;

bool st_loop_is_chained(const st_loop *loop);

/* Finds a box of the loop's indices in which no operand reads any padding, and a `plain` loop with
   the same axes and no chains, which reaches the same elements within that box. Reduced axes are
   never cut. Returns false if it finds no such interior. */
bool st_find_interior(const st_loop *loop, st_box *inside, st_loop *plain);

/* Returns false for a loop that is sure to be its own one region. */
bool st_may_have_regions(const st_loop *loop);

/* Makes the planned `loop` each region in turn, planned afresh, and calls `run` on it. A loop that
   is small, or has no such interior, is its own one region. Reduced axes are never cut. */
st_status st_each_region(st_loop *loop, st_status (*run)(void *context), void *context);

#endif
