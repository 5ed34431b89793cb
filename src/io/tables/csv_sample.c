#include "io/tables/csv_sample.h"

#include <stdio.h>

#include "io/tables/csv_value.h"

enum { SAMPLE_BYTES = 64 << 10, FEWEST_RECORDS = 8 };

/* In the order in which they win where no number tells them apart. */
static const char separators[] = "\t;|,";

static bool holds_quoted_cell(const st_csv_cell *cell) {
  if (cell->is_quoted) return cell->is_broken;
  const char *quote = memchr(cell->text.data, '"', (size_t)cell->text.length);
  while (quote && quote > cell->text.data && quote[-1] == ' ') quote--;
  return quote && quote > cell->text.data && strchr(separators, quote[-1]);
}

st_status st_csv_profile_record(st_csv_scanner *scanner, const st_file_settings *settings,
                                const st_csv_record *record, st_csv_profile *profile) {
  *profile = (st_csv_profile){.line = record->line,
                              .comment_line = record->comment_line,
                              .follows_blank = record->follows_blank,
                              .starts_with_hash = record->start[0] == '#'};
  st_span whole = st_csv_trim((st_span){record->start, record->end - record->start});
  profile->may_be_fraction = st_csv_number_marks(whole) & ST_CSV_COMMA;
  st_csv_cells cells = st_csv_cells_of(scanner, record);
  for (st_csv_cell cell; st_csv_next_cell(&cells, &cell);) {
    ST_TRY(st_csv_poll(scanner->engine, profile->cells++));
    st_csv_kind kind = st_csv_kind_of(cell.text, settings);
    profile->is_miscut |= holds_quoted_cell(&cell);
    if (kind == ST_CSV_EMPTY) continue;
    if (profile->filled++ == 0) profile->starts_with_number = kind == ST_CSV_NUMBER;
    profile->reach = profile->cells;
    profile->texts += kind == ST_CSV_TEXT;
    profile->numbers += kind == ST_CSV_NUMBER;
    if (kind == ST_CSV_NUMBER) profile->number_bytes += cell.text.length;
  }
  return ST_OK;
}

static void find_run(st_csv_sample *sample) {
  for (int i = 0, run = 0; i < sample->count; i++) {
    int64_t cells = sample->records[i].cells;
    run = i > 0 && cells == sample->records[i - 1].cells ? run + 1 : 1;
    if (run * cells <= sample->run * sample->width) continue;
    sample->run = run;
    sample->width = cells;
  }
}

static st_status take_sample(st_csv_scanner *scanner, const st_file_settings *settings,
                             int64_t first_line, st_csv_sample *sample) {
  *sample = (st_csv_sample){0};
  st_csv_seek(scanner, first_line);
  for (int64_t bytes = 0; sample->count < ST_CSV_SAMPLE_RECORDS; sample->count++) {
    st_csv_record record;
    if (bytes > SAMPLE_BYTES && sample->count >= FEWEST_RECORDS) break;
    ST_TRY(st_csv_next_record(scanner, &record));
    if (!record.start) break;
    ST_TRY(st_csv_profile_record(scanner, settings, &record, &sample->records[sample->count]));
    bytes += record.end - record.start;
  }
  find_run(sample);
  return ST_OK;
}

typedef struct {
  char separator;          /* 0 if it does not cut the sample */
  bool is_even, is_patchy; /* it cuts every record alike; it cuts fewer than half */
  int run;
  int64_t number_bytes, line;
} candidate;

/* A separator cuts the sample if it cuts half of the records, or the last ones and finds numbers.
 */
static candidate judge(const st_csv_sample *sample, char separator) {
  candidate result = {.run = sample->width > 1 ? sample->run : 0};
  int cut = 0, last_run = 0;
  for (int i = 0; i < sample->count; i++) {
    const st_csv_profile *record = &sample->records[i];
    bool is_cut = record->cells > 1 && !record->is_miscut;
    last_run = is_cut && record->numbers > 0 ? last_run + 1 : 0;
    if (!is_cut) continue;
    cut++;
    result.number_bytes += record->number_bytes;
    result.line = record->line;
  }
  result.is_even = result.run == sample->count;
  result.is_patchy = 2 * cut < sample->count;
  /* Spaces are common in text, so they separate only where they leave a number in the last row. */
  if (separator == ' '
          ? last_run > 0 && sample->records[sample->count - 1].texts < 2 && result.run > 0
          : cut > 0 && (!result.is_patchy || last_run > 0))
    result.separator = separator;
  return result;
}

static st_status try_separator(st_csv_scanner *scanner, const st_file_settings *settings,
                               int64_t first_line, st_csv_sample *sample, candidate *result) {
  st_status status = take_sample(scanner, settings, first_line, sample);
  /* A fault may be this separator's doing. If not, it shows again with the one that is chosen. */
  if (status == ST_FILE_FAILED) find_run(sample);
  *result = judge(sample, scanner->separator);
  return status == ST_FILE_FAILED ? ST_OK : status;
}

