/* Running totals. */
#ifndef ST_OPS_REDUCE_SCAN_H
#define ST_OPS_REDUCE_SCAN_H

#include "expr/operation.h"
#include "ops/common/result.h"

/* Gives the running totals by ST_OP_ADD, ST_OP_MUL, ST_OP_MINIMUM or ST_OP_MAXIMUM along `axis`.
 * `dtype` may be ST_NO_DTYPE. */
st_status st_scan(st_engine *engine, st_operation fold, const st_tensor *source, int axis,
                  st_dtype dtype, const st_tensor *out, st_tensor *result);

#endif
