/* Reads a table's rows into the tensor and the text columns. */
#include <math.h>
#include <stdio.h>

#include "core/number.h"
#include "io/tables/csv_table.h"
#include "io/tables/csv_value.h"

/* One cell on its way into the tensor. */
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

/* A gap, or a word such as inf. Whether the dtype has it is settled last, since the column may yet
   turn out to be text. */
static void store_special(const st_csv_table *table, const target *cell, double value) {
  if (st_is_float(table->dtype) || isfinite(value))
    st_element_store(table->dtype, cell->element, st_real(value));
  else if (cell->column->gap_line == 0)
    cell->column->gap_line = cell->line;
}

static st_status store_integer(const st_csv_table *table, const target *cell,
                               const st_decimal *number) {
  uint64_t size;
  st_number end = number->is_negative ? st_lowest(table->dtype) : st_highest(table->dtype);
  uint64_t largest = number->is_negative ? -(uint64_t)end.integer : (uint64_t)end.integer;
  if (!st_decimal_to_magnitude(number, &size) || size > largest) return reject_unfit(table, cell);
  st_element_store(table->dtype, cell->element,
                   st_integer((int64_t)(number->is_negative ? -size : size)));
  return ST_OK;
}

/* Long integers are as a rule identifiers or times, which rounding would ruin. */
static st_status check_huge(const st_csv_table *table, const target *cell, const st_decimal *number,
                            double value) {
  if (isinf(value)) return reject_unfit(table, cell);
  if (number->has_mark || number->has_exponent || table->settings->dtype != ST_NO_DTYPE)
    return ST_OK;
  uint64_t size;
  if (st_decimal_to_magnitude(number, &size) && fabs(value) < 0x1p64 &&
      (uint64_t)fabs(value) == size)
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
  if (missing->count > 0 && st_csv_is_missing(missing, cell->text, st_decimal_to_double(number))) {
    store_special(table, cell, NAN);
    return ST_OK;
  }
  if (table->dtype != ST_FLOAT64)
    return (st_is_float(table->dtype) ? store_narrow : store_integer)(table, cell, number);
  double value = st_decimal_to_double(number);
  memcpy(cell->element, &value, sizeof value);
  return fabs(value) < 0x1p53 ? ST_OK : check_huge(table, cell, number, value);
}

/* Blames the text, also where that came first and has to be read again. */
static st_status reject_mixture(st_csv_table *table, target cell) {
  int64_t number_line = cell.column->line;
  if (cell.column->role == ST_COLUMN_TEXT) {
    number_line = cell.line;
    cell.line = cell.column->line;
    st_csv_record record;
    st_csv_seek(&table->scanner, cell.line);
    ST_TRY(st_csv_next_line(&table->scanner, &record));
    st_csv_cells cells = st_csv_cells_of(&table->scanner, &record);
    st_csv_cell first = {.text = st_span_of("")};
    for (const st_csv_column *at = st_csv_columns(table); record.start && at <= cell.column; at++)
      st_csv_next_cell(&cells, &first);
    cell.text = first.text;
  }
  st_text reason;
  snprintf(reason.text, sizeof reason.text,
           "is not a number, but line %" PRId64
           " has one; list it in missing, or the column in text",
           number_line);
  return reject_cell(table, &cell, reason.text);
}

