/* The job that resizes an image. */
#ifndef ST_BACKEND_IMAGE_JOB_H
#define ST_BACKEND_IMAGE_JOB_H

#include <math.h>

#include "core/tensor.h"

/* Both tensors are height x width [x channels], and have one dtype. */
typedef struct {
  const st_tensor *image;  /* not a chained view */
  const st_tensor *result; /* dense */
  /* This is the original height and width. Along an axis where `image` has another length, it holds
     only the two neighbours of each of the result's pixels, in order. */
  const int64_t *old_size;
  bool is_centred; /* whether the nearest pixel is the one under the centre, not under the corner */
} st_resize_job;

/* Holds the two old pixels that a new one is blended from, and the weight of the second. */
typedef struct {
  int64_t first, second;
  double weight;
} st_neighbours;

/* Finds the neighbours of a new pixel along one axis, with the pixels' centres aligned. If it falls
   exactly on an old centre, it takes half of that pixel twice, since a weight of 0 would turn an
   infinity into NaN. `scale` is the old length over the new one. */
static inline st_neighbours st_neighbours_of(int64_t old_length, double scale, int64_t place) {
  double centre = ((double)place + 0.5) * scale - 0.5;
  if (centre < 0) centre = 0;
  int64_t first = st_min((int64_t)centre, old_length - 1);
  double weight = centre - (double)first;
  if (weight == 0 || first == old_length - 1) return (st_neighbours){first, first, 0.5};
  return (st_neighbours){first, first + 1, weight};
}

/* Along one axis, new pixel i takes the old one under (i + shift) * scale. */
typedef struct {
  int64_t last; /* old pixel */
  double shift, scale;
} st_nearest_axis;

/* For corners, the scale is the reciprocal of a quotient, so that it rounds as OpenCV's does. For
   centres it is a little too large, so that one on a boundary always takes the later pixel. */
static inline st_nearest_axis st_nearest_along(int64_t old_length, int64_t length,
                                               bool is_centred) {
  const double before = (double)old_length, after = (double)length;
  if (is_centred) return (st_nearest_axis){old_length - 1, 0.5, before / after * (1 + 0x1p-50)};
  return (st_nearest_axis){old_length - 1, 0, 1 / (after / before)};
}

static inline int64_t st_nearest_of(st_nearest_axis axis, int64_t place) {
  return st_min((int64_t)(((double)place + axis.shift) * axis.scale), axis.last);
}

#endif
