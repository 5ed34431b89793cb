/* Writing by indices and masks. */
#include "core/overlap.h"
#include "core/view.h"
#include "ops/common/parts.h"
#include "ops/copy/copy.h"
#include "ops/histogram/count.h"
#include "ops/histogram/sorted_weights.h"
#include "ops/index/select.h"
#include "ops/index/table.h"
#include "ops/reduce/reduce.h"
#include "ops/sort/order.h"

/* The tensors are owned, and released together. */
typedef struct {
  st_span span;
  st_numbering numbering;
  st_operation combine;
  const st_index_lines *lines;
  bool are_distinct; /* whether the indices are known not to repeat */
  st_tensor indices, given, values, table;
} putting;

static st_status finish(putting *self, st_status status) {
  st_tensor_release(&self->indices);
  st_tensor_release(&self->given);
  st_tensor_release(&self->values);
  st_tensor_release(&self->table);
  return status;
}

/* Makes `held` own the values in the target's dtype, in memory that writing to the target cannot
   change. */
static st_status hold_values(st_engine *engine, const st_tensor *target, const st_operand *values,
                             st_tensor *held) {
  const st_tensor *tensor = values->tensor;
  if (!tensor) {
    ST_TRY(st_create(engine, target->dtype, &(st_shape){0}, st_tensor_device(target), held));
    return st_write_element(engine, held, held->offset, values->number);
  }
  ST_TRY(st_check_conversion(engine, tensor->dtype, target->dtype));
  if (tensor->dtype != target->dtype || st_may_overlap(target, tensor))
    return st_astype(engine, tensor, target->dtype, NULL, held);
  st_tensor_share(held, tensor);
  return ST_OK;
}

static st_status spread_values(st_engine *engine, putting *self, const st_tensor *target,
                               const st_operand *values) {
  st_shape shape;
  ST_TRY(st_replace_axes(engine, &target->shape, self->span, &self->indices.shape, &shape));
  ST_TRY(hold_values(engine, target, values, &self->given));
  while (self->given.shape.ndim > shape.ndim && self->given.shape.lengths[0] == 1)
    st_view_select(&self->given, 0, 0);
  ST_TRY(st_view_broadcast(engine, &self->given, &shape));
  return st_as_table(engine, &self->given, (st_span){self->span.first, self->indices.shape.ndim},
                     &self->values);
}

/* Makes the places from 0 that the indices name, in the narrower dtype that holds them all. */
static st_status find_places(st_engine *engine, const putting *self, st_tensor *places) {
  st_expression storage, *expression = &storage;
  st_expression_begin(expression, engine);
  st_term place = st_expression_places(expression, self->indices.dtype, self->numbering);
  st_dtype dtype = self->numbering.length <= UINT32_MAX ? ST_UINT32 : ST_UINT64;
  st_expression_store(expression, st_expression_cast(expression, place, dtype));
  const st_tensor *input = &self->indices;
  return st_evaluate(engine, expression, &(st_arguments){.inputs = &input}, places);
}

/* A stable sort brings the updates of each row together, and keeps them in order. */
static st_status sort_and_put(st_engine *engine, const putting *self) {
  st_tensor places, sorted = {0}, positions = {0};
  ST_TRY(find_places(engine, self, &places));
  st_sorted_put_job job = {&self->table, &self->values, &places, NULL, self->combine};
  st_status status = ST_OK;
  if (!self->are_distinct) {
    uint64_t highest = (uint64_t)st_max(self->numbering.length - 1, 1);
    status = st_sort_flat(engine, &places, highest, &sorted, &positions);
    job.places = &sorted;
    job.positions = &positions;
  }
  if (status == ST_OK) status = ST_PRIMITIVE(engine, st_tensor_device(&places), put_sorted, &job);
  st_tensor_release(&places);
  st_tensor_release(&sorted);
  st_tensor_release(&positions);
  return status;
}

