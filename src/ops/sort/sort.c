/* Sorts along any axis, by turning that axis into dense lines and back. */
#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/math/math.h"
#include "ops/sort/order.h"

/* The tensors are owned, and have the axis last. */
typedef struct {
  st_tensor source, values, positions;
} workspace;

static st_tensor with_axis_last(const st_tensor *tensor, int axis) {
  st_tensor view = *tensor;
  st_view_swap(&view, axis, view.shape.ndim - 1);
  return view;
}

/* Makes dense room, with the axis last, for what goes to `result`: that itself if it will do. */
static st_status make_room(st_engine *engine, const st_tensor *result, int axis, st_dtype dtype,
                           st_tensor *room) {
  st_tensor view = with_axis_last(result, axis);
  if (view.dtype != dtype || !st_tensor_is_contiguous(&view))
    return st_create(engine, dtype, &view.shape, st_tensor_device(result), room);
  st_tensor_share(room, &view);
  return ST_OK;
}

static st_status deliver(st_engine *engine, const st_tensor *room, int axis,
                         const st_tensor *result) {
  if (!result || room->storage == result->storage) return ST_OK;
  st_tensor view = with_axis_last(room, axis), unused;
  return st_astype(engine, &view, result->dtype, result, &unused);
}

static st_status sort_in(st_engine *engine, workspace *work, const st_tensor *source, int axis,
                         bool descending, const st_tensor *values, const st_tensor *positions) {
  st_tensor turned = with_axis_last(source, axis);
  st_device *device = st_tensor_device(source);
  st_dtype dtype = st_backend_of(device)->sort_dtype(source->dtype);
  ST_TRY(st_dense(engine, &turned, dtype, device, &work->source));
  st_shape shape = with_axis_last(values ? values : positions, axis).shape;
  if (values) ST_TRY(make_room(engine, values, axis, dtype, &work->values));
  if (positions) ST_TRY(make_room(engine, positions, axis, ST_INT64, &work->positions));
  st_sort_job job = {.source = &work->source,
                     .length = source->shape.lengths[axis],
                     .kept = shape.lengths[shape.ndim - 1],
                     .descending = descending,
                     .values = values ? &work->values : NULL,
                     .positions = positions ? &work->positions : NULL};
  st_note_traffic(engine, device,
                  st_tensor_bytes(&work->source) + st_shape_size(&shape) * st_itemsize(dtype));
  ST_TRY(ST_PRIMITIVE(engine, device, sort, &job));
  ST_TRY(deliver(engine, &work->values, axis, values));
  return deliver(engine, &work->positions, axis, positions);
}

/* Fills the values or the positions of a whole sort, or both with the start of one. */
static st_status sort_into(st_engine *engine, const st_tensor *source, int axis, bool descending,
                           const st_tensor *values, const st_tensor *positions) {
  if (st_tensor_size(values ? values : positions) == 0) return ST_OK;
  workspace work = {0};
  st_status status = sort_in(engine, &work, source, axis, descending, values, positions);
  st_tensor_release(&work.source);
  st_tensor_release(&work.values);
  st_tensor_release(&work.positions);
  return status;
}

static st_status sort_whole(st_engine *engine, const st_tensor *source,
                            const st_sort_settings *settings, bool gives_positions,
                            st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  st_result_spec spec = {gives_positions ? ST_INT64 : source->dtype,
                         source->shape,
                         st_tensor_device(source),
                         settings->out,
                         &source,
                         1};
  ST_TRY(st_result_begin(engine, &spec, result));
  st_status status = sort_into(engine, source, settings->axis, settings->descending,
                               gives_positions ? NULL : result, gives_positions ? result : NULL);
  return st_result_finish(engine, status, settings->out, result);
}

st_status st_sort(st_engine *engine, const st_tensor *source, const st_sort_settings *settings,
                  st_tensor *result) {
  return sort_whole(engine, source, settings, false, result);
}

