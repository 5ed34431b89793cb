/* Transposes a matrix of segments along the cycles of its permutation, as backend/inplace_job.h
   describes. A work-item moves up to HELD words, of the type WORD, in each segment on a path. Its
   neighbours on the group's first axis move the words in between. Distances are in words. */

/* This must match cycle_plan in backend/opencl/copy/inplace.c. */
typedef struct {
  ulong over_rows, over_run;
  long offset, segment, gap;
  uint slots, columns, cuts, slices;
} cycle_plan;

/* A share says which words of a segment this work-item moves, and the first slot that it looks
   at. */
typedef struct {
  long first;
  int count;
  uint slot;
} share;

#if GPU_SHAPE
/* The loop has a fixed count, which keeps the words in registers. */
#define FOR_EACH_WORD(count) _Pragma("unroll") for (int i = 0; i < HELD; i++) if (i < (count))
#else
#define FOR_EACH_WORD(count) for (int i = 0; i < (count); i++)
#endif

share share_of_item(const cycle_plan *plan, uint group) {
  uint block = group / plan->slices, slice = group - block * plan->slices;
  int lanes = get_local_size(0);
  long first = (long)slice * lanes * HELD + get_local_id(0);
  int span = clamp(plan->segment - first, 0L, (long)lanes * HELD);
  uint slot = (block * get_local_size(1) + get_local_id(1)) * SLOTS_PER_ITEM;
  return (share){first, (span + lanes - 1) / lanes, slot};
}

void hold(WORD *held, global const WORD *from, int count) {
  FOR_EACH_WORD(count) held[i] = from[i * get_local_size(0)];
}

void put(global WORD *to, const WORD *held, int count) {
  FOR_EACH_WORD(count) to[i * get_local_size(0)] = held[i];
}

void move(global WORD *restrict to, global const WORD *restrict from, int count) {
#if GPU_SHAPE
  WORD held[HELD];
  hold(held, from, count);
  put(to, held, count);
#else
  FOR_EACH_WORD(count) to[i] = from[i];
#endif
}

uint source_of(const cycle_plan *plan, uint slot) {
  return slot * plan->columns - (uint)mul_hi((ulong)slot, plan->over_rows) * (plan->slots - 1);
}

uint cut_of(uint group) {
  return group * CUT_SPACING + (group * 0x9E3779B1u >> 16) % CUT_SPACING;
}

bool is_cut(const cycle_plan *plan, uint slot) {
  return slot == cut_of(slot / CUT_SPACING) && slot / CUT_SPACING < plan->cuts;
}

bool leads_cycle(const cycle_plan *plan, uint slot) {
  uint at = source_of(plan, slot), steps = 0;
  for (; at > slot && !is_cut(plan, at); steps++) at = source_of(plan, at);
  return at == slot && steps > 0;
}

long place_of(const cycle_plan *plan, uint slot) {
  return plan->offset + slot * plan->segment + mul_hi((ulong)slot, plan->over_run) * plan->gap;
}

/* Copies the segment at each cut to `saved`. In this kernel, a share's `slot` numbers the cuts. */
kernel void save_cuts(long first_group, global const WORD *data, global WORD *saved,
                      cycle_plan plan) {
  share mine = share_of_item(&plan, GROUP_NUMBER);
  if (mine.count == 0) return;
  for (uint cut = mine.slot; cut < min(mine.slot + SLOTS_PER_ITEM, plan.cuts); cut++)
    move(saved + cut * plan.segment + mine.first, data + place_of(&plan, cut_of(cut)) + mine.first,
         mine.count);
}

/* Copies the `count` slots from `first` on to the dense `saved` if `is_read`, and otherwise
   back. */
kernel void exchange_slots(long first_group, global WORD *data, global WORD *saved, cycle_plan plan,
                           uint first, uint count, int is_read) {
  share mine = share_of_item(&plan, GROUP_NUMBER);
  if (mine.count == 0) return;
  for (uint slot = mine.slot; slot < min(mine.slot + SLOTS_PER_ITEM, count); slot++) {
    global WORD *home = data + place_of(&plan, first + slot) + mine.first;
    global WORD *away = saved + slot * plan.segment + mine.first;
    move(is_read ? away : home, is_read ? home : away, mine.count);
  }
}

/* Fills the slot `start` from its source, then that slot from its own source, and so on, until the
   source is a cut or `start` again. */
void follow_path(const cycle_plan *plan, global WORD *data, global const WORD *saved, uint start,
                 int count) {
  WORD last[HELD];
  global WORD *to = data + place_of(plan, start);
  if (!is_cut(plan, start)) hold(last, to, count);
  uint from = source_of(plan, start);
  for (; from != start && !is_cut(plan, from); from = source_of(plan, from)) {
    global WORD *source = data + place_of(plan, from);
    move(to, source, count);
    to = source;
  }
  if (is_cut(plan, from)) hold(last, saved + from / CUT_SPACING * plan->segment, count);
  put(to, last, count);
}

kernel void follow_paths(long first_group, global WORD *data, global const WORD *saved,
                         cycle_plan plan) {
  share mine = share_of_item(&plan, GROUP_NUMBER);
  if (mine.count == 0) return;
  for (uint slot = mine.slot; slot < min(mine.slot + SLOTS_PER_ITEM, plan.slots); slot++)
    if (is_cut(&plan, slot) || leads_cycle(&plan, slot))
      follow_path(&plan, data + mine.first, saved + mine.first, slot, mine.count);
}
