/* An index map says which element of a source each position of a shape reads. It describes a
   strided view by axes and not by memory, so it holds for any layout of the source, and for any
   part of it.

   A step along axis i moves `steps[i]` places along the source's axis `axes[i]`. Several axes may
   move along one, as those of a window do. */
#ifndef ST_EXPR_GRAPH_INDEX_MAP_H
#define ST_EXPR_GRAPH_INDEX_MAP_H

#include "core/tensor.h"

/* A map has no padding, and its unused entries are 0, so maps may be compared as memory. An axis
   that is broadcast or has length 1 has step 0 along axis 0. */
typedef struct {
  int32_t ndim, source_ndim;
  uint8_t axes[ST_MAX_NDIM];
  int64_t steps[ST_MAX_NDIM];
  int64_t origin[ST_MAX_NDIM]; /* the index in the source that the first position reads */
} st_index_map;

/* A box is a range along each axis of a shape. */
typedef struct {
  st_shape shape;
  int64_t start[ST_MAX_NDIM];
} st_box;

/* Copies only the axes that there are, since every tile waits for many such copies. */
static inline void st_copy_box(st_box *copy, const st_box *box) {
  copy->shape.ndim = box->shape.ndim;
  for (int axis = 0; axis < box->shape.ndim; axis++) {
    copy->shape.lengths[axis] = box->shape.lengths[axis];
    copy->start[axis] = box->start[axis];
  }
}

/* Returns the map by which `source` broadcasts to `shape`. For equal shapes, that is the identity.
 */
st_index_map st_broadcast_map(const st_shape *shape, const st_shape *source);

/* Returns the map that goes through `outer`, and then from its source through `inner`. */
st_index_map st_compose_maps(const st_index_map *outer, const st_index_map *inner);

/* Finds the map of a view of a dense tensor of shape `source`. Returns false if there is none, as
   when the view joins two axes or runs along their diagonal. */
bool st_map_of_view(const st_tensor *view, const st_shape *source, st_index_map *map);

bool st_is_identity(const st_index_map *map, const st_shape *shape, const st_shape *source);

/* Returns whether the map reads every element of the source once, in row-major order. */
bool st_keeps_order(const st_index_map *map, const st_shape *shape, const st_shape *source);

/* Returns whether the map reads only one element. */
bool st_is_fixed(const st_index_map *map);

/* Returns whether windows overlap in the map, so that it reads some elements several times. */
bool st_overlaps_itself(const st_index_map *map, const st_shape *shape);

/* Finds the smallest box of the source that holds all that a box, which is not empty, reads. */
void st_map_box(const st_index_map *map, const st_box *box, st_box *image);

/* Makes `view` a borrowed view of what a box reads of `source`. */
void st_view_through(const st_tensor *source, const st_index_map *map, const st_box *box,
                     st_tensor *view);

#endif
