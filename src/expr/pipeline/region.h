/* Works out which part of each member of a pass one tile needs. */
#ifndef ST_EXPR_PIPELINE_REGION_H
#define ST_EXPR_PIPELINE_REGION_H

#include "expr/pipeline/pass.h"

/* The boxes lie in the extent of the member's stage. */
typedef struct {
  bool is_needed, is_held, has_work;
  st_box needed;
  st_box held; /* what its buffers have from earlier tiles */
  st_box work; /* what is to be computed: all that is needed, or a slab at its far end */
} st_region;

/* Fills in what is needed and the work, for each member. With `is_bound`, it overstates them where
   they could be larger for another tile of that size: at a join, and at a wrapped edge. */
void st_find_regions(const st_pass *pass, const st_box *tile, bool is_bound, st_region *regions);

/* Returns the size of what the regions need of all members but the root. */
double st_buffered_bytes(const st_pass *pass, const st_region *regions);

/* Adds the root's own elements, which pass through the cache too, at about 4 bytes each. */
static inline double st_cached_bytes(const st_pass *pass, const st_region *regions) {
  return sizeof(float) * (double)st_shape_size(&regions[0].needed.shape) +
         st_buffered_bytes(pass, regions);
}

/* Returns the length of the rows in a box of a stage. Whole rows of fewer than `most` elements
 * follow each other, and count as one. */
double st_run_length(const st_stage *stage, const st_shape *box, double most);

/* Returns whether buffers of two shapes of one rank get the same strides. */
static inline bool st_have_same_strides(const st_shape *a, const st_shape *b) {
  for (int axis = 1; axis < a->ndim; axis++)
    if (a->lengths[axis] != b->lengths[axis]) return false;
  return true;
}

/* Notes that the work of a region is done. */
static inline void st_finish_region(const st_pass *pass, st_region *region) {
  if (!region->has_work || !pass->keeps) return;
  st_copy_box(&region->held, &region->needed);
  region->is_held = true;
}

/* Finds the part of an output that a box of its stage computes. */
void st_output_box(const st_value *output, const st_box *box, st_box *part);

/* Returns the box of a pass's tile at these places, which count in tiles. */
st_box st_tile_box(const st_shape *extent, const st_shape *tile, const int64_t *places);

/* A span is a range along a padded axis over which the index in the source changes evenly. */
typedef struct {
  int64_t start, length;
  int64_t source, step; /* unused for a constant border */
  bool is_border;
} st_pad_span;

/* Cuts a box of a padded value along one axis into at most 3 spans, and returns their count. The
   one that is no border comes first, if there is one. */
int st_cut_padded(const st_value *pad, const st_box *box, int axis, st_pad_span *spans);

#endif
