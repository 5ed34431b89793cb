#include "backend/cpu/filter/strips.h"

#include "core/memory.h"

/* A band reads the rows of a window more than it computes, so it is several windows tall. */
enum { LEAST_WINDOWS = 4, LEAST_ROWS = 16, BANDS_PER_WORKER = 4 };

typedef struct {
  const st_strips *strips;
  int64_t count, height; /* of the strips, and of a band */
  int64_t room_pitch;
  st_buffer rooms;
} sharing;

int64_t st_strip_width(const st_filter_job *job, int64_t wanted) {
  const int64_t columns = job->picture->shape.lengths[1];
  const int64_t even = st_divide_up(columns, st_divide_up(columns, st_max(wanted, 1)));
  /* Each strip then starts as far into a cache line as its row does. */
  return st_min(even > ST_CACHE_LINE ? st_round_up(even, ST_CACHE_LINE) : even, columns);
}

static void run_bands(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const sharing *self = context;
  const int64_t *size = self->strips->job->picture->shape.lengths;
  for (int64_t item = first; item < end; item++) {
    if (item > first && st_worker_stopped(worker)) return;
    st_band band = {.top = item / self->count * self->height,
                    .left = item % self->count * self->strips->width,
                    .room = self->rooms.data + worker->index * self->room_pitch,
                    .worker = worker};
    band.bottom = st_min(band.top + self->height, size[0]);
    band.right = st_min(band.left + self->strips->width, size[1]);
    self->strips->task(self->strips->context, &band);
  }
}

st_status st_run_strips(st_engine *engine, const st_strips *strips) {
  const int64_t *size = strips->job->picture->shape.lengths, window = strips->job->window[0];
  sharing self = {.strips = strips,
                  .count = st_divide_up(size[1], strips->width),
                  .room_pitch = st_round_up(strips->room_bytes, ST_CACHE_LINE)};
  const int64_t wanted = engine->threads > 1 ? BANDS_PER_WORKER * (int64_t)engine->threads : 1;
  const int64_t height = st_divide_up(size[0], st_divide_up(wanted, self.count));
  self.height = st_round_up(st_max(height, st_max(LEAST_WINDOWS * window, LEAST_ROWS)), window);
  const double cost =
      (double)st_min(self.height, size[0]) * (double)strips->width * (double)strips->pixel_cost;
  const st_work work = {.task = run_bands,
                        .context = &self,
                        .items = self.count * st_divide_up(size[0], self.height),
                        .item_cost = cost < INT32_MAX ? (int64_t)cost : INT32_MAX};
  ST_TRY(st_buffer_allocate(engine, st_work_workers(engine, &work) * self.room_pitch, &self.rooms));
  const st_status status = st_parallel(engine, &work);
  st_buffer_free(&self.rooms);
  return status;
}
