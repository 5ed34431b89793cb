/* Runs replays. */
#include "backend/cpu/math/kernels/formula_group.h"
#include "backend/cpu/math/replay_call.h"

#define EACH_SLOT _Pragma("GCC unroll 1") for (int i = 0; i < ST_MOVED_TOGETHER; i++)

/* Slots are moved as integers, which compilers put in packets. */
ST_INLINE void add_to_slots(char **slots, const int64_t *bytes, int64_t times) {
  uintptr_t places[ST_MOVED_TOGETHER];
  memcpy(places, slots, sizeof places);
  EACH_SLOT places[i] += (uintptr_t)(bytes[i] * times);
  memcpy(slots, places, sizeof places);
}

ST_INLINE void move_on(const st_replay_call *call) {
  st_motions *motions = call->motions;
  for (int first = 0; first < call->operand_count; first += ST_MOVED_TOGETHER, motions++) {
    int64_t bytes[ST_MOVED_TOGETHER];
    EACH_SLOT {
      const bool wraps = motions->room[i] <= motions->advance[i];
      bytes[i] = motions->advance[i] - (motions->ring[i] & -(int64_t)wraps);
      motions->room[i] -= bytes[i];
    }
    add_to_slots(call->slots + first, bytes, 1);
  }
}

ST_INLINE void go_down(const st_replay_call *call, int64_t rows) {
  const st_motions *motions = call->motions;
  for (int first = 0; first < call->operand_count; first += ST_MOVED_TOGETHER, motions++)
    add_to_slots(call->slots + first, motions->row_step, rows);
}

ST_INLINE void fetch_rest(st_lookahead ahead) {
  for (; ahead.start < ahead.end; ahead.start += ST_CACHE_LINE)
    st_prefetch(*ahead.slot, ahead.start);
}

/* A long burst of prefetches would stall the processor, so each group has its share. */
ST_INLINE void run_formula(const st_replay_call *call) {
#if ST_PACKET_BYTES
  const int64_t group = GROUP_BYTES >> __builtin_ctz(call->formula->width);
  const int64_t last = call->columns - group;
  int64_t fetched = call->ahead.start;
  for (int64_t at = 0;; at += group) {
    if (fetched < call->ahead.end) {
      const char *data = *call->ahead.slot;
      for (int line = 0; line < GROUP_BYTES; line += ST_CACHE_LINE)
        st_prefetch(data, fetched + line);
      fetched += GROUP_BYTES;
    }
    run_cached_group(call->formula->clauses, call->slots, st_min(at, last));
    if (at >= last) break;
  }
  fetch_rest((st_lookahead){call->ahead.slot, fetched, call->ahead.end});
#else
  (void)call;
#endif
}

static void move_staged(const st_replay *replay, const st_replay_call *call, char *const *places,
                        bool is_result, int64_t count) {
  for (uint64_t left = call->staged; left; left &= left - 1) {
    const int i = __builtin_ctzll(left);
    if ((i < call->result_count) != is_result) continue;
    const st_call_operand *each = &call->operands[i];
    const st_grid own = {places[i], 0, each->column_step};
    const st_grid dense = {call->slots[i], 0, each->itemsize};
    replay->moves->move(is_result ? own : dense, is_result ? dense : own, 1, count, each->itemsize);
  }
}

ST_OUT_OF_LINE void run_in_blocks(const st_replay *replay, const st_replay_call *call) {
  char *starts[ST_MAX_OPERANDS], *places[ST_MAX_OPERANDS], **slots = call->slots;
  const int operands = call->operand_count;
  st_run_uniform_steps(&call->schedule, slots);
  if (!call->staged && call->block == call->columns) {
    st_run_steps(&call->schedule, slots, call->columns, false);
    return;
  }
  for (int i = 0; i < operands; i++) starts[i] = slots[i];
  for (int64_t first = 0; first < call->columns; first += call->block) {
    const int64_t count = st_min(call->block, call->columns - first);
    char *staging = call->staging;
    for (int i = 0; i < operands; i++) {
      slots[i] = places[i] = starts[i] + first * call->operands[i].column_step;
      if (!(call->staged >> i & 1)) continue;
      slots[i] = staging;
      staging += call->pitch;
    }
    move_staged(replay, call, places, false, count);
    st_run_steps(&call->schedule, slots, count, false);
    move_staged(replay, call, places, true, count);
  }
  for (int i = 0; i < operands; i++) slots[i] = starts[i];
}

/* Most are the borders of pads, and many of those are one element. */
ST_INLINE void run_move(const st_replay *replay, const st_replay_call *call) {
  char *to = call->slots[0], *from = call->slots[1];
  const st_call_operand *operands = call->operands;
  const int64_t size = operands->itemsize, *row_steps = call->motions->row_step;
  const bool is_single = call->rows == 1 && call->columns == 1;
  if (is_single && size == 1)
    *to = *from;
  else if (is_single && size == 4)
    memcpy(to, from, 4);
  else
    replay->moves->move((st_grid){to, row_steps[0], operands[0].column_step},
                        (st_grid){from, row_steps[1], operands[1].column_step}, call->rows,
                        call->columns, size);
}

static void run(const st_replay *replay, int64_t count) {
  st_replay_call *const *end = replay->calls + replay->count;
  for (; count > 0; count--) {
    for (st_replay_call *const *each = replay->calls; each < end; each++) move_on(*each);
    for (int i = 0; i < replay->waiting_count; i++) fetch_rest(replay->waiting[i]);
    for (st_replay_call *const *each = replay->calls; each < end; each++) {
      const st_replay_call *call = *each;
      if (call->is_move) {
        run_move(replay, call);
        continue;
      }
      for (int64_t left = call->rows;; go_down(call, 1)) {
        if (call->formula)
          run_formula(call);
        else
          run_in_blocks(replay, call);
        if (--left == 0) break;
      }
      if (call->rows > 1) go_down(call, 1 - call->rows);
    }
  }
}

const st_replay_kernel ST_ARCH_NAME(st_replays) = {run};
