#include "backend/cpu/filter/sweep.h"

#include <string.h>

#include "backend/cpu/runtime/kernels.h"

/* The lines of a sweep should fit in the L1 cache, but a short line costs more for each element. */
enum { CACHE_BYTES = 32 << 10, LEAST_LINE_BYTES = 1 << 10 };

/* The hardware foresees the rest of a longer run, and rows that lie closer. */
enum { MOST_PREFETCHED_BYTES = 8 << 10, LEAST_PREFETCHED_PITCH = 1 << 10 };

/* The list of a window's slots slides down an array, and goes back to its start this seldom. */
enum { SLIDE_ROWS = 32 };

/* This stands for a row or a column of a constant border. */
enum { FILL = -1 };

typedef struct {
  const st_sweep *sweep;
  int64_t slot_count;
  /* If this is set, the window is as tall as the picture. Each row of the picture then keeps a slot
     of its own, after one for a constant border. Otherwise the rows take turns. */
  bool keeps_rows;
  int64_t spare, staging, border, picks, is_filled, window, sources; /* offsets into a room */
  st_kernel cast, round, write; /* Each is NULL if it is not needed. */
} sweeping;

/* Tells how the lines of one strip are read. */
typedef struct {
  const char *rows;
  int64_t pitch, size;           /* of the picture's rows and elements, in bytes */
  int64_t before, inside, after; /* the elements of a line, by where they lie in the picture */
  int64_t start;                 /* the first of those inside, in its row */
  const int64_t *picks;          /* the places in the row of the others */
  bool repeats_inside;           /* whether those are all among the ones inside */
  int64_t turn;                  /* the slot that the next row takes */
  bool is_ahead;                 /* whether that row is already in the first spare line */
} reading;

/* Returns the place in the picture that a place beyond its border shows. */
static int64_t source_of(st_pad_mode border, int64_t place, int64_t length) {
  if (place >= 0 && place < length) return place;
  if (border == ST_PAD_CONSTANT) return FILL;
  if (border == ST_PAD_EDGE || length == 1) return st_clamp(place, 0, length - 1);
  const int64_t period = border == ST_PAD_WRAP ? length : 2 * (length - 1);
  place = (place % period + period) % period;
  return place < length ? place : period - place;
}

static reading plan_reading(const st_filter_job *job, const st_band *band, int64_t *picks) {
  const int64_t columns = job->picture->shape.lengths[1], channels = job->picture->shape.lengths[2];
  const int64_t first = band->left - job->before[1], size = st_itemsize(job->picture->dtype);
  const int64_t end = band->right - job->before[1] + job->window[1] - 1;
  reading plan = {.rows = st_tensor_data(job->picture),
                  .pitch = job->picture->strides[0] * size,
                  .size = size,
                  .before = st_max(-first, 0) * channels,
                  .inside = (st_min(end, columns) - st_max(first, 0)) * channels,
                  .after = st_max(end - columns, 0) * channels,
                  .start = st_max(first, 0) * channels,
                  .picks = picks,
                  .repeats_inside = true};
  for (int64_t column = first; column < end; column++) {
    if (column >= 0 && column < columns) {
      column = columns - 1;
      continue;
    }
    const int64_t source = source_of(job->border, column, columns);
    plan.repeats_inside &= source >= st_max(first, 0) && source < end;
    for (int64_t channel = 0; channel < channels; channel++) *picks++ = source * channels + channel;
  }
  return plan;
}

/* The rows of a strip lie apart, so the hardware does not foresee the next. */
static void prefetch_run(const char *row, int64_t offset, int64_t bytes) {
  for (int64_t at = 0; at < st_min(bytes, MOST_PREFETCHED_BYTES); at += ST_CACHE_LINE)
    st_prefetch(row, offset + at);
}

static void read_elements(const sweeping *self, char *to, const char *from, int64_t count) {
  if (self->sweep->read)
    self->sweep->read(self->sweep, to, from, count);
  else if (self->cast)
    self->cast(count, to, (const void *[]){from}, 0);
  else
    memcpy(to, from, (size_t)(count * st_itemsize(self->sweep->dtype)));
}

ST_INLINE void pick_sized(char *to, const char *from, const int64_t *picks, int64_t start,
                          int64_t count, int64_t size) {
#pragma GCC unroll 1
  for (int64_t i = 0; i < count; i++)
    memcpy(to + i * size, from + (picks[i] - start) * size, (size_t)size);
}

