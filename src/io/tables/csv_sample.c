#include "io/tables/csv_sample.h"

#include "io/tables/csv_value.h"

enum { SAMPLE_BYTES = 64 << 10, FEWEST_RECORDS = 8 };

/* Returns whether the cell has quotes that would enclose a cell under another separator. */
static bool holds_quoted_cell(const st_csv_cell *cell) {
  if (cell->is_quoted) return cell->is_broken;
  const char *quote = memchr(cell->text.data, '"', (size_t)cell->text.length);
  while (quote && quote > cell->text.data && quote[-1] == ' ') quote--;
  return quote && quote > cell->text.data && strchr(ST_CSV_SEPARATORS, quote[-1]);
}

/* Returns whether text starts like 1.5 or 1.5V, and not like the date 01.05.2024. */
static bool starts_with_fraction(st_span text) {
  st_decimal number;
  const char *end = st_decimal_scan(text.data, '.', &number);
  return end && number.has_mark && number.end[-1] != '.' && *end != '.';
}

static bool has_loose_comma(st_span text, st_csv_kind kind) {
  if (kind != ST_CSV_NUMBER) return memchr(text.data, ',', (size_t)text.length);
  return text.data[0] == ',' || text.data[text.length - 1] == ',';
}

st_status st_csv_profile_record(st_csv_scanner *scanner, const st_file_settings *settings,
                                const st_csv_record *record, st_csv_profile *profile) {
  *profile = (st_csv_profile){.line = record->line,
                              .comment_line = record->comment_line,
                              .follows_blank = record->follows_blank,
                              .starts_with_hash = record->start[0] == '#',
                              .starts_with_quote = record->start[0] == '"'};
  st_span whole = st_csv_trim((st_span){record->start, record->end - record->start});
  profile->may_be_fraction = st_csv_number_marks(whole) & ST_CSV_COMMA;
  st_csv_cells cells = st_csv_cells_of(scanner, record);
  for (st_csv_cell cell; st_csv_next_cell(&cells, &cell);) {
    ST_TRY(st_csv_poll(scanner->engine, profile->cells++));
    st_csv_kind kind = st_csv_kind_of(cell.text, settings);
    if (cell.is_quoted && st_csv_ends_full_width(cell.text)) kind = ST_CSV_TEXT;
    profile->is_miscut |= holds_quoted_cell(&cell);
    if (kind == ST_CSV_EMPTY) continue;
    if (profile->filled++ == 0) profile->starts_with_number = kind == ST_CSV_NUMBER;
    profile->reach = profile->cells;
    profile->has_fraction |= !cell.is_quoted && starts_with_fraction(cell.text);
    profile->has_loose_comma |= !cell.is_quoted && has_loose_comma(cell.text, kind);
    profile->numbers += kind == ST_CSV_NUMBER;
    if (kind == ST_CSV_NUMBER) profile->number_bytes += cell.text.length;
    profile->texts += kind == ST_CSV_TEXT;
    profile->words += kind == ST_CSV_TEXT && !cell.is_quoted && !st_is_digit(cell.text.data[0]);
  }
  profile->is_prose = !record->has_quotes && cells.separator != ' ' &&
                      memchr(whole.data, ' ', (size_t)whole.length);
  return ST_OK;
}

/* Finds the run of equally wide records that has the most cells in all. */
static void find_run(st_csv_sample *sample) {
  for (int i = 0, run = 0; i < sample->count; i++) {
    int64_t cells = sample->records[i].cells;
    run = i > 0 && cells == sample->records[i - 1].cells ? run + 1 : 1;
    if (run * cells <= sample->run * sample->width) continue;
    sample->run = run;
    sample->width = cells;
  }
}

static st_status profile_records(st_csv_scanner *scanner, const st_file_settings *settings,
                                 int64_t first_line, st_csv_sample *sample) {
  st_csv_seek(scanner, first_line);
  for (int64_t bytes = 0; sample->count < ST_CSV_SAMPLE_RECORDS; sample->count++) {
    st_csv_record record;
    if (bytes > SAMPLE_BYTES && sample->count >= FEWEST_RECORDS) break;
    ST_TRY(st_csv_next_record(scanner, &record));
    if (!record.start) break;
    ST_TRY(st_csv_profile_record(scanner, settings, &record, &sample->records[sample->count]));
    bytes += record.end - record.start;
  }
  return ST_OK;
}

st_status st_csv_take_sample(st_csv_scanner *scanner, const st_file_settings *settings,
                             int64_t first_line, st_csv_sample *sample) {
  *sample = (st_csv_sample){.first_line = first_line};
  st_status status = profile_records(scanner, settings, first_line, sample);
  find_run(sample);
  return status;
}
