/* Finds the character that separates a table's cells. */
#ifndef ST_IO_TABLES_CSV_SEPARATOR_H
#define ST_IO_TABLES_CSV_SEPARATOR_H

#include "io/tables/csv_sample.h"

/* Sets the scanner's separator, and takes `sample` with it. A table of one column gets `usual`. */
st_status st_csv_find_separator(st_csv_scanner *scanner, const st_file_settings *settings,
                                char usual, st_csv_sample *sample);

/* Writes a `complaint` if tabs were guessed for `sample`, but some of its rows have only spaces,
   and tabs and spaces together split it evenly. */
st_status st_csv_check_tabs(st_csv_scanner *scanner, const st_file_settings *settings,
                            const st_csv_sample *sample, st_text *complaint);

#endif
