/* Writes to the rows that indices name. Threads share layers, columns and lines, never the indices
   of one row, so each element meets its values in the order of the indices. */
#include <math.h>
#include <string.h>

#include "backend/cpu/index/select.h"
#include "backend/cpu/runtime/ordered_types.h"
#include "core/parallel.h"

enum { STRIP = 1024, WIDE = 16, BLOCK_ELEMENTS = 16 << 10 };

typedef struct {
  st_arch arch;
  const st_tensor *table, *indices, *values;
  st_numbering numbering;
  st_operation combine;
  const st_index_lines *lines;
  int64_t strips;
} putting;

/* Row i of `from` goes to row places[i] of `to`. */
typedef struct {
  st_grid to, from;
  const int64_t *places;
  int64_t count;
} scatter;

/* Dense vectors get a loop of their own, whose steps are constants. `updated` is an expression of
   `old` and `value`. */
#define DEFINE_UPDATE(name, type, updated)                                          \
  ST_INLINE void name##_by(scatter job, int64_t to_step, int64_t from_step) {       \
    typedef type element;                                                           \
    _Pragma("GCC unroll 4") for (int64_t i = 0; i < job.count; i++) {               \
      element *to = (element *)(job.to.data + job.places[i] * to_step);             \
      element old = *to, value = *(const element *)(job.from.data + i * from_step); \
      (void)old;                                                                    \
      *to = (element)(updated);                                                     \
    }                                                                               \
  }                                                                                 \
  static void name(scatter job) {                                                   \
    if (job.to.row_step == sizeof(type) && job.from.row_step == sizeof(type))       \
      name##_by(job, sizeof(type), sizeof(type));                                   \
    else                                                                            \
      name##_by(job, job.to.row_step, job.from.row_step);                           \
  }
