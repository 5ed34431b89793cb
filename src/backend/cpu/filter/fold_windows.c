/* Sums, minimums and maximums of windows, at a cost that hardly depends on their size.

   Across, a line is folded into *levels*, which hold the folds of each 4, 16, 64... neighbours. A
   few taps of those cover any run of pixels. Down, the rows fall into groups as tall as the window,
   so that each window is the end of one group and the start of the next, as van Herk showed.

   No float is ever subtracted, so a NaN or a huge value affects only the windows that hold it. Sums
   of bytes are exact, and so can simply run down the strip. */
#include <string.h>

#include "backend/cpu/filter/filter.h"
#include "backend/cpu/filter/sweep.h"
#include "core/memory.h"

/* Up to MOST_DIRECT rows or columns are quicker to fold one by one. */
enum { RADIX = 4, RADIX_BITS = 2, MOST_DIRECT = 2 * RADIX - 1 };

/* The spare lines that follow the levels. Two take turns to hold the start of a group. Running sums
   have two pairs of lines there instead, which take turns too. */
enum { SUMS, STARTS, ENDS = STARTS + 2, RUNNING_LINES = 1 + 2 * 2 };

typedef struct {
  const st_line_table *table;
  st_line_folder *fold;
  int levels; /* with the line itself */
  st_tap *taps;
  int64_t tap_count;

  /* Only sums have these, and those of bytes have no kernel here. */
  st_line_weigher *scale;
  union {
    float narrow;
    double wide;
  } factor;
} folding;

static int64_t span_of(int level) {
  return INT64_C(1) << (RADIX_BITS * level);
}

static void make_levels(const st_cursor *cursor, char *line) {
  const st_sweep *sweep = cursor->sweep;
  const folding *self = sweep->filter;
  const int64_t channels = sweep->job->picture->shape.lengths[2];
  for (int level = 1; level < self->levels; level++, line += sweep->pitch) {
    const char *parts[RADIX];
    for (int i = 0; i < RADIX; i++) parts[i] = line + i * span_of(level - 1) * sweep->step;
    const int64_t count = cursor->padded_count - (span_of(level) - 1) * channels;
    self->fold(line + sweep->pitch, parts, RADIX, count);
  }
}

static void fold_taps(const st_cursor *cursor, const char *const *rows, char *to) {
  const folding *self = cursor->sweep->filter;
  self->fold(to, st_aim_taps(cursor, rows, self->taps, self->tap_count), self->tap_count,
             cursor->count);
}

static void fold_footprint(const st_cursor *cursor, char *results) {
  fold_taps(cursor, cursor->slots, results);
}

static void fold_across(const st_cursor *cursor, char *slot) {
  make_levels(cursor, cursor->spare);
  fold_taps(cursor, (const char *[]){cursor->spare}, slot);
}

static char *spare_line(const st_cursor *cursor, int64_t index) {
  const folding *self = cursor->sweep->filter;
  return cursor->spare + (self->levels + index) * cursor->sweep->pitch;
}

/* Folds the ends of the group that is now the window, for each row that has results. */
static void fold_ends(const st_cursor *cursor) {
  const folding *self = cursor->sweep->filter;
  const int64_t height = cursor->sweep->job->window[0];
  const int64_t last = st_min(height, cursor->band->bottom - cursor->row) - 1;
  self->fold(spare_line(cursor, ENDS + last), cursor->slots + last, height - last, cursor->count);
  for (int64_t i = last - 1; i >= 0; i--) {
    const char *parts[] = {cursor->slots[i], spare_line(cursor, ENDS + i + 1)};
    self->fold(spare_line(cursor, ENDS + i), parts, 2, cursor->count);
  }
}

/* Points the cursor's sources at the one or two lines whose fold is the window's, and counts them.
 */
