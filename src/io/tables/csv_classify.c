/* Decides which columns hold numbers and which hold text. */
#include <stdio.h>

#include "io/tables/csv_sample.h"
#include "io/tables/csv_table.h"

enum { FIRST_ROWS = 100 };

typedef struct {
  int64_t texts, numbers;
  int64_t lists;                  /* the texts that are several numbers */
  int64_t negatives;              /* the texts that are like (5) or 5- */
  int64_t text_line, number_line; /* of the first of each */
  bool is_used;                   /* some cell is not empty */
} tally;

st_csv_kind st_csv_classify_cell(const st_csv_table *table, st_span text) {
  if (text.length == 0) return ST_CSV_EMPTY;
  if (st_csv_is_gap(&table->settings->missing, text)) return ST_CSV_NEUTRAL;
  st_csv_number number;
  if (st_csv_read_number(text, table->mark, &number) || st_csv_number_marks(text))
    return ST_CSV_NUMBER;
  double value;
  return st_csv_read_word(text, table->dtype, &value) ? ST_CSV_NEUTRAL : ST_CSV_TEXT;
}

/* Returns whether text may be a negative number as accountants write it: (5) or 5-. It may also be
   a standard error, a footnote or an open range, so it is never read as one. */
static bool may_be_negative(st_span text) {
  if (text.length < 2) return false;
  char last = text.data[text.length - 1];
  bool is_bracketed = text.data[0] == '(' && last == ')';
  return (is_bracketed || last == '-') &&
         st_csv_number_marks((st_span){text.data + is_bracketed, text.length - 1 - is_bracketed});
}

static bool is_open_to_change(const st_csv_column *column) {
  return column->role != ST_COLUMN_IGNORED && column->role != ST_COLUMN_LISTED_TEXT;
}

static st_status tally_rows(st_csv_table *table, int64_t most_rows, tally *tallies) {
  st_csv_seek(&table->scanner, table->layout.first_line);
  for (int64_t row = 0; row < most_rows; row++) {
    st_csv_record record;
    ST_TRY(st_csv_next_table_row(table, &record));
    if (!record.start) break;
    st_csv_cells cells = st_csv_cells_of(&table->scanner, &record);
    st_csv_cell cell;
    for (int64_t c = 0; c < table->layout.width && st_csv_next_cell(&cells, &cell); c++) {
      ST_TRY(st_csv_poll(table->engine, c));
      if (!is_open_to_change(st_csv_columns(table) + c)) continue;
      st_span text = st_csv_trim(cell.text);
      st_csv_kind kind = st_csv_classify_cell(table, text);
      tally *counts = &tallies[c];
      counts->is_used |= kind != ST_CSV_EMPTY;
      counts->lists += kind == ST_CSV_TEXT && st_csv_holds_several_numbers(text);
      counts->negatives += kind == ST_CSV_TEXT && may_be_negative(text);
      if (kind == ST_CSV_TEXT && counts->texts++ == 0) counts->text_line = record.line;
      if (kind == ST_CSV_NUMBER && counts->numbers++ == 0) counts->number_line = record.line;
    }
  }
  return ST_OK;
}

/* Refuses a column of numbers for its first text cell, which has to be read again. */
static st_status reject_mixture(st_csv_table *table, int64_t column, const tally *counts) {
  st_csv_record record;
  st_csv_seek(&table->scanner, counts->text_line);
  ST_TRY(st_csv_next_line(&table->scanner, &record));
  if (!record.start) return st_csv_reject_changed(&table->scanner);
  st_csv_cells cells = st_csv_cells_of(&table->scanner, &record);
  st_csv_cell cell = {.text = st_span_of("")};
  for (int64_t c = 0; c <= column; c++) st_csv_next_cell(&cells, &cell);
  st_text place = st_csv_place(table, counts->text_line, column), advice = {""};
  if (may_be_negative(st_csv_trim(cell.text)))
    return st_reject(table->engine,
                     "%s: %s may be a negative number or text; write the minus sign first, or list "
                     "the column in text",
                     place.text, st_span_text(cell.text).text);
  st_csv_profile row;
  ST_TRY(st_csv_profile_record(&table->scanner, table->settings, &record, &row));
  if (record.start[0] == '#')
    advice = (st_text){", or give comment = \"#\" to skip the line"};
  else if (table->layout.has_header && record.line == table->layout.first_line && row.numbers == 0)
    snprintf(advice.text, sizeof advice.text,
             "; if the line holds names or units, give header = %" PRId64, record.line);
  return st_reject(table->engine,
                   "%s: %s is not a number, but line %" PRId64
                   " has one; list it in missing, or the column in text%s",
                   place.text, st_span_text(cell.text).text, counts->number_line, advice.text);
}

/* Refuses a table with no numbers if every cell of its first column holds several. A spreadsheet
   saves a table so after opening it with the wrong separator. */
static st_status check_unsplit(const st_csv_table *table, const tally *tallies) {
  if (table->settings->separator || table->layout.width == 0) return ST_OK;
  if (tallies[0].lists == 0 || tallies[0].lists < tallies[0].texts) return ST_OK;
  /* One name, as above telephone numbers or coordinates, shows that the cells are meant so. */
  if (table->layout.has_header ? !strpbrk(st_csv_column_name(table, 0).data, ST_CSV_SEPARATORS " ")
                               : table->layout.reach > 1)
    return ST_OK;
  for (int64_t c = 0; c < table->layout.width; c++)
    if (tallies[c].numbers > 0 || st_csv_columns(table)[c].role == ST_COLUMN_IGNORED) return ST_OK;
  return st_reject(table->engine,
                   "%s: each cell holds several numbers; remove any quotes around them and give "
                   "separator, or list the column in text",
                   st_csv_place(table, tallies[0].text_line, 0).text);
}

st_status st_csv_classify_columns(st_csv_table *table, bool reads_all) {
  int64_t width = table->layout.width, mixed = -1;
  st_buffer buffer;
  ST_TRY(st_buffer_allocate(table->engine, width * (int64_t)sizeof(tally), &buffer));
  tally *tallies = (void *)buffer.data;
  for (int64_t c = 0; c < width; c++) tallies[c] = (tally){0};
  st_status status = tally_rows(table, reads_all ? INT64_MAX : FIRST_ROWS, tallies);
  for (int64_t c = 0; c < width; c++) {
    const tally *counts = &tallies[c];
    if (!counts->is_used) continue;
    bool is_text = counts->texts > counts->numbers &&
                   (counts->numbers == 0 || counts->negatives < counts->texts);
    st_csv_columns(table)[c].role = is_text ? ST_COLUMN_TEXT : ST_COLUMN_NUMBERS;
    if (!is_text && counts->texts > 0 &&
        (mixed < 0 || counts->text_line < tallies[mixed].text_line))
      mixed = c;
  }
  if (status == ST_OK) status = check_unsplit(table, tallies);
  if (status == ST_OK && reads_all && mixed >= 0)
    status = reject_mixture(table, mixed, &tallies[mixed]);
  st_buffer_free(&buffer);
  return status;
}
