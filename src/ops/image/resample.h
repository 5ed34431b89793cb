/* The modes of resizing whose windows widen as the picture shrinks. */
#ifndef ST_OPS_IMAGE_RESAMPLE_H
#define ST_OPS_IMAGE_RESAMPLE_H

#include "ops/product/network.h"

/* Fills the dense `values`, whose dtype is the st_pixel_dtype of the checked picture's. */
st_status st_resample(st_engine *engine, const st_tensor *picture, st_resize_mode mode,
                      const st_tensor *values);

#endif
