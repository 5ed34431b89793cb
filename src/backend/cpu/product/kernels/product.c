/* The plain kernels of matrix products. They serve integers, and float matrices that are too small
   to pay for a call of the BLAS, or that it cannot read. */
#include "backend/cpu/product/product.h"

#include "backend/cpu/packet/packet.h"

#define ELEMENT uint32_t
#define NAME(name) name##_uint32
#include "backend/cpu/product/kernels/product_typed.h"

#define ELEMENT uint64_t
#define NAME(name) name##_uint64
#include "backend/cpu/product/kernels/product_typed.h"

#define ELEMENT float
#define NAME(name) name##_float32
#include "backend/cpu/product/kernels/product_typed.h"

#define ELEMENT double
#define NAME(name) name##_float64
#include "backend/cpu/product/kernels/product_typed.h"

const st_product_kernels ST_ARCH_NAME(st_products) = {{
    [ST_INT32] = multiply_uint32,
    [ST_UINT32] = multiply_uint32,
    [ST_INT64] = multiply_uint64,
    [ST_UINT64] = multiply_uint64,
    [ST_FLOAT32] = multiply_float32,
    [ST_FLOAT64] = multiply_float64,
}};
