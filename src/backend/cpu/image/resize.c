#include "backend/cpu/image/resize.h"

#include "backend/cpu/runtime/kernels.h"
#include "backend/resample_job.h"
#include "core/parallel.h"

enum { BAND = 32 };

/* Each item of the work is one strip of columns, in a band of BAND rows of the result. */
typedef struct {
  const st_tensor *image, *result;
  const int64_t *old_size;
  const st_resize_kernels *kernels;
  double scales[2];
  bool is_in_units;
  int64_t channels, row_length, strip, bands;
  int64_t *starts; /* for each worker, that of the strip whose taps it holds, or -1 */
} resizing;

/* A worker keeps two source rows that it has blended across: the latest even one and the latest odd
   one. */
typedef struct {
  st_taps taps;
  double blends[2][ST_RESIZE_STRIP + ST_CACHE_LINE / sizeof(double)];
} workspace;

ST_INLINE st_neighbours neighbours_of(const resizing *self, int axis, int64_t place) {
  st_neighbours near = st_neighbours_of(self->old_size[axis], self->scales[axis], place);
  if (self->image->shape.lengths[axis] == self->old_size[axis]) return near;
  return (st_neighbours){2 * place, 2 * place + 1, near.weight};
}

static void find_taps(const resizing *self, int64_t start, st_taps *taps) {
  int64_t pixel = start / self->channels, channel = start % self->channels;
  taps->count = st_min(self->strip, self->row_length - start);
  taps->channels = self->channels;
  taps->prefetches = st_tensor_bytes(self->image) > ST_CACHE_BYTES;
  taps->row_length = self->image->shape.lengths[1] * self->channels;
  for (int64_t i = 0; i < taps->count; pixel++, channel = 0) {
    st_neighbours near = neighbours_of(self, 1, pixel);
    for (; channel < self->channels && i < taps->count; channel++, i++) {
      taps->first[i] = near.first * self->channels + channel;
      taps->second[i] = near.second * self->channels + channel;
      if (self->is_in_units)
        taps->weights.units[i] = (uint16_t)(near.weight * ST_WEIGHT_UNITS);
      else if (self->image->dtype == ST_FLOAT64)
        taps->weights.wide[i] = near.weight;
      else
        taps->weights.narrow[i] = (float)near.weight;
    }
  }
  self->kernels->prepare(taps);
}

static void resize_bands(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const resizing *self = context;
  workspace *room = (workspace *)worker->scratch;
  const int64_t size = st_itemsize(self->result->dtype), height = self->result->shape.lengths[0];
  const int64_t pitch = self->image->shape.lengths[1] * self->channels * size;
  const char *image = st_tensor_data(self->image);
  char *result = st_tensor_data(self->result);
  int64_t kept[2] = {-1, -1};
  for (int64_t item = first; item < end; item++) {
    int64_t start = item / self->bands * self->strip, top = item % self->bands * BAND;
    if (self->starts[worker->index] != start) {
      find_taps(self, start, &room->taps);
      self->starts[worker->index] = start;
      kept[0] = kept[1] = -1;
    }
    for (int64_t row = top; row < st_min(top + BAND, height); row++) {
      const st_neighbours near = neighbours_of(self, 0, row);
      char *to = result + (row * self->row_length + start) * size;
      /* From a scale of 2 on, no source row serves twice, so none is worth keeping. */
      if (self->scales[0] >= 2 && room->taps.group) {
        self->kernels->both_ways(to, image + near.first * pitch, image + near.second * pitch,
                                 near.weight, &room->taps);
        continue;
      }
      for (int64_t source = near.first; source <= near.second; source++) {
        if (kept[source & 1] == source) continue;
        kept[source & 1] = source;
        self->kernels->across(room->blends[source & 1], image + source * pitch, &room->taps);
      }
      self->kernels->between(to, room->blends[near.first & 1], room->blends[near.second & 1],
                             near.weight, room->taps.count);
    }
  }
}

static void halve_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const resizing *self = context;
  const int64_t pitch = self->row_length * st_itemsize(self->result->dtype);
  const char *image = st_tensor_data(self->image);
  char *result = st_tensor_data(self->result);
  for (int64_t row = first; row < end; row++) {
    const st_neighbours near = neighbours_of(self, 0, row);
    self->kernels->halve(result + row * pitch, image + near.first * 2 * pitch,
                         image + near.second * 2 * pitch, near.weight, self->row_length);
  }
}

/* Centres are half a step from the edge, so a step of whole eighths gives weights of sixteenths. */
static bool has_whole_units(int64_t old_length, int64_t length) {
  return old_length % length * (ST_WEIGHT_UNITS / 2) % length == 0;
}

st_dtype st_cpu_resize_dtype(st_dtype dtype) {
  return dtype == ST_INT16 ? dtype : st_pixel_dtype(dtype);
}

st_status st_cpu_resize(st_engine *engine, const st_resize_job *job) {
  const st_tensor *image = job->image, *result = job->result;
  const st_resize_table *table = ST_FOR_ARCH(engine->arch, st_resizes);
  const int64_t height = result->shape.lengths[0], width = result->shape.lengths[1];
  const int64_t row_length = st_tensor_size(result) / height;
  const int64_t strip = st_round_up(
      st_divide_up(row_length, st_divide_up(row_length, ST_RESIZE_STRIP)), ST_STRIP_UNIT);
  const bool is_in_units = image->dtype == ST_UINT8 && has_whole_units(job->old_size[0], height) &&
                           has_whole_units(job->old_size[1], width);
  int64_t starts[ST_MAX_THREADS];
  resizing self = {.image = image,
                   .result = result,
                   .old_size = job->old_size,
                   .kernels = is_in_units ? &table->in_units : &table->of[image->dtype],
                   .scales = {(double)job->old_size[0] / (double)height,
                              (double)job->old_size[1] / (double)width},
                   .is_in_units = is_in_units,
                   .channels = row_length / width,
                   .row_length = row_length,
                   .strip = strip,
                   .bands = st_divide_up(height, BAND),
                   .starts = starts};
  /* A step of a pyramid of grey pictures needs no taps. */
  if (self.channels == 1 && job->old_size[1] == 2 * width && self.scales[0] >= 2 &&
      width * st_itemsize(result->dtype) >= ST_LEAST_HALVED && width <= ST_COST_PER_POLL)
    return st_parallel(engine, &(st_work){.task = halve_rows,
                                          .context = &self,
                                          .items = height,
                                          .item_cost = (is_in_units ? 1 : 4) * width});
  st_work work = {.task = resize_bands,
                  .context = &self,
                  .items = self.bands * st_divide_up(row_length, strip),
                  .item_cost =
                      (is_in_units ? 2 : 3) * st_min(height, BAND) * st_min(row_length, strip),
                  .scratch_bytes = sizeof(workspace)};
  for (int worker = st_work_workers(engine, &work); worker-- > 0;) starts[worker] = -1;
  return st_parallel(engine, &work);
}
