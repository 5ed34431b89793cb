/* Transposes a matrix of segments along its cycles, as backend/inplace_job.h describes. */
#include <stdatomic.h>
#include <string.h>

#include "backend/cpu/copy/inplace.h"
#include "backend/cpu/runtime/kernels.h"
#include "core/parallel.h"

enum {
  SLICE_BYTES = 4 << 10, /* longer segments move in slices, each on its own */
  PREFETCH_BYTES = 1 << 10,
  PREFETCH_SLOTS = 8, /* a power of two */
  MOST_MARKS = 32 << 10,
  SHARED_FROM_BYTES = 3 << 20, /* threads gain nothing on less, which the caches hold */
};

typedef struct {
  st_segments segments;
  uint64_t over_rows, over_column, over_run; /* reciprocals */
  uint32_t per_slot, per_line;               /* the factors of source_of */
  uint32_t slots, cuts;
  int64_t slices, slice_bytes;
  _Atomic int64_t *unmoved; /* how many slices of segments have yet to move */
} cycle_plan;

/* The same bytes of every segment. */
typedef struct {
  char *data, *saved;
  size_t bytes;
} slice;

/* Segments are used at once, so they go to the nearest cache. */
ST_INLINE void prefetch_segment(const char *data, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += ST_CACHE_LINE) __builtin_prefetch(data + at);
  __builtin_prefetch(data + bytes - 1);
}

ST_INLINE uint32_t quotient(uint32_t slot, uint64_t reciprocal) {
  return (uint32_t)((unsigned __int128)reciprocal * slot >> 64);
}

/* The slot whose segment belongs in `slot`. The products may wrap, but the result cannot. */
ST_INLINE uint32_t source_of(const cycle_plan *plan, uint32_t slot) {
  return slot * plan->per_slot - quotient(slot, plan->over_rows) * plan->per_line -
         quotient(slot, plan->over_column) * (plan->per_slot - 1);
}

/* Counts the slots that are their own source. With layers, a row and a column have at most one. */
static int64_t count_fixed_slots(const st_segments *segments) {
  const int64_t rows = segments->rows, layers = segments->layers, columns = segments->columns;
  if (layers == 1) return st_gcd(rows - 1, columns - 1) + 1;
  int64_t count = 0;
  for (int64_t row = 0; row < rows; row++)
    for (int64_t column = 0; column < columns; column++) {
      int64_t distance = column * (layers * rows - 1) - row * (layers * columns - 1);
      int64_t layer = distance / (columns - rows);
      count += layer * (columns - rows) == distance && layer >= 0 && layer < layers;
    }
  return count;
}

/* Scattered, because evenly spaced slots can all lie on the same few cycles. */
ST_INLINE uint32_t cut_of(uint32_t group) {
  return group * ST_CUT_SPACING + (group * UINT32_C(0x9E3779B1) >> 16) % ST_CUT_SPACING;
}

ST_INLINE bool is_cut(const cycle_plan *plan, uint32_t slot) {
  uint32_t group = slot / ST_CUT_SPACING;
  return slot == cut_of(group) && group < plan->cuts;
}

/* Whether `slot` is the lowest of a cycle that moves and has no cut. A few steps tell, as a rule.
 */
ST_INLINE bool leads_cycle(const cycle_plan *plan, uint32_t slot) {
  uint32_t at = source_of(plan, slot);
  if (at == slot) return false;
  while (at > slot && !is_cut(plan, at)) at = source_of(plan, at);
  return at == slot;
}

ST_INLINE char *address_of(const cycle_plan *plan, slice part, uint32_t slot) {
  const st_segments *segments = &plan->segments;
  return part.data + slot * segments->segment_bytes +
         quotient(slot, plan->over_run) * segments->gap;
}

static char *saved_copy(const cycle_plan *plan, slice part, uint32_t cut) {
  return part.saved + cut / ST_CUT_SPACING * plan->segments.segment_bytes;
}

/* `path` is a ring of the latest addresses on a path. */
ST_INLINE void move_along(char *const *path, int64_t step, size_t bytes) {
  memcpy(path[step & (PREFETCH_SLOTS - 1)], path[(step + 1) & (PREFETCH_SLOTS - 1)], bytes);
}

/* Fills `start`, then its source, and so on, until the source is a cut, or is `start` again and so
   comes from `held`. Returns how many slots it has filled. It sets a bit in `marks`, if that is
   given, for each but `start`. */
ST_INLINE int64_t follow_path(const cycle_plan *plan, slice part, uint32_t start, const char *held,
                              uint64_t *marks) {
  const int64_t prefetched = st_min((int64_t)part.bytes, PREFETCH_BYTES);
  char *path[PREFETCH_SLOTS];
  int64_t found = 0, moved = 0;
  path[0] = address_of(plan, part, start);
  uint32_t from = source_of(plan, start);
  for (; from != start && (marks || !is_cut(plan, from)); from = source_of(plan, from)) {
    if (marks) marks[from / 64] |= UINT64_C(1) << from % 64;
    char *source = path[++found & (PREFETCH_SLOTS - 1)] = address_of(plan, part, from);
    prefetch_segment(source, prefetched);
    if (found >= PREFETCH_SLOTS - 1) move_along(path, moved++, part.bytes);
  }
  while (moved < found) move_along(path, moved++, part.bytes);
  memcpy(path[found & (PREFETCH_SLOTS - 1)], held ? held : saved_copy(plan, part, from),
         part.bytes);
  return found + 1;
}

