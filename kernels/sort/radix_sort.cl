/* One pass of a stable radix sort of long lines, by a digit of 8 bits. Each group has one part of a
   line. count_digits fills a table of lines, digits and parts, the host scans each of its lines,
   and scatter_digits moves the elements to the places that the table then gives. */

#define DIGITS 256
#define TILE (ITEMS * RUN)

/* This must match radix_pass in backend/opencl/sort/radix_sort.c. */
typedef struct {
  key_rule rule;
  int length, parts, part_length, kept, shift, bits, is_last, unused;
} radix_pass;

typedef struct {
  long line;
  int number, first, count;
} line_part;

static inline line_part part_of(long group, radix_pass pass) {
  long line = group / pass.parts;
  int number = group - line * pass.parts, first = number * pass.part_length;
  return (line_part){line, number, first, min(pass.part_length, pass.length - first)};
}

static inline uint digit_of(WORD word, radix_pass pass) {
  return (uint)(key_of(word, pass.rule) >> pass.shift) & (DIGITS - 1);
}

/* Without GPU_SHAPE, a group must be one work-item, which then needs no atomics. */
kernel void count_digits(long first_group, radix_pass pass, global const WORD *source,
                         long source_offset, global uint *table) {
  local uint counts[DIGITS];
  const int item = get_local_id(0);
  const line_part part = part_of(GROUP_NUMBER, pass);
  source += source_offset + part.line * pass.length + part.first;
  for (int digit = item; digit < DIGITS; digit += ITEMS) counts[digit] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
#if GPU_SHAPE
  int at = item;
  for (; at + TILE - ITEMS < part.count; at += TILE) {
    WORD words[RUN];
    UNROLLED for (int i = 0; i < RUN; i++) words[i] = source[at + i * ITEMS];
    UNROLLED for (int i = 0; i < RUN; i++) atomic_inc(counts + digit_of(words[i], pass));
  }
  for (; at < part.count; at += ITEMS) atomic_inc(counts + digit_of(source[at], pass));
#else
  for (int at = 0; at < part.count; at++) counts[digit_of(source[at], pass)]++;
#endif
  barrier(CLK_LOCAL_MEM_FENCE);
  table += part.line * DIGITS * pass.parts + part.number;
  for (int digit = item; digit < DIGITS; digit += ITEMS) table[digit * pass.parts] = counts[digit];
}

/* Between passes, a position is a uint that counts from 0. The last pass stores a long that counts
   from 1. */
static inline void store_position(global uint *positions, long place, uint position,
                                  radix_pass pass) {
  if (pass.is_last)
    ((global long *)positions)[place] = position + 1;
  else
    positions[place] = position;
}

#if GPU_SHAPE
/* An entry holds an element's slot in the part in its low 16 bits, and its digit in the next 8. */
#define SLOT(entry) ((entry)&0xffff)
#define DIGIT(entry) ((entry) >> 16)

/* Sorts the entries by the 4 bits at `shift`. Each work-item counts those of its run in 16 counters
   of 16 bits. A prefix sum over the counters, by value and then by work-item, gives every rank. */
