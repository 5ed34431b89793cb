/* Resamples a picture a tile at a time. Going down is a weighted sum of rows. To go across, a tile
   is transposed, so that the same kernel serves, whatever the scale and the channels. */
#include "backend/cpu/image/vision.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/memory.h"
#include "core/parallel.h"

enum {
  TILE_ROWS = 64, /* so that one channel of a transposed pixel fills four of the widest packets */
  TILE_ELEMENTS = 32 << 10,
  LINE_ELEMENTS = 4 << 10, /* the length of a tile of one row, which is not transposed */
  MOST_TILE_WORK = 4 << 20,
};

typedef struct {
  const st_resample_job *job;
  const st_resample_kernels *kernels;
  const st_move_kernels *moves;
  st_kernel finish; /* casts sums to the result's dtype, or is NULL if they have it */
  st_dtype real;
  int64_t channels, rows, columns, strips; /* `rows` and `columns` are a tile's */
  int64_t room_bytes;                      /* Each worker has two rooms, which take turns. */
  st_buffer rooms;
} resampling;

/* Gives the old columns that some new ones are made from. */
static st_line_span span_of(const st_axis_weights *across, int64_t first, int64_t end) {
  if (!across) return (st_line_span){first, end};
  const st_window *windows = (const st_window *)st_tensor_data(&across->windows);
  st_line_span found = {INT64_MAX, 0};
  for (int64_t i = first; i < end; i++)
    found = (st_line_span){st_min(found.first, windows[i].first),
                           st_max(found.end, windows[i].first + windows[i].count)};
  return found;
}

/* An odd number of cache lines keeps the rows of a tile in different sets. */
static int64_t pitch_for(int64_t bytes) {
  return (st_divide_up(bytes, ST_CACHE_LINE) | 1) * ST_CACHE_LINE;
}

static void resample_tile(const resampling *self, char *room, int64_t top, int64_t left) {
  const st_resample_job *job = self->job;
  const int64_t *size = job->result->shape.lengths, channels = self->channels;
  const int64_t rows = st_min(self->rows, size[0] - top);
  const int64_t columns = st_min(self->columns, size[1] - left), length = columns * channels;
  const st_line_span old = span_of(job->across, left, left + columns);
  const int64_t old_length = (old.end - old.first) * channels;
  const int64_t real_size = st_itemsize(self->real), new_size = st_itemsize(job->result->dtype);
  const double bias = self->finish ? 0.5 : 0;
  char *spare = room + self->room_bytes;
  st_dtype dtype = job->picture->dtype;
  int64_t pitch = job->picture->strides[0] * st_itemsize(dtype);
  char *from = st_tensor_data(job->picture) + old.first * channels * st_itemsize(dtype);
  char *to = st_tensor_data(job->result) + (top * size[1] + left) * channels * new_size;

  if (job->down) {
    const st_weighing down = {.to = job->across || self->finish ? room : to,
                              .from = from,
                              .to_pitch = pitch_for(old_length * real_size),
                              .from_pitch = pitch,
                              .axis = job->down,
                              .first = top,
                              .count = rows,
                              .length = old_length,
                              .bias = job->across ? 0 : bias};
    self->kernels->of[dtype](&down);
    from = room, pitch = down.to_pitch, dtype = self->real;
  } else {
    from += top * pitch;
  }
  if (!job->across) {
    if (self->finish) self->finish(length, to, (const void *[]){room}, 0);
    return;
  }

  const int64_t old_size = st_itemsize(dtype), pixel = channels * rows;
  self->moves->move((st_grid){spare, rows * old_size, old_size}, (st_grid){from, old_size, pitch},
                    old_length, rows, old_size);
  self->kernels->of[dtype](&(st_weighing){room, spare, pixel * real_size, pixel * old_size,
                                          old.first, job->across, left, columns, pixel, bias});
  if (self->finish) self->finish(columns * pixel, spare, (const void *[]){room}, 0);
  self->moves->move((st_grid){to, size[1] * channels * new_size, new_size},
                    (st_grid){self->finish ? spare : room, new_size, rows * new_size}, rows, length,
                    new_size);
}

static void resample_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const resampling *self = context;
  char *room = self->rooms.data + 2 * self->room_bytes * worker->index;
  for (int64_t tile = first; tile < end; tile++)
    resample_tile(self, room, tile / self->strips * self->rows,
                  tile % self->strips * self->columns);
}

static int64_t widest_window(const st_axis_weights *axis) {
  return axis ? axis->weights.shape.lengths[1] : 1;
}

/* Chooses a tile that stays in cache and is soon done. Returns the elements in its longest row. */
static int64_t choose_tile(resampling *self) {
  const st_resample_job *job = self->job;
  const int64_t height = job->result->shape.lengths[0], width = job->result->shape.lengths[1];
  const int64_t elements = st_clamp(MOST_TILE_WORK / widest_window(job->down), ST_CACHE_LINE,
                                    job->across ? TILE_ELEMENTS : LINE_ELEMENTS);
  /* A row holds several windows if it can, since neighbouring tiles share about one. */
  const int64_t pixels = st_max(elements / self->channels, 1);
  self->rows = st_clamp(pixels / 2 / widest_window(job->across), 1, job->across ? TILE_ROWS : 1);
  self->rows = st_min(self->rows, height);
  const int64_t shrink = st_divide_up(job->picture->shape.lengths[1], width);
  self->strips = st_divide_up(width, st_max(pixels / self->rows / shrink, 1));
  self->columns = st_divide_up(width, self->strips);
  self->strips = st_divide_up(width, self->columns);
  int64_t longest = self->columns;
  for (int64_t left = 0; left < width; left += self->columns) {
    const st_line_span old = span_of(job->across, left, st_min(left + self->columns, width));
    longest = st_max(longest, old.end - old.first);
  }
  return longest * self->channels;
}

st_status st_cpu_resample(st_engine *engine, const st_resample_job *job) {
  const st_dtype real = st_weight_dtype(job->picture->dtype), dtype = job->result->dtype;
  resampling self = {.job = job,
                     .kernels = ST_FOR_ARCH(engine->arch, st_resamples),
                     .moves = st_moves_for(engine->arch),
                     .finish = dtype == real ? NULL : st_cast_for(engine->arch, real, dtype),
                     .real = real,
                     .channels = st_channels_of(job->picture)};
  const int64_t longest = choose_tile(&self);
  self.room_bytes = self.rows * pitch_for(longest * st_itemsize(real));
  st_work work = {.task = resample_tiles,
                  .context = &self,
                  .items = st_divide_up(job->result->shape.lengths[0], self.rows) * self.strips,
                  .item_cost = self.rows * longest * (widest_window(job->down) + 2)};
  ST_TRY(st_buffer_allocate(engine, 2 * self.room_bytes * st_work_workers(engine, &work),
                            &self.rooms));
  st_status status = st_parallel(engine, &work);
  st_buffer_free(&self.rooms);
  return status;
}
