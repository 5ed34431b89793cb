/* Resizes by taking the nearest pixel, one strip of columns at a time. */
#include <string.h>

#include "backend/cpu/image/resize.h"
#include "backend/cpu/index/select.h"
#include "core/parallel.h"

enum { BAND = 32 };

/* Each item of the work is one strip of pixels, in a band of BAND rows of the result. */
typedef struct {
  const st_resize_job *job;
  st_arch arch;
  st_nearest_axis down, across;
  int64_t pixel_bytes, strip, bands;
  int64_t *starts; /* for each worker, that of the strip whose columns it holds, or -1 */
} picking;

typedef struct {
  int64_t columns[ST_RESIZE_STRIP];
  st_byte_picks picks;
} workspace;

static void pick_bands(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const picking *self = context;
  workspace *room = (workspace *)worker->scratch;
  const st_resize_table *kernels = ST_FOR_ARCH(self->arch, st_resizes);
  const int64_t *old_size = self->job->old_size, *size = self->job->result->shape.lengths;
  const int64_t pixel = self->pixel_bytes, old_pitch = old_size[1] * pixel, pitch = size[1] * pixel;
  char *image = st_tensor_data(self->job->image), *result = st_tensor_data(self->job->result);
  for (int64_t item = first; item < end; item++) {
    const int64_t start = item / self->bands * self->strip, top = item % self->bands * BAND;
    const int64_t count = st_min(self->strip, size[1] - start);
    if (self->starts[worker->index] != start) {
      self->starts[worker->index] = start;
      for (int64_t i = 0; i < count; i++) room->columns[i] = st_nearest_of(self->across, start + i);
      room->picks.count = 0;
      if (kernels->plan_nearest)
        kernels->plan_nearest(&room->picks, room->columns, count, pixel, old_pitch);
    }
    for (int64_t row = top, latest = -1; row < st_min(top + BAND, size[0]); row++) {
      const int64_t source = st_nearest_of(self->down, row);
      char *to = result + row * pitch + start * pixel, *from = image + source * old_pitch;
      if (source == latest) {
        memcpy(to, to - pitch, (size_t)(count * pixel));
      } else {
        const int64_t done = room->picks.count ? kernels->nearest(to, from, &room->picks) : 0;
        st_gather_rows(self->arch, to + done * pixel, pixel, (st_grid){from, pixel, 1},
                       room->columns + done, count - done, pixel, 1);
      }
      latest = source;
    }
  }
}

st_status st_cpu_resize_nearest(st_engine *engine, const st_resize_job *job) {
  const int64_t height = job->result->shape.lengths[0], width = job->result->shape.lengths[1];
  const int64_t pixel_bytes = st_tensor_bytes(job->result) / (height * width);
  const int64_t strips =
      st_divide_up(width, st_max(ST_RESIZE_STRIP / st_divide_up(pixel_bytes, 4), 1));
  int64_t starts[ST_MAX_THREADS];
  picking self = {.job = job,
                  .arch = engine->arch,
                  .down = st_nearest_along(job->old_size[0], height, job->is_centred),
                  .across = st_nearest_along(job->old_size[1], width, job->is_centred),
                  .pixel_bytes = pixel_bytes,
                  .strip = st_divide_up(width, strips),
                  .bands = st_divide_up(height, BAND),
                  .starts = starts};
  st_work work = {.task = pick_bands,
                  .context = &self,
                  .items = self.bands * st_divide_up(width, self.strip),
                  .item_cost = st_min(height, BAND) * self.strip * pixel_bytes / 2 + 1,
                  .scratch_bytes = sizeof(workspace)};
  for (int worker = st_work_workers(engine, &work); worker-- > 0;) starts[worker] = -1;
  return st_parallel(engine, &work);
}
