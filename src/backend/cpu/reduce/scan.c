/* Running sums, products and extremes. Each element is joined to the total before it, as in NumPy,
   so a line cannot use packets. Instead, neighbouring lines share packets or at least run side by
   side. */
#include <math.h>
#include <string.h>

#include "backend/cpu/runtime/cpu.h"
#include "backend/cpu/runtime/kernels.h"
#include "backend/cpu/runtime/ordered_types.h"
#include "core/complex.h"
#include "core/parallel.h"

enum {
  STRIP = 4096, /* columns; a row of their totals stays in cache */
  NARROW = 16,  /* fewer columns than this do not repay a call for each row */
  BATCH = 8192, /* elements that are converted together, and then scanned while in cache */
  SIDE_BY_SIDE = 4,
};

/* There are `count` lines of `length` elements, laid out alike in `from` and `to`. The steps count
   elements. */
typedef struct {
  char *to;
  const char *from;
  int64_t count, line_step;
  int64_t length, step;
  bool continues; /* true if `to` holds each line's total so far, one step before its start */
} lines;

/* Scans `ways` lines at once, which hides the time that each total waits for the one before. Where
   too few lines are left, the last is repeated. That is safe in place, since reads precede writes.
 */
#define SCAN_WAYS(running, combine, ways)                                                  \
  for (; line + ((ways) > 1) < each.count; line += (ways)) {                               \
    int64_t at[ways], end = each.length * each.step;                                       \
    running totals[ways];                                                                  \
    EACH_WAY(ways) at[way] = st_min(line + way, each.count - 1) * each.line_step;          \
    EACH_WAY(ways) totals[way] = each.continues ? to[at[way] - each.step] : from[at[way]]; \
    if (!each.continues) EACH_WAY(ways) to[at[way]] = totals[way];                         \
    for (int64_t i = each.continues ? 0 : each.step; i < end; i += each.step) {            \
      EACH_WAY(ways) totals[way] = combine(totals[way], from[at[way] + i]);                \
      EACH_WAY(ways) to[at[way] + i] = totals[way];                                        \
    }                                                                                      \
  }
#define EACH_WAY(ways) _Pragma("GCC unroll 4") for (int way = 0; way < (ways); way++)

#define DEFINE_SCAN(name, type, running, combine)     \
  static void name(const lines *given) {              \
    const lines each = *given;                        \
    typedef type element;                             \
    const element *from = (const element *)each.from; \
    element *to = (element *)each.to;                 \
    int64_t line = 0;                                 \
    SCAN_WAYS(running, combine, SIDE_BY_SIDE)         \
    SCAN_WAYS(running, combine, 1)                    \
  }

/* X(CONSTANT, type, type of a running total). Signed integers wrap as unsigned ones do. */
#define SCANNED_DTYPES(X)          \
  X(ST_UINT8, uint8_t, uint64_t)   \
  X(ST_UINT16, uint16_t, uint64_t) \
  X(ST_UINT32, uint32_t, uint64_t) \
  X(ST_UINT64, uint64_t, uint64_t) \
  X(ST_FLOAT32, float, float)      \
  X(ST_FLOAT64, double, double)
