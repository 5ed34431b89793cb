#include "io/tables/csv_write.h"

#include "core/number.h"
#include "core/view.h"
#include "io/tables/csv_sample.h"
#include "io/tables/csv_value.h"

/* Columns are gathered a block of rows at a time. */
enum { BUFFER_BYTES = 32 << 10, BLOCK_BYTES = 1 << 20, FEWEST_BLOCK_ROWS = 8 };

typedef struct {
  st_engine *engine;
  st_sink *sink;
  char separator;
  int64_t used;
  char bytes[BUFFER_BYTES];
} output;

static st_status flush(output *out) {
  int64_t bytes = out->used;
  out->used = 0;
  return st_sink_write(out->engine, out->sink, out->bytes, bytes);
}

static st_status put(output *out, char character) {
  if (out->used == BUFFER_BYTES) ST_TRY(flush(out));
  out->bytes[out->used++] = character;
  return ST_OK;
}

static st_status end_cell(output *out, bool is_last) {
  return put(out, (char)(is_last ? '\n' : out->separator));
}

/* Text goes bare only if it has nothing but letters, digits and `signs`. Excel takes a file that
   starts with a bare ID for another format. */
static bool needs_quotes(st_span text, const char *signs) {
  for (int64_t i = 0; i < text.length; i++) {
    char letter = (char)(text.data[i] | ' ');
    if ((letter < 'a' || letter > 'z') && !st_is_digit(text.data[i]) &&
        !strchr(signs, text.data[i]))
      return true;
  }
  return st_span_starts(text, "ID");
}

static st_status write_text(output *out, st_span text, bool is_quoted, bool is_guarded) {
  if (is_quoted || is_guarded) ST_TRY(put(out, '"'));
  if (is_guarded) ST_TRY(put(out, '\''));
  for (int64_t i = 0; i < text.length; i++) {
    if (text.data[i] == '"') ST_TRY(put(out, '"'));
    ST_TRY(put(out, text.data[i]));
  }
  return is_quoted || is_guarded ? put(out, '"') : ST_OK;
}

static st_status write_name(output *out, st_span name, bool is_quoted, bool is_last) {
  if (!st_is_utf8(name)) return st_refuse(out->engine, "the names in columns must be UTF-8");
  ST_TRY(
      write_text(out, name, is_quoted || needs_quotes(name, "_"), st_csv_name_takes_guard(name)));
  return end_cell(out, is_last);
}

/* Narrow floats get the digits of their exact double, so they read back whatever the dtype. */
static char *print_element(char *to, st_dtype dtype, const char *element) {
  st_number value = st_element_load(dtype, element);
  switch (value.kind) {
  case ST_KIND_BOOL:
  case ST_KIND_INTEGER: break;
  case ST_KIND_FLOAT:
  case ST_KIND_COMPLEX: return st_print_double(to, value.real);
  }
  bool is_negative = value.integer < 0 && dtype != ST_UINT64;
  return st_print_integer(to, is_negative ? -(uint64_t)value.integer : (uint64_t)value.integer,
                          is_negative);
}

ST_INLINE st_status write_number(output *out, st_dtype dtype, const char *element, bool is_last) {
  if (BUFFER_BYTES - out->used <= ST_DECIMAL_TEXT_BYTES) ST_TRY(flush(out));
  char *to = print_element(out->bytes + out->used, dtype, element);
  *to = (char)(is_last ? '\n' : out->separator);
  out->used = to + 1 - out->bytes;
  return ST_OK;
}

static st_status write_elements(output *out, st_element_reader *reader, int64_t width) {
  st_dtype dtype = reader->tensor->dtype;
  int64_t column = 0;
  do {
    ST_TRY(st_element_reader_next(out->engine, reader));
    for (int64_t i = 0; i < reader->count; i++) {
      column = column + 1 < width ? column + 1 : 0;
      ST_TRY(write_number(out, dtype, reader->data + i * st_itemsize(dtype), column == 0));
    }
  } while (reader->count > 0);
  return ST_OK;
}

static st_status write_tensor(output *out, const st_file_settings *settings,
                              const st_tensor *tensor) {
  if (tensor->shape.ndim < 1 || tensor->shape.ndim > 2)
    return st_refuse(out->engine, "a table takes 1 or 2 axes, not shape %s",
                     st_shape_text(&tensor->shape).text);
  int64_t width = tensor->shape.ndim == 2 ? tensor->shape.lengths[1] : 1;
  const st_labels *names = &settings->columns;
  if (names->items && names->count != width)
    return st_refuse(out->engine,
                     "columns has %" PRId64 " names, but the tensor has %" PRId64 " columns",
                     names->count, width);
  for (int64_t i = 0; names->items && i < width; i++) {
    if (!names->items[i].text.data)
      return st_refuse(out->engine, "columns must hold strings, but entry %" PRId64 " is a number",
                       i + 1);
    ST_TRY(write_name(out, names->items[i].text, false, i + 1 == width));
  }
  st_element_reader reader = {.gather = settings->gather, .tensor = tensor};
  st_status status = write_elements(out, &reader, width);
  st_element_reader_close(&reader);
  return status;
}

/* The reader doubts a header that looks like the rows below it, unless every name is quoted. It may
   if a text column has its own name as a cell, or a name with digits, like a code, and if any name
   is a word such as ND. */
