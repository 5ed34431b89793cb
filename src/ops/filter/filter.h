/* The filters of pictures that a back end computes itself. st.image has checked that the picture is
   real, with two or three axes, and that the window and its weights or footprint agree. */
#ifndef ST_OPS_FILTER_FILTER_H
#define ST_OPS_FILTER_FILTER_H

#include "backend/filter_job.h"
#include "ops/common/result.h"

/* Each names the primitive that does the work. */
typedef enum {
  ST_FILTER_CORRELATE,
  ST_FILTER_FOLD,
  ST_FILTER_INTEGRAL,
  ST_FILTER_MEDIAN,
  ST_FILTER_CANNY,
} st_filter;

/* Runs a job that lacks its result, and whose tensors may have any layout. */
st_status st_filter_picture(st_engine *engine, st_filter filter, const st_filter_job *job,
                            st_dtype dtype, const st_tensor *out, st_tensor *result);

#endif