#define PLUS(a, b) ((a) + (b))
#define TIMES(a, b) ((a) * (b))
#define DEFINE_SCANS(constant, type, running) \
  DEFINE_SCAN(sum_##type, type, running, PLUS) DEFINE_SCAN(product_##type, type, running, TIMES)
#define LIST_SCANS(constant, type, running) [constant] = {sum_##type, product_##type},

#define LEAST(a, b) ((a) < (b) || isnan((double)(a)) ? (a) : (b))
#define GREATEST(a, b) ((a) > (b) || isnan((double)(a)) ? (a) : (b))
#define DEFINE_EXTREMES(constant, type) \
  DEFINE_SCAN(least_##type, type, type, LEAST) DEFINE_SCAN(greatest_##type, type, type, GREATEST)
#define LIST_EXTREMES(constant, type) [constant] = {least_##type, greatest_##type},

SCANNED_DTYPES(DEFINE_SCANS)
ST_ORDERED_TYPES(DEFINE_EXTREMES)
DEFINE_SCAN(sum_complex64, st_complex64, st_complex64, st_add_complex64)
DEFINE_SCAN(product_complex64, st_complex64, st_complex64, st_mul_complex64)
DEFINE_SCAN(sum_complex128, st_complex128, st_complex128, st_add_complex128)
DEFINE_SCAN(product_complex128, st_complex128, st_complex128, st_mul_complex128)

typedef void (*line_kernel)(const lines *each);
static const line_kernel line_kernels[ST_DTYPE_COUNT][2] = {
    [ST_COMPLEX64] = {sum_complex64, product_complex64},
    [ST_COMPLEX128] = {sum_complex128, product_complex128},
    SCANNED_DTYPES(LIST_SCANS)};
static const line_kernel extreme_kernels[ST_DTYPE_COUNT][2] = {ST_ORDERED_TYPES(LIST_EXTREMES)};

/* The tensors are seen as `blocks` blocks of `length` rows of `width` elements, scanned down each
   block. An item of work is one strip of columns in a group of blocks. */
typedef struct {
  char *target;
  const char *source;
  int64_t size, source_size;
  int64_t blocks, length, width;
  int64_t strips, group;
  st_kernel convert; /* NULL if the source has the target's dtype */
  st_kernel combine;
  line_kernel scan_lines;
} scan;

/* Returns `count` elements from `first` on, in the target's dtype. If they have to be converted,
   they go to their places in the target. */
static const char *read_elements(const scan *self, int64_t first, int64_t count) {
  const char *source = self->source + first * self->source_size;
  if (!self->convert) return source;
  self->convert(count, self->target + first * self->size, (const void *[]){source, NULL, NULL}, 0);
  return self->target + first * self->size;
}

/* Scans `rows` rows of a strip, from `row` on, a packet of columns at a time. */
static void scan_wide(const scan *self, int64_t block, int64_t column, int64_t row, int64_t rows) {
  int64_t columns = st_min(STRIP, self->width - column);
  for (int64_t end = row + rows; row < end; row++) {
    int64_t first = (block * self->length + row) * self->width + column;
    char *to = self->target + first * self->size;
    const char *from = read_elements(self, first, columns);
    if (row > 0)
      self->combine(columns, to, (const void *[]){to - self->width * self->size, from, NULL}, 0);
    else if (from != to)
      memcpy(to, from, (size_t)(columns * self->size));
  }
}

/* Scans `rows` rows, from `row` on, in each of `blocks` blocks that have few columns. */
static void scan_narrow(const scan *self, int64_t block, int64_t blocks, int64_t row,
                        int64_t rows) {
  int64_t block_step = self->length * self->width, first = block * block_step + row * self->width;
  bool is_one_run = rows == self->length;
  const char *from = read_elements(self, first, (is_one_run ? blocks : 1) * rows * self->width);
  for (int64_t i = 1; !is_one_run && i < blocks; i++)
    read_elements(self, first + i * block_step, rows * self->width);
  /* The lines of one call are a column in each block, or else the columns of one block. */
  bool spans_blocks = blocks > self->width;
  lines each = {.count = spans_blocks ? blocks : self->width,
                .line_step = spans_blocks ? block_step : 1,
                .length = rows,
                .step = self->width,
                .continues = row > 0};
  for (int64_t i = 0; i < (spans_blocks ? self->width : blocks); i++) {
    int64_t offset = i * (spans_blocks ? 1 : block_step) * self->size;
    each.to = self->target + first * self->size + offset;
    each.from = from + offset;
    self->scan_lines(&each);
  }
}

static void scan_items(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const scan *self = context;
  int64_t batch = st_max(BATCH / (self->group * st_min(self->width, STRIP)), 1);
  for (int64_t item = first; item < end; item++) {
    int64_t block = item / self->strips * self->group;
    for (int64_t row = 0; row < self->length; row += batch) {
      if (row > 0 && st_worker_stopped(worker)) return;
      int64_t rows = st_min(batch, self->length - row);
      if (self->width < NARROW)
        scan_narrow(self, block, st_min(self->group, self->blocks - block), row, rows);
      else
        scan_wide(self, block, item % self->strips * STRIP, row, rows);
    }
  }
}

st_status st_cpu_scan(st_engine *engine, const st_scan_job *job) {
  const st_tensor *source = job->source, *target = job->target;
  int64_t size = st_itemsize(target->dtype);
  st_dtype dtype = st_is_inexact(target->dtype) ? target->dtype : st_word_dtype(size);
  bool compares = st_is_extreme(job->fold);
  if (compares && target->dtype != ST_BOOL) dtype = target->dtype;
  scan self = {.target = st_tensor_data(target),
               .source = st_tensor_data(source),
               .size = size,
               .source_size = st_itemsize(source->dtype),
               .length = target->shape.lengths[job->axis],
               .width = 1,
               .group = 1,
               .combine = st_math_for(engine->arch, dtype)->operations[job->fold],
               .scan_lines = compares ? extreme_kernels[dtype][job->fold == ST_OP_MAXIMUM]
                                      : line_kernels[dtype][job->fold == ST_OP_MUL]};
  if (source->dtype != target->dtype)
    self.convert = st_cast_for(engine->arch, source->dtype, target->dtype);
  for (int inner = job->axis + 1; inner < target->shape.ndim; inner++)
    self.width *= target->shape.lengths[inner];
  int64_t block_size = self.length * self.width;
  self.blocks = st_tensor_size(target) / block_size;
  self.strips = st_divide_up(self.width, STRIP);
  if (self.width < NARROW)
    self.group = st_min(st_max(BATCH / SIDE_BY_SIDE / block_size, 1) * SIDE_BY_SIDE, self.blocks);
  st_work work = {.task = scan_items,
                  .context = &self,
                  .items = st_divide_up(self.blocks, self.group) * self.strips,
                  .item_cost = 4 * self.group * self.length * st_min(self.width, STRIP)};
  return st_parallel(engine, &work);
}
