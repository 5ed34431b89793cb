#include "io/tables/csv_first_row.h"

#include <math.h>

#include "io/tables/csv_value.h"

/* How a cell is written. `is_date` and `style` describe text, and the later fields a number. */
typedef struct {
  st_csv_kind kind;
  bool is_quoted;
  bool is_date;  /* it starts with a digit */
  uint8_t style; /* a set of the flags below */
  bool is_year, is_fraction;
  int16_t whole_digits;
  double value;
} cell_form;

enum { HAS_LOWER = 1, HAS_UPPER = 2, HAS_DIGIT = 4, STARTS_UPPER = 8 };

/* A column's first cell, and counts of the sampled cells below it. */
typedef struct {
  cell_form first;
  uint8_t kinds[ST_CSV_TEXT + 1];
  uint8_t dates, alike, same_style, same_length;            /* among the texts */
  uint8_t years, fractions, same_magnitude, quoted_numbers; /* among the numbers */
} column_summary;

/* The numbers of one row, from left to right. */
typedef struct {
  int64_t count, rises, falls, equal_steps;
  double last, step;
} series;

typedef struct {
  st_csv_scanner *scanner;
  const st_file_settings *settings;
  int64_t width;
  column_summary *columns;
  st_strings first_cells;
  series first_numbers;
  bool has_ordered_row, has_even_row; /* below the first */
} comparison;

static uint8_t style_of(st_span text) {
  /* Letters outside ASCII are taken to be cased like a name. */
  int style = text.data[0] & 0x80 ? STARTS_UPPER | HAS_UPPER | HAS_LOWER : 0;
  if (text.data[0] >= 'A' && text.data[0] <= 'Z') style = STARTS_UPPER;
  for (int64_t i = 0; i < text.length; i++) {
    char character = text.data[i];
    if (character >= 'a' && character <= 'z') style |= HAS_LOWER;
    if (character >= 'A' && character <= 'Z') style |= HAS_UPPER;
    if (st_is_digit(character)) style |= HAS_DIGIT;
  }
  return (uint8_t)style;
}

static cell_form form_of(st_span text, bool is_quoted, const st_file_settings *settings) {
  st_csv_number number;
  bool has_value = st_csv_read_number(text, '.', &number) || st_csv_read_number(text, ',', &number);
  /* Only a number with several marks, such as 1.234.567, may yet count as text. */
  bool is_number = has_value && number.grouping_marks < 2;
  cell_form form = {.kind = is_number ? ST_CSV_NUMBER : st_csv_kind_of(text, settings),
                    .is_quoted = is_quoted};
  if (is_quoted && st_csv_ends_full_width(text)) form.kind = ST_CSV_TEXT;
  if (form.kind == ST_CSV_TEXT) {
    form.is_date = st_is_digit(text.data[0]);
    form.style = style_of(text);
  } else if (has_value) {
    form.value = st_decimal_to_double(&number.value);
    form.is_fraction = number.value.has_mark || number.value.exponent < 0;
    form.is_year = text.length == 4 && !form.is_fraction && form.value >= 1900 && form.value < 2100;
    while (form.whole_digits < ST_EXACT_POWERS &&
           fabs(form.value) >= st_exact_tens[form.whole_digits])
      form.whole_digits++;
  }
  return form;
}

static void extend_series(series *numbers, double value) {
  double step = value - numbers->last;
  numbers->rises += numbers->count > 0 && step > 0;
  numbers->falls += numbers->count > 0 && step < 0;
  numbers->equal_steps += numbers->count > 1 && fabs(step - numbers->step) < 1e-6 * fabs(step);
  numbers->count++;
  numbers->last = value;
  numbers->step = step;
}

/* Two numbers must rise to count as ordered. More may also fall. */
static bool is_ordered(const series *numbers) {
  return (numbers->count > 1 && numbers->rises == numbers->count - 1) ||
         (numbers->count > 2 && numbers->falls == numbers->count - 1);
}

static bool is_evenly_spaced(const series *numbers) {
  return numbers->count > 2 && numbers->equal_steps == numbers->count - 2;
}

