/* What the text of a table's cell means. */
#ifndef ST_IO_TABLES_CSV_VALUE_H
#define ST_IO_TABLES_CSV_VALUE_H

#include "io/format.h"
#include "io/tables/decimal.h"

/* A number as people write it, such as -1 234,5. Longer ones than this holds are text. */
typedef struct {
  st_decimal value;   /* points into `text` */
  int grouping_marks; /* the points or commas that were taken to group thousands */
  char text[2048];
} st_csv_number;

/* Whether `text` is a number when `mark` is the decimal mark. */
bool st_csv_read_number(st_span text, char mark, st_csv_number *number);

static inline char st_csv_other_mark(char mark) {
  return mark == '.' ? ',' : '.';
}

/* The marks under which `text` is a number. 1.234.567 counts under neither, since addresses and
   versions look like that too. */
enum { ST_CSV_POINT = 1, ST_CSV_COMMA = 2, ST_CSV_EITHER = 3 };
int st_csv_number_marks(st_span text);

/* nan, inf and infinity, with a sign or none; for bool, also true and false. They are numbers among
   numbers, and words among words. */
bool st_csv_read_word(st_span text, st_dtype dtype, double *value);

/* Whether `missing` lists this text, or this value. */
bool st_csv_is_missing(const st_labels *missing, st_span text, double value);

typedef enum { ST_CSV_EMPTY, ST_CSV_NEUTRAL, ST_CSV_NUMBER, ST_CSV_TEXT } st_csv_kind;

/* For finding the layout. Words and the usual signs for a gap, such as NA, are neutral. */
st_csv_kind st_csv_kind_of(st_span text, const st_file_settings *settings);

/* Whether a column's name is written after an apostrophe, to keep a spreadsheet from running it or
   taking it for a value. Files in use rely on every name that has one now losing it on loading. */
bool st_csv_needs_guard(st_span name);

#endif
