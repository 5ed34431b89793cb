/* argmin and argmax of a dense tensor, in one pass. */
#include "backend/cpu/reduce/extremes.h"

#include <stdlib.h>

#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"
#include "core/tiling.h"

enum {
  SHORTEST_ROW = 16,       /* shorter rows are transposed, and searched as columns */
  TRANSPOSED_BYTES = 1024, /* of each column of such rows, in one item of work */
  SLICE_BYTES = 256 << 10, /* of a long row, in one item of work */
};

typedef struct {
  const st_extremes_job *job;
  const char *data;
  int64_t *places;
  int64_t size;
  int64_t pieces; /* how many items of work share a block: strips of columns, or slices of a row */
  const st_extreme_kernels *kernels;
  const st_move_kernels *moves;
} search;

static void search_strips(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const search *self = context;
  const st_extremes_job *job = self->job;
  const int64_t pitch = job->width * self->size;
  const int64_t strip = st_round_up(st_divide_up(pitch, self->pieces), ST_CACHE_LINE) / self->size;
  _Alignas(ST_CACHE_LINE) char extremes[ST_MOST_BAND_BYTES];
  for (int64_t item = first; item < end; item++) {
    int64_t block = item / self->pieces, column = item % self->pieces * strip;
    for (int64_t row = 0; row < job->length; row += ST_MOST_BAND_ROWS) {
      if (row > 0 && st_worker_stopped(worker)) return;
      st_rows band = {self->data + (block * job->length + row) * pitch + column * self->size,
                      st_min(ST_MOST_BAND_ROWS, job->length - row),
                      st_min(strip, job->width - column), pitch};
      self->kernels->down(&band, row, job->skips_nan, extremes,
                          self->places + block * job->width + column);
    }
  }
}

static void search_short_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const search *self = context;
  const st_extremes_job *job = self->job;
  const int64_t size = self->size, pitch = st_padded_pitch(TRANSPOSED_BYTES);
  _Alignas(ST_CACHE_LINE) char extremes[TRANSPOSED_BYTES];
  for (int64_t row = first; row < end; row += TRANSPOSED_BYTES / size) {
    st_rows band = {worker->scratch, job->length, st_min(TRANSPOSED_BYTES / size, end - row),
                    pitch};
    st_grid rows = {(char *)self->data + row * job->length * size, size, job->length * size};
    self->moves->move((st_grid){worker->scratch, pitch, size}, rows, band.rows, band.columns, size);
    self->kernels->down(&band, 0, job->skips_nan, extremes, self->places + row);
  }
}

static void search_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const search *self = context;
  const int64_t length = self->job->length, pitch = length * self->size;
  st_rows rows = {self->data + first * pitch, end - first, length, pitch};
  self->kernels->across(&rows, self->job->skips_nan, self->places + first);
}

/* Stores the place of each slice's extreme in its row. The last slice takes what is left over. */
static void search_slices(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const search *self = context;
  const int64_t length = self->job->length, slice = length / self->pieces;
  for (int64_t item = first; item < end; item++) {
    int64_t row = item / self->pieces, piece = item % self->pieces, start = piece * slice;
    st_rows part = {self->data + (row * length + start) * self->size, 1,
                    piece + 1 < self->pieces ? slice : length - start, 0};
    self->kernels->across(&part, self->job->skips_nan, &self->places[item]);
    self->places[item] += start;
  }
}

/* Searches the slices of long rows, and then each row's slices for the best of their extremes. */
static st_status search_long_rows(st_engine *engine, search *self) {
  const st_extremes_job *job = self->job;
  int64_t *results = self->places, items = job->blocks * self->pieces;
  self->places = st_allocate(engine, (size_t)items * sizeof *self->places);
  if (!self->places) return ST_NO_MEMORY;
  st_work work = {search_slices, self, items, .item_cost = job->length / self->pieces};
  st_status status = st_parallel(engine, &work);
  for (int64_t row = 0; status == ST_OK && row < job->blocks; row++) {
    const int64_t *places = self->places + row * self->pieces;
    int64_t winner = 1;
    st_element extreme;
    for (int64_t piece = 0; piece < self->pieces; piece++) {
      st_rows one = {self->data + (row * job->length + places[piece] - 1) * self->size, 1, 1, 0};
      self->kernels->down(&one, piece, job->skips_nan, &extreme, &winner);
    }
    results[row] = places[winner - 1];
  }
  free(self->places);
  return status;
}

static bool has_short_rows(const st_extremes_job *job, int64_t size) {
  return job->width == 1 &&
         (job->length < SHORTEST_ROW || job->length * size < ST_COMMON_PACKET_BYTES);
}

/* Only a search down many columns gains from packets that are wider than the common ones. */
static const st_extreme_kernels *choose_kernels(st_arch arch, const st_extremes_job *job) {
  const st_dtype dtype = job->source->dtype;
  const int64_t size = st_itemsize(dtype);
  const int64_t columns = has_short_rows(job, size) ? job->blocks : job->width;
  if (arch == ST_ARCH_AVX512 && columns * size < 2 * (int64_t)ST_MAX_PACKET_BYTES)
    arch = ST_ARCH_AVX2;
  return &ST_FOR_ARCH(arch, st_extremes)->of[dtype][job->is_max];
}

st_status st_cpu_find_extremes(st_engine *engine, const st_extremes_job *job) {
  search self = {.job = job,
                 .data = st_tensor_data(job->source),
                 .places = (int64_t *)st_tensor_data(job->places),
                 .size = st_itemsize(job->source->dtype),
                 .kernels = choose_kernels(engine->arch, job),
                 .moves = st_moves_for(engine->arch)};
  int64_t row_bytes = job->length * self.size;
  st_work work = {search_rows, &self, job->blocks, .item_cost = job->length};
  if (job->width > 1) {
    self.pieces = st_divide_up(job->width * self.size, ST_MOST_BAND_BYTES);
    work.task = search_strips;
    work.items *= self.pieces;
    work.item_cost *= 2 * job->width / self.pieces;
  } else if (has_short_rows(job, self.size)) {
    work.task = search_short_rows;
    work.scratch_bytes = job->length * st_padded_pitch(TRANSPOSED_BYTES);
  } else if (row_bytes >= 2 * (int64_t)SLICE_BYTES) {
    self.pieces = row_bytes / SLICE_BYTES;
    return search_long_rows(engine, &self);
  }
  return st_parallel(engine, &work);
}
