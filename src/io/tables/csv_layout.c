/* A line is skipped, or taken for names, only where it cannot well be a row of the table. */
#include "io/tables/csv_layout.h"

#include "io/tables/csv_first_row.h"
#include "io/tables/csv_separator.h"
#include "io/tables/csv_value.h"

typedef struct {
  st_csv_scanner *scanner;
  const st_file_settings *settings;
  st_csv_layout *layout;
  st_csv_sample sample;
  int first; /* the record in the sample that is the header, or else the first row */
  st_csv_first_row first_row; /* the verdict on that record */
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

/* Returns whether a record has the table's width. Separators at the end of a line do not count. */
static bool fits(const st_csv_layout *layout, const st_csv_profile *record) {
  return record->reach <= layout->width && record->cells >= layout->reach;
}

/* Sets `is_row` for a line that starts like a comment. It is a row if it has the table's width,
   unless it has words and no numbers in the columns of numbers. No number starts with #, so a first
   column of numbers allows only the "####" of a cell that was too narrow in a spreadsheet. */
static st_status judge_comment(st_csv_scanner *scanner, const st_file_settings *settings,
                               const st_csv_layout *layout, const st_csv_record *record,
                               bool *is_row) {
  const bool *is_number_column = ST_LIST_ITEMS(&layout->is_number_column, bool);
  *is_row = false;
  if (scanner->comment || layout->opens_with_comment || layout->width == 0) return ST_OK;
  st_csv_profile profile;
  ST_TRY(st_csv_profile_record(scanner, settings, record, &profile));
  if (!fits(layout, &profile)) return ST_OK;
  bool has_words = false, has_numbers = false;
  st_csv_cells cells = st_csv_cells_of(scanner, record);
  st_csv_cell cell;
  for (int64_t c = 0; c < layout->width && st_csv_next_cell(&cells, &cell); c++) {
    ST_TRY(st_csv_poll(scanner->engine, c));
    if (!is_number_column[c]) continue;
    if (c == 0) {
      int64_t hashes = (int64_t)strspn(cell.text.data, "#");
      if (hashes < 3 || hashes < cell.text.length) return ST_OK;
      continue;
    }
    st_csv_kind kind = st_csv_kind_of(cell.text, settings);
    has_words |= kind == ST_CSV_TEXT;
    has_numbers |= kind == ST_CSV_NUMBER;
  }
  *is_row = has_numbers || !has_words;
  return ST_OK;
}

/* Among wider rows, a lone cell that is empty or starts with # is no row. */
static bool is_stray(const st_csv_scanner *scanner, const st_csv_record *record) {
  st_span text = {record->start, record->end - record->start};
  if (text.data[0] == '#') return !memchr(text.data, scanner->separator, (size_t)text.length);
  return record->has_quotes && st_span_equal(text, st_span_of("\"\""));
}

st_status st_csv_next_row(st_csv_scanner *scanner, const st_file_settings *settings,
                          const st_csv_layout *layout, st_csv_record *record) {
  for (bool is_row = false; !is_row;) {
    ST_TRY(st_csv_next_line(scanner, record));
    if (!record->start) break;
    if (st_is_digit(record->start[0])) break;
    if (st_csv_starts_comment(scanner, record->start)) {
      ST_TRY(judge_comment(scanner, settings, layout, record, &is_row));
      record->has_quotes = memchr(record->start, '"', (size_t)(record->end - record->start));
    } else {
      is_row =
          !st_csv_is_blank(scanner, record) && !(layout->reach > 1 && is_stray(scanner, record));
    }
  }
  return ST_OK;
}

static bool looks_like_row(const st_csv_profile *record) {
  return record->starts_with_number && record->filled > 1;
}

/* Returns whether `record`, above the possible header at `index`, is a title despite its width. */
static bool is_title(const search *found, const st_csv_profile *record, int index) {
  const st_csv_profile *header = &found->sample.records[index], *next = header + 1;
  if (looks_like_row(record)) return false;
  if (record->reach < found->layout->reach && record->filled < header->filled) return true;
  if (index + 1 == found->sample.count || next->numbers == 0) return false;
  if (record->starts_with_hash) return !header->starts_with_hash && record->numbers == 0;
  bool is_set_off = (header->follows_blank || header[-1].filled == 0) && !next->follows_blank;
  return is_set_off && next->texts == 0 && (record->texts > 0 || record->filled == 0);
}

/* Returns the index of a header below titles, or else `first`. Spreadsheets pad a title with
   separators, so it may have the width of the table. */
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

static st_status judge_first(search *found) {
  st_list *flags = &found->layout->is_number_column;
  int64_t width = found->layout->width;
  ST_TRY(st_list_reserve(found->scanner->engine, flags, width));
  memset(flags->buffer.data, 0, (size_t)width);
  if (found->sample.count == 0) return ST_OK;
  return st_csv_judge_first_row(found->scanner, found->settings, &found->sample, found->first,
                                width, &found->first_row, ST_LIST_ITEMS(flags, bool));
}

/* Above three or more columns, text in the first cell alone is a title if numbers, a blank line or
   another such title follows it. */
static st_status judge_past_titles(search *found) {
  for (;; found->first++) {
    ST_TRY(judge_first(found));
    const st_csv_profile *record = &found->sample.records[found->first], *next = record + 1;
    st_row_verdict verdict = found->first_row.verdict;
    if (found->settings->header != ST_FIND_HEADER || record->reach > 1 || found->layout->reach < 3)
      return ST_OK;
    bool is_title = verdict == ST_ROW_NAMES ||
                    (verdict == ST_ROW_AMBIGUOUS &&
                     (next->follows_blank || (next->reach == 1 && next->texts == 1)));
    if (!is_title || !fits(found->layout, next)) return ST_OK;
  }
}

/* Reads the record on `line`, without the # that NumPy and others put in front of a header. */
static st_status find_names(st_csv_scanner *scanner, int64_t line, st_csv_record *record) {
  st_csv_seek(scanner, line);
  ST_TRY(st_csv_next_line(scanner, record));
  if (!record->start) return st_reject(scanner->engine, "there is no line %" PRId64, line);
  if (record->end - record->start > 1 &&
      record->start[0] == (scanner->comment ? scanner->comment : '#') &&
      (record->start[1] != scanner->separator || scanner->separator == ' '))
    record->start++;
  return ST_OK;
}

static st_status profile_names(const search *found, int64_t line, st_csv_profile *profile) {
  st_csv_record record;
  ST_TRY(find_names(found->scanner, line, &record));
  return st_csv_profile_record(found->scanner, found->settings, &record, profile);
}

/* Takes `line` for the header. If it `is_short`, the first column gets no name. */
static st_status read_names(const search *found, int64_t line, bool is_short) {
  st_csv_scanner *scanner = found->scanner;
  st_csv_layout *layout = found->layout;
  st_csv_record record;
  ST_TRY(find_names(scanner, line, &record));
  layout->has_header = true;
  layout->first_line = scanner->line;
  st_csv_cells cells = st_csv_cells_of(scanner, &record);
  for (int64_t c = 0; c < layout->width; c++) {
    st_csv_cell cell = {.text = st_span_of("")};
    st_span name;
    ST_TRY(st_csv_poll(scanner->engine, c));
    if (c >= is_short && st_csv_next_cell(&cells, &cell) && cell.is_broken)
      return st_reject(scanner->engine, "line %" PRId64 " has text after a closing quote", line);
    ST_TRY(st_csv_cell_text(scanner, &cell, line, &name));
    ST_TRY(st_strings_add(scanner->engine, &layout->names, name));
  }
  return ST_OK;
}

/* Returns whether the rows may each be one value, which a wrongly guessed separator has split. */
static bool may_be_one_column(const search *found) {
  const st_file_settings *settings = found->settings;
  const st_csv_sample *sample = &found->sample;
  if (settings->separator) return false;
  if (found->scanner->separator == ' ')
    return !sample->records[sample->count - 1].starts_with_quote;
  for (int i = found->first; i < sample->count; i++)
    if (sample->records[i].cells > 1 && !sample->records[i].may_be_fraction) return false;
  return !settings->decimal;
}

/* Returns whether `names` is one cell shorter than the rows, as R writes a header above rows that
   start with their own names. */
static bool is_one_short(const search *found, const st_csv_profile *names) {
  return names->cells == found->layout->width - 1 && !fits(found->layout, names) &&
         (names->cells > 1 || !may_be_one_column(found));
}

/* Returns the record above the first if it may be such a header, or else NULL. */
static const st_csv_profile *find_short_header(const search *found) {
  if (found->first == 0) return NULL;
  const st_csv_profile *first = &found->sample.records[found->first], *above = first - 1;
  bool is_wanted = found->settings->header == ST_HAS_HEADER;
  if (!is_one_short(found, above) || first->follows_blank || above->starts_with_hash ||
      above->filled < above->cells || (above->numbers > 0 && !is_wanted))
    return NULL;
  /* Several short lines in a row are ragged rows or titles. */
  if (found->first > 1 && !above->follows_blank && above[-1].cells == above->cells) return NULL;
  if (above->cells > 1) return above;
  /* A single cell is more often a title. */
  bool has_row_names = first->starts_with_quote || !first->starts_with_number;
  bool lacks_names = is_wanted && !found->first_row.numbers_stand_out;
  return !above->is_prose && (has_row_names || lacks_names) ? above : NULL;
}

/* Sets `line` to that of the last comment above the rows if it has a name for each column, or else
   to 0. One name, or names that are numbers, count only if the settings ask for a header. */
static st_status find_comment_header(const search *found, int64_t *line) {
  *line = found->sample.records[found->first].comment_line;
  if (*line == 0) return ST_OK;
  st_csv_profile names;
  ST_TRY(profile_names(found, *line, &names));
  bool is_plain = names.texts == names.reach && names.reach > 1;
  st_row_verdict verdict = found->first_row.verdict;
  bool is_wanted = found->settings->header == ST_HAS_HEADER && names.filled == names.reach &&
                   (verdict == ST_ROW_VALUES || (verdict == ST_ROW_ALL_TEXT && !names.is_prose));
  if (names.reach != found->layout->reach || names.is_miscut || !(is_plain || is_wanted)) *line = 0;
  return ST_OK;
}

static st_status reject_two_headers(const search *found, int64_t line, int64_t other_line) {
  return st_reject(found->scanner->engine,
                   "the names may be on line %" PRId64 " or on line %" PRId64
                   "; give header, as the number of their line or false",
                   line, other_line);
}

/* With header = true, a row of plain numbers is not taken for names if the comment above it has a
   word for each column, as when NumPy is given a header with spaces and commas for the rows. */
static st_status check_spaced_comment(const search *found) {
  const st_csv_profile *first = &found->sample.records[found->first];
  if (!first->comment_line || first->texts > 0 || found->first_row.numbers_stand_out) return ST_OK;
  char separator = found->scanner->separator;
  st_csv_profile words;
  found->scanner->separator = ' ';
  st_status status = profile_names(found, first->comment_line, &words);
  found->scanner->separator = separator;
  if (status != ST_OK || words.filled != found->layout->reach) return status;
  return st_reject(found->scanner->engine,
                   "the names on line %" PRId64 " are not separated like the rows; give header, as "
                   "false or the number of its line",
                   first->comment_line);
}

/* The header is the first record, a short record above it or a comment above it, or there is none.
   Where two of those are plausible, the table is refused. */
static st_status choose_header(search *found) {
  const st_csv_profile *first = &found->sample.records[found->first];
  const st_csv_profile *above = find_short_header(found);
  st_row_verdict verdict = found->first_row.verdict;
  bool is_wanted = found->settings->header == ST_HAS_HEADER;
  if (verdict == ST_ROW_NAMES) {
    /* A short header fits the rows if every line ends with a separator. */
    bool is_short = first->cells == found->layout->width - 1 && first->reach == first->cells - 1 &&
                    found->layout->reach == first->cells;
    return read_names(found, first->line, is_short);
  }
  bool may_be_title = above && (above->cells == 1 || above->is_prose);
  if (above && (verdict == ST_ROW_VALUES || (first->numbers > 0 && !may_be_title))) {
    found->first--;
    return read_names(found, above->line, true);
  }
  if (above && !(is_wanted && above->cells == 1 && verdict != ST_ROW_ALL_TEXT))
    return reject_two_headers(found, above->line, first->line);
  int64_t comment_line;
  ST_TRY(find_comment_header(found, &comment_line));
  if (comment_line && verdict != ST_ROW_AMBIGUOUS) {
    if (verdict == ST_ROW_ALL_TEXT || (verdict == ST_ROW_UNUSUAL && is_wanted))
      return reject_two_headers(found, comment_line, first->line);
    return read_names(found, comment_line, false);
  }
  if (is_wanted) ST_TRY(check_spaced_comment(found));
  if (is_wanted || verdict == ST_ROW_ALL_TEXT) return read_names(found, first->line, false);
  if (verdict == ST_ROW_VALUES) return ST_OK;
  return st_reject(found->scanner->engine,
                   "line %" PRId64 " may be names or values; give header, as true, false "
                   "or the number of its line",
                   first->line);
}

/* Refuses to skip lines above the table that may be rows, or a header that does not match them. */
static st_status check_preamble(const search *found) {
  st_engine *engine = found->scanner->engine;
  const st_csv_layout *layout = found->layout;
  const st_csv_profile *first = &found->sample.records[found->first];
  int64_t wanted = found->settings->header;
  bool is_all_text = wanted == ST_FIND_HEADER && found->first_row.verdict == ST_ROW_ALL_TEXT;
  bool is_under_names = layout->first_line > first->line && first->numbers == 0 && !is_all_text;
  for (const st_csv_profile *record = first - 1; record >= found->sample.records; record--) {
    bool may_be_row = is_under_names ? looks_like_row(record) : record->numbers > 0;
    bool is_just_above = record == first - 1 && !first->follows_blank && !record->starts_with_hash;
    bool may_be_header =
        is_just_above && (is_all_text ? fits(layout, record) && record->filled > 1
                                      : !layout->has_header && wanted != ST_NO_HEADER);
    if (may_be_row || (may_be_header && record->filled > 1)) {
      if (fits(layout, record)) return reject_two_headers(found, record->line, first->line);
      bool is_padded = first->cells == record->cells;
      return st_csv_reject_ragged(engine, is_padded ? layout->width_line : first->line,
                                  is_padded ? layout->width : first->cells, record->line,
                                  record->cells,
                                  may_be_row ? "; if a header is there, give its line as header"
                                             : "; if that is a title, give header = false");
    }
    if (may_be_header && may_be_one_column(found))
      return st_reject(engine,
                       "line %" PRId64 " may be one value or %" PRId64 ", since line %" PRId64
                       " has one name; give separator, decimal or header",
                       first->line, first->cells, record->line);
  }
  return ST_OK;
}

/* A table without a header may begin with rows such as "# 3,9", if its first column is text. */
static st_status check_leading_comment(const search *found) {
  st_csv_layout *layout = found->layout;
  const st_csv_profile *first = &found->sample.records[found->first];
  if (!first->comment_line || ST_LIST_ITEMS(&layout->is_number_column, bool)[0]) return ST_OK;
  st_csv_record record;
  st_csv_profile profile;
  bool is_row;
  st_csv_seek(found->scanner, first->comment_line);
  ST_TRY(st_csv_next_line(found->scanner, &record));
  if (!record.start) return st_csv_reject_changed(found->scanner);
  ST_TRY(judge_comment(found->scanner, found->settings, layout, &record, &is_row));
  ST_TRY(st_csv_profile_record(found->scanner, found->settings, &record, &profile));
  if (!is_row || profile.numbers == 0) return ST_OK;
  if (found->settings->header == ST_FIND_HEADER)
    return st_reject(found->scanner->engine,
                     "line %" PRId64 " may be a comment, names or values; give comment or header",
                     first->comment_line);
  layout->first_line = found->first > 0 ? first[-1].line + 1 : found->sample.first_line;
  return ST_OK;
}

static st_status find_header(search *found) {
  bool may_have_header = found->settings->header != ST_NO_HEADER;
  while (!fits(found->layout, &found->sample.records[found->first])) found->first++;
  if (may_have_header) found->first = skip_titles(found, found->first);
  ST_TRY(judge_past_titles(found));
  found->layout->first_line = found->sample.records[found->first].line;
  if (may_have_header) ST_TRY(choose_header(found));
  ST_TRY(check_preamble(found));
  return found->layout->has_header ? ST_OK : check_leading_comment(found);
}

static st_status read_given_header(search *found, int64_t line) {
  st_csv_layout *layout = found->layout;
  st_csv_profile names;
  ST_TRY(profile_names(found, line, &names));
  bool is_short = is_one_short(found, &names);
  if (!is_short && (!fits(layout, &names) || layout->width == 0))
    *layout = (st_csv_layout){.width = names.cells, .width_line = line, .reach = names.cells};
  ST_TRY(judge_first(found));
  return read_names(found, line, is_short);
}

/* Refuses a file of nothing but comments if the last of them may be a row, such as "# 3,9". */
static st_status check_only_comments(search *found) {
  st_csv_scanner *scanner = found->scanner;
  st_csv_record end;
  st_csv_seek(scanner, found->sample.first_line);
  ST_TRY(st_csv_next_record(scanner, &end));
  if (scanner->comment || !end.comment_line) return ST_OK;
  char usual = scanner->separator;
  for (const char *separator = ST_CSV_SEPARATORS " "; *separator; separator++) {
    st_csv_profile last;
    scanner->separator = *separator;
    ST_TRY(profile_names(found, end.comment_line, &last));
    if (last.numbers > 0 && (*separator != ' ' || last.words == 0))
      return st_reject(scanner->engine,
                       "every line starts with #, but line %" PRId64
                       " may be a row; give comment, as \"#\" to skip them or \"!\" to read them",
                       end.comment_line);
  }
  scanner->separator = usual;
  return ST_OK;
}

/* Sets `opens_with_comment` if the first line is a comment and lies above the rows. */
static st_status note_opening_comment(st_csv_scanner *scanner, st_csv_layout *layout) {
  st_csv_record first;
  ST_TRY(st_csv_first_line(scanner, &first));
  if (!first.start) return ST_OK;
  layout->opens_with_comment =
      layout->first_line > 1 && st_csv_starts_comment(scanner, first.start);
  return ST_OK;
}

st_status st_csv_find_layout(st_csv_scanner *scanner, const st_file_settings *settings, char usual,
                             st_csv_layout *layout, st_text *complaint) {
  search found = {.scanner = scanner, .settings = settings, .layout = layout};
  ST_TRY(st_csv_find_separator(scanner, settings, usual, &found.sample));
  ST_TRY(st_csv_check_tabs(scanner, settings, &found.sample, complaint));
  measure(&found.sample, layout);
  if (settings->header > 0) {
    ST_TRY(read_given_header(&found, settings->header));
    return note_opening_comment(scanner, layout);
  }
  layout->first_line = scanner->line;
  if (found.sample.count == 0) return check_only_comments(&found);
  ST_TRY(find_header(&found));
  ST_TRY(note_opening_comment(scanner, layout));
  /* Among rows with tabs, a first row with spaces would otherwise pass for a title. */
  bool skips_lines = !layout->has_header && layout->first_line > found.sample.records[0].line;
  return complaint->text[0] && skips_lines ? st_reject(scanner->engine, "%s", complaint->text)
                                           : ST_OK;
}

void st_csv_free_layout(st_csv_layout *layout) {
  st_strings_free(&layout->names);
  st_list_free(&layout->is_number_column);
}
