/* Samples a picture, a block of pixels at a time. The windows of a block are gathered word by word
   into planes, on which packets then work. A window that meets the border is put together singly.
 */
#include <math.h>
#include <string.h>

#include "backend/cpu/image/vision.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/parallel.h"

/* A tile is one block wide and this high, so that a turned picture's lines are used while cached.
   The windows of a row are prefetched some rows earlier, unless all fits the second-level cache. */
enum { TILE_ROWS = 64, ROWS_AHEAD = 3, CACHED_BYTES = 512 << 10 };

typedef struct {
  const st_sample_job *job;
  const st_sample_kernels *kernels;
  const st_place_kernels *places;
  const st_move_kernels *moves;
  st_sample_blender blend;
  st_kernel widen, finish; /* cast places to float64, and blends to integers; each may be NULL */
  st_interior interior;
  bool has_interior, prefetches;
  double reach; /* No window of a place this far beyond the outer pixels' centres holds a pixel. */
  const char *pixels;
  int64_t size, word_size, channels, pixel_bytes;
  int64_t pitch, column_step, channel_step; /* of the picture, in bytes */
  int64_t strips;
} sampling;

/* Holds the pixels of a block whose windows are not well inside the picture. */
typedef struct {
  int64_t blank_count, edge_count;
  int16_t blanks[ST_SAMPLE_BLOCK]; /* These get only the fill. */
  struct {
    int64_t pixel, indices[2][ST_SAMPLE_CUBIC]; /* of its window's rows and columns, or -1 */
  } edges[ST_SAMPLE_BLOCK];
} strays;

typedef struct {
  st_sample_block block;
  strays strays;
  char finished[ST_SAMPLE_CHANNELS][ST_SAMPLE_BLOCK * sizeof(uint16_t)];
} workspace;

static void find_places(const sampling *self, st_sample_block *block, int64_t row, int64_t left,
                        int64_t count) {
  const st_sample_job *job = self->job;
  if (!job->rows) {
    self->places->project(block, count, job, row + 1, left + 1);
    return;
  }
  const int64_t start = (row * job->width + left) * st_itemsize(job->rows->dtype);
  for (int axis = 0; axis < 2; axis++) {
    const void *from = st_tensor_data(axis ? job->columns : job->rows) + start;
    double *places = block->places[axis];
    if (self->widen)
      self->widen(count, places, &from, 0);
    else
      memcpy(places, from, (size_t)count * sizeof *places);
    for (int64_t i = count; i % (ST_MAX_PACKET_BYTES / sizeof *places); i++) places[i] = 0;
  }
}

static void find_strays(const sampling *self, st_sample_block *block, int64_t count,
                        strays *found) {
  const st_sample_job *job = self->job;
  const int64_t *lengths = job->picture->shape.lengths, width = job->mode;
  const double lowest = 1 - self->reach, bottom = (double)lengths[0] + self->reach;
  const double right = (double)lengths[1] + self->reach;
  const bool has_offsets = self->has_interior, is_affine = self->interior.is_affine;
  int64_t blanks = 0, edges = 0, last_inside = count - 1;
  while (has_offsets && last_inside > 0 && block->offsets[last_inside] == 0) last_inside--;
  for (int64_t i = 0; i < count; i++) {
    if (has_offsets && block->offsets[i] != 0) {
      if (is_affine) i = last_inside; /* A straight line enters the picture only once. */
      continue;
    }
    const double down = block->places[0][i], across = block->places[1][i];
    if (!(down >= lowest && down <= bottom && across >= lowest && across <= right)) {
      found->blanks[blanks++] = (int16_t)i;
      continue;
    }
    for (int axis = 0; axis < 2; axis++) {
      double place = block->places[axis][i] + self->interior.shift;
      if (fabs(place) > ST_FARTHEST_PLACE) place = copysign(ST_FARTHEST_PLACE, place);
      const int64_t whole = (int64_t)place - ((double)(int64_t)place > place);
      if (self->word_size == sizeof(float))
        ((float *)block->fractions[axis])[i] = (float)(place - (double)whole);
      else
        ((double *)block->fractions[axis])[i] = place - (double)whole;
      const int64_t first = whole - (int64_t)self->interior.lowest;
      for (int64_t tap = 0; tap < width; tap++)
        found->edges[edges].indices[axis][tap] =
            st_border_index(job->border, first + tap, lengths[axis]);
    }
    found->edges[edges++].pixel = i;
  }
  found->blank_count = blanks, found->edge_count = edges;
}

