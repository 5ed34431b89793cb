#include "core/view.h"

#include <string.h>

/* Makes room for `added` axes in place of the `removed` ones that start at `axis`. */
static void splice_axes(st_tensor *view, int axis, int removed, int added) {
  int shift = added - removed, first = axis + removed, count = view->shape.ndim - first;
  for (int i = 0; i < count; i++) {
    int from = shift < 0 ? first + i : first + count - 1 - i;
    view->shape.lengths[from + shift] = view->shape.lengths[from];
    view->strides[from + shift] = view->strides[from];
  }
  view->shape.ndim += shift;
}

void st_view_select(st_tensor *view, int axis, int64_t index) {
  view->offset += index * view->strides[axis];
  splice_axes(view, axis, 1, 0);
}

void st_view_of_row(st_tensor *view, const st_tensor *source, int64_t row) {
  view->storage = st_storage_retain(source->storage);
  view->chain = NULL;
  view->dtype = source->dtype;
  view->readonly = source->readonly;
  view->offset = source->offset + row * source->strides[0];
  view->shape.ndim = source->shape.ndim - 1;
  for (int axis = 1; axis < source->shape.ndim; axis++) {
    view->shape.lengths[axis - 1] = source->shape.lengths[axis];
    view->strides[axis - 1] = source->strides[axis];
  }
}

void st_view_slice(st_tensor *view, int axis, int64_t first, int64_t length, int64_t step) {
  if (length > 0) view->offset += first * view->strides[axis];
  if (length > 1) view->strides[axis] *= step;
  view->shape.lengths[axis] = length;
}

void st_view_flip(st_tensor *view, int axis) {
  int64_t length = view->shape.lengths[axis];
  st_view_slice(view, axis, length - 1, length, -1);
}

static void swap(int64_t *a, int64_t *b) {
  int64_t first = *a;
  *a = *b;
  *b = first;
}

void st_view_swap(st_tensor *view, int a, int b) {
  swap(&view->shape.lengths[a], &view->shape.lengths[b]);
  swap(&view->strides[a], &view->strides[b]);
}

void st_view_permute(st_tensor *view, const int *order) {
  st_tensor source = *view;
  for (int axis = 0; axis < source.shape.ndim; axis++) {
    view->shape.lengths[axis] = source.shape.lengths[order[axis]];
    view->strides[axis] = source.strides[order[axis]];
  }
}

void st_view_diagonal(st_tensor *view) {
  int64_t length = st_min(view->shape.lengths[0], view->shape.lengths[1]);
  int64_t stride = length > 1 ? view->strides[0] + view->strides[1] : 1;
  splice_axes(view, 0, 2, 0);
  view->shape.lengths[view->shape.ndim] = length;
  view->strides[view->shape.ndim++] = stride;
}

st_status st_view_unsqueeze(st_engine *engine, st_tensor *view, int axis) {
  ST_TRY(st_check_ndim(engine, view->shape.ndim + 1));
  int64_t stride = axis < view->shape.ndim ? view->strides[axis] * view->shape.lengths[axis] : 1;
  splice_axes(view, axis, 0, 1);
  view->shape.lengths[axis] = 1;
  view->strides[axis] = stride;
  return ST_OK;
}

st_status st_view_broadcast(st_engine *engine, st_tensor *view, const st_shape *shape) {
  ST_TRY(st_shape_check(engine, shape, st_itemsize(view->dtype)));
  ST_TRY(st_shape_check_fits(engine, &view->shape, shape));
  int added = shape->ndim - view->shape.ndim;
  splice_axes(view, 0, 0, added);
  for (int axis = 0; axis < shape->ndim; axis++)
    if (axis < added || view->shape.lengths[axis] != shape->lengths[axis]) view->strides[axis] = 0;
  view->shape = *shape;
  return ST_OK;
}

/* Turns a count of `from`-byte elements into one of `to`-byte elements, if it is whole. */
static bool rescale(int64_t *count, int64_t from, int64_t to) {
  int64_t bytes = *count * from;
  *count = bytes / to;
  return bytes % to == 0;
}

