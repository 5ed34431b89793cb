#include "backend/cpu/filter/sweep.h"

#include <string.h>

#include "backend/cpu/runtime/kernels.h"

/* The lines of a sweep should fit in the L1 cache, but a short line costs more for each element. */
enum { CACHE_BYTES = 32 << 10, LEAST_LINE_BYTES = 2 << 10 };

/* These stand where the number of a row or a column would. */
enum { FILL = -1, NOTHING = -2 };

/* Says where the parts of a worker's room start. */
typedef struct {
  const st_sweep *sweep;
  int64_t slot_count, border_count;
  int64_t spare, staging, border, picks, held, window, sources;
  st_kernel read, round, write; /* Each is NULL if it is not needed. */
} sweeping;

/* Tells how the lines of one strip are read. */
typedef struct {
  int64_t before, inside, after; /* the elements of a line, by where they lie in the picture */
  int64_t start;                 /* the first of those inside, in its row */
  const int64_t *picks;          /* the places in the row of the others */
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
  const int64_t first = band->left - job->before[1];
  const int64_t end = band->right - job->before[1] + job->window[1] - 1;
  const reading plan = {.before = st_max(-first, 0) * channels,
                        .inside = (st_min(end, columns) - st_max(first, 0)) * channels,
                        .after = st_max(end - columns, 0) * channels,
                        .start = st_max(first, 0) * channels,
                        .picks = picks};
  for (int64_t column = first; column < end; column++) {
    if (column >= 0 && column < columns) {
      column = columns - 1;
      continue;
    }
    const int64_t source = source_of(job->border, column, columns);
    for (int64_t channel = 0; channel < channels; channel++) *picks++ = source * channels + channel;
  }
  return plan;
}

ST_INLINE void pick_sized(char *to, const char *row, const int64_t *picks, int64_t count,
                          int64_t size) {
  for (int64_t i = 0; i < count; i++) memcpy(to + i * size, row + picks[i] * size, (size_t)size);
}

static void read_border(const sweeping *self, char *to, const char *row, const int64_t *picks,
                        int64_t count, char *room) {
  const st_filter_job *job = self->sweep->job;
  if (count == 0) return;
  if (job->border == ST_PAD_CONSTANT) {
    memset(to, 0, (size_t)(count * st_itemsize(self->sweep->dtype)));
    return;
  }
  char *picked = self->read ? room + self->border : to;
  switch (st_itemsize(job->picture->dtype)) {
  case 1: pick_sized(picked, row, picks, count, 1); break;
  case 2: pick_sized(picked, row, picks, count, 2); break;
  case 4: pick_sized(picked, row, picks, count, 4); break;
  default: pick_sized(picked, row, picks, count, 8); break;
  }
  if (self->read) self->read(count, to, (const void *[]){picked}, 0);
}

static void read_line(const sweeping *self, const reading *plan, char *line, int64_t source,
                      char *room) {
  const st_filter_job *job = self->sweep->job;
  const int64_t size = st_itemsize(self->sweep->dtype);
  if (source == FILL) {
    memset(line, 0, (size_t)((plan->before + plan->inside + plan->after) * size));
    return;
  }
  const char *row = st_picture_row(job, source);
  const char *inside = row + plan->start * st_itemsize(job->picture->dtype);
  if (self->read)
    self->read(plan->inside, line + plan->before * size, (const void *[]){inside}, 0);
  else
    memcpy(line + plan->before * size, inside, (size_t)(plan->inside * size));
  read_border(self, line, row, plan->picks, plan->before, room);
  read_border(self, line + (plan->before + plan->inside) * size, row, plan->picks + plan->before,
              plan->after, room);
}

/* Returns the slot of a row, which may lie beyond the border, and fills it if need be. The rows of
   the picture that one window shows are consecutive, unless it wraps, and so never share a slot.
   The last slot is for a constant border. */
