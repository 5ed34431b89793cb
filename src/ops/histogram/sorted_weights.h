/* Bincounts and weighted histograms on a device. The operands have been checked. */
#ifndef ST_OPS_HISTOGRAM_DEVICE_BINS_H
#define ST_OPS_HISTOGRAM_DEVICE_BINS_H

#include "ops/common/result.h"
#include "ops/histogram/binning.h"

/* Refuses more bins than a device takes, and `weights`, which may be NULL, without fp64. */
st_status st_check_device_bins(st_engine *engine, const st_device *device, int64_t bins,
                               const st_tensor *weights);

/* Fills the dense `counts`, for indices from 1 that all have a bin. `weights` may be NULL. */
st_status st_bincount_on_device(st_engine *engine, const st_tensor *indices,
                                const st_tensor *weights, const st_tensor *counts);

/* Fills the first of the dense `sums`, one for each bin. The binning has thresholds and a bin, and
   the values are not empty. */
st_status st_weighted_histogram_on_device(st_engine *engine, const st_binning *binning,
                                          const st_tensor *values, const st_tensor *weights,
                                          const st_tensor *sums);

#endif
