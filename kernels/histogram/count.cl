/* Counts the values of a strided view into bins, by the rules of backend/histogram_job.h.

   The host defines WORD as the unsigned type of an element, and WORD_BYTES as its size. It also
   defines BINS_OF_ratio, BINS_OF_integers, or BINS_OF_ followed by the name of a float dtype. All
   but the first find bins by thresholds.

   Rows are cut into chunks, each with as many values as fit in 16 bytes. In a dense row, a chunk is
   aligned and takes one load. Each group has a run of chunks, which its work-items take in turn. */

#define PER_CHUNK (16 / WORD_BYTES)

typedef struct {
  long offset, columns, step, chunks_per_row, outer_axes;
  long lengths[15], strides[15];
} layout;

typedef struct {
  ulong lowest, span, sign_bit, key_flip, repeats;
  ulong scale; /* the bits of a REAL */
  long counts_offset;
  uint offset, whole, fraction_high, fraction_low, bins, is_bool, is_wide;
  float sure; /* A position less than this from the middle of a bin is in that bin. */
} rule;

/* An ORDINAL is a signed integer that is ordered as the values are, with NaNs beyond the
   infinities. Comparing those is exact also where a device flushes subnormals or has no float64. */
#if defined(BINS_OF_float32) || defined(BINS_OF_float16) || defined(BINS_OF_bfloat16)
#define ORDINAL int
#define MAGNITUDE INT_MAX
#define REAL float
#define AS_REAL(bits) as_float((int)(bits))
#define DISTANCE(bits, lowest) (as_float(bits) - as_float(lowest))
#elif defined(BINS_OF_float64)
#define ORDINAL long
#define MAGNITUDE LONG_MAX
#if HAS_FP64
#define REAL double
#define AS_REAL as_double
#define DISTANCE(bits, lowest) ((float)(as_double(bits) - as_double(lowest)))
#else
#define DISTANCE(bits, lowest) 0.0f
#endif
#else
#define ORDINAL long
#define DISTANCE(bits, lowest) ((float)((ulong)(bits) - (ulong)(lowest)))
#endif

typedef struct {
  rule rule;
  global const ORDINAL *thresholds; /* as bits */
  ORDINAL lowest, highest;          /* the first and the last of those */
  float scale;
  global uint *counts;
  local uint *table; /* `copies` counters for each key, side by side */
  uint copies;
} counter;

#ifdef BINS_OF_ratio
static inline uint bin_of(const counter *self, WORD word) {
  const rule *rule = &self->rule;
#if WORD_BYTES == 8
  uint value = (uint)word;
  bool inside = word - rule->lowest <= rule->span;
#else
  uint value = (word ^ (uint)rule->sign_bit) - (uint)rule->sign_bit;
  bool inside = value - (uint)rule->lowest <= (uint)rule->span;
#endif
  uint x = value - rule->offset, high = rule->fraction_high, low = rule->fraction_low;
  uint part = (uint)(((ulong)x * high + ((ulong)x * low >> 32)) >> 32);
  return inside ? x * rule->whole + part : rule->bins;
}
#else
/* Converts an element to the type of the thresholds, and returns its bits. */
static inline ORDINAL threshold_bits(const counter *self, WORD word) {
#if defined(BINS_OF_float16)
  return as_int(vload_half(0, (const half *)&word));
#elif defined(BINS_OF_bfloat16)
  return as_int((uint)word << 16);
#elif defined(BINS_OF_float32)
  return as_int(word);
#elif WORD_BYTES == 8
  return as_long(word);
#else
  if (WORD_BYTES == 1 && self->rule.is_bool) return word != 0;
  return as_long((word ^ self->rule.sign_bit) - self->rule.sign_bit);
#endif
}

static inline ORDINAL ordinal(const counter *self, ORDINAL bits) {
#ifdef MAGNITUDE
  return bits < 0 ? -(bits & MAGNITUDE) : bits;
#else
  return bits ^ as_long(self->rule.key_flip);
#endif
}

static inline bool reaches(const counter *self, ORDINAL value, uint bin) {
  return ordinal(self, self->thresholds[bin]) <= value;
}

