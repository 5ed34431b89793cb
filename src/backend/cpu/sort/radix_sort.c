/* Records that outgrow the cache are split into buckets by their leading digit. Those that fit are
   sorted by a digit of some 20 bits, which leaves only short runs to be put in order. A sorting
   network does that for up to a few thousand records, and one or two counting passes do it for
   more. A digit with a shift of 0 leaves nothing out of order. */
#include "backend/cpu/sort/radix_sort.h"

#include <string.h>

#include "core/memory.h"
#include "core/parallel.h"

enum {
  FEW_KEYS = 10,
  NETWORK_BATCH = 512,
  DIGIT_BITS = 11,
  BUCKETS = 1 << DIGIT_BITS,
  PART = 2 * ST_CACHED_KEYS
};

_Static_assert(FEW_KEYS + 1 >= (int)ST_FEWEST_NETWORK_WORDS,
               "the network takes all but a few keys");

/* Calls an inline function with the key size, and whether there are positions, as constants. */
#define SPECIALIZE(size, records, function, ...)                                                  \
  ((size) == 4                                                                                    \
       ? ((records).positions ? function(4, true, __VA_ARGS__) : function(4, false, __VA_ARGS__)) \
       : ((records).positions ? function(8, true, __VA_ARGS__) : function(8, false, __VA_ARGS__)))

static void copy_records(st_records to, st_records from, int64_t count, int64_t size) {
  if (to.keys == from.keys) return;
  memcpy(to.keys, from.keys, (size_t)(count * size));
  if (to.positions && from.positions)
    memcpy(to.positions, from.positions, (size_t)count * sizeof *to.positions);
}

/* Moves each of a few records to its rank, which is counted with no branch on a key. */
ST_INLINE void sort_by_ranks(int size, bool carries, st_records records, int64_t count) {
  uint64_t keys[FEW_KEYS] = {0};
  int64_t positions[FEW_KEYS] = {0};
#pragma GCC unroll FEW_KEYS
  for (int i = 0; i < FEW_KEYS; i++) {
    if (i == count) break;
    keys[i] = st_key_at(records.keys, i, size);
    if (carries) positions[i] = records.positions[i];
  }
#pragma GCC unroll FEW_KEYS
  for (int i = 0; i < FEW_KEYS; i++) {
    if (i == count) break;
    int64_t rank = 0;
#pragma GCC unroll FEW_KEYS
    for (int other = 0; other < FEW_KEYS; other++) {
      if (other == count) break;
      rank += other < i ? keys[other] <= keys[i] : keys[other] < keys[i];
    }
    st_set_key(records.keys, rank, size, keys[i]);
    if (carries) records.positions[rank] = positions[i];
  }
}

/* Copies the records whose indices are under `mask` in the words. Returns whether they then are in
   order. */
ST_INLINE bool gather(int size, bool carries, st_records to, st_records from, int64_t count,
                      const uint32_t *words, uint32_t mask) {
  uint64_t previous = 0, descents = 0;
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    int64_t index = words[i] & mask;
    uint64_t key = st_key_at(from.keys, index, size);
    st_set_key(to.keys, i, size, key);
    if (carries) to.positions[i] = from.positions[index];
    descents += key < previous;
    previous = key;
  }
  return descents == 0;
}

/* Returns whether the records are bare keys of 32 bits, which the network sorts as they are. */
static bool are_words(st_sorter sorter, st_records records) {
  return sorter.size == sizeof(uint32_t) && !records.positions;
}

/* Sorts the records by a digit, and returns that. A record that is not a word is stood for by its
   digit and its index, which also keeps the sort stable. */
static __attribute__((noinline)) st_digit sort_by_network(st_sorter sorter, st_records records,
                                                          st_records spare, int64_t count) {
  uint32_t words[ST_MOST_NETWORK_WORDS];
  if (are_words(sorter, records)) {
    sorter.network->sort(words, records.keys, count);
    memcpy(records.keys, words, (size_t)count * sizeof *words);
    return (st_digit){0};
  }
  int index_bits = st_bit_length((uint64_t)count - 1);
  st_digit digit = st_leading_digit(sorter.kernels->range(records.keys, count), 32 - index_bits);
  if (digit.bits == 0) return digit;
  sorter.kernels->pack(words, records.keys, count, digit, index_bits);
  sorter.network->sort(words, words, count);
  bool is_done = SPECIALIZE(sorter.size, records, gather, spare, records, count, words,
                            (1u << index_bits) - 1);
  copy_records(records, spare, count, sorter.size);
  return is_done ? (st_digit){0} : digit;
}

