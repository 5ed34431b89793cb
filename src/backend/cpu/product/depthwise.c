/* Convolves each channel with a filter of its own, with packets that run across the channels.

   A worker transposes a band of a few channels into pixels, convolves those, and transposes the
   sums back. Packets are then full whatever the stride, and however small the planes are. */
#include <string.h>

#include "backend/cpu/product/convolve.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/parallel.h"

enum { PIXEL = ST_MAX_PACKET_BYTES, GOOD_PIXELS = 1024, MOST_PIXELS = 8192 };
enum { HEIGHT, WIDTH };

typedef struct {
  const st_convolution_job *job;
  st_arch arch;
  int64_t size, lanes;
  int64_t blocks, bands, rows; /* `rows` of the result make a band */
  int64_t span[2];             /* of a window */
  int64_t width;               /* of a padded row */
} depthwise;

static int64_t rows_read(const depthwise *self, int64_t rows) {
  return (rows - 1) * self->job->windowing->stride[HEIGHT] + self->span[HEIGHT];
}

static depthwise describe(const st_convolution_job *job) {
  const st_windowing *windowing = job->windowing;
  const int64_t *made = job->result->shape.lengths;
  depthwise self = {.job = job, .size = st_itemsize(job->result->dtype)};
  self.lanes = PIXEL / self.size;
  self.blocks = st_divide_up(job->groups, self.lanes);
  for (int side = HEIGHT; side <= WIDTH; side++)
    self.span[side] = (job->weights->shape.lengths[2 + side] - 1) * windowing->dilation[side] + 1;
  self.width = st_max((made[3] - 1) * windowing->stride[WIDTH] + self.span[WIDTH],
                      windowing->padding[WIDTH] + job->images->shape.lengths[3]);
  /* A band has at least as many rows of its own as it shares with the next, where those fit. */
  int64_t rows = st_max(GOOD_PIXELS / self.width, 2 * st_min(self.span[HEIGHT], MOST_PIXELS));
  rows = st_min(rows, MOST_PIXELS / self.width);
  self.bands =
      st_divide_up(made[2], st_max(rows - self.span[HEIGHT], 0) / windowing->stride[HEIGHT] + 1);
  self.rows = st_divide_up(made[2], self.bands);
  return self;
}

bool st_depthwise_suits(const st_convolution_job *job) {
  const int64_t *weights = job->weights->shape.lengths;
  if (weights[0] != job->groups || weights[1] != 1 || !st_is_float(job->result->dtype))
    return false;
  depthwise self = describe(job);
  return 2 * job->groups >= self.lanes && self.span[HEIGHT] <= MOST_PIXELS / self.width;
}

/* Transposes `count` elements of each of `channels` planes into pixels. */
static void to_pixels(const depthwise *self, char *to, char *from, int64_t channels,
                      int64_t plane_step, int64_t count, int64_t step) {
  if (channels < self->lanes) memset(to, 0, (size_t)(count * PIXEL));
  st_moves_for(self->arch)
      ->move((st_grid){to, PIXEL, self->size},
             (st_grid){from, step * self->size, plane_step * self->size}, count, channels,
             self->size);
}

/* Fills `band` with `rows` padded rows of pixels from row `top` on, by way of `spare`. */
static void read_band(const depthwise *self, char *planes, int64_t channels, int64_t top,
                      int64_t rows, char *band, char *spare) {
  const st_tensor *images = self->job->images;
  const int64_t *steps = images->strides, width = images->shape.lengths[3];
  const int64_t first = st_max(top, 0), end = st_min(top + rows, images->shape.lengths[2]);
  const int64_t run = steps[2] == width * steps[3] ? st_max(end - first, 1) : 1;
  for (int64_t row = first; row < end && width > 0; row += run)
    to_pixels(self, spare + (row - first) * width * PIXEL, planes + row * steps[2] * self->size,
              channels, steps[1], run * width, steps[3]);
  const int64_t before = self->job->windowing->padding[WIDTH] * PIXEL, inside = width * PIXEL;
  const int64_t pitch = self->width * PIXEL;
  for (int64_t row = top; row < top + rows; row++, band += pitch) {
    if (row < first || row >= end) {
      memset(band, 0, (size_t)pitch);
      continue;
    }
    memset(band, 0, (size_t)before);
    memcpy(band + before, spare + (row - first) * inside, (size_t)inside);
    memset(band + before + inside, 0, (size_t)(pitch - before - inside));
  }
}

