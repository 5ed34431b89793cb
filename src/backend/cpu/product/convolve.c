/* Convolves a padded image, a tile of the result at a time.

   With many filters this is a matrix product: a worker copies the tile's windows into a matrix with
   a column for each, and multiplies the weights by that. With few, the copy would cost more than
   the product, so a kernel reads the windows where they lie. Each group has tiles of its own. */
#include "backend/cpu/product/convolve.h"

#include "backend/cpu/product/product.h"
#include "backend/cpu/runtime/cpu.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/view.h"

enum { TILE_BYTES = 512 << 10, MOST_TILE_BYTES = 8 << 20, GOOD_COLUMNS = 256 };
enum { MOST_DIRECT_FILTERS = 32, BAND_BYTES = 64 << 10, MOST_DIRECT_PRODUCTS = 1 << 26 };
enum { HEIGHT, WIDTH };

typedef struct {
  st_arch arch;
  const st_tensor *padded, *weights, *bias, *result;
  const st_windowing *windowing;
  int64_t groups, filters;   /* the second counts those of one group */
  int64_t depth;             /* elements in a window */
  int64_t tile[2], tiles[2]; /* a tile is whole rows of the result, or a part of one */
  bool is_direct;
  char *room;
  int64_t tile_bytes;  /* of the matrix of a tile's windows */
  int64_t band_bytes;  /* of the direct kernel's copy of a band, or 0 if it needs none */
  int64_t share_bytes; /* of `room`, for each worker */
} convolution;

static st_tensor copy_into(char *room, st_storage *storage, const st_tensor *source) {
  st_tensor target = st_tensor_over(storage, room, source->dtype, &source->shape);
  st_loop loop;
  st_loop_plan_copy(&loop, &target, source);
  st_cpu_copy_alone(&loop);
  return target;
}

/* Returns the length, along one side, of the part of the image that `count` results read. */
static int64_t band_length(const convolution *self, int side, int64_t count) {
  return (count - 1) * self->windowing->stride[side] +
         (self->weights->shape.lengths[2 + side] - 1) * self->windowing->dilation[side] + 1;
}

/* Returns a view of what `count` results, from `first` on, read. */
static st_tensor band_of(const convolution *self, int64_t image, int64_t group,
                         const int64_t *first, const int64_t *count) {
  st_tensor band = *self->padded;
  int64_t channels = self->weights->shape.lengths[1];
  st_view_select(&band, 0, image);
  st_view_slice(&band, 0, group * channels, channels, 1);
  for (int side = HEIGHT; side <= WIDTH; side++)
    st_view_slice(&band, 1 + side, first[side] * self->windowing->stride[side],
                  band_length(self, side, count[side]), 1);
  return band;
}

/* Returns a group's share of the weights or of the bias, which may be NULL. */
static char *share_of(const convolution *self, const st_tensor *tensor, int64_t group) {
  return tensor ? st_tensor_data(tensor) + group * (st_tensor_bytes(tensor) / self->groups) : NULL;
}

static void convolve_directly(const convolution *self, int64_t group, st_tensor band,
                              const int64_t *count, char *room, char *to) {
  const int64_t *dilation = self->windowing->dilation, *shape = self->weights->shape.lengths;
  st_storage storages[2];
  if (self->band_bytes > 0) band = copy_into(room, &storages[0], &band);
  /* A step that is never taken may be too large to multiply. */
  int64_t across = shape[3] > 1 ? dilation[WIDTH] * band.strides[2] : 0;
  if (self->windowing->stride[WIDTH] > 1) {
    /* Each column of the window gets rows of its own, in which neighbouring windows are neighbours.
     */
    st_tensor planes = band;
    planes.shape = (st_shape){4, {shape[1], band.shape.lengths[1], shape[3], count[WIDTH]}};
    planes.strides[2] = across;
    planes.strides[3] = self->windowing->stride[WIDTH] * band.strides[2];
    band = copy_into(room + self->band_bytes, &storages[1], &planes);
    across = count[WIDTH];
  }
  st_direct_convolution job = {
      .result = to,
      .band = st_tensor_data(&band),
      .weights = share_of(self, self->weights, group),
      .bias = share_of(self, self->bias, group),
      .filters = self->filters,
      .rows = count[HEIGHT],
      .columns = count[WIDTH],
      .filter_step = self->result->strides[1],
      .result_row_step = self->result->strides[2],
      .band_row_step = count[HEIGHT] > 1 ? self->windowing->stride[HEIGHT] * band.strides[1] : 0,
      .window = {shape[1], shape[2], shape[3]},
      .window_steps = {band.strides[0], shape[2] > 1 ? dilation[HEIGHT] * band.strides[1] : 0,
                       across}};
  ST_FOR_ARCH(self->arch, st_convolutions)->of[band.dtype](&job);
}

