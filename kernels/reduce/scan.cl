/* Computes running totals down blocks of `length` rows of `width` elements, and converts
   from SOURCE to ELEMENT. FOLD is an operation of math.cl, and IDENTITY
   is what it starts from. The target may be the source.

   On a GPU, long blocks are cut into `parts`. A first launch only finds each part's total, the
   totals are scanned in turn, and a last launch scans each part from the total of those before it.
   That reads the elements twice and writes them once. */

#define APPLY(fold, type, a, b) fold(type, a, b)
#define COMBINE(a, b) APPLY(FOLD, ELEMENT, a, b)
#if FROM_BOOL
#define CONVERT(value) ((ELEMENT)((value) != 0))
#else
#define CONVERT(value) ((ELEMENT)(value))
#endif

/* Adding -0 changes no float, not even -0 itself. */
#define ZERO ((ELEMENT)(-0.0f))
#define ONE ((ELEMENT)1)
#define COMPLEX_ONE ((ELEMENT)(1, 0))
#define REAL_TOP ((ELEMENT)INFINITY)
#define REAL_BOTTOM ((ELEMENT)(-INFINITY))
#define LIMIT(which, type) which(type)
#define WHOLE_TOP LIMIT(HIGHEST, ELEMENT)
#define WHOLE_BOTTOM LIMIT(LOWEST, ELEMENT)

#if GPU_SHAPE

/* The last launch takes the parts in reverse order, since the cache still holds the last ones. */
#define SCAN_PARAMETERS                                                                        \
  long first_group, global const SOURCE *source, long source_offset, global ELEMENT *target,   \
      long target_offset, global ELEMENT *totals, long totals_offset, long lines, long length, \
      long width, long over_width, long parts, long over_parts, long part_length, int only_totals

/* Each work-item scans one column of one part, TURNS rows at a time. `lines` is the number of parts
   in all blocks. */
kernel void scan_columns(SCAN_PARAMETERS) {
  if (ITEM_NUMBER >= lines * width) return;
  idx line = ITEM_NUMBER;
  const idx pitch = width, column = take(&line, pitch, over_width);
  if (!only_totals) line = lines - 1 - line;
  idx block = line;
  const idx first = take(&block, parts, over_parts) * (idx)part_length;
  const idx rows = min((idx)part_length, (idx)length - first);
  const idx start = (block * (idx)length + first) * pitch + column;
  source += source_offset + start, target += target_offset + start;
  totals += totals_offset + line * pitch + column;
  ELEMENT total = first > 0 && !only_totals ? totals[-pitch] : IDENTITY;
  for (idx row = 0; row < rows; row += TURNS) {
    SOURCE held[TURNS];
    EACH(turn, TURNS)
      if (row + turn < rows) held[turn] = source[(row + turn) * pitch];
    EACH(turn, TURNS)
      if (row + turn < rows) {
        total = COMBINE(total, CONVERT(held[turn]));
        if (!only_totals) target[(row + turn) * pitch] = total;
      }
  }
  if (only_totals) *totals = total;
}

/* When the width is 1, each part is shared by LANES work-items. LANES is a power of two. */
#define FIND_PART                                                                        \
  const int item = get_local_id(0), size = get_local_size(0), lane = item & (LANES - 1); \
  idx line = (idx)GROUP_NUMBER * (size / LANES) + item / LANES;                          \
  const bool is_idle = line >= (idx)lines;                                               \
  line = is_idle ? 0 : only_totals ? line : (idx)lines - 1 - line;                       \
  idx block = line;                                                                      \
  const idx first = take(&block, parts, over_parts) * (idx)part_length;                  \
  const idx count = is_idle ? 0 : min((idx)part_length, (idx)length - first);            \
  const idx start = block * (idx)length + first + lane;                                  \
  source += source_offset + start;

/* Finds each part's total, folding in any order. A float product could overflow in another order,
   so the host finds its totals with scan_rows. */
