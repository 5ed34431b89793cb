/* A line is passed over, or taken for names, only where it cannot well be a row of the table. */
#include "io/tables/csv_layout.h"

#include "io/tables/csv_sample.h"
#include "io/tables/csv_value.h"

typedef struct {
  st_csv_scanner *scanner;
  const st_file_settings *settings;
  st_csv_layout *layout;
  st_csv_sample sample;
  int first; /* the record in the sample that is the header, or else the first row */
} search;

void st_csv_explain_ragged(st_engine *engine, int64_t line, int64_t cells, int64_t other_line,
                           int64_t other_cells, const char *advice) {
  st_explain(engine,
             "line %" PRId64 " has %" PRId64 " cell%s, but line %" PRId64 " has %" PRId64 "%s",
             line, cells, cells == 1 ? "" : "s", other_line, other_cells, advice);
}

static void measure(const st_csv_sample *sample, st_csv_layout *layout) {
  layout->width = sample->width;
  layout->reach = sample->count > 0;
  for (int i = sample->count - 1; i >= 0; i--) {
    if (sample->records[i].cells != layout->width) continue;
    layout->reach = st_max(layout->reach, sample->records[i].reach);
    layout->width_line = sample->records[i].line;
  }
}

/* Separators at the end of a line do not count. */
static bool fits(const st_csv_layout *layout, const st_csv_profile *record) {
  return record->reach <= layout->width && record->cells >= layout->reach;
}

static bool looks_like_row(const st_csv_profile *record) {
  return record->starts_with_number && record->filled > 1;
}

/* Whether `record`, above the possible header at `index`, is a title although it is as wide. */
static bool is_title(const search *found, const st_csv_profile *record, int index) {
  const st_csv_profile *header = &found->sample.records[index], *next = header + 1;
  if (looks_like_row(record)) return false;
  if (record->reach < found->layout->reach && record->filled < header->filled) return true;
  if (index + 1 == found->sample.count || next->numbers == 0) return false;
  if (record->starts_with_hash) return !header->starts_with_hash && record->numbers == 0;
  bool is_set_off = (header->follows_blank || header[-1].filled == 0) && !next->follows_blank;
  return is_set_off && next->texts == 0 && (record->texts > 0 || record->filled == 0);
}

/* Spreadsheets pad a title with separators, so it may have the width of the table. */
static int skip_titles(const search *found, int first) {
  const st_csv_profile *records = found->sample.records;
  for (int index = first + 1; index < found->sample.count; index++) {
    const st_csv_profile *header = &records[index];
    if (!fits(found->layout, header) || header->texts < header->filled ||
        2 * header->filled <= found->layout->reach)
      continue;
    int titles = first;
    while (titles < index && is_title(found, &records[titles], index)) titles++;
    if (titles == index) return index;
  }
  return first;
}

/* What a column of the sample holds below its first cell. */
enum { HAS_NUMBERS = 1, HAS_DATES = 2, HAS_YEARS = 4 };

static int traits_of(const st_csv_cell *cell, st_csv_kind kind) {
  st_span text = st_csv_trim(cell->text);
  if (kind == ST_CSV_TEXT) return st_is_digit(text.data[0]) ? HAS_DATES : 0;
  bool is_year = kind == ST_CSV_NUMBER && text.length == 4 && st_is_digit(text.data[2]) &&
                 (st_span_starts(text, "19") || st_span_starts(text, "20"));
  return kind == ST_CSV_EMPTY ? 0 : is_year ? HAS_NUMBERS | HAS_YEARS : HAS_NUMBERS;
}

static st_status survey_columns(const search *found, char *traits) {
  st_csv_scanner *scanner = found->scanner;
  st_csv_record record;
  memset(traits, 0, (size_t)found->layout->width);
  st_csv_seek(scanner, found->sample.records[found->first].line);
  for (int i = found->first; i < found->sample.count; i++) {
    ST_TRY(st_csv_next_record(scanner, &record));
    if (!record.start || i == found->first) continue;
    st_csv_cells cells = st_csv_cells_of(scanner, &record);
    st_csv_cell cell;
    for (int64_t c = 0; c < found->layout->width && st_csv_next_cell(&cells, &cell); c++) {
      ST_TRY(st_csv_poll(scanner->engine, c));
      traits[c] = (char)(traits[c] | traits_of(&cell, st_csv_kind_of(cell.text, found->settings)));
    }
  }
  return ST_OK;
}

/* The cells of the first record, by what they suggest. */
typedef struct {
  int64_t names;  /* text above numbers */
  int64_t values; /* numbers, and dates above dates */
  int64_t years;  /* those of the values that are years above other numbers */
  int64_t
      counted; /* cells that hold 0, 1, 2 and so on after an empty one, as pandas names columns */
  bool has_numbers_below;
} votes;