static void count_cell(column_summary *column, st_span first, const cell_form *form, st_span text) {
  column->kinds[form->kind]++;
  if (form->kind == ST_CSV_TEXT) {
    column->dates += form->is_date;
    column->alike += st_csv_is_alike(first, text);
    column->same_style += form->style == column->first.style;
    column->same_length += text.length == first.length;
  } else if (form->kind == ST_CSV_NUMBER) {
    column->years += form->is_year;
    column->fractions += form->is_fraction;
    column->same_magnitude += form->whole_digits == column->first.whole_digits;
    column->quoted_numbers += form->is_quoted;
  }
}

static st_status add_row(comparison *rows, const st_csv_record *record, bool is_first) {
  st_engine *engine = rows->scanner->engine;
  st_csv_cells cells = st_csv_cells_of(rows->scanner, record);
  series numbers = {0};
  for (int64_t c = 0; c < rows->width; c++) {
    ST_TRY(st_csv_poll(engine, c));
    st_csv_cell cell = {.text = st_span_of("")};
    if (!st_csv_next_cell(&cells, &cell) && !is_first) break;
    st_span text = st_csv_trim(cell.text);
    cell_form form = form_of(text, cell.is_quoted, rows->settings);
    if (is_first) {
      rows->columns[c] = (column_summary){.first = form};
      ST_TRY(st_strings_add(engine, &rows->first_cells, text));
    } else {
      count_cell(&rows->columns[c], st_strings_get(&rows->first_cells, c), &form, text);
    }
    if (form.kind == ST_CSV_NUMBER && rows->columns[c].first.kind == ST_CSV_NUMBER)
      extend_series(&numbers, form.value);
  }
  if (is_first) rows->first_numbers = numbers;
  rows->has_ordered_row |= !is_first && is_ordered(&numbers);
  rows->has_even_row |= !is_first && is_evenly_spaced(&numbers);
  return ST_OK;
}

static bool has_numbers_below(const column_summary *column) {
  const uint8_t *kinds = column->kinds;
  if (kinds[ST_CSV_TEXT] > 0) return kinds[ST_CSV_NUMBER] > kinds[ST_CSV_TEXT];
  return kinds[ST_CSV_NUMBER] + kinds[ST_CSV_NEUTRAL] > 0;
}

/* Returns whether text is what people put in place of a number: <0.01, 1.5*, --, or #DIV/0!. */
static bool stands_for_number(st_span text) {
  if (text.data[0] == '#') return text.length > 2 && strchr("!?", text.data[text.length - 1]);
  if ((int64_t)strspn(text.data, "-.?*") == text.length) return true;
  if (strchr("<>", text.data[0])) return text.data[text.length - 1] != '>';
  int64_t sign = text.data[0] == '~';
  if (st_span_starts(text, "\xe2\x89\xa4") || st_span_starts(text, "\xe2\x89\xa5")) sign = 3;
  st_span rest = {text.data + sign, text.length - sign};
  while (rest.length > 0 && rest.data[rest.length - 1] == '*') rest.length--;
  return st_csv_number_marks(st_csv_trim(rest)) != 0;
}

/* Counts of the first row's cells, by how they compare with the cells below. */
typedef struct {
  int64_t names, stand_ins; /* text above numbers; those of them that stand for a number */
  int64_t no_results;       /* names that are words such as ND */
  int64_t dates;            /* dates above dates */
  int64_t labels;           /* any other text */
  int64_t alike_labels;     /* a cell below is the same, digits aside */
  int64_t uniform_labels;   /* all text below has the same style and length */
  int64_t odd_labels;       /* no text below has the same style */
  int64_t words_above_dates;
  int64_t numbers, whole_numbers;
  int64_t years, whole_above_fractions, odd_magnitudes; /* numbers unlike those below */
  int64_t years_above_few; /* at most half of the numbers below could be years */
  int64_t gaps_above_numbers;
  const column_summary *first_label;
  const column_summary *corner; /* the first column in use, if only its first cell is empty */
  bool has_numbers_below, has_quoted_numbers, has_bare_text, has_name_with_digit;
} evidence;

