#include "ops/copy/copy.h"

#include "core/overlap.h"
#include "core/view.h"
#include "ops/math/evaluate.h"

st_status st_copy_elements(st_engine *engine, const st_tensor *target, const st_tensor *source) {
  if (st_tensor_size(target) == 0) return ST_OK;
  st_device *device = st_tensor_device(target);
  st_note_traffic(engine, device, st_tensor_bytes(target));
  st_note_traffic(engine, device, st_tensor_bytes(source));
  st_loop loop;
  st_loop_plan_copy(&loop, target, source);
  return st_backend_of(device)->copy(engine, &loop);
}

static st_status convert(st_engine *engine, const st_tensor *source, st_dtype dtype,
                         const st_tensor *out, st_tensor *result) {
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term value = st_expression_input(&expression, source->dtype);
  st_expression_store(&expression, st_expression_cast(&expression, value, dtype));
  return st_evaluate(engine, &expression, &(st_arguments){.inputs = &source, .outs = &out}, result);
}

st_status st_assign(st_engine *engine, const st_tensor *target, const st_tensor *source) {
  ST_TRY(st_tensor_check(engine, source));
  st_tensor values = *source, held = {0};
  while (values.shape.ndim > target->shape.ndim && values.shape.lengths[0] == 1)
    st_view_select(&values, 0, 0);
  if (source->dtype != target->dtype) return convert(engine, &values, source->dtype, target, &held);
  ST_TRY(st_check_out(engine, target, source->dtype, &values.shape, st_tensor_device(source)));
  if (st_same_elements(target, &values)) return ST_OK;
  if (!st_may_overlap(target, &values)) return st_copy_elements(engine, target, &values);
  ST_TRY(st_create(engine, values.dtype, &values.shape, st_tensor_device(source), &held));
  st_status status = st_copy_elements(engine, &held, &values);
  if (status == ST_OK) status = st_copy_elements(engine, target, &held);
  st_tensor_release(&held);
  return status;
}

st_status st_fill(st_engine *engine, const st_tensor *target, st_number value) {
  st_element element;
  ST_TRY(st_element_assign(engine, target->dtype, &element, value));
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_expression_store(&expression, st_expression_constant(&expression, value, target->dtype));
  st_tensor unused;
  return st_evaluate(engine, &expression, &(st_arguments){.outs = &target}, &unused);
}

st_status st_astype(st_engine *engine, const st_tensor *source, st_dtype dtype,
                    const st_tensor *out, st_tensor *result) {
  if (dtype != source->dtype) return convert(engine, source, dtype, out, result);
  *result = (st_tensor){0};
  if (out) return st_assign(engine, out, source);
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(st_create(engine, dtype, &source->shape, st_tensor_device(source), result));
  return st_keep_if_ok(st_copy_elements(engine, result, source), result);
}

/* Between the CPU and a device, for contiguous tensors of one dtype and shape. */
static st_status move_across(st_engine *engine, const st_tensor *target, const st_tensor *source) {
  int64_t bytes = st_tensor_bytes(source), size = st_itemsize(source->dtype);
  if (bytes == 0) return ST_OK;
  st_device *device = st_tensor_device(target);
  st_device *away = device ? device : st_tensor_device(source);
  const st_backend *backend = st_backend_of(away);
  st_note_traffic(engine, away, bytes);
  return device ? backend->upload(engine, target->storage, target->offset * size,
                                  st_tensor_data(source), bytes)
                : backend->download(engine, source->storage, source->offset * size,
                                    st_tensor_data(target), bytes);
}

st_status st_transfer(st_engine *engine, const st_tensor *source, st_device *device,
                      const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  st_device *home = st_tensor_device(source);
  if (home == device) return st_astype(engine, source, source->dtype, out, result);
  st_result_spec spec = {source->dtype, source->shape, device, out, NULL, 0};
  ST_TRY(st_result_begin(engine, &spec, result));
  /* Two devices meet on the CPU. */
  st_tensor dense;
  st_status status = st_dense(engine, source, source->dtype, device ? NULL : home, &dense);
  if (status == ST_OK) status = move_across(engine, result, &dense);
  st_tensor_release(&dense);
  return st_result_finish(engine, status, out, result);
}

