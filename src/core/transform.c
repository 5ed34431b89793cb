#include "core/transform.h"

#include <string.h>

st_status st_transform_embed(st_engine *engine, const st_embedding *embedding,
                             st_transform *transform) {
  ST_TRY(st_shape_check(engine, &embedding->lengths, 1));
  int64_t low = 0, high = 0;
  if (st_shape_size(&embedding->lengths) > 0 &&
      (!st_embedding_reach(embedding, &low, &high) || high == INT64_MAX))
    return st_refuse(engine, "lengths %s, coefficients %s and offset %" PRId64 " overflow 64 bits",
                     st_shape_text(&embedding->lengths).text,
                     st_list_text(embedding->coefficients, embedding->lengths.ndim).text,
                     embedding->offset);
  *transform = (st_transform){ST_TRANSFORM_EMBED, *embedding, {1, {high + 1}}};
  return ST_OK;
}

st_status st_transform_pad(st_engine *engine, int64_t length, int64_t before, int64_t after,
                           st_transform *transform) {
  int64_t padded;
  if (length < 0 || before < 0 || after < 0 || __builtin_add_overflow(length, before, &padded) ||
      __builtin_add_overflow(padded, after, &padded))
    return st_refuse(engine,
                     "length %" PRId64 " and widths %" PRId64 " and %" PRId64
                     " must not be negative, nor overflow together",
                     length, before, after);
  *transform = (st_transform){ST_TRANSFORM_PAD, {{1, {padded}}, {1}, -before}, {1, {length}}};
  return ST_OK;
}

st_status st_transform_merge(st_engine *engine, const st_shape *lengths, st_transform *transform) {
  if (lengths->ndim == 0) return st_refuse(engine, "a merge needs at least one length");
  ST_TRY(st_shape_check(engine, lengths, 1));
  *transform =
      (st_transform){ST_TRANSFORM_MERGE, {.lengths = {1, {st_shape_size(lengths)}}}, *lengths};
  return ST_OK;
}

int64_t st_transform_before(const st_transform *pad) {
  return -pad->upper.offset;
}

int64_t st_transform_after(const st_transform *pad) {
  return pad->upper.lengths.lengths[0] - pad->lower.lengths[0] - st_transform_before(pad);
}

void st_transform_lower_index(const st_transform *transform, const int64_t *upper, int64_t *lower) {
  if (transform->kind == ST_TRANSFORM_MERGE) {
    int64_t rest = upper[0];
    for (int axis = transform->lower.ndim - 1; axis >= 0; axis--) {
      lower[axis] = rest % transform->lower.lengths[axis];
      rest /= transform->lower.lengths[axis];
    }
    return;
  }
  lower[0] = transform->upper.offset;
  for (int axis = 0; axis < transform->upper.lengths.ndim; axis++)
    lower[0] += upper[axis] * transform->upper.coefficients[axis];
}

bool st_transform_is_valid(const st_transform *transform, const int64_t *upper) {
  if (transform->kind != ST_TRANSFORM_PAD) return true;
  int64_t lower = upper[0] - st_transform_before(transform);
  return lower >= 0 && lower < transform->lower.lengths[0];
}

bool st_transform_always_valid(const st_transform *transform) {
  return transform->kind != ST_TRANSFORM_PAD ||
         st_shape_equal(&transform->upper.lengths, &transform->lower);
}

st_status st_view_transform(st_engine *engine, st_tensor *view, int axis,
                            const st_transform *transform) {
  if (transform->kind == ST_TRANSFORM_EMBED)
    return st_view_embed(engine, view, axis, &transform->upper);
  const st_shape *lower = &transform->lower;
  if (axis + lower->ndim > view->shape.ndim || memcmp(view->shape.lengths + axis, lower->lengths,
                                                      (size_t)lower->ndim * sizeof(int64_t)) != 0)
    return st_refuse(engine, "the transform takes lengths %s, which shape %s lacks at axis %d",
                     st_shape_text(lower).text, st_shape_text(&view->shape).text, axis + 1);
  if (transform->kind == ST_TRANSFORM_MERGE)
    return st_view_merge(engine, view, axis, axis + lower->ndim - 1);
  st_padding zeros = {.mode = ST_PAD_CONSTANT};
  zeros.before[axis] = st_transform_before(transform);
  zeros.after[axis] = st_transform_after(transform);
  return st_view_pad(engine, view, &zeros);
}
