/* Views. Each rewrites a tensor's layout in place, in O(rank), and leaves it as it was on failure.
   Axes must be in range. Functions with no status trust their other arguments too. */
#ifndef ST_CORE_VIEW_H
#define ST_CORE_VIEW_H

#include "core/tensor.h"

/* Position (u1, ..., un) stands for offset + the sum of uk * coefficients[k]. */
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

/* New axis i is old axis order[i]. */
void st_view_permute(st_tensor *view, const int *order);

/* Replaces the first two axes by their diagonal, as the last axis. */
void st_view_diagonal(st_tensor *view);

/* Adds an axis of length 1 in front of `axis`, which may be the rank. */
st_status st_view_unsqueeze(st_engine *engine, st_tensor *view, int axis);

st_status st_view_broadcast(st_engine *engine, st_tensor *view, const st_shape *shape);

/* Between dtypes of different sizes, the last axis must be dense, and changes its length. */
st_status st_view_bitcast(st_engine *engine, st_tensor *view, st_dtype dtype);

/* Takes a checked shape of the same size. False if strides cannot express it. */
bool st_view_reshape(st_tensor *view, const st_shape *shape);

/* The lowest and highest positions of an embedding that is not empty. False if they overflow. */
bool st_embedding_reach(const st_embedding *embedding, int64_t *low, int64_t *high);

st_status st_view_embed(st_engine *engine, st_tensor *view, int axis,
                        const st_embedding *embedding);

st_status st_view_unfold(st_engine *engine, st_tensor *view, int axis, int64_t size, int64_t step,
                         int64_t dilation);

/* These two may add to the chain, so `view` must own its references. */
st_status st_view_pad(st_engine *engine, st_tensor *view, const st_padding *padding);
st_status st_view_merge(st_engine *engine, st_tensor *view, int first, int last);

/* st_tensor_share and st_view_select on the first axis, in one pass, for a source that is not
   mapped. */
void st_view_of_row(st_tensor *view, const st_tensor *source, int64_t row);

#endif
