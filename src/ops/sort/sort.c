/* Sorts along any axis, by turning that axis into dense lines and back. */
#include "core/view.h"
#include "ops/common/parts.h"
#include "ops/copy/copy.h"
#include "ops/index/select.h"
#include "ops/sort/order.h"

/* The tensors are owned, and have the axis last. */
typedef struct {
  st_tensor source, values, positions;
} workspace;

/* Asks for the values or the positions of a whole sort, or for both with the start of one. */
typedef struct {
  const st_tensor *source;
  int axis;
  bool descending;
  const st_tensor *values, *positions;
} sorting;

static void release_workspace(workspace *work) {
  st_tensor_release(&work->source);
  st_tensor_release(&work->values);
  st_tensor_release(&work->positions);
}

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

static st_status sort_in(st_engine *engine, workspace *work, const sorting *self) {
  st_tensor turned = with_axis_last(self->source, self->axis);
  st_device *device = st_tensor_device(self->source);
  st_dtype dtype = st_backend_of(device)->sort_dtype(turned.dtype);
  ST_TRY(st_dense(engine, &turned, dtype, device, &work->source));
  const st_tensor *values = self->values, *positions = self->positions;
  if (values) ST_TRY(make_room(engine, values, self->axis, dtype, &work->values));
  if (positions) ST_TRY(make_room(engine, positions, self->axis, ST_INT64, &work->positions));
  const st_shape *shape = &(values ? values : positions)->shape;
  st_sort_job job = {.source = &work->source,
                     .length = self->source->shape.lengths[self->axis],
                     .kept = shape->lengths[self->axis],
                     .descending = self->descending,
                     .values = values ? &work->values : NULL,
                     .positions = positions ? &work->positions : NULL};
  st_note_traffic(engine, device,
                  st_tensor_bytes(&work->source) + st_shape_size(shape) * st_itemsize(dtype));
  ST_TRY(ST_PRIMITIVE(engine, device, sort, &job));
  ST_TRY(deliver(engine, &work->values, self->axis, values));
  return deliver(engine, &work->positions, self->axis, positions);
}

static st_status sort_at_once(st_engine *engine, const sorting *self) {
  workspace work = {0};
  st_status status = sort_in(engine, &work, self);
  release_workspace(&work);
  return status;
}

/* Whether the lines are too many bytes to copy together, and cannot be sorted where they are. */
static bool needs_parts(const sorting *self) {
  st_device *device = st_tensor_device(self->source);
  st_dtype dtype = st_backend_of(device)->sort_dtype(self->source->dtype);
  if (st_tensor_size(self->source) <= st_part_bytes(device) / st_itemsize(dtype)) return false;
  st_tensor turned = with_axis_last(self->source, self->axis);
  return dtype != turned.dtype || !st_tensor_is_contiguous(&turned);
}

static st_status sort_lines(st_engine *engine, const sorting *self);

/* Stores the first k of each half of each line side by side, in `work`. */
static st_status find_candidates(st_engine *engine, const sorting *self, workspace *work) {
  st_tensor turned = with_axis_last(self->source, self->axis), unused;
  st_shape shape = turned.shape;
  int last = shape.ndim - 1;
  int64_t length = shape.lengths[last], k = self->values->shape.lengths[self->axis];
  shape.lengths[last] = 2 * k;
  ST_TRY(st_create(engine, turned.dtype, &shape, st_tensor_device(&turned), &work->values));
  ST_TRY(st_create(engine, ST_INT64, &shape, st_tensor_device(&turned), &work->positions));
  st_tensor positions;
  for (int half = 0; half < 2; half++) {
    st_tensor source = turned, values = work->values;
    positions = work->positions;
    st_view_slice(&source, last, half * (length / 2), half ? length - length / 2 : length / 2, 1);
    st_view_slice(&values, last, half * k, k, 1);
    st_view_slice(&positions, last, half * k, k, 1);
    ST_TRY(st_poll(engine));
    ST_TRY(sort_lines(engine, &(sorting){&source, last, self->descending, &values, &positions}));
  }
  return st_apply(engine, ST_OP_ADD,
                  (st_operand[]){{.tensor = &positions}, {.number = st_integer(length / 2)}},
                  &(st_math_settings){.dtype = ST_NO_DTYPE, .out = &positions}, &unused);
}

