/* Sums of weights by bin, on a device with fp64. */
#ifndef ST_OPENCL_HISTOGRAM_BIN_SUMS_H
#define ST_OPENCL_HISTOGRAM_BIN_SUMS_H

#include "core/tensor.h"

enum { ST_SUM_FAN_IN = 32 };

/* Stores in sums[i] the total weight of the key first_key + i. `keys` is sorted uint32, and `tree`
   is as kernels/histogram/bin_sums.cl describes. Both start their buffers. */
st_status st_opencl_sum_bins(st_engine *engine, const st_tensor *keys, int64_t first_key,
                             const st_tensor *tree, const st_tensor *sums);

#endif
