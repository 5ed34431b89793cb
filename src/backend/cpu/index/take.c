/* Reads the rows that indices name. */
#include <string.h>

#include "backend/cpu/index/select.h"
#include "backend/cpu/math/gather.h"
#include "core/parallel.h"

enum { BLOCK_BYTES = 64 << 10, BYTE_VALUES = 256, MOST_PADDED_ENTRIES = 4096 };

bool st_read_places(st_arch arch, const st_tensor *indices, int64_t first, int64_t count,
                    st_numbering numbering, int64_t *places) {
  int64_t size = st_itemsize(indices->dtype);
  const void *given = st_tensor_data(indices) + first * size;
  if (size != sizeof *places) {
    st_cast_for(arch, indices->dtype, ST_INT64)(count, places, (const void *[ST_MAX_ARITY]){given},
                                                0);
    if (st_all_name_places(indices->dtype, numbering)) return true;
    given = places;
  }
  return ST_FOR_ARCH(arch, st_selects)->resolve(places, given, count, numbering);
}

typedef struct {
  st_arch arch;
  const st_tensor *indices;
  st_numbering numbering;
  atomic_bool is_bad;
} checking;

static bool are_all_below(const uint16_t *values, int64_t count, int64_t limit) {
  if (limit > UINT16_MAX) return true;
  uint16_t is_bad = 0;
  for (int64_t i = 0; i < count; i++) is_bad |= values[i] >= (uint16_t)limit;
  return !is_bad;
}

static void check_blocks(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  checking *self = context;
  if (self->indices->dtype == ST_UINT16 && self->numbering.first == 0) {
    const uint16_t *values = (const uint16_t *)st_tensor_data(self->indices);
    if (!are_all_below(values + first, end - first, self->numbering.length))
      atomic_store(&self->is_bad, true);
    return;
  }
  int64_t places[ST_PLACES_PER_BLOCK];
  for (int64_t at = first; at < end; at += ST_PLACES_PER_BLOCK)
    if (!st_read_places(self->arch, self->indices, at, st_min(ST_PLACES_PER_BLOCK, end - at),
                        self->numbering, places))
      atomic_store(&self->is_bad, true);
}

st_status st_cpu_check_indices(st_engine *engine, const st_tensor *indices, st_numbering numbering,
                               bool *is_bad) {
  checking self = {.arch = engine->arch, .indices = indices, .numbering = numbering};
  st_work work = {
      .task = check_blocks, .context = &self, .items = st_tensor_size(indices), .item_cost = 1};
  st_status status = st_parallel(engine, &work);
  *is_bad = atomic_load(&self.is_bad);
  return status;
}

/* Copies each run as one move of `piece` bytes, or as two that may overlap if `twice` is set. */
ST_INLINE void gather_runs(char *to, int64_t pitch, st_grid from, const int64_t *places,
                           int64_t count, int64_t bytes, int64_t piece, bool twice) {
  /* Dense single elements need no multiplication to be addressed. */
  if (!twice && (size_t)piece <= 8 && pitch == piece && from.row_step == piece) {
#pragma GCC unroll 8
    for (int64_t i = 0; i < count; i++)
      memcpy(to + i * piece, from.data + places[i] * piece, (size_t)piece);
    return;
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++, to += pitch) {
    const char *run = from.data + places[i] * from.row_step;
    memcpy(to, run, (size_t)piece);
    if (twice) memcpy(to + bytes - piece, run + bytes - piece, (size_t)piece);
  }
}

