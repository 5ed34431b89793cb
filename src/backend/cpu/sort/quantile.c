/* Finds quantiles by radix selection. It counts the keys by their leading digit, keeps only the
   bucket that has the wanted rank, and repeats that until few enough are left to sort. */
#include <math.h>
#include <string.h>

#include "backend/cpu/sort/order.h"
#include "core/parallel.h"

enum { DIGIT_BITS = 11, BLOCK = 4096, FEW_KEYS = 64 };

typedef struct {
  const st_lines *lines;
  const st_quantile_job *job;
  st_sorter sorter;
  const double *shares;
  int64_t share_count;
  double *result;
  char *room;
  int64_t room_bytes; /* for each worker; half for a line's keys, and half for those kept */
} selection;

/* A field holds the keys that are still in question. */
typedef struct {
  const char *keys;
  int64_t count, rank;
  st_key_range range;
  uint64_t above; /* the lowest key that was dropped for being too high */
} field;

static bool should_stop(const st_worker *worker, int64_t at) {
  return at > 0 && at % ST_CACHED_KEYS == 0 && st_worker_stopped(worker);
}

/* Keeps the keys from `low` to `low + span`, with no branch. */
ST_INLINE int64_t keep_between(int size, char *kept, const char *keys, int64_t count, uint64_t low,
                               uint64_t span, uint64_t *above) {
  int64_t found = 0;
  /* Keys up to the end of the span wrap around, to distances beyond those of all higher ones. */
  uint64_t past = low + span + 1, nearest = *above - past;
  for (int64_t i = 0; i < count; i++) {
    uint64_t key = st_key_at(keys, i, size);
    st_set_key(kept, found, size, key);
    found += key - low <= span;
    nearest = key - past < nearest ? key - past : nearest;
  }
  *above = nearest + past;
  return found;
}

/* Narrows the field to one bucket, in `kept`, where it may be already. Returns false if the host
 * interrupts. */
static bool narrow(const selection *self, const st_worker *worker, field *left, char *kept) {
  int64_t size = self->sorter.size, counts[1 << DIGIT_BITS], found = 0, bucket = 0;
  st_digit digit =
      st_leading_digit(left->range, (int)st_min(st_bit_length((uint64_t)left->count), DIGIT_BITS));
  memset(counts, 0, sizeof *counts << digit.bits);
  for (int64_t at = 0; at < left->count; at += BLOCK) {
    if (should_stop(worker, at)) return false;
    for (int64_t i = at, end = st_min(at + BLOCK, left->count); i < end; i++)
      counts[st_digit_of(digit, st_key_at(left->keys, i, size))]++;
  }
  for (; left->rank >= counts[bucket]; bucket++) left->rank -= counts[bucket];
  uint64_t low = digit.low + ((uint64_t)bucket << digit.shift);
  uint64_t span = (UINT64_C(1) << digit.shift) - 1;
  if (span > left->range.high - low) span = left->range.high - low;
  left->range = (st_key_range){UINT64_MAX, 0};
  for (int64_t at = 0; at < left->count; at += BLOCK) {
    if (should_stop(worker, at)) return false;
    char *to = kept + found * size;
    const char *from = left->keys + at * size;
    int64_t count = st_min(BLOCK, left->count - at);
    count = size == 4 ? keep_between(4, to, from, count, low, span, &left->above)
                      : keep_between(8, to, from, count, low, span, &left->above);
    if (count > 0)
      left->range = st_join_ranges(left->range, self->sorter.kernels->range(to, count));
    found += count;
  }
  left->keys = kept;
  left->count = found;
  return true;
}

/* Finds the key of the field's rank, and the next one if there is one. Returns false if the host
 * interrupts. */
static bool select_pair(const selection *self, const st_worker *worker, field left, char *kept,
                        uint64_t *pair) {
  int64_t size = self->sorter.size;
  if (!self->job->is_sorted) {
    while (left.count > FEW_KEYS && left.range.low < left.range.high)
      if (!narrow(self, worker, &left, kept)) return false;
    if (left.range.low < left.range.high) {
      left.keys = memmove(kept, left.keys, (size_t)(left.count * size));
      uint64_t spare[FEW_KEYS];
      st_sort_cached(self->sorter, (st_records){kept, NULL}, (st_records){(char *)spare, NULL},
                     left.count);
    }
  }
  pair[0] = st_key_at(left.keys, left.rank, size);
  pair[1] = left.rank + 1 < left.count ? st_key_at(left.keys, left.rank + 1, size) : left.above;
  return true;
}

static st_number value_of(const selection *self, uint64_t key) {
  st_element element;
  st_set_key(&element, 0, self->sorter.size, key);
  self->sorter.kernels->decode(&element, &element, 1, self->lines->ordering);
  return st_element_load(self->lines->ordering.dtype, &element);
}

/* Gives NumPy's values, except that neither an infinite end nor an overflowing distance gives NaN.
 */