static inline uint search(const counter *self, ORDINAL value) {
  uint bin = 0;
  for (uint left = self->rule.bins; left > 1; left -= left / 2)
    bin += reaches(self, value, bin + left / 2) ? left / 2 : 0;
  return bin;
}

/* Guesses the nearest threshold as if the bins were even, and tries the bins on both sides of it.
   If neither is right, it searches. Only the thresholds decide, so a poor guess costs only time. */
static inline uint compare_with_thresholds(const counter *self, ORDINAL bits) {
  const ORDINAL value = ordinal(self, bits);
  const uint last = self->rule.bins - 1;
  float position = DISTANCE(bits, self->lowest) * self->scale + 0.5f;
  uint nearest = position >= 0 && position < 0x1p31f ? min((uint)position, last) : 0;
  bool is_above = reaches(self, value, nearest);
  uint neighbour = is_above ? nearest + 1 : nearest - 1;
  bool is_next_to_it = neighbour > last || reaches(self, value, neighbour) != is_above;
  return is_next_to_it ? min(nearest, neighbour) : search(self, value);
}

static inline uint bin_of(const counter *self, WORD word) {
  const ORDINAL bits = threshold_bits(self, word), value = ordinal(self, bits);
  const uint bins = self->rule.bins;
  if (value < ordinal(self, self->lowest) || value > ordinal(self, self->highest)) return bins;
#ifdef REAL
  const REAL position = (AS_REAL(bits) - AS_REAL(self->lowest)) * AS_REAL(self->rule.scale);
  const REAL whole = floor(position);
  if (fabs(position - whole - 0.5f) < self->rule.sure) return min((uint)whole, bins - 1);
#endif
  return compare_with_thresholds(self, bits);
}
#endif

static inline counter counter_of(rule rule, global const ORDINAL *thresholds, global uint *counts,
                                 local uint *table, uint copies) {
  counter self = {rule, thresholds, 0, 0, 0.0f, counts, table, copies};
#ifndef BINS_OF_ratio
  self.lowest = thresholds[0];
  self.highest = thresholds[rule.bins];
  self.scale = (float)rule.bins / DISTANCE(self.highest, self.lowest);
#endif
  return self;
}

/* 64-bit atomics are optional in OpenCL, so a 64-bit count is updated in halves. The work-item that
   makes the low half wrap adds the carry. */
static inline void add_to_bin(const counter *self, uint bin, uint times) {
  if (bin >= self->rule.bins) return;
  ulong amount = times * self->rule.repeats;
  long place = self->rule.counts_offset + bin;
  if (!self->rule.is_wide) {
    atomic_add(self->counts + place, (uint)amount);
    return;
  }
  global uint *halves = self->counts + 2 * place;
  uint before = atomic_add(halves, (uint)amount);
  uint high = (uint)((amount + before) >> 32);
  if (high) atomic_add(halves + 1, high);
}

/* The table in local memory has a key for each value if elements are bytes, and otherwise for each
   bin. */
static inline uint key_count(const counter *self) {
  return WORD_BYTES == 1 ? 256 : self->rule.bins;
}

/* Counts a value `times` times. Neighbouring values go to different copies of the table, so that
   their updates do not wait for each other. A GPU picks the copy by work-item, and a CPU by
   `turn`. */
static inline void tally(const counter *self, bool is_local, WORD word, uint times, uint turn) {
  if (!is_local) {
    add_to_bin(self, bin_of(self, word), times);
    return;
  }
  uint key = WORD_BYTES == 1 ? word : bin_of(self, word);
  if (key >= key_count(self)) return;
#if GPU_SHAPE
  atomic_add(self->table + key * self->copies + (get_local_id(0) & (self->copies - 1)), times);
#else
  self->table[key * self->copies + (turn & (self->copies - 1))] += times;
#endif
}

static inline WORD word_of(uint4 chunk, int index) {
#if WORD_BYTES == 8
  return index == 0 ? upsample(chunk.y, chunk.x) : upsample(chunk.w, chunk.z);
#else
  int lane = index * WORD_BYTES / 4;
  uint bits = lane == 0 ? chunk.x : lane == 1 ? chunk.y : lane == 2 ? chunk.z : chunk.w;
  return (WORD)(bits >> index * WORD_BYTES % 4 * 8);
#endif
}

