/* What the operations that blend pixels share. */
#ifndef ST_OPS_IMAGE_PICTURE_H
#define ST_OPS_IMAGE_PICTURE_H

#include "ops/common/result.h"

/* Gives a picture in `dtype` whose rows are dense, with no copy if it is one already. */
st_status st_dense_rows(st_engine *engine, const st_tensor *picture, st_dtype dtype,
                        st_tensor *result);

/* Rounds `blends` in place if they are floats on their way to a `dtype` that is not. */
st_status st_round_blends(st_engine *engine, const st_tensor *blends, st_dtype dtype);

#endif
