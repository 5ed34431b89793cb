/* Splits a table's text into records and cells. The text passes through a window, which always
   holds at least one whole record. */
#ifndef ST_IO_TABLES_CSV_SCANNER_H
#define ST_IO_TABLES_CSV_SCANNER_H

#include <iconv.h>

#include "io/format.h"

typedef struct {
  st_engine *engine;
  st_source *source;
  char separator; /* a space stands for any run of spaces and tabs */
  char comment;   /* the setting, or 0 */
  bool is_fenced; /* the first line opens a Markdown code block */

  const char *encoding; /* the setting, or NULL */
  int64_t origin;       /* where the text starts in the source, after any byte-order mark */
  iconv_t decoder;      /* converts the whole source to UTF-8; NULL if it is read as it is */
  iconv_t cp1252;       /* converts cells that are not UTF-8; NULL until needed */
  st_list window;       /* the text, with a zero byte after it */
  int64_t next, line;   /* the next record's offset in the window, and its line */
  int64_t first_line;   /* lines before this are skipped */
  st_list unquoted, recoded;
} st_csv_scanner;

/* A record is one line, or several if a quoted cell spans them. It is valid until the scanner is
   next used. */
typedef struct {
  const char *start, *end; /* NULL after the last record; a line end or a zero byte follows */
  int64_t line;
  int64_t comment_line; /* of the last comment since the previous record, or 0 */
  bool has_quotes, follows_blank;
} st_csv_record;

/* The scanner must be closed even if this fails. */
st_status st_csv_open(st_engine *engine, st_source *source, const st_file_settings *settings,
                      st_csv_scanner *scanner);
void st_csv_close(st_csv_scanner *scanner);

/* Refuses a source that no longer holds what an earlier pass found. */
#define st_csv_reject_changed(scanner) \
  st_reject((scanner)->engine, "the file changed while it was being read")

/* Restarts the scanner at a line, counted from 1. */
void st_csv_seek(st_csv_scanner *scanner, int64_t line);

/* Reads the next record, whatever it holds. */
st_status st_csv_next_line(st_csv_scanner *scanner, st_csv_record *record);

/* Reads the file's first record. A faulty one counts as none, since it may lie above the table. */
st_status st_csv_first_line(st_csv_scanner *scanner, st_csv_record *record);

/* Reads the next record that is neither blank nor starts like a comment. */
st_status st_csv_next_record(st_csv_scanner *scanner, st_csv_record *record);

/* Returns whether the line at `start` begins like a comment. Inside a table it may still be a row.
 */
bool st_csv_starts_comment(const st_csv_scanner *scanner, const char *start);

/* Returns whether a record has only empty cells. */
bool st_csv_is_blank(const st_csv_scanner *scanner, const st_csv_record *record);

typedef struct {
  st_span text; /* without padding or the outer quotes; inner quotes are still doubled */
  bool is_quoted;
  bool is_broken; /* something follows the closing quote */
} st_csv_cell;

/* A cursor over the cells of a record. */
typedef struct {
  const char *at, *end; /* `at` is past `end` once every cell is taken */
  char separator;
} st_csv_cells;

static inline st_csv_cells st_csv_cells_of(const st_csv_scanner *scanner,
                                           const st_csv_record *record) {
  return (st_csv_cells){record->start, record->end, scanner->separator};
}

/* Returns false when no cell is left. */
bool st_csv_next_cell(st_csv_cells *cells, st_csv_cell *cell);

/* A row may have millions of cells, so loops over them call this with their index. */
enum { ST_CSV_POLL_MASK = 0xffff };
static inline st_status st_csv_poll(st_engine *engine, int64_t index) {
  return (index & ST_CSV_POLL_MASK) == ST_CSV_POLL_MASK ? st_poll(engine) : ST_OK;
}

/* Removes spaces, tabs and no-break spaces from both ends. */
st_span st_csv_trim(st_span text);

/* Gives a cell's text as UTF-8, which is valid until the next call. Unless an encoding was given,
   a cell that is not UTF-8 is read as Windows-1252. */
st_status st_csv_cell_text(st_csv_scanner *scanner, const st_csv_cell *cell, int64_t line,
                           st_span *text);

#endif
