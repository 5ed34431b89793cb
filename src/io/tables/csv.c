/* CSV and TSV. Reading takes one pass to count the rows and one to fill a tensor of just that size,
   and one more if a column shows its kind only late. */
#include "io/tables/csv_table.h"

/* These are read once beforehand, to learn which columns are text. */
enum { TRIAL_ROWS = 100 };

/* What only the whole table can settle. */
static st_status check_whole(const st_csv_table *table) {
  if (table->grouping_doubt.text[0] && !table->groups_thousands)
    return st_reject(table->engine, "%s", table->grouping_doubt.text);
  const st_csv_column *columns = st_csv_columns(table), *earliest = NULL;
  for (const st_csv_column *column = columns; column < columns + table->layout.width; column++)
    if (st_csv_has_numbers(column) && column->gap_line > 0 &&
        (!earliest || column->gap_line < earliest->gap_line))
      earliest = column;
  if (!earliest) return ST_OK;
  return st_reject(table->engine, "%s: the value is missing or not finite, which %s cannot hold",
                   st_csv_place(table, earliest->gap_line, earliest - columns).text,
                   st_dtype_name(table->dtype));
}

static st_status read_passes(st_csv_table *table, st_source *source, char usual_separator) {
  ST_TRY(st_csv_open(table->engine, source, &table->scanner));
  ST_TRY(st_csv_find_layout(&table->scanner, table->settings, usual_separator, &table->layout,
                            &table->separator_complaint));
  ST_TRY(st_csv_choose_columns(table));
  ST_TRY(st_csv_first_pass(table));
  ST_TRY(st_csv_read_rows(table, st_min(table->rows, TRIAL_ROWS)));
  for (int pass = 0; pass < 2; pass++) {
    ST_TRY(st_csv_plan(table));
    ST_TRY(st_csv_read_rows(table, table->rows));
    if (table->is_planned) return check_whole(table);
  }
  return st_reject(table->engine, "the file changed while it was being read");
}

static st_status read_table(st_engine *engine, st_source *source, const st_file_settings *settings,
                            st_contents *contents, char usual_separator) {
  st_csv_table table = {.engine = engine,
                        .settings = settings,
                        .contents = contents,
                        .dtype = settings->dtype == ST_NO_DTYPE ? ST_FLOAT64 : settings->dtype};
  st_status status = read_passes(&table, source, usual_separator);
  if (status == ST_FILE_FAILED && table.separator_complaint.text[0])
    st_explain(engine, "%s", table.separator_complaint.text);
  st_csv_close(&table.scanner);
  st_strings_free(&table.layout.names);
  st_list_free(&table.columns);
  st_list_free(&table.order);
  return status;
}

#define TABLE_FORMAT(format, separator)                                                            \
  static st_status read_##format(st_engine *engine, st_source *source,                             \
                                 const st_file_settings *settings, st_contents *contents) {        \
    return read_table(engine, source, settings, contents, separator);                              \
  }                                                                                                \
  static st_status write_##format(st_engine *engine, st_sink *sink,                                \
                                  const st_file_settings *settings, const st_contents *contents) { \
    return st_csv_write(engine, sink, settings, &contents->tensor, separator);                     \
  }                                                                                                \
  const st_format st_##format##_format = {                                                         \
      .name = #format,                                                                             \
      .holds = ST_HOLDS_TABLE,                                                                     \
      .read = read_##format,                                                                       \
      .write = write_##format,                                                                     \
      .load_settings = {"dtype", "separator", "decimal", "header", "missing", "columns", "text"},  \
      .save_settings = {"columns"}}

TABLE_FORMAT(csv, ',');
TABLE_FORMAT(tsv, '\t');