ST_INLINE void gather_sized(char *restrict to, const char *from, const int64_t *restrict offsets,
                            int64_t count, int64_t size, int64_t moved) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) memcpy(to + i * size, from + offsets[i], (size_t)moved);
}

/* Copies `size` bytes from each offset. If `size` is 3, it may read a fourth. */
ST_OUT_OF_LINE void gather(char *to, const char *from, const int64_t *offsets, int64_t count,
                           int64_t size) {
  switch (size) {
  case 1: gather_sized(to, from, offsets, count, 1, 1); break;
  case 2: gather_sized(to, from, offsets, count, 2, 2); break;
  case 3:
    gather_sized(to, from, offsets, count - 1, 3, 4);
    memcpy(to + 3 * (count - 1), from + offsets[count - 1], 3);
    break;
  case 4: gather_sized(to, from, offsets, count, 4, 4); break;
  case 6: gather_sized(to, from, offsets, count, 6, 6); break;
  case 8: gather_sized(to, from, offsets, count, 8, 8); break;
  case 12: gather_sized(to, from, offsets, count, 12, 12); break;
  case 16: gather_sized(to, from, offsets, count, 16, 16); break;
  default:
    for (int64_t i = 0; i < count; i++) memcpy(to + i * size, from + offsets[i], (size_t)size);
  }
}

/* Copies one element, with no call. */
ST_INLINE void copy_element(char *to, const void *from, int64_t size) {
  if (size == 1)
    memcpy(to, from, 1);
  else if (size == 4)
    memcpy(to, from, 4);
  else if (size == 2)
    memcpy(to, from, 2);
  else
    memcpy(to, from, 8);
}

/* Returns a channel of the pixel at two indices, or the fill if either is negative. */
ST_INLINE const void *element_at(const sampling *self, int64_t row, int64_t column,
                                 int64_t channel) {
  if (row < 0 || column < 0) return &self->job->fill;
  return self->pixels + row * self->pitch + column * self->column_step +
         channel * self->channel_step;
}

static void pick_block(const sampling *self, workspace *room, char *to, int64_t count) {
  const strays *found = &room->strays;
  if (self->has_interior) gather(to, self->pixels, room->block.offsets, count, self->pixel_bytes);
  for (int64_t i = 0; i < found->edge_count; i++) {
    const int64_t row = found->edges[i].indices[0][0], column = found->edges[i].indices[1][0];
    for (int64_t channel = 0; channel < self->channels; channel++)
      copy_element(to + found->edges[i].pixel * self->pixel_bytes + channel * self->size,
                   element_at(self, row, column, channel), self->size);
  }
}

