/* Splits a loop over padded views into an interior, where they are plain strided operands, and the
   thin borders around it, which alone need to follow their chains. */
#ifndef ST_CORE_REGIONS_H
#define ST_CORE_REGIONS_H

#include "core/loop.h"

/* Returns false for a loop that is sure to be its own one region. */
bool st_may_have_regions(const st_loop *loop);

/* Makes the planned `loop` each region in turn, planned afresh, and calls `run` on it. A loop that
   is small, or has no such interior, is its own one region. Reduced axes are never cut. */
st_status st_each_region(st_loop *loop, st_status (*run)(void *context), void *context);

#endif
