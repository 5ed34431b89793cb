#include "io/tables/csv_separator.h"

#include <stdio.h>

static const char separators[] = ST_CSV_SEPARATORS;

/* How well one separator splits the sample. */
typedef struct {
  char separator; /* 0 if it is ruled out */
  bool is_even;   /* it splits every record into the same number of cells */
  bool is_patchy; /* it splits fewer than half of the records */
  bool is_miscut; /* it goes against the quotes of some record */
  int run;
  int64_t number_bytes, line; /* in the records that it splits; the last of those */
} candidate;

/* Spaces are common in text, so they separate only where the last record is numbers with at most
   one word. Dates and quoted text do not count as words, unless the first line is a single name. */
static bool ends_in_spaced_numbers(const st_csv_sample *sample) {
  const st_csv_profile *last = &sample->records[sample->count - 1];
  bool has_one_name = sample->records[0].cells == 1 && !last->starts_with_quote;
  return (has_one_name ? last->texts : last->words) < 2;
}

/* A separator is possible if it splits half of the records, or finds numbers in the last ones. */
static candidate judge(const st_csv_sample *sample, char separator) {
  candidate result = {.run = sample->width > 1 ? sample->run : 0};
  int cut = 0, last_run = 0;
  for (int i = 0; i < sample->count; i++) {
    const st_csv_profile *record = &sample->records[i];
    bool is_cut = record->cells > 1 && !record->is_miscut;
    result.is_miscut |= record->is_miscut;
    bool has_gap = separator == ' ' && last_run > 0 && record->filled > record->texts;
    last_run = is_cut && (record->numbers > 0 || has_gap) ? last_run + 1 : 0;
    if (!is_cut) continue;
    cut++;
    result.number_bytes += record->number_bytes;
    result.line = record->line;
  }
  result.is_even = result.run == sample->count;
  result.is_patchy = 2 * cut < sample->count;
  if (separator == ' ' ? last_run > 0 && result.run > 0 && ends_in_spaced_numbers(sample)
                       : cut > 0 && (!result.is_patchy || last_run > 0))
    result.separator = separator;
  return result;
}

static st_status try_separator(st_csv_scanner *scanner, const st_file_settings *settings,
                               int64_t first_line, st_csv_sample *sample, candidate *result) {
  st_status status = st_csv_take_sample(scanner, settings, first_line, sample);
  /* A fault may be due to this separator. If not, it shows again with the one that is chosen. */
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

/* If one separator splits evenly, this rules out those that are patchy, go against the quotes, or
   are commoner in text. */
static void drop_incidental(candidate *candidates, int count) {
  for (int even = 0; even < count; even++)
    for (int i = 0; i < count && candidates[even].separator && candidates[even].is_even; i++)
      if (!candidates[i].is_even && (i > even || candidates[i].is_patchy ||
                                     (candidates[i].is_miscut && !candidates[even].is_miscut)))
        candidates[i].separator = 0;
}

/* Picks the separator that finds the most digits. It is an error if another likely one does as
   well, or splits more evenly. */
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

/* Returns a line on which the commas may be decimal marks between spaces, as in "1,5 2,5", or 0.
   `by_commas` and `by_spaces` are the same records. A header with commas settles the matter, and
   so do rows such as "Room 1,5" that have no other sign of being separated by spaces. */
static int64_t find_spaced_decimals(const st_csv_sample *by_commas,
                                    const st_csv_sample *by_spaces) {
  if (by_commas->count != by_spaces->count) return 0;
  int64_t line = 0;
  bool has_sign = false;
  for (int i = by_spaces->count - 1; i >= 0; i--) {
    const st_csv_profile *spaced = &by_spaces->records[i];
    int64_t cells = by_commas->records[i].cells;
    if (spaced->has_loose_comma || spaced->is_miscut) {
      if (!line || cells == by_commas->width || spaced->numbers > 0) return 0;
      break;
    }
    if (spaced->cells != by_spaces->width || spaced->cells == 1) continue;
    if (cells > 1) line = spaced->line;
    has_sign |= cells == 1 || spaced->words < spaced->cells - 1;
  }
  return has_sign ? line : 0;
}

/* Returns a line that suggests that a single column of text holds numbers between spaces, or 0. */
static int64_t find_spaced_numbers(const st_csv_sample *by_spaces) {
  int with_numbers = 0, like_rows = 0;
  int64_t line = 0;
  for (int i = 0; i < by_spaces->count; i++) {
    const st_csv_profile *record = &by_spaces->records[i];
    if (record->cells == 1 || (record->numbers == 0 && !record->has_fraction)) continue;
    if (with_numbers++ == 0) line = record->line;
    like_rows += record->has_fraction || record->texts == 0;
  }
  /* Whole numbers among words count only in a regular table, below two titles at most. Directly
     below a single name, they are more likely addresses or the like. */
  const st_csv_profile *first = by_spaces->records, *second = first + 1;
  bool has_one_name = first->cells == 1 && second->numbers > 0 && !second->follows_blank;
  bool is_regular = by_spaces->run + 2 >= by_spaces->count && !has_one_name;
  if (!is_regular) return 2 * like_rows >= by_spaces->count ? line : 0;
  return 2 * with_numbers >= by_spaces->run ? line : 0;
}

/* Sets `separator` to 0 if the table has one column. */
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
  if (*separator && *separator != ',') return ST_OK;
  /* The comma was tried last, so `sample` is split by commas. */
  if (*separator && !sample->records[sample->count - 1].is_prose) return ST_OK;
  st_csv_sample by_spaces;
  scanner->separator = ' ';
  ST_TRY(try_separator(scanner, settings, first_line, &by_spaces, &spaces));
  int64_t line = 0;
  if (*separator)
    line = settings->decimal ? 0 : find_spaced_decimals(sample, &by_spaces);
  else if (spaces.separator)
    *separator = ' ';
  else
    line = find_spaced_numbers(&by_spaces);
  if (!line) return ST_OK;
  return st_reject(scanner->engine, "line %" PRId64 " may be separated by spaces or %s", line,
                   *separator ? "by ','; give separator or decimal"
                              : "be one cell; give separator, as \" \" or \",\"");
}

/* Spreadsheets take a first line such as sep=; to name the separator. A first line such as ```csv
   is the fence of a table that was copied from Markdown. */
static st_status read_declaration(st_csv_scanner *scanner, char *separator) {
  st_csv_record first;
  ST_TRY(st_csv_first_line(scanner, &first));
  if (!first.start) return ST_OK;
  scanner->is_fenced =
      strspn(first.start, "`") == 3 &&
      first.start + 3 + strspn(first.start + 3, "abcdefghijklmnopqrstuvwxyz") == first.end;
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
  int64_t first_line = settings->header > 0              ? settings->header
                       : separator || scanner->is_fenced ? 2
                                                         : 1;
  if (settings->separator) separator = settings->separator;
  if (!separator) ST_TRY(guess_separator(scanner, settings, first_line, sample, &separator));
  if (!separator) separator = (char)(usual == settings->decimal ? ';' : usual);
  scanner->separator = separator;
  return st_csv_take_sample(scanner, settings, first_line, sample);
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