/* Replaces the indices by those of st_find_rows, and gives the values a row for each. */
static st_status address_rows(st_engine *engine, putting *self, const st_tensor *target) {
  st_rows_of_table rows;
  st_status status =
      st_find_rows(engine, target, self->span, &self->indices, self->numbering, &rows);
  st_tensor_release(&self->indices);
  self->table = rows.table, self->indices = rows.indices, self->numbering = rows.numbering;
  if (status != ST_OK) return status;
  st_tensor values = self->values;
  st_shape shape = {3, {1, st_tensor_size(&rows.indices), rows.table.shape.lengths[2]}};
  status = st_reshape(engine, &values, shape, true, &self->values);
  st_tensor_release(&values);
  return status;
}

/* Writes the values, for indices that all name a place. */
static st_status scatter(st_engine *engine, putting *self, const st_tensor *target,
                         const st_operand *values) {
  ST_TRY(spread_values(engine, self, target, values));
  if (st_tensor_size(&self->values) == 0) return ST_OK;
  if (self->lines)
    st_as_table_of_lines(target, &self->table);
  else if (st_is_sparse_selection(target, self->span, st_tensor_size(&self->indices)))
    ST_TRY(address_rows(engine, self, target));
  else
    ST_TRY(st_as_table(engine, target, self->span, &self->table));
  st_device *device = st_tensor_device(target);
  st_note_traffic(engine, device, st_tensor_bytes(&self->indices));
  st_note_traffic(engine, device, st_tensor_bytes(&self->values));
  const st_backend *backend = st_backend_of(device);
  st_put_job job = {&self->table,  &self->indices, self->numbering,
                    &self->values, self->combine,  self->lines};
  ST_TRY(backend->put ? backend->put(engine, &job) : sort_and_put(engine, self));
  if (self->table.storage == target->storage) return ST_OK;
  st_view_reshape(&self->table, &target->shape);
  return st_copy_elements(engine, target, &self->table);
}

/* Does the same for a script's own indices, and finishes. */
static st_status check_and_scatter(st_engine *engine, putting *self, const st_tensor *target,
                                   const st_tensor *indices, int named_axis,
                                   const st_operand *values) {
  ST_TRY(st_may_overlap(target, indices)
             ? st_astype(engine, indices, indices->dtype, NULL, &self->indices)
             : st_dense(engine, indices, indices->dtype, st_tensor_device(target), &self->indices));
  st_status status = st_check_indices(engine, &self->indices, self->numbering, named_axis);
  return finish(self, status == ST_OK ? scatter(engine, self, target, values) : status);
}

static st_status check_combine(st_engine *engine, st_operation combine, st_dtype dtype) {
  if (combine == ST_OP_NONE || st_has_kernel(combine, st_working_dtype(dtype))) return ST_OK;
  return st_refuse(engine, "the result of %s cannot be stored in %s; convert with astype",
                   st_operations[combine].name, st_dtype_name(dtype));
}

static st_status check_target(st_engine *engine, const st_tensor *target, const st_operand *values,
                              st_operation combine) {
  ST_TRY(st_check_pair(engine, target, values->tensor));
  ST_TRY(st_tensor_check_writable(engine, target));
  return check_combine(engine, combine, target->dtype);
}

st_status st_put(st_engine *engine, const st_tensor *target, const st_tensor *indices, int axis,
                 const st_operand *values, st_operation combine) {
  ST_TRY(st_check_pair(engine, target, indices));
  ST_TRY(check_target(engine, target, values, combine));
  putting self = {.span = {axis, 1}, .combine = combine};
  ST_TRY(st_number_indices(engine, indices, target->shape.lengths[axis], &self.numbering));
  return check_and_scatter(engine, &self, target, indices, axis, values);
}

