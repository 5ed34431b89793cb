/* The jobs that make each pixel from a window of old ones. A picture is height x width
   [x channels], is not a chained view, and has dense rows. Results are dense. */
#ifndef ST_BACKEND_RESAMPLE_JOB_H
#define ST_BACKEND_RESAMPLE_JOB_H

#include "backend/backend.h"

/* Gives the dtype in which a picture of `dtype` is handed to these jobs. */
static inline st_dtype st_pixel_dtype(st_dtype dtype) {
  if (dtype == ST_UINT8 || dtype == ST_UINT16 || dtype == ST_FLOAT32) return dtype;
  return st_itemsize(dtype) < 4 ? ST_FLOAT32 : ST_FLOAT64;
}

/* Gives the dtype in which such pixels are weighed. */
static inline st_dtype st_weight_dtype(st_dtype pixels) {
  return pixels == ST_FLOAT64 ? ST_FLOAT64 : ST_FLOAT32;
}

static inline int64_t st_channels_of(const st_tensor *picture) {
  return picture->shape.ndim > 2 ? picture->shape.lengths[2] : 1;
}

/* Names the old pixels that make one new pixel along an axis. `heaviest` counts from `first`. */
typedef struct {
  int64_t first, count, heaviest;
} st_window;

/* Has a row for each new pixel along an axis. Both tensors have an offset of 0. */
typedef struct {
  st_tensor windows; /* int64, with the members of st_window as its columns */
  st_tensor weights; /* each row adds up to 1, and has at least as many as its window */
} st_axis_weights;

/* Resamples down the columns, and then across the rows. Integer pixels are weighed as they are.
   Of floats, the differences from the heaviest pixel are weighed, so a constant stays exact. If
   that pixel is not finite, it is the result. An integer result is rounded, with halves up. */
struct st_resample_job {
  const st_tensor *picture;
  const st_tensor
      *result; /* has the picture's dtype or its weights', unless the picture has that */
  /* One of these is NULL if its axis keeps its pixels. A device always gets just one. */
  const st_axis_weights *down, *across;
};

/* Each value is the width of the window. */
typedef enum { ST_SAMPLE_NEAREST = 1, ST_SAMPLE_LINEAR = 2, ST_SAMPLE_CUBIC = 4 } st_sample_mode;

/* This is the slope of the cubic kernel at a distance of 1, as OpenCV chooses it. */
#define ST_CUBIC_SLOPE (-0.75)

/* A coordinate is brought within this distance of 0, where float64 still has fractions. */
#define ST_FARTHEST_PLACE 0x1p50

/* Reads a picture at places that count from 1. A place with a NaN gives `fill`. */
struct st_sample_job {
  /* Its rows are dense, except on the CPU. It has any real dtype for ST_SAMPLE_NEAREST. */
  const st_tensor *picture;
  const st_tensor *result; /* has the picture's dtype, and height x width of its pixels */
  int64_t height, width;
  /* These are dense, are both float32 or both float64, and have an element for each pixel of the
     result. If they are NULL, the matrix takes its (row, column, 1) to the place. */
  const st_tensor *rows, *columns;
  double matrix[3][3];
  st_sample_mode mode;
  st_pad_mode border;
  st_element fill;
};

static inline bool st_is_affine(const st_sample_job *job) {
  return job->matrix[2][0] == 0 && job->matrix[2][1] == 0 && job->matrix[2][2] == 1;
}

/* Gives the index that a border repeats at `index`, or -1 where it is constant. */
static inline int64_t st_border_index(st_pad_mode border, int64_t index, int64_t length) {
  if (index >= 0 && index < length) return index;
  if (border == ST_PAD_CONSTANT) return -1;
  if (border == ST_PAD_EDGE || length == 1) return index < 0 ? 0 : length - 1;
  const int64_t period = border == ST_PAD_WRAP ? length : 2 * length - 2;
  index %= period;
  if (index < 0) index += period;
  return index < length ? index : period - index;
}

#endif
