/* The exact Euclidean distance transform, by Meijster's method. The first pass finds the distance
   to a false within each column, and keeps it as uint32 at the start of the result's rows. The
   second finds the lower envelope of the parabolas that those give along each row. */
#include <math.h>
#include <string.h>

#include "backend/cpu/image/vision.h"
#include "core/memory.h"
#include "core/parallel.h"

/* A column with no false has distances of FAR or more. */
#define FAR (UINT32_C(1) << 31)

enum { STRIP = 512 };

/* A parabola is the lowest from `start` to the start of the next. */
typedef struct {
  int32_t column, start;
  int64_t height; /* at its own column */
} parabola;

typedef struct {
  const st_distance_job *job;
  int64_t height, width, pitch;
  st_buffer stacks; /* a row's worth of parabolas for each worker */
} transform;

static uint32_t *depths_of(const transform *self, int64_t row) {
  return (uint32_t *)(st_tensor_data(self->job->result) + row * self->pitch);
}

static void sweep_strips(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const transform *self = context;
  const int64_t left = first * STRIP, count = st_min(end * STRIP, self->width) - left;
  const int64_t rows_per_poll = ST_COST_PER_POLL / count + 1;
  const char *mask = st_tensor_data(self->job->mask) + left;
  for (int64_t i = 0; i < count; i++) depths_of(self, 0)[left + i] = mask[i] ? FAR : 0;
  for (int64_t row = 1; row < self->height; row++) {
    if (row % rows_per_poll == 0 && st_worker_stopped(worker)) return;
    uint32_t *restrict here = depths_of(self, row) + left;
    const uint32_t *above = depths_of(self, row - 1) + left;
    mask += self->width;
    for (int64_t i = 0; i < count; i++) here[i] = (above[i] + 1) & -(uint32_t)(mask[i] != 0);
  }
  for (int64_t row = self->height - 1; row-- > 0;) {
    uint32_t *restrict here = depths_of(self, row) + left;
    const uint32_t *below = depths_of(self, row + 1) + left;
    for (int64_t i = 0; i < count; i++) here[i] = below[i] < here[i] ? below[i] + 1 : here[i];
  }
}

ST_INLINE int64_t height_at(parabola curve, int64_t column) {
  return (column - curve.column) * (column - curve.column) + curve.height;
}

/* Finds the envelope of a row, and returns the number of its parabolas. */
static int64_t find_envelope(parabola *stack, const uint32_t *depths, int64_t width) {
  int64_t count = 0;
  for (int64_t column = 0; column < width; column++) {
    const int64_t depth = depths[column];
    if (depth >= FAR) continue;
    parabola next = {(int32_t)column, 0, depth * depth};
    while (count > 0 && height_at(stack[count - 1], stack[count - 1].start) >
                            height_at(next, stack[count - 1].start))
      count--;
    if (count > 0) {
      const parabola top = stack[count - 1];
      const int64_t gap = column - top.column;
      const int64_t twice = gap * (column + top.column) + next.height - top.height;
      const int64_t start = 1 + (gap == 1 ? twice >> 1 : twice / (2 * gap));
      if (start >= width) continue;
      next.start = (int32_t)start;
    }
    stack[count++] = next;
  }
  return count;
}

static void sweep_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const transform *self = context;
  const int64_t width = self->width;
  const bool is_wide = self->job->result->dtype == ST_FLOAT64;
  parabola *stack = (parabola *)self->stacks.data + worker->index * width;
  for (int64_t row = first; row < end; row++) {
    void *distances = depths_of(self, row);
    int64_t top = find_envelope(stack, distances, width) - 1;
    for (int64_t column = width; column-- > 0;) {
      const double distance = top < 0 ? INFINITY : sqrt((double)height_at(stack[top], column));
      if (is_wide)
        memcpy((double *)distances + column, &distance, sizeof distance);
      else
        memcpy((float *)distances + column, &(float){(float)distance}, sizeof(float));
      if (top > 0) top -= column == stack[top].start;
    }
  }
}

st_status st_cpu_distance(st_engine *engine, const st_distance_job *job) {
  const int64_t height = job->mask->shape.lengths[0], width = job->mask->shape.lengths[1];
  transform self = {job, height, width, width * st_itemsize(job->result->dtype), {0}};
  const st_work columns = {.task = sweep_strips,
                           .context = &self,
                           .items = st_divide_up(width, STRIP),
                           .item_cost = 2 * height * st_min(width, STRIP)};
  const st_work rows = {
      .task = sweep_rows, .context = &self, .items = height, .item_cost = 32 * width};
  ST_TRY(st_buffer_allocate(
      engine, st_work_workers(engine, &rows) * width * (int64_t)sizeof(parabola), &self.stacks));
  st_status status = st_parallel(engine, &columns);
  if (status == ST_OK) status = st_parallel(engine, &rows);
  st_buffer_free(&self.stacks);
  return status;
}
