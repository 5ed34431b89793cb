#include "ops/common/device.h"

#include "backend/dry_run.h"

const char *st_device_name(const st_device *device) {
  return device ? st_facts_of(device)->id : st_host_backend.name;
}

bool st_device_has_float64(const st_device *device) {
  return !device || st_facts_of(device)->fp64;
}

bool st_has_values(const st_tensor *tensor) {
  return st_tensor_device(tensor) != st_dry_device();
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
  int64_t bytes;
  ST_TRY(st_tensor_lay_out(engine, result, dtype, shape, &bytes));
  return st_backend_of(device)->allocate(engine, device, bytes, &result->storage);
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
