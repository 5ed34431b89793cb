/* The element-wise kernels of every real dtype. */
#include "backend/cpu/packet/packet.h"
#include "backend/cpu/runtime/kernels.h"

#include <sleef.h>

#define KEEP(...) __VA_ARGS__
#define DROP(...)
#define IF_ALL KEEP
#define IF_NONE DROP

#define DEFINE_KERNEL(constant, name, arity, form, cost)                                     \
  static void NAME(name##_kernel)(int64_t count, void *out, const void *const *in,           \
                                  unsigned uniform) {                                        \
    NAME(drive)                                                                              \
    (NAME(name##_kernel), NAME(name), constant, arity, form, cost, count, out, in, uniform); \
  }

#define DEFINE_OPERATION(constant, name, arity, form, kernels, cost) \
  IF_##kernels(DEFINE_KERNEL(constant, name, arity, ST_FORM_##form, cost))
#define LIST_OPERATION(constant, name, arity, form, kernels, cost) \
  IF_##kernels([constant] = NAME(name##_kernel), )

#define TEMPLATE "backend/cpu/math/kernels/math_kernels.h"
#include "backend/cpu/packet/each_dtype.h"

static const st_math_kernels kernels_float16, kernels_bfloat16;

#define LIST_DTYPE(constant, name, ...) [constant] = &kernels_##name,
const st_math_table ST_ARCH_NAME(st_math) = {{ST_REAL_DTYPES(LIST_DTYPE)}};