st_status st_argsort(st_engine *engine, const st_tensor *source, const st_sort_settings *settings,
                     st_tensor *result) {
  return sort_whole(engine, source, settings, true, result);
}

st_status st_sort_flat(st_engine *engine, const st_tensor *source, uint64_t highest,
                       st_tensor *values, st_tensor *positions) {
  *values = *positions = (st_tensor){0};
  int64_t count = st_tensor_size(source);
  st_shape line = {1, {count}};
  ST_TRY(st_create(engine, source->dtype, &line, st_tensor_device(source), values));
  ST_TRY(st_create(engine, ST_INT64, &line, st_tensor_device(source), positions));
  st_sort_job job = {source, count, count, false, highest, values, positions};
  return ST_PRIMITIVE(engine, st_tensor_device(source), sort, &job);
}

static st_status find_top(st_engine *engine, const st_tensor *source, int64_t k, int axis,
                          st_tensor *values, st_tensor *indices) {
  st_shape shape = source->shape;
  if (k < 0 || k > shape.lengths[axis])
    return st_refuse(engine, "k must be from 0 to %" PRId64 ", the length of axis %d, got %" PRId64,
                     shape.lengths[axis], axis + 1, k);
  shape.lengths[axis] = k;
  st_device *device = st_tensor_device(source);
  ST_TRY(st_create(engine, source->dtype, &shape, device, values));
  ST_TRY(st_create(engine, ST_INT64, &shape, device, indices));
  return sort_into(engine, source, axis, true, values, indices);
}

st_status st_topk(st_engine *engine, const st_tensor *source, int64_t k, int axis,
                  st_tensor *values, st_tensor *indices) {
  *values = *indices = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  st_status status = find_top(engine, source, k, axis, values, indices);
  return st_keep_if_ok(st_keep_if_ok(status, values), indices);
}

st_status st_diff(st_engine *engine, const st_tensor *source, int axis, const st_tensor *out,
                  st_tensor *result) {
  st_tensor later = *source, earlier = *source;
  int64_t length = st_max(source->shape.lengths[axis] - 1, 0);
  st_view_slice(&later, axis, length > 0, length, 1);
  st_view_slice(&earlier, axis, 0, length, 1);
  return st_apply(engine, source->dtype == ST_BOOL ? ST_OP_NE : ST_OP_SUB,
                  (st_operand[]){{.tensor = &later}, {.tensor = &earlier}},
                  &(st_math_settings){.dtype = ST_NO_DTYPE, .out = out}, result);
}

static st_status search(st_engine *engine, const st_tensor *line, const st_tensor *sought,
                        bool after_equals, const st_tensor *result) {
  st_device *device = st_tensor_device(line);
  st_note_traffic(engine, device, st_tensor_bytes(sought) + st_tensor_bytes(result));
  st_search_job job = {line, sought, after_equals, result};
  return ST_PRIMITIVE(engine, device, search, &job);
}

st_status st_searchsorted(st_engine *engine, const st_tensor *sorted, const st_tensor *values,
                          bool after_equals, const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  const st_tensor *inputs[] = {sorted, values};
  ST_TRY(st_check_pair(engine, sorted, values));
  if (sorted->shape.ndim != 1)
    return st_refuse(engine, "the sorted tensor must have one axis, got shape %s",
                     st_shape_text(&sorted->shape).text);
  st_device *device = st_tensor_device(sorted);
  ST_TRY(st_result_begin(engine, &(st_result_spec){ST_INT64, values->shape, device, out, inputs, 2},
                         result));
  st_dtype dtype = st_backend_of(device)->sort_dtype(st_promote(sorted->dtype, values->dtype));
  st_tensor line, sought = {0};
  st_status status = st_dense(engine, sorted, dtype, device, &line);
  if (status == ST_OK) status = st_dense(engine, values, dtype, device, &sought);
  if (status == ST_OK && st_tensor_size(values) > 0)
    status = search(engine, &line, &sought, after_equals, result);
  st_tensor_release(&line);
  st_tensor_release(&sought);
  return st_result_finish(engine, status, out, result);
}
