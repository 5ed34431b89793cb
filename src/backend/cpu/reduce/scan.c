/* Running sums and products, in place. Each element follows the one before it, as in NumPy. */
#include "backend/cpu/runtime/cpu.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/parallel.h"

enum { STRIP = 4096, NARROW = 8, POLL_ELEMENTS = 64 << 10 };

/* The tensor as blocks of `length` rows of `width` elements; an item is one strip of a block. */
typedef struct {
  char *data;
  int64_t length, width, strips, size;
  const st_fold_kernels *kernels;
  st_kernel combine;
} scan;

/* Rows after the first take in their predecessors. */
static void scan_rows(const scan *self, char *data, int64_t rows, int64_t columns) {
  int64_t pitch = self->width * self->size;
  if (columns < NARROW) {
    for (int64_t column = 0; column < columns; column++)
      self->kernels->scan(data + column * self->size, rows, self->width);
    return;
  }
  for (int64_t row = 1; row < rows; row++) {
    const void *in[] = {data + (row - 1) * pitch, data + row * pitch, NULL};
    self->combine(columns, data + row * pitch, in, 0);
  }
}

static void scan_strips(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const scan *self = context;
  for (int64_t item = first; item < end; item++) {
    int64_t column = item % self->strips * STRIP, columns = st_min(STRIP, self->width - column);
    int64_t start = item / self->strips * self->length, batch = POLL_ELEMENTS / columns;
    for (int64_t row = 0; row < self->length - 1; row += batch) {
      if (row > 0 && st_worker_stopped(worker)) return;
      scan_rows(self, self->data + ((start + row) * self->width + column) * self->size,
                st_min(batch + 1, self->length - row), columns);
    }
  }
}

st_status st_cpu_scan(st_engine *engine, const st_scan_job *job) {
  const st_tensor *tensor = job->target;
  scan self = {.data = st_tensor_data(tensor),
               .length = tensor->shape.lengths[job->axis],
               .width = 1,
               .size = st_itemsize(tensor->dtype),
               .kernels = st_fold_for(engine->arch, job->fold, tensor->dtype),
               .combine = st_math_for(engine->arch, tensor->dtype)->operations[job->fold]};
  for (int inner = job->axis + 1; inner < tensor->shape.ndim; inner++)
    self.width *= tensor->shape.lengths[inner];
  self.strips = st_divide_up(self.width, STRIP);
  int64_t blocks = st_tensor_size(tensor) / (self.length * self.width);
  st_work work = {.task = scan_strips,
                  .context = &self,
                  .items = blocks * self.strips,
                  .item_cost = 4 * self.length * st_min(self.width, STRIP)};
  return st_parallel(engine, &work);
}