static void convolve_bands(void *context, const st_worker *worker, int64_t begin, int64_t end) {
  const depthwise *self = context;
  const st_convolution_job *job = self->job;
  const st_tensor *result = job->result;
  const int64_t *stride = job->windowing->stride, *dilation = job->windowing->dilation;
  const int64_t *window = job->weights->shape.lengths + 2, taps = window[HEIGHT] * window[WIDTH];
  const int64_t size = self->size, columns = result->shape.lengths[3], pitch = self->width * PIXEL;
  char *bias = worker->scratch, *weights = bias + PIXEL, *band = weights + taps * PIXEL;
  char *sums = band + rows_read(self, self->rows) * pitch;
  for (int64_t item = begin; item < end; item++) {
    int64_t row = item % self->bands * self->rows, image = item / self->bands / self->blocks;
    int64_t channel = item / self->bands % self->blocks * self->lanes;
    int64_t channels = st_min(self->lanes, job->groups - channel);
    int64_t rows = st_min(self->rows, result->shape.lengths[2] - row);
    memset(bias, 0, PIXEL);
    if (job->bias)
      memcpy(bias, st_tensor_data(job->bias) + channel * size, (size_t)(channels * size));
    to_pixels(self, weights, st_tensor_data(job->weights) + channel * taps * size, channels, taps,
              taps, 1);
    int64_t start = image * job->images->strides[0] + channel * job->images->strides[1];
    read_band(self, st_tensor_data(job->images) + start * size, channels,
              row * stride[HEIGHT] - job->windowing->padding[HEIGHT], rows_read(self, rows), band,
              sums);
    /* A step that is never taken may be too large to multiply. */
    st_depthwise_convolution tile = {
        .sums = sums,
        .band = band,
        .weights = weights,
        .bias = bias,
        .rows = rows,
        .columns = columns,
        .steps = {rows > 1 ? stride[HEIGHT] * pitch : 0, columns > 1 ? stride[WIDTH] * PIXEL : 0},
        .window = {window[HEIGHT], window[WIDTH]},
        .window_steps = {window[HEIGHT] > 1 ? dilation[HEIGHT] * pitch : 0,
                         window[WIDTH] > 1 ? dilation[WIDTH] * PIXEL : 0}};
    ST_FOR_ARCH(self->arch, st_convolutions)->depthwise[result->dtype](&tile);
    start = image * result->strides[0] + channel * result->strides[1] + row * columns;
    st_moves_for(self->arch)
        ->move((st_grid){st_tensor_data(result) + start * size, result->strides[1] * size, size},
               (st_grid){sums, size, PIXEL}, channels, rows * columns, size);
  }
}

st_status st_convolve_depthwise(st_engine *engine, const st_convolution_job *job) {
  depthwise self = describe(job);
  self.arch = engine->arch;
  const int64_t *made = job->result->shape.lengths;
  const int64_t taps = st_tensor_size(job->weights) / job->groups;
  const int64_t pixels = rows_read(&self, self.rows) * self.width;
  st_work work = {.task = convolve_bands,
                  .context = &self,
                  .items = made[0] * self.blocks * self.bands,
                  .item_cost = (2 * pixels + self.rows * made[3] * taps / 4) * self.lanes,
                  .scratch_bytes = (1 + taps + 2 * pixels + ST_DEPTHWISE_PIXELS) * PIXEL};
  return st_parallel(engine, &work);
}