/* Moves each record to the next place of its bucket, which is the digit under `mask`. A place takes
   `place_size` bytes. */
ST_INLINE void distribute(int size, bool carries, st_records to, st_records from, int64_t count,
                          st_digit digit, uint64_t mask, void *restrict places, int place_size) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    uint64_t key = st_key_at(from.keys, i, size);
    int64_t bucket = (int64_t)(st_digit_of(digit, key) & mask);
    int64_t place = (int64_t)st_key_at(places, bucket, place_size);
    st_set_key(places, bucket, place_size, (uint64_t)place + 1);
    st_set_key(to.keys, place, size, key);
    if (carries) to.positions[place] = from.positions[i];
  }
}

static void counts_to_places(uint32_t *counts, int bits) {
  for (uint32_t bucket = 0, total = 0; bucket < 1u << bits; bucket++) {
    uint32_t count = counts[bucket];
    counts[bucket] = total;
    total += count;
  }
}

ST_INLINE void sort_by_halves(int size, bool carries, st_records records, st_records spare,
                              int64_t count, st_digit digit) {
  int bits = (digit.bits + 1) / 2;
  uint64_t mask = (UINT64_C(1) << bits) - 1;
  uint32_t lower[BUCKETS], upper[BUCKETS];
  memset(lower, 0, sizeof *lower << bits);
  memset(upper, 0, sizeof *upper << bits);
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) {
    uint64_t both = st_digit_of(digit, st_key_at(records.keys, i, size));
    lower[both & mask]++;
    upper[both >> bits]++;
  }
  counts_to_places(lower, bits);
  counts_to_places(upper, bits);
  distribute(size, carries, spare, records, count, digit, mask, lower, sizeof *lower);
  digit.shift += bits;
  distribute(size, carries, records, spare, count, digit, UINT64_MAX, upper, sizeof *upper);
}

/* Afterwards, `ends` tells where each bucket ends. */
ST_INLINE void sort_in_one_pass(int size, bool carries, st_records records, st_records spare,
                                int64_t count, st_digit digit, uint32_t *ends) {
  memset(ends, 0, sizeof *ends << digit.bits);
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) ends[st_digit_of(digit, st_key_at(records.keys, i, size))]++;
  counts_to_places(ends, digit.bits);
  distribute(size, carries, spare, records, count, digit, UINT64_MAX, ends, sizeof *ends);
  copy_records(records, spare, count, size);
}

/* Sorts by one narrow digit, and then sorts neighbouring buckets together, as many at a time as
   suit the network. Keys of 32 bits recurse at most three times. */
static __attribute__((noinline)) void sort_by_buckets(st_sorter sorter, st_records records,
                                                      st_records spare, int64_t count,
                                                      st_digit digit) {
  uint32_t ends[BUCKETS];
  SPECIALIZE(sorter.size, records, sort_in_one_pass, records, spare, count, digit, ends);
  if (digit.shift == 0) return;
  for (int64_t bucket = 0, start = 0, last = (1 << digit.bits) - 1; bucket <= last; bucket++) {
    if (bucket < last && ends[bucket + 1] - start <= NETWORK_BATCH) continue;
    st_sort_cached(sorter, st_records_from(records, start, sorter.size), spare,
                   ends[bucket] - start);
    start = ends[bucket];
  }
}

/* Sorts the records by a digit, and returns that. These functions are not inlined, so that a
   recursion does not hold all their arrays on the stack. */