void st_gather_rows(st_arch arch, char *to, int64_t pitch, st_grid from, const int64_t *places,
                    int64_t count, int64_t columns, int64_t size) {
  int64_t bytes = columns * size;
  if (columns > 1 && from.column_step != size) {
    for (int64_t i = 0; i < count; i++) {
      st_grid row = {from.data + places[i] * from.row_step, 0, from.column_step};
      st_moves_for(arch)->move((st_grid){to + i * pitch, 0, size}, row, 1, columns, size);
    }
    return;
  }
#define GATHER(piece, twice) gather_runs(to, pitch, from, places, count, bytes, piece, twice)
  switch (bytes) {
  case 1: GATHER(1, false); break;
  case 2: GATHER(2, false); break;
  case 3: GATHER(2, true); break;
  case 4: GATHER(4, false); break;
  case 5 ... 7: GATHER(4, true); break;
  case 8: GATHER(8, false); break;
  case 9 ... 16: GATHER(8, true); break;
  case 17 ... 32: GATHER(16, true); break;
  case 33 ... 64: GATHER(32, true); break;
  default: GATHER(bytes, false); break;
  }
}

/* An item is one strip of columns, of one block of indices, in one layer of the table. */
typedef struct {
  st_arch arch;
  const st_tensor *table, *indices;
  st_numbering numbering;
  const st_index_lines *lines;
  char *result;
  int64_t count, block, strip, strips;
  atomic_bool is_bad;
} taking;

/* Does what st_gather_rows does, from a chained table. `first_row` is the patch of row 0. */
static void gather_chained_rows(const taking *self, char *to, int64_t pitch, st_patch first_row,
                                const int64_t *places, int64_t count) {
  const st_tensor *table = self->table;
  st_loop_operand source = {table->storage, table->chain, st_itemsize(table->dtype), 0, {0}};
  for (int64_t i = 0; i < count; i++) {
    st_patch row = first_row;
    row.offset += places[i] * row.row_step;
    st_gather(st_moves_for(self->arch), (st_grid){to + i * pitch, 0, source.itemsize}, &source,
              row);
  }
}

static void take_blocks(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  taking *self = context;
  const st_tensor *table = self->table;
  int64_t layers = table->shape.lengths[0], width = table->shape.lengths[2];
  int64_t size = st_itemsize(table->dtype), places[ST_PLACES_PER_BLOCK];
  for (int64_t item = first; item < end;) {
    int64_t start = item / layers / self->strips * self->block;
    int64_t column = item / layers % self->strips * self->strip;
    int64_t count = st_min(self->block, self->count - start);
    if (!st_read_places(self->arch, self->indices, start, count, self->numbering, places)) {
      atomic_store(&self->is_bad, true);
      return;
    }
    if (self->lines) ST_FOR_ARCH(self->arch, st_selects)->follow(places, start, count, self->lines);
    for (int64_t layer = item % layers; layer < layers && item < end; layer++, item++) {
      int64_t offset = table->offset + layer * table->strides[0] + column * table->strides[2];
      st_patch row = {offset * size, table->strides[1] * size, table->strides[2] * size, 1,
                      st_min(self->strip, width - column)};
      char *to = self->result + ((layer * self->count + start) * width + column) * size;
      if (table->chain)
        gather_chained_rows(self, to, width * size, row, places, count);
      else
        st_gather_rows(self->arch, to, width * size,
                       (st_grid){table->storage->data + row.offset, row.row_step, row.column_step},
                       places, count, row.columns, size);
    }
  }
}

static int64_t row_bytes(const st_tensor *table) {
  return table->shape.lengths[2] * st_itemsize(table->dtype);
}

/* Looks values of `size` bytes up in a dense table of `bytes` to an entry. An entry of 3 bytes is
   copied as 4, of which the next entry replaces the last. */
