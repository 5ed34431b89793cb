/* Sums of weights by bin, for a back end that has sum_sorted. The operands have been checked and
   are not empty, and the device can compute in float64. */
#ifndef ST_OPS_HISTOGRAM_SORTED_WEIGHTS_H
#define ST_OPS_HISTOGRAM_SORTED_WEIGHTS_H

#include "ops/common/result.h"
#include "ops/histogram/binning.h"

/* Fills the dense `sums`, for indices from 1 that all have a bin. */
st_status st_sum_weights_by_index(st_engine *engine, const st_tensor *indices,
                                  const st_tensor *weights, const st_tensor *sums);

/* Fills the first of the dense `sums`, one for each bin. The binning has thresholds and a bin. */
st_status st_sum_weights_by_bin(st_engine *engine, const st_binning *binning,
                                const st_tensor *values, const st_tensor *weights,
                                const st_tensor *sums);

#endif
