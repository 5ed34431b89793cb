/* Adds up the weights of each bin, in an order that depends on the keys alone. The weights are
   sorted by key and form the first level of a tree. Each further level follows in the same buffer,
   and holds the sums of the whole blocks of FAN_IN entries in the level before. */

/* Returns how many of the sorted keys are below `key`. */
static inline int count_below(global const uint *keys, int count, long key) {
  int below = 0;
  for (uint choices = (uint)count + 1; choices > 1; choices -= choices / 2)
    if (keys[below + choices / 2 - 1] < key) below += choices / 2;
  return below;
}

/* Each work-item sums one bin. At each level of the tree, it adds the entries at both ends of its
   range that do not fill a block, and leaves the whole blocks to the next level. */
kernel void sum_bins(long first_group, global const uint *keys, int count, long first_key,
                     global const double *tree, global double *sums, long sums_offset, long bins) {
  const long bin = ITEM_NUMBER;
  if (bin >= bins) return;
  int first = count_below(keys, count, first_key + bin);
  int end = count_below(keys, count, first_key + bin + 1);
  double sum = 0;
  for (; first < end; tree += count, count /= FAN_IN, first /= FAN_IN, end /= FAN_IN) {
    for (; first < end && first % FAN_IN != 0; first++) sum += tree[first];
    for (; first < end && end % FAN_IN != 0; end--) sum += tree[end - 1];
  }
  sums[sums_offset + bin] = sum;
}
