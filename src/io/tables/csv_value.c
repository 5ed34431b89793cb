#include "io/tables/csv_value.h"

#include <math.h>

#include "io/tables/csv_scanner.h"

#define MINUS_SIGN "\xe2\x88\x92"
#define FULL_WIDTH "\xef\xbc" /* starts U+FF00 to U+FF3F, which mirror ASCII from the space on */

static st_span after(st_span text, int64_t count) {
  return (st_span){text.data + count, text.length - count};
}

static int64_t count_digits(st_span text) {
  int64_t count = 0;
  while (count < text.length && st_is_digit(text.data[count])) count++;
  return count;
}

/* Returns the length of the thousands separator that starts `text`, or 0 if there is none. */
static int64_t grouping_length(st_span text, char mark) {
  static const char *const wide_signs[] = {"\xa0", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89",
                                           "\xe2\x80\x99"};
  if (text.length == 0) return 0;
  char first = text.data[0];
  if (!(first & 0x80)) return first == st_csv_other_mark(mark) || first == ' ' || first == '\'';
  for (int i = 0; i < ST_COUNT_OF(wide_signs); i++)
    if (st_span_starts(text, wide_signs[i])) return (int64_t)strlen(wide_signs[i]);
  return 0;
}

/* Copies the digits before the decimal mark, without thousands separators. Returns the rest. */
static st_span ungroup(st_span text, char mark, char **to, int *grouping_marks) {
  int64_t count = count_digits(text);
  bool may_be_grouped = count >= 1 && count <= 3 && text.data[0] != '0';
  for (char sign = 0;;) {
    *to = mempcpy(*to, text.data, (size_t)count);
    text = after(text, count);
    int64_t length = may_be_grouped ? grouping_length(text, mark) : 0;
    if (length == 0 || (sign && text.data[0] != sign)) return text;
    if ((count = count_digits(after(text, length))) != 3) return text;
    sign = text.data[0];
    *grouping_marks += sign == st_csv_other_mark(mark);
    text = after(text, length);
  }
}

bool st_csv_ends_full_width(st_span text) {
  return text.length >= 3 && st_span_starts(after(text, text.length - 3), FULL_WIDTH);
}

/* Copies `text` with ASCII in place of the full-width digits and signs of East Asian keyboards. */
static st_span narrow(st_span text, char *to) {
  int64_t length = 0;
  for (; text.length > 0; length++) {
    bool is_wide = text.length >= 3 && st_span_starts(text, FULL_WIDTH);
    to[length] = (char)(is_wide ? (text.data[2] & 0x3f) + ' ' : text.data[0]);
    text = after(text, is_wide ? 3 : 1);
  }
  return (st_span){to, length};
}

bool st_csv_read_number(st_span text, char mark, st_csv_number *number) {
  if (text.length == 0 || text.length >= (int64_t)sizeof number->text) return false;
  char ascii[sizeof number->text];
  if (st_csv_ends_full_width(text)) text = narrow(text, ascii);
  char *to = number->text, first = text.data[0];
  int64_t sign = first == '-' || first == '+'                       ? 1
                 : first & 0x80 && st_span_starts(text, MINUS_SIGN) ? 3
                                                                    : 0;
  if (!sign && !st_is_digit(first) && first != mark) return false;
  if (sign && first != '+') *to++ = '-';
  number->grouping_marks = 0;
  text = after(text, sign);
  if (text.length == 0 || (!st_is_digit(text.data[0]) && text.data[0] != mark)) return false;
  text = ungroup(text, mark, &to, &number->grouping_marks);
  /* A number with an exponent is not grouped, so the point of 1.200E+03 is a decimal mark. */
  if (number->grouping_marks == 1 && text.length > 0 && strchr("eEdD", text.data[0])) {
    memmove(to - 2, to - 3, 3);
    to[-3] = mark;
    to++;
    number->grouping_marks = 0;
  }
  if (text.length > 0 && text.data[0] != mark && !strchr("eEdD", text.data[0])) return false;
  to = mempcpy(to, text.data, (size_t)text.length);
  *to = '\0';
  const char *end = st_decimal_scan(number->text, mark, &number->value);
  if (!end || end == to) return end;
  /* Fortran writes exponents with D. A mark or a sign tells those from codes such as 3D5. */
  st_span rest = after(text, text.length - (to - end));
  bool is_signed = rest.length > 1 && (rest.data[1] == '+' || rest.data[1] == '-');
  if ((rest.data[0] | ' ') != 'd' || !(number->value.has_mark || is_signed)) return false;
  number->text[end - number->text] = 'e';
  return st_decimal_scan(number->text, mark, &number->value) == to;
}

int st_csv_number_marks(st_span text) {
  st_csv_number number;
  int marks = st_csv_read_number(text, '.', &number) ? ST_CSV_POINT : 0;
  if (st_csv_read_number(text, ',', &number) &&
      (number.grouping_marks < 2 || number.value.has_mark))
    marks |= ST_CSV_COMMA;
  return marks;
}

