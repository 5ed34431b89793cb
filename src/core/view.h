/* Views. Each function rewrites a tensor's layout in place, in O(rank), and leaves it as it was on
   failure. Axes must be in range. A function that returns no status checks none of its
   arguments. */
#ifndef ST_CORE_VIEW_H
#define ST_CORE_VIEW_H

#include "core/tensor.h"

/* An embedding turns one axis into several. Index (u1, ..., un) stands for position
   offset + u1 * coefficients[0] + ... + un * coefficients[n - 1] of the old axis. */
typedef struct {
  st_shape lengths;
  int64_t coefficients[ST_MAX_NDIM];
  int64_t offset;
} st_embedding;

typedef struct {
  int64_t before[ST_MAX_NDIM], after[ST_MAX_NDIM];
  st_pad_mode mode;
  st_element fill;
} st_padding;

void st_view_select(st_tensor *view, int axis, int64_t index);
void st_view_slice(st_tensor *view, int axis, int64_t first, int64_t length, int64_t step);
void st_view_flip(st_tensor *view, int axis);
void st_view_swap(st_tensor *view, int a, int b);

/* Reorders the axes, so that new axis i is old axis order[i]. */
void st_view_permute(st_tensor *view, const int *order);

/* Replaces the first two axes by their diagonal, as the last axis. */
void st_view_diagonal(st_tensor *view);

/* Adds an axis of length 1 in front of `axis`, which may be the rank. */
st_status st_view_unsqueeze(st_engine *engine, st_tensor *view, int axis);

st_status st_view_broadcast(st_engine *engine, st_tensor *view, const st_shape *shape);

/* Reads the same bytes as `dtype`. If the sizes differ, the last axis must be dense, and its length
   changes. */
st_status st_view_bitcast(st_engine *engine, st_tensor *view, st_dtype dtype);

/* Gives the view a checked shape of the same size. Returns false if strides cannot express that. */
bool st_view_reshape(st_tensor *view, const st_shape *shape);

/* Finds the lowest and highest positions of a non-empty embedding. Returns false if they
   overflow. */
bool st_embedding_reach(const st_embedding *embedding, int64_t *low, int64_t *high);

st_status st_view_embed(st_engine *engine, st_tensor *view, int axis,
                        const st_embedding *embedding);

st_status st_view_unfold(st_engine *engine, st_tensor *view, int axis, int64_t size, int64_t step,
                         int64_t dilation);

/* These three may change the chain, so `view` must own its references. The first gives the real or
   the imaginary parts of a complex tensor. */
st_status st_view_part(st_engine *engine, st_tensor *view, bool is_imaginary);
st_status st_view_pad(st_engine *engine, st_tensor *view, const st_padding *padding);
st_status st_view_merge(st_engine *engine, st_tensor *view, int first, int last);

/* Does st_tensor_share and st_view_select on the first axis in one pass. The source must not be a
   chained view. */
void st_view_of_row(st_tensor *view, const st_tensor *source, int64_t row);

#endif
