/* Cuts a table's text into records and cells, through a window that holds at least one record. */
#ifndef ST_IO_TABLES_CSV_SCANNER_H
#define ST_IO_TABLES_CSV_SCANNER_H

#include <iconv.h>

#include "io/format.h"

typedef struct {
  st_engine *engine;
  st_source *source;
  char separator; /* a space stands for any run of spaces and tabs */

  int64_t origin;        /* where the text starts, after any byte-order mark */
  iconv_t utf16, cp1252; /* NULL until needed */
  st_list window;        /* the text, with a zero byte after it */
  int64_t next, line;    /* the place in the window of the next record, and its line */
  int64_t first_line;    /* lines before this are passed over */
  st_list unquoted, recoded;
} st_csv_scanner;

/* A line, or several if a quoted cell spans them. It lasts until the scanner moves on. */
typedef struct {
  const char *start, *end; /* NULL after the last; a line end or a zero byte follows */
  int64_t line;
  int64_t comment_line; /* of the latest comment since the record before, or 0 */
  bool has_quotes, follows_blank;
} st_csv_record;

/* The scanner needs closing also after a failure. */
st_status st_csv_open(st_engine *engine, st_source *source, st_csv_scanner *scanner);
void st_csv_close(st_csv_scanner *scanner);

/* Starts again at a line, counted from 1. */
void st_csv_seek(st_csv_scanner *scanner, int64_t line);

/* The next record, whatever it holds. */
st_status st_csv_next_line(st_csv_scanner *scanner, st_csv_record *record);

/* The next one that is neither a comment nor made of empty cells. */
st_status st_csv_next_record(st_csv_scanner *scanner, st_csv_record *record);

typedef struct {
  st_span text; /* without padding or the outer quotes; inner quotes are still doubled */
  bool is_quoted;
  bool is_broken; /* something follows the closing quote */
} st_csv_cell;

typedef struct {
  const char *at, *end; /* `at` is past `end` once every cell is taken */
  char separator;
} st_csv_cells;

static inline st_csv_cells st_csv_cells_of(const st_csv_scanner *scanner,
                                           const st_csv_record *record) {
  return (st_csv_cells){record->start, record->end, scanner->separator};
}

/* False after the last. */
bool st_csv_next_cell(st_csv_cells *cells, st_csv_cell *cell);

/* A row may have millions of cells, so loops over them call this with their index. */
enum { ST_CSV_POLL_MASK = 0xffff };
static inline st_status st_csv_poll(st_engine *engine, int64_t index) {
  return (index & ST_CSV_POLL_MASK) == ST_CSV_POLL_MASK ? st_poll(engine) : ST_OK;
}

/* Without the spaces, tabs and no-break spaces around it. */
st_span st_csv_trim(st_span text);

/* A cell as UTF-8, which lasts until the next call. What is not UTF-8 is taken for Windows-1252. */
st_status st_csv_cell_text(st_csv_scanner *scanner, const st_csv_cell *cell, int64_t line,
                           st_span *text);

#endif