#define DEFINE_UPDATES(bits)                       \
  DEFINE_UPDATE(set_##bits, uint##bits##_t, value) \
  DEFINE_UPDATE(add_##bits, uint##bits##_t, old + value)

DEFINE_UPDATES(8)
DEFINE_UPDATES(16)
DEFINE_UPDATES(32)
DEFINE_UPDATES(64)
DEFINE_UPDATE(add_float32, float, old + value)
DEFINE_UPDATE(add_float64, double, old + value)

/* Each keeps the least or the greatest of an element's values, or else a NaN among them. */
#define KEEPS_NAN(other) (__builtin_expect(old != old, false) ? old : (other))
#define DEFINE_EXTREMES(constant, type)                                   \
  DEFINE_UPDATE(least_##type, type, KEEPS_NAN(old < value ? old : value)) \
  DEFINE_UPDATE(greatest_##type, type, KEEPS_NAN(old > value ? old : value))
#define LIST_EXTREMES(constant, type) [constant] = {least_##type, greatest_##type},

ST_ORDERED_TYPES(DEFINE_EXTREMES)

/* Rounding to double first does no harm to these operations on narrower floats. */
static st_number combined(st_operation combine, st_number a, st_number b) {
  if (st_is_extreme(combine))
    return isnan(a.real) || (combine == ST_OP_MINIMUM ? a.real < b.real : a.real > b.real) ? a : b;
  if (a.kind == ST_KIND_FLOAT)
    return st_real(combine == ST_OP_ADD   ? a.real + b.real
                   : combine == ST_OP_SUB ? a.real - b.real
                   : combine == ST_OP_MUL ? a.real * b.real
                                          : a.real / b.real);
  uint64_t x = (uint64_t)a.integer, y = (uint64_t)b.integer;
  return st_integer((int64_t)(combine == ST_OP_SUB ? x - y : x * y));
}

static void update_complex(st_arch arch, st_operation combine, st_dtype dtype, scatter job) {
  const st_math_kernels *kernels = st_math_for(arch, dtype);
  for (int64_t i = 0; i < job.count; i++) {
    char *to = job.to.data + job.places[i] * job.to.row_step;
    const char *from = job.from.data + i * job.from.row_step;
    if (combine == ST_OP_NONE)
      memcpy(to, from, sizeof(st_complex128));
    else
      kernels->operations[combine](1, to, (const void *[ST_MAX_ARITY]){to, from}, 0);
  }
}

static void update_column(st_arch arch, st_operation combine, st_dtype dtype, scatter job) {
  static void (*const sets[])(scatter) = {[1] = set_8, [2] = set_16, [4] = set_32, [8] = set_64};
  static void (*const adds[])(scatter) = {[1] = add_8, [2] = add_16, [4] = add_32, [8] = add_64};
  static void (*const extremes[ST_DTYPE_COUNT][2])(scatter) = {ST_ORDERED_TYPES(LIST_EXTREMES)};
  if (combine == ST_OP_NONE && st_itemsize(dtype) <= ST_MAX_WORD_SIZE) {
    sets[st_itemsize(dtype)](job);
  } else if (st_is_complex(dtype)) {
    update_complex(arch, combine, dtype, job);
  } else if (st_is_extreme(combine) && extremes[dtype][0]) {
    extremes[dtype][combine == ST_OP_MAXIMUM](job);
  } else if (combine == ST_OP_ADD && st_dtype_kind(dtype) <= ST_KIND_INTEGER) {
    adds[st_itemsize(dtype)](job);
  } else if (combine == ST_OP_ADD && (dtype == ST_FLOAT32 || dtype == ST_FLOAT64)) {
    (dtype == ST_FLOAT32 ? add_float32 : add_float64)(job);
  } else {
    for (int64_t i = 0; i < job.count; i++) {
      char *element = job.to.data + job.places[i] * job.to.row_step;
      st_number value = st_element_load(dtype, job.from.data + i * job.from.row_step);
      st_element_store(dtype, element, combined(combine, st_element_load(dtype, element), value));
    }
  }
}

static void update_rows(const putting *self, scatter job, int64_t columns) {
  int64_t size = st_itemsize(self->table->dtype);
  for (int64_t i = 0; i < job.count; i++) {
    st_grid to = {job.to.data + job.places[i] * job.to.row_step, 0, job.to.column_step};
    st_grid from = {job.from.data + i * job.from.row_step, 0, job.from.column_step};
    if (self->combine == ST_OP_NONE && to.column_step == size && from.column_step == size)
      memcpy(to.data, from.data, (size_t)(columns * size));
    else if (self->combine == ST_OP_NONE)
      st_moves_for(self->arch)->move(to, from, 1, columns, size);
    else
      st_math_for(self->arch, self->table->dtype)
          ->operations[self->combine](columns, to.data,
                                      (const void *[ST_MAX_ARITY]){to.data, from.data}, 0);
  }
}

static void update(const putting *self, scatter job, int64_t columns) {
  st_dtype dtype = self->table->dtype;
  bool has_kernel = st_has_kernel(self->combine, dtype) && self->table->strides[2] == 1 &&
                    self->values->strides[2] == 1;
  if (columns >= WIDE && (self->combine == ST_OP_NONE || has_kernel)) {
    update_rows(self, job, columns);
    return;
  }
  for (int64_t column = 0; column < columns; column++) {
    update_column(self->arch, self->combine, dtype, job);
    job.to.data += job.to.column_step;
    job.from.data += job.from.column_step;
  }
}

static st_grid grid_at(const st_tensor *table, int64_t layer, int64_t row, int64_t column) {
  const int64_t *strides = table->strides;
  int64_t size = st_itemsize(table->dtype);
  int64_t offset = layer * strides[0] + row * strides[1] + column * strides[2];
  return (st_grid){st_tensor_data(table) + offset * size, strides[1] * size, strides[2] * size};
}

static void put_strips(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const putting *self = context;
  int64_t total = st_tensor_size(self->indices), width = self->table->shape.lengths[2];
  int64_t block = st_min(ST_PLACES_PER_BLOCK, BLOCK_ELEMENTS / st_min(width, STRIP));
  int64_t places[ST_PLACES_PER_BLOCK];
  for (int64_t start = 0; start < total; start += block) {
    if (start > 0 && st_worker_stopped(worker)) return;
    int64_t count = st_min(block, total - start);
    if (!st_read_places(self->arch, self->indices, start, count, self->numbering, places)) return;
    for (int64_t item = first; item < end; item++) {
      int64_t layer = item / self->strips, column = item % self->strips * STRIP;
      scatter job = {grid_at(self->table, layer, 0, column),
                     grid_at(self->values, layer, start, column), places, count};
      update(self, job, st_min(STRIP, width - column));
    }
  }
}

/* An item is one place along the first axis of the lines, or all of them if they share rows. */
static int64_t count_line_items(const st_index_lines *lines) {
  return lines->strides[0] ? lines->shape.lengths[0] : 1;
}

static void put_lines(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const putting *self = context;
  int64_t each = st_tensor_size(self->indices) / count_line_items(self->lines);
  int64_t places[ST_PLACES_PER_BLOCK];
  for (int64_t start = first * each; start < end * each; start += ST_PLACES_PER_BLOCK) {
    if (start > first * each && st_worker_stopped(worker)) return;
    int64_t count = st_min(ST_PLACES_PER_BLOCK, end * each - start);
    if (!st_read_places(self->arch, self->indices, start, count, self->numbering, places)) return;
    ST_FOR_ARCH(self->arch, st_selects)->follow(places, start, count, self->lines);
    scatter job = {grid_at(self->table, 0, 0, 0), grid_at(self->values, 0, start, 0), places,
                   count};
    update_column(self->arch, self->combine, self->table->dtype, job);
  }
}

st_status st_cpu_put(st_engine *engine, const st_put_job *job) {
  const st_tensor *table = job->table, *indices = job->indices;
  int64_t width = table->shape.lengths[2];
  putting self = {engine->arch,   table,        indices,    job->values,
                  job->numbering, job->combine, job->lines, st_divide_up(width, STRIP)};
  st_work work = {.task = put_strips,
                  .context = &self,
                  .items = table->shape.lengths[0] * self.strips,
                  .item_cost = st_tensor_size(indices) * st_min(width, STRIP)};
  if (job->lines) {
    work.task = put_lines;
    work.items = count_line_items(job->lines);
    work.item_cost = 4 * st_tensor_size(indices) / work.items;
  }
  return st_parallel(engine, &work);
}