/* Puts the windows that meet the border into their lanes. */
ST_INLINE void gather_edges(const sampling *self, workspace *room, int64_t first_channel,
                            int64_t channels, int64_t step, int64_t size, int64_t word_size) {
  const int64_t width = self->job->mode, pitch = self->pitch;
  const int64_t column_step = self->column_step, channel_step = self->channel_step;
  const int word_bits = __builtin_ctzll((uint64_t)word_size);
  const char *pixels = self->pixels + first_channel * channel_step,
             *fill = (const char *)&self->job->fill;
  for (int64_t i = 0; i < room->strays.edge_count; i++) {
    const int64_t *rows = room->strays.edges[i].indices[0];
    const int64_t *columns = room->strays.edges[i].indices[1];
    const int64_t lane = room->strays.edges[i].pixel * word_size;
    for (int64_t row = 0; row < width; row++)
      for (int64_t column = 0; column < width; column++) {
        const bool is_fill = (rows[row] | columns[column]) < 0;
        const char *from =
            is_fill ? fill : pixels + rows[row] * pitch + columns[column] * column_step;
#pragma GCC unroll 1
        for (int64_t byte = column * step, end = byte + channels * size; byte < end; byte += size) {
          copy_element(room->block.words[row][byte >> word_bits] + lane + (byte & (word_size - 1)),
                       from, size);
          from += is_fill ? 0 : channel_step;
        }
      }
  }
}

/* Fills the planes of words with some channels. Returns how far apart the pixels of a window's row
   are there: as in the picture if those are all the channels, and otherwise whole words. */
static int64_t gather_windows(const sampling *self, workspace *room, int64_t count,
                              int64_t first_channel, int64_t channels) {
  const int64_t width = self->job->mode, word_size = self->word_size, size = self->size;
  const bool is_whole = channels == self->channels;
  const int64_t step = is_whole ? channels * size : st_round_up(channels * size, word_size);
  const int word_bits = __builtin_ctzll((uint64_t)word_size);
  for (int64_t row = 0; row < width && self->has_interior; row++) {
    const char *from = self->pixels + row * self->pitch + first_channel * size;
    if (is_whole && word_size == 4 && width * step > 4 && self->kernels->gather) {
      self->kernels->gather(room->block.words[row], from, room->block.offsets, count,
                            st_divide_up(width * step, 4));
      continue;
    }
    for (int64_t byte = 0; byte < width * step; byte += word_size)
      gather(room->block.words[row][byte >> word_bits],
             from + (is_whole ? byte : byte / step * self->pixel_bytes + byte % step),
             room->block.offsets, count, word_size);
  }
  /* Constant sizes turn each copy into one move. */
  if (size == 1)
    gather_edges(self, room, first_channel, channels, step, 1, sizeof(float));
  else if (size == sizeof(float))
    gather_edges(self, room, first_channel, channels, step, sizeof(float), sizeof(float));
  else
    gather_edges(self, room, first_channel, channels, step, size, word_size);
  return step;
}

static void blend_block(const sampling *self, workspace *room, char *to, int64_t count) {
  const int64_t size = self->size;
  for (int64_t first = 0; first < self->channels; first += ST_SAMPLE_CHANNELS) {
    const int64_t channels = st_min(ST_SAMPLE_CHANNELS, self->channels - first);
    self->blend(&room->block, count, channels, gather_windows(self, room, count, first, channels));
    st_grid from = {room->block.blends[0], size, sizeof room->block.blends[0]};
    if (self->finish) from = (st_grid){room->finished[0], size, sizeof room->finished[0]};
    const char *planes[ST_SAMPLE_CHANNELS];
    for (int64_t i = 0; i < channels; i++) {
      planes[i] = from.data + i * from.column_step;
      if (self->finish)
        self->finish(count, room->finished[i], (const void *[]){room->block.blends[i]}, 0);
    }
    if (channels == self->channels && channels > 1)
      self->moves->join(to, planes, channels, count, size);
    else
      self->moves->move((st_grid){to + first * size, self->pixel_bytes, size}, from, count,
                        channels, size);
  }
}

/* Unless the fill is 0, one element is written, and what has been written is doubled. */
static void fill_pixels(const sampling *self, char *to, int64_t count) {
  const int64_t bytes = count * self->pixel_bytes;
  if (bytes == 0) return;
  uint64_t bits = 0;
  copy_element((char *)&bits, &self->job->fill, self->size);
  if (bits == 0) {
    memset(to, 0, (size_t)bytes);
    return;
  }
  copy_element(to, &bits, self->size);
  for (int64_t done = self->size; done < bytes; done *= 2)
    memcpy(to + done, to, (size_t)st_min(done, bytes - done));
}

