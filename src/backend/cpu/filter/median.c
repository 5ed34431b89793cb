/* Medians of windows. Small squares have networks of comparisons, and large windows of bytes have
   histograms. Any other is found by bisection. All three work on keys, as a sort does. */
#include <string.h>

#include "backend/cpu/filter/filter.h"
#include "backend/cpu/filter/sweep.h"

/* The histograms of this many columns fit in the L2 cache. */
enum { HISTOGRAM_COLUMNS = 512, HISTOGRAM_COST = 12 };

typedef struct {
  const st_median_kernels *kernels;
  const st_median_network *network; /* NULL for bisection */
  st_key_code code;
} ranking;

static st_key_code code_of(st_dtype dtype) {
  if (!st_dtypes[dtype].is_signed) return (st_key_code){0};
  const uint64_t sign = UINT64_C(1) << (8 * st_itemsize(dtype) - 1);
  if (!st_is_float(dtype)) return (st_key_code){.sign = sign};
  return (st_key_code){sign, sign - 1, sign - (UINT64_C(1) << (st_dtypes[dtype].precision - 1))};
}

static void read_keys(const st_sweep *sweep, char *to, const char *from, int64_t count) {
  const ranking *self = sweep->filter;
  self->kernels->encode(to, from, &self->code, count);
}

static void select_down(const st_cursor *cursor, char *results) {
  const st_sweep *sweep = cursor->sweep;
  const ranking *self = sweep->filter;
  const char *const *slots = cursor->slots;
  for (int64_t i = 0; cursor->row == cursor->band->top && i < sweep->job->window[0] - 1; i++)
    self->network->sort((char *)slots[i] + sweep->pitch, sweep->pitch, slots[i], sweep->step,
                        cursor->count);
  self->network->select(results, slots, sweep->pitch, sweep->step, &self->code, cursor->count);
}

static void bisect_down(const st_cursor *cursor, char *results) {
  const st_sweep *sweep = cursor->sweep;
  const ranking *self = sweep->filter;
  const char **source = cursor->sources;
  for (int64_t row = 0; row < sweep->job->window[0]; row++)
    for (int64_t column = 0; column < sweep->job->window[1]; column++)
      *source++ = cursor->slots[row] + column * sweep->step;
  self->kernels->bisect(results, cursor->sources, sweep->sources, &self->code, cursor->count);
}

typedef struct {
  const st_filter_job *job;
  const st_histogram_kernels *kernels;
  int64_t plane_bytes;
} counting;

static void count_channel(const counting *self, st_band *band, int64_t channel) {
  const st_filter_job *job = self->job;
  const int64_t *size = job->picture->shape.lengths, *window = job->window, last = size[0] - 1;
  const int64_t first = band->left - job->before[1], left = st_max(first, 0);
  const int64_t right = st_min(band->right - job->before[1] + window[1] - 1, size[1]);
  const st_column_histograms histograms = {.planes = band->room,
                                           .plane_bytes = self->plane_bytes,
                                           .columns = right - left,
                                           .step = size[2],
                                           .first = first - left,
                                           .length = window[1],
                                           .rank = window[0] * window[1] / 2,
                                           .sign = (uint8_t)code_of(job->picture->dtype).sign};
  const uint8_t *pixels = (const uint8_t *)st_picture_row(job, 0) + left * size[2] + channel;
  const int64_t pitch = job->picture->strides[0], cost = histograms.columns * HISTOGRAM_COST;
  memset(band->room, 0, (size_t)((ST_BINS + 1) * self->plane_bytes));
  int64_t top = band->top - job->before[0], bottom = top + window[0] - 1;
  for (int64_t row = st_max(top, 0); row <= st_min(bottom, last); row++) {
    if (st_band_stopped(band, cost)) return;
    const int64_t repeats = (row == 0 ? -top : 0) + (row == last ? bottom - last : 0);
    self->kernels->add_row(&histograms, pixels + row * pitch, 1 + repeats);
  }
  uint8_t *results = (uint8_t *)st_tensor_data(job->result) + band->left * size[2] + channel;
  for (int64_t row = band->top; row < band->bottom && !st_band_stopped(band, cost); row++) {
    if (row > band->top)
      self->kernels->replace_row(&histograms, pixels + st_max(top++, 0) * pitch,
                                 pixels + st_min(++bottom, last) * pitch);
    self->kernels->find_medians(&histograms, results + row * size[1] * size[2],
                                band->right - band->left);
  }
}

static void count_band(void *context, st_band *band) {
  const counting *self = context;
  for (int64_t channel = 0; channel < self->job->picture->shape.lengths[2]; channel++) {
    if (st_worker_stopped(band->worker)) return;
    count_channel(self, band, channel);
  }
}

static st_status count_bytes(st_engine *engine, const st_filter_job *job) {
  const st_median_histogram_table *table = ST_FOR_ARCH(engine->arch, st_median_histograms);
  const int64_t *size = job->picture->shape.lengths;
  const bool is_wide = job->window[0] * job->window[1] > UINT16_MAX;
  const int64_t width = st_strip_width(job, st_max(HISTOGRAM_COLUMNS, 4 * job->window[1]));
  const int64_t bytes = st_min(width + job->window[1] - 1, size[1]) * ST_BINS * (is_wide ? 4 : 2);
  counting self = {.job = job,
                   .kernels = is_wide ? &table->wide : &table->narrow,
                   .plane_bytes = st_round_up(bytes, ST_CACHE_LINE) | ST_CACHE_LINE};
  return st_run_strips(engine, &(st_strips){.job = job,
                                            .task = count_band,
                                            .context = &self,
                                            .width = width,
                                            .pixel_cost = size[2] * HISTOGRAM_COST,
                                            .room_bytes = (ST_BINS + 1) * self.plane_bytes});
}

st_status st_cpu_median_filter(st_engine *engine, const st_filter_job *job) {
  const st_median_table *table = ST_FOR_ARCH(engine->arch, st_medians);
  const st_dtype dtype = job->picture->dtype;
  const st_median_kernels *kernels = table->of[st_itemsize(dtype)];
  const int64_t side = job->window[0], area = side * job->window[1];
  ranking self = {.kernels = kernels, .code = code_of(dtype)};
  if (side == job->window[1] && side == 3) self.network = &kernels->of_3;
  if (side == job->window[1] && side == 5 && kernels->of_5.sort) self.network = &kernels->of_5;
  if (!self.network && st_itemsize(dtype) == 1 && area > table->most_bisected_bytes)
    return count_bytes(engine, job);
  st_sweep sweep = {.job = job,
                    .filter = &self,
                    .dtype = dtype,
                    .made = dtype,
                    .slot_lines = self.network ? 1 + side : 1,
                    .sources = area,
                    .cost = area * st_itemsize(dtype) / (self.network ? 8 : 1) + 1,
                    .reads_into_slot = true,
                    .read = self.code.sign ? read_keys : NULL,
                    .down = self.network ? select_down : bisect_down};
  ST_TRY(st_plan_sweep(engine, &sweep));
  return st_run_sweep(engine, &sweep);
}
