/* Finds where a table starts in its file, and what its columns are called. */
#ifndef ST_IO_TABLES_CSV_LAYOUT_H
#define ST_IO_TABLES_CSV_LAYOUT_H

#include "io/tables/csv_scanner.h"

/* All zeros before the search. `names` needs freeing also after a failure. */
typedef struct {
  int64_t width, width_line; /* the cells in a row, and the first line that has so many */
  int64_t reach;             /* in the first rows, any cells after this many are empty */
  int64_t first_line;        /* of the rows */
  bool has_header;
  st_strings names; /* one for each column if there is a header, with any guard still on */
} st_csv_layout;

/* Also sets the scanner's separator, to `usual` if the table has only one column. A
   `complaint` about that separator is the best reason to give if the table is refused later. */
st_status st_csv_find_layout(st_csv_scanner *scanner, const st_file_settings *settings, char usual,
                             st_csv_layout *layout, st_text *complaint);

void st_csv_explain_ragged(st_engine *engine, int64_t line, int64_t cells, int64_t other_line,
                           int64_t other_cells, const char *advice);
#define st_csv_reject_ragged(...) (st_csv_explain_ragged(__VA_ARGS__), ST_FILE_FAILED)

#endif
