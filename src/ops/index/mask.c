/* Reading by masks. */
#include "backend/opencl/index/mask.h"
#include "backend/opencl/index/take.h"
#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/index/indices.h"
#include "ops/index/select.h"

/* The tensors and the job are owned. Only a device has `ends` and `places`. */
typedef struct {
  st_device *device;
  st_tensor flags, table, ends, places;
  st_counted_mask job;
} selection;

/* A device tests the bits of floats, since it may lack fp64 or take subnormals for 0. */
static st_status make_flags(st_engine *engine, const st_tensor *mask, selection *self) {
  if (!self->device || !st_is_float(mask->dtype))
    return st_dense(engine, mask, ST_BOOL, self->device, &self->flags);
  st_tensor words = *mask;
  words.dtype = st_word_dtype(st_itemsize(mask->dtype));
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term bits = st_expression_input(&expression, words.dtype);
  st_term without_sign = ST_APPLY(&expression, ST_OP_ADD, bits, bits);
  st_expression_store(&expression, st_expression_cast(&expression, without_sign, ST_BOOL));
  ST_TRY(st_create(engine, ST_BOOL, &mask->shape, self->device, &self->flags));
  const st_tensor *input = &words, *out = &self->flags;
  st_tensor unused;
  return st_evaluate(engine, &expression, &(st_arguments){.inputs = &input, .outs = &out}, &unused);
}

static st_status count_true(st_engine *engine, selection *self) {
  if (!self->device) return st_cpu_histogram(engine, &self->flags, &self->job);
  if (st_tensor_size(&self->flags) == 0) return ST_OK;
  ST_TRY(st_opencl_count_true(engine, &self->flags, &self->ends));
  st_number count;
  ST_TRY(st_read_element(engine, &self->ends, st_tensor_size(&self->ends) - 1, &count));
  self->job.count = count.integer;
  return ST_OK;
}

static st_status list_places(st_engine *engine, selection *self) {
  st_shape shape = {1, {self->job.count}};
  ST_TRY(st_create(engine, ST_INT64, &shape, self->device, &self->places));
  return st_opencl_compact(engine, &self->flags, &self->ends, NULL, &self->places);
}

/* Single elements are copied as they are found. Rows are shared out evenly by a take. */
static st_status compress_on_device(st_engine *engine, selection *self, const st_tensor *result) {
  if (self->table.shape.lengths[2] == 1) {
    st_tensor column = self->table;
    st_view_select(&column, 0, 0);
    st_view_select(&column, 1, 0);
    return st_opencl_compact(engine, &self->flags, &self->ends, &column, result);
  }
  ST_TRY(list_places(engine, self));
  st_numbering numbering = {st_tensor_size(&self->flags), 1, false};
  return st_opencl_take(engine, &self->table, &self->places, numbering, result);
}

static st_status compress(st_engine *engine, selection *self, const st_tensor *source,
                          st_tensor *result) {
  st_span span = {0, self->flags.shape.ndim};
  st_shape shape, selected = {1, {self->job.count}};
  ST_TRY(st_replace_axes(engine, &source->shape, span, &selected, &shape));
  ST_TRY(st_create(engine, source->dtype, &shape, self->device, result));
  if (st_tensor_size(result) == 0) return ST_OK;
  ST_TRY(st_as_table(engine, source, span, &self->table));
  return self->device ? compress_on_device(engine, self, result)
                      : st_cpu_compress(engine, &self->job, &self->table, result);
}

static st_status locate(st_engine *engine, selection *self, st_tensor *result) {
  const st_shape *axes = &self->flags.shape;
  st_shape shape = {2, {self->job.count, axes->ndim}};
  ST_TRY(st_create(engine, ST_INT64, &shape, self->device, result));
  if (st_tensor_size(result) == 0) return ST_OK;
  if (!self->device) return st_cpu_locate(engine, &self->job, result);
  if (axes->ndim == 1) return st_opencl_compact(engine, &self->flags, &self->ends, NULL, result);
  ST_TRY(list_places(engine, self));
  return st_opencl_unravel(engine, &self->places, axes, result);
}

/* What `source` holds where `mask` is not zero, or with no source, where that is. */
static st_status select_true(st_engine *engine, const st_tensor *source, const st_tensor *mask,
                             st_tensor *result) {
  ST_TRY(source ? st_check_pair(engine, source, mask) : st_tensor_check(engine, mask));
  selection self = {.device = st_tensor_device(mask)};
  st_status status = make_flags(engine, mask, &self);
  if (status == ST_OK) status = count_true(engine, &self);
  if (status == ST_OK)
    status = source ? compress(engine, &self, source, result) : locate(engine, &self, result);
  if (status == ST_OK)
    st_note_traffic(engine, self.device, st_tensor_bytes(&self.flags) + st_tensor_bytes(result));
  st_buffer_free(&self.job.starts);
  st_tensor_release(&self.flags);
  st_tensor_release(&self.table);
  st_tensor_release(&self.ends);
  st_tensor_release(&self.places);
  return st_keep_if_ok(status, result);
}

st_status st_take_masked(st_engine *engine, const st_tensor *source, const st_tensor *mask,
                         st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_check_mask(engine, source, mask));
  return select_true(engine, source, mask, result);
}

st_status st_nonzero(st_engine *engine, const st_tensor *source, st_tensor *result) {
  *result = (st_tensor){0};
  return select_true(engine, NULL, source, result);
}