static slice slice_at(const cycle_plan *plan, int64_t number) {
  const st_segments *segments = &plan->segments;
  int64_t at = number * plan->slice_bytes;
  return (slice){segments->storage->data + segments->offset + at, segments->saved->data + at,
                 (size_t)st_min(plan->slice_bytes, segments->segment_bytes - at)};
}

/* In these tasks, an item is one slice of one group of slots. */
static void save_cuts(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const cycle_plan *plan = context;
  for (int64_t item = first; item < end; item++) {
    slice part = slice_at(plan, item % plan->slices);
    uint32_t cut = cut_of((uint32_t)(item / plan->slices));
    memcpy(saved_copy(plan, part, cut), address_of(plan, part, cut), part.bytes);
  }
}

static void follow_cuts(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const cycle_plan plan = *(const cycle_plan *)context;
  int64_t moved = 0;
  for (int64_t item = first; item < end; item++) {
    uint32_t cut = cut_of((uint32_t)(item / plan.slices));
    if (source_of(&plan, cut) != cut)
      moved += follow_path(&plan, slice_at(&plan, item % plan.slices), cut, NULL, NULL);
  }
  atomic_fetch_sub(plan.unmoved, moved);
}

/* The search takes as long as moving short segments does, and seldom has far to go. */
static void rotate_uncut_cycles(void *context, const st_worker *worker, int64_t first,
                                int64_t end) {
  (void)worker;
  const cycle_plan plan = *(const cycle_plan *)context;
  _Alignas(ST_CACHE_LINE) char held[SLICE_BYTES];
  for (int64_t item = first; item < end && atomic_load(plan.unmoved) > 0; item++) {
    slice part = slice_at(&plan, item % plan.slices);
    int64_t lowest = item / plan.slices * ST_CUT_SPACING;
    uint32_t limit = (uint32_t)st_min(lowest + ST_CUT_SPACING, plan.slots);
    for (uint32_t slot = (uint32_t)lowest; slot < limit; slot++) {
      if (is_cut(&plan, slot) || !leads_cycle(&plan, slot)) continue;
      memcpy(held, address_of(&plan, part, slot), part.bytes);
      atomic_fetch_sub(plan.unmoved, follow_path(&plan, part, slot, held, NULL));
    }
  }
}

/* One thread can mark the slots that it has filled, and so needs neither cuts nor a search. */
static void rotate_marked_cycles(const cycle_plan plan) {
  uint64_t filled[MOST_MARKS / 64];
  memset(filled, 0, (size_t)st_divide_up(plan.slots, 64) * sizeof *filled);
  _Alignas(ST_CACHE_LINE) char held[SLICE_BYTES];
  const slice part = slice_at(&plan, 0);
  for (uint32_t start = 0; start < plan.slots; start++) {
    if (filled[start / 64] >> start % 64 & 1) continue;
    memcpy(held, address_of(&plan, part, start), part.bytes);
    follow_path(&plan, part, start, held, filled);
  }
}

st_status st_cpu_transpose_segments(st_engine *engine, const st_segments *segments) {
  cycle_plan plan = {.segments = *segments,
                     .over_rows = st_slot_reciprocal(segments->rows),
                     .over_column = st_slot_reciprocal(segments->rows * segments->layers),
                     .per_slot = (uint32_t)(segments->layers * segments->columns),
                     .per_line = (uint32_t)(st_slot_count(segments) - segments->columns),
                     .over_run = st_slot_reciprocal(segments->slots_per_run),
                     .slots = (uint32_t)st_slot_count(segments),
                     .cuts = (uint32_t)st_cut_count(segments),
                     .slices = st_divide_up(segments->segment_bytes, SLICE_BYTES)};
  plan.slice_bytes = st_round_up(st_divide_up(segments->segment_bytes, plan.slices), ST_CACHE_LINE);
  const int64_t most_bytes = engine->threads > 1 ? SHARED_FROM_BYTES : ST_CACHE_BYTES;
  if (plan.slots <= MOST_MARKS && segments->segment_bytes <= SLICE_BYTES &&
      plan.slots * segments->segment_bytes <= most_bytes) {
    rotate_marked_cycles(plan);
    return ST_OK;
  }
  _Atomic int64_t unmoved = (plan.slots - count_fixed_slots(segments)) * plan.slices;
  plan.unmoved = &unmoved;
  st_work work = {.task = save_cuts,
                  .context = &plan,
                  .items = plan.cuts * plan.slices,
                  .item_cost = plan.slice_bytes / 2};
  ST_TRY(st_parallel(engine, &work));
  work.task = follow_cuts;
  work.item_cost *= st_min(plan.slots, ST_CUT_SPACING);
  ST_TRY(st_parallel(engine, &work));
  work.task = rotate_uncut_cycles;
  work.items = st_divide_up(plan.slots, ST_CUT_SPACING) * plan.slices;
  return atomic_load(&unmoved) > 0 ? st_parallel(engine, &work) : ST_OK;
}
