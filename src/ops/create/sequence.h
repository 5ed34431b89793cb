/* Evenly spaced values. */
#ifndef ST_OPS_CREATE_SEQUENCE_H
#define ST_OPS_CREATE_SEQUENCE_H

#include "ops/common/result.h"

/* Gives first + k * step, up to and including `last`, also where only rounding takes a step past
   it. `dtype` may be ST_NO_DTYPE. */
st_status st_range(st_engine *engine, st_number first, st_number last, st_number step,
                   st_dtype dtype, st_device *device, st_tensor *result);

/* Gives NumPy's values bit for bit, and finite ones also where last - first overflows. */
st_status st_linspace(st_engine *engine, double first, double last, int64_t count, st_dtype dtype,
                      st_device *device, st_tensor *result);

#endif
