/* Finds the true elements of a mask. Counting them first tells each chunk where its results go. */
#include <string.h>

#include "backend/cpu/index/select.h"
#include "core/parallel.h"

enum { CHUNK = 8 * ST_PLACES_PER_BLOCK, STRIP = 64 << 10 };

typedef struct mask_reader mask_reader;

struct mask_reader {
  st_arch arch;
  const st_counted_mask *job;
  /* Takes `count` places of true elements, which have `before` others in front of them. */
  void (*visit)(const mask_reader *self, const st_worker *worker, const int64_t *places,
                int64_t count, int64_t before);
  const st_tensor *table;
  char *result;
};

static int64_t count_chunks(const st_counted_mask *job) {
  return st_divide_up(st_tensor_size(job->mask), CHUNK);
}

static void tally_chunks(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const mask_reader *self = context;
  const st_tensor *mask = self->job->mask;
  for (int64_t chunk = first; chunk < end; chunk++)
    ((int64_t *)st_tensor_data(&self->job->subtotals))[chunk + 1] =
        ST_FOR_ARCH(self->arch, st_selects)
            ->count_true((uint8_t *)st_tensor_data(mask) + chunk * CHUNK,
                         st_min(CHUNK, st_tensor_size(mask) - chunk * CHUNK));
}

/* The subtotals say, for each chunk of the mask, how many elements are true before it. */
st_status st_cpu_count_true(st_engine *engine, st_counted_mask *job) {
  int64_t chunks = count_chunks(job);
  ST_TRY(st_tensor_allocate(engine, ST_INT64, &(st_shape){1, {chunks + 1}}, &job->subtotals));
  mask_reader self = {.arch = engine->arch, .job = job};
  st_work work = {.task = tally_chunks, .context = &self, .items = chunks, .item_cost = CHUNK / 4};
  ST_TRY(st_parallel(engine, &work));
  int64_t *starts = (int64_t *)st_tensor_data(&job->subtotals);
  starts[0] = 0;
  for (int64_t chunk = 0; chunk < chunks; chunk++) starts[chunk + 1] += starts[chunk];
  job->count = starts[chunks];
  return ST_OK;
}

static void visit_chunks(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const mask_reader *self = context;
  const st_tensor *mask = self->job->mask;
  const int64_t *starts = (const int64_t *)st_tensor_data(&self->job->subtotals);
  int64_t before = starts[first], last = st_min(end * CHUNK, st_tensor_size(mask));
  int64_t places[ST_PLACES_PER_BLOCK];
  for (int64_t at = first * CHUNK; at < last; at += ST_PLACES_PER_BLOCK) {
    int64_t count = ST_FOR_ARCH(self->arch, st_selects)
                        ->find_true((const uint8_t *)st_tensor_data(mask), at,
                                    st_min(at + ST_PLACES_PER_BLOCK, last), places);
    /* Another process may be writing to a mask that is mapped from a file. */
    count = st_min(count, starts[end] - before);
    if (count > 0) self->visit(self, worker, places, count, before);
    before += count;
  }
}

static st_status visit_true(st_engine *engine, mask_reader *self, const st_tensor *result) {
  self->arch = engine->arch;
  self->result = st_tensor_data(result);
  int64_t chunks = count_chunks(self->job);
  st_work work = {.task = visit_chunks,
                  .context = self,
                  .items = chunks,
                  .item_cost = 2 * CHUNK + st_tensor_size(result) / chunks};
  return st_parallel(engine, &work);
}

static void copy_rows(const mask_reader *self, const st_worker *worker, const int64_t *places,
                      int64_t count, int64_t before) {
  const st_tensor *table = self->table;
  int64_t size = st_itemsize(table->dtype), width = table->shape.lengths[2];
  for (int64_t column = 0; column < width; column += STRIP) {
    if (width > ST_PLACES_PER_BLOCK && st_worker_stopped(worker)) return;
    st_grid from = {st_tensor_data(table) + column * table->strides[2] * size,
                    table->strides[1] * size, table->strides[2] * size};
    st_gather_rows(self->arch, self->result + (before * width + column) * size, width * size, from,
                   places, count, st_min(STRIP, width - column), size);
  }
}

/* Stores the indices of the places, along the `ndim` axes of a mask. */
ST_INLINE void unravel(int ndim, const int64_t *lengths, const int64_t *places, int64_t count,
                       int64_t *restrict to) {
  int last = ndim - 1;
  int64_t row[ST_MAX_NDIM] = {0}, row_start = 0, width = lengths[last];
  for (int64_t i = 0; i < count; i++, to += ndim) {
    int64_t column = places[i] - row_start;
    if (column >= width) {
      /* Only a step past a whole row takes a division. */
      int64_t carry = column - width < width ? 1 : column / width;
      row_start += carry * width, column -= carry * width;
      row[last - 1] += carry;
      for (int axis = last - 1; axis > 0 && row[axis] >= lengths[axis]; axis--) {
        row[axis - 1] += row[axis] / lengths[axis];
        row[axis] %= lengths[axis];
      }
    }
    for (int axis = 0; axis < last; axis++) to[axis] = row[axis] + 1;
    to[last] = column + 1;
  }
}

static void write_indices(const mask_reader *self, const st_worker *worker, const int64_t *places,
                          int64_t count, int64_t before) {
  (void)worker;
  const st_shape *shape = &self->job->mask->shape;
  int64_t *to = (int64_t *)self->result + before * shape->ndim;
  switch (shape->ndim) {
  case 1:
    for (int64_t i = 0; i < count; i++) to[i] = places[i] + 1;
    break;
  case 2: unravel(2, shape->lengths, places, count, to); break;
  case 3: unravel(3, shape->lengths, places, count, to); break;
  default: unravel(shape->ndim, shape->lengths, places, count, to); break;
  }
}

st_status st_cpu_compress(st_engine *engine, const st_counted_mask *job, const st_tensor *table,
                          const st_tensor *result) {
  mask_reader self = {.job = job, .visit = table ? copy_rows : write_indices, .table = table};
  return visit_true(engine, &self, result);
}
