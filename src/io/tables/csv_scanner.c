#include "io/tables/csv_scanner.h"

#include <errno.h>

enum { WINDOW_BYTES = 64 << 10, UTF16_BYTES = 8 << 10, END_OF_TEXT = 0x1a };

static st_status open_converter(st_engine *engine, const char *encoding, iconv_t *converter) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if ((intptr_t)opened == -1) return st_reject(engine, "this system cannot convert %s", encoding);
  *converter = opened;
  return ST_OK;
}

st_status st_csv_open(st_engine *engine, st_source *source, st_csv_scanner *scanner) {
  *scanner = (st_csv_scanner){.engine = engine, .source = source, .separator = ','};
  char start[8] = {1, 1, 1, 1};
  st_span text = {start, st_min(source->size, sizeof start)};
  ST_TRY(st_source_read(engine, source, start, text.length, "the text"));
  if (memcmp(start, "\xff\xfe\0\0", 4) == 0 || memcmp(start, "\0\0\xfe\xff", 4) == 0)
    return st_reject(engine, "UTF-32 is not supported; save the table as UTF-8");
  const char *seeming = st_format_of_signature(text);
  if (seeming && strcmp(seeming, "npz") == 0)
    return st_reject(engine, "it is a ZIP archive, such as a workbook or an npz, and not text");
  if (seeming && start[0] != 'P') return st_reject_signature(engine, text, "text");
  bool is_little = st_span_starts(text, "\xff\xfe"), is_big = st_span_starts(text, "\xfe\xff");
  scanner->origin = is_little || is_big ? 2 : st_span_starts(text, "\xef\xbb\xbf") ? 3 : 0;
  if (is_little || (start[0] && !start[1] && start[2] && !start[3]))
    return open_converter(engine, "UTF-16LE", &scanner->utf16);
  if (is_big || (!start[0] && start[1] && !start[2] && start[3]))
    return open_converter(engine, "UTF-16BE", &scanner->utf16);
  return ST_OK;
}

void st_csv_close(st_csv_scanner *scanner) {
  if (scanner->utf16) iconv_close(scanner->utf16);
  if (scanner->cp1252) iconv_close(scanner->cp1252);
  st_list_free(&scanner->window);
  st_list_free(&scanner->unquoted);
  st_list_free(&scanner->recoded);
}

void st_csv_seek(st_csv_scanner *scanner, int64_t line) {
  scanner->source->position = scanner->origin;
  scanner->window.used = scanner->next = 0;
  scanner->line = 1;
  scanner->first_line = line;
}

/* Appends to a list that has the room, and returns the bytes that it could not convert. */
static int64_t convert(iconv_t converter, st_span text, st_list *list) {
  char *from = (char *)text.data, *to = list->buffer.data + list->used;
  size_t left = (size_t)text.length, room = (size_t)(list->buffer.bytes - list->used);
  iconv(converter, &from, &left, &to, &room);
  list->used = to - list->buffer.data;
  return (int64_t)left;
}

/* Two bytes become at most three. Half a surrogate pair is read again next time. */
static st_status read_utf16(st_csv_scanner *scanner, int64_t bytes) {
  st_source *source = scanner->source;
  for (int64_t end = source->position + bytes; source->position < end;) {
    char units[UTF16_BYTES];
    st_span text = {units, st_min(st_source_left(source), sizeof units)};
    ST_TRY(st_source_read(scanner->engine, source, units, text.length, "the text"));
    ST_TRY(st_list_reserve(scanner->engine, &scanner->window, 2 * text.length + 1));
    int64_t left = convert(scanner->utf16, text, &scanner->window);
    source->position -= left;
    if (left == text.length)
      return st_reject(scanner->engine, "the UTF-16 is %s at byte %" PRId64,
                       errno == EINVAL ? "truncated" : "damaged", source->position);
  }
  return ST_OK;
}

