/* Distinct values. */
#include "ops/copy/copy.h"
#include "ops/sort/order.h"

static st_status find_distinct(st_engine *engine, const st_unique_job *job) {
  const st_tensor *source = job->source;
  st_device *device = st_tensor_device(source);
  if (st_tensor_size(source) > 0) return ST_PRIMITIVE(engine, device, unique, job);
  st_shape none = {1, {0}};
  ST_TRY(st_create(engine, source->dtype, &none, device, job->values));
  ST_TRY(st_create(engine, ST_INT64, &none, device, job->counts));
  return st_create(engine, ST_INT64, &source->shape, device, job->inverse);
}

st_status st_unique(st_engine *engine, const st_tensor *source, st_tensor *values,
                    st_tensor *inverse, st_tensor *counts) {
  *values = *inverse = *counts = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(st_check_not_complex(engine, source->dtype));
  st_device *device = st_tensor_device(source);
  st_tensor dense, distinct = {0};
  ST_TRY(
      st_dense(engine, source, st_backend_of(device)->sort_dtype(source->dtype), device, &dense));
  st_status status = find_distinct(engine, &(st_unique_job){&dense, &distinct, inverse, counts});
  st_tensor_release(&dense);
  if (status == ST_OK) {
    st_note_traffic(engine, device, st_tensor_bytes(source) + st_tensor_bytes(inverse));
    status = st_dense(engine, &distinct, source->dtype, device, values);
  }
  st_tensor_release(&distinct);
  return st_keep_if_ok(st_keep_if_ok(status, inverse), counts);
}
