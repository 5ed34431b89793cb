/* Canny's detector of edges, with OpenCV's choices. A sweep marks the peaks of the gradient as weak
   or strong, and one thread then follows the weak ones that lead to a strong one. */
#include <math.h>
#include <string.h>

#include "backend/cpu/filter/filter.h"
#include "backend/cpu/filter/sweep.h"
#include "backend/cpu/runtime/kernels.h"

/* A peak depends on the gradients around it, and those on the pixels around them. */
enum { REACH = 2, SIDE = 2 * REACH + 1 };

/* After the line that is read, the spare lines hold gradients: those of three rows, and those of
   the channels so far. */
enum { GRADIENT_LINES = 3, KEPT_ROWS = 3, SPARE_LINES = 1 + (KEPT_ROWS + 1) * GRADIENT_LINES };

typedef struct {
  const st_edge_kernels *kernels;
  float low, high;
} detecting;

static int64_t padded_width(const st_cursor *cursor) {
  return cursor->band->right - cursor->band->left + SIDE - 1;
}

static void split_channels(const st_cursor *cursor, char *slot) {
  const st_sweep *sweep = cursor->sweep;
  const int64_t width = padded_width(cursor), size = sizeof(float);
  st_moves_for(sweep->arch)
      ->move((st_grid){slot, width * size, size}, (st_grid){cursor->spare, size, sweep->step},
             sweep->step / size, width, size);
}

static st_gradients gradients_at(const st_cursor *cursor, int64_t index) {
  const int64_t pitch = cursor->sweep->pitch;
  char *first = cursor->spare + (1 + index * GRADIENT_LINES) * pitch;
  return (st_gradients){(float *)first, (float *)(first + pitch), (float *)(first + 2 * pitch)};
}

static st_gradients gradients_of(const st_cursor *cursor, int64_t row) {
  return gradients_at(cursor, (row + 1) % KEPT_ROWS);
}

/* Finds the strongest gradient among the channels, for a row of the strip and a pixel on each side.
   Outside the picture the strength is 0. */
static void find_gradients(const st_cursor *cursor, int64_t row) {
  const detecting *self = cursor->sweep->filter;
  const int64_t *size = cursor->sweep->job->picture->shape.lengths;
  const int64_t width = padded_width(cursor), count = width - 2;
  const st_gradients turns[] = {gradients_of(cursor, row), gradients_at(cursor, KEPT_ROWS)};
  if (row < 0 || row == size[0]) {
    memset(turns[0].strength, 0, (size_t)count * sizeof(float));
    return;
  }
  const char *const *slots = cursor->slots + REACH - 1 + (row - cursor->row);
  for (int64_t channel = 0; channel < size[2]; channel++) {
    const float *rows[3];
    for (int i = 0; i < 3; i++) rows[i] = (const float *)slots[i] + channel * width;
    const int64_t turn = (size[2] - 1 - channel) % 2;
    self->kernels->find_gradients(turns[turn], rows, channel > 0 ? &turns[1 - turn] : NULL, count);
  }
  if (cursor->band->left == 0) turns[0].strength[0] = 0;
  if (cursor->band->right == size[1]) turns[0].strength[count - 1] = 0;
}

static void mark_peaks(const st_cursor *cursor, char *marks) {
  const detecting *self = cursor->sweep->filter;
  const st_band *band = cursor->band;
  const int64_t row = cursor->row;
  for (int64_t due = row == band->top ? row - 1 : row + 1; due <= row + 1; due++)
    find_gradients(cursor, due);
  const st_gradients rows[] = {gradients_of(cursor, row - 1), gradients_of(cursor, row),
                               gradients_of(cursor, row + 1)};
  self->kernels->mark_peaks(marks, rows, self->low, self->high, band->right - band->left);
}

/* The eight neighbours of a mark, in a map whose rows are `pitch` apart. */
typedef struct {
  int64_t offsets[8];
} neighbours;

/* Makes a weak mark strong, with all the weak ones that it leads to. The search needs no stack,
   since each mark keeps the way back in its upper bits. */
