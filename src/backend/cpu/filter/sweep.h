/* Moves a window down each strip of a picture, and keeps its rows in cache.

   A row is read once, into a *line*: its part of the strip, with the columns that the window needs
   on both sides, in the dtype of the work. A filter may first work `across` that line, and what it
   keeps of the row lies in a *slot* of one or more lines. It then works `down` the window's slots,
   which gives a row of results. */
#ifndef ST_CPU_FILTER_SWEEP_H
#define ST_CPU_FILTER_SWEEP_H

#include "backend/cpu/filter/lines.h"
#include "backend/cpu/filter/strips.h"

typedef struct st_sweep st_sweep;

/* Where a worker is in its sweep. */
typedef struct {
  const st_sweep *sweep;
  st_band *band;
  int64_t row;          /* of the results that are due */
  int64_t count;        /* the elements in a row of the strip */
  int64_t padded_count; /* and in a line */
  const char **slots;   /* of the window's rows, from the top */
  char *spare;          /* the filter's own lines */
  const char **sources; /* and its own pointers */
} st_cursor;

struct st_sweep {
  const st_filter_job *job;
  const void *filter;
  st_dtype dtype;
  st_dtype made; /* what `down` gives; the sweep converts it to the result's dtype */
  int64_t slot_lines, spare_lines, sources;
  int64_t least_width; /* of a strip, for a filter that works on the whole of a line */
  int64_t cost;        /* of an element, in simple operations */

  /* If this is set, a row is read into the first line of its slot. Otherwise it is read into the
     first spare line, which only `across` may use. */
  bool reads_into_slot;
  /* If this is NULL, the picture's elements are converted as astype does. */
  void (*read)(const st_sweep *sweep, char *to, const char *from, int64_t count);
  void (*across)(const st_cursor *cursor, char *slot); /* may be NULL */
  void (*down)(const st_cursor *cursor, char *results);

  /* st_plan_sweep sets these. */
  st_arch arch;
  int64_t width;
  int64_t step, pitch; /* the bytes from one pixel of a line to the next, and from line to line */
};

/* Chooses the strips for a sweep whose job, dtype and counts of lines are set. */
st_status st_plan_sweep(st_engine *engine, st_sweep *sweep);

/* The job's result may have strided rows here, and other channels than its picture. */
st_status st_run_sweep(st_engine *engine, const st_sweep *sweep);

/* A tap is a place in the window: a number of bytes into one of its rows. */
typedef struct {
  int64_t row, offset;
} st_tap;

/* Points the cursor's sources at some taps of `rows`, and returns them. */
static inline const char *const *st_aim_taps(const st_cursor *cursor, const char *const *rows,
                                             const st_tap *taps, int64_t count) {
  for (int64_t i = 0; i < count; i++) cursor->sources[i] = rows[taps[i].row] + taps[i].offset;
  return cursor->sources;
}

#endif
