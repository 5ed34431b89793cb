/* Random tensors. ops/common/result.h has the conventions of all operations. */
#ifndef ST_OPS_CREATE_RANDOM_H
#define ST_OPS_CREATE_RANDOM_H

#include "ops/common/result.h"

typedef struct {
  st_law law;
  st_number parameters[2]; /* low and high, or the mean and the standard deviation */
  st_dtype dtype;
  st_shape shape;
  st_device *device;
  const st_tensor *out;
} st_sampling;

/* Makes a random tensor. On success, `next` moves on to the following draw. */
st_status st_sample(st_engine *engine, st_draw *next, const st_sampling *sampling,
                    st_tensor *result);

#endif