/* `from` holds a row's elements from place `start` on. */
ST_INLINE void pick(char *to, const char *from, const int64_t *picks, int64_t start, int64_t count,
                    int64_t size) {
  switch (size) {
  case 1: pick_sized(to, from, picks, start, count, 1); break;
  case 2: pick_sized(to, from, picks, start, count, 2); break;
  case 4: pick_sized(to, from, picks, start, count, 4); break;
  default: pick_sized(to, from, picks, start, count, 8); break;
  }
}

ST_INLINE void read_border(const sweeping *self, const reading *plan, char *to, const char *row,
                           const int64_t *picks, int64_t count, char *room) {
  if (count == 0) return;
  if (self->sweep->job->border == ST_PAD_CONSTANT) {
    memset(to, 0, (size_t)(count * st_itemsize(self->sweep->dtype)));
    return;
  }
  char *picked = self->cast || self->sweep->read ? room + self->border : to;
  pick(picked, row, picks, 0, count, plan->size);
  if (picked != to) read_elements(self, to, picked, count);
}

static void read_line(const sweeping *self, const reading *plan, char *line, int64_t source,
                      char *room) {
  const int64_t size = st_itemsize(self->sweep->dtype);
  if (source == FILL) {
    memset(line, 0, (size_t)((plan->before + plan->inside + plan->after) * size));
    return;
  }
  const char *row = plan->rows + source * plan->pitch, *inside = row + plan->start * plan->size;
  char *middle = line + plan->before * size, *after = middle + plan->inside * size;
  read_elements(self, middle, inside, plan->inside);
  if (plan->repeats_inside && (self->cast || self->sweep->read)) {
    /* This saves converting a few elements, which takes as long as a short row does. */
    pick(line, middle, plan->picks, plan->start, plan->before, size);
    pick(after, middle, plan->picks + plan->before, plan->start, plan->after, size);
  } else {
    read_border(self, plan, line, row, plan->picks, plan->before, room);
    read_border(self, plan, after, row, plan->picks + plan->before, plan->after, room);
  }
  if (st_abs(plan->pitch) >= LEAST_PREFETCHED_PITCH)
    prefetch_run(inside, plan->pitch, plan->inside * plan->size);
}

/* Returns the slot of the next row, which may lie beyond the border, and fills it if need be. */
static const char *fetch_slot(const sweeping *self, const st_cursor *cursor, reading *plan,
                              int64_t row) {
  const st_sweep *sweep = self->sweep;
  const int64_t rows = sweep->job->picture->shape.lengths[0];
  const int64_t source = source_of(sweep->job->border, row, rows);
  const int64_t index = self->keeps_rows ? source - FILL : plan->turn;
  char *room = cursor->band->room, *slot = room + index * sweep->slot_lines * sweep->pitch;
  if (self->keeps_rows && room[self->is_filled + index]) return slot;
  room[self->is_filled + index] = true;
  plan->turn = index + 1 < self->slot_count ? index + 1 : 0;
  if (!plan->is_ahead)
    read_line(self, plan, sweep->reads_into_slot ? slot : cursor->spare, source, room);
  if (sweep->across) sweep->across(cursor, slot);
  /* A load that straddles recent stores waits for them, so the next line is read well before. */
  plan->is_ahead = !sweep->reads_into_slot && !self->keeps_rows;
  if (plan->is_ahead)
    read_line(self, plan, cursor->spare, source_of(sweep->job->border, row + 1, rows), room);
  return slot;
}

/* Kernels write a whole block at least, and `room` bytes may be written. */
static void write_row(const sweeping *self, const st_cursor *cursor, char *to, int64_t count,
                      int64_t bytes, int64_t room) {
  if (!self->write && room >= ST_BLOCK_BYTES) {
    self->sweep->down(cursor, to);
    return;
  }
  char *staged = cursor->band->room + self->staging;
  self->sweep->down(cursor, staged);
  if (self->round) self->round(count, staged, (const void *[]){staged}, 0);
  if (self->write)
    self->write(count, to, (const void *[]){staged}, 0);
  else
    memcpy(to, staged, (size_t)bytes);
}