static st_status count_votes(const search *found, const char *traits, votes *tally) {
  st_csv_scanner *scanner = found->scanner;
  st_csv_record record;
  st_csv_seek(scanner, found->sample.records[found->first].line);
  ST_TRY(st_csv_next_record(scanner, &record));
  if (!record.start) return ST_OK;
  st_csv_cells cells = st_csv_cells_of(scanner, &record);
  st_csv_cell cell;
  for (int64_t c = 0; c < found->layout->width && st_csv_next_cell(&cells, &cell); c++) {
    ST_TRY(st_csv_poll(scanner->engine, c));
    st_csv_kind kind = st_csv_kind_of(cell.text, found->settings);
    int own = traits_of(&cell, kind);
    char digits[ST_DECIMAL_TEXT_BYTES];
    st_span place = {digits, c > 0 ? st_print_integer(digits, (uint64_t)c - 1, false) - digits : 0};
    tally->names += kind == ST_CSV_TEXT && (traits[c] & (HAS_NUMBERS | HAS_DATES)) == HAS_NUMBERS;
    tally->values += kind == ST_CSV_NUMBER || (own & traits[c] & HAS_DATES);
    tally->years += (own & HAS_YEARS) && traits[c] == HAS_NUMBERS;
    tally->counted += st_span_equal(cell.text, place);
    tally->has_numbers_below |= traits[c] & HAS_NUMBERS;
  }
  return ST_OK;
}

static bool is_in_doubt(const votes *tally, const st_csv_profile *record) {
  if (record->cells > 2 && tally->counted == record->cells) return true;
  if (tally->values > 0)
    return tally->names > 0 || (record->texts > 0 && tally->years == tally->values);
  return tally->names == 0 && record->texts == record->filled && tally->has_numbers_below;
}

/* Whether the first record is a header, and whether numbers below its names show that. */
static st_status judge_first(const search *found, bool *is_header, bool *is_evident) {
  st_engine *engine = found->scanner->engine;
  const st_csv_profile *record = &found->sample.records[found->first];
  *is_header = *is_evident = false;
  if (record->texts == 0 && record->filled == record->reach) return ST_OK;
  st_buffer traits;
  ST_TRY(st_buffer_allocate(engine, found->layout->width, &traits));
  votes tally = {0};
  st_status status = survey_columns(found, traits.data);
  if (status == ST_OK) status = count_votes(found, traits.data, &tally);
  st_buffer_free(&traits);
  ST_TRY(status);
  if (record->filled > 0 && is_in_doubt(&tally, record))
    return st_reject(engine,
                     "line %" PRId64 " may be names or values; give header, as true, false "
                     "or the number of its line",
                     record->line);
  *is_evident = tally.names > 0;
  *is_header = *is_evident || (record->texts > 0 && tally.values == 0 && !tally.has_numbers_below);
  return ST_OK;
}

/* Whether the one cell of `name` may head a column of numbers that the separator has cut up. */
static bool may_head_one_column(const search *found, const st_csv_profile *name) {
  const st_file_settings *settings = found->settings;
  if (settings->separator || name->starts_with_hash) return false;
  if (found->scanner->separator == ' ') return true;
  for (int i = found->first; i < found->sample.count; i++)
    if (found->sample.records[i].cells > 1 && !found->sample.records[i].may_be_fraction)
      return false;
  return !settings->decimal;
}

/* Refuses to pass over what may be rows, or a header that does not match the rows. */
static st_status check_preamble(const search *found, bool is_under_header) {
  st_engine *engine = found->scanner->engine;
  const st_csv_profile *first = &found->sample.records[found->first];
  for (const st_csv_profile *record = first - 1; record >= found->sample.records; record--) {
    bool may_be_header = !found->layout->has_header && found->settings->header != ST_NO_HEADER &&
                         record == first - 1 && !first->follows_blank && !record->starts_with_hash;
    bool may_be_row = is_under_header ? looks_like_row(record) : record->numbers > 0;
    if (may_be_row || (may_be_header && record->filled > 1))
      return st_csv_reject_ragged(engine, first->line, first->cells, record->line, record->cells,
                                  may_be_row ? "" : "; if that is a title, give header = false");
    if (may_be_header && may_head_one_column(found, record))
      return st_reject(engine,
                       "line %" PRId64 " may be one value or %" PRId64 ", since line %" PRId64
                       " has one name; give separator, decimal or header",
                       first->line, first->cells, record->line);
  }
  return ST_OK;
}