/* Gives the column the role that this cell calls for. */
static st_status decide(st_csv_table *table, const target *cell, st_column_role role) {
  st_csv_column *column = cell->column;
  if (column->role == role || (role == ST_COLUMN_UNDECIDED && column->role > role)) return ST_OK;
  if (column->role >= ST_COLUMN_NUMBERS) return reject_mixture(table, *cell);
  if (column->role == ST_COLUMN_BLANK || role == ST_COLUMN_TEXT) table->is_planned = false;
  column->role = role;
  column->line = cell->line;
  return ST_OK;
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

static void note_grouping(st_csv_table *table, const target *cell, const st_csv_number *number) {
  if (number->grouping_marks == 0 || table->groups_thousands) return;
  table->groups_thousands = number->value.has_mark;
  if (table->mark == '.' && number->grouping_marks > 1) table->groups_thousands = true;
  if (!table->grouping_doubt.text[0])
    table->grouping_doubt =
        st_csv_doubt(table, cell->line, cell->column - st_csv_columns(table), cell->text);
}

/* Any cell of a column whose role depends on what it holds. */
static st_status read_value(st_csv_table *table, const target *cell) {
  double value = NAN;
  st_csv_number number;
  bool is_gap =
      cell->text.length == 0 || st_csv_is_missing(&table->settings->missing, cell->text, NAN);
  if (!is_gap && st_csv_read_number(cell->text, table->mark, &number)) {
    ST_TRY(decide(table, cell, ST_COLUMN_NUMBERS));
    note_grouping(table, cell, &number);
    return store_number(table, cell, &number.value);
  }
  if (is_gap || st_csv_read_word(cell->text, table->dtype, &value)) {
    if (cell->text.length > 0) ST_TRY(decide(table, cell, ST_COLUMN_UNDECIDED));
    store_special(table, cell, value);
    return ST_OK;
  }
  if (st_csv_number_marks(cell->text)) return reject_other_mark(table, cell);
  return decide(table, cell, ST_COLUMN_TEXT);
}

static st_status read_cell(st_csv_table *table, const st_csv_record *record, st_csv_cells *cells,
                           st_csv_column *column, char *row) {
  st_csv_cell cell;
  if (!st_csv_next_cell(cells, &cell)) {
    bool is_padding =
        column - st_csv_columns(table) >= table->layout.reach && column->role <= ST_COLUMN_BLANK;
    return is_padding ? ST_OK : st_csv_reject_row(table, record);
  }
  st_element unused;
  target value = {column, record->line, st_csv_trim(cell.text),
                  row && table->is_planned && st_csv_has_numbers(column) ? row + column->offset
                                                                         : (char *)&unused};
  if (cell.is_broken) return reject_cell(table, &value, "has text after its closing quote");
  if (column->role != ST_COLUMN_IGNORED && column->role != ST_COLUMN_LISTED_TEXT)
    ST_TRY(read_value(table, &value));
  if (column->role < ST_COLUMN_TEXT || !table->is_planned) return ST_OK;
  st_span text;
  ST_TRY(st_csv_cell_text(&table->scanner, &cell, record->line, &text));
  return st_strings_add(table->engine, &table->contents->text_cells, text);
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

static st_status read_row(st_csv_table *table, const st_csv_record *record, char *row) {
  st_csv_cells cells = st_csv_cells_of(&table->scanner, record);
  bool may_hurry = row && table->is_planned && table->mark != cells.separator;
  bool tries_short = table->takes_short_runs;
  for (int64_t c = 0; c < table->layout.width; c++) {
    if (may_hurry && tries_short &&
        (c = read_short_run(table, &cells, c, row)) == table->layout.width)
      break;
    ST_TRY(st_csv_poll(table->engine, c));
    st_csv_column *column = st_csv_columns(table) + c;
    st_decimal number;
    st_span text;
    if (may_hurry && column->role == ST_COLUMN_NUMBERS &&
        scan_plain(&cells, table->mark, &number, &text)) {
      ST_TRY(store_number(table, &(target){column, record->line, text, row + column->offset},
                          &number));
      tries_short = false; /* a row with one long number tends to have more */
    } else {
      ST_TRY(read_cell(table, record, &cells, column, row));
      may_hurry &= table->is_planned;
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

st_status st_csv_read_rows(st_csv_table *table, int64_t count) {
  table->takes_short_runs =
      table->dtype == ST_FLOAT64 && !lists_a_number(&table->settings->missing);
  const st_tensor *tensor = &table->contents->tensor;
  char *row = table->is_planned ? st_tensor_data(tensor) : NULL;
  int64_t row_bytes = row ? tensor->shape.lengths[1] * st_itemsize(table->dtype) : 0;
  st_csv_seek(&table->scanner, table->layout.first_line);
  for (int64_t i = 0; i < count; i++) {
    st_csv_record record;
    ST_TRY(st_csv_next_row(table, &record));
    if (!record.start) return st_reject(table->engine, "the file changed while it was being read");
    ST_TRY(read_row(table, &record, row ? row + i * row_bytes : NULL));
  }
  return ST_OK;
}
