/* The kernels of Fourier transforms, for both complex dtypes. */
#include "backend/cpu/fourier/kernels.h"

/* This is an element of a bundle. */
#define SPLIT NAME(split)

#define UNROLLED _Pragma("GCC unroll 16")

#define FUSED_complex64 st_fma_float32
#define FUSED_complex128 st_fma_float64

#define TEMPLATE "backend/cpu/fourier/kernels/fourier_typed.h"
#include "backend/cpu/packet/each_complex.h"

const st_fourier_kernel_table ST_ARCH_NAME(st_fourier) = {&kernels_complex64, &kernels_complex128};
