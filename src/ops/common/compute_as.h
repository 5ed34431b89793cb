/* Results that are worked out in another dtype than their own. */
#ifndef ST_OPS_COMMON_COMPUTE_AS_H
#define ST_OPS_COMMON_COMPUTE_AS_H

#include "ops/common/result.h"

/* Fills a dense tensor that overlaps no input. */
typedef st_status (*st_filler)(st_engine *engine, void *context, const st_tensor *values);

/* Makes the spec, from values in the dtype `working` that convert as astype does. Nothing empty
   is given to `fill`. */
st_status st_compute_as(st_engine *engine, const st_result_spec *spec, st_dtype working,
                        st_filler fill, void *context, st_tensor *result);

#endif