ST_INLINE void translate_to(const taking *self, char *to, const char *from, int64_t count,
                            int64_t size, int64_t bytes) {
#define VALUE(i) (size == 1 ? ((const uint8_t *)from)[i] : ((const uint16_t *)from)[i])
  const char *table = st_tensor_data(self->table);
  const int64_t entries = size == 1 ? BYTE_VALUES : self->numbering.length;
  uint32_t padded[MOST_PADDED_ENTRIES];
  for (int64_t i = 0; bytes == 3 && i < entries; i++)
    padded[i] = 0, memcpy(&padded[i], table + 3 * i, 3);
#pragma GCC unroll 8
  for (int64_t i = 0; i < count - 1; i++)
    memcpy(to + i * bytes, bytes == 3 ? (const char *)&padded[VALUE(i)] : table + VALUE(i) * bytes,
           bytes == 3 ? 4 : (size_t)bytes);
  memcpy(to + (count - 1) * bytes, table + VALUE(count - 1) * bytes, (size_t)bytes);
#undef VALUE
}

ST_INLINE void translate(const taking *self, char *to, const char *from, int64_t count,
                         int64_t size) {
  switch (row_bytes(self->table)) {
  case 1: translate_to(self, to, from, count, size, 1); break;
  case 2: translate_to(self, to, from, count, size, 2); break;
  case 3: translate_to(self, to, from, count, size, 3); break;
  case 4: translate_to(self, to, from, count, size, 4); break;
  default: translate_to(self, to, from, count, size, 8); break;
  }
}

static void translate_blocks(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  taking *self = context;
  int64_t start = first * ST_PLACES_PER_BLOCK, bytes = row_bytes(self->table);
  int64_t count = st_min(end * ST_PLACES_PER_BLOCK, self->count) - start;
  int64_t size = st_itemsize(self->indices->dtype);
  const char *from = st_tensor_data(self->indices) + start * size;
  char *to = self->result + start * bytes;
  if (size == 1 && bytes == 1)
    ST_FOR_ARCH(self->arch, st_selects)
        ->translate((uint8_t *)to, (const uint8_t *)from, count,
                    (const uint8_t *)st_tensor_data(self->table));
  else if (size == 1)
    translate(self, to, from, count, 1);
  else if (are_all_below((const uint16_t *)from, count, self->numbering.length))
    translate(self, to, from, count, 2);
  else
    atomic_store(&self->is_bad, true);
}

/* Returns whether narrow values are looked up in a dense table of small entries. Bytes must need no
   check, and entries of 3 bytes must be few enough to be worth padding. */
static bool translates(const taking *self) {
  const st_tensor *table = self->table;
  const int64_t bytes = row_bytes(table);
  if (table->shape.lengths[0] != 1 || !st_tensor_is_contiguous(table) || (bytes > 4 && bytes != 8))
    return false;
  if (self->indices->dtype == ST_UINT8) return st_all_name_places(ST_UINT8, self->numbering);
  return self->indices->dtype == ST_UINT16 && self->numbering.first == 0 &&
         (bytes != 3 || self->numbering.length <= st_min(MOST_PADDED_ENTRIES, self->count));
}

st_status st_cpu_take(st_engine *engine, const st_take_job *job, bool *is_bad) {
  const st_tensor *table = job->table;
  int64_t size = st_itemsize(table->dtype), width = table->shape.lengths[2];
  taking self = {.arch = engine->arch,
                 .table = table,
                 .indices = job->indices,
                 .numbering = job->numbering,
                 .lines = job->lines,
                 .result = st_tensor_data(job->result),
                 .count = st_tensor_size(job->indices),
                 .strip = st_min(width, BLOCK_BYTES / size)};
  self.strips = st_divide_up(width, self.strip);
  self.block = st_min(st_min(self.count, ST_PLACES_PER_BLOCK), BLOCK_BYTES / (self.strip * size));
  st_work work = {.task = take_blocks,
                  .context = &self,
                  .items =
                      st_divide_up(self.count, self.block) * self.strips * table->shape.lengths[0],
                  .item_cost = self.block * (4 + self.strip * size / 4)};
  if (translates(&self)) {
    work.task = translate_blocks;
    work.item_cost = ST_PLACES_PER_BLOCK;
  }
  st_status status = st_parallel(engine, &work);
  *is_bad = atomic_load(&self.is_bad);
  return status;
}