static __attribute__((noinline)) st_digit sort_by_wide_digit(st_sorter sorter, st_records records,
                                                             st_records spare, int64_t count,
                                                             st_key_range range) {
  int half = (int)st_clamp(st_bit_length((uint64_t)count) - 1, 6, DIGIT_BITS);
  st_digit digit = st_leading_digit(range, 2 * half);
  SPECIALIZE(sorter.size, records, sort_by_halves, records, spare, count, digit);
  return digit;
}

/* Sorts more records than the network takes by a digit, and returns that. */
static st_digit sort_by_counting(st_sorter sorter, st_records records, st_records spare,
                                 int64_t count) {
  st_key_range range = sorter.kernels->range(records.keys, count);
  st_digit digit = st_leading_digit(range, (int)st_min(st_bit_length((uint64_t)count), DIGIT_BITS));
  bool suits_network = are_words(sorter, records) && sorter.network->most_words >= NETWORK_BATCH;
  if (digit.shift > 0 && !suits_network)
    return sort_by_wide_digit(sorter, records, spare, count, range);
  if (digit.bits > 0) sort_by_buckets(sorter, records, spare, count, digit);
  return (st_digit){0};
}

/* Sorts each run of keys that share `digit` and are out of order. */
ST_INLINE void sort_runs(int size, st_sorter sorter, st_records records, st_records spare,
                         int64_t count, st_digit digit) {
  for (int64_t at = 1; at < count; at++) {
    uint64_t key = st_key_at(records.keys, at, size);
    if (st_key_at(records.keys, at - 1, size) <= key) continue;
    uint64_t shared = st_digit_of(digit, key);
    int64_t first = at - 1;
    while (first > 0 && st_digit_of(digit, st_key_at(records.keys, first - 1, size)) == shared)
      first--;
    while (at < count && st_digit_of(digit, st_key_at(records.keys, at, size)) == shared) at++;
    st_sort_cached(sorter, st_records_from(records, first, size), spare, at - first);
  }
}

void st_sort_cached(st_sorter sorter, st_records records, st_records spare, int64_t count) {
  if (count <= FEW_KEYS) {
    SPECIALIZE(sorter.size, records, sort_by_ranks, records, count);
    return;
  }
  st_digit digit = count <= sorter.network->most_words
                       ? sort_by_network(sorter, records, spare, count)
                       : sort_by_counting(sorter, records, spare, count);
  if (digit.shift == 0) return;
  if (sorter.size == 4)
    sort_runs(4, sorter, records, spare, count, digit);
  else
    sort_runs(8, sorter, records, spare, count, digit);
}

/* A split moves records from `from` to their buckets in `to`. They must end up sorted in `home`,
   which is one of those two. */
typedef struct {
  st_sorter sorter;
  st_records from, to, home;
  int64_t count;
  st_digit digit;
  st_key_range *ranges; /* of each part */
  int64_t *places;      /* BUCKETS for each part; afterwards, the last part's are the ends */
  const int64_t *ends;
} split;

static int64_t part_length(const split *self, int64_t part) {
  return st_min(PART, self->count - part * PART);
}

static st_records part_of(const split *self, st_records records, int64_t part) {
  return st_records_from(records, part * PART, self->sorter.size);
}

static void measure_parts(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const split *self = context;
  for (int64_t part = first; part < end; part++)
    self->ranges[part] =
        self->sorter.kernels->range(part_of(self, self->from, part).keys, part_length(self, part));
}

static void send_parts_home(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const split *self = context;
  for (int64_t part = first; part < end; part++)
    copy_records(part_of(self, self->home, part), part_of(self, self->from, part),
                 part_length(self, part), self->sorter.size);
}

static void count_parts(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const split self = *(const split *)context;
  for (int64_t part = first; part < end; part++) {
    int64_t *counts = memset(self.places + part * BUCKETS, 0, BUCKETS * sizeof *counts);
    const char *keys = part_of(&self, self.from, part).keys;
#pragma GCC unroll 4
    for (int64_t i = 0, length = part_length(&self, part); i < length; i++)
      counts[st_digit_of(self.digit, st_key_at(keys, i, self.sorter.size))]++;
  }
}

static void distribute_parts(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const split *self = context;
  for (int64_t part = first; part < end; part++) {
    st_records from = part_of(self, self->from, part);
    SPECIALIZE(self->sorter.size, from, distribute, self->to, from, part_length(self, part),
               self->digit, UINT64_MAX, self->places + part * BUCKETS, sizeof *self->places);
  }
}

