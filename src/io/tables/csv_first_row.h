/* Judges whether a table's first row holds names or values, by comparing it with the rows below. */
#ifndef ST_IO_TABLES_CSV_FIRST_ROW_H
#define ST_IO_TABLES_CSV_FIRST_ROW_H

#include "io/tables/csv_sample.h"

typedef enum {
  ST_ROW_VALUES,    /* it is like the rows below, or has nothing but numbers */
  ST_ROW_NAMES,     /* it has text above numbers, and nothing like a value */
  ST_ROW_ALL_TEXT,  /* it has text, and the table has no numbers to compare that with */
  ST_ROW_UNUSUAL,   /* it has numbers beside a label, and they may be names such as years */
  ST_ROW_AMBIGUOUS, /* it has signs of both names and values */
} st_row_verdict;

typedef struct {
  st_row_verdict verdict;
  bool numbers_stand_out; /* from those below; for a row of numbers, only if a header is wanted */
} st_csv_first_row;

/* Judges record `first` of the sample, in a table of `width` columns. Also fills
   `is_number_column` with a bool for each column. */
st_status st_csv_judge_first_row(st_csv_scanner *scanner, const st_file_settings *settings,
                                 const st_csv_sample *sample, int first, int64_t width,
                                 st_csv_first_row *result, bool *is_number_column);

#endif
