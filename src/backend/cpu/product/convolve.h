/* The kernels that convolve directly, with no copy of the windows. */
#ifndef ST_CPU_PRODUCT_CONVOLVE_H
#define ST_CPU_PRODUCT_CONVOLVE_H

#include "backend/cpu/runtime/arch.h"
#include "backend/product_job.h"

/* Describes a tile of the result, and the padded band that it reads. Both have dense rows, windows
   along a row are one element apart, and all steps are in elements. */
typedef struct {
  void *result;
  const void *band, *weights, *bias; /* the bias may be NULL */
  int64_t filters, rows, columns;    /* a row is at least ST_MAX_PACKET_BYTES long */
  int64_t filter_step, result_row_step, band_row_step;
  int64_t window[3], window_steps[3]; /* channels, height and width */
} st_direct_convolution;

/* The depthwise kernel makes this many pixels at a time, and so may write that many too many. */
enum { ST_DEPTHWISE_PIXELS = 8 };

/* Describes a depthwise convolution of pixels, each of which holds ST_MAX_PACKET_BYTES of channels.
   The sums and the weights are dense, and the bias is one pixel. Steps are in bytes of the band. */
typedef struct {
  char *sums;
  const char *band, *weights, *bias;
  int64_t rows, columns, steps[2];
  int64_t window[2], window_steps[2];
} st_depthwise_convolution;

typedef struct {
  void (*depthwise[ST_DTYPE_COUNT])(const st_depthwise_convolution *job); /* for floats */
  void (*of[ST_DTYPE_COUNT])(const st_direct_convolution *job); /* for each product dtype */
} st_convolution_kernels;

ST_DECLARE_PER_ARCH(st_convolution_kernels, st_convolutions);

/* The first says whether the second can run a job, and fill most of its packets. */
bool st_depthwise_suits(const st_convolution_job *job);
st_status st_convolve_depthwise(st_engine *engine, const st_convolution_job *job);

#endif
