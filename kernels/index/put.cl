/* Writes to the rows of a table of layers, rows and columns. The places of the rows come sorted, so
   the updates of one row form a run, and one work-item makes all those of an element, in order.

   The host defines PLACE, the type of the places, and ELEMENT. Arithmetic is in WORKING, which LOAD
   and STORE convert to and from. DIVIDES is 1 for floats. */

#define BATCH 8
#define UNCHANGED(value) (value)

/* The fields are those of put_layout in src/backend/opencl/index/put.c. */
typedef struct {
  long table_offset, table_steps[3], values_offset, values_steps[3];
  long count, entries, width, total, entries_reciprocal, width_reciprocal;
} put_layout;

/* One work-item's entry among the places, and where its column starts in the two tables. */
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

/* The last entry of each run wins. `positions` gives the row of `values` for each entry, from 1,
   unless the places `were_in_order`. */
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

/* `operation` is '+', '-', '*' or '/'. Every step rounds to the element's type. */
static inline ELEMENT combine(int operation, ELEMENT old, ELEMENT value) {
  const WORKING a = LOAD(old), b = LOAD(value);
  if (DIVIDES && operation == '/') return STORE(a / b);
  return STORE(operation == '+' ? a + b : operation == '-' ? a - b : a * b);
}

/* Applies at most `most` updates of each run, after the `done` of earlier launches. Every
   `spacing`th entry has a work-item, and the first of those in a run does the work. */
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
  /* The loads of a batch overlap, which is all the parallelism that a long run allows. */
  for (; at + BATCH <= end && places[at + BATCH - 1] == place; at += BATCH) {
    ELEMENT batch[BATCH];
    UNROLLED for (int i = 0; i < BATCH; i++) batch[i] = values[first + positions[at + i] * step];
    UNROLLED for (int i = 0; i < BATCH; i++) total = combine(operation, total, batch[i]);
  }
  for (; at < end && places[at] == place; at++)
    total = combine(operation, total, values[first + positions[at] * step]);
  table[target] = total;
}
