/* The first place of a value in each dense row. A search stops there, which a fold cannot. */
#include <string.h>

#include "backend/cpu/runtime/cpu.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/parallel.h"

enum { BLOCK = 256, POLL_EVERY = 1024 * BLOCK };

typedef struct {
  const char *rows, *values;
  int64_t *places;
  int64_t length;
  st_dtype dtype;
  const st_math_kernels *math;
} finder;

static int64_t find_in_row(const finder *self, const st_worker *worker, int64_t row) {
  int64_t size = st_itemsize(self->dtype);
  _Alignas(ST_MAX_PACKET_BYTES) char wanted[ST_MAX_PACKET_BYTES], found[BLOCK];
  st_splat(wanted, self->values + row * size, size);
  double value = st_number_to_real(st_element_load(self->dtype, wanted));
  st_kernel test = self->math->operations[value == value ? ST_OP_EQ : ST_OP_ISNAN];
  for (int64_t first = 0; first < self->length; first += BLOCK) {
    if (first > 0 && first % POLL_EVERY == 0 && st_worker_stopped(worker)) break;
    int64_t count = st_min(BLOCK, self->length - first);
    const void *in[] = {self->rows + (row * self->length + first) * size, wanted, NULL};
    test(count, found, in, 2);
    const char *hit = memchr(found, true, (size_t)count);
    if (hit) return first + (hit - found) + 1;
  }
  return self->length;
}

static void find_in_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const finder *self = context;
  for (int64_t row = first; row < end; row++) self->places[row] = find_in_row(self, worker, row);
}

st_status st_cpu_find_first(st_engine *engine, const st_find_job *job) {
  const st_tensor *source = job->source, *values = job->values;
  int64_t rows = st_tensor_size(values);
  finder self = {st_tensor_data(source),
                 st_tensor_data(values),
                 (int64_t *)st_tensor_data(job->places),
                 st_tensor_size(source) / rows,
                 source->dtype,
                 st_math_for(engine->arch, source->dtype)};
  return st_parallel(
      engine,
      &(st_work){.task = find_in_rows, .context = &self, .items = rows, .item_cost = self.length});
}
