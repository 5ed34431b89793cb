/* The element-wise kernels of the complex dtypes. */
#include "backend/cpu/runtime/kernels.h"

#define DEFINE_KERNEL(name, driver, ...)                                           \
  static void NAME(name##_kernel)(int64_t count, void *out, const void *const *in, \
                                  unsigned uniform) {                              \
    NAME(driver)(NAME(name##_kernel), __VA_ARGS__, count, out, in, uniform);       \
  }

#define TEMPLATE "backend/cpu/math/kernels/complex_kernels.h"
#include "backend/cpu/packet/each_complex.h"

const st_math_table ST_ARCH_NAME(st_complex_math) = {
    {[ST_COMPLEX64] = &kernels_complex64, [ST_COMPLEX128] = &kernels_complex128}};
