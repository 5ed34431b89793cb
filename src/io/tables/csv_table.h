/* The state of reading one table, which the steps of the reader share. */
#ifndef ST_IO_TABLES_CSV_TABLE_H
#define ST_IO_TABLES_CSV_TABLE_H

#include "io/tables/csv_layout.h"

typedef enum {
  ST_COLUMN_IGNORED,
  ST_COLUMN_BLANK,     /* nameless and so far empty, which leaves it out */
  ST_COLUMN_UNDECIDED, /* so far only gaps, which makes it a column of numbers */
  ST_COLUMN_NUMBERS,
  ST_COLUMN_TEXT,
  ST_COLUMN_LISTED_TEXT, /* the settings call it text, so it may hold numbers too */
} st_column_role;

typedef struct {
  st_column_role role;
  int64_t offset;   /* of its element in a row of the tensor, in bytes */
  int64_t line;     /* of the cell that decided its role */
  int64_t gap_line; /* of its first cell that an integer dtype has no value for, or 0 */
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
  st_list order;   /* of int64_t: the columns that the settings pick */
  int64_t rows;

  char mark;
  int64_t mark_line;      /* of the cell that showed it, or 0 */
  bool groups_thousands;  /* evidently, with the other mark */
  st_text grouping_doubt; /* about the first cell that was read as if so */

  /* Whether the tensor has the columns that the roles call for. While not, nothing is stored. */
  bool is_planned;
  bool takes_short_runs; /* a plain number needs no check before it is stored */
} st_csv_table;

static inline st_csv_column *st_csv_columns(const st_csv_table *table) {
  return ST_LIST_ITEMS(&table->columns, st_csv_column);
}

static inline bool st_csv_has_numbers(const st_csv_column *column) {
  return column->role == ST_COLUMN_UNDECIDED || column->role == ST_COLUMN_NUMBERS;
}

/* csv_columns.c */

/* Empty if it has none. */
st_span st_csv_column_name(const st_csv_table *table, int64_t column);

/* "line 7, column 'speed'" */
st_text st_csv_place(const st_csv_table *table, int64_t line, int64_t column);

/* Gives each column its first role, from the header and the settings. */
st_status st_csv_choose_columns(st_csv_table *table);

/* Makes the contents anew for the roles as they are, with a tensor of `rows` rows. */
st_status st_csv_plan(st_csv_table *table);

/* csv_survey.c */

/* Counts the rows, and finds the decimal mark. */
st_status st_csv_first_pass(st_csv_table *table);

/* The next record. Among wider rows, a lone cell that is empty or starts with # is passed over. */
st_status st_csv_next_row(st_csv_table *table, st_csv_record *record);

/* Refuses a row for the number of its cells. */
st_status st_csv_reject_row(const st_csv_table *table, const st_csv_record *record);

/* The reason to refuse a cell such as 1,234. */
st_text st_csv_doubt(const st_csv_table *table, int64_t line, int64_t column, st_span text);

/* csv_rows.c */

/* Reads the first `count` rows. What they hold may change roles, and so undo the plan. */
st_status st_csv_read_rows(st_csv_table *table, int64_t count);

/* csv_write.c */

st_status st_csv_write(st_engine *engine, st_sink *sink, const st_file_settings *settings,
                       const st_tensor *tensor, char separator);

#endif
