/* The job that converts colours. It gives the values of the formulas in
   lua/striate/library/deferred/image/colours.lua, which serve wherever it does not. */
#ifndef ST_BACKEND_COLOUR_JOB_H
#define ST_BACKEND_COLOUR_JOB_H

#include "backend/backend.h"

typedef enum {
  ST_RGB_TO_GREY,
  ST_RGB_TO_YCBCR,
  ST_YCBCR_TO_RGB,
  ST_RGB_TO_HSV,
  ST_HSV_TO_RGB,
  ST_GREY_TO_RGB,
} st_conversion;

/* Both tensors are dense, and both are uint8, both float32, or for ST_RGB_TO_GREY both uint16. The
   picture has three channels, or a fourth that is ignored. For ST_GREY_TO_RGB it has none, and the
   dtype is any real one. */
struct st_colour_job {
  const st_tensor *picture, *result;
  st_conversion conversion;
};

#endif