st_status st_dense(st_engine *engine, const st_tensor *source, st_dtype dtype, st_device *device,
                   st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  st_device *home = st_tensor_device(source);
  if (home == device) {
    if (dtype != source->dtype || !st_tensor_is_contiguous(source))
      return st_astype(engine, source, dtype, NULL, result);
    st_tensor_share(result, source);
    st_dense_strides(&result->shape, 1, result->strides);
    return ST_OK;
  }
  if (dtype == source->dtype) return st_transfer(engine, source, device, NULL, result);
  st_tensor converted;
  ST_TRY(st_astype(engine, source, dtype, NULL, &converted));
  st_status status = st_transfer(engine, &converted, device, NULL, result);
  st_tensor_release(&converted);
  return status;
}

static st_status infer_length(st_engine *engine, const st_tensor *source, st_shape *shape) {
  st_shape known = *shape;
  int free_axis = 0;
  while (free_axis < shape->ndim && shape->lengths[free_axis] != -1) free_axis++;
  if (free_axis < shape->ndim) known.lengths[free_axis] = 1;
  for (int axis = 0; axis < known.ndim; axis++)
    if (known.lengths[axis] < 0)
      return st_refuse(engine, "shape %s may have one length of -1, and no other negative one",
                       st_shape_text(shape).text);
  ST_TRY(st_shape_check(engine, &known, st_itemsize(source->dtype)));
  int64_t size = st_tensor_size(source), part = st_shape_size(&known);
  bool fits = free_axis < shape->ndim ? part > 0 && size % part == 0 : part == size;
  if (!fits)
    return st_refuse(engine, "shape %s, of %" PRId64 " elements, cannot become %s",
                     st_shape_text(&source->shape).text, size, st_shape_text(shape).text);
  if (free_axis < shape->ndim) shape->lengths[free_axis] = size / part;
  return ST_OK;
}

st_status st_reshape(st_engine *engine, const st_tensor *source, st_shape shape, bool may_copy,
                     st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(infer_length(engine, source, &shape));
  st_tensor view = *source;
  if (st_view_reshape(&view, &shape)) {
    st_tensor_share(result, &view);
    return ST_OK;
  }
  if (!may_copy)
    return st_refuse(engine, "this view of shape %s cannot become %s without a copy",
                     st_shape_text(&source->shape).text, st_shape_text(&shape).text);
  ST_TRY(st_astype(engine, source, source->dtype, NULL, result));
  st_view_reshape(result, &shape);
  return ST_OK;
}

st_status st_read_element(st_engine *engine, const st_tensor *tensor, int64_t position,
                          st_number *value) {
  ST_TRY(st_tensor_check(engine, tensor));
  st_run run = {.start = position, .count = 1};
  if (tensor->chain) run = st_chain_follow(tensor->chain, run);
  int64_t size = st_itemsize(tensor->dtype);
  st_element fetched;
  if (!run.fill)
    ST_TRY(st_tensor_backend(tensor)->download(engine, tensor->storage, run.start * size, &fetched,
                                               size));
  *value = st_element_load(tensor->dtype, run.fill ? run.fill : &fetched);
  return ST_OK;
}

st_status st_write_element(st_engine *engine, const st_tensor *tensor, int64_t position,
                           st_number value) {
  ST_TRY(st_tensor_check_writable(engine, tensor));
  int64_t size = st_itemsize(tensor->dtype);
  st_element element;
  ST_TRY(st_element_assign(engine, tensor->dtype, &element, value));
  return st_tensor_backend(tensor)->upload(engine, tensor->storage, position * size, &element,
                                           size);
}
