#include "backend/cpu/image/resize.h"

#include "core/parallel.h"

enum { BAND = 64 };

/* Each item of the work is one strip of columns, in a band of BAND rows of the result. */
typedef struct {
  const st_tensor *image, *result;
  const int64_t *old_size;
  const st_resize_kernels *kernels;
  int64_t channels, row_length, bands;
} resizing;

/* A worker keeps two source rows that it has blended across: the latest even one and the latest odd
   one. */
typedef struct {
  st_taps taps;
  double blends[2][ST_RESIZE_STRIP];
} workspace;

static st_neighbours neighbours_of(const resizing *self, int axis, int64_t place) {
  st_neighbours near =
      st_neighbours_of(self->old_size[axis], self->result->shape.lengths[axis], place);
  if (self->image->shape.lengths[axis] == self->old_size[axis]) return near;
  return (st_neighbours){2 * place, 2 * place + 1, near.weight};
}

static void find_taps(const resizing *self, int64_t start, st_taps *taps) {
  int64_t pixel = start / self->channels, channel = start % self->channels;
  taps->count = st_min(ST_RESIZE_STRIP, self->row_length - start);
  for (int64_t i = 0; i < taps->count; pixel++, channel = 0) {
    st_neighbours near = neighbours_of(self, 1, pixel);
    for (; channel < self->channels && i < taps->count; channel++, i++) {
      taps->first[i] = near.first * self->channels + channel;
      taps->second[i] = near.second * self->channels + channel;
      if (self->image->dtype == ST_FLOAT64)
        taps->weights.wide[i] = near.weight;
      else
        taps->weights.narrow[i] = (float)near.weight;
    }
  }
}

static void count_whole_pixels(const resizing *self, st_taps *taps) {
  int64_t last = self->image->shape.lengths[1] * self->channels - ST_PIXEL_LANES;
  taps->channels = self->channels;
  taps->whole = 0;
  if (self->channels < 2 || self->channels > ST_PIXEL_LANES) return;
  while (taps->whole + ST_PIXEL_LANES <= taps->count && taps->second[taps->whole] <= last)
    taps->whole += self->channels;
}

static const void *blended_row(const resizing *self, workspace *room, int64_t *kept, int64_t row) {
  int64_t row_bytes =
      self->image->shape.lengths[1] * self->channels * st_itemsize(self->image->dtype);
  if (kept[row % 2] != row)
    self->kernels->across(room->blends[row % 2], st_tensor_data(self->image) + row * row_bytes,
                          &room->taps);
  kept[row % 2] = row;
  return room->blends[row % 2];
}

static void resize_bands(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const resizing *self = context;
  workspace *room = (workspace *)worker->scratch;
  int64_t size = st_itemsize(self->result->dtype), height = self->result->shape.lengths[0];
  for (int64_t item = first; item < end; item++) {
    int64_t start = item / self->bands * ST_RESIZE_STRIP, top = item % self->bands * BAND;
    int64_t kept[2] = {-1, -1};
    if (item == first || top == 0) {
      find_taps(self, start, &room->taps);
      count_whole_pixels(self, &room->taps);
    }
    for (int64_t row = top; row < st_min(top + BAND, height); row++) {
      st_neighbours near = neighbours_of(self, 0, row);
      const void *upper = blended_row(self, room, kept, near.first);
      const void *lower = blended_row(self, room, kept, near.second);
      char *to = st_tensor_data(self->result) + (row * self->row_length + start) * size;
      self->kernels->between(to, upper, lower, near.weight, room->taps.count);
    }
  }
}

st_status st_cpu_resize(st_engine *engine, const st_resize_job *job) {
  const st_tensor *image = job->image, *result = job->result;
  int64_t height = result->shape.lengths[0], row_length = st_tensor_size(result) / height;
  resizing self = {.image = image,
                   .result = result,
                   .old_size = job->old_size,
                   .kernels = &ST_FOR_ARCH(engine->arch, st_resizes)->of[image->dtype],
                   .channels = row_length / result->shape.lengths[1],
                   .row_length = row_length,
                   .bands = st_divide_up(height, BAND)};
  st_work work = {.task = resize_bands,
                  .context = &self,
                  .items = self.bands * st_divide_up(row_length, ST_RESIZE_STRIP),
                  .item_cost = 8 * BAND * st_min(row_length, ST_RESIZE_STRIP),
                  .scratch_bytes = sizeof(workspace)};
  return st_parallel(engine, &work);
}
