/* The plan of a Fourier transform on a device: its passes, and one buffer with all its tables. */
#ifndef ST_OPENCL_FOURIER_PLAN_H
#define ST_OPENCL_FOURIER_PLAN_H

#include "backend/fourier_math.h"
#include "backend/fourier_plan.h"
#include "backend/opencl/runtime/device.h"

/* This is the largest prime that fits in a byte. Up to it, one pass of plain sums is more accurate
   than Bluestein's convolution, and needs no scratch. */
enum { ST_LARGEST_DEVICE_PRIME = 251 };

/* The key's form is the largest radix that a pass should have. A prime one may be larger. The
   places of tables are in complex elements. */
typedef struct {
  st_fourier_plan base;
  int64_t working_length;
  int count;
  struct {
    int radix;
    uint64_t radices; /* the small ones that it is the product of, a byte each */
    int64_t roots;    /* of the order `radix` */
  } passes[ST_MOST_RADICES];

  /* A root of the working length's order is one of the first 2^fine_bits, times one of every
     2^fine_bits. */
  int fine_bits;
  int64_t fine_roots, coarse_roots;
  int64_t chirp, filter; /* -1 unless it takes Bluestein's convolution */
  cl_mem tables;
} st_device_fourier_plan;

st_fourier_planner st_opencl_plan_fourier;

#endif