/* Writes where a flat key names, and releases its indices. */
static st_status put_flat(st_engine *engine, st_flat_key *flat, const st_operand *values,
                          st_operation combine) {
  putting self = {.span = flat->span,
                  .numbering = flat->numbering,
                  .combine = combine,
                  .lines = flat->has_lines ? &flat->lines : NULL};
  if (flat->is_checked) {
    self.indices = flat->indices;
    return finish(&self, scatter(engine, &self, &flat->view, values));
  }
  st_status status =
      check_and_scatter(engine, &self, &flat->view, &flat->indices, flat->named_axis, values);
  st_tensor_release(&flat->indices);
  return status;
}

st_status st_put_at(st_engine *engine, const st_tensor *target, const st_index_key *key,
                    const st_operand *values) {
  ST_TRY(check_target(engine, target, values, ST_OP_NONE));
  st_flat_key flat;
  ST_TRY(st_flatten_key(engine, target, key, &flat));
  return put_flat(engine, &flat, values, ST_OP_NONE);
}

st_status st_put_along(st_engine *engine, const st_tensor *target, const st_tensor *indices,
                       int axis, const st_operand *values, st_operation combine) {
  ST_TRY(check_target(engine, target, values, combine));
  st_flat_key flat;
  ST_TRY(st_key_along(engine, target, indices, axis, &flat));
  return put_flat(engine, &flat, values, combine);
}

/* Writes one value to every selected element with `where`, which needs no list of their places. */
static st_status blend(st_engine *engine, const st_tensor *target, const st_tensor *mask,
                       const st_operand *value) {
  st_element unused;
  ST_TRY(value->tensor ? st_check_conversion(engine, value->tensor->dtype, target->dtype)
                       : st_element_assign(engine, target->dtype, &unused, value->number));
  st_tensor flags = *mask, spare;
  while (flags.shape.ndim < target->shape.ndim)
    ST_TRY(st_view_unsqueeze(engine, &flags, flags.shape.ndim));
  st_expression expression;
  st_expression_begin(&expression, engine);
  const st_tensor *inputs[3] = {&flags, target};
  st_term chosen = st_expression_input(&expression, ST_BOOL);
  st_term old = st_expression_input(&expression, target->dtype);
  st_term new = st_expression_cast(&expression, st_expression_operand(&expression, value, inputs),
                                   target->dtype);
  st_expression_store(&expression, ST_APPLY(&expression, ST_OP_WHERE, chosen, new, old));
  return st_evaluate(engine, &expression, &(st_arguments){.inputs = inputs, .outs = &target},
                     &spare);
}

st_status st_put_masked(st_engine *engine, const st_tensor *target, const st_tensor *mask,
                        const st_operand *values) {
  ST_TRY(st_tensor_check_writable(engine, target));
  ST_TRY(st_check_mask(engine, target, mask));
  if (!values->tensor || values->tensor->shape.ndim == 0)
    return blend(engine, target, mask, values);
  ST_TRY(st_check_pair(engine, target, mask));
  ST_TRY(st_check_pair(engine, target, values->tensor));
  putting self = {.span = {0, mask->shape.ndim},
                  .numbering = {st_tensor_size(mask), 1, false},
                  .are_distinct = true};
  st_tensor flat;
  ST_TRY(st_reshape(engine, mask, (st_shape){1, {self.numbering.length}}, true, &flat));
  st_status status = st_nonzero(engine, &flat, &self.indices);
  st_tensor_release(&flat);
  ST_TRY(status);
  st_view_select(&self.indices, 1, 0);
  return finish(&self, scatter(engine, &self, target, values));
}