/* Copies the windows of `count` results into `room`, as channels x window x results. */
static void gather_windows(const convolution *self, st_tensor band, const int64_t *count,
                           char *room) {
  const int64_t *stride = self->windowing->stride, *dilation = self->windowing->dilation;
  const int64_t *window = self->weights->shape.lengths + 2;
  /* Windows overlap, so it is quicker to copy a padded band once and take the windows from the
     copy. */
  st_storage storages[2];
  if (band.chain && st_tensor_bytes(&band) <= self->tile_bytes)
    band = copy_into(room + self->tile_bytes, &storages[0], &band);
  st_tensor windows = band;
  windows.shape = (st_shape){
      5, {band.shape.lengths[0], window[HEIGHT], window[WIDTH], count[HEIGHT], count[WIDTH]}};
  for (int side = HEIGHT; side <= WIDTH; side++) {
    windows.strides[1 + side] = window[side] > 1 ? dilation[side] * band.strides[1 + side] : 0;
    windows.strides[3 + side] = count[side] > 1 ? stride[side] * band.strides[1 + side] : 0;
  }
  copy_into(room, &storages[1], &windows);
}

static void convolve_tiles(void *context, const st_worker *worker, int64_t begin, int64_t end) {
  const convolution *self = context;
  const st_tensor *result = self->result;
  int64_t size = st_itemsize(result->dtype), filters = self->filters;
  char *room = self->share_bytes ? self->room + self->share_bytes * worker->index : NULL;
  for (int64_t item = begin; item < end; item++) {
    int64_t first[2], count[2], image = item;
    for (int side = WIDTH; side >= HEIGHT; image /= self->tiles[side--]) {
      first[side] = image % self->tiles[side] * self->tile[side];
      count[side] = st_min(self->tile[side], result->shape.lengths[2 + side] - first[side]);
    }
    int64_t group = image % self->groups;
    image /= self->groups;
    st_tensor band = band_of(self, image, group, first, count);
    int64_t columns = count[HEIGHT] * count[WIDTH], plane = result->strides[1];
    int64_t start = image * result->strides[0] + group * filters * plane +
                    first[HEIGHT] * result->strides[2] + first[WIDTH];
    char *to = st_tensor_data(result) + start * size;
    if (self->is_direct) {
      convolve_directly(self, group, band, count, room, to);
      continue;
    }
    gather_windows(self, band, count, room);
    if (self->bias)
      st_moves_for(self->arch)
          ->move((st_grid){to, plane * size, size},
                 (st_grid){share_of(self, self->bias, group), size, 0}, filters, columns, size);
    st_multiplication job = {.dtype = result->dtype,
                             .c = {to, plane, 1},
                             .a = {share_of(self, self->weights, group), self->depth, 1},
                             .b = {room, columns, 1},
                             .rows = filters,
                             .columns = columns,
                             .depth = self->depth,
                             .accumulates = self->bias != NULL};
    st_multiply(self->arch, worker, &job);
  }
}

/* Cuts the result into equal tiles of at most `columns` results. */
static void cut_tiles(convolution *self, int64_t columns) {
  for (int side = WIDTH; side >= HEIGHT; side--) {
    int64_t length = self->result->shape.lengths[2 + side];
    self->tile[side] = st_divide_up(length, st_divide_up(length, columns));
    self->tiles[side] = st_divide_up(length, self->tile[side]);
    columns = st_max(columns / length, 1);
  }
}

/* The BLAS packs the weights again for each tile, so a tile must not be too narrow. */
static void plan_products(convolution *self) {
  int64_t window_bytes = self->depth * st_itemsize(self->result->dtype);
  cut_tiles(self, st_max(TILE_BYTES / window_bytes,
                         st_clamp(MOST_TILE_BYTES / window_bytes, 1, GOOD_COLUMNS)));
  self->tile_bytes =
      st_round_up(self->tile[HEIGHT] * self->tile[WIDTH] * window_bytes, ST_CACHE_LINE);
  self->share_bytes = 2 * self->tile_bytes;
}

/* Changes a plan of products to the direct kernel, if that suits the job and needs no more memory.
   Integers have no BLAS, so for them it suits any number of filters. */