/* The record on `line`, without the # that NumPy and others put in front of a header. */
static st_status find_names(st_csv_scanner *scanner, int64_t line, st_csv_record *record) {
  st_csv_seek(scanner, line);
  ST_TRY(st_csv_next_line(scanner, record));
  if (!record->start) return st_reject(scanner->engine, "there is no line %" PRId64, line);
  if (record->end - record->start > 1 && record->start[0] == '#' &&
      (record->start[1] != scanner->separator || scanner->separator == ' '))
    record->start++;
  return ST_OK;
}

static st_status read_names(st_csv_scanner *scanner, int64_t line, st_csv_layout *layout) {
  st_csv_record record;
  ST_TRY(find_names(scanner, line, &record));
  layout->has_header = true;
  layout->first_line = scanner->line;
  st_csv_cells cells = st_csv_cells_of(scanner, &record);
  for (int64_t c = 0; c < layout->width; c++) {
    st_csv_cell cell = {.text = st_span_of("")};
    st_span name;
    ST_TRY(st_csv_poll(scanner->engine, c));
    if (st_csv_next_cell(&cells, &cell) && cell.is_broken)
      return st_reject(scanner->engine, "line %" PRId64 " has text after a closing quote", line);
    ST_TRY(st_csv_cell_text(scanner, &cell, line, &name));
    ST_TRY(st_strings_add(scanner->engine, &layout->names, name));
  }
  return ST_OK;
}

static st_status profile_names(const search *found, int64_t line, st_csv_profile *profile) {
  st_csv_record record;
  ST_TRY(find_names(found->scanner, line, &record));
  return st_csv_profile_record(found->scanner, found->settings, &record, profile);
}

static st_status read_given_header(const search *found, int64_t line) {
  st_csv_layout *layout = found->layout;
  st_csv_profile names;
  ST_TRY(profile_names(found, line, &names));
  if (!fits(layout, &names) || layout->width == 0)
    *layout = (st_csv_layout){.width = names.cells, .width_line = line, .reach = names.cells};
  return read_names(found->scanner, line, layout);
}

/* Takes the last comment above the rows for a header, if it has a name for each column. */
static st_status try_comment(const search *found) {
  int64_t line = found->sample.records[found->first].comment_line;
  if (line == 0) return ST_OK;
  st_csv_profile names;
  ST_TRY(profile_names(found, line, &names));
  if (names.reach != found->layout->reach || names.texts != names.reach || names.is_miscut ||
      names.reach == 1)
    return ST_OK;
  return read_names(found->scanner, line, found->layout);
}

/* Over several columns, text in the first cell alone is a title, and there is no header. */
static st_status judge_past_titles(search *found, bool *is_header, bool *is_evident) {
  for (;; found->first++) {
    ST_TRY(judge_first(found, is_header, is_evident));
    const st_csv_profile *record = &found->sample.records[found->first];
    if (!*is_evident || record->reach > 1 || found->layout->reach < 3 ||
        !fits(found->layout, record + 1))
      return ST_OK;
  }
}

static st_status find_header(search *found) {
  st_csv_layout *layout = found->layout;
  int64_t wanted = found->settings->header;
  while (!fits(layout, &found->sample.records[found->first])) found->first++;
  if (wanted != ST_NO_HEADER) found->first = skip_titles(found, found->first);
  bool is_header = wanted == ST_HAS_HEADER;
  bool is_evident = is_header && found->sample.records[found->first].numbers == 0;
  if (wanted == ST_FIND_HEADER) ST_TRY(judge_past_titles(found, &is_header, &is_evident));
  const st_csv_profile *first = &found->sample.records[found->first];
  layout->first_line = first->line;
  if (wanted == ST_FIND_HEADER ? !is_header : is_header && first->texts == 0)
    ST_TRY(try_comment(found));
  if (is_header && !layout->has_header) ST_TRY(read_names(found->scanner, first->line, layout));
  return check_preamble(found, is_evident);
}

st_status st_csv_find_layout(st_csv_scanner *scanner, const st_file_settings *settings, char usual,
                             st_csv_layout *layout, st_text *complaint) {
  search found = {.scanner = scanner, .settings = settings, .layout = layout};
  ST_TRY(st_csv_find_separator(scanner, settings, usual, &found.sample));
  ST_TRY(st_csv_check_tabs(scanner, settings, &found.sample, complaint));
  measure(&found.sample, layout);
  if (settings->header > 0) return read_given_header(&found, settings->header);
  layout->first_line = scanner->line;
  if (found.sample.count == 0) return ST_OK;
  ST_TRY(find_header(&found));
  /* A first row with spaces would pass for a title. */
  bool skips_lines = !layout->has_header && layout->first_line > found.sample.records[0].line;
  return complaint->text[0] && skips_lines ? st_reject(scanner->engine, "%s", complaint->text)
                                           : ST_OK;
}