/* Checks that each index names a bin, and finds how many bins there are if that is not given. */
static st_status count_bins(st_engine *engine, const st_tensor *indices, int64_t *length) {
  st_number lowest = st_integer(1), highest = st_integer(0);
  if (st_tensor_size(indices) > 0 && st_has_values(indices)) {
    ST_TRY(st_reduce_to_number(engine, ST_MIN, indices, &lowest));
    ST_TRY(st_reduce_to_number(engine, ST_MAX, indices, &highest));
  }
  if (indices->dtype == ST_UINT64 && highest.integer < 0)
    return st_refuse(engine, "value %" PRIu64 " is too large", (uint64_t)highest.integer);
  if (lowest.integer < 1)
    return st_refuse(engine, "value %" PRId64 " has no bin (bins count from 1)", lowest.integer);
  if (*length < 0) *length = highest.integer;
  if (highest.integer <= *length) return ST_OK;
  return st_refuse(engine, "value %" PRId64 " has no bin, as the length is %" PRId64,
                   highest.integer, *length);
}

typedef struct {
  const st_tensor *indices, *weights, *counts;
} bin_filling;

/* A back end that puts in any order adds each weight, or 1, to its bin. */
static st_status add_to_bins(st_engine *engine, void *context, const st_part *part) {
  const bin_filling *job = context;
  st_tensor indices = st_part_of(job->indices, part), weights;
  if (job->weights) weights = st_part_of(job->weights, part);
  putting self = {
      .span = {0, 1}, .numbering = {st_tensor_size(job->counts), 1, false}, .combine = ST_OP_ADD};
  ST_TRY(st_dense(engine, &indices, indices.dtype, st_tensor_device(job->counts), &self.indices));
  st_operand values = {job->weights ? &weights : NULL, st_integer(1)};
  return finish(&self, scatter(engine, &self, job->counts, &values));
}

/* Fills the dense `counts`, for indices that all have a bin. */
static st_status fill_bins(st_engine *engine, const st_tensor *indices, const st_tensor *weights,
                           const st_tensor *counts) {
  if (st_tensor_size(indices) == 0) return st_clear_counts(engine, counts);
  bool has_put = st_tensor_backend(counts)->put != NULL;
  if (weights && !has_put) return st_sum_weights_by_index(engine, indices, weights, counts);
  ST_TRY(st_clear_counts(engine, counts));
  if (has_put)
    return st_each_part(engine, &indices->shape, st_all_axes(indices->shape.ndim),
                        st_part_bytes(st_tensor_device(counts)) / (int64_t)sizeof(double),
                        add_to_bins, &(bin_filling){indices, weights, counts});
  int64_t bins = st_tensor_size(counts);
  st_binning binning = st_binning_by_ratio(indices->dtype, bins, 1, bins);
  return st_count(engine, &binning, indices, NULL, counts);
}

st_status st_bincount(st_engine *engine, const st_tensor *indices, const st_tensor *weights,
                      int64_t length, const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  const st_tensor *inputs[] = {indices, weights};
  ST_TRY(st_check_pair(engine, indices, weights));
  if (!st_is_integer(indices->dtype))
    return st_refuse(engine, "the values must be integers, got %s", st_dtype_name(indices->dtype));
  if (weights) ST_TRY(st_check_not_complex(engine, weights->dtype));
  if (weights && !st_shape_equal(&weights->shape, &indices->shape))
    return st_refuse(engine, "the weights have shape %s, but the values %s",
                     st_shape_text(&weights->shape).text, st_shape_text(&indices->shape).text);
  ST_TRY(count_bins(engine, indices, &length));
  st_device *device = st_tensor_device(indices);
  if (!st_backend_of(device)->put && length > ST_MAX_BINS)
    return st_refuse(engine, "%s can count into at most %d bins, got %" PRId64,
                     st_device_name(device), ST_MAX_BINS, length);
  if (weights) ST_TRY(st_check_device_dtype(engine, device, ST_FLOAT64));
  st_result_spec spec = {weights ? ST_FLOAT64 : ST_INT64, {1, {length}}, device, out, inputs, 2};
  ST_TRY(st_result_begin(engine, &spec, result));
  return st_result_finish(engine, fill_bins(engine, indices, weights, result), out, result);
}
