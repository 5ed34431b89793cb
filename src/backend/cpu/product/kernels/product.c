/* The plain kernels of matrix products. They serve integers, and float matrices that are too small
   or narrow to pay for a call of the BLAS, or that it cannot read. */
#include "backend/cpu/product/product.h"

#include "backend/cpu/packet/packet.h"
#include "core/complex.h"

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

#define DEFINE_COMPLEX_PRODUCT(name)                                                             \
  static void multiply_##name(const st_multiplication *job) {                                    \
    const st_##name *a = (const st_##name *)job->a.data, *b = (const st_##name *)job->b.data;    \
    for (int64_t row = 0; row < job->rows; row++)                                                \
      for (int64_t column = 0; column < job->columns; column++) {                                \
        const int64_t place = row * job->c.row_step + column;                                    \
        st_##name total = job->accumulates ? ((st_##name *)job->c.data)[place] : (st_##name){0}; \
        for (int64_t k = 0; k < job->depth; k++)                                                 \
          total = st_add_##name(                                                                 \
              total, st_mul_##name(a[row * job->a.row_step + k * job->a.column_step],            \
                                   b[k * job->b.row_step + column * job->b.column_step]));       \
        ((st_##name *)job->c.data)[place] = total;                                               \
      }                                                                                          \
  }
DEFINE_COMPLEX_PRODUCT(complex64)
DEFINE_COMPLEX_PRODUCT(complex128)

const st_product_kernels ST_ARCH_NAME(st_products) = {{
    [ST_INT32] = multiply_uint32,
    [ST_UINT32] = multiply_uint32,
    [ST_INT64] = multiply_uint64,
    [ST_UINT64] = multiply_uint64,
    [ST_FLOAT32] = multiply_float32,
    [ST_FLOAT64] = multiply_float64,
    [ST_COMPLEX64] = multiply_complex64,
    [ST_COMPLEX128] = multiply_complex128,
}};
