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

/* The scale is the reciprocal of a quotient, so that it rounds as OpenCV's does. */
static inline double st_nearest_scale(int64_t old_length, int64_t length) {
  return 1 / ((double)length / (double)old_length);
}

/* Finds the old pixel under the start of a new one, along one axis. */
static inline int64_t st_nearest_of(int64_t old_length, double scale, int64_t place) {
  return st_min((int64_t)((double)place * scale), old_length - 1);
}

#endif
