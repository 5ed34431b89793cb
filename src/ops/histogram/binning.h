/* Turns the bins that a script describes into what a back end can apply exactly. */
#ifndef ST_OPS_HISTOGRAM_BINNING_H
#define ST_OPS_HISTOGRAM_BINNING_H

#include "backend/backend.h"

/* Gives the binning (v - offset) * bins // range, for values of an integer dtype. `offset` fits
   int32, and `range` is 1 to UINT32_MAX. */
st_binning st_binning_by_ratio(st_dtype dtype, int64_t bins, int64_t offset, int64_t range);

/* Gives the bins between dense CPU `edges` of any dtype, which neither decrease nor hold a NaN, for
   `values` on their device. The caller frees `room`, which holds the thresholds, also on
   failure. */
st_status st_binning_by_edges(st_engine *engine, const st_tensor *values, const st_tensor *edges,
                              st_buffer *room, st_binning *binning);

/* Rounds an element of `dtype` to float64, upward or downward. */
double st_round_to_real(st_number number, st_dtype dtype, bool upward);

#endif
