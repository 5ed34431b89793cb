/* Finds the runs of equal keys in a sorted line. Every tensor here has an offset of 0. */

/* Stores 1 for the first element of each run, and 0 for the others. */
kernel void mark_runs(long first_group, key_rule rule, global const WORD *sorted, long count,
                      global uint *marks) {
  const long at = ITEM_NUMBER;
  if (at < count) marks[at] = at == 0 || key_of(sorted[at], rule) != key_of(sorted[at - 1], rule);
}

/* Stores the value and the start of each run, and the run of each element. `numbers` is the running
   sum of the marks. `starts` gets one more entry than there are runs. */
kernel void list_runs(long first_group, key_rule rule, global const WORD *sorted,
                      global const long *positions, global const uint *numbers, long count,
                      global WORD *values, global long *starts, global long *inverse) {
  const long at = ITEM_NUMBER;
  if (at >= count) return;
  const uint number = numbers[at];
  inverse[positions[at] - 1] = number;
  if (at == count - 1) starts[number] = count;
  if (at > 0 && numbers[at - 1] == number) return;
  bool is_negative_zero = rule.infinity && sorted[at] == SIGN_BIT;
  values[number - 1] = is_negative_zero ? 0 : canonical(sorted[at], rule, false);
  starts[number - 1] = at;
}

kernel void measure_runs(long first_group, global const long *starts, long runs,
                         global long *lengths) {
  const long at = ITEM_NUMBER;
  if (at < runs) lengths[at] = starts[at + 1] - starts[at];
}
