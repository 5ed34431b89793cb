#include "ops/copy/join.h"

#include "core/view.h"
#include "ops/copy/copy.h"

/* Gives a borrowed view of one of the tensors, which has the axis along which they are joined. */
static st_status view_part(st_engine *engine, const st_joining *joining, int number,
                           st_tensor *part) {
  *part = *joining->parts[number];
  return joining->adds_axis ? st_view_unsqueeze(engine, part, joining->axis) : ST_OK;
}

static st_status check_part(st_engine *engine, const st_joining *joining, int number) {
  const st_tensor *first = joining->parts[0], *part = joining->parts[number];
  ST_TRY(st_tensor_check(engine, part));
  ST_TRY(st_check_device(engine, part, st_tensor_device(first)));
  st_shape expected = first->shape;
  if (!joining->adds_axis && part->shape.ndim == expected.ndim)
    expected.lengths[joining->axis] = part->shape.lengths[joining->axis];
  if (st_shape_equal(&expected, &part->shape)) return ST_OK;
  return st_refuse(engine, "tensor %d has shape %s, which does not go with %s along axis %d",
                   number + 1, st_shape_text(&part->shape).text, st_shape_text(&first->shape).text,
                   joining->axis + 1);
}

/* Floats are promoted first, as promotion is not associative: int8, uint8 and float16 fit in
   float16. */
static st_dtype common_dtype(const st_joining *joining) {
  st_dtype dtype = ST_BOOL;
  for (int i = 0; i < joining->count; i++)
    if (st_is_inexact(joining->parts[i]->dtype))
      dtype = st_promote(dtype, joining->parts[i]->dtype);
  for (int i = 0; i < joining->count; i++) dtype = st_promote(dtype, joining->parts[i]->dtype);
  return dtype;
}

static st_status measure(st_engine *engine, const st_joining *joining, st_shape *shape) {
  int64_t total = 0;
  for (int i = 0; i < joining->count; i++) {
    ST_TRY(check_part(engine, joining, i));
    int64_t length = joining->adds_axis ? 1 : joining->parts[i]->shape.lengths[joining->axis];
    if (__builtin_add_overflow(total, length, &total))
      return st_refuse(engine, "the lengths of axis %d overflow", joining->axis + 1);
  }
  st_tensor first;
  ST_TRY(view_part(engine, joining, 0, &first));
  *shape = first.shape;
  shape->lengths[joining->axis] = total;
  return ST_OK;
}

static int64_t channels_of(const st_joining *joining, int number) {
  return joining->adds_axis ? 1 : joining->parts[number]->shape.lengths[joining->axis];
}

/* Returns whether the parts are channels of the result, which the back end can write in one pass. A
   part may have several only if they make small pixels, as in RGB to RGBA. */
static bool can_interleave(const st_joining *joining, const st_tensor *result) {
  enum { MOST_CHANNELS = 4, MOST_PIXEL_BYTES = 8 };
  if (!st_tensor_backend(result)->interleave || joining->axis != result->shape.ndim - 1 ||
      joining->count < 2 || joining->count >= ST_MAX_OPERANDS ||
      st_itemsize(result->dtype) > ST_MAX_WORD_SIZE || st_tensor_size(result) == 0)
    return false;
  const int64_t channels = result->shape.lengths[joining->axis];
  const bool is_small =
      channels <= MOST_CHANNELS && channels * st_itemsize(result->dtype) <= MOST_PIXEL_BYTES;
  for (int i = 0; i < joining->count; i++)
    if (joining->parts[i]->dtype != result->dtype || (channels_of(joining, i) != 1 && !is_small))
      return false;
  return channels > 1;
}

static st_status interleave_parts(st_engine *engine, const st_joining *joining,
                                  const st_tensor *result) {
  st_tensor view = *result;
  st_view_slice(&view, joining->axis, 0, 1, 1);
  st_loop loop;
  st_loop_begin(&loop, &view.shape, 0);
  st_loop_add(&loop, &view);
  for (int i = 0; i < joining->count; i++)
    for (int64_t channel = 0; channel < channels_of(joining, i); channel++) {
      ST_TRY(view_part(engine, joining, i, &view));
      if (!joining->adds_axis) st_view_slice(&view, joining->axis, channel, 1, 1);
      st_loop_add(&loop, &view);
    }
  st_loop_plan(&loop);
  st_note_traffic(engine, st_tensor_device(result), 2 * st_tensor_bytes(result));
  return st_tensor_backend(result)->interleave(engine, &loop);
}

