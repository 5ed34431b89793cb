/* The job that resizes an image. */
#ifndef ST_BACKEND_IMAGE_JOB_H
#define ST_BACKEND_IMAGE_JOB_H

#include "core/tensor.h"

/* Both tensors are height x width [x channels], and have one dtype. */
typedef struct {
  const st_tensor *image;  /* not a chained view */
  const st_tensor *result; /* dense */
} st_resize_job;

#endif