kernel void total_rows(SCAN_PARAMETERS, local ELEMENT *shared) {
  FIND_PART
  ELEMENT total = IDENTITY;
  idx done = 0;
  for (; done + LANES * TURNS <= count; done += LANES * TURNS)
    EACH(turn, TURNS) total = COMBINE(total, CONVERT(source[done + turn * LANES]));
  for (; done + lane < count; done += LANES) total = COMBINE(total, CONVERT(source[done]));
  for (int reach = LANES / 2; reach > 0; reach /= 2) {
    if (lane >= reach && lane < 2 * reach) shared[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < reach) total = COMBINE(total, shared[item + reach]);
  }
  if (lane == 0 && !is_idle) totals[totals_offset + line] = total;
}

/* Names the place in local memory of the element that this lane moves in a turn. A gap after every
   TURNS elements avoids bank conflicts. */
#define STAGED(turn)           \
  staged[lane + (turn)*LANES + \
         (LANES < TURNS ? (turn)*LANES / TURNS : lane / TURNS + (turn) * (LANES / TURNS))]

/* Scans a part one tile at a time, where a tile has TURNS elements for each lane. Tiles pass
   through local memory, so that each work-item scans consecutive elements while global accesses
   stay coalesced. `shared` has TURNS + 3 elements for each work-item. */
kernel void scan_rows(SCAN_PARAMETERS, local ELEMENT *shared) {
  FIND_PART
  const int first_item = item - lane;
  target += target_offset + start;
  local ELEMENT *staged = shared + 2 * size + first_item * (TURNS + 1);
  ELEMENT carry = first > 0 && !only_totals ? totals[totals_offset + line - 1] : IDENTITY;
  for (idx done = 0; done < (idx)part_length; done += LANES * TURNS) {
    const idx left = count - done - lane;
    SOURCE given[TURNS];
    EACH(turn, TURNS)
      if (turn * LANES < left) given[turn] = source[done + turn * LANES];
    EACH(turn, TURNS) STAGED(turn) = turn * LANES < left ? CONVERT(given[turn]) : IDENTITY;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    ELEMENT held[TURNS], total = IDENTITY;
    EACH(turn, TURNS) held[turn] = total = COMBINE(total, staged[lane * (TURNS + 1) + turn]);
    /* The scan of the work-items' totals alternates between two arrays, so each step needs only one
       barrier. */
    int side = 0;
    shared[item] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int reach = 1; reach < LANES; reach *= 2) {
      if (lane >= reach) total = COMBINE(shared[side + item - reach], total);
      side ^= size;
      shared[side + item] = total;
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    const ELEMENT before = lane > 0 ? COMBINE(carry, shared[side + item - 1]) : carry;
    carry = COMBINE(carry, shared[side + first_item + LANES - 1]);
    if (!only_totals) {
      EACH(turn, TURNS) staged[lane * (TURNS + 1) + turn] = COMBINE(before, held[turn]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!only_totals) {
      EACH(turn, TURNS)
        if (turn * LANES < left) target[done + turn * LANES] = STAGED(turn);
    }
  }
  if (only_totals && lane == 0 && !is_idle) totals[totals_offset + line] = carry;
}

#else

/* Each work-item scans `per_item` strips of `strip` columns, row by row, as the CPU back end does.
   Rows before `from` already hold their totals, and those from `end` on are left to a later
   launch. */
kernel void scan_strips(long first_group, global const SOURCE *source, long source_offset,
                        global ELEMENT *target, long target_offset, long blocks, long length,
                        long width, long strip, long per_item, long from, long end) {
  const long strips = (width + strip - 1) / strip, first = ITEM_NUMBER * per_item;
  for (long item = first; item < min(first + per_item, blocks * strips); item++) {
    const long left = item % strips * strip, columns = min(strip, width - left);
    const long start = (item / strips * length + from) * width + left;
    global const SOURCE *given = source + source_offset + start;
    global ELEMENT *row = target + target_offset + start;
    if (width == 1) {
      ELEMENT total = from > 0 ? row[-1] : IDENTITY;
      for (long i = 0; i < end - from; i++) row[i] = total = COMBINE(total, CONVERT(given[i]));
      continue;
    }
    for (long done = from; done < end; done++, row += width, given += width) {
      if (done == 0)
        for (long i = 0; i < columns; i++) row[i] = CONVERT(given[i]);
      else
        for (long i = 0; i < columns; i++) row[i] = COMBINE(row[i - width], CONVERT(given[i]));
    }
  }
}

#endif
