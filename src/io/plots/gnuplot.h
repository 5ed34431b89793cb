/* Writes scripts for gnuplot, and runs them.

   A script is one line of commands, followed by lines of numbers, which could do no harm even if
   gnuplot took them for commands. Text is sent only as a literal in which all but letters are
   escaped, and gnuplot is never told where the picture goes. */
#ifndef ST_IO_PLOTS_GNUPLOT_H
#define ST_IO_PLOTS_GNUPLOT_H

#include "io/sink.h"

/* These add to a script: a string literal, a number, and the rows of a dense float64 matrix on the
   CPU. In text, a control character other than a line break becomes a space. */
st_status st_gnuplot_add_text(st_engine *engine, st_list *script, st_span text, bool is_for_svg);
st_status st_gnuplot_add_number(st_engine *engine, st_list *script, double number);
st_status st_gnuplot_add_rows(st_engine *engine, st_list *script, const st_tensor *matrix);

/* Runs a script, and writes what it draws to `sink`. The script must `print 'drawn'` when it
   is done. That is the sign of success, since a host's handling of SIGCHLD may hide the exit
   status. */
st_status st_gnuplot_run(st_engine *engine, const st_list *script, st_sink *sink);

#endif
