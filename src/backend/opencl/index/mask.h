/* Masks on a device. Results start their buffers, and nothing is empty. */
#ifndef ST_OPENCL_INDEX_MASK_H
#define ST_OPENCL_INDEX_MASK_H

#include "core/tensor.h"

/* Makes `ends` own an int64 vector that says, for each tile of the contiguous mask, how many
   elements are true up to its end. Release it also after a failure. */
st_status st_opencl_count_true(st_engine *engine, const st_tensor *mask, st_tensor *ends);

/* Copies the elements of the strided vector `source` where the mask is true. With no source, it
   stores their places in row-major order, as int64 from 1. */
st_status st_opencl_compact(st_engine *engine, const st_tensor *mask, const st_tensor *ends,
                            const st_tensor *source, const st_tensor *result);

/* Stores a row of indices into `shape` for each of those places. */
st_status st_opencl_unravel(st_engine *engine, const st_tensor *places, const st_shape *shape,
                            const st_tensor *result);

#endif
