/* Writes to the rows of a table, whose axes are layers, rows and columns. `places` lists the row of
   each update, and is sorted, so the updates of one row form a run. One work-item applies all the
   updates of an element, in order.

   The host defines ELEMENT, and PLACE as the type of the places. Arithmetic is in the type WORKING,
   which LOAD converts to and STORE converts from. DIVIDES is 1 for floats, COMPLEX for
   complex values, and COMPARES for min and max. */

#define BATCH 8
#define UNCHANGED(value) (value)

/* This must match put_layout in backend/opencl/index/put.c. */
typedef struct {
  long table_offset, table_steps[3], values_offset, values_steps[3];
  long count, entries, width, total, entries_reciprocal, width_reciprocal;
} put_layout;

/* A task holds a work-item's entry in `places`, and where its column starts in the table and in the
   values. */
typedef struct {
  long entry, table, values;
} put_task;

static inline put_task task_of(long at, put_layout layout) {
  const bool is_small = layout.total <= INT_MAX;
  long row = is_small ? divide_by(at, layout.width_reciprocal) : at / layout.width;
  long layer = is_small ? divide_by(row, layout.entries_reciprocal) : row / layout.entries;
  long column = at - row * layout.width;
  return (put_task){
      row - layer * layout.entries,
      layout.table_offset + layer * layout.table_steps[0] + column * layout.table_steps[2],
      layout.values_offset + layer * layout.values_steps[0] + column * layout.values_steps[2]};
}

/* Stores the last value of each run. `positions` gives the row of `values` for each entry, counted
   from 1. It is not read if the places `were_in_order` before they were sorted. */
kernel void put_last(long first_group, put_layout layout, global ELEMENT *table,
                     global const ELEMENT *values, global const PLACE *places,
                     global const long *positions, int were_in_order) {
  if (ITEM_NUMBER >= layout.total) return;
  const put_task task = task_of(ITEM_NUMBER, layout);
  const PLACE place = places[task.entry];
  if (task.entry + 1 < layout.count && places[task.entry + 1] == place) return;
  const long row = were_in_order ? task.entry : positions[task.entry] - 1;
  table[task.table + (long)place * layout.table_steps[1]] =
      values[task.values + row * layout.values_steps[1]];
}

/* `operation` is '+', '-', '*' or '/', or '<' or '>' to keep the lesser or the greater. Every step
 * rounds to the element's type. */
static inline ELEMENT combine(int operation, ELEMENT old, ELEMENT value) {
  const WORKING a = LOAD(old), b = LOAD(value);
#if COMPLEX
  if (operation == '*') return complex_mul(WORKING, a, b);
  if (operation == '/') return complex_div(WORKING, a, b);
#elif COMPARES
  if (operation == '<') return a != a || a < b ? old : value;
  if (operation == '>') return a != a || a > b ? old : value;
#endif
  if (DIVIDES && operation == '/') return STORE(a / b);
  return STORE(operation == '+' ? a + b : operation == '-' ? a - b : a * b);
}

/* Applies at most `most` updates of each run, after the `done` that earlier launches applied. One
   entry in every `spacing` has a work-item, and the first such work-item in a run does the work. */
kernel void put_combined(long first_group, put_layout layout, global ELEMENT *table,
                         global const ELEMENT *restrict values, global const PLACE *restrict places,
                         global const long *restrict positions, int operation, int spacing,
                         int done, int most) {
  if (ITEM_NUMBER >= layout.total) return;
  const put_task task = task_of(ITEM_NUMBER, layout);
  long at = task.entry * spacing;
  const PLACE place = places[at];
  if (at > 0 && places[at - spacing] == place) return;
  for (int step = spacing / 2; step > 0; step /= 2)
    if (at >= step && places[at - step] == place) at -= step;
  at += done;
  const long end = min(at + most, layout.count), step = layout.values_steps[1];
  if (at >= end || places[at] != place) return;

  const long target = task.table + (long)place * layout.table_steps[1], first = task.values - step;
  ELEMENT total = table[target];
  /* The updates must be applied in order, but the loads of a batch of them can overlap. */
  for (; at + BATCH <= end && places[at + BATCH - 1] == place; at += BATCH) {
    ELEMENT batch[BATCH];
    UNROLLED for (int i = 0; i < BATCH; i++) batch[i] = values[first + positions[at + i] * step];
    UNROLLED for (int i = 0; i < BATCH; i++) total = combine(operation, total, batch[i]);
  }
  for (; at < end && places[at] == place; at++)
    total = combine(operation, total, values[first + positions[at] * step]);
  table[target] = total;
}
