/* The jobs that prepare a picture for thresholding, and find and measure the objects in it. Their
   tensors are dense, and pictures are height x width. */
#ifndef ST_BACKEND_MEASURE_JOB_H
#define ST_BACKEND_MEASURE_JOB_H

#include "backend/backend.h"

/* Equalises each tile, and blends the levels that the four nearest tiles give a pixel. */
struct st_clahe_job {
  const st_tensor *picture, *result; /* uint8 or uint16 */
  /* This is scratch of that dtype, with an offset of 0: tiles down x tiles across x levels. */
  const st_tensor *tables;
  /* A tile has at most INT32_MAX pixels. Past the picture's end, it holds reflected ones. */
  int64_t tile_size[2];
  int64_t limit; /* of the count of one level in a tile */
};

struct st_label_job {
  const st_tensor *mask, *labels; /* bool and int32 */
  bool joins_corners;
  int64_t count; /* set by the primitive */
};

/* Each result has a row for each label from 1, and starts as zeros. Any other label is skipped. */
struct st_regions_job {
  const st_tensor *labels;                    /* int32 */
  const st_tensor *areas, *centroids, *boxes; /* int64, float64 x 2 and int64 x 4 */
};

/* Neither side is longer than INT32_MAX. */
struct st_distance_job {
  const st_tensor *mask, *result; /* bool, and float32 or float64 */
};

#endif