static bool is_header_like_rows(const st_contents *table) {
  for (int64_t c = 0; c < st_table_width(table); c++) {
    const st_table_column *column = st_table_columns(table) + c;
    st_span name = st_csv_trim(st_strings_get(&table->names, c));
    if (st_csv_is_no_result(name)) return true;
    if (!column->is_text) continue;
    if (strpbrk(name.data, "0123456789")) return true;
    for (int64_t row = 0; row < st_min(table->rows, ST_CSV_SAMPLE_RECORDS); row++)
      if (st_csv_is_alike(name, st_csv_trim(st_table_text(table, column, row)))) return true;
  }
  return false;
}

static bool is_empty_text(const st_contents *table, int64_t c, int64_t row) {
  const st_table_column *column = st_table_columns(table) + c;
  return column->is_text && st_csv_trim(st_table_text(table, column, row)).length == 0;
}

/* Returns whether a cell is guarded. Empty cells, labels such as Total and lists of numbers are
 * mostly harmless, so they get a guard only where the reader would otherwise go wrong. */
static bool is_cell_guarded(const st_contents *table, int64_t c, int64_t row, st_span text) {
  if (!st_csv_cell_takes_guard(text)) return false;
  if (st_csv_is_total_label(text)) return c == 0 && row == table->rows - 1;
  st_span trimmed = st_csv_trim(text);
  if (st_csv_holds_several_numbers(trimmed) && st_is_digit(text.data[0]) &&
      !st_csv_number_marks(trimmed))
    return c == 0 && table->tensors.used == 0;
  if (!is_empty_text(table, c, row) || (text.length > 0 && text.data[0] == '\t')) return true;
  int64_t across = 0, down = 0;
  while (c == 0 && across < st_table_width(table) && is_empty_text(table, across, row)) across++;
  while (row == 0 && down < table->rows && is_empty_text(table, c, down)) down++;
  return across == st_table_width(table) || down == table->rows;
}

/* Writes `count` rows from `first` on. `block` has room for that many elements of each tensor. */
static st_status write_block(output *out, st_gather *gather, const st_contents *table,
                             int64_t first, int64_t count, char *block) {
  const st_tensor *tensors = ST_LIST_ITEMS(&table->tensors, st_tensor);
  int64_t stride = count * ST_MAX_WORD_SIZE, width = st_table_width(table);
  ST_TRY(st_poll(out->engine));
  for (int64_t i = 0; i < ST_LIST_COUNT(&table->tensors, st_tensor); i++) {
    ST_TRY(st_tensor_check(out->engine, &tensors[i]));
    st_tensor part = tensors[i];
    st_view_slice(&part, 0, first, count, 1);
    ST_TRY(gather(out->engine, &part, block + i * stride, st_tensor_bytes(&part)));
  }
  for (int64_t row = 0; row < count; row++)
    for (int64_t c = 0; c < width; c++) {
      const st_table_column *column = st_table_columns(table) + c;
      if (column->is_text) {
        st_span text = st_table_text(table, column, first + row);
        ST_TRY(write_text(out, text, needs_quotes(text, "_-./:"),
                          is_cell_guarded(table, c, first + row, text)));
        ST_TRY(end_cell(out, c + 1 == width));
      } else {
        st_dtype dtype = tensors[column->index].dtype;
        const char *element = block + column->index * stride + row * st_itemsize(dtype);
        ST_TRY(write_number(out, dtype, element, c + 1 == width));
      }
    }
  return ST_OK;
}

static st_status write_columns(output *out, st_gather *gather, const st_contents *table) {
  int64_t width = st_table_width(table);
  bool quotes_names = is_header_like_rows(table);
  for (int64_t c = 0; table->has_names && c < width; c++)
    ST_TRY(write_name(out, st_strings_get(&table->names, c), quotes_names, c + 1 == width));
  if (table->rows == 0) return ST_OK;
  int64_t row_bytes = width * ST_MAX_WORD_SIZE;
  int64_t rows = st_min(table->rows, st_max(BLOCK_BYTES / row_bytes, FEWEST_BLOCK_ROWS));
  st_buffer block;
  ST_TRY(st_buffer_allocate(out->engine, rows * row_bytes, &block));
  st_status status = ST_OK;
  for (int64_t first = 0; status == ST_OK && first < table->rows; first += rows)
    status = write_block(out, gather, table, first, st_min(rows, table->rows - first), block.data);
  st_buffer_free(&block);
  return status;
}

st_status st_csv_check_dtype(st_engine *engine, st_dtype dtype) {
  if (!st_is_complex(dtype)) return ST_OK;
  return st_refuse(engine, "a table cannot hold %s; give each part a column, or use npy",
                   st_dtype_name(dtype));
}

st_status st_csv_write(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                       const st_contents *contents, char separator) {
  if (!contents->is_by_column) ST_TRY(st_csv_check_dtype(engine, contents->tensor.dtype));
  for (int64_t i = 0; i < ST_LIST_COUNT(&contents->tensors, st_tensor); i++)
    ST_TRY(st_csv_check_dtype(engine, ST_LIST_ITEMS(&contents->tensors, st_tensor)[i].dtype));
  output out = {.engine = engine, .sink = sink, .separator = separator};
  ST_TRY(contents->is_by_column ? write_columns(&out, settings->gather, contents)
                                : write_tensor(&out, settings, &contents->tensor));
  /* A file of no bytes would pass for a truncated one. */
  if (out.used + sink->size == 0) ST_TRY(put(&out, '\n'));
  return flush(&out);
}
