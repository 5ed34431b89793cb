#include "ops/image/picture.h"

#include "ops/copy/copy.h"
#include "ops/math/math.h"

st_status st_dense_rows(st_engine *engine, const st_tensor *picture, st_dtype dtype,
                        st_tensor *result) {
  st_tensor row = *picture;
  row.shape.lengths[0] = 1;
  if (picture->dtype != dtype || !st_tensor_is_contiguous(&row))
    return st_dense(engine, picture, dtype, st_tensor_device(picture), result);
  st_tensor_share(result, picture);
  return ST_OK;
}

st_status st_round_blends(st_engine *engine, const st_tensor *blends, st_dtype dtype) {
  if (st_is_float(dtype) || !st_is_float(blends->dtype)) return ST_OK;
  const st_math_settings in_place = {.dtype = ST_NO_DTYPE, .out = blends};
  const st_operand operands[] = {{.tensor = blends}, {.number = st_integer(0)}};
  st_tensor unused;
  /* A blend can undershoot, and any number but 0 would be true. */
  if (dtype == ST_BOOL) ST_TRY(st_apply(engine, ST_OP_MAXIMUM, operands, &in_place, &unused));
  return st_apply(engine, ST_OP_ROUND, operands, &in_place, &unused);
}
