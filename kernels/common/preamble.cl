/* Every program starts with this file. */

#pragma OPENCL FP_CONTRACT OFF
#if HAS_FP64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* Arrays and structs stay in registers only if the functions that take them are inlined, and Mesa's
   llvmpipe can crash in a real call of one. */
#define inline inline __attribute__((always_inline))

/* These number a work-group and a work-item within the whole grid. A launch may run only a slice of
   the grid, which starts at `first_group`. */
#define GROUP_NUMBER (first_group + (long)get_group_id(0))
#define ITEM_NUMBER (first_group * (long)get_local_size(0) + (long)get_global_id(0))

/* Loops a constant number of times. Every driver unrolls the loop. */
#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

/* UNROLLED goes before a loop over an array in a kernel's argument. Unless every index is a
   constant, a GPU copies the whole argument to slow memory for each work-item. */
#if ROLLED
#define UNROLLED _Pragma("nounroll")
#elif GPU_SHAPE
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED
#endif

/* Loops over the first `count` axes of such an array, which has room for `most`. */
#define EACH_AXIS(axis, count, most) \
  UNROLLED for (int axis = 0; axis < (GPU_SHAPE ? (most) : (count)); axis++) if (axis < (count))

/* Returns number / divisor by multiplying, given the divisor's st_reciprocal. Both must be below
   2^31. */
static inline int divide_by(int number, long reciprocal) {
  return (mul_hi((uint)number, (uint)reciprocal) + (uint)number) >> (uint)(reciprocal >> 32);
}
