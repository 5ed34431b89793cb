/* Sums, minimums and maximums of windows, at a cost that hardly depends on their size.

   Across, a line is folded into *levels*, which hold the folds of each 4, 16, 64... neighbours. A
   few taps of those cover any run of pixels. Down, the rows fall into groups as tall as the window,
   so that each window is the end of one group and the start of the next, as van Herk showed.

   Nothing is ever subtracted. So a NaN or a huge value affects only the windows that hold it. */
#include "backend/cpu/filter/filter.h"
#include "backend/cpu/filter/sweep.h"
#include "core/memory.h"

/* Up to MOST_DIRECT rows or columns are quicker to fold one by one. */
enum { RADIX = 4, RADIX_BITS = 2, MOST_DIRECT = 2 * RADIX - 1 };

/* The spare lines that follow the levels. Two take turns to hold the start of a group. */
enum { SUMS, STARTS, ENDS = STARTS + 2 };

typedef struct {
  st_line_folder *fold;
  int levels; /* with the line itself */
  st_tap *taps;
  int64_t tap_count;

  /* Only sums have these. */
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

/* Adds the taps that cover a run of pixels. Only those of a sum must not overlap. */
static void cover_run(folding *self, const st_sweep *sweep, int64_t row, int64_t first,
                      int64_t length) {
  int level = self->levels - 1;
  for (int64_t done = 0; done < length; done += span_of(level)) {
    while (span_of(level) > (self->scale ? length - done : length)) level--;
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

/* Chooses the dtypes and the kernels. Sums of bytes are exact in 16 bits, if they fit. */
static void choose_kernels(st_arch arch, folding *self, st_sweep *sweep) {
  const st_filter_job *job = sweep->job;
  const st_line_kernels *const *kernels = ST_FOR_ARCH(arch, st_lines)->of;
  if (job->fold != ST_OP_ADD) {
    sweep->dtype = sweep->made = st_working_dtype(job->picture->dtype);
    self->fold = job->fold == ST_OP_MINIMUM ? kernels[sweep->dtype]->minimum
                                            : kernels[sweep->dtype]->maximum;
    return;
  }
  const int64_t area = job->window[0] * job->window[1];
  const bool makes_bytes = job->result->dtype == ST_UINT8 && job->working == ST_FLOAT32;
  const bool fits_words = job->picture->dtype == ST_UINT8 && area <= UINT16_MAX / UINT8_MAX;
  sweep->dtype = makes_bytes && fits_words ? ST_UINT16 : job->working;
  sweep->made = makes_bytes ? ST_UINT8 : job->working;
  self->fold = kernels[sweep->dtype]->add;
  self->scale = makes_bytes ? kernels[sweep->dtype]->weigh_to_bytes : kernels[sweep->dtype]->weigh;
  if (job->working == ST_FLOAT32)
    self->factor.narrow = (float)(1 / (double)area);
  else
    self->factor.wide = 1 / (double)area;
}

st_status st_cpu_fold_windows(st_engine *engine, const st_filter_job *job) {
  folding self = {.levels = 1};
  while (job->window[1] / span_of(self.levels - 1) > MOST_DIRECT) self.levels++;
  st_sweep sweep = {.job = job, .filter = &self, .least_width = 2 * job->window[1]};
  choose_kernels(engine->arch, &self, &sweep);
  if (job->footprint) {
    sweep.slot_lines = self.levels;
    sweep.sources = st_tensor_size(job->footprint);
    sweep.reads_into_slot = true;
    sweep.across = make_levels, sweep.down = fold_footprint;
  } else {
    const int64_t ends = st_min(job->window[0], job->picture->shape.lengths[0]);
    sweep.slot_lines = 1;
    sweep.spare_lines = self.levels + (job->window[0] > MOST_DIRECT ? ENDS + ends : SUMS + 1);
    sweep.sources = MOST_DIRECT * self.levels;
    sweep.across = fold_across, sweep.down = fold_down;
  }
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