static bool beats(const candidate *a, const candidate *b) {
  if (!a->separator || !b->separator) return a->separator;
  return a->number_bytes != b->number_bytes ? a->number_bytes > b->number_bytes : a->run > b->run;
}

static const char *separator_name(char separator) {
  return separator == '\t' ? "tabs" : separator == ';' ? "';'" : separator == '|' ? "'|'" : "','";
}

/* Beside a separator that cuts evenly, one that is commoner in text or cuts little is just text. */
static void drop_incidental(candidate *candidates, int count) {
  for (int even = 0; even < count; even++)
    for (int i = 0; i < count && candidates[even].separator && candidates[even].is_even; i++)
      if (!candidates[i].is_even && (i > even || candidates[i].is_patchy))
        candidates[i].separator = 0;
}

/* The best finds the most digits. It must also cut as evenly as any other that is likely. */
static st_status pick(st_engine *engine, const candidate *candidates, int count, char *separator) {
  const candidate *best = candidates;
  for (int i = 1; i < count; i++)
    if (beats(&candidates[i], best)) best = &candidates[i];
  for (const candidate *other = candidates; other < candidates + count; other++) {
    bool is_likely = other->number_bytes > 0 || (other->is_even && !best->is_even);
    if (other == best || !other->separator || !is_likely) continue;
    if (other->run > best->run || !beats(best, other))
      return st_reject(engine, "line %" PRId64 " may be separated by %s or by %s; give separator",
                       best->line, separator_name(best->separator),
                       separator_name(other->separator));
  }
  *separator = best->separator;
  return ST_OK;
}

static st_status guess_separator(st_csv_scanner *scanner, const st_file_settings *settings,
                                 int64_t first_line, st_csv_sample *sample, char *separator) {
  enum { COUNT = sizeof separators - 1 };
  candidate candidates[COUNT] = {0}, spaces;
  for (int i = 0; i < COUNT; i++) {
    scanner->separator = separators[i];
    if (separators[i] != settings->decimal)
      ST_TRY(try_separator(scanner, settings, first_line, sample, &candidates[i]));
  }
  drop_incidental(candidates, COUNT);
  ST_TRY(pick(scanner->engine, candidates, COUNT, separator));
  if (*separator) return ST_OK;
  scanner->separator = ' ';
  ST_TRY(try_separator(scanner, settings, first_line, sample, &spaces));
  *separator = spaces.separator;
  return ST_OK;
}

/* Spreadsheets take a first line such as sep=; to name the separator. */
static st_status read_declaration(st_csv_scanner *scanner, char *separator) {
  st_csv_record first;
  st_csv_seek(scanner, 1);
  st_status status = st_csv_next_line(scanner, &first);
  if (status != ST_OK || !first.start) return status == ST_FILE_FAILED ? ST_OK : status;
  st_span text = {first.start + first.has_quotes, first.end - first.start - 2 * first.has_quotes};
  if (text.length == 5 && st_is_word((st_span){text.data, 4}, "sep=") &&
      strchr(separators, text.data[4]))
    *separator = text.data[4];
  return ST_OK;
}

st_status st_csv_find_separator(st_csv_scanner *scanner, const st_file_settings *settings,
                                char usual, st_csv_sample *sample) {
  char separator = 0;
  ST_TRY(read_declaration(scanner, &separator));
  int64_t first_line = settings->header > 0 ? settings->header : separator ? 2 : 1;
  if (settings->separator) separator = settings->separator;
  if (!separator) ST_TRY(guess_separator(scanner, settings, first_line, sample, &separator));
  if (!separator) separator = (char)(usual == settings->decimal ? ';' : usual);
  scanner->separator = separator;
  return take_sample(scanner, settings, first_line, sample);
}

st_status st_csv_check_tabs(st_csv_scanner *scanner, const st_file_settings *settings,
                            const st_csv_sample *sample, st_text *complaint) {
  if (settings->separator || scanner->separator != '\t' || sample->run == sample->count)
    return ST_OK;
  st_csv_sample by_spaces;
  candidate spaces;
  scanner->separator = ' ';
  st_status status = try_separator(scanner, settings, sample->records[0].line, &by_spaces, &spaces);
  scanner->separator = '\t';
  if (status != ST_OK || !spaces.is_even || by_spaces.count != sample->count) return status;
  int64_t tab_line = 0, space_line = 0;
  for (int i = sample->count - 1; i >= 0; i--) {
    const st_csv_profile *record = &by_spaces.records[i];
    bool may_be_title = record->numbers == 0 || (i == 0 && record->texts > 0);
    if (sample->records[i].cells > 1)
      tab_line = sample->records[i].line;
    else if (!may_be_title)
      space_line = record->line;
  }
  if (tab_line && space_line)
    snprintf(complaint->text, sizeof complaint->text,
             "line %" PRId64 " is separated by tabs, but line %" PRId64
             " by spaces; give separator = \" \" to take both",
             tab_line, space_line);
  return ST_OK;
}
