#include "ops/common/result.h"

#include <string.h>

#include "backend/opencl/runtime/opencl.h"
#include "core/overlap.h"
#include "ops/copy/copy.h"

st_status st_device_named(st_engine *engine, const char *name, st_device **device) {
  *device = NULL;
  if (strcmp(name, "cpu") == 0) return ST_OK;
  if (strncmp(name, "opencl", strlen("opencl")) == 0) return st_opencl_find(engine, name, device);
  return st_refuse(engine, "unknown device '%s' (known: cpu, opencl, opencl:N)", name);
}

const char *st_device_name(const st_device *device) {
  return device ? st_opencl_facts(device)->id : "cpu";
}

bool st_device_has_float64(const st_device *device) {
  return !device || st_opencl_facts(device)->fp64;
}

st_status st_check_device(st_engine *engine, const st_tensor *tensor, const st_device *device) {
  if (st_tensor_device(tensor) == device) return ST_OK;
  return st_refuse(engine, "tensors are on different devices, %s and %s; move one with to",
                   st_device_name(device), st_device_name(st_tensor_device(tensor)));
}

st_status st_check_operands(st_engine *engine, const st_tensor *const *operands, int count) {
  ST_TRY(st_tensor_check(engine, operands[0]));
  for (int i = 1; i < count; i++) {
    if (!operands[i]) continue;
    ST_TRY(st_tensor_check(engine, operands[i]));
    ST_TRY(st_check_device(engine, operands[i], st_tensor_device(operands[0])));
  }
  return ST_OK;
}

st_status st_create(st_engine *engine, st_dtype dtype, const st_shape *shape, st_device *device,
                    st_tensor *result) {
  if (!device) return st_tensor_allocate(engine, dtype, shape, result);
  *result = (st_tensor){0};
  ST_TRY(st_shape_check(engine, shape, st_itemsize(dtype)));
  st_tensor_describe(result, dtype, shape);
  return st_opencl_allocate(engine, device, st_tensor_bytes(result), &result->storage);
}

st_status st_create_pitched(st_engine *engine, st_dtype dtype, const st_shape *shape,
                            st_device *device, st_tensor *result) {
  if (shape->ndim < 2) return st_create(engine, dtype, shape, device, result);
  *result = (st_tensor){0};
  ST_TRY(st_shape_check(engine, shape, 2 * st_itemsize(dtype)));
  st_shape padded = *shape;
  int last = shape->ndim - 1;
  padded.lengths[last] = st_round_up(shape->lengths[last], ST_CACHE_LINE / st_itemsize(dtype));
  ST_TRY(st_create(engine, dtype, &padded, device, result));
  result->shape = *shape;
  return ST_OK;
}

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
