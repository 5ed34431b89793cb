/* Results that are computed in another dtype than their own. */
#ifndef ST_OPS_COMMON_COMPUTE_AS_H
#define ST_OPS_COMMON_COMPUTE_AS_H

#include "ops/common/result.h"

/* Fills a dense tensor that overlaps no input. */
typedef st_status (*st_filler)(st_engine *engine, void *context, const st_tensor *values);

/* Makes the result that `spec` describes. `fill` computes it in the dtype `working`, from which it
   is converted as astype does. `fill` is not called for an empty result. */
st_status st_compute_as(st_engine *engine, const st_result_spec *spec, st_dtype working,
                        st_filler fill, void *context, st_tensor *result);

#endif