static bool is_uniform(const column_summary *column) {
  int texts = column->kinds[ST_CSV_TEXT];
  return column->same_style == texts && column->same_length == texts;
}

static void weigh_text(const column_summary *column, st_span text, evidence *found) {
  int texts = column->kinds[ST_CSV_TEXT];
  found->has_bare_text |= !column->first.is_quoted;
  if (column->first.is_date && column->dates > 0) {
    found->dates++;
  } else if (has_numbers_below(column)) {
    found->names++;
    found->has_name_with_digit |= column->first.style & HAS_DIGIT;
    bool is_quoted_alone = column->first.is_quoted && column->quoted_numbers == 0;
    found->no_results += !is_quoted_alone && st_csv_is_no_result(text);
    found->stand_ins += !is_quoted_alone && stands_for_number(text);
  } else if (texts > 0) {
    if (found->labels++ == 0) found->first_label = column;
    found->alike_labels += column->alike > 0;
    found->uniform_labels += is_uniform(column);
    found->odd_labels += column->same_style == 0;
    found->words_above_dates += column->dates == texts && !(column->first.style & HAS_DIGIT);
  }
}

static evidence gather_evidence(const comparison *rows) {
  evidence found = {0};
  bool is_leading = true;
  for (int64_t c = 0; c < rows->width; c++) {
    const column_summary *column = &rows->columns[c];
    const cell_form *first = &column->first;
    int numbers = column->kinds[ST_CSV_NUMBER];
    bool is_used = numbers + column->kinds[ST_CSV_TEXT] > 0;
    found.has_numbers_below |= has_numbers_below(column);
    found.has_quoted_numbers |= column->quoted_numbers > 0;
    if (first->kind == ST_CSV_TEXT) {
      weigh_text(column, st_strings_get(&rows->first_cells, c), &found);
    } else if (first->kind == ST_CSV_NUMBER) {
      found.numbers++;
      found.whole_numbers += !first->is_fraction;
      found.years += first->is_year && has_numbers_below(column) && column->years == 0;
      found.years_above_few += first->is_year && numbers > 0 && 2 * column->years <= numbers;
      found.whole_above_fractions += !first->is_fraction && 2 * column->fractions > numbers;
      found.odd_magnitudes += numbers > 0 && column->same_magnitude == 0;
    } else if (first->kind == ST_CSV_EMPTY) {
      found.gaps_above_numbers += numbers > 0;
      if (is_leading && is_used && column->kinds[ST_CSV_EMPTY] == 0) found.corner = column;
    }
    is_leading &= !is_used && first->kind == ST_CSV_EMPTY;
  }
  return found;
}

/* Years above other numbers suffice. Otherwise it takes two signs, and one more if the row's label
   is written just like those below. */
static bool numbers_stand_out(const comparison *rows, const evidence *found) {
  const series *numbers = &rows->first_numbers;
  if (found->numbers == 0) return false;
  if (found->years == found->numbers) return true;
  if (found->years_above_few == found->numbers && is_ordered(numbers)) return true;
  bool is_only_series = (is_evenly_spaced(numbers) && !rows->has_even_row) ||
                        (is_ordered(numbers) && numbers->count > 4 && !rows->has_ordered_row);
  bool are_all_equal = numbers->count > 1 && numbers->rises + numbers->falls == 0;
  int signs = is_ordered(numbers) + is_only_series +
              (found->whole_above_fractions == found->numbers) +
              (found->odd_magnitudes == found->numbers) +
              (found->labels > 0 && found->odd_labels == found->labels);
  return !are_all_equal && signs >= (found->uniform_labels > 0 ? 3 : 2);
}

/* pandas and R leave the cell above the row names empty. Those are text or whole numbers. */
static bool has_empty_corner(const comparison *rows, const evidence *found) {
  const column_summary *corner = found->corner;
  if (!corner || found->gaps_above_numbers > (corner->kinds[ST_CSV_NUMBER] > 0)) return false;
  if (!has_numbers_below(corner)) return true;
  return corner->fractions == 0 &&
         (found->whole_numbers == found->numbers || is_ordered(&rows->first_numbers));
}