/* Gives a bucket as a split of its own, which moves its records back the other way. */
static split bucket_of(const split *self, int64_t bucket) {
  int64_t start = bucket > 0 ? self->ends[bucket - 1] : 0, size = self->sorter.size;
  return (split){.sorter = self->sorter,
                 .from = st_records_from(self->to, start, size),
                 .to = st_records_from(self->from, start, size),
                 .home = st_records_from(self->home, start, size),
                 .count = self->ends[bucket] - start};
}

static void sort_buckets(void *context, const st_worker *worker, int64_t first, int64_t end) {
  const split *self = context;
  for (int64_t number = first; number < end; number++) {
    split bucket = bucket_of(self, number);
    if (bucket.count > ST_CACHED_KEYS) continue;
    if (bucket.count > ST_CACHED_KEYS / 8 && st_worker_stopped(worker)) return;
    if (self->digit.shift > 0) st_sort_cached(self->sorter, bucket.from, bucket.to, bucket.count);
    copy_records(bucket.home, bucket.from, bucket.count, self->sorter.size);
  }
}

static st_status for_parts(st_engine *engine, split *self,
                           void (*task)(void *, const st_worker *, int64_t, int64_t)) {
  st_work work = {.task = task,
                  .context = self,
                  .items = st_divide_up(self->count, PART),
                  .item_cost = 4 * PART};
  return st_parallel(engine, &work);
}

static st_status sort_by_splitting(st_engine *engine, split *self);

static st_status split_and_sort(st_engine *engine, split *self, int64_t parts) {
  ST_TRY(for_parts(engine, self, measure_parts));
  st_key_range range = self->ranges[0];
  for (int64_t part = 1; part < parts; part++) range = st_join_ranges(range, self->ranges[part]);
  if (range.low == range.high) return for_parts(engine, self, send_parts_home);
  int bits = (int)st_clamp(st_bit_length((uint64_t)self->count) - 9, 8, DIGIT_BITS);
  self->digit = st_leading_digit(range, bits);
  ST_TRY(for_parts(engine, self, count_parts));
  int64_t buckets = (int64_t)1 << self->digit.bits;
  for (int64_t bucket = 0, total = 0; bucket < buckets; bucket++)
    for (int64_t part = 0; part < parts; part++) {
      int64_t *place = &self->places[part * BUCKETS + bucket], count = *place;
      *place = total;
      total += count;
    }
  ST_TRY(for_parts(engine, self, distribute_parts));
  self->ends = self->places + (parts - 1) * BUCKETS;
  st_work work = {.task = sort_buckets,
                  .context = self,
                  .items = buckets,
                  .item_cost = 16 * (self->count / buckets)};
  ST_TRY(st_parallel(engine, &work));
  for (int64_t number = 0; number < buckets; number++) {
    split bucket = bucket_of(self, number);
    if (bucket.count > ST_CACHED_KEYS) ST_TRY(sort_by_splitting(engine, &bucket));
  }
  return ST_OK;
}

static st_status sort_by_splitting(st_engine *engine, split *self) {
  ST_TRY(st_poll(engine));
  int64_t parts = st_divide_up(self->count, PART);
  st_buffer room;
  ST_TRY(st_buffer_allocate(
      engine, parts * (int64_t)(BUCKETS * sizeof(int64_t) + sizeof(st_key_range)), &room));
  self->places = (int64_t *)room.data;
  self->ranges = (st_key_range *)(self->places + parts * BUCKETS);
  st_status status = split_and_sort(engine, self, parts);
  st_buffer_free(&room);
  return status;
}

st_status st_sort_records(st_engine *engine, st_sorter sorter, st_records records, st_records spare,
                          int64_t count) {
  split whole = {.sorter = sorter, .from = records, .to = spare, .home = records, .count = count};
  if (count > ST_CACHED_KEYS) return sort_by_splitting(engine, &whole);
  st_sort_cached(sorter, records, spare, count);
  return ST_OK;
}