static double interpolate(double low, double high, double part) {
  if (part == 0 || low == high) return low;
  if (!isfinite(high - low)) return low * (1 - part) + high * part;
  if (part == 0.5 && isfinite(low + high)) return (low + high) / 2;
  return part < 0.5 ? low + (high - low) * part : high - (high - low) * (1 - part);
}

/* Interpolates from the integer `low` over `distance` in fixed point, with 64 bits on each side of
   the point, and rounds once. kernels/sort/quantile.cl does the same. */
static double interpolate_exactly(uint64_t low, bool is_signed, uint64_t distance, double part) {
  double scaled = part * 0x1p64;
  uint64_t share = (uint64_t)scaled, fraction = distance * share;
  uint64_t whole = low + st_high_product(distance, share);
  bool is_negative = is_signed && whole >> 63;
  if (is_negative) whole = ~whole + (fraction == 0), fraction = -fraction;
  int shift = st_bit_length(whole);
  /* The top 64 bits, of which the lowest also tells whether any bit below them is set. */
  uint64_t top = shift == 0 ? fraction
                            : whole << (64 - shift) | fraction >> 1 >> (shift - 1) |
                                  (fraction << (64 - shift) != 0);
  double size = ldexp((double)top, shift - 64);
  /* Only a part below 2^-11 has bits that its share lacks. */
  return (is_negative ? -size : size) + (double)distance * ((scaled - (double)share) * 0x1p-64);
}

/* Gives the value that lies `part` of the way from one key to the next. */
static double value_between(const selection *self, const uint64_t *pair, double part) {
  st_number low = value_of(self, pair[0]), high = value_of(self, pair[1]);
  if (low.kind == ST_KIND_FLOAT) return interpolate(low.real, high.real, part);
  /* Integers up to 2^52 in size have an exact sum and difference in float64. */
  bool is_signed = self->lines->ordering.dtype != ST_UINT64;
  uint64_t first = (uint64_t)low.integer, last = (uint64_t)high.integer;
  uint64_t limit = UINT64_C(1) << 52, bias = is_signed ? limit : 0;
  if (first + bias <= limit + bias && last + bias <= limit + bias)
    return interpolate((double)low.integer, (double)high.integer, part);
  return interpolate_exactly(first, is_signed, last - first, part);
}

/* Returns how many keys count, which are the lowest; or -1 if interrupted. */
static int64_t encode_line(const selection *self, const st_worker *worker, int64_t line, char *keys,
                           field *whole) {
  int64_t length = self->lines->length, nans = 0;
  *whole = (field){keys, length, 0, {UINT64_MAX, 0}, UINT64_MAX};
  for (int64_t at = 0; at < length; at += BLOCK) {
    if (should_stop(worker, at)) return -1;
    int64_t count = st_min(BLOCK, length - at);
    char *block = keys + at * self->sorter.size;
    const char *values = st_line_at(self->lines, line, at);
    nans += self->sorter.kernels->encode(block, values, count, self->lines->ordering).nans;
    whole->range = st_join_ranges(whole->range, self->sorter.kernels->range(block, count));
  }
  return nans > 0 && !self->job->skipnan ? 0 : length - nans;
}

static void select_lines(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const selection *self = context;
  char *keys = self->room + worker->index * self->room_bytes, *kept = keys + self->room_bytes / 2;
  for (int64_t line = first; line < end; line++) {
    field whole;
    int64_t count = encode_line(self, worker, line, keys, &whole);
    if (count < 0) return;
    for (int64_t i = 0; i < self->share_count; i++) {
      double place = self->shares[i] * (double)(count - 1), value = NAN;
      uint64_t pair[2];
      if (should_stop(worker, i)) return;
      if (count > 0) {
        whole.rank = (int64_t)place;
        if (!select_pair(self, worker, whole, kept, pair)) return;
        value = value_between(self, pair, place - floor(place));
      }
      self->result[i * self->lines->count + line] = value;
    }
  }
}

st_status st_cpu_quantiles(st_engine *engine, const st_quantile_job *job) {
  const st_tensor *matrix = job->lines;
  st_lines lines = {st_tensor_data(matrix),
                    matrix->shape.lengths[0],
                    matrix->shape.lengths[1],
                    {matrix->dtype, false}};
  selection self = {.lines = &lines,
                    .job = job,
                    .sorter = st_sorter_for(engine->arch, matrix->dtype),
                    .shares = (const double *)st_tensor_data(job->shares),
                    .share_count = st_tensor_size(job->shares),
                    .result = (double *)st_tensor_data(job->result)};
  self.room_bytes = 2 * st_round_up(lines.length * self.sorter.size, ST_CACHE_LINE);
  st_work work = {.task = select_lines,
                  .context = &self,
                  .items = lines.count,
                  .item_cost = 8 * lines.length + 64 * self.share_count};
  st_buffer room;
  ST_TRY(st_buffer_allocate(engine, st_work_workers(engine, &work) * self.room_bytes, &room));
  self.room = room.data;
  st_status status = st_parallel(engine, &work);
  st_buffer_free(&room);
  return status;
}
