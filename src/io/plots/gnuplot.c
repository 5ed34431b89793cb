#include "io/plots/gnuplot.h"

#include <errno.h>
#include <stdio.h>

#include "io/tables/decimal.h"
#include "platform/process.h"

static st_status add_character(st_engine *engine, st_list *script, unsigned char character) {
  if ((character < ' ' && character != '\n') || character == 0x7f) character = ' ';
  /* Digits are escaped too, because an escape that starts with 0 would take in a fourth. */
  bool is_letter = (character | ' ') >= 'a' && (character | ' ') <= 'z';
  char escape[sizeof "\\377"];
  int length = snprintf(escape, sizeof escape, is_letter ? "%c" : "\\%03o", character);
  return st_list_append(engine, script, escape, length);
}

st_status st_gnuplot_add_text(st_engine *engine, st_list *script, st_span text, bool is_for_svg) {
  ST_TRY(st_list_append(engine, script, "\"", 1));
  for (int64_t i = 0; i < text.length; i++) {
    ST_TRY(add_character(engine, script, (unsigned char)text.data[i]));
    /* The SVG terminal copies "&#x" as markup, so that ampersand is spelled as a reference. */
    if (is_for_svg && st_span_starts((st_span){text.data + i, text.length - i}, "&#x"))
      for (const char *rest = "#x26;"; *rest; rest++)
        ST_TRY(add_character(engine, script, (unsigned char)*rest));
  }
  return st_list_append(engine, script, "\"", 1);
}

st_status st_gnuplot_add_number(st_engine *engine, st_list *script, double number) {
  char digits[ST_DECIMAL_TEXT_BYTES];
  return st_list_append(engine, script, digits, st_print_double(digits, number) - digits);
}

st_status st_gnuplot_add_rows(st_engine *engine, st_list *script, const st_tensor *matrix) {
  enum { NUMBERS_PER_POLL = 1 << 14 };
  ST_TRY(st_tensor_check(engine, matrix));
  int64_t width = matrix->shape.lengths[1], count = matrix->shape.lengths[0] * width;
  for (int64_t i = 0; i < count; i++) {
    if (i % NUMBERS_PER_POLL == 0) ST_TRY(st_poll(engine));
    ST_TRY(st_gnuplot_add_number(engine, script, ((const double *)st_tensor_data(matrix))[i]));
    ST_TRY(st_list_append(engine, script, (i + 1) % width == 0 ? "\n" : " ", 1));
  }
  return ST_OK;
}

/* Follows what gnuplot prints beside its picture, line by line. */
typedef struct {
  char line[256], reason[256];
  size_t length;
  bool is_drawn;
} report;

/* An error comes as the command, a caret under the fault, and then its place, ": " and the reason.
 */
static void end_line(report *said) {
  said->line[said->length] = '\0';
  said->length = 0;
  const char *colon = strstr(said->line, ": ");
  if (strcmp(said->line, "drawn") == 0) said->is_drawn = true;
  if (colon && !said->reason[0] && !strstr(said->line, "arning"))
    snprintf(said->reason, sizeof said->reason, "%s", colon + 2);
}

static void read_report(report *said, const char *text, int64_t length) {
  for (int64_t i = 0; i < length; i++) {
    if (text[i] == '\n')
      end_line(said);
    else if (said->length + 1 < sizeof said->line && (said->length > 0 || text[i] != ' '))
      said->line[said->length++] = text[i];
  }
}

static st_status converse(st_engine *engine, st_process *gnuplot, const st_list *script,
                          st_sink *sink, report *said) {
  enum { MILLISECONDS_PER_POLL = 10 };
  char piece[16 << 10];
  for (int64_t sent = 0; st_process_wait(gnuplot, MILLISECONDS_PER_POLL);) {
    ST_TRY(st_poll(engine));
    sent += st_process_send(gnuplot, script->buffer.data + sent, script->used - sent);
    read_report(said, piece, st_process_receive(gnuplot, ST_MESSAGES, piece, sizeof piece));
    int64_t drawn = st_process_receive(gnuplot, ST_OUTPUT, piece, sizeof piece);
    if (drawn > 0) ST_TRY(st_sink_write(engine, sink, piece, drawn));
  }
  return ST_OK;
}

st_status st_gnuplot_run(st_engine *engine, const st_list *script, st_sink *sink) {
  /* Given a file's name, gnuplot stops at the first error, and does not read byte by byte. */
  static const char *const arguments[] = {"gnuplot", "--default-settings", "/dev/stdin", NULL};
  st_process gnuplot;
  if (!st_process_start(&gnuplot, arguments)) {
    if (errno == ENOMEM) return st_fail(engine, ST_NO_MEMORY, "not enough memory to start gnuplot");
    if (errno != ENOENT) return st_fail_errno(engine, "cannot start gnuplot");
    return st_refuse(engine, "this needs gnuplot: install the package gnuplot-nox");
  }
  report said = {0};
  st_status status = converse(engine, &gnuplot, script, sink, &said);
  st_process_end(&gnuplot);
  if (status != ST_OK || (said.is_drawn && sink->size > 0)) return status;
  if (gnuplot.signal) return st_reject(engine, "gnuplot was ended by signal %d", gnuplot.signal);
  return st_reject(engine, "gnuplot failed: %s",
                   said.reason[0] ? said.reason : "it ended without drawing");
}
