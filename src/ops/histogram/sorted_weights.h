/* Sums of weights by bin, for a back end that has sum_sorted. The operands have been checked and
   are not empty, and the device can compute in float64. */
#ifndef ST_OPS_HISTOGRAM_SORTED_WEIGHTS_H
#define ST_OPS_HISTOGRAM_SORTED_WEIGHTS_H

#include "ops/common/result.h"
#include "ops/histogram/binning.h"

/* Fills the dense `sums`. The indices count from 1, and each of them must have a sum. */
st_status st_sum_weights_by_index(st_engine *engine, const st_tensor *indices,
                                  const st_tensor *weights, const st_tensor *sums);

/* Fills the start of the dense `sums`, with one for each bin. The binning has thresholds, and at
   least one bin. */
st_status st_sum_weights_by_bin(st_engine *engine, const st_binning *binning,
                                const st_tensor *values, const st_tensor *weights,
                                const st_tensor *sums);

#endif
