/* Products, convolutions and resizing on a device. */
#ifndef ST_OPENCL_PRODUCT_NETWORK_H
#define ST_OPENCL_PRODUCT_NETWORK_H

#include "backend/product_job.h"
#include "core/tensor.h"

/* Multiplies the matrices in the last two axes, in a dtype of 4 or 8 bytes. The other axes are
   alike in all three, and `c` is dense. Each matrix has dense rows or columns, and no negative
   step. */
st_status st_opencl_matmul(st_engine *engine, const st_tensor *c, const st_tensor *a,
                           const st_tensor *b);

/* All tensors are dense and have one such dtype. `bias` may be NULL, and the others have 4 axes.
   CLBlast's convolution has no bias, so `lacks_bias` says whether the caller must still add it. */
st_status st_opencl_convolve(st_engine *engine, const st_tensor *images, const st_tensor *weights,
                             const st_tensor *bias, const st_windowing *windowing,
                             const st_tensor *result, bool *lacks_bias);

/* Both are height x width [x channels], and of one dtype, which to be blended is uint8, uint16 or
   of 4 bytes or more. `image` is not mapped, and `result` is dense. */
st_status st_opencl_resize(st_engine *engine, const st_tensor *image, bool blends,
                           const st_tensor *result);

#endif
