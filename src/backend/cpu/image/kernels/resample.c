/* Weighted sums of lines. */
#include "backend/cpu/image/vision.h"

/* This many packets are summed at once, so that no addition waits for the one before. */
enum { WAYS = 4 };

#define TEMPLATE "backend/cpu/image/kernels/resample_typed.h"
#include "backend/cpu/image/kernels/each_pixel.h"

const st_resample_kernels ST_ARCH_NAME(st_resamples) = {BY_PIXEL_DTYPE(weigh)};
