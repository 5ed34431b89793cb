/* The variance and the standard deviation. */
#ifndef ST_OPS_REDUCE_VARIANCE_H
#define ST_OPS_REDUCE_VARIANCE_H

#include "ops/reduce/reduce.h"

/* Gives the variance in the float `dtype`, or its root if `takes_root` is set. */
st_status st_variance(st_engine *engine, const st_tensor *source, st_dtype dtype, bool takes_root,
                      const st_reduce_settings *settings, st_tensor *result);

/* Does the same for complex elements, whose variance is real: the sum of those of the two parts. */
st_status st_complex_variance(st_engine *engine, const st_tensor *source, st_dtype dtype,
                              bool takes_root, const st_reduce_settings *settings,
                              st_tensor *result);

#endif