static void fill_blanks(const sampling *self, const strays *found, char *to) {
  for (int64_t i = 0, end; i < found->blank_count; i = end) {
    for (end = i + 1; end < found->blank_count && found->blanks[end] == found->blanks[end - 1] + 1;)
      end++;
    fill_pixels(self, to + found->blanks[i] * self->pixel_bytes, end - i);
  }
}

/* Narrows some columns of a row to those that an affine warp may take into the picture. The margins
   allow for rounding. */
static st_line_span visible_part(const sampling *self, int64_t row, st_line_span columns) {
  double first = (double)columns.first, end = (double)columns.end;
  for (int axis = 0; axis < 2; axis++) {
    const double *factors = self->job->matrix[axis], reach = self->reach + 0.125;
    const double start = factors[0] * (double)(row + 1) + factors[2];
    const double low = (1 - reach - start) / factors[1];
    const double high =
        ((double)self->job->picture->shape.lengths[axis] + reach - start) / factors[1];
    const double enters = (low < high ? low : high) - 1, leaves = (low < high ? high : low) + 1;
    if (isunordered(low, high)) continue;
    if (enters > first) first = enters;
    if (leaves < end) end = leaves;
  }
  return first < end ? (st_line_span){(int64_t)first, (int64_t)end}
                     : (st_line_span){columns.end, columns.end};
}

/* Guesses how many bytes the windows will move in ROWS_AHEAD rows, from how the block's first place
   has moved since `previous`, which it then updates. */
static int64_t bytes_ahead(const sampling *self, const st_sample_block *block, double *previous) {
  int64_t bytes = 0;
  for (int axis = 0; axis < 2; axis++) {
    const double move =
        ROWS_AHEAD * (self->interior.is_affine ? self->job->matrix[axis][0]
                                               : block->places[axis][0] - previous[axis]);
    const int64_t pixels =
        (fabs(move) < TILE_ROWS ? (int64_t)move : 0) + (move > 0) * self->job->mode;
    bytes += pixels * (axis ? self->pixel_bytes : self->pitch);
    previous[axis] = block->places[axis][0];
  }
  return bytes;
}

static void sample_block(const sampling *self, workspace *room, char *line, int64_t row,
                         st_line_span columns, double *previous) {
  const int64_t count = columns.end - columns.first;
  char *to = line + columns.first * self->pixel_bytes;
  find_places(self, &room->block, row, columns.first, count);
  room->strays.blank_count = room->strays.edge_count = 0;
  const int64_t ahead = self->prefetches ? bytes_ahead(self, &room->block, previous) : 0;
  for (int64_t byte = 0; ahead && byte < count * self->pixel_bytes; byte += ST_CACHE_LINE)
    st_prefetch(to, self->job->width * self->pixel_bytes + byte);
  if (!self->has_interior || self->places->locate(&room->block, count, &self->interior, ahead) > 0)
    find_strays(self, &room->block, count, &room->strays);
  if (room->strays.blank_count < count)
    (self->blend ? blend_block : pick_block)(self, room, to, count);
  fill_blanks(self, &room->strays, to);
}

static void sample_tiles(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const sampling *self = context;
  const st_sample_job *job = self->job;
  const bool trims = self->interior.is_affine && job->border == ST_PAD_CONSTANT;
  for (int64_t tile = first; tile < end; tile++) {
    const int64_t top = tile / self->strips * TILE_ROWS;
    const int64_t left = tile % self->strips * ST_SAMPLE_BLOCK;
    const st_line_span all = {left, st_min(left + ST_SAMPLE_BLOCK, job->width)};
    double previous[2] = {0};
    for (int64_t row = top; row < st_min(top + TILE_ROWS, job->height); row++) {
      char *line = st_tensor_data(job->result) + row * job->width * self->pixel_bytes;
      const st_line_span seen = trims ? visible_part(self, row, all) : all;
      fill_pixels(self, line + left * self->pixel_bytes, seen.first - left);
      if (seen.first < seen.end)
        sample_block(self, (workspace *)worker->scratch, line, row, seen, previous);
      fill_pixels(self, line + seen.end * self->pixel_bytes, all.end - seen.end);
    }
  }
}

