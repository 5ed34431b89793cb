/* The element-wise kernels of the complex dtypes. */
#include "backend/cpu/runtime/kernels.h"

#define DEFINE_KERNEL(name, driver, ...)                                           \
  static void NAME(name##_kernel)(int64_t count, void *out, const void *const *in, \
                                  unsigned uniform) {                              \
    NAME(driver)(NAME(name##_kernel), __VA_ARGS__, count, out, in, uniform);       \
  }

enum { MODULUS_GROUP = 4 };

#define st_fma_complex64 st_fma_float32
#define st_fma_complex128 st_fma_float64
#define st_sqrt_complex64 st_sqrt_float32
#define st_sqrt_complex128 st_sqrt_float64

#define TEMPLATE "backend/cpu/math/kernels/complex_kernels.h"
#include "backend/cpu/packet/each_complex.h"

const st_math_table ST_ARCH_NAME(st_complex_math) = {
    {[ST_COMPLEX64] = &kernels_complex64, [ST_COMPLEX128] = &kernels_complex128}};
