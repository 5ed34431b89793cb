/* Where the windows of a convolution lie. */
#ifndef ST_BACKEND_CONVOLUTION_JOB_H
#define ST_BACKEND_CONVOLUTION_JOB_H

#include "core/base.h"

/* Each pair is for the height and the width. */
typedef struct {
  int64_t stride[2], padding[2], dilation[2];
} st_windowing;

#endif
