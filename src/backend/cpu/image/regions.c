/* Measures labelled regions, a run of equal labels at a time. */
#include <math.h>
#include <string.h>

#include "backend/cpu/image/vision.h"
#include "core/parallel.h"

enum { TOP, LEFT, BOTTOM, RIGHT, SIDES };

/* Returns the end of the run that starts at `at`. */
ST_INLINE int64_t end_of_run(const int32_t *labels, int64_t at, int64_t width) {
  enum { STRIDE = 16 };
  const int32_t label = labels[at++];
  while (at + STRIDE <= width && labels[at] == label &&
         memcmp(labels + at, labels + at - 1, STRIDE * sizeof *labels) == 0)
    at += STRIDE;
  while (at < width && labels[at] == label) at++;
  return at;
}

/* The centroids hold sums of coordinates meanwhile. */
static void measure_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const st_regions_job *job = context;
  const int64_t width = job->labels->shape.lengths[1], count = job->areas->shape.lengths[0];
  int64_t *areas = (int64_t *)st_tensor_data(job->areas);
  double(*sums)[2] = (double(*)[2])st_tensor_data(job->centroids);
  int64_t(*boxes)[SIDES] = (int64_t(*)[SIDES])st_tensor_data(job->boxes);
  for (int64_t row = first + 1; row <= end; row++) {
    const int32_t *labels = (const int32_t *)st_tensor_data(job->labels) + (row - 1) * width;
    for (int64_t at = 0, right; at < width; at = right) {
      right = end_of_run(labels, at, width);
      const int64_t region = (int64_t)labels[at] - 1, left = at + 1, length = right - at;
      if (region < 0 || region >= count) continue;
      int64_t *box = boxes[region];
      if (areas[region] == 0) box[TOP] = row, box[LEFT] = left;
      box[LEFT] = st_min(box[LEFT], left), box[RIGHT] = st_max(box[RIGHT], right);
      box[BOTTOM] = row;
      areas[region] += length;
      sums[region][0] += (double)(row * length);
      sums[region][1] += (double)(left + right) / 2 * (double)length;
    }
  }
}

st_status st_cpu_regions(st_engine *engine, const st_regions_job *job) {
  const int64_t *size = job->labels->shape.lengths;
  /* One worker takes the rows in order, which the boxes rely on. */
  ST_TRY(st_parallel(engine, &(st_work){.task = measure_rows,
                                        .context = (void *)job,
                                        .items = size[0],
                                        .item_cost = 4 * size[1],
                                        .most_workers = 1}));
  const int64_t *areas = (const int64_t *)st_tensor_data(job->areas);
  double(*centroids)[2] = (double(*)[2])st_tensor_data(job->centroids);
  for (int64_t i = 0; i < st_tensor_size(job->areas); i++)
    for (int axis = 0; axis < 2; axis++)
      centroids[i][axis] = areas[i] ? centroids[i][axis] / (double)areas[i] : NAN;
  return ST_OK;
}
