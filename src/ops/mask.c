/* Reading by masks. */
#include "ops/copy.h"
#include "ops/indices.h"
#include "ops/select.h"

static st_status compress(st_engine *engine, const st_census *census, const st_tensor *source,
                          st_tensor *result) {
  st_span span = {0, census->mask->shape.ndim};
  st_shape shape;
  ST_TRY(st_replace_axes(engine, &source->shape, span, &(st_shape){1, {census->count}}, &shape));
  ST_TRY(st_create(engine, source->dtype, &shape, NULL, result));
  if (st_tensor_size(result) == 0) return ST_OK;
  st_tensor table;
  ST_TRY(st_as_table(engine, source, span, &table));
  st_status status = st_cpu_compress(engine, census, &table, result);
  st_tensor_release(&table);
  return status;
}

static st_status locate(st_engine *engine, const st_census *census, st_tensor *result) {
  st_shape shape = {2, {census->count, census->mask->shape.ndim}};
  ST_TRY(st_create(engine, ST_INT64, &shape, NULL, result));
  return st_tensor_size(result) == 0 ? ST_OK : st_cpu_locate(engine, census, result);
}

/* What `source` holds where `mask` is not zero, or with no source, where that is. */
static st_status select_true(st_engine *engine, const st_tensor *source, const st_tensor *mask,
                             st_tensor *result) {
  ST_TRY(st_check_on_cpu(engine, (const st_tensor *[]){source, mask}, 2));
  st_tensor flags;
  ST_TRY(st_dense(engine, mask, ST_BOOL, NULL, &flags));
  st_census census;
  st_status status = st_cpu_census(engine, &flags, &census);
  if (status == ST_OK)
    status = source ? compress(engine, &census, source, result) : locate(engine, &census, result);
  if (status == ST_OK)
    st_note_traffic(engine, NULL, st_tensor_bytes(&flags) + st_tensor_bytes(result));
  st_buffer_free(&census.starts);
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
