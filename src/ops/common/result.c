#include "ops/common/result.h"

#include "core/overlap.h"
#include "ops/copy/copy.h"

st_status st_check_out(st_engine *engine, const st_tensor *out, st_dtype dtype,
                       const st_shape *shape, const st_device *device) {
  ST_TRY(st_tensor_check_writable(engine, out));
  ST_TRY(st_check_device(engine, out, device));
  ST_TRY(st_shape_check_fits(engine, shape, &out->shape));
  return st_check_conversion(engine, dtype, out->dtype);
}

static bool can_work_in_out(const st_result_spec *spec) {
  const st_tensor *out = spec->out;
  if (out->dtype != spec->dtype || !st_shape_equal(&out->shape, &spec->shape)) return false;
  for (int i = 0; i < spec->input_count; i++)
    if (spec->inputs[i] && st_may_overlap(out, spec->inputs[i])) return false;
  return st_tensor_is_contiguous(out);
}

const st_tensor *st_unless_in_place(const st_tensor *source, const st_tensor *out) {
  bool is_in_place = out && out->storage && out->dtype == source->dtype &&
                     st_shape_equal(&out->shape, &source->shape) && st_same_elements(out, source);
  return is_in_place ? NULL : source;
}

st_status st_result_begin(st_engine *engine, const st_result_spec *spec, st_tensor *result) {
  *result = (st_tensor){0};
  if (spec->out) {
    ST_TRY(st_check_out(engine, spec->out, spec->dtype, &spec->shape, spec->device));
    if (can_work_in_out(spec)) {
      st_tensor_share(result, spec->out);
      st_dense_strides(&result->shape, 1, result->strides);
      return ST_OK;
    }
  }
  return st_create(engine, spec->dtype, &spec->shape, spec->device, result);
}

st_status st_result_finish(st_engine *engine, st_status status, const st_tensor *out,
                           st_tensor *result) {
  if (!out) return st_keep_if_ok(status, result);
  if (status == ST_OK && result->storage != out->storage) status = st_assign(engine, out, result);
  st_tensor_release(result);
  return status;
}
