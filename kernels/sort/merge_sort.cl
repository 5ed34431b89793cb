/* A stable merge sort of one tile in local memory. Each of the ITEMS work-items sorts RUN keys in
   its registers, and then makes RUN keys of every merge.

   A tile holds several short lines, each padded to a power of two, or one part of a long line. Only
   the first `kept` of each are stored, so no merge makes many more than that. */

#define TILE (ITEMS * RUN)

/* A gap after every 32 entries keeps the runs of neighbouring work-items from bank conflicts. */
#define PADDED(index) ((index) + ((index) >> 5))

/* A slot is the place in the tile that a key came from. */
typedef struct {
  WORD keys[RUN];
  ushort slots[RUN];
} run;

static inline void store_run(const run *self, local WORD *keys, local ushort *slots, int first) {
  UNROLLED for (int i = 0; i < RUN; i++) {
    keys[PADDED(first) + i] = self->keys[i];
    slots[PADDED(first) + i] = self->slots[i];
  }
}

/* Sorts a run by odd-even transposition, which is stable because it swaps only neighbours. */
static inline void sort_run(run *self) {
  UNROLLED for (int step = 0; step < RUN; step++) {
    UNROLLED for (int i = step & 1; i + 1 < RUN; i += 2) {
      WORD left = self->keys[i], right = self->keys[i + 1];
      ushort left_slot = self->slots[i], right_slot = self->slots[i + 1];
      self->keys[i] = min(left, right);
      self->keys[i + 1] = max(left, right);
      self->slots[i] = right < left ? right_slot : left_slot;
      self->slots[i + 1] = right < left ? left_slot : right_slot;
    }
  }
}

/* Merges the `count` keys at `a` with the `count` at `b`, but makes only the RUN keys that follow
   the first `skipped`. */
static inline void merge_run(run *self, local const WORD *keys, local const ushort *slots, int a,
                             int b, int count, int skipped) {
  const int a_end = a + count, b_end = b + count;
  int low = max(skipped - count, 0), high = min(skipped, count);
  while (low < high) {
    int middle = (low + high) >> 1;
    bool is_taken = keys[PADDED(a + middle)] <= keys[PADDED(b + skipped - 1 - middle)];
    low = is_taken ? middle + 1 : low;
    high = is_taken ? high : middle;
  }
  a += low, b += skipped - low;
  WORD a_key = keys[PADDED(a)], b_key = keys[PADDED(b)];
  UNROLLED for (int i = 0; i < RUN; i++) {
    bool takes_a = (b >= b_end) | ((a < a_end) & (a_key <= b_key));
    int from = takes_a ? a : b;
    self->keys[i] = takes_a ? a_key : b_key;
    self->slots[i] = slots[PADDED(from)];
    WORD next = keys[PADDED(from + 1)];
    a += takes_a, b += !takes_a;
    a_key = takes_a ? next : a_key;
    b_key = takes_a ? b_key : next;
  }
}

/* Each line, or part of a line, takes 2^line_bits slots, and `kept` is at most 2^kept_bits. An
   offset of -1 marks a tensor that is absent. Without `given` positions, an element's position is
   its index in the line, counted from 1. */
kernel void sort_tiles(long first_group, key_rule rule, global const WORD *source,
                       long source_offset, global const long *given, long given_offset,
                       global WORD *values, long values_offset, global long *positions,
                       long positions_offset, long lines, int length, int parts, int result_length,
                       int line_bits, int kept, int kept_bits) {
  local WORD keys[PADDED(TILE) + 1];
  local ushort slots[PADDED(TILE) + 1];
  const int item = get_local_id(0), span = 1 << line_bits, first = item * RUN;
  const long first_line = parts > 1 ? GROUP_NUMBER / parts : GROUP_NUMBER * (TILE >> line_bits);
  const int part = parts > 1 ? GROUP_NUMBER - first_line * parts : 0;
  const int rows = min((long)(TILE >> line_bits), lines - first_line);
  const int columns = min(span, length - part * span);
  const long start = first_line * length + part * span;
  source += source_offset + start;

  /* A slot that is only padding loads the first element, so that no branch comes between the
     loads. */
  WORD words[RUN];
  bool is_inside[RUN];
  UNROLLED for (int i = 0; i < RUN; i++) {
    int slot = i * ITEMS + item, row = slot >> line_bits, column = slot & (span - 1);
    is_inside[i] = (row < rows) & (column < columns);
    words[i] = source[is_inside[i] ? row * columns + column : 0];
  }
  UNROLLED for (int i = 0; i < RUN; i++) keys[PADDED(i * ITEMS + item)] =
      key_of(words[i], rule) | (is_inside[i] ? 0 : HIGHEST_KEY);
  barrier(CLK_LOCAL_MEM_FENCE);
  run mine;
  UNROLLED for (int i = 0; i < RUN; i++) {
    mine.keys[i] = keys[PADDED(first) + i];
    mine.slots[i] = first + i;
  }
  sort_run(&mine);
  store_run(&mine, keys, slots, first);
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int bits = 31 - clz(RUN); bits < line_bits; bits++) {
    int made_bits = min(bits + 1, kept_bits), skipped = first & ((1 << made_bits) - 1);
    int pair = first >> made_bits << (bits + 1);
    bool has_work = pair < rows << line_bits;
    if (has_work)
      merge_run(&mine, keys, slots, pair, pair + (1 << bits), 1 << min(bits, kept_bits), skipped);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (has_work) store_run(&mine, keys, slots, pair + skipped);
    barrier(CLK_LOCAL_MEM_FENCE);
  }

  const long result_start = first_line * result_length + part * kept;
  for (int i = item; i < rows << kept_bits; i += ITEMS) {
    int row = i >> kept_bits, rank = i & ((1 << kept_bits) - 1);
    if (rank >= min(kept, columns)) continue;
    int column = slots[PADDED((row << line_bits) + rank)] & (span - 1);
    int from = row * columns + column;
    long to = result_start + row * kept + rank;
    if (values_offset >= 0)
      values[values_offset + to] = canonical(source[from], rule, positions_offset >= 0);
    if (positions_offset >= 0)
      positions[positions_offset + to] =
          given_offset >= 0 ? given[given_offset + start + from] : part * span + column + 1;
  }
}
