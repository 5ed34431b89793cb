/* Counts a table's rows and finds its decimal mark, before anything large is allocated. */
#include <math.h>
#include <stdio.h>

#include "io/tables/csv_table.h"

st_status st_csv_reject_row(const st_csv_table *table, const st_csv_record *record) {
  st_csv_cells cells = st_csv_cells_of(&table->scanner, record);
  int64_t count = 0;
  for (st_csv_cell cell; st_csv_next_cell(&cells, &cell);) count++;
  bool may_be_decimal = table->layout.width == 1 && count == 2 && cells.separator == ',';
  return st_csv_reject_ragged(table->engine, record->line, count, table->layout.width_line,
                              table->layout.width,
                              may_be_decimal ? "; for decimal commas, give decimal" : "");
}

st_text st_csv_doubt(const st_csv_table *table, int64_t line, int64_t column, st_span text) {
  st_text doubt;
  snprintf(doubt.text, sizeof doubt.text,
           "%.150s: %.100s may have a decimal mark or group thousands; give decimal",
           st_csv_place(table, line, column).text, st_span_text(text).text);
  return doubt;
}

static bool holds(st_span text, char character) {
  return memchr(text.data, character, (size_t)text.length);
}

/* The errors for the first cells like 1.234 and 1,234, which do not show the decimal mark. */
typedef struct {
  st_text point, comma;
} doubts;

/* Sets the mark if a cell of this row is a number under just one of the two. */
static st_status seek_mark(st_csv_table *table, const st_csv_record *record, doubts *seen) {
  st_csv_cells cells = st_csv_cells_of(&table->scanner, record);
  st_span all = {record->start, record->end - record->start};
  bool may_have_comma = (cells.separator != ',' || record->has_quotes) && holds(all, ',');
  if (!may_have_comma && !holds(all, '.')) return ST_OK;
  st_csv_cell cell;
  for (int64_t c = 0;
       !table->mark_line && c < table->layout.width && st_csv_next_cell(&cells, &cell); c++) {
    ST_TRY(st_csv_poll(table->engine, c));
    if (st_csv_columns(table)[c].role != ST_COLUMN_NUMBERS) continue;
    st_span text = st_csv_trim(cell.text);
    bool has_point = holds(text, '.');
    if (!has_point && !holds(text, ',')) continue;
    if (st_csv_is_missing(&table->settings->missing, text, NAN)) continue;
    int marks = st_csv_number_marks(text);
    if (marks == ST_CSV_EITHER && has_point && cells.separator == ',') marks = ST_CSV_POINT;
    st_text *doubt = has_point ? &seen->point : &seen->comma;
    bool has_exponent =
        holds(text, 'e') || holds(text, 'E') || holds(text, 'd') || holds(text, 'D');
    if (marks == ST_CSV_EITHER && !has_exponent && !doubt->text[0])
      *doubt = st_csv_doubt(table, record->line, c, text);
    if (marks != ST_CSV_POINT && marks != ST_CSV_COMMA) continue;
    table->mark = marks == ST_CSV_POINT ? '.' : ',';
    table->mark_line = record->line;
  }
  return ST_OK;
}

char st_csv_usual_mark(const st_csv_table *table) {
  if (table->settings->decimal) return table->settings->decimal;
  return table->scanner.separator == ';' ? ',' : '.';
}

static bool is_labelled_total(const st_csv_table *table, const st_csv_record *record) {
  char initial = (char)(record->start[record->start[0] == '"'] | ' ');
  if (initial != 't' && initial != 'g' && initial != 's') return false;
  st_csv_cells cells = st_csv_cells_of(&table->scanner, record);
  st_csv_cell first;
  return st_csv_next_cell(&cells, &first) && st_csv_is_total_label(first.text);
}

/* A last row of totals would count everything twice. If other rows have the same label, it is a
   category instead. */
static st_status check_totals(const st_csv_table *table, int64_t labelled_rows, int64_t last_line) {
  if (last_line == 0 || labelled_rows > 1 || table->rows < 3 || table->layout.reach < 2 ||
      st_csv_columns(table)[0].role == ST_COLUMN_LISTED_TEXT)
    return ST_OK;
  return st_reject(table->engine,
                   "line %" PRId64
                   " seems to hold totals; remove it, or list column 1 in text to keep it",
                   last_line);
}

st_status st_csv_count_rows(st_csv_table *table) {
  doubts seen = {0};
  int64_t total_rows = 0, total_line = 0;
  table->mark = st_csv_usual_mark(table);
  table->rows = table->mark_line = 0;
  bool seeks_mark = !table->settings->decimal;
  st_csv_seek(&table->scanner, table->layout.first_line);
  for (st_csv_record record;; table->rows++) {
    ST_TRY(st_csv_next_table_row(table, &record));
    if (!record.start) break;
    /* Refusing a very short row now keeps the tensor in proportion to the file. */
    if (record.end - record.start + 1 < table->layout.reach)
      return st_csv_reject_row(table, &record);
    if (seeks_mark && !table->mark_line) ST_TRY(seek_mark(table, &record, &seen));
    total_line = is_labelled_total(table, &record) ? record.line : 0;
    total_rows += total_line > 0;
  }
  ST_TRY(check_totals(table, total_rows, total_line));
  /* If no cell shows the mark, only the usual one is believed. */
  const st_text *unusual = table->mark == ',' ? &seen.point : &seen.comma;
  if (!table->mark_line && unusual->text[0]) return st_reject(table->engine, "%s", unusual->text);
  table->grouping_doubt.text[0] = '\0';
  table->groups_thousands =
      table->settings->decimal || (table->mark == '.' && table->scanner.separator == ',');
  return ST_OK;
}