static st_status copy_parts(st_engine *engine, const st_joining *joining, const st_tensor *result) {
  if (can_interleave(joining, result)) return interleave_parts(engine, joining, result);
  int64_t start = 0;
  for (int i = 0; i < joining->count; i++) {
    st_tensor part, place = *result;
    if (i > 0) ST_TRY(st_poll(engine));
    ST_TRY(view_part(engine, joining, i, &part));
    st_view_slice(&place, joining->axis, start, part.shape.lengths[joining->axis], 1);
    ST_TRY(st_assign(engine, &place, &part));
    start += part.shape.lengths[joining->axis];
  }
  return ST_OK;
}

st_status st_join(st_engine *engine, const st_joining *joining, const st_tensor *out,
                  st_tensor *result) {
  *result = (st_tensor){0};
  st_result_spec spec = {.dtype = common_dtype(joining),
                         .out = out,
                         .inputs = joining->parts,
                         .input_count = joining->count};
  ST_TRY(measure(engine, joining, &spec.shape));
  spec.device = st_tensor_device(joining->parts[0]);
  ST_TRY(st_result_begin(engine, &spec, result));
  return st_result_finish(engine, copy_parts(engine, joining, result), out, result);
}

st_status st_roll(st_engine *engine, const st_tensor *source, int64_t shift, int axis,
                  const st_tensor *out, st_tensor *result) {
  int64_t length = source->shape.lengths[axis], wrapped = length > 0 ? shift % length : 0;
  if (wrapped < 0) wrapped += length;
  st_tensor tail = *source, head = *source;
  st_view_slice(&tail, axis, wrapped > 0 ? length - wrapped : 0, wrapped, 1);
  st_view_slice(&head, axis, 0, length - wrapped, 1);
  return st_join(engine, &(st_joining){(const st_tensor *[]){&tail, &head}, 2, axis, false}, out,
                 result);
}

static bool add_axis(st_tensor *view, int64_t length, int64_t stride) {
  if (length == 1) return true;
  if (view->shape.ndim == ST_MAX_NDIM) return false;
  view->strides[view->shape.ndim] = stride;
  view->shape.lengths[view->shape.ndim++] = length;
  return true;
}

/* Repeats the source through a broadcast axis in front of each of its own. Where that would make
   too many axes, it pads the source by wrapping instead. */
static st_status copy_repeats(st_engine *engine, const st_tensor *source, const st_shape *repeats,
                              const st_tensor *result) {
  if (st_tensor_size(result) == 0) return ST_OK;
  st_tensor view = *source, target = *result;
  st_padding padding = {.mode = ST_PAD_WRAP};
  bool fits = true;
  view.shape.ndim = 0;
  for (int axis = 0; axis < repeats->ndim; axis++) {
    int64_t length = source->shape.lengths[axis];
    fits = fits && add_axis(&view, repeats->lengths[axis], 0) &&
           add_axis(&view, length, source->strides[axis]);
    padding.after[axis] = result->shape.lengths[axis] - length;
  }
  if (fits) {
    st_view_reshape(&target, &view.shape);
    return st_copy_elements(engine, &target, &view);
  }
  ST_TRY(st_dense(engine, source, source->dtype, st_tensor_device(source), &view));
  st_status status = st_view_pad(engine, &view, &padding);
  if (status == ST_OK) status = st_copy_elements(engine, result, &view);
  st_tensor_release(&view);
  return status;
}

st_status st_repeat(st_engine *engine, const st_tensor *source, st_shape repeats,
                    const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  st_tensor view = *source;
  while (view.shape.ndim < repeats.ndim) ST_TRY(st_view_unsqueeze(engine, &view, 0));
  st_result_spec spec = {source->dtype, view.shape, st_tensor_device(source), out, &source, 1};
  st_shape counts = view.shape;
  for (int axis = 0, given = repeats.ndim - counts.ndim; axis < counts.ndim; axis++, given++) {
    int64_t count = counts.lengths[axis] = given < 0 ? 1 : repeats.lengths[given];
    int64_t *length = &spec.shape.lengths[axis];
    if (count < 0 || __builtin_mul_overflow(*length, count, length))
      return st_refuse(engine, "shape %s cannot be repeated %s times",
                       st_shape_text(&source->shape).text, st_shape_text(&repeats).text);
  }
  ST_TRY(st_result_begin(engine, &spec, result));
  return st_result_finish(engine, copy_repeats(engine, &view, &counts, result), out, result);
}
