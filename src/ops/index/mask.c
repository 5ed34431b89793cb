/* Reading by masks. */
#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/index/select.h"
#include "ops/index/table.h"

/* Makes the contiguous bools that say where `mask` is not zero. A device tests floats by their
   bits, since it may lack fp64 or take subnormals for 0. */
static st_status make_flags(st_engine *engine, const st_tensor *mask, st_tensor *flags) {
  st_device *device = st_tensor_device(mask);
  if (!st_is_float(mask->dtype) || st_is_on_host(mask))
    return st_dense(engine, mask, ST_BOOL, device, flags);
  st_tensor words = *mask;
  words.dtype = st_word_dtype(st_itemsize(mask->dtype));
  st_expression expression;
  st_expression_begin(&expression, engine);
  st_term bits = st_expression_input(&expression, words.dtype);
  st_term without_sign = ST_APPLY(&expression, ST_OP_ADD, bits, bits);
  st_expression_store(&expression, st_expression_cast(&expression, without_sign, ST_BOOL));
  ST_TRY(st_create(engine, ST_BOOL, &mask->shape, device, flags));
  const st_tensor *input = &words, *out = flags;
  st_tensor unused;
  return st_evaluate(engine, &expression, &(st_arguments){.inputs = &input, .outs = &out}, &unused);
}

static st_status locate_true(st_engine *engine, const st_counted_mask *job, st_tensor *result) {
  st_device *device = st_tensor_device(job->mask);
  st_shape shape = {2, {job->count, job->mask->shape.ndim}};
  ST_TRY(st_create(engine, ST_INT64, &shape, device, result));
  if (st_tensor_size(result) == 0) return ST_OK;
  return ST_PRIMITIVE(engine, device, compress, job, NULL, result);
}

/* Lists the places of the true elements, and takes those. */
static st_status take_few(st_engine *engine, const st_counted_mask *job, const st_tensor *source,
                          const st_tensor *result) {
  st_numbering numbering = {st_tensor_size(job->mask), 1, false};
  st_tensor flat = *job->mask, places = {0};
  st_view_reshape(&flat, &(st_shape){1, {numbering.length}});
  st_status status =
      locate_true(engine, &(st_counted_mask){&flat, job->count, job->subtotals}, &places);
  if (status == ST_OK)
    status = st_take_sparse(engine, source, (st_span){0, job->mask->shape.ndim}, &places, numbering,
                            result);
  st_tensor_release(&places);
  return status;
}

static st_status take_true(st_engine *engine, const st_counted_mask *job, const st_tensor *source,
                           st_tensor *result) {
  st_device *device = st_tensor_device(source);
  st_span span = {0, job->mask->shape.ndim};
  st_shape shape, selected = {1, {job->count}};
  ST_TRY(st_replace_axes(engine, &source->shape, span, &selected, &shape));
  ST_TRY(st_create(engine, source->dtype, &shape, device, result));
  if (st_tensor_size(result) == 0) return ST_OK;
  if (st_is_sparse_selection(source, span, job->count))
    return take_few(engine, job, source, result);
  st_tensor table;
  ST_TRY(st_as_table(engine, source, span, &table));
  st_status status = ST_PRIMITIVE(engine, device, compress, job, &table, result);
  st_tensor_release(&table);
  return status;
}

/* Gives what `source` holds where `mask` is not zero. With no source, it gives those places. */
static st_status select_true(st_engine *engine, const st_tensor *source, const st_tensor *mask,
                             st_tensor *result) {
  ST_TRY(source ? st_check_pair(engine, source, mask) : st_tensor_check(engine, mask));
  st_device *device = st_tensor_device(mask);
  st_tensor flags = {0};
  st_counted_mask job = {.mask = &flags};
  st_status status = make_flags(engine, mask, &flags);
  if (status == ST_OK && st_tensor_size(mask) > 0)
    status = ST_PRIMITIVE(engine, device, count_true, &job);
  if (status == ST_OK)
    status = source ? take_true(engine, &job, source, result) : locate_true(engine, &job, result);
  if (status == ST_OK)
    st_note_traffic(engine, device, st_tensor_bytes(&flags) + st_tensor_bytes(result));
  st_tensor_release(&job.subtotals);
  st_tensor_release(&flags);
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
