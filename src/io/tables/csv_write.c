/* Writes a table so that every value reads back exactly. */
#include "core/number.h"
#include "io/tables/csv_table.h"
#include "io/tables/csv_value.h"

enum { BUFFER_BYTES = 32 << 10 };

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

/* Excel takes a file that starts with a bare ID for another format. */
static bool needs_quotes(st_span name) {
  for (int64_t i = 0; i < name.length; i++) {
    char letter = (char)(name.data[i] | ' ');
    if ((letter < 'a' || letter > 'z') && !st_is_digit(name.data[i]) && name.data[i] != '_')
      return true;
  }
  return st_span_starts(name, "ID");
}

static st_status write_name(output *out, st_span name) {
  if (!st_is_utf8(name)) return st_refuse(out->engine, "the names in columns must be UTF-8");
  bool is_guarded = st_csv_needs_guard(name), is_quoted = is_guarded || needs_quotes(name);
  if (is_quoted) ST_TRY(put(out, '"'));
  if (is_guarded) ST_TRY(put(out, '\''));
  for (int64_t i = 0; i < name.length; i++) {
    if (name.data[i] == '"') ST_TRY(put(out, '"'));
    ST_TRY(put(out, name.data[i]));
  }
  return is_quoted ? put(out, '"') : ST_OK;
}

static st_status write_header(output *out, const st_labels *names, int64_t width) {
  if (names->count != width)
    return st_refuse(out->engine,
                     "columns has %" PRId64 " names, but the tensor has %" PRId64 " columns",
                     names->count, width);
  for (int64_t i = 0; i < width; i++) {
    if (!names->items[i].text.data)
      return st_refuse(out->engine, "columns must hold strings, but entry %" PRId64 " is a number",
                       i + 1);
    ST_TRY(write_name(out, names->items[i].text));
    ST_TRY(put(out, (char)(i + 1 < width ? out->separator : '\n')));
  }
  return ST_OK;
}

/* Narrow floats get the digits of their exact double, so they read back whatever the dtype. */
static char *print_element(char *to, st_dtype dtype, const char *element) {
  st_number value = st_element_load(dtype, element);
  switch (value.kind) {
  case ST_KIND_BOOL:
  case ST_KIND_INTEGER: break;
  case ST_KIND_FLOAT: return st_print_double(to, value.real);
  }
  bool is_negative = value.integer < 0 && dtype != ST_UINT64;
  return st_print_integer(to, is_negative ? -(uint64_t)value.integer : (uint64_t)value.integer,
                          is_negative);
}

static st_status write_rows(output *out, st_element_reader *reader, int64_t width) {
  st_dtype dtype = reader->tensor->dtype;
  int64_t column = 0;
  do {
    ST_TRY(st_element_reader_next(out->engine, reader));
    for (int64_t i = 0; i < reader->count; i++) {
      if (BUFFER_BYTES - out->used <= ST_DECIMAL_TEXT_BYTES) ST_TRY(flush(out));
      char *end =
          print_element(out->bytes + out->used, dtype, reader->data + i * st_itemsize(dtype));
      column = column + 1 < width ? column + 1 : 0;
      *end = (char)(column > 0 ? out->separator : '\n');
      out->used = end + 1 - out->bytes;
    }
  } while (reader->count > 0);
  /* A file of no bytes would pass for a truncated one. */
  if (out->used + out->sink->size == 0) ST_TRY(put(out, '\n'));
  return flush(out);
}

st_status st_csv_write(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                       const st_tensor *tensor, char separator) {
  if (tensor->shape.ndim < 1 || tensor->shape.ndim > 2)
    return st_refuse(engine, "a table takes 1 or 2 axes, not shape %s",
                     st_shape_text(&tensor->shape).text);
  int64_t width = tensor->shape.ndim == 2 ? tensor->shape.lengths[1] : 1;
  output out = {.engine = engine, .sink = sink, .separator = separator};
  if (settings->columns.items) ST_TRY(write_header(&out, &settings->columns, width));
  st_element_reader reader = {.gather = settings->gather, .tensor = tensor};
  st_status status = write_rows(&out, &reader, width);
  st_element_reader_close(&reader);
  return status;
}