static inline void sort_by_nibble(local uint *entries, local uint8 *counters, local uint *room,
                                  int shift) {
  const int item = get_local_id(0);
  local uint *column = (local uint *)counters + item;
  uint mine[RUN];
  UNROLLED for (int i = 0; i < 8; i++) column[i * ITEMS] = 0;
  UNROLLED for (int i = 0; i < RUN; i++) {
    uint entry = entries[item * RUN + i], nibble = entry >> shift, lane = (nibble & 8) * 2;
    uint before = column[(nibble & 7) * ITEMS];
    column[(nibble & 7) * ITEMS] = before + (1 << lane);
    mine[i] = entry | before >> lane << 24;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  const uint8 counts = counters[item];
  uint8 sums = counts;
  sums.s1 += sums.s0, sums.s2 += sums.s1, sums.s3 += sums.s2, sums.s4 += sums.s3;
  sums.s5 += sums.s4, sums.s6 += sums.s5, sums.s7 += sums.s6;
  uint total, before = prefix_sum(sums.s7, room, &total);
  counters[item] = sums - counts + (before + (total << 16));
  barrier(CLK_LOCAL_MEM_FENCE);
  UNROLLED for (int i = 0; i < RUN; i++) {
    uint nibble = mine[i] >> shift;
    uint rank = (column[(nibble & 7) * ITEMS] >> (nibble & 8) * 2 & 0xffff) + (mine[i] >> 24);
    entries[rank] = mine[i] & 0xffffff;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
}

/* Reads a work-item's share of the sorted entries, of which the first has `rank` in the part.
   Lowers the `next` place of each digit by the rank of its first entry, so that adding an entry's
   rank gives its place in the line. Returns a bit for each entry that is the last of its digit. */
static inline uint read_sorted(local const uint *entries, local uint *next, uint rank, uint *mine) {
  const int item = get_local_id(0);
  uint ends = 0;
  entries += item;
  UNROLLED for (int i = 0; i < RUN; i++) {
    mine[i] = entries[i * ITEMS];
    uint digit = DIGIT(mine[i]);
    bool is_first = i == 0 && item == 0, is_last = i == RUN - 1 && item == ITEMS - 1;
    if (is_first || DIGIT(entries[i * ITEMS - 1]) != digit) next[digit] -= rank + i * ITEMS;
    if (is_last || DIGIT(entries[i * ITEMS + 1]) != digit) ends |= 1 << i;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return ends;
}

/* Loads a work-item's share of a tile, all before any is used, so that the loads overlap. Its
   element i is inside the part if i * ITEMS < left. */
#define LOAD_SHARE(type, share, from, left) \
  type share[RUN];                          \
  UNROLLED for (int i = 0; i < RUN; i++) share[i] = i * ITEMS < (left) ? (from)[i * ITEMS] : 0
#endif

/* Moves each element to its place for this digit. An offset of -1 marks a tensor that is absent, as
   `given` is in the first pass. The offsets of positions count uints. A GPU sorts each tile first,
   so that its stores are coalesced. */
kernel void scatter_digits(long first_group, radix_pass pass, global const WORD *restrict source,
                           long source_offset, global const uint *restrict given, long given_offset,
                           global WORD *values, long values_offset, global uint *positions,
                           long positions_offset, global const uint *table) {
  local uint next[DIGITS];
  const int item = get_local_id(0);
  const line_part part = part_of(GROUP_NUMBER, pass);
  const long start = part.line * pass.length + part.first, result_start = part.line * pass.kept;
  const bool has_positions = positions_offset >= 0;
  source += source_offset + start;
  given += given_offset >= 0 ? given_offset + start : 0;
  values += values_offset >= 0 ? values_offset + result_start : 0;
  positions += has_positions ? positions_offset : 0;
  table += part.line * DIGITS * pass.parts;
  for (int digit = item; digit < DIGITS; digit += ITEMS) {
    int cell = digit * pass.parts + part.number;
    next[digit] = cell > 0 ? table[cell - 1] : 0;
  }
#if GPU_SHAPE
  local union {
    uint entries[TILE];
    WORD words[TILE];
  } tile;
  local uint8 counters[ITEMS];
  local uint room[PREFIX_ROOM];
  local uint *my_entries = tile.entries + item;
  local WORD *my_words = tile.words + item;
  for (int first = 0; first < part.count; first += TILE) {
    const int rank = first + item, left = part.count - rank;
    LOAD_SHARE(WORD, words, source + rank, left);
    UNROLLED for (int i = 0; i < RUN; i++) {
      uint digit = i * ITEMS < left ? digit_of(words[i], pass) : DIGITS - 1;
      my_entries[i * ITEMS] = (digit << 16) + rank + i * ITEMS;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int bit = 0; bit < pass.bits; bit += 4)
      sort_by_nibble(tile.entries, counters, room, 16 + bit);
    uint mine[RUN];
    const uint ends = read_sorted(tile.entries, next, rank, mine);

    /* Reading the elements again from the cache costs less than holding them in registers. */
    LOAD_SHARE(WORD, again, source + rank, left);
    UNROLLED for (int i = 0; i < RUN; i++) my_words[i * ITEMS] = again[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int i = 0; i < RUN; i++) {
      uint place = next[DIGIT(mine[i])] + rank + i * ITEMS;
      WORD word = canonical(tile.words[SLOT(mine[i]) - first], pass.rule, has_positions);
      if ((values_offset >= 0) & (i * ITEMS < left) & (place < (uint)pass.kept))
        values[place] = word;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (given_offset >= 0) {
      LOAD_SHARE(uint, earlier, given + rank, left);
      UNROLLED for (int i = 0; i < RUN; i++) my_entries[i * ITEMS] = earlier[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_positions) {
      UNROLLED for (int i = 0; i < RUN; i++) {
        uint place = next[DIGIT(mine[i])] + rank + i * ITEMS, slot = SLOT(mine[i]);
        uint position = given_offset >= 0 ? tile.entries[slot - first] : part.first + slot;
        if ((i * ITEMS < left) & (place < (uint)pass.kept))
          store_position(positions, result_start + place, position, pass);
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED for (int i = 0; i < RUN; i++) {
      if (ends >> i & 1) next[DIGIT(mine[i])] += rank + i * ITEMS + 1;
    }
  }
#else
  for (int at = 0; at < part.count; at++) {
    uint place = next[digit_of(source[at], pass)]++;
    if (place >= (uint)pass.kept) continue;
    if (values_offset >= 0) values[place] = canonical(source[at], pass.rule, has_positions);
    uint position = given_offset >= 0 ? given[at] : part.first + at;
    if (has_positions) store_position(positions, result_start + place, position, pass);
  }
#endif
}