static st_status follow(st_engine *engine, uint8_t *start, const neighbours *near,
                        int64_t *unpolled) {
  enum { MARK_BITS = 2, STEP_COST = 32 };
  *start = ST_STRONG_EDGE;
  for (uint8_t *at = start;;) {
    if ((*unpolled += STEP_COST) > ST_COST_PER_POLL) {
      *unpolled = 0;
      ST_TRY(st_poll(engine));
    }
    unsigned ways = 0;
    for (int way = 0; way < 8; way++) ways |= (unsigned)(at[near->offsets[way]] & 1) << way;
    if (ways) {
      const int way = __builtin_ctz(ways);
      at += near->offsets[way];
      *at = (uint8_t)(ST_STRONG_EDGE | way << MARK_BITS);
    } else if (at != start) {
      at -= near->offsets[*at >> MARK_BITS];
    } else {
      return ST_OK;
    }
  }
}

/* `marks` lies in a frame of pixels that are no edges. */
static st_status link_edges(st_engine *engine, const st_tensor *marks, const st_tensor *result) {
  const int64_t rows = marks->shape.lengths[0], columns = marks->shape.lengths[1];
  const int64_t pitch = marks->strides[0];
  const neighbours near = {{1, -1, pitch, -pitch, pitch + 1, pitch - 1, 1 - pitch, -1 - pitch}};
  uint8_t *first = (uint8_t *)st_tensor_data(marks);
  int64_t unpolled = 0;
  for (uint8_t *row = first; row < first + rows * pitch; row += pitch) {
    if ((unpolled += columns) > ST_COST_PER_POLL) {
      unpolled = 0;
      ST_TRY(st_poll(engine));
    }
    for (uint8_t *at = row; (at = memchr(at, ST_WEAK_EDGE, (size_t)(row + columns - at))); at++) {
      int around = 0;
      for (int way = 0; way < 8; way++) around |= at[near.offsets[way]];
      if (around & ST_STRONG_EDGE) ST_TRY(follow(engine, at, &near, &unpolled));
    }
  }
  uint8_t *restrict edges = (uint8_t *)st_tensor_data(result);
  for (int64_t row = 0; row < rows; row++)
    for (int64_t i = 0; i < columns; i++)
      edges[row * columns + i] = (first[row * pitch + i] & ST_STRONG_EDGE) != 0;
  return ST_OK;
}

/* Gives a float32 that the same float32 values exceed as `threshold`. */
static float round_down(double threshold) {
  const float near = (float)threshold;
  return near > threshold ? nextafterf(near, -INFINITY) : near;
}

static st_status mark_picture(st_engine *engine, const st_filter_job *job, const st_tensor *marks) {
  const bool has_channels = job->picture->shape.lengths[2] > 1;
  const st_filter_job marking = {.picture = job->picture,
                                 .result = marks,
                                 .window = {SIDE, SIDE},
                                 .before = {REACH, REACH},
                                 .border = ST_PAD_EDGE};
  const detecting self = {ST_FOR_ARCH(engine->arch, st_edges), round_down(job->low),
                          round_down(job->high)};
  st_sweep sweep = {.job = &marking,
                    .filter = &self,
                    .dtype = ST_FLOAT32,
                    .made = ST_UINT8,
                    .slot_lines = 1,
                    .spare_lines = SPARE_LINES,
                    .cost = 4,
                    .reads_into_slot = !has_channels,
                    .across = has_channels ? split_channels : NULL,
                    .down = mark_peaks};
  ST_TRY(st_plan_sweep(engine, &sweep));
  return st_run_sweep(engine, &sweep);
}

st_status st_cpu_canny(st_engine *engine, const st_filter_job *job) {
  const int64_t rows = job->result->shape.lengths[0], pitch = job->result->shape.lengths[1] + 2;
  st_tensor framed;
  ST_TRY(st_tensor_allocate(engine, ST_UINT8, &(st_shape){3, {rows + 2, pitch, 1}}, &framed));
  char *frame = st_tensor_data(&framed);
  memset(frame, ST_NO_EDGE, (size_t)pitch);
  memset(frame + (rows + 1) * pitch, ST_NO_EDGE, (size_t)pitch);
  for (int64_t row = 1; row <= rows; row++)
    frame[row * pitch] = frame[row * pitch + pitch - 1] = ST_NO_EDGE;
  st_tensor marks = framed;
  marks.shape = job->result->shape;
  marks.offset += pitch + 1;
  st_status status = mark_picture(engine, job, &marks);
  if (status == ST_OK) status = link_edges(engine, &marks, job->result);
  st_tensor_release(&framed);
  return status;
}
