#include "ops/common/compute_as.h"

#include "ops/copy/copy.h"

static st_status fill_through(st_engine *engine, st_dtype working, st_filler fill, void *context,
                              const st_tensor *result) {
  if (st_tensor_size(result) == 0) return ST_OK;
  if (working == result->dtype) return fill(engine, context, result);
  st_tensor values, unused;
  ST_TRY(st_create(engine, working, &result->shape, st_tensor_device(result), &values));
  st_status status = fill(engine, context, &values);
  if (status == ST_OK) status = st_astype(engine, &values, result->dtype, result, &unused);
  st_tensor_release(&values);
  return status;
}

st_status st_compute_as(st_engine *engine, const st_result_spec *spec, st_dtype working,
                        st_filler fill, void *context, st_tensor *result) {
  ST_TRY(st_result_begin(engine, spec, result));
  st_status status = fill_through(engine, working, fill, context, result);
  return st_result_finish(engine, status, spec->out, result);
}