st_status st_view_bitcast(st_engine *engine, st_tensor *view, st_dtype dtype) {
  if (view->chain) return st_refuse(engine, "a padded or merged view has no bytes; copy it first");
  int64_t from = st_itemsize(view->dtype), to = st_itemsize(dtype);
  st_tensor result = *view;
  result.dtype = dtype;
  if (from != to) {
    int last = view->shape.ndim - 1;
    bool is_empty = st_tensor_size(view) == 0;
    if (last < 0 || (!is_empty && view->shape.lengths[last] > 1 && view->strides[last] != 1))
      return st_refuse(engine, "%s and %s differ in size, so the tensor needs a dense last axis",
                       st_dtype_name(view->dtype), st_dtype_name(dtype));
    if (!rescale(&result.shape.lengths[last], from, to))
      return st_refuse(engine, "a last axis of %" PRId64 " %s does not divide into %s",
                       view->shape.lengths[last], st_dtype_name(view->dtype), st_dtype_name(dtype));
    ST_TRY(st_shape_check(engine, &result.shape, to));
    result.strides[last] = 1;
    bool aligned = rescale(&result.offset, from, to) &&
                   (uintptr_t)view->storage->data % st_alignment(dtype) == 0;
    for (int axis = 0; axis < last; axis++)
      aligned &= rescale(&result.strides[axis], from, to) || view->shape.lengths[axis] == 1;
    if (!aligned && !is_empty)
      return st_refuse(engine, "the rows are not aligned for %s; copy the tensor first",
                       st_dtype_name(dtype));
  }
  *view = result;
  return ST_OK;
}

/* Makes a chain that reads one part of each element that `link` reads. Only the last link addresses
   storage, so the others keep their strides. */
static st_status chain_of_part(st_engine *engine, const st_chain *link, int64_t size, int part,
                               st_chain **chain) {
  st_chain copy = *link;
  copy.fill = (st_element){{0}};
  memcpy(&copy.fill, link->fill.bytes + part * size, (size_t)size);
  if (link->below) {
    ST_TRY(chain_of_part(engine, link->below, size, part, &copy.below));
  } else {
    copy.offset = 2 * link->offset + part;
    for (int axis = 0; axis < link->ndim; axis++) copy.axes[axis].stride *= 2;
  }
  st_status status = st_chain_extend(engine, &copy, chain);
  if (status != ST_OK) st_chain_release(copy.below);
  return status;
}

st_status st_view_part(st_engine *engine, st_tensor *view, bool is_imaginary) {
  st_dtype dtype = st_part_dtype(view->dtype);
  st_chain *whole = view->chain;
  if (whole) {
    ST_TRY(chain_of_part(engine, whole, st_itemsize(dtype), is_imaginary, &view->chain));
    st_chain_release(whole);
  } else {
    view->offset = 2 * view->offset + is_imaginary;
    for (int axis = 0; axis < view->shape.ndim; axis++) view->strides[axis] *= 2;
  }
  view->dtype = dtype;
  return ST_OK;
}

/* Finds strides for `shape`, from the innermost axis outward. A new axis may span several old ones
   only where those are contiguous with each other. */
static bool regroup_strides(const st_tensor *view, const st_shape *shape, int64_t *strides) {
  int old = view->shape.ndim;
  int64_t available = 1, stride = 1;
  for (int axis = shape->ndim - 1; axis >= 0; axis--) {
    int64_t length = shape->lengths[axis];
    while (available % length != 0 && old > 0) {
      if (view->shape.lengths[--old] == 1) continue;
      if (available == 1) stride = view->strides[old];
      if (view->strides[old] != stride * available) return false;
      available *= view->shape.lengths[old];
    }
    strides[axis] = stride;
    stride *= length;
    available /= length;
  }
  return true;
}

bool st_view_reshape(st_tensor *view, const st_shape *shape) {
  int64_t strides[ST_MAX_NDIM];
  if (st_shape_size(shape) == 0)
    st_dense_strides(shape, 1, strides);
  else if (!regroup_strides(view, shape, strides))
    return false;
  memcpy(view->strides, strides, (size_t)shape->ndim * sizeof(int64_t));
  view->shape = *shape;
  return true;
}

bool st_embedding_reach(const st_embedding *embedding, int64_t *low, int64_t *high) {
  *low = *high = embedding->offset;
  for (int i = 0; i < embedding->lengths.ndim; i++) {
    int64_t span;
    if (__builtin_mul_overflow(embedding->lengths.lengths[i] - 1, embedding->coefficients[i],
                               &span))
      return false;
    int64_t *end = span < 0 ? low : high;
    if (__builtin_add_overflow(*end, span, end)) return false;
  }
  return true;
}

static st_status check_reach(st_engine *engine, const st_embedding *embedding, int axis,
                             int64_t length) {
  int64_t low, high;
  if (st_embedding_reach(embedding, &low, &high) && low >= 0 && high < length) return ST_OK;
  return st_refuse(engine,
                   "lengths %s, coefficients %s and offset %" PRId64
                   " reach outside axis %d, of length %" PRId64,
                   st_shape_text(&embedding->lengths).text,
                   st_list_text(embedding->coefficients, embedding->lengths.ndim).text,
                   embedding->offset, axis + 1, length);
}