/* Drops what has been used. A record that does not fit doubles the window, so time stays linear. */
static st_status refill(st_csv_scanner *scanner) {
  st_list *window = &scanner->window;
  window->used -= scanner->next;
  if (scanner->next > 0)
    memmove(window->buffer.data, window->buffer.data + scanner->next, (size_t)window->used);
  scanner->next = 0;
  int64_t bytes =
      st_min(st_source_left(scanner->source), st_max(WINDOW_BYTES - window->used, window->used));
  ST_TRY(st_list_reserve(scanner->engine, window, bytes + 1));
  if (scanner->utf16) {
    ST_TRY(read_utf16(scanner, bytes));
  } else {
    ST_TRY(st_source_read(scanner->engine, scanner->source, window->buffer.data + window->used,
                          bytes, "the text"));
    window->used += bytes;
  }
  window->buffer.data[window->used] = '\0';
  return ST_OK;
}

static bool is_padding(char character, char separator) {
  return character == ' ' || (character == '\t' && separator != '\t');
}

/* "#1" and "#ff8000" may well be data. */
static bool is_comment(const char *start) {
  return start[0] == '#' && strchr(" #\r\n", start[1]);
}

/* A quote anywhere else, as in 5" disk, is an ordinary character. */
static bool opens_cell(const char *start, const char *quote, char separator) {
  const char *at = quote;
  while (at > start && is_padding(at[-1], separator)) at--;
  return at == start || at[-1] == separator || (separator == ' ' && at < quote);
}

/* Moves from an opening quote to just past the closing one, and counts the lines on the way. False
   if a zero byte comes first. */
static bool skip_quoted(const char **place, int64_t *lines) {
  for (const char *at = *place + 1;; at++) {
    at += strcspn(at, "\"\r\n");
    bool is_closed = *at == '"' && *++at != '"';
    *place = at;
    if (is_closed || *at == '\0') return is_closed;
    *lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
  }
}

/* Finds the line end or zero byte that ends the record. Returns whether a quote is still open. */
static bool find_end(const st_csv_scanner *scanner, st_csv_record *record, int64_t *lines) {
  const char *at = record->start;
  bool heeds_quotes = scanner->line >= scanner->first_line && !is_comment(at), is_open = false;
  while (!is_open && *(at += strcspn(at, "\r\n\"")) == '"') {
    if (heeds_quotes && opens_cell(record->start, at, scanner->separator)) {
      record->has_quotes = true;
      is_open = !skip_quoted(&at, lines);
    } else {
      at++;
    }
  }
  record->end = at;
  return is_open;
}

/* Writing CRLF through a layer that adds its own CR gives CR CR LF. */
static int64_t ending_length(const char *at) {
  if (at[0] != '\r') return at[0] == '\n';
  return at[1] == '\n' ? 2 : at[1] == '\r' && at[2] == '\n' ? 3 : 1;
}

static st_status scan_record(st_csv_scanner *scanner, st_csv_record *record) {
  if (scanner->window.used == 0) ST_TRY(refill(scanner));
  for (;;) {
    const char *text = scanner->window.buffer.data, *limit = text + scanner->window.used;
    *record = (st_csv_record){.start = text + scanner->next, .line = scanner->line};
    int64_t lines = 1;
    bool is_open = find_end(scanner, record, &lines);
    if (record->end < limit && *record->end == '\0')
      return st_reject(scanner->engine, "line %" PRId64 " has a zero byte, so it is not text",
                       record->line + lines - 1);
    if (limit - record->end < 3 && st_source_left(scanner->source) > 0) {
      ST_TRY(refill(scanner));
      continue;
    }
    if (is_open)
      return st_reject(scanner->engine, "line %" PRId64 " has a quote that is never closed",
                       record->line);
    scanner->next = record->end + ending_length(record->end) - text;
    scanner->line += lines;
    if (record->start == limit) record->start = record->end = NULL;
    return ST_OK;
  }
}

st_status st_csv_next_line(st_csv_scanner *scanner, st_csv_record *record) {
  do ST_TRY(scan_record(scanner, record));
  while (record->start && record->line < scanner->first_line);
  while (scanner->separator == ' ' && record->end != record->start &&
         is_padding(record->end[-1], ' '))
    record->end--;
  return ST_OK;
}

