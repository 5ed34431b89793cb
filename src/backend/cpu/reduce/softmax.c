/* Softmax of dense lines, a few at a time, so that every step after the first finds them in cache. */
#include "backend/cpu/reduce/fold.h"
#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"

enum {
  BATCH_BYTES = 8 << 10,
  SHORTEST_ROW = 16,
  LONGEST_ROW = 64 << 10,
  ELEMENT_COST = 12,
};

typedef struct {
  const char *source;
  char *target;
  int64_t length, size;
  const st_fold_kernels *maximum, *sum;
  st_element lowest, zero;
  const st_kernel *operations;
} softmax;

/* Shorter rows do not fill packets, and longer ones are better shared between threads. */
bool st_cpu_softmax_suits(const st_device *device, int64_t row_length) {
  (void)device;
  return row_length >= SHORTEST_ROW && row_length <= LONGEST_ROW;
}

/* Applies an operation of two operands to each row and that row's own number. */
static void apply_by_row(const softmax *self, st_operation operation, char *to, const st_rows *rows,
                         const char *numbers) {
  _Alignas(ST_MAX_PACKET_BYTES) char number[ST_MAX_PACKET_BYTES];
  for (int64_t row = 0; row < rows->rows; row++) {
    st_splat(number, numbers + row * self->size, self->size);
    const void *in[] = {rows->data + row * rows->pitch, number, NULL};
    self->operations[operation](rows->columns, to + row * rows->pitch, in, 1 << 1);
  }
}

static void normalize_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const softmax *self = context;
  const int64_t pitch = self->length * self->size, batch = st_max(BATCH_BYTES / pitch, 1);
  _Alignas(ST_CACHE_LINE) char per_row[BATCH_BYTES / SHORTEST_ROW];
  for (int64_t row = first; row < end; row += batch) {
    st_rows rows = {self->source + row * pitch, st_min(batch, end - row), self->length, pitch};
    self->maximum->across(&rows, per_row, &self->lowest);
    apply_by_row(self, ST_OP_SUB, worker->scratch, &rows, per_row);
    rows.data = worker->scratch;
    self->operations[ST_OP_EXP](rows.rows * rows.columns, worker->scratch,
                                (const void *[]){rows.data, NULL, NULL}, 0);
    self->sum->across(&rows, per_row, &self->zero);
    apply_by_row(self, ST_OP_DIV, self->target + row * pitch, &rows, per_row);
  }
}

st_status st_cpu_softmax(st_engine *engine, const st_softmax_job *job) {
  const st_tensor *target = job->target;
  st_dtype dtype = target->dtype;
  softmax self = {.source = st_tensor_data(job->source),
                  .target = st_tensor_data(target),
                  .length = target->shape.lengths[target->shape.ndim - 1],
                  .size = st_itemsize(dtype),
                  .maximum = st_fold_for(engine->arch, ST_OP_MAXIMUM, dtype),
                  .sum = st_fold_for(engine->arch, ST_OP_ADD, dtype),
                  .lowest = st_fold_identity(ST_OP_MAXIMUM, dtype),
                  .zero = st_fold_identity(ST_OP_ADD, dtype),
                  .operations = st_math_for(engine->arch, dtype)->operations};
  st_work work = {.task = normalize_rows,
                  .context = &self,
                  .items = st_tensor_size(target) / self.length,
                  .item_cost = ELEMENT_COST * self.length,
                  .scratch_bytes = st_max(BATCH_BYTES, self.length * self.size)};
  return st_parallel(engine, &work);
}
