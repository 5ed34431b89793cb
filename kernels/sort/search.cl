/* Binary searches, one for each work-item. */

/* The search probes the same places as the CPU's, so even a line that is not sorted gives the same
   answers. The result is long if `is_wide`, and otherwise uint. */
kernel void search_sorted(long first_group, key_rule rule, global const WORD *restrict sorted,
                          long sorted_offset, long stride, long length,
                          global const WORD *restrict values, long values_offset, long count,
                          int after_equals, global uint *result, long result_offset, int is_wide) {
  const long at = ITEM_NUMBER;
  if (at >= count) return;
  const WORD key = key_of(values[values_offset + at], rule);
  long place = 0;
  for (long choices = length + 1; choices > 1; choices -= choices >> 1) {
    WORD probe = key_of(sorted[sorted_offset + (place + (choices >> 1) - 1) * stride], rule);
    if (after_equals ? probe <= key : probe < key) place += choices >> 1;
  }
  if (is_wide)
    ((global long *)result)[result_offset + at] = place + 1;
  else
    result[result_offset + at] = place + 1;
}