/* A lone "" is how a table of one column spells an empty cell. DOS ended files with a control. */
static bool is_blank(const st_csv_scanner *scanner, const st_csv_record *record) {
  if (record->start[0] > '"' && record->start[0] < 0x7f && record->start[0] != scanner->separator)
    return false;
  if (record->start[0] == END_OF_TEXT && record->end == record->start + 1) return true;
  st_csv_cells cells = st_csv_cells_of(scanner, record);
  st_csv_cell cell;
  int64_t count = 0;
  for (; st_csv_next_cell(&cells, &cell); count++)
    if (st_csv_trim(cell.text).length > 0 || cell.is_broken) return false;
  return count > 1 || !record->has_quotes;
}

st_status st_csv_next_record(st_csv_scanner *scanner, st_csv_record *record) {
  int64_t comment_line = 0;
  for (bool follows_blank = false;;) {
    ST_TRY(st_csv_next_line(scanner, record));
    if (record->start && is_comment(record->start)) {
      comment_line = record->line;
    } else if (record->start && is_blank(scanner, record)) {
      follows_blank = true;
    } else {
      record->comment_line = comment_line;
      record->follows_blank = follows_blank;
      return ST_OK;
    }
  }
}

st_span st_csv_trim(st_span text) {
  const unsigned char *start = (const unsigned char *)text.data, *end = start + text.length;
  while (start < end) {
    if (start[0] == 0xc2 && end - start > 1 && start[1] == 0xa0) start++;
    if (start[0] != ' ' && start[0] != '\t' && start[0] != 0xa0) break;
    start++;
  }
  while (end > start) {
    /* After any other high byte, this one ends a letter in UTF-8. */
    bool is_no_break = end[-1] == 0xa0 && (end[-2] < 0x80 || end[-2] == 0xc2);
    if (!is_no_break && end[-1] != ' ' && end[-1] != '\t') break;
    end -= is_no_break && end[-2] == 0xc2 ? 2 : 1;
  }
  return (st_span){(const char *)start, end - start};
}

static const char *find_separator(const st_csv_cells *cells, const char *at) {
  if (cells->separator == ' ') return at + st_min((int64_t)strcspn(at, " \t\r\n"), cells->end - at);
  const char *found = memchr(at, cells->separator, (size_t)(cells->end - at));
  return found ? found : cells->end;
}

bool st_csv_next_cell(st_csv_cells *cells, st_csv_cell *cell) {
  const char *at = cells->at;
  if (at > cells->end) return false;
  while (at < cells->end && is_padding(*at, cells->separator)) at++;
  const char *rest = at;
  int64_t lines = 0;
  bool is_quoted = *at == '"' && skip_quoted(&rest, &lines) && rest <= cells->end;
  if (!is_quoted) rest = at;
  const char *end = find_separator(cells, rest);
  st_span tail = st_csv_trim((st_span){rest, end - rest});
  *cell = (st_csv_cell){is_quoted ? (st_span){at + 1, rest - at - 2} : tail, is_quoted,
                        is_quoted && tail.length > 0};
  cells->at = end + 1;
  return true;
}

static st_status undouble_quotes(st_csv_scanner *scanner, st_span *text) {
  ST_TRY(st_list_reserve(scanner->engine, &scanner->unquoted, text->length));
  char *to = scanner->unquoted.buffer.data;
  int64_t length = 0;
  for (int64_t i = 0; i < text->length; i += text->data[i] == '"' ? 2 : 1)
    to[length++] = text->data[i];
  *text = (st_span){to, length};
  return ST_OK;
}

st_status st_csv_cell_text(st_csv_scanner *scanner, const st_csv_cell *cell, int64_t line,
                           st_span *text) {
  st_engine *engine = scanner->engine;
  *text = cell->text;
  if (cell->is_quoted && memchr(text->data, '"', (size_t)text->length))
    ST_TRY(undouble_quotes(scanner, text));
  if (st_is_utf8(*text)) return ST_OK;
  if (!scanner->cp1252) ST_TRY(open_converter(engine, "CP1252", &scanner->cp1252));
  scanner->recoded.used = 0;
  ST_TRY(st_list_reserve(engine, &scanner->recoded, 3 * text->length));
  if (convert(scanner->cp1252, *text, &scanner->recoded) > 0)
    return st_reject(engine, "line %" PRId64 " is neither UTF-8 nor Windows-1252", line);
  *text = (st_span){scanner->recoded.buffer.data, scanner->recoded.used};
  return ST_OK;
}
