/* The state that the steps of reading a table share. csv.c gives the order of the steps. */
#ifndef ST_IO_TABLES_CSV_TABLE_H
#define ST_IO_TABLES_CSV_TABLE_H

#include "io/tables/csv_layout.h"
#include "io/tables/csv_value.h"

typedef enum {
  ST_COLUMN_IGNORED, /* the setting `columns` leaves it out */
  ST_COLUMN_BLANK,   /* it has no name and no values, and is left out */
  ST_COLUMN_NUMBERS,
  ST_COLUMN_TEXT,
  ST_COLUMN_LISTED_TEXT, /* the setting `text` lists it */
} st_column_role;

typedef struct {
  st_column_role role;
  bool is_added;     /* to the contents */
  int64_t offset;    /* of its first element in the tensor, in bytes; or of its first text cell */
  int64_t text_lead; /* in a text column, the text cells read so far less the numbers */
} st_csv_column;

typedef struct {
  st_engine *engine;
  const st_file_settings *settings;
  st_contents *contents;
  st_dtype dtype;
  st_csv_scanner scanner;
  st_csv_layout layout;
  st_text separator_complaint;
  st_list columns; /* of st_csv_column */
  st_list picked;  /* of int64_t: the columns that the setting `columns` lists, in its order */
  int64_t rows;
  int64_t row_stride; /* in the tensor, in bytes */

  char mark;              /* the decimal mark */
  int64_t mark_line;      /* of the cell that showed the mark, or 0 */
  bool groups_thousands;  /* the other mark is known to separate thousands */
  st_text grouping_doubt; /* the error for the first cell that relied on that, if it is not */
} st_csv_table;

static inline st_csv_column *st_csv_columns(const st_csv_table *table) {
  return ST_LIST_ITEMS(&table->columns, st_csv_column);
}

static inline st_status st_csv_next_table_row(st_csv_table *table, st_csv_record *record) {
  return st_csv_next_row(&table->scanner, table->settings, &table->layout, record);
}

/* csv_columns.c */

/* Returns a column's name, which is empty if it has none. */
st_span st_csv_column_name(const st_csv_table *table, int64_t column);

/* Returns words such as "line 7, column 'speed'". */
st_text st_csv_place(const st_csv_table *table, int64_t line, int64_t column);

/* Gives each column its first role, from the header and the settings. */
st_status st_csv_choose_columns(st_csv_table *table);

/* Makes the contents anew for the columns' present roles, with a tensor for all the rows. */
st_status st_csv_make_contents(st_csv_table *table);

/* csv_classify.c */

/* Returns what a trimmed cell says about its column. A word such as inf is neutral. */
st_csv_kind st_csv_classify_cell(const st_csv_table *table, st_span text);

/* Decides which columns are text, from the first rows or from the whole table. In the second case,
   text in a column of numbers is an error. */
st_status st_csv_classify_columns(st_csv_table *table, bool reads_all);

/* csv_count.c */

/* Returns the decimal mark to use until a cell shows one. */
char st_csv_usual_mark(const st_csv_table *table);

/* Counts the rows, and finds the decimal mark. */
st_status st_csv_count_rows(st_csv_table *table);

/* Refuses a row for the number of its cells. */
st_status st_csv_reject_row(const st_csv_table *table, const st_csv_record *record);

/* Returns the error for a cell such as 1,234, whose mark may be read in two ways. */
st_text st_csv_doubt(const st_csv_table *table, int64_t line, int64_t column, st_span text);

/* csv_rows.c */

/* Fills the contents. It fails also if a column turns out not to have its role. */
st_status st_csv_read_rows(st_csv_table *table);

#endif
