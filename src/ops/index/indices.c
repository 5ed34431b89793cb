#include "ops/index/indices.h"

#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/reduce/reduce.h"

st_status st_find_first(st_expression *expression, st_term condition, const st_tensor *tensor,
                        int64_t *place) {
  st_engine *engine = expression->engine;
  st_term value =
      ST_APPLY(expression, ST_OP_WHERE, condition, st_expression_index(expression, ST_INT64),
               st_expression_number(expression, st_integer(INT64_MAX)));
  st_expression_output(expression,
                       &(st_output){.value = value, .fold = ST_OP_MINIMUM, .dtype = ST_INT64});
  st_tensor scalar,
      positions = st_index_tensor(ST_INT64, &tensor->shape, st_all_axes(tensor->shape.ndim), 0);
  const st_tensor *inputs[] = {tensor, &positions};
  ST_TRY(st_evaluate(engine, expression, &(st_arguments){.inputs = inputs}, &scalar));
  st_number first = st_integer(INT64_MAX);
  st_status status = st_read_element(engine, &scalar, scalar.offset, &first);
  st_tensor_release(&scalar);
  *place = first.integer;
  return status;
}

st_status st_number_indices(st_engine *engine, const st_tensor *indices, int64_t length,
                            st_numbering *numbering) {
  *numbering = (st_numbering){length, 1, st_dtypes[indices->dtype].is_signed};
  if (st_is_integer(indices->dtype)) return ST_OK;
  return st_refuse(engine, "indices must be integers, got %s", st_dtype_name(indices->dtype));
}

static st_term compare(st_expression *expression, st_operation operation, st_term term,
                       int64_t bound) {
  return ST_APPLY(expression, operation, term, st_expression_number(expression, st_integer(bound)));
}

/* Finds the position of the first index that names no place, or INT64_MAX. */
static st_status find_bad_index(st_engine *engine, const st_tensor *indices, st_numbering numbering,
                                int64_t *position) {
  st_expression storage, *expression = &storage;
  st_expression_begin(expression, engine);
  st_term index =
      st_expression_cast(expression, st_expression_input(expression, indices->dtype), ST_INT64);
  int64_t lowest = numbering.counts_back ? -numbering.length : numbering.first;
  st_term is_bad =
      ST_APPLY(expression, ST_OP_BOR, compare(expression, ST_OP_LT, index, lowest),
               compare(expression, ST_OP_GT, index, numbering.length - 1 + numbering.first));
  if (numbering.counts_back)
    is_bad = ST_APPLY(expression, ST_OP_BOR, is_bad, compare(expression, ST_OP_EQ, index, 0));
  return st_find_first(expression, is_bad, indices, position);
}

st_status st_check_indices(st_engine *engine, const st_tensor *indices, st_numbering numbering,
                           int axis) {
  if (st_tensor_size(indices) == 0) return ST_OK;
  const st_backend *backend = st_tensor_backend(indices);
  bool may_be_bad = true;
  if (backend->check_indices)
    ST_TRY(backend->check_indices(engine, indices, numbering, &may_be_bad));
  if (!may_be_bad) return ST_OK;
  int64_t position;
  ST_TRY(find_bad_index(engine, indices, numbering, &position));
  if (position == INT64_MAX) return ST_OK;
  st_number bad;
  ST_TRY(st_read_element(engine, indices, indices->offset + position, &bad));
  if (numbering.first == 0)
    return st_refuse(engine, "value %" PRIu64 " is out of range for a table of length %" PRId64,
                     (uint64_t)bad.integer, numbering.length);
  if (bad.integer < 0 && !numbering.counts_back)
    return st_refuse(engine, "index %" PRIu64 " is out of range for any axis",
                     (uint64_t)bad.integer);
  if (bad.integer == 0 && st_is_unsigned(indices->dtype))
    return st_refuse(engine,
                     "index 0 is out of range for axis %d, of length %" PRId64
                     " (indices count from 1; lookup takes values that count from 0)",
                     axis + 1, numbering.length);
  return st_refuse_index(engine, bad.integer, axis, numbering.length);
}

st_status st_check_mask(st_engine *engine, const st_tensor *tensor, const st_tensor *mask) {
  st_shape leading = tensor->shape;
  leading.ndim = (int)st_min(leading.ndim, mask->shape.ndim);
  if (st_shape_equal(&leading, &mask->shape)) return ST_OK;
  return st_refuse(engine, "a mask of shape %s does not match the leading axes of shape %s",
                   st_shape_text(&mask->shape).text, st_shape_text(&tensor->shape).text);
}

st_status st_replace_axes(st_engine *engine, const st_shape *shape, st_span span,
                          const st_shape *part, st_shape *result) {
  ST_TRY(st_check_ndim(engine, shape->ndim - span.count + part->ndim));
  *result = *shape;
  result->ndim = span.first;
  for (int axis = 0; axis < part->ndim; axis++)
    result->lengths[result->ndim++] = part->lengths[axis];
  for (int axis = span.first + span.count; axis < shape->ndim; axis++)
    result->lengths[result->ndim++] = shape->lengths[axis];
  return ST_OK;
}
