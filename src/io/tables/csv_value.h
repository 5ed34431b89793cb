/* Decides what the text of a cell means: a number, a gap or text. */
#ifndef ST_IO_TABLES_CSV_VALUE_H
#define ST_IO_TABLES_CSV_VALUE_H

#include "io/format.h"
#include "io/tables/decimal.h"

/* A number as people write it, such as -1 234,5. A cell too long for `text` is not a number. */
typedef struct {
  st_decimal value;   /* points into `text` */
  int grouping_marks; /* the points or commas that were taken to group thousands */
  char text[2048];
} st_csv_number;

/* Returns whether `text` is a number when `mark` is the decimal mark. */
bool st_csv_read_number(st_span text, char mark, st_csv_number *number);

/* Returns whether `text` ends with a full-width character. A name in full-width digits is saved in
   quotes, by older releases with no guard, so in quotes it is no sign of a row of values. */
bool st_csv_ends_full_width(st_span text);

static inline char st_csv_other_mark(char mark) {
  return mark == '.' ? ',' : '.';
}

/* Returns the decimal marks under which `text` is a number, or 0. 1.234.567 counts under neither,
   because addresses and versions look like that too. */
enum { ST_CSV_POINT = 1, ST_CSV_COMMA = 2, ST_CSV_EITHER = 3 };
int st_csv_number_marks(st_span text);

/* Reads nan, inf and infinity with any sign, and for bool also true and false. These words are
   values in a column of numbers, and text in a column of text. */
bool st_csv_read_word(st_span text, st_dtype dtype, double *value);

/* Returns whether the setting `missing` lists this text or this value. */
bool st_csv_is_missing(const st_labels *missing, st_span text, double value);

/* Returns whether `text` is empty, a usual spelling of a gap such as NA, or listed in `missing`. */
bool st_csv_is_gap(const st_labels *missing, st_span text);

/* A neutral cell suits a column of either kind: it is a gap, a word such as inf, "-" or "?". */
typedef enum { ST_CSV_EMPTY, ST_CSV_NEUTRAL, ST_CSV_NUMBER, ST_CSV_TEXT } st_csv_kind;

/* Classifies a cell while the layout is sought, when the decimal mark is not yet known. */
st_csv_kind st_csv_kind_of(st_span text, const st_file_settings *settings);

/* Returns whether `text` is several numbers with separators or spaces between them. */
bool st_csv_holds_several_numbers(st_span text);

/* Returns whether two texts are equal apart from the values of their digits, as A1 and A20 are. */
bool st_csv_is_alike(st_span a, st_span b);

/* Returns whether `text` is a usual abbreviation, such as ND, for a measurement with no result. */
bool st_csv_is_no_result(st_span text);

/* Returns whether `text` is Total, Sum or a like label. */
bool st_csv_is_total_label(st_span text);

/* A guard is an apostrophe that is written before text, so that neither a spreadsheet nor the
   reader takes the text for a formula or a value. The reader removes an apostrophe only where these
   functions allow a guard. Saved files rely on that, so they must never allow fewer. */
bool st_csv_name_takes_guard(st_span name);
bool st_csv_cell_takes_guard(st_span text);

#endif
