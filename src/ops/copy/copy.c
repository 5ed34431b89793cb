#include "ops/copy/copy.h"

#include "core/overlap.h"
#include "core/view.h"
#include "ops/math/prepare.h"
#include "ops/math/run.h"

st_status st_copy_elements(st_engine *engine, const st_tensor *target, const st_tensor *source) {
  if (st_tensor_size(target) == 0) return ST_OK;
  st_device *device = st_tensor_device(target);
  st_note_traffic(engine, device, st_tensor_bytes(target));
  st_note_traffic(engine, device, st_tensor_bytes(source));
  st_loop loop;
  st_loop_plan_copy(&loop, target, source);
  return st_backend_of(device)->copy(engine, &loop);
}

/* The evaluation that converts a tensor, or a number if it has no input, to a dtype. */
typedef struct {
  st_evaluation evaluation;
  st_dtype dtype;
} conversion;

static void build_conversion(const st_evaluation *evaluation, st_expression *expression) {
  st_term value = evaluation->input_count
                      ? st_expression_input(expression, evaluation->arguments.inputs[0]->dtype)
                      : st_expression_sample(expression, evaluation->numbers[0]);
  st_dtype dtype = ((const conversion *)evaluation)->dtype;
  st_expression_store(expression, st_expression_cast(expression, value, dtype));
}

/* Stands for converting `*source`, or `number` if that is given. */
ST_INLINE conversion conversion_of(const st_tensor *const *source, const st_number *number,
                                   st_dtype dtype, const st_tensor *const *out) {
  return (conversion){{.name = (uint64_t)dtype << ST_NAME_SOURCE_BITS | ST_NAMED_BY_COPY,
                       .build = build_conversion,
                       .input_count = number == NULL,
                       .output_count = 1,
                       .is_elementwise = true,
                       .number_count = number != NULL,
                       .numbers = number,
                       .arguments = {.inputs = source, .outs = out}},
                      dtype};
}

/* Each caller has its own copy of this, in which the loops over operands fall away. */
ST_INLINE st_status convert_into(st_engine *engine, const st_tensor *target,
                                 const st_tensor *source, const st_number *number, st_dtype dtype) {
  conversion self = conversion_of(&source, number, dtype, &target);
  ST_TRY(st_prepare(engine, &self.evaluation));
  return st_run_plan(engine, &self.evaluation, &target);
}

st_status st_assign(st_engine *engine, const st_tensor *target, const st_tensor *source) {
  ST_TRY(st_tensor_check(engine, source));
  st_tensor squeezed;
  if (source->shape.ndim > target->shape.ndim) {
    squeezed = *source;
    while (squeezed.shape.ndim > target->shape.ndim && squeezed.shape.lengths[0] == 1)
      st_view_select(&squeezed, 0, 0);
    source = &squeezed;
  }
  if (source->dtype == target->dtype && st_same_elements(target, source))
    return st_check_out(engine, target, source->dtype, &source->shape, st_tensor_device(source));
  return convert_into(engine, target, source, NULL, source->dtype);
}

st_status st_fill(st_engine *engine, const st_tensor *target, st_number value) {
  st_element element;
  ST_TRY(st_element_assign(engine, target->dtype, &element, value));
  return convert_into(engine, target, NULL, &value, target->dtype);
}

st_status st_clear(st_engine *engine, const st_tensor *target) {
  ST_TRY(st_tensor_check(engine, target));
  int64_t bytes = st_tensor_bytes(target);
  if (bytes == 0) return ST_OK;
  st_note_traffic(engine, st_tensor_device(target), bytes);
  return ST_PRIMITIVE(engine, st_tensor_device(target), zero, target);
}

st_status st_astype(st_engine *engine, const st_tensor *source, st_dtype dtype,
                    const st_tensor *out, st_tensor *result) {
  if (dtype == source->dtype && out) {
    *result = (st_tensor){0};
    return st_assign(engine, out, source);
  }
  /* No plan is kept for a chained view, so looking for one would only take time. */
  if (dtype == source->dtype && source->chain && st_is_on_host(source)) {
    result->storage = NULL, result->chain = NULL;
    ST_TRY(st_tensor_check(engine, source));
    ST_TRY(st_create(engine, dtype, &source->shape, NULL, result));
    return st_keep_if_ok(st_copy_elements(engine, result, source), result);
  }
  conversion self = conversion_of(&source, NULL, dtype, out ? &out : NULL);
  return st_run_evaluation(engine, &self.evaluation, result);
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
