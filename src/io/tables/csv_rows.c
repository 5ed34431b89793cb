/* Reads a table's rows into the tensor and the text columns. */
#include <math.h>
#include <stdio.h>

#include "core/number.h"
#include "io/tables/csv_table.h"

/* A cell that is being read, and the element of the tensor that is to hold it. */
typedef struct {
  st_csv_column *column;
  int64_t line;
  st_span text;
  void *element;
} target;

static st_status reject_cell(const st_csv_table *table, const target *cell, const char *reason) {
  return st_reject(table->engine, "%s: %s %s",
                   st_csv_place(table, cell->line, cell->column - st_csv_columns(table)).text,
                   st_span_text(cell->text).text, reason);
}

static st_status reject_unfit(const st_csv_table *table, const target *cell) {
  st_text reason;
  snprintf(reason.text, sizeof reason.text, "is no value of %s", st_dtype_name(table->dtype));
  return reject_cell(table, cell, reason.text);
}

/* Stores a gap, or the value of a word such as inf. */
static st_status store_special(const st_csv_table *table, const target *cell, double value) {
  if (!st_is_float(table->dtype) && !isfinite(value))
    return st_reject(table->engine, "%s: the value is missing or not finite, which %s cannot hold",
                     st_csv_place(table, cell->line, cell->column - st_csv_columns(table)).text,
                     st_dtype_name(table->dtype));
  st_element_store(table->dtype, cell->element, st_real(value));
  return ST_OK;
}

static st_status store_integer(const st_csv_table *table, const target *cell,
                               const st_decimal *number) {
  uint64_t magnitude;
  st_number end = number->is_negative ? st_lowest(table->dtype) : st_highest(table->dtype);
  uint64_t largest = number->is_negative ? -(uint64_t)end.integer : (uint64_t)end.integer;
  if (!st_decimal_to_magnitude(number, &magnitude) || magnitude > largest)
    return reject_unfit(table, cell);
  st_element_store(table->dtype, cell->element,
                   st_integer((int64_t)(number->is_negative ? -magnitude : magnitude)));
  return ST_OK;
}

/* Refuses to round a long integer unless a dtype was given: most are identifiers or times. */
static st_status check_huge(const st_csv_table *table, const target *cell, const st_decimal *number,
                            double value) {
  if (isinf(value)) return reject_unfit(table, cell);
  if (number->has_mark || number->has_exponent || table->settings->dtype != ST_NO_DTYPE)
    return ST_OK;
  uint64_t magnitude;
  if (st_decimal_to_magnitude(number, &magnitude) && fabs(value) < 0x1p64 &&
      (uint64_t)fabs(value) == magnitude)
    return ST_OK;
  return reject_cell(table, cell,
                     "would be rounded in float64; give a dtype, or list the column in text");
}

static st_status store_narrow(const st_csv_table *table, const target *cell,
                              const st_decimal *number) {
  double value =
      table->dtype == ST_FLOAT32 ? st_decimal_to_float(number) : st_decimal_to_double(number);
  st_element_store(table->dtype, cell->element, st_real(value));
  bool may_overflow = fabs(value) > 65504;
  if (may_overflow && isinf(st_element_load(table->dtype, cell->element).real))
    return reject_unfit(table, cell);
  return ST_OK;
}

ST_INLINE st_status store_number(const st_csv_table *table, const target *cell,
                                 const st_decimal *number) {
  const st_labels *missing = &table->settings->missing;
  if (missing->count > 0 && st_csv_is_missing(missing, cell->text, st_decimal_to_double(number)))
    return store_special(table, cell, NAN);
  if (table->dtype != ST_FLOAT64)
    return (st_is_float(table->dtype) ? store_narrow : store_integer)(table, cell, number);
  double value = st_decimal_to_double(number);
  memcpy(cell->element, &value, sizeof value);
  return fabs(value) < 0x1p53 ? ST_OK : check_huge(table, cell, number, value);
}

