/* Index transforms as values. Each turns an upper index (in the view) into a lower index (in the
   view's source). */
#ifndef ST_CORE_TRANSFORM_H
#define ST_CORE_TRANSFORM_H

#include "core/view.h"

typedef enum { ST_TRANSFORM_EMBED, ST_TRANSFORM_PAD, ST_TRANSFORM_MERGE } st_transform_kind;

typedef struct {
  st_transform_kind kind;
  st_embedding upper; /* the upper lengths; a pad is linear too, with offset -before */
  st_shape lower;     /* an embed has one lower axis, of any length that it fits */
} st_transform;

st_status st_transform_embed(st_engine *engine, const st_embedding *embedding,
                             st_transform *transform);
st_status st_transform_pad(st_engine *engine, int64_t length, int64_t before, int64_t after,
                           st_transform *transform);
st_status st_transform_merge(st_engine *engine, const st_shape *lengths, st_transform *transform);

/* These return the widths of a pad. */
int64_t st_transform_before(const st_transform *pad);
int64_t st_transform_after(const st_transform *pad);

/* Computes the lower index of `upper`, which must be in range. In the padding, `lower` lies outside
   its axis. */
void st_transform_lower_index(const st_transform *transform, const int64_t *upper, int64_t *lower);

/* These return whether `upper`, or every upper index, stands for an element of the source rather
   than for padding. */
bool st_transform_is_valid(const st_transform *transform, const int64_t *upper);
bool st_transform_always_valid(const st_transform *transform);

/* Applies the transform to the axes from `axis` on. `view` must own its references. */
st_status st_view_transform(st_engine *engine, st_tensor *view, int axis,
                            const st_transform *transform);

#endif
