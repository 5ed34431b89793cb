/* Softmax of dense tensors, and its logarithm. It takes a few lines at a time through all of its
   steps, so that only the first step waits for memory. */
#include "backend/cpu/reduce/fold.h"
#include "backend/cpu/runtime/cpu.h"
#include "core/parallel.h"
#include "core/read_ahead.h"

enum {
  BATCH_BYTES = 12 << 10,
  SHORTEST_ROW = 16,                           /* shorter rows do not fill packets */
  LONGEST_ROW = 64 << 10,                      /* longer rows are better shared between threads */
  LONGEST_COLUMN = 4 * ST_LONGEST_RUNNING_SUM, /* longer columns need a pairwise sum */
  MOST_LINES = 512,                            /* in a batch */
  ELEMENT_COST = 5,
};

/* The tensors are seen as blocks of `length` rows of `width` elements. If the width is 1, each
   block is one line in memory, and otherwise each of its columns is a line. */
typedef struct {
  const char *source;
  char *target;
  int64_t length, width, size;
  int64_t lines, batches; /* how many lines a batch has, and how many batches a block's columns */
  const st_fold_kernels *maximum, *sum;
  st_element lowest, zero;
  _Alignas(ST_MAX_WORD_SIZE) char ones[ST_MAX_PACKET_BYTES];
  const st_kernel *operations;
  bool is_log, reads_ahead;
} softmax;

bool st_cpu_softmax_suits(const st_device *device, int64_t length, int64_t width) {
  (void)device;
  if (width > 1) return width >= SHORTEST_ROW && length <= LONGEST_COLUMN;
  return length >= SHORTEST_ROW && length <= LONGEST_ROW;
}

static void fold_lines(const softmax *self, const st_fold_kernels *kernels,
                       const st_element *identity, const st_rows *rows, char *totals) {
  if (self->width == 1) {
    kernels->across(rows, totals, identity);
    return;
  }
  for (int64_t at = 0; at < rows->columns * self->size; at += ST_MAX_PACKET_BYTES)
    st_splat(totals + at, identity, self->size);
  kernels->down(rows, totals);
}

/* Applies an operation to each element and its line's number. Where rows follow each other closely,
   a row's last packet runs on into the next row, which then overwrites what it left. */
static void apply_by_line(const softmax *self, st_operation operation, char *to, int64_t to_pitch,
                          const st_rows *rows, const char *numbers) {
  int64_t bytes = rows->columns * self->size, overrun = rows->columns;
  if (to_pitch == bytes && rows->pitch == bytes)
    overrun = st_round_up(bytes, ST_MAX_PACKET_BYTES) / self->size;
  _Alignas(ST_MAX_PACKET_BYTES) char number[ST_MAX_PACKET_BYTES];
  bool is_by_row = self->width == 1;
  for (int64_t row = 0; row < rows->rows; row++) {
    if (is_by_row) st_splat(number, numbers + row * self->size, self->size);
    const void *in[] = {rows->data + row * rows->pitch, is_by_row ? number : numbers, NULL};
    self->operations[operation](row + 1 < rows->rows ? overrun : rows->columns, to + row * to_pitch,
                                in, (unsigned)is_by_row << 1);
  }
}

/* The exponential is the one step that is long enough to hide a prefetch of the next rows. */
static void exponentiate(const softmax *self, int64_t first, int64_t count, char *to,
                         const char *from) {
  enum { PART_BYTES = 1024 };
  const int64_t bytes = count * self->size, part = self->reads_ahead ? PART_BYTES : bytes;
  const int64_t next = first * self->size + bytes, end = self->reads_ahead ? next + bytes : next;
  st_due source = {self->source, next, end}, target = {self->target, next, end};
  for (int64_t at = 0; at < bytes; at += part) {
    st_advance_due(&source, PART_BYTES);
    st_advance_due(&target, PART_BYTES);
    self->operations[ST_OP_EXP](st_min(part, bytes - at) / self->size, to + at,
                                (const void *[]){from + at, NULL, NULL}, 0);
  }
}