static const char *fetch_slot(const sweeping *self, const st_cursor *cursor, const reading *plan,
                              int64_t row) {
  const st_sweep *sweep = self->sweep;
  const st_filter_job *job = sweep->job;
  const int64_t rows = job->picture->shape.lengths[0], source = source_of(job->border, row, rows);
  const bool wraps = job->border == ST_PAD_WRAP && job->window[0] < rows;
  const int64_t index = source == FILL ? self->slot_count - 1
                                       : (wraps ? row + job->before[0] : source) % job->window[0];
  char *room = cursor->band->room, *slot = room + index * sweep->slot_lines * sweep->pitch;
  int64_t *held = (int64_t *)(room + self->held);
  if (held[index] == source) return slot;
  held[index] = source;
  read_line(self, plan, sweep->reads_into_slot ? slot : cursor->spare, source, room);
  if (sweep->across) sweep->across(cursor, slot);
  return slot;
}

static void write_row(const sweeping *self, const st_cursor *cursor) {
  const st_sweep *sweep = self->sweep;
  const st_tensor *result = sweep->job->result;
  const st_band *band = cursor->band;
  const int64_t channels = result->shape.lengths[2], size = st_itemsize(result->dtype);
  const int64_t count = (band->right - band->left) * channels;
  char *to =
      st_tensor_data(result) + (cursor->row * result->strides[0] + band->left * channels) * size;
  if (!self->write && count * size >= ST_BLOCK_BYTES) {
    sweep->down(cursor, to);
    return;
  }
  char *staged = band->room + self->staging;
  sweep->down(cursor, staged);
  if (self->round) self->round(count, staged, (const void *[]){staged}, 0);
  if (self->write)
    self->write(count, to, (const void *[]){staged}, 0);
  else
    memcpy(to, staged, (size_t)(count * size));
}

static void sweep_band(void *context, st_band *band) {
  const sweeping *self = context;
  const st_sweep *sweep = self->sweep;
  const st_filter_job *job = sweep->job;
  const reading plan = plan_reading(job, band, (int64_t *)(band->room + self->picks));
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
  for (int64_t i = 0; i < self->slot_count; i++)
    ((int64_t *)(band->room + self->held))[i] = NOTHING;
  const int64_t last = job->window[0] - 1, cost = cursor.count * sweep->cost;
  for (int64_t i = 0; i < last; i++) {
    if (st_band_stopped(band, cost)) return;
    window[i] = fetch_slot(self, &cursor, &plan, band->top - job->before[0] + i);
  }
  for (cursor.row = band->top; cursor.row < band->bottom; cursor.row++, cursor.slots++) {
    if (st_band_stopped(band, cost)) return;
    if (cursor.slots > window + last)
      cursor.slots = memmove(window, cursor.slots, (size_t)last * sizeof *window);
    cursor.slots[last] = fetch_slot(self, &cursor, &plan, cursor.row - job->before[0] + last);
    write_row(self, &cursor);
  }
}

static int64_t slot_count_of(const st_filter_job *job) {
  return st_min(job->window[0], job->picture->shape.lengths[0]) + (job->border == ST_PAD_CONSTANT);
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
  sweeping self = {.sweep = sweep,
                   .slot_count = slot_count_of(job),
                   .border_count = (job->window[1] - 1) * channels};
  self.spare = self.slot_count * sweep->slot_lines * sweep->pitch;
  self.staging = self.spare + sweep->spare_lines * sweep->pitch;
  self.border = self.staging + sweep->pitch;
  self.picks = self.border + self.border_count * word;
  self.held = self.picks + self.border_count * word;
  self.window = self.held + self.slot_count * word;
  self.sources = self.window + 2 * job->window[0] * word;
  if (from != sweep->dtype) self.read = st_cast_for(sweep->arch, from, sweep->dtype);
  if (to != sweep->made) self.write = st_cast_for(sweep->arch, sweep->made, to);
  if (st_is_float(sweep->made) && !st_is_float(to))
    self.round = st_math_for(sweep->arch, sweep->made)->operations[ST_OP_ROUND];
  return st_run_strips(engine, &(st_strips){.job = job,
                                            .task = sweep_band,
                                            .context = &self,
                                            .width = sweep->width,
                                            .pixel_cost = channels * sweep->cost,
                                            .room_bytes = self.sources + sweep->sources * word});
}
