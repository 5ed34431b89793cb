/* Weighted sums of windows. A separable kernel goes across each row once, and then down. */
#include <string.h>

#include "backend/cpu/filter/filter.h"
#include "backend/cpu/filter/sweep.h"
#include "core/memory.h"

/* The weights that are not 0, and their places. */
typedef struct {
  st_tap *taps;
  char *weights;
  int64_t count;
  st_dtype made; /* what `weigh` gives */
  st_line_weigher *weigh;
} weighing;

typedef struct {
  weighing across, down;
} correlating;

static void weigh(const st_cursor *cursor, const weighing *step, const char *const *rows,
                  char *to) {
  if (step->count == 0) {
    memset(to, 0, (size_t)(cursor->count * st_itemsize(step->made)));
    return;
  }
  step->weigh(to, st_aim_taps(cursor, rows, step->taps, step->count), step->weights, step->count,
              cursor->count);
}

static void weigh_across(const st_cursor *cursor, char *slot) {
  const correlating *self = cursor->sweep->filter;
  weigh(cursor, &self->across, (const char *[]){cursor->spare}, slot);
}

static void weigh_down(const st_cursor *cursor, char *results) {
  const correlating *self = cursor->sweep->filter;
  weigh(cursor, &self->down, cursor->slots, results);
}

/* Lists the taps of a kernel with rows of `columns`. */
static void list_taps(weighing *step, const st_tensor *kernel, int64_t columns,
                      int64_t pixel_step) {
  const int64_t size = st_itemsize(kernel->dtype), count = st_tensor_size(kernel);
  const char *weights = st_tensor_data(kernel);
  for (int64_t i = 0; i < count; i++) {
    const bool is_zero = kernel->dtype == ST_FLOAT32 ? ((const float *)weights)[i] == 0
                                                     : ((const double *)weights)[i] == 0;
    if (is_zero) continue;
    memcpy(step->weights + step->count * size, weights + i * size, (size_t)size);
    step->taps[step->count++] = (st_tap){i / columns, i % columns * pixel_step};
  }
}

st_status st_cpu_correlate(st_engine *engine, const st_filter_job *job) {
  const st_line_table *table = ST_FOR_ARCH(engine->arch, st_lines);
  const st_line_kernels *kernels = table->of[job->working];
  const bool is_separable = !job->kernel;
  const bool makes_bytes = job->result->dtype == ST_UINT8 && job->working == ST_FLOAT32;
  const st_tensor *down = is_separable ? job->down : job->kernel;
  const int64_t count = st_tensor_size(down) + (is_separable ? job->window[1] : 0);
  correlating self = {.across.made = job->working,
                      .across.weigh = kernels->weigh,
                      .down.made = makes_bytes ? ST_UINT8 : job->working,
                      .down.weigh = makes_bytes ? table->weigh_to_bytes : kernels->weigh};
  st_sweep sweep = {.job = job,
                    .filter = &self,
                    .dtype = job->working,
                    .made = self.down.made,
                    .slot_lines = 1,
                    .spare_lines = is_separable,
                    .sources = count,
                    .cost = count / 4 + 1,
                    .reads_into_slot = !is_separable,
                    .across = is_separable ? weigh_across : NULL,
                    .down = weigh_down};
  ST_TRY(st_plan_sweep(engine, &sweep));
  st_buffer lists;
  ST_TRY(st_buffer_allocate(engine, count * (int64_t)(sizeof(st_tap) + sizeof(double)), &lists));
  self.down.taps = (st_tap *)lists.data;
  self.down.weights = (char *)(self.down.taps + count);
  list_taps(&self.down, down, is_separable ? 1 : job->window[1], sweep.step);
  if (is_separable) {
    self.across.taps = self.down.taps + self.down.count;
    self.across.weights = self.down.weights + self.down.count * sizeof(double);
    list_taps(&self.across, job->across, job->window[1], sweep.step);
  }
  const st_status status = st_run_sweep(engine, &sweep);
  st_buffer_free(&lists);
  return status;
}