bool st_csv_read_word(st_span text, st_dtype dtype, double *value) {
  *value = st_is_word(text, "true");
  if (dtype == ST_BOOL && (*value == 1 || st_is_word(text, "false"))) return true;
  if (text.length == 0) return false;
  st_span word = after(text, text.data[0] == '-' || text.data[0] == '+');
  *value = st_is_word(word, "nan") ? NAN : text.data[0] == '-' ? -INFINITY : INFINITY;
  return isnan(*value) || st_is_word(word, "inf") || st_is_word(word, "infinity");
}

bool st_csv_is_missing(const st_labels *missing, st_span text, double value) {
  for (int64_t i = 0; i < missing->count; i++) {
    const st_label *label = &missing->items[i];
    if (label->text.data ? st_span_equal(label->text, text) : label->number == value) return true;
  }
  return false;
}

bool st_csv_is_gap(const st_labels *missing, st_span text) {
  static const char *const spellings[] = {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "None"};
  if (text.length == 0) return true;
  for (int i = 0; text.length <= 4 && i < ST_COUNT_OF(spellings); i++)
    if (text.data[0] == spellings[i][0] && st_span_equal(text, st_span_of(spellings[i])))
      return true;
  return st_csv_is_missing(missing, text, NAN);
}

st_csv_kind st_csv_kind_of(st_span text, const st_file_settings *settings) {
  text = st_csv_trim(text);
  if (text.length == 0) return ST_CSV_EMPTY;
  st_csv_number number;
  if (st_csv_read_number(text, '.', &number) || st_csv_number_marks(text)) return ST_CSV_NUMBER;
  double value;
  if (st_csv_read_word(text, settings->dtype, &value))
    return isfinite(value) ? ST_CSV_NUMBER : ST_CSV_NEUTRAL;
  bool is_placeholder = text.length == 1 && (text.data[0] == '-' || text.data[0] == '?');
  return is_placeholder || st_csv_is_gap(&settings->missing, text) ? ST_CSV_NEUTRAL : ST_CSV_TEXT;
}

bool st_csv_holds_several_numbers(st_span text) {
  int64_t count = 0;
  for (int64_t start = 0, end = 0; end <= text.length; end++) {
    if (end < text.length && !strchr(" \t;|,", text.data[end])) continue;
    st_span piece = {text.data + start, end - start};
    if (piece.length > 0 && !st_csv_number_marks(piece)) return false;
    count += piece.length > 0;
    start = end + 1;
  }
  return count > 1;
}

bool st_csv_is_alike(st_span a, st_span b) {
  while (a.length > 0 && b.length > 0) {
    bool are_digits = st_is_digit(a.data[0]) && st_is_digit(b.data[0]);
    if (!are_digits && a.data[0] != b.data[0]) return false;
    a = after(a, are_digits ? count_digits(a) : 1);
    b = after(b, are_digits ? count_digits(b) : 1);
  }
  return a.length == b.length;
}

bool st_csv_is_no_result(st_span text) {
  static const char *const words[] = {"ND", "N.D.", "n.d.", "N.A.", "n.a.", "BDL", "BLQ", "TBD"};
  for (int i = 0; i < ST_COUNT_OF(words); i++)
    if (st_span_equal(text, st_span_of(words[i]))) return true;
  return false;
}

bool st_csv_is_total_label(st_span text) {
  static const char *const labels[] = {"total", "totals", "grand total", "sum"};
  text.length -= text.length > 0 && text.data[text.length - 1] == ':';
  for (int i = 0; i < ST_COUNT_OF(labels); i++)
    if (st_is_word(text, labels[i])) return true;
  return false;
}

/* Text that starts with apostrophes is guarded like the rest of it, so it keeps them all. */
static st_span after_apostrophes(st_span text) {
  while (text.length > 0 && text.data[0] == '\'') text = after(text, 1);
  return text;
}

static bool is_formula_or_value(st_span text) {
  if (text.length > 0 && strchr("\t\r\n", text.data[0])) return true;
  text = st_csv_trim(text);
  return st_csv_kind_of(text, &(st_file_settings){.dtype = ST_NO_DTYPE}) != ST_CSV_TEXT ||
         strchr("=+-@", text.data[0]);
}

bool st_csv_name_takes_guard(st_span name) {
  name = after_apostrophes(name);
  if (is_formula_or_value(name)) return true;
  name = st_csv_trim(name);
  return st_is_digit(name.data[0]) || st_is_word(name, "true") || st_is_word(name, "false") ||
         st_is_word((st_span){name.data, st_min(name.length, 4)}, "sep=");
}

bool st_csv_cell_takes_guard(st_span text) {
  text = after_apostrophes(text);
  return is_formula_or_value(text) || st_csv_is_total_label(text) ||
         st_csv_holds_several_numbers(st_csv_trim(text));
}
