/* Results that are worked out in another dtype than their own. */
#ifndef ST_OPS_COMMON_COMPUTE_AS_H
#define ST_OPS_COMMON_COMPUTE_AS_H

#include "ops/common/result.h"

/* Fills a dense tensor that overlaps no input. */
typedef st_status (*st_filler)(st_engine *engine, void *context, const st_tensor *values);

/* Makes the product, from values in the dtype `working` that convert as astype does. Nothing empty
   is given to `fill`. */
st_status st_work_out(st_engine *engine, const st_product *product, st_dtype working,
                      st_filler fill, void *context, st_tensor *result);

#endif
