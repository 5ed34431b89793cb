/* The host's side of kernels/quotient.cl. */
#ifndef ST_OPENCL_QUOTIENT_H
#define ST_OPENCL_QUOTIENT_H

#include "opencl/launch.h"

extern const char st_kernel_text_quotient[];

typedef struct {
  cl_long length, reciprocal;
} st_divisor;

static inline st_divisor st_divisor_of(int64_t length) {
  return (st_divisor){length, st_reciprocal(length)};
}

/* Whether positions up to `largest` fit an int, with room for a work-group to run past the end. */
static inline bool st_fits_int(int64_t largest) {
  return largest < INT32_MAX - (1 << 24);
}

/* The INDEX of a kernel whose positions go up to `largest`. */
static inline const char *st_index_type(int64_t largest) {
  return st_fits_int(largest) ? "int" : "long";
}

#endif