static st_status reject_other_mark(const st_csv_table *table, const target *cell) {
  st_text reason;
  const char *mark = table->mark == '.' ? "point" : "comma";
  if (table->mark_line > 0)
    snprintf(reason.text, sizeof reason.text,
             "does not go with the decimal %s of line %" PRId64 "; list a column in text", mark,
             table->mark_line);
  else
    snprintf(reason.text, sizeof reason.text,
             "does not go with a decimal %s; change decimal, or list the column in text", mark);
  return reject_cell(table, cell, reason.text);
}

/* A cell such as 1.234,5 proves that the other mark separates thousands. 1.234 only assumes it. */
static void note_grouping(st_csv_table *table, const target *cell, const st_csv_number *number) {
  if (number->grouping_marks == 0 || table->groups_thousands) return;
  table->groups_thousands = number->value.has_mark;
  if (table->mark == '.' && number->grouping_marks > 1) table->groups_thousands = true;
  if (!table->grouping_doubt.text[0])
    table->grouping_doubt =
        st_csv_doubt(table, cell->line, cell->column - st_csv_columns(table), cell->text);
}

/* Stores any cell of a column of numbers. */
static st_status read_value(st_csv_table *table, const target *cell) {
  if (st_csv_is_gap(&table->settings->missing, cell->text)) return store_special(table, cell, NAN);
  st_csv_number number;
  if (st_csv_read_number(cell->text, table->mark, &number)) {
    note_grouping(table, cell, &number);
    return store_number(table, cell, &number.value);
  }
  double value;
  if (st_csv_read_word(cell->text, table->dtype, &value)) return store_special(table, cell, value);
  if (st_csv_number_marks(cell->text)) return reject_other_mark(table, cell);
  return reject_cell(table, cell, "is not a number; list it in missing, or the column in text");
}

/* Stores a cell of a text column, without the guard that the writer may have put on it. */
static st_status read_text(st_csv_table *table, const st_csv_cell *cell, const target *place) {
  if (place->column->role == ST_COLUMN_TEXT) {
    st_csv_kind kind = st_csv_classify_cell(table, place->text);
    place->column->text_lead += (kind == ST_CSV_TEXT) - (kind == ST_CSV_NUMBER);
  }
  st_span text;
  ST_TRY(st_csv_cell_text(&table->scanner, cell, place->line, &text));
  if (cell->is_quoted && st_span_starts(text, "'") && st_csv_cell_takes_guard(text))
    text = (st_span){text.data + 1, text.length - 1};
  return st_strings_add(table->engine, &table->contents->text_cells, text);
}

static st_status read_cell(st_csv_table *table, const st_csv_record *record, st_csv_cells *cells,
                           st_csv_column *column, char *row) {
  st_csv_cell cell;
  if (!st_csv_next_cell(cells, &cell)) {
    bool is_padding =
        column - st_csv_columns(table) >= table->layout.reach && column->role <= ST_COLUMN_BLANK;
    return is_padding ? ST_OK : st_csv_reject_row(table, record);
  }
  target place = {column, record->line, st_csv_trim(cell.text), NULL};
  if (cell.is_broken) return reject_cell(table, &place, "has text after its closing quote");
  switch (column->role) {
  case ST_COLUMN_IGNORED: break;
  case ST_COLUMN_BLANK: return place.text.length ? st_csv_reject_changed(&table->scanner) : ST_OK;
  case ST_COLUMN_NUMBERS: place.element = row + column->offset; return read_value(table, &place);
  case ST_COLUMN_TEXT:
  case ST_COLUMN_LISTED_TEXT: return read_text(table, &cell, &place);
  }
  return ST_OK;
}

