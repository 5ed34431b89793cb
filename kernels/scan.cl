/* Running sums and products, in place, of blocks of `length` rows of `width` elements of type
   ELEMENT. FOLD is an operation of math.cl. On a GPU, long blocks are cut into `parts`. Each is
   scanned alone and leaves its total in `totals`, which is scanned in turn and carried into the
   parts. */

#define APPLY(fold, type, a, b) fold(type, a, b)
#define COMBINE(a, b) APPLY(FOLD, ELEMENT, a, b)

#define SCAN_PARAMETERS                                                                            \
  long first_group, global ELEMENT *data, long offset, global ELEMENT *totals, long totals_offset, \
      long blocks, long length, long width, long parts, long part_length

#if GPU_SHAPE

/* Each item walks down one column of one part. */
kernel void scan_columns(SCAN_PARAMETERS) {
  const long item = ITEM_NUMBER, line = item / width, column = item - line * width;
  if (line >= blocks * parts) return;
  const long first = line % parts * part_length, rows = min(part_length, length - first);
  data += offset + (line / parts * length + first) * width + column;
  ELEMENT total = *data;
  for (long row = 1; row < rows; row++)
    data[row * width] = total = COMBINE(total, data[row * width]);
  if (parts > 1) totals[totals_offset + item] = total;
}

/* For a width of 1. Each group takes one part, as many elements at a time as it has items. */
kernel void scan_groups(SCAN_PARAMETERS, local ELEMENT *shared) {
  const int item = get_local_id(0), size = get_local_size(0);
  const long line = GROUP_NUMBER, first = line % parts * part_length;
  const long count = min(part_length, length - first);
  data += offset + line / parts * length + first;
  ELEMENT carry = 0;
  for (long done = 0; done < count; done += size) {
    const int present = min(count - done, (long)size);
    ELEMENT value = item < present ? data[done + item] : 0;
    if (item == 0 && done > 0) value = COMBINE(carry, value);
    for (int reach = 1; reach < size; reach *= 2) {
      shared[item] = value;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (item >= reach) value = COMBINE(shared[item - reach], value);
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (item < present) data[done + item] = value;
    if (item == present - 1) shared[size] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    carry = shared[size];
  }
  if (parts > 1 && item == 0) totals[totals_offset + line] = carry;
}

/* Each item brings one element up to date with the parts before its own. */
kernel void scan_carry(SCAN_PARAMETERS) {
  const long item = ITEM_NUMBER, row = item / width, block = row / length;
  const long part = (row - block * length) / part_length;
  if (block >= blocks || part == 0) return;
  const ELEMENT before =
      totals[totals_offset + (block * parts + part - 1) * width + item - row * width];
  data[offset + item] = COMBINE(before, data[offset + item]);
}

#else

/* Each item takes `per_item` strips of `strip` columns, row by row, as the CPU back end does. Rows
   before `from` hold their totals already, and those from `end` on are left to a later launch. */
kernel void scan_strips(long first_group, global ELEMENT *data, long offset, long blocks,
                        long length, long width, long strip, long per_item, long from, long end) {
  const long strips = (width + strip - 1) / strip, first = ITEM_NUMBER * per_item;
  for (long item = first; item < min(first + per_item, blocks * strips); item++) {
    const long left = item % strips * strip, columns = min(strip, width - left);
    global ELEMENT *row = data + offset + (item / strips * length + from - 1) * width + left;
    if (width == 1) {
      ELEMENT total = *row;
      for (long i = 1; i <= end - from; i++) row[i] = total = COMBINE(total, row[i]);
      continue;
    }
    for (long done = from; done < end; done++, row += width)
      for (long i = 0; i < columns; i++) row[width + i] = COMBINE(row[i], row[width + i]);
  }
}

#endif
