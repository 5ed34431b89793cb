/* Finds where a table starts in its file, what its columns are called, and which lines are rows. */
#ifndef ST_IO_TABLES_CSV_LAYOUT_H
#define ST_IO_TABLES_CSV_LAYOUT_H

#include "io/tables/csv_scanner.h"

typedef struct {
  int64_t width, width_line; /* the cells in a row, and the first line that has so many */
  int64_t reach;             /* in the sampled rows, any cells after this many are empty */
  int64_t first_line;        /* where the rows start */
  bool has_header;
  bool opens_with_comment;  /* the file does, so a line that starts like a comment is never a row */
  st_strings names;         /* one for each column if there is a header, with any guard still on */
  st_list is_number_column; /* a bool for each column, as the sampled rows suggest */
} st_csv_layout;

/* Fills in a zeroed `layout`, which must be freed even if this fails. Also sets the scanner's
   separator, to `usual` if the table has one column. If it writes a `complaint` about the
   separator, that is the best reason to give should the table be refused later. */
st_status st_csv_find_layout(st_csv_scanner *scanner, const st_file_settings *settings, char usual,
                             st_csv_layout *layout, st_text *complaint);
void st_csv_free_layout(st_csv_layout *layout);

/* Reads the next row of the table, past blank lines and comments. */
st_status st_csv_next_row(st_csv_scanner *scanner, const st_file_settings *settings,
                          const st_csv_layout *layout, st_csv_record *record);

/* Refuses a table because two of its lines have different numbers of cells. */
void st_csv_explain_ragged(st_engine *engine, int64_t line, int64_t cells, int64_t other_line,
                           int64_t other_cells, const char *advice);
#define st_csv_reject_ragged(...) (st_csv_explain_ragged(__VA_ARGS__), ST_FILE_FAILED)

#endif