static int64_t split_window(const st_cursor *cursor) {
  const folding *self = cursor->sweep->filter;
  const int64_t height = cursor->sweep->job->window[0], place = cursor->row % height;
  if (place == 0) fold_ends(cursor);
  cursor->sources[0] = spare_line(cursor, ENDS + place);
  if (place == 0) return 1;
  const char *parts[] = {cursor->slots[height - 1], spare_line(cursor, STARTS + (place + 1) % 2)};
  char *start = spare_line(cursor, STARTS + place % 2);
  self->fold(start, parts, st_min(place, 2), cursor->count);
  cursor->sources[1] = start;
  return 2;
}

static void fold_down(const st_cursor *cursor, char *results) {
  const folding *self = cursor->sweep->filter;
  const int64_t height = cursor->sweep->job->window[0];
  const bool is_direct = height <= MOST_DIRECT;
  const int64_t count = is_direct ? height : split_window(cursor);
  char *folds = self->scale ? spare_line(cursor, SUMS) : results;
  self->fold(folds, is_direct ? cursor->slots : cursor->sources, count, cursor->count);
  if (self->scale) self->scale(results, (const char *[]){folds}, &self->factor, 1, cursor->count);
}

static void add_bytes_across(const st_cursor *cursor, char *slot) {
  const st_sweep *sweep = cursor->sweep;
  const folding *self = sweep->filter;
  self->table->add_bytes(slot, cursor->spare, sweep->step, sweep->job->window[1], cursor->count);
}

static void average_bytes(const st_cursor *cursor, char *results) {
  const folding *self = cursor->sweep->filter;
  const int64_t *window = cursor->sweep->job->window;
  self->table->average_words(results, cursor->slots, window[0], window[0] * window[1],
                             cursor->count);
}

static void slide_sums(const st_cursor *cursor, int64_t turn, const char *entering,
                       const char *leaving, char *results) {
  const folding *self = cursor->sweep->filter;
  const st_running_sums sums = {spare_line(cursor, STARTS + turn % 2 * 2),
                                spare_line(cursor, STARTS + (turn + 1) % 2 * 2)};
  self->table->slide_words(results, sums, entering, leaving, self->factor.narrow, cursor->count);
}

/* Between rows, the sums hold all but the last row of the next window. */
static void slide_bytes(const st_cursor *cursor, char *results) {
  const int64_t last = cursor->sweep->job->window[0] - 1, done = cursor->row - cursor->band->top;
  if (done == 0) {
    char *zeros = spare_line(cursor, SUMS);
    memset(zeros, 0, (size_t)((STARTS + 2) * cursor->sweep->pitch));
    for (int64_t i = 0; i < last; i++) slide_sums(cursor, i, cursor->slots[i], zeros, results);
  }
  slide_sums(cursor, last + done, cursor->slots[last], cursor->slots[0], results);
}

/* Adds the taps that cover a run of pixels. Only those of a sum must not overlap. */
static void cover_run(folding *self, const st_sweep *sweep, int64_t row, int64_t first,
                      int64_t length) {
  int level = self->levels - 1;
  for (int64_t done = 0; done < length; done += span_of(level)) {
    while (span_of(level) > (sweep->job->fold == ST_OP_ADD ? length - done : length)) level--;
    const int64_t column = first + st_min(done, length - span_of(level));
    self->taps[self->tap_count++] = (st_tap){row, level * sweep->pitch + column * sweep->step};
  }
}

static void cover_footprint(folding *self, const st_sweep *sweep) {
  const int64_t *window = sweep->job->window;
  const char *flags = st_tensor_data(sweep->job->footprint);
  for (int64_t row = 0; row < window[0]; row++, flags += window[1])
    for (int64_t first = 0, end = 0; first < window[1]; first = ++end) {
      while (end < window[1] && flags[end]) end++;
      cover_run(self, sweep, row, first, end - first);
    }
}