static void prefer_direct(convolution *self) {
  const st_tensor *padded = self->padded;
  const int64_t size = st_itemsize(padded->dtype), channels = self->weights->shape.lengths[1];
  const int64_t filters = self->filters;
  const int64_t *stride = self->windowing->stride, width = self->weights->shape.lengths[3];
  const bool is_strided = stride[WIDTH] > 1;
  if (filters > MOST_DIRECT_FILTERS && st_is_float(padded->dtype)) return;
  convolution direct = *self;
  int64_t columns = BAND_BYTES / (channels * size) / (is_strided ? width : 1);
  cut_tiles(&direct, st_clamp(MOST_DIRECT_PRODUCTS / (filters * self->depth), 1,
                              st_max(columns, 4 * (int64_t)GOOD_COLUMNS)));
  int64_t narrowest =
      self->result->shape.lengths[3] - (direct.tiles[WIDTH] - 1) * direct.tile[WIDTH];
  int64_t line_bytes = channels * band_length(self, HEIGHT, direct.tile[HEIGHT]) * size;
  bool is_readable = !padded->chain && (is_strided || padded->strides[3] == 1);
  if (is_strided && line_bytes > self->share_bytes / (width * direct.tile[WIDTH])) return;
  if (!is_readable)
    direct.band_bytes =
        st_round_up(line_bytes * band_length(self, WIDTH, direct.tile[WIDTH]), ST_CACHE_LINE);
  direct.share_bytes =
      direct.band_bytes +
      (is_strided ? st_round_up(line_bytes * width * direct.tile[WIDTH], ST_CACHE_LINE) : 0);
  direct.is_direct = true;
  if (narrowest * size >= ST_MAX_PACKET_BYTES && direct.share_bytes <= self->share_bytes)
    *self = direct;
}

static st_status convolve_padded(st_engine *engine, const st_convolution_job *job,
                                 const st_tensor *padded) {
  const st_tensor *weights = job->weights, *result = job->result;
  int64_t filters = weights->shape.lengths[0] / job->groups;
  convolution self = {.arch = engine->arch,
                      .padded = padded,
                      .weights = weights,
                      .bias = job->bias,
                      .result = result,
                      .windowing = job->windowing,
                      .groups = job->groups,
                      .filters = filters,
                      .depth = st_tensor_size(weights) / weights->shape.lengths[0]};
  plan_products(&self);
  prefer_direct(&self);
  int64_t elements = self.tile[HEIGHT] * self.tile[WIDTH] * self.depth;
  st_work work = {
      .task = convolve_tiles,
      .context = &self,
      .items = result->shape.lengths[0] * job->groups * self.tiles[HEIGHT] * self.tiles[WIDTH],
      .item_cost = self.is_direct ? elements * filters / 4 + 1
                                  : self.tile_bytes / 4 * (1 + st_min(filters, 1024) / 16),
      .most_workers = ST_MOST_PRODUCT_WORKERS};
  st_buffer room = {0};
  if (self.share_bytes > 0)
    ST_TRY(st_buffer_allocate(engine, self.share_bytes * st_work_workers(engine, &work), &room));
  self.room = room.data;
  st_status status =
      self.is_direct ? st_parallel(engine, &work) : st_run_products(engine, result->dtype, &work);
  st_buffer_free(&room);
  return status;
}

st_status st_cpu_convolve(st_engine *engine, const st_convolution_job *job, bool *lacks_bias) {
  *lacks_bias = false;
  if (st_depthwise_suits(job)) return st_convolve_depthwise(engine, job);
  const st_windowing *given = job->windowing;
  st_padding padding = {0};
  bool is_padded = false;
  for (int side = HEIGHT; side <= WIDTH; side++) {
    int axis = 2 + side;
    int64_t read = (job->result->shape.lengths[axis] - 1) * given->stride[side] +
                   (job->weights->shape.lengths[axis] - 1) * given->dilation[side] + 1;
    padding.before[axis] = given->padding[side];
    padding.after[axis] = st_max(read - given->padding[side] - job->images->shape.lengths[axis], 0);
    is_padded |= padding.before[axis] + padding.after[axis] > 0;
  }
  if (!is_padded) return convolve_padded(engine, job, job->images);
  st_tensor padded;
  st_tensor_share(&padded, job->images);
  st_status status = st_view_pad(engine, &padded, &padding);
  if (status == ST_OK) status = convolve_padded(engine, job, &padded);
  st_tensor_release(&padded);
  return status;
}
