#include "io/tables/csv_scanner.h"

#include <errno.h>

enum { WINDOW_BYTES = 64 << 10, DECODED_BYTES = 8 << 10, END_OF_TEXT = 0x1a };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static st_status open_converter(st_engine *engine, const char *encoding, iconv_t *converter) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if ((intptr_t)opened != -1) {
    *converter = opened;
    return ST_OK;
  }
  if (errno == ENOMEM) return st_fail(engine, ST_NO_MEMORY, "not enough memory for iconv");
  return st_refuse(engine, "this system's iconv does not know the encoding %s",
                   st_span_text(st_span_of(encoding)).text);
}

st_status st_csv_open(st_engine *engine, st_source *source, const st_file_settings *settings,
                      st_csv_scanner *scanner) {
  *scanner = (st_csv_scanner){.engine = engine,
                              .source = source,
                              .separator = ',',
                              .comment = settings->comment,
                              .encoding = settings->encoding};
  if (settings->encoding) return open_converter(engine, settings->encoding, &scanner->decoder);
  char start[8] = {1, 1, 1, 1};
  st_span text = {start, st_min(source->size, sizeof start)};
  ST_TRY(st_source_read(engine, source, start, text.length, "the text"));
  if (memcmp(start, "\xff\xfe\0\0", 4) == 0 || memcmp(start, "\0\0\xfe\xff", 4) == 0)
    return st_reject(engine, "it seems to be UTF-32; give encoding = \"UTF-32\"");
  const char *seeming = st_format_of_signature(text);
  if (seeming && strcmp(seeming, "npz") == 0)
    return st_reject(engine, "it is a ZIP archive, such as a workbook or an npz, and not text");
  if (seeming && start[0] != 'P') return st_reject_signature(engine, text, "text");
  bool is_little = st_span_starts(text, "\xff\xfe"), is_big = st_span_starts(text, "\xfe\xff");
  scanner->origin = is_little || is_big ? 2 : st_span_starts(text, BYTE_ORDER_MARK) ? 3 : 0;
  if (is_little || (start[0] && !start[1] && start[2] && !start[3]))
    return open_converter(engine, "UTF-16LE", &scanner->decoder);
  if (is_big || (!start[0] && start[1] && !start[2] && start[3]))
    return open_converter(engine, "UTF-16BE", &scanner->decoder);
  return ST_OK;
}

void st_csv_close(st_csv_scanner *scanner) {
  if (scanner->decoder) iconv_close(scanner->decoder);
  if (scanner->cp1252) iconv_close(scanner->cp1252);
  st_list_free(&scanner->window);
  st_list_free(&scanner->unquoted);
  st_list_free(&scanner->recoded);
}

void st_csv_seek(st_csv_scanner *scanner, int64_t line) {
  if (scanner->decoder) iconv(scanner->decoder, NULL, NULL, NULL, NULL);
  scanner->source->position = scanner->origin;
  scanner->window.used = scanner->next = 0;
  scanner->line = 1;
  scanner->first_line = line;
}

/* Converts `text` into the room that `list` has, less one byte. With no text, it flushes a letter
   that the converter holds back. Returns how many bytes are left, and errno then says why. */
static int64_t convert(iconv_t converter, st_span text, st_list *list) {
  char *from = (char *)text.data, *to = list->buffer.data + list->used;
  size_t left = (size_t)text.length, room = (size_t)(list->buffer.bytes - list->used - 1);
  iconv(converter, &from, &left, &to, &room);
  list->used = to - list->buffer.data;
  return (int64_t)left;
}

static st_status reject_bytes(const st_csv_scanner *scanner, bool is_truncated) {
  const char *fault = is_truncated ? "truncated" : "damaged";
  int64_t byte = scanner->source->position;
  if (!scanner->encoding)
    return st_reject(scanner->engine,
                     "the UTF-16 is %s at byte %" PRId64 "; if it is not UTF-16, give encoding",
                     fault, byte);
  return st_reject(scanner->engine, "the text is %s at byte %" PRId64 ", or its encoding is not %s",
                   fault, byte, st_span_text(st_span_of(scanner->encoding)).text);
}

/* Decodes about `bytes` of the source into the window. A character that a piece cuts in two, or
   that finds no room, is read again with the next piece. */
