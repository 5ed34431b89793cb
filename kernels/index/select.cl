/* Reads the rows that indices name, from a table whose axes are layers, rows and columns. The host
   defines WORD as a type with the size of an element, and INDEX as the type of the indices. */

/* The host has checked the indices. The clamp keeps reads inside the table if they have changed
   since. */
static inline long place_of(INDEX index, long first, long length) {
  long given = (long)index;
  return clamp(given < 0 ? given + length : given - first, 0L, length - 1);
}

#define TAKE_PARAMETERS                                                                         \
  long first_group, global WORD *restrict result, long result_offset, global const WORD *table, \
      long table_offset, long layer_step, long row_step, long column_step,                      \
      global const INDEX *indices, long index_offset, long first, long length, long count,      \
      long width, long total

#if GPU_SHAPE

/* Each work-item writes TURNS words of the dense result, spaced by the group's size. A turn that is
   past the end reads the last word's source, so that no branch comes between the loads. */
kernel void take_words(TAKE_PARAMETERS, long over_count, long over_width) {
  const int size = get_local_size(0);
  const idx start = (idx)GROUP_NUMBER * size * TURNS + (int)get_local_id(0);
  result += result_offset, table += table_offset, indices += index_offset;
  WORD held[TURNS];
  EACH(turn, TURNS) {
    idx layer = min(start + turn * size, (idx)total - 1);
    const idx column = take(&layer, width, over_width), i = take(&layer, count, over_count);
    const idx row = place_of(indices[i], first, length);
    held[turn] = table[layer * (idx)layer_step + row * (idx)row_step + column * (idx)column_step];
  }
  EACH(turn, TURNS)
    if (start + turn * size < (idx)total) result[start + turn * size] = held[turn];
}

#else

/* Each work-item writes `run` neighbouring elements of the dense result. */
kernel void take_runs(TAKE_PARAMETERS, long run) {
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

#endif