st_status st_view_embed(st_engine *engine, st_tensor *view, int axis,
                        const st_embedding *embedding) {
  int count = embedding->lengths.ndim;
  int64_t length = view->shape.lengths[axis], stride = view->strides[axis];
  ST_TRY(st_check_ndim(engine, view->shape.ndim - 1 + count));
  st_tensor result = *view;
  splice_axes(&result, axis, 1, count);
  memcpy(result.shape.lengths + axis, embedding->lengths.lengths, (size_t)count * sizeof(int64_t));
  ST_TRY(st_shape_check(engine, &result.shape, st_itemsize(view->dtype)));
  bool is_empty = st_tensor_size(&result) == 0;
  if (!is_empty) {
    ST_TRY(check_reach(engine, embedding, axis, length));
    result.offset += embedding->offset * stride;
  }
  for (int i = 0; i < count; i++) {
    /* check_reach does not bound the coefficient of an axis of length 0 or 1, so its stride could
       overflow. */
    int64_t coefficient = embedding->coefficients[i];
    bool is_bounded = !is_empty && coefficient > -length && coefficient < length;
    result.strides[axis + i] = is_bounded ? coefficient * stride : 0;
  }
  *view = result;
  return ST_OK;
}

st_status st_view_unfold(st_engine *engine, st_tensor *view, int axis, int64_t size, int64_t step,
                         int64_t dilation) {
  int64_t length = view->shape.lengths[axis], span;
  if (size < 1 || step < 1 || dilation < 1)
    return st_refuse(engine,
                     "size %" PRId64 ", step %" PRId64 " and dilation %" PRId64
                     " must all be at least 1",
                     size, step, dilation);
  if (__builtin_mul_overflow(size - 1, dilation, &span) || span >= length)
    return st_refuse(engine,
                     "a window of size %" PRId64 " and dilation %" PRId64
                     " does not fit in axis %d, of length %" PRId64,
                     size, dilation, axis + 1, length);
  st_embedding windows = {{2, {(length - 1 - span) / step + 1, size}}, {step, dilation}, 0};
  ST_TRY(st_view_embed(engine, view, axis, &windows));
  for (int inner = axis + 1; inner < view->shape.ndim - 1; inner++)
    st_view_swap(view, inner, inner + 1);
  return ST_OK;
}

/* Moves the layout of `view` down into a new link, and lays `shape` densely over that. */
static st_status push_link(st_engine *engine, st_tensor *view, const st_padding *padding,
                           const st_shape *shape) {
  /* An initialiser would also clear the unused axes, which takes longer than all the rest. */
  st_chain link;
  link.below = view->chain, link.offset = view->offset, link.ndim = view->shape.ndim;
  link.mode = padding->mode, link.fill = padding->fill;
  for (int axis = 0; axis < link.ndim; axis++) {
    int64_t length = view->shape.lengths[axis], before = padding->before[axis];
    link.axes[axis] =
        (st_link_axis){before + length + padding->after[axis], before, length, view->strides[axis]};
  }
  ST_TRY(st_chain_extend(engine, &link, &view->chain));
  view->offset = 0;
  view->shape = *shape;
  st_dense_strides(shape, 1, view->strides);
  return ST_OK;
}

st_status st_view_pad(st_engine *engine, st_tensor *view, const st_padding *padding) {
  st_shape shape = view->shape;
  for (int axis = 0; axis < shape.ndim; axis++) {
    int64_t before = padding->before[axis], after = padding->after[axis];
    int64_t *length = &shape.lengths[axis];
    if (before < 0 || after < 0)
      return st_refuse(engine, "widths {%" PRId64 ", %" PRId64 "} of axis %d must not be negative",
                       before, after, axis + 1);
    if (*length == 0 && (before > 0 || after > 0) && padding->mode != ST_PAD_CONSTANT)
      return st_refuse(engine, "axis %d is empty, so only a constant can pad it", axis + 1);
    if (__builtin_add_overflow(*length, before, length) ||
        __builtin_add_overflow(*length, after, length))
      return st_refuse(engine, "widths {%" PRId64 ", %" PRId64 "} overflow the length of axis %d",
                       before, after, axis + 1);
  }
  /* The factor of 2 leaves room for the strides of later views, which may step one past an end. */
  ST_TRY(st_shape_check(engine, &shape, 2 * st_itemsize(view->dtype)));
  return push_link(engine, view, padding, &shape);
}

st_status st_view_merge(st_engine *engine, st_tensor *view, int first, int last) {
  if (first > last)
    return st_refuse(engine, "the first axis, %d, comes after the last, %d", first + 1, last + 1);
  st_tensor merged = *view;
  splice_axes(&merged, first + 1, last - first, 0);
  for (int axis = first + 1; axis <= last; axis++)
    merged.shape.lengths[first] *= view->shape.lengths[axis];
  if (st_view_reshape(view, &merged.shape)) return ST_OK;
  ST_TRY(st_shape_check(engine, &merged.shape, 2 * st_itemsize(view->dtype)));
  return push_link(engine, view, &(st_padding){.mode = ST_PAD_CONSTANT}, &merged.shape);
}
