/* Reading by indices. */
#include "ops/copy/copy.h"
#include "ops/index/select.h"
#include "ops/index/table.h"

typedef struct {
  const st_tensor *source, *out;
  st_span span;
  int named_axis; /* in messages, from 0 */
  st_numbering numbering;
  const st_index_lines *lines;
  const st_tensor *indices; /* contiguous */
} taking;

/* A back end may find bad indices on its way, which is too late only for the caller's `out`. */
static st_status gather(st_engine *engine, const taking *self, const st_tensor *result) {
  st_device *device = st_tensor_device(result);
  bool is_empty = st_tensor_size(result) == 0 || self->numbering.length == 0, is_bad = false;
  st_span span = self->span;
  bool is_sparse = !is_empty && !self->lines &&
                   st_is_sparse_selection(self->source, span, st_tensor_size(self->indices));
  if ((is_empty || is_sparse || self->out || !st_backend_of(device)->take_checks_indices) &&
      !st_all_name_places(self->indices->dtype, self->numbering))
    ST_TRY(st_check_indices(engine, self->indices, self->numbering, self->named_axis));
  if (is_empty) return ST_OK;
  if (is_sparse)
    return st_take_sparse(engine, self->source, span, self->indices, self->numbering, result);
  st_tensor table;
  if (self->lines)
    st_as_table_of_lines(self->source, &table);
  else
    ST_TRY(st_as_table(engine, self->source, span, &table));
  st_note_traffic(engine, device, 2 * st_tensor_bytes(result) + st_tensor_bytes(self->indices));
  st_take_job job = {&table, self->indices, self->numbering, result, self->lines};
  st_status status = ST_PRIMITIVE(engine, device, take, &job, &is_bad);
  st_tensor_release(&table);
  if (status != ST_OK || !is_bad) return status;
  ST_TRY(st_check_indices(engine, self->indices, self->numbering, self->named_axis));
  return st_refuse(engine, "the indices changed while they were read");
}

static st_status take(st_engine *engine, taking *self, const st_tensor *indices,
                      st_tensor *result) {
  const st_tensor *source = self->source, *inputs[] = {source, indices};
  ST_TRY(st_check_pair(engine, source, indices));
  st_result_spec spec = {source->dtype, {0}, st_tensor_device(source), self->out, inputs, 2};
  ST_TRY(st_replace_axes(engine, &source->shape, self->span, &indices->shape, &spec.shape));
  ST_TRY(st_result_begin(engine, &spec, result));
  st_tensor dense;
  self->indices = &dense;
  st_status status = st_dense(engine, indices, indices->dtype, spec.device, &dense);
  if (status == ST_OK) {
    status = gather(engine, self, result);
    st_tensor_release(&dense);
  }
  self->indices = NULL;
  return st_result_finish(engine, status, self->out, result);
}

st_status st_take(st_engine *engine, const st_tensor *source, const st_tensor *indices, int axis,
                  const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  taking self = {.source = source, .out = out, .span = {axis, 1}, .named_axis = axis};
  ST_TRY(st_number_indices(engine, indices, source->shape.lengths[axis], &self.numbering));
  return take(engine, &self, indices, result);
}

/* Takes what a flat key names, and releases its indices. */
static st_status take_flat(st_engine *engine, st_flat_key *flat, const st_tensor *out,
                           st_tensor *result) {
  taking self = {.source = &flat->view,
                 .out = out,
                 .span = flat->span,
                 .named_axis = flat->named_axis,
                 .numbering = flat->numbering,
                 .lines = flat->has_lines ? &flat->lines : NULL};
  st_status status = take(engine, &self, &flat->indices, result);
  st_tensor_release(&flat->indices);
  return status;
}

st_status st_take_at(st_engine *engine, const st_tensor *source, const st_index_key *key,
                     st_tensor *result) {
  *result = (st_tensor){0};
  st_flat_key flat;
  ST_TRY(st_flatten_key(engine, source, key, &flat));
  return take_flat(engine, &flat, NULL, result);
}

st_status st_take_along(st_engine *engine, const st_tensor *source, const st_tensor *indices,
                        int axis, const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  st_flat_key flat;
  ST_TRY(st_key_along(engine, source, indices, axis, &flat));
  return take_flat(engine, &flat, out, result);
}

st_status st_lookup(st_engine *engine, const st_tensor *table, const st_tensor *values,
                    const st_tensor *out, st_tensor *result) {
  *result = (st_tensor){0};
  if (table->shape.ndim == 0) return st_refuse(engine, "the table must have an axis, got shape {}");
  if (!st_is_unsigned(values->dtype))
    return st_refuse(engine, "the values must be unsigned, got %s; use astype, or take",
                     st_dtype_name(values->dtype));
  taking self = {.source = table,
                 .out = out,
                 .span = {0, 1},
                 .numbering = {.length = table->shape.lengths[0]}};
  return take(engine, &self, values, result);
}