/* Reads the cell at the cursor if it is a plain number, without first looking for its end. */
ST_INLINE bool scan_plain(st_csv_cells *cells, char mark, st_decimal *number, st_span *text) {
  const char *start = cells->at;
  if (start > cells->end) return false;
  while (*start == ' ') start++;
  const char *end = st_decimal_scan(start, mark, number);
  if (!end || (*end != cells->separator && end != cells->end)) return false;
  *text = (st_span){start, end - start};
  cells->at = end + 1;
  return true;
}

/* Stores float64 cells from column `first` on for as long as they are short plain numbers, and
   returns the column where that ends. Most tables are read by this loop alone. */
static int64_t read_short_run(const st_csv_table *table, st_csv_cells *cells, int64_t first,
                              char *row) {
  const st_csv_column *columns = st_csv_columns(table);
  const char *at = cells->at, *limit = cells->end;
  char separator = cells->separator, mark = table->mark;
  int64_t c = first, last = st_min(table->layout.width, first | ST_CSV_POLL_MASK);
  for (; c < last && at <= limit && columns[c].role == ST_COLUMN_NUMBERS; c++) {
    double value;
    const char *end = st_decimal_scan_short(at + (*at == ' '), mark, &value);
    if (!end || (*end != separator && end != limit)) break;
    memcpy(row + columns[c].offset, &value, sizeof value);
    at = end + 1;
  }
  cells->at = at;
  return c;
}

/* With `tries_short`, a plain float64 needs no check before it is stored. */
static st_status read_row(st_csv_table *table, const st_csv_record *record, char *row,
                          bool tries_short) {
  st_csv_cells cells = st_csv_cells_of(&table->scanner, record);
  for (int64_t c = 0; c < table->layout.width; c++) {
    if (tries_short && (c = read_short_run(table, &cells, c, row)) == table->layout.width) break;
    ST_TRY(st_csv_poll(table->engine, c));
    st_csv_column *column = st_csv_columns(table) + c;
    st_decimal number;
    st_span text;
    if (column->role == ST_COLUMN_NUMBERS && table->mark != cells.separator &&
        scan_plain(&cells, table->mark, &number, &text)) {
      ST_TRY(store_number(table, &(target){column, record->line, text, row + column->offset},
                          &number));
      tries_short = false; /* A row with one long number tends to have more. */
    } else {
      ST_TRY(read_cell(table, record, &cells, column, row));
    }
  }
  for (st_csv_cell extra; cells.at <= cells.end && st_csv_next_cell(&cells, &extra);)
    if (extra.text.length > 0 || extra.is_broken) return st_csv_reject_row(table, record);
  return ST_OK;
}

static bool lists_a_number(const st_labels *missing) {
  for (int64_t i = 0; i < missing->count; i++)
    if (!missing->items[i].text.data || st_csv_number_marks(missing->items[i].text)) return true;
  return false;
}

st_status st_csv_read_rows(st_csv_table *table) {
  bool tries_short = table->dtype == ST_FLOAT64 && table->mark != table->scanner.separator &&
                     !lists_a_number(&table->settings->missing);
  char *data = st_tensor_data(&table->contents->tensor);
  st_csv_seek(&table->scanner, table->layout.first_line);
  for (int64_t i = 0; i < table->rows; i++) {
    st_csv_record record;
    ST_TRY(st_csv_next_table_row(table, &record));
    if (!record.start) return st_csv_reject_changed(&table->scanner);
    ST_TRY(read_row(table, &record, data + i * table->row_stride, tries_short));
  }
  for (int64_t c = 0; c < table->layout.width; c++) {
    const st_csv_column *column = st_csv_columns(table) + c;
    if (column->role == ST_COLUMN_TEXT && column->text_lead <= 0)
      return st_reject(
          table->engine,
          "column %" PRId64 " may hold numbers or text; give decimal, or list it in text", c + 1);
  }
  if (table->grouping_doubt.text[0] && !table->groups_thousands)
    return st_reject(table->engine, "%s", table->grouping_doubt.text);
  return ST_OK;
}
