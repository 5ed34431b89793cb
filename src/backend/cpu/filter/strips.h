/* Shares a picture among threads, as strips of columns that are cut into bands of rows. */
#ifndef ST_CPU_FILTER_STRIPS_H
#define ST_CPU_FILTER_STRIPS_H

#include "backend/filter_job.h"
#include "core/parallel.h"

/* One band of one strip, while a worker computes it. */
typedef struct {
  int64_t top, bottom, left, right; /* The second and the last lie just outside it. */
  char *room;                       /* the worker's own, on a cache line */
  const st_worker *worker;
  int64_t unpolled_cost;
} st_band;

typedef struct {
  const st_filter_job *job;
  void (*task)(void *context, st_band *band);
  void *context;
  int64_t width;      /* of a strip, from st_strip_width */
  int64_t pixel_cost; /* in simple operations */
  int64_t room_bytes;
} st_strips;

/* Returns the width of strips that divide the picture evenly, and are about as wide as `wanted`. */
int64_t st_strip_width(const st_filter_job *job, int64_t wanted);

/* Runs the task on each band. A band's top is a multiple of the window's rows. The workers' rooms
   count toward the memory limit. */
st_status st_run_strips(st_engine *engine, const st_strips *strips);

/* Notes that a task has done work of some cost, and returns true if it should now give up. */
static inline bool st_band_stopped(st_band *band, int64_t cost) {
  if ((band->unpolled_cost += cost) < ST_COST_PER_POLL) return false;
  band->unpolled_cost = 0;
  return st_worker_stopped(band->worker);
}

/* Returns the first byte of a row of the job's picture. */
static inline const char *st_picture_row(const st_filter_job *job, int64_t row) {
  const st_tensor *picture = job->picture;
  return st_tensor_data(picture) + row * picture->strides[0] * st_itemsize(picture->dtype);
}

#endif