/* Returns whether a first row of text alone still looks like a row of values. */
static bool is_text_like_values(const comparison *rows, const evidence *found) {
  /* Programs that quote every name and no number leave no doubt. */
  if (!found->has_bare_text && !found->has_quoted_numbers) return false;
  if (found->names > 0 && found->stand_ins == found->names) return true;
  if (found->labels > 0 && found->no_results > 0 &&
      found->stand_ins + found->no_results == found->names)
    return true;
  /* Among many names, one that recurs below is a coincidence unless it starts the row. */
  const column_summary *label = found->first_label;
  if (!label || (label != rows->columns && found->names > found->labels)) return false;
  if (!(label->first.style & HAS_DIGIT))
    return label->alike > 0 && 2 * found->alike_labels >= found->labels;
  /* A code such as A1 above B2 is a value, unless the names are codes too. */
  return label->alike > 0 || (is_uniform(label) && !found->has_name_with_digit);
}

static st_csv_first_row judge(const comparison *rows, const st_csv_profile *record) {
  evidence found = gather_evidence(rows);
  st_csv_first_row result = {ST_ROW_VALUES, numbers_stand_out(rows, &found)};
  if (found.numbers + found.dates > 0) {
    bool has_label = record->texts > 0 || found.corner;
    bool is_like_rows = found.dates + found.alike_labels > 0;
    if (found.names > 0)
      result.verdict = ST_ROW_AMBIGUOUS;
    else if (!is_like_rows && (found.words_above_dates > 0 || has_empty_corner(rows, &found) ||
                               (has_label && result.numbers_stand_out)))
      result.verdict = ST_ROW_UNUSUAL;
  } else if (found.names == 0 && found.has_numbers_below) {
    bool is_all_text = record->texts > 0 && record->texts == record->filled;
    /* R writes "" above its row numbers, but NA for a gap. */
    if (is_all_text && found.corner && found.corner->first.is_quoted && !found.has_bare_text)
      result.verdict = ST_ROW_NAMES;
    else if (is_all_text || found.words_above_dates > 0)
      result.verdict = ST_ROW_AMBIGUOUS;
  } else if (is_text_like_values(rows, &found)) {
    result.verdict = ST_ROW_AMBIGUOUS;
  } else if (record->texts > 0) {
    result.verdict = found.names > 0 ? ST_ROW_NAMES : ST_ROW_ALL_TEXT;
  }
  return result;
}

static st_status add_rows(comparison *rows, const st_csv_sample *sample, int first) {
  st_csv_seek(rows->scanner, sample->records[first].line);
  for (int i = first; i < sample->count; i++) {
    st_csv_record record;
    ST_TRY(st_csv_next_record(rows->scanner, &record));
    if (!record.start) return st_csv_reject_changed(rows->scanner);
    ST_TRY(add_row(rows, &record, i == first));
  }
  return ST_OK;
}

st_status st_csv_judge_first_row(st_csv_scanner *scanner, const st_file_settings *settings,
                                 const st_csv_sample *sample, int first, int64_t width,
                                 st_csv_first_row *result, bool *is_number_column) {
  const st_csv_profile *record = &sample->records[first];
  if (record->numbers == width &&
      (settings->header == ST_FIND_HEADER || settings->header == ST_NO_HEADER)) {
    *result = (st_csv_first_row){ST_ROW_VALUES, false};
    memset(is_number_column, true, (size_t)width);
    return ST_OK;
  }
  st_buffer columns;
  ST_TRY(st_buffer_allocate(scanner->engine, width * (int64_t)sizeof(column_summary), &columns));
  comparison rows = {scanner, settings, width, .columns = (void *)columns.data};
  st_status status = add_rows(&rows, sample, first);
  if (status == ST_OK) *result = judge(&rows, record);
  for (int64_t c = 0; status == ST_OK && c < width; c++) {
    const column_summary *column = &rows.columns[c];
    is_number_column[c] = has_numbers_below(column) ||
                          (column->first.kind == ST_CSV_NUMBER && column->kinds[ST_CSV_TEXT] == 0);
  }
  st_strings_free(&rows.first_cells);
  st_buffer_free(&columns);
  return status;
}
