/* Convolves with packets that run along the rows of the result, or across its channels. */
#include "backend/cpu/product/convolve.h"

#include "backend/cpu/packet/packet.h"

#define TEMPLATE "backend/cpu/product/kernels/convolve_typed.h"
#include "backend/cpu/packet/each_dtype.h"

const st_convolution_kernels ST_ARCH_NAME(st_convolutions) = {
    .depthwise = {[ST_FLOAT32] = depthwise_float32, [ST_FLOAT64] = depthwise_float64},
    .of = {
        [ST_INT32] = convolve_uint32,
        [ST_UINT32] = convolve_uint32,
        [ST_INT64] = convolve_uint64,
        [ST_UINT64] = convolve_uint64,
        [ST_FLOAT32] = convolve_float32,
        [ST_FLOAT64] = convolve_float64,
    }};
