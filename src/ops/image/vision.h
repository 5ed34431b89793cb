/* Warps, colours, local equalisation, and measuring objects. ops/common/result.h has the
   conventions. The callers have checked that pictures are real, and have the right rank. */
#ifndef ST_OPS_IMAGE_VISION_H
#define ST_OPS_IMAGE_VISION_H

#include "backend/colour_job.h"
#include "backend/resample_job.h"
#include "ops/common/result.h"

typedef struct {
  st_sample_mode mode;
  st_pad_mode border;
  st_number value;
  const st_tensor *out; /* may be NULL */
} st_sample_settings;

/* The rows and columns broadcast to the result's shape, which the channels follow. */
st_status st_sample_picture(st_engine *engine, const st_tensor *picture, const st_tensor *rows,
                            const st_tensor *columns, const st_sample_settings *settings,
                            st_tensor *result);

/* `matrix` has 3 x 3 entries, and `size` is the result's height and width. */
st_status st_warp(st_engine *engine, const st_tensor *picture, const double *matrix,
                  const int64_t *size, const st_sample_settings *settings, st_tensor *result);

/* The picture has a dtype and channels that st_colour_job allows. */
st_status st_convert_colours(st_engine *engine, const st_tensor *picture, st_conversion conversion,
                             const st_tensor *out, st_tensor *result);

/* There are `tiles` down and across, each 1 or more. A `clip` of 0 sets no limit. */
st_status st_clahe(st_engine *engine, const st_tensor *picture, const int64_t *tiles, double clip,
                   const st_tensor *out, st_tensor *result);

/* Gives the last bin of Otsu's dark class, from 0, for a dense vector of int64 counts on the CPU.
   It has the value of the formula in lua/striate/library/deferred/image/objects.lua. */
int64_t st_best_split(const st_tensor *counts);

st_status st_label(st_engine *engine, const st_tensor *mask, bool joins_corners, st_tensor *labels,
                   int64_t *count);

/* Gives the areas, the centroids and the boxes of the integer labels from 1 to `count`. */
st_status st_regions(st_engine *engine, const st_tensor *labels, int64_t count,
                     st_tensor *const *results);

/* `dtype` is a float's. */
st_status st_distance(st_engine *engine, const st_tensor *mask, st_dtype dtype,
                      const st_tensor *out, st_tensor *result);

#endif
