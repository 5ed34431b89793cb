/* The formats CSV and TSV, and the order of the steps that read them. */
#include "io/tables/csv_table.h"
#include "io/tables/csv_write.h"

/* One pass counts the rows, and a second fills a tensor of just that size. */
static st_status read_body(st_csv_table *table) {
  ST_TRY(st_csv_count_rows(table));
  ST_TRY(st_csv_make_contents(table));
  return st_csv_read_rows(table);
}

/* The first rows nearly always show which columns are text. If reading fails, they may have misled,
   so the whole table is classified and read again. A real fault then recurs. */
static st_status read_steps(st_csv_table *table, st_source *source, char usual_separator) {
  ST_TRY(st_csv_open(table->engine, source, table->settings, &table->scanner));
  ST_TRY(st_csv_find_layout(&table->scanner, table->settings, usual_separator, &table->layout,
                            &table->separator_complaint));
  ST_TRY(st_csv_choose_columns(table));
  table->mark = st_csv_usual_mark(table);
  ST_TRY(st_csv_classify_columns(table, false));
  st_status status = read_body(table);
  if (status != ST_FILE_FAILED) return status;
  ST_TRY(st_csv_classify_columns(table, true));
  return read_body(table);
}

static st_status read_table(st_engine *engine, st_source *source, const st_file_settings *settings,
                            st_contents *contents, char usual_separator) {
  st_csv_table table = {.engine = engine,
                        .settings = settings,
                        .contents = contents,
                        .dtype = settings->dtype == ST_NO_DTYPE ? ST_FLOAT64 : settings->dtype};
  ST_TRY(st_csv_check_dtype(engine, table.dtype));
  st_status status = read_steps(&table, source, usual_separator);
  if (status == ST_FILE_FAILED && table.separator_complaint.text[0])
    st_explain(engine, "%s", table.separator_complaint.text);
  st_csv_close(&table.scanner);
  st_csv_free_layout(&table.layout);
  st_list_free(&table.columns);
  st_list_free(&table.picked);
  return status;
}

#define TABLE_FORMAT(format, separator)                                                            \
  static st_status read_##format(st_engine *engine, st_source *source,                             \
                                 const st_file_settings *settings, st_contents *contents) {        \
    return read_table(engine, source, settings, contents, separator);                              \
  }                                                                                                \
  static st_status write_##format(st_engine *engine, st_sink *sink,                                \
                                  const st_file_settings *settings, const st_contents *contents) { \
    return st_csv_write(engine, sink, settings, contents, separator);                              \
  }                                                                                                \
  const st_format st_##format##_format = {                                                         \
      .name = #format,                                                                             \
      .holds = ST_HOLDS_TABLE,                                                                     \
      .read = read_##format,                                                                       \
      .write = write_##format,                                                                     \
      .load_settings = {"dtype", "separator", "decimal", "header", "missing", "columns", "text",   \
                        "named", "encoding", "comment"},                                           \
      .save_settings = {"columns"}}

TABLE_FORMAT(csv, ',');
TABLE_FORMAT(tsv, '\t');