/* Gathering reads whole words, so a window is well inside only if those end within its rows.
   None is if the rows are not dense. */
static void find_interior(sampling *self) {
  const int64_t *lengths = self->job->picture->shape.lengths, width = self->job->mode;
  const int64_t lowest = st_max(width / 2, 1);
  const int64_t spare = self->blend ? st_divide_up(self->word_size - self->size, self->pixel_bytes)
                                    : self->pixel_bytes == 3;
  self->has_interior = self->column_step == self->pixel_bytes &&
                       (self->channels == 1 || self->channel_step == self->size) &&
                       lengths[0] >= width && lengths[1] >= width + spare;
  self->interior = (st_interior){.pixels = self->pixels,
                                 .shift = self->blend ? 0 : 0.5,
                                 .lowest = (double)lowest,
                                 .highest = {(double)(lengths[0] - width + lowest),
                                             (double)(lengths[1] - width - spare + lowest)},
                                 .steps = {(double)self->pitch, (double)self->pixel_bytes},
                                 .fraction_size = self->blend ? self->word_size : 0,
                                 .is_affine = !self->job->rows && st_is_affine(self->job)};
}

st_status st_cpu_sample(st_engine *engine, const st_sample_job *job) {
  const st_sample_kernels *kernels = ST_FOR_ARCH(engine->arch, st_samples);
  const st_dtype dtype = job->picture->dtype, real = st_weight_dtype(dtype);
  const int64_t size = st_itemsize(dtype), channels = st_channels_of(job->picture);
  sampling self = {.job = job,
                   .kernels = kernels,
                   .places = ST_FOR_ARCH(engine->arch, st_places),
                   .moves = st_moves_for(engine->arch),
                   .reach = job->border == ST_PAD_CONSTANT ? (double)job->mode / 2 : INFINITY,
                   .pixels = st_tensor_data(job->picture),
                   .size = size,
                   .word_size = st_itemsize(real),
                   .channels = channels,
                   .pixel_bytes = channels * size,
                   .pitch = job->picture->strides[0] * size,
                   .column_step = job->picture->strides[1] * size,
                   .channel_step = channels > 1 ? job->picture->strides[2] * size : size,
                   .strips = st_divide_up(job->width, ST_SAMPLE_BLOCK)};
  if (job->mode != ST_SAMPLE_NEAREST)
    self.blend = (job->mode == ST_SAMPLE_CUBIC ? kernels->cubic : kernels->linear)[dtype];
  if (self.blend && dtype != real) self.finish = st_cast_for(engine->arch, real, dtype);
  if (job->rows && job->rows->dtype != ST_FLOAT64)
    self.widen = st_cast_for(engine->arch, job->rows->dtype, ST_FLOAT64);
  const int64_t pixel_count = job->height * job->width;
  self.prefetches = st_tensor_bytes(job->picture) + pixel_count * self.pixel_bytes > CACHED_BYTES;
  find_interior(&self);
  const int64_t pixels = st_min(job->height, TILE_ROWS) * st_min(job->width, ST_SAMPLE_BLOCK);
  return st_parallel(engine,
                     &(st_work){.task = sample_tiles,
                                .context = &self,
                                .items = st_divide_up(job->height, TILE_ROWS) * self.strips,
                                .item_cost = pixels * (8 + channels * job->mode * job->mode),
                                .scratch_bytes = sizeof(workspace)});
}