/* Computes exp(x - max), which cannot overflow, and scales each line of that to a sum of 1. The
   logarithm is x - max less that of the sum, so it keeps x - max in scratch of its own. */
static void normalize(const softmax *self, int64_t first, st_rows rows, char *scratch) {
  _Alignas(ST_CACHE_LINE) char per_line[MOST_LINES * ST_MAX_WORD_SIZE];
  rows.data = self->source + first * self->size;
  int64_t count = rows.rows * rows.columns, lines = self->width == 1 ? rows.rows : rows.columns;
  char *below = scratch + (self->is_log ? st_round_up(count * self->size, ST_CACHE_LINE) : 0);
  st_rows powers = {scratch, rows.rows, rows.columns, rows.columns * self->size};
  fold_lines(self, self->maximum, &self->lowest, &rows, per_line);
  apply_by_line(self, ST_OP_SUB, below, powers.pitch, &rows, per_line);
  exponentiate(self, first, count, scratch, below);
  fold_lines(self, self->sum, &self->zero, &powers, per_line);
  if (self->is_log)
    self->operations[ST_OP_LOG](lines, per_line, (const void *[]){per_line, NULL, NULL}, 0);
  else
    self->operations[ST_OP_DIV](lines, per_line, (const void *[]){self->ones, per_line, NULL}, 1);
  apply_by_line(self, self->is_log ? ST_OP_SUB : ST_OP_MUL, self->target + first * self->size,
                rows.pitch, &(st_rows){below, powers.rows, powers.columns, powers.pitch}, per_line);
}

static void normalize_rows(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const softmax *self = context;
  for (int64_t row = first; row < end; row += self->lines) {
    st_rows rows = {NULL, st_min(self->lines, end - row), self->length, self->length * self->size};
    normalize(self, row * self->length, rows, worker->scratch);
  }
}

static void normalize_columns(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const softmax *self = context;
  for (int64_t item = first; item < end; item++) {
    int64_t block = item / self->batches, column = item % self->batches * self->lines;
    st_rows rows = {NULL, self->length, st_min(self->lines, self->width - column),
                    self->width * self->size};
    normalize(self, block * self->length * self->width + column, rows, worker->scratch);
  }
}

static st_status run(st_engine *engine, const st_softmax_job *job, bool is_log) {
  st_dtype dtype = job->target->dtype;
  softmax self = {.source = st_tensor_data(job->source),
                  .target = st_tensor_data(job->target),
                  .length = job->length,
                  .width = job->width,
                  .size = st_itemsize(dtype),
                  .maximum = st_fold_for(engine->arch, ST_OP_MAXIMUM, dtype),
                  .sum = st_fold_for(engine->arch, ST_OP_ADD, dtype),
                  .lowest = st_fold_identity(ST_OP_MAXIMUM, dtype),
                  .zero = st_fold_identity(ST_OP_ADD, dtype),
                  .operations = st_math_for(engine->arch, dtype)->operations,
                  .is_log = is_log};
  self.reads_ahead = self.width == 1 && st_tensor_bytes(job->target) > ST_CACHE_BYTES / 4;
  st_element_store(dtype, self.ones, st_integer(1));
  st_splat(self.ones, self.ones, self.size);
  self.lines = st_clamp(BATCH_BYTES / (self.length * self.size), 1, MOST_LINES);
  st_work work = {normalize_rows, &self, st_tensor_size(job->target) / (self.length * self.width),
                  .item_cost = ELEMENT_COST * self.length};
  if (self.width > 1) {
    self.lines = st_round_up(self.lines, ST_CACHE_LINE);
    self.batches = st_divide_up(self.width, self.lines);
    work.task = normalize_columns;
    work.items *= self.batches;
    work.item_cost *= st_min(self.lines, self.width);
  }
  work.scratch_bytes = st_round_up(self.lines * self.length * self.size, ST_CACHE_LINE) << is_log;
  return st_parallel(engine, &work);
}

st_status st_cpu_softmax(st_engine *engine, const st_softmax_job *job) {
  return run(engine, job, false);
}

st_status st_cpu_log_softmax(st_engine *engine, const st_softmax_job *job) {
  return run(engine, job, true);
}
