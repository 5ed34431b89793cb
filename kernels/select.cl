/* Reads the rows that indices name, from a table of layers, rows and columns. Built for an element
   size (WORD) and an index type (INDEX). */

/* The host has checked the indices. The clamp is for ones that changed since. */
long place_of(INDEX index, long first, long length) {
  long given = (long)index;
  return clamp(given < 0 ? given + length : given - first, 0L, length - 1);
}

/* Each work-item writes `run` neighbouring elements of the dense result. */
kernel void take(long first_group, global WORD *restrict result, long result_offset,
                 global const WORD *table, long table_offset, long layer_step, long row_step,
                 long column_step, global const INDEX *indices, long index_offset, long first,
                 long length, long count, long width, long total, long run) {
  long at = ITEM_NUMBER * run, end = min(at + run, total);
  result += result_offset, table += table_offset, indices += index_offset;
  if (total == count) {
    for (; at < end; at++) result[at] = table[place_of(indices[at], first, length) * row_step];
    return;
  }
  long row = at / width, column = at - row * width, layer = row / count, i = row - layer * count;
  while (at < end) {
    long start = layer * layer_step + place_of(indices[i], first, length) * row_step;
    for (long stop = min(width, column + end - at); column < stop; column++)
      result[at++] = table[start + column * column_step];
    column = 0;
    if (++i == count) i = 0, layer++;
  }
}