static void sweep_band(void *context, st_band *band) {
  const sweeping *self = context;
  const st_sweep *sweep = self->sweep;
  const st_filter_job *job = sweep->job;
  reading plan = plan_reading(job, band, (int64_t *)(band->room + self->picks));
  const char **window = (const char **)(band->room + self->window);
  st_cursor cursor = {.sweep = sweep,
                      .band = band,
                      .count = (band->right - band->left) * job->picture->shape.lengths[2],
                      .padded_count = plan.before + plan.inside + plan.after,
                      .slots = window,
                      .spare = band->room + self->spare,
                      .sources = (const char **)(band->room + self->sources)};
  /* Kernels read past the end of a short line, and would be slow on subnormal leftovers. */
  if (cursor.count * st_itemsize(sweep->dtype) < ST_BLOCK_BYTES)
    memset(band->room, 0, (size_t)self->staging);
  memset(band->room + self->is_filled, false, (size_t)self->slot_count);
  const int64_t last = job->window[0] - 1, cost = cursor.count * sweep->cost;
  for (int64_t i = 0; i < last; i++) {
    if (st_band_stopped(band, cost)) return;
    window[i] = fetch_slot(self, &cursor, &plan, band->top - job->before[0] + i);
  }
  const int64_t channels = job->result->shape.lengths[2], size = st_itemsize(job->result->dtype);
  const int64_t count = (band->right - band->left) * channels,
                pitch = job->result->strides[0] * size;
  char *results = st_tensor_data(job->result) + band->left * channels * size;
  for (cursor.row = band->top; cursor.row < band->bottom; cursor.row++, cursor.slots++) {
    if (st_band_stopped(band, cost)) return;
    if (cursor.slots > window + last + SLIDE_ROWS)
      cursor.slots = memmove(window, cursor.slots, (size_t)last * sizeof *window);
    cursor.slots[last] = fetch_slot(self, &cursor, &plan, cursor.row - job->before[0] + last);
    /* A short row may run on into those below it, if the band has yet to write them. */
    const int64_t room = pitch == count * size ? (band->bottom - cursor.row) * pitch : count * size;
    write_row(self, &cursor, results + cursor.row * pitch, count, count * size, room);
    if (sweep->width < job->result->shape.lengths[1])
      prefetch_run(results, (cursor.row + 1) * pitch, count * size);
  }
}

static int64_t slot_count_of(const st_filter_job *job) {
  const int64_t rows = job->picture->shape.lengths[0];
  return job->window[0] < rows ? job->window[0] : rows + 1;
}

st_status st_plan_sweep(st_engine *engine, st_sweep *sweep) {
  const st_filter_job *job = sweep->job;
  const int64_t lines = slot_count_of(job) * sweep->slot_lines + sweep->spare_lines;
  sweep->arch = engine->arch;
  sweep->step = job->picture->shape.lengths[2] * st_itemsize(sweep->dtype);
  const int64_t wanted = st_max(CACHE_BYTES / lines, LEAST_LINE_BYTES) / sweep->step;
  sweep->width = st_strip_width(job, st_max(wanted, sweep->least_width));
  const int64_t pixels = sweep->width + job->window[1] - 1;
  if ((double)pixels * (double)sweep->step * (double)lines > 0x1p48)
    return st_refuse(engine, "a window of %s on %" PRId64 " channels needs too much memory",
                     st_list_text(job->window, 2).text, job->picture->shape.lengths[2]);
  /* An odd number of cache lines spreads the lines over the cache's sets. */
  sweep->pitch = st_round_up(pixels * sweep->step + ST_BLOCK_BYTES, ST_CACHE_LINE) | ST_CACHE_LINE;
  return ST_OK;
}

st_status st_run_sweep(st_engine *engine, const st_sweep *sweep) {
  const st_filter_job *job = sweep->job;
  const st_dtype from = job->picture->dtype, to = job->result->dtype;
  const int64_t channels = job->picture->shape.lengths[2], word = ST_MAX_WORD_SIZE;
  const int64_t border_bytes = (job->window[1] - 1) * channels * word;
  sweeping self = {.sweep = sweep,
                   .slot_count = slot_count_of(job),
                   .keeps_rows = job->window[0] >= job->picture->shape.lengths[0]};
  self.spare = self.slot_count * sweep->slot_lines * sweep->pitch;
  self.staging = self.spare + sweep->spare_lines * sweep->pitch;
  self.border = self.staging + sweep->pitch;
  self.picks = self.border + border_bytes;
  self.window = self.picks + border_bytes;
  self.sources = self.window + (2 * job->window[0] + SLIDE_ROWS) * word;
  self.is_filled = self.sources + sweep->sources * word;
  if (from != sweep->dtype) self.cast = st_cast_for(sweep->arch, from, sweep->dtype);
  if (to != sweep->made) self.write = st_cast_for(sweep->arch, sweep->made, to);
  if (st_is_float(sweep->made) && !st_is_float(to))
    self.round = st_math_for(sweep->arch, sweep->made)->operations[ST_OP_ROUND];
  return st_run_strips(engine, &(st_strips){.job = job,
                                            .task = sweep_band,
                                            .context = &self,
                                            .width = sweep->width,
                                            .pixel_cost = channels * sweep->cost,
                                            .room_bytes = self.is_filled + self.slot_count});
}