/* Finds the first k among the candidates. Equal ones are in the order of their positions, so the
   result is still that of a stable sort. */
static st_status choose_candidates(st_engine *engine, const sorting *self, workspace *work) {
  st_tensor values = with_axis_last(self->values, self->axis), *chosen = &work->source, unused;
  st_tensor positions = with_axis_last(self->positions, self->axis);
  int last = values.shape.ndim - 1;
  ST_TRY(st_create(engine, ST_INT64, &values.shape, st_tensor_device(&values), chosen));
  ST_TRY(sort_at_once(engine, &(sorting){&work->values, last, self->descending, &values, chosen}));
  st_tensor line_starts = st_index_tensor(ST_INT64, &values.shape, st_all_axes(last), 0);
  for (int axis = 0; axis < last; axis++) line_starts.strides[axis] = work->positions.strides[axis];
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term within_line = st_expression_input(&expression, ST_INT64);
  st_expression_store(&expression, ST_APPLY(&expression, ST_OP_ADD, within_line,
                                            st_expression_index(&expression, ST_INT64)));
  st_arguments arguments = {.inputs = (const st_tensor *[]){chosen, &line_starts},
                            .outs = (const st_tensor *[]){chosen}};
  ST_TRY(st_evaluate(engine, &expression, &arguments, &unused));
  st_view_reshape(&work->positions, &(st_shape){1, {st_tensor_size(&work->positions)}});
  return st_take(engine, &work->positions, chosen, 0, &positions, &unused);
}

/* Lines that are too long to copy are halved, if only a small start of each is wanted. */
static st_status sort_lines(st_engine *engine, const sorting *self) {
  enum { LEAST_LENGTH_PER_KEPT = 64 };
  int64_t length = self->source->shape.lengths[self->axis];
  bool keeps_few =
      self->values && self->values->shape.lengths[self->axis] <= length / LEAST_LENGTH_PER_KEPT;
  if (!keeps_few || !self->positions || !needs_parts(self)) return sort_at_once(engine, self);
  workspace work = {0};
  st_status status = find_candidates(engine, self, &work);
  if (status == ST_OK) status = choose_candidates(engine, self, &work);
  release_workspace(&work);
  return status;
}

static st_status sort_part(st_engine *engine, void *context, const st_part *part) {
  sorting self = *(const sorting *)context;
  st_tensor source = st_part_of(self.source, part), values, positions;
  self.source = &source;
  if (self.values) values = st_part_of(self.values, part), self.values = &values;
  if (self.positions) positions = st_part_of(self.positions, part), self.positions = &positions;
  return sort_lines(engine, &self);
}

static st_status sort_into(st_engine *engine, sorting self) {
  if (st_tensor_size(self.values ? self.values : self.positions) == 0) return ST_OK;
  if (!needs_parts(&self)) return sort_at_once(engine, &self);
  const st_shape *shape = &self.source->shape;
  st_device *device = st_tensor_device(self.source);
  int64_t itemsize = st_itemsize(st_backend_of(device)->sort_dtype(self.source->dtype));
  return st_each_part(engine, shape, st_all_axes(shape->ndim) & ~((st_axes)1 << self.axis),
                      st_elements_in_lines(device, shape->lengths[self.axis], itemsize), sort_part,
                      &self);
}

static st_status sort_whole(st_engine *engine, const st_tensor *source,
                            const st_sort_settings *settings, bool gives_positions,
                            st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(st_check_not_complex(engine, source->dtype));
  st_result_spec spec = {gives_positions ? ST_INT64 : source->dtype,
                         source->shape,
                         st_tensor_device(source),
                         settings->out,
                         &source,
                         1};
  ST_TRY(st_result_begin(engine, &spec, result));
  st_status status = sort_into(engine, (sorting){source, settings->axis, settings->descending,
                                                 gives_positions ? NULL : result,
                                                 gives_positions ? result : NULL});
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
  return sort_into(engine, (sorting){source, axis, true, values, indices});
}

st_status st_topk(st_engine *engine, const st_tensor *source, int64_t k, int axis,
                  st_tensor *values, st_tensor *indices) {
  *values = *indices = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(st_check_not_complex(engine, source->dtype));
  st_status status = find_top(engine, source, k, axis, values, indices);
  return st_keep_if_ok(st_keep_if_ok(status, values), indices);
}
