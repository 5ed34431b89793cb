/* Finds the true elements of a dense mask. Each group has a tile, and each of its ITEMS work-items
   has 16 neighbouring flags. Counting them first tells each tile where its results go. */

#define RUN 16
#define TILE (ITEMS * RUN)

/* Returns a bit for each of the four bytes that is not zero. */
static inline uint bits_of_bytes(uint bytes) {
  uint tops = (((bytes & 0x7f7f7f7f) + 0x7f7f7f7f) | bytes) & 0x80808080;
  return tops * 0x00204081 >> 28;
}

/* Returns a bit for each true flag of the run that starts at `first`. */
static inline uint read_run(global const uchar *mask, long offset, long length, long first) {
  if ((offset & (RUN - 1)) == 0 && first + RUN <= length) {
    uint4 words = *(global const uint4 *)(mask + offset + first);
    return bits_of_bytes(words.x) | bits_of_bytes(words.y) << 4 | bits_of_bytes(words.z) << 8 |
           bits_of_bytes(words.w) << 12;
  }
  uint bits = 0;
  for (int i = 0; i < RUN && first + i < length; i++) bits |= (mask[offset + first + i] != 0) << i;
  return bits;
}

kernel void count_true(long first_group, global const uchar *mask, long offset, long length,
                       global long *counts) {
  local uint room[PREFIX_ROOM];
  uint total;
  prefix_sum(popcount(read_run(mask, offset, length, ITEM_NUMBER * RUN)), room, &total);
  if (get_local_id(0) == 0) counts[GROUP_NUMBER] = total;
}

#define COPY_SELECTED(type)                  \
  for (uint i = item; i < total; i += ITEMS) \
  ((global type *)result)[before + i] =      \
      ((global const type *)source)[source_offset + (first + slots[i]) * step]

/* Copies the elements of `source` where the mask is true. If `itemsize` is 0, it stores their
   positions instead, counted from 1. `ends` is the running sum of the tiles' counts. */
kernel void compact(long first_group, global const uchar *mask, long offset, long length,
                    global const long *ends, global const uchar *restrict source,
                    long source_offset, long step, int itemsize, global uchar *restrict result) {
  local uint room[PREFIX_ROOM];
  local ushort slots[TILE];
  const uint item = get_local_id(0);
  uint total, bits = read_run(mask, offset, length, ITEM_NUMBER * RUN);
  uint rank = prefix_sum(popcount(bits), room, &total);
  for (; bits; bits &= bits - 1) slots[rank++] = item * RUN + 31 - clz(bits & -bits);
  barrier(CLK_LOCAL_MEM_FENCE);
  const long first = GROUP_NUMBER * TILE, before = ends[GROUP_NUMBER] - total;
  if (itemsize == 0)
    for (uint i = item; i < total; i += ITEMS)
      ((global long *)result)[before + i] = first + slots[i] + 1;
  if (itemsize == 1) COPY_SELECTED(uchar);
  if (itemsize == 2) COPY_SELECTED(ushort);
  if (itemsize == 4) COPY_SELECTED(uint);
  if (itemsize == 8) COPY_SELECTED(ulong);
}
