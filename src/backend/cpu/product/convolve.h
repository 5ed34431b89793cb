/* The kernels that convolve directly, with no copy of the windows. */
#ifndef ST_CPU_PRODUCT_CONVOLVE_H
#define ST_CPU_PRODUCT_CONVOLVE_H

#include "backend/cpu/runtime/arch.h"
#include "core/dtype.h"

/* Describes a tile of the result, and the padded band that it reads. Both have dense rows, windows
   along a row are one element apart, and all steps are in elements. */
typedef struct {
  void *result;
  const void *band, *weights, *bias; /* the bias may be NULL */
  int64_t filters, rows, columns;    /* a row is at least ST_MAX_PACKET_BYTES long */
  int64_t filter_step, result_row_step, band_row_step;
  int64_t window[3], window_steps[3]; /* channels, height and width */
} st_direct_convolution;

typedef struct {
  void (*of[ST_DTYPE_COUNT])(const st_direct_convolution *job); /* for each product dtype */
} st_convolution_kernels;

ST_DECLARE_PER_ARCH(st_convolution_kernels, st_convolutions);

#endif