static st_status decode(st_csv_scanner *scanner, int64_t bytes) {
  enum { FLUSH_BYTES = 32 };
  st_source *source = scanner->source;
  st_list *window = &scanner->window;
  bool is_start = source->position == 0;
  for (int64_t end = source->position + bytes; source->position < end;) {
    char piece[DECODED_BYTES];
    st_span text = {piece, st_min(st_source_left(source), sizeof piece)};
    ST_TRY(st_source_read(scanner->engine, source, piece, text.length, "the text"));
    ST_TRY(st_list_reserve(scanner->engine, window, 2 * text.length + FLUSH_BYTES));
    int64_t left = convert(scanner->decoder, text, window);
    source->position -= left;
    if (left == text.length) return reject_bytes(scanner, errno == EINVAL);
  }
  ST_TRY(st_list_reserve(scanner->engine, window, FLUSH_BYTES));
  if (st_source_left(source) == 0) convert(scanner->decoder, (st_span){0}, window);
  if (is_start && st_span_starts((st_span){window->buffer.data, window->used}, BYTE_ORDER_MARK))
    scanner->next = sizeof BYTE_ORDER_MARK - 1;
  return ST_OK;
}

/* Drops the records that have been used, and reads more. A record that does not fit doubles the
   window, which keeps the time linear. */
static st_status refill(st_csv_scanner *scanner) {
  st_list *window = &scanner->window;
  window->used -= scanner->next;
  if (scanner->next > 0)
    memmove(window->buffer.data, window->buffer.data + scanner->next, (size_t)window->used);
  scanner->next = 0;
  int64_t bytes =
      st_min(st_source_left(scanner->source), st_max(WINDOW_BYTES - window->used, window->used));
  ST_TRY(st_list_reserve(scanner->engine, window, bytes + 1));
  if (scanner->decoder) {
    ST_TRY(decode(scanner, bytes));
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

/* "#1" and "#ff8000" may well be data, and so is the "####" that a spreadsheet saves for a cell
   that is too narrow, if other cells follow it. */
bool st_csv_starts_comment(const st_csv_scanner *scanner, const char *start) {
  if (scanner->comment) return start[0] == scanner->comment;
  if (start[0] != '#') return false;
  if (start[1] != '#') return strchr(" \r\n", start[1]);
  const char *rest = start + strspn(start, "#");
  if (*rest != scanner->separator || *rest == ' ') return true;
  while (*rest == scanner->separator) rest++;
  return strchr("\r\n", *rest);
}

/* A quote is special only at the start of a cell. In 5" disk it is an ordinary character. */
static bool opens_cell(const char *start, const char *quote, char separator) {
  const char *at = quote;
  while (at > start && is_padding(at[-1], separator)) at--;
  return at == start || at[-1] == separator || (separator == ' ' && at < quote);
}

/* Moves from an opening quote to just past the closing one, and counts the lines on the way.
   Returns false if a zero byte comes first. */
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
  bool heeds_quotes = scanner->line >= scanner->first_line && !st_csv_starts_comment(scanner, at);
  bool is_open = false;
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
      return st_reject(scanner->engine,
                       "line %" PRId64
                       " has a zero byte, so it is not text, or has another encoding",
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

st_status st_csv_first_line(st_csv_scanner *scanner, st_csv_record *record) {
  st_csv_seek(scanner, 1);
  st_status status = st_csv_next_line(scanner, record);
  if (status != ST_FILE_FAILED) return status;
  *record = (st_csv_record){0};
  return ST_OK;
}

/* A lone "" is not blank: it is how a table of one column spells an empty cell. The control
   character with which DOS ended a file is blank, and so is the fence that closes a code block. */
bool st_csv_is_blank(const st_csv_scanner *scanner, const st_csv_record *record) {
  if (scanner->is_fenced &&
      st_span_equal((st_span){record->start, record->end - record->start}, st_span_of("```")))
    return true;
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
    if (record->start && st_csv_starts_comment(scanner, record->start)) {
      comment_line = record->line;
    } else if (record->start && st_csv_is_blank(scanner, record)) {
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
    /* After any other high byte, 0xa0 is the end of a UTF-8 letter. */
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
  if (scanner->encoding)
    return st_reject(engine, "line %" PRId64 " is not valid in the given encoding", line);
  if (!scanner->cp1252) ST_TRY(open_converter(engine, "CP1252", &scanner->cp1252));
  scanner->recoded.used = 0;
  ST_TRY(st_list_reserve(engine, &scanner->recoded, 3 * text->length + 1));
  if (convert(scanner->cp1252, *text, &scanner->recoded) > 0)
    return st_reject(engine, "line %" PRId64 " is neither UTF-8 nor Windows-1252; give encoding",
                     line);
  *text = (st_span){scanner->recoded.buffer.data, scanner->recoded.used};
  return ST_OK;
}