static void plan_extremes(folding *self, st_sweep *sweep) {
  const st_filter_job *job = sweep->job;
  const st_dtype given = st_working_dtype(job->picture->dtype);
  sweep->dtype = sweep->made = given == ST_INT8 ? ST_INT16 : given == ST_UINT32 ? ST_INT64 : given;
  const st_line_kernels *kernels = self->table->of[sweep->dtype];
  self->fold = job->fold == ST_OP_MINIMUM ? kernels->minimum : kernels->maximum;
  if (!job->footprint) return;
  /* A level serves all rows of a footprint, so it pays as soon as it fits. */
  if (job->window[1] > span_of(self->levels)) self->levels++;
  sweep->slot_lines = self->levels, sweep->spare_lines = 0;
  sweep->sources = st_tensor_size(job->footprint);
  sweep->reads_into_slot = true;
  sweep->across = make_levels, sweep->down = fold_footprint;
}

static void plan_means(folding *self, st_sweep *sweep) {
  const st_filter_job *job = sweep->job;
  const int64_t area = job->window[0] * job->window[1];
  const bool makes_bytes = job->result->dtype == ST_UINT8 && job->working == ST_FLOAT32;
  /* A row's sum must fit in a uint16, and the window's in a float32. */
  const bool has_words = makes_bytes && st_itemsize(job->picture->dtype) == 1 &&
                         job->picture->dtype != ST_INT8 &&
                         job->window[1] <= UINT16_MAX / UINT8_MAX && area <= UINT16_MAX;
  sweep->dtype = has_words ? ST_UINT16 : job->working;
  sweep->made = makes_bytes ? ST_UINT8 : job->working;
  self->fold = self->table->of[sweep->dtype]->add;
  if (job->working == ST_FLOAT32)
    self->factor.narrow = (float)(1 / (double)area);
  else
    self->factor.wide = 1 / (double)area;
  if (!has_words) {
    self->scale = makes_bytes ? self->table->weigh_to_bytes : self->table->of[job->working]->weigh;
  } else if (area % 2 == 1 && area > 1 && area <= ST_MOST_WORD_DIVISOR &&
             job->window[0] <= MOST_DIRECT) {
    sweep->down = average_bytes;
    /* With no levels, a line stays in bytes, and its sums fill a slot of two. */
    if (self->levels == 1)
      sweep->dtype = ST_UINT8, sweep->slot_lines = 2, sweep->across = add_bytes_across;
  } else {
    sweep->down = slide_bytes;
    sweep->spare_lines = self->levels + RUNNING_LINES;
  }
}

st_status st_cpu_fold_windows(st_engine *engine, const st_filter_job *job) {
  folding self = {.table = ST_FOR_ARCH(engine->arch, st_lines), .levels = 1};
  while (job->window[1] / span_of(self.levels - 1) > MOST_DIRECT) self.levels++;
  const int64_t ends = st_min(job->window[0], job->picture->shape.lengths[0]);
  st_sweep sweep = {.job = job,
                    .filter = &self,
                    .slot_lines = 1,
                    .spare_lines =
                        self.levels + (job->window[0] > MOST_DIRECT ? ENDS + ends : SUMS + 1),
                    .sources = MOST_DIRECT * self.levels,
                    .least_width = 4 * job->window[1],
                    .across = fold_across,
                    .down = fold_down};
  (job->fold == ST_OP_ADD ? plan_means : plan_extremes)(&self, &sweep);
  ST_TRY(st_plan_sweep(engine, &sweep));
  st_buffer taps;
  ST_TRY(st_buffer_allocate(engine, sweep.sources * (int64_t)sizeof(st_tap), &taps));
  self.taps = (st_tap *)taps.data;
  if (job->footprint)
    cover_footprint(&self, &sweep);
  else
    cover_run(&self, &sweep, 0, 0, job->window[1]);
  sweep.cost = self.tap_count * st_itemsize(sweep.dtype) / 8 + 1;
  const st_status status = st_run_sweep(engine, &sweep);
  st_buffer_free(&taps);
  return status;
}
