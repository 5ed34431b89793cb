/* The lines of a Fourier transform's job, and the scratch of the workers that share them. */
#ifndef ST_CPU_FOURIER_LINES_H
#define ST_CPU_FOURIER_LINES_H

#include "backend/fourier_job.h"
#include "core/parallel.h"

/* Describes the lines of one tensor. */
typedef struct {
  char *data;
  int64_t strides[ST_MAX_NDIM], step, itemsize; /* in bytes */
  int64_t length;
  bool is_real;
} st_fourier_side;

typedef struct {
  int64_t count;
  st_shape shape; /* the other axes, merged where they can be; at least one */
  st_fourier_side source, target;
} st_fourier_lines;

void st_describe_lines(const struct st_fourier_job *job, st_fourier_lines *lines);

/* Gives the starts on one side of `count` lines, from line `first` on. */
void st_find_lines(const st_fourier_lines *lines, const st_fourier_side *side, int64_t first,
                   int count, char **starts);

/* Returns the cost of a transform, in the units of st_work. */
static inline int64_t st_fourier_cost(int64_t length) {
  return length * (64 - __builtin_clzll((uint64_t)length));
}

/* Allocates counted scratch of `bytes` for each worker, and sets work->most_workers to the number
   that have it, which is fewer if the memory limit is near. */
st_status st_fourier_scratch(st_engine *engine, st_work *work, int64_t bytes, st_buffer *scratch);

#endif
