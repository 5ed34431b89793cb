#include "core/read_ahead.h"

#include "core/overlap.h"

void st_note_access(st_read_ahead *self, const st_tensor *view) {
  enum { LEAST_BYTES = 4 << 10 };
  int64_t bytes = st_itemsize(view->dtype);
  for (int axis = 0; axis < view->shape.ndim; axis++)
    if (view->strides[axis] != 0) bytes *= view->shape.lengths[axis];
  if (view->chain || bytes < LEAST_BYTES) return;
  st_sweep_ahead *sweep = self->sweeps;
  while (sweep < self->sweeps + self->count && sweep->storage != view->storage) sweep++;
  if (sweep == self->sweeps + ST_MOST_READ_AHEAD) return;
  if (sweep == self->sweeps + self->count) self->sweeps[self->count++].storage = view->storage;
  const st_extent extent = st_extent_of(view);
  const int64_t start = (intptr_t)view->storage->data;
  const int64_t low = extent.low - start, high = extent.high + extent.itemsize - start;
  sweep->low = sweep->bytes ? st_min(sweep->low, low) : low;
  sweep->high = sweep->bytes ? st_max(sweep->high, high) : high;
  sweep->bytes += bytes;
}

/* The tile that starts next is taken to span as much again, so the fetch is of the one after it. */
void st_end_tile(st_read_ahead *self) {
  self->expected_work = 0;
  for (st_sweep_ahead *sweep = self->sweeps; sweep < self->sweeps + self->count; sweep++) {
    const int64_t span = sweep->high - sweep->low, end = sweep->high + 2 * span;
    const bool is_dense = sweep->bytes > span / 2;
    const bool goes_on = sweep->end > sweep->high && sweep->end <= end;
    sweep->next = sweep->start = goes_on ? sweep->end : end - span;
    sweep->end = is_dense ? end : sweep->start;
    sweep->bytes = 0;
    if (sweep->end > sweep->start) self->expected_work = self->work;
  }
  self->work = 0;
}

void st_note_work(st_read_ahead *self, int64_t work) {
  const bool is_finished = self->work >= self->expected_work;
  self->work += work;
  st_finish_due(&self->due);
  if (is_finished) return;
  double share = (double)st_min(self->work, self->expected_work) / (double)self->expected_work;
  for (st_sweep_ahead *sweep = self->sweeps; sweep < self->sweeps + self->count; sweep++) {
    const int64_t goal = sweep->start + (int64_t)(share * (double)(sweep->end - sweep->start));
    if (goal <= sweep->next) continue;
    st_finish_due(&self->due);
    self->due = (st_due){sweep->storage->data, sweep->next, goal};
    sweep->next += st_round_up(goal - sweep->next, ST_CACHE_LINE);
  }
}