static inline bool is_one_value(uint4 chunk) {
  if (chunk.x != chunk.z || chunk.y != chunk.w) return false;
  return WORD_BYTES == 8 || (chunk.x == chunk.y && chunk.x == rotate(chunk.x, 8U * WORD_BYTES));
}

/* A work-item holds back consecutive chunks that repeat one value, and counts them in one
   update. */
typedef struct {
  WORD word;
  uint times;
} run;

static inline void count_chunk(const counter *self, bool is_local, uint4 chunk, run *held) {
  if (!is_one_value(chunk)) {
#pragma unroll
    for (int i = 0; i < PER_CHUNK; i++) tally(self, is_local, word_of(chunk, i), 1, i);
    return;
  }
  if (word_of(chunk, 0) != held->word) {
    if (held->times) tally(self, is_local, held->word, held->times, 0);
    *held = (run){word_of(chunk, 0), 0};
  }
  held->times += PER_CHUNK;
}

static inline long row_start(const layout *view, long row) {
  long start = view->offset;
  EACH_AXIS(axis, view->outer_axes, 15) {
    long outer = axis + 1 < view->outer_axes ? row / view->lengths[axis] : 0;
    start += (row - outer * view->lengths[axis]) * view->strides[axis];
    row = outer;
  }
  return start;
}

/* Counts one group's `share` of the `chunks` that start at `first`. */
static inline void count_share(const counter *self, bool is_local, global const WORD *values,
                               const layout *view, long first, int chunks, int share, int group) {
  const int stride = GPU_SHAPE ? get_local_size(0) : 1, begin = group * share;
  const long per_row = view->chunks_per_row, rows_per_stride = stride / per_row;
  int at = begin + get_local_id(0);
  long row = (first + at) / per_row, chunk = first + at - row * per_row;
  run held = {0, 0};
  for (const int end = min(begin + share, chunks); at < end;) {
    long start = row_start(view, row), skipped = view->step == 1 ? start & (PER_CHUNK - 1) : 0;
    for (; chunk < per_row && at < end; chunk += stride, at += stride) {
      long from = chunk * PER_CHUNK - skipped, to = from + PER_CHUNK;
      if (view->step == 1 && from >= 0 && to <= view->columns)
        count_chunk(self, is_local, *(global const uint4 *)(values + start + from), &held);
      else
        for (long column = max(from, 0L); column < min(to, view->columns); column++)
          tally(self, is_local, values[start + column * view->step], 1, (uint)column);
    }
    row += rows_per_stride;
    for (chunk -= rows_per_stride * per_row; chunk >= per_row; chunk -= per_row) row++;
  }
  if (held.times) tally(self, is_local, held.word, held.times, 0);
}

#define COUNT_PARAMETERS                                                                       \
  long first_group, global const WORD *values, layout view, long first, int chunks, int share, \
      rule the_rule, global const ORDINAL *thresholds, global uint *counts, local uint *table, \
      uint copies

/* Without GPU_SHAPE, a group must be one work-item, which then needs no local atomics. */
kernel void count_locally(COUNT_PARAMETERS) {
  const counter self = counter_of(the_rule, thresholds, counts, table, copies);
  const uint keys = key_count(&self), items = get_local_size(0);
  for (uint i = get_local_id(0); i < keys * copies; i += items) table[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  count_share(&self, true, values, &view, first, chunks, share, GROUP_NUMBER);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint key = get_local_id(0); key < keys; key += items) {
    uint total = 0;
    /* Each work-item starts at a different copy, which avoids bank conflicts. */
    for (uint copy = 0; copy < copies; copy++)
      total += table[key * copies + ((key + copy) & (copies - 1))];
    if (total) add_to_bin(&self, WORD_BYTES == 1 ? bin_of(&self, (WORD)key) : key, total);
  }
}

/* Counts straight into global memory, for more bins than local memory holds. With so many bins, two
   updates seldom collide. */
kernel void count_globally(COUNT_PARAMETERS) {
  const counter self = counter_of(the_rule, thresholds, counts, table, 0);
  count_share(&self, false, values, &view, first, chunks, share, GROUP_NUMBER);
}
