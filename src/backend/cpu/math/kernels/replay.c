/* Runs replays. */
#include "backend/cpu/math/kernels/formula_group.h"
#include "backend/cpu/math/replay_call.h"

#define EACH_PLACE _Pragma("GCC unroll 1") for (int i = 0; i < ST_MOVED_TOGETHER; i++)

/* Places are moved as integers, which compilers put in packets. */
ST_INLINE void move_on(st_replay *replay) {
  const st_motions *motions = replay->motions;
  char **const end = replay->places + replay->place_count;
  for (char **first = replay->places; first < end; first += ST_MOVED_TOGETHER, motions++) {
    int64_t places[ST_MOVED_TOGETHER];
    memcpy(places, first, sizeof places);
    EACH_PLACE {
      places[i] += motions->advance[i];
      places[i] -= motions->ring[i] & -(int64_t)(places[i] >= motions->end[i]);
    }
    memcpy(first, places, sizeof places);
  }
}

/* A call of several rows starts on a multiple of ST_MOVED_TOGETHER, and so does the next. */
ST_INLINE void go_down(const st_replay *replay, const st_replay_call *call, int64_t rows) {
  const int64_t *steps = replay->row_steps + (call->places - replay->places);
  for (int first = 0; first < call->place_count; first += ST_MOVED_TOGETHER) {
    int64_t places[ST_MOVED_TOGETHER];
    memcpy(places, call->places + first, sizeof places);
    EACH_PLACE places[i] += steps[first + i] * rows;
    memcpy(call->places + first, places, sizeof places);
  }
}

ST_INLINE st_due fetch_of(const st_lookahead *ahead) {
  return (st_due){ahead->place ? *ahead->place : NULL, ahead->start, ahead->end};
}

/* The last group or pair overlaps the one before. */
ST_INLINE void run_formula(const st_replay_call *call) {
#if ST_PACKET_BYTES
  const int64_t group = call->group, last = call->columns - group;
  const st_clause *clauses = call->clauses;
  char *const *places = call->places;
  const st_temporaries kept = call->kept;
  st_due due = fetch_of(&call->ahead);
  int64_t at = 0;
  for (; HAS_PAIRS && at < last && group <= last; at += 2 * group) {
    st_advance_due(&due, 2 * GROUP_BYTES);
    run_group(clauses, ST_FOR_PAIR, places, st_min(at, last - group), NULL, kept);
  }
  for (; at < last + group; at += group) {
    st_advance_due(&due, GROUP_BYTES);
    run_group(clauses, ST_FOR_GROUP, places, st_min(at, last), NULL, kept);
  }
  st_finish_due(&due);
#else
  (void)call;
#endif
}

static void move_staged(const st_replay *replay, const st_replay_steps *call, char *const *places,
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
  const st_replay_steps *steps = call->steps;
  char *places[ST_MAX_OPERANDS], **slots = steps->slots;
  const int operands = steps->operand_count;
  for (int i = 0; i < operands; i++) slots[i] = call->places[i];
  st_run_uniform_steps(&steps->schedule, slots);
  if (!steps->staged && steps->block == call->columns) {
    st_run_steps(&steps->schedule, slots, call->columns, false, NULL);
    return;
  }
  for (int64_t first = 0; first < call->columns; first += steps->block) {
    const int64_t count = st_min(steps->block, call->columns - first);
    char *staging = steps->staging;
    for (int i = 0; i < operands; i++) {
      slots[i] = places[i] = call->places[i] + first * steps->operands[i].column_step;
      if (!(steps->staged >> i & 1)) continue;
      slots[i] = staging;
      staging += steps->pitch;
    }
    move_staged(replay, steps, places, false, count);
    st_run_steps(&steps->schedule, slots, count, false, NULL);
    move_staged(replay, steps, places, true, count);
  }
}

/* Most are the borders of pads, and many of those are one element. */
ST_INLINE void run_move(const st_replay *replay, const st_replay_call *call) {
  char *to = call->places[0], *from = call->places[1];
  const st_call_operand *operands = call->steps->operands;
  const int64_t size = operands->itemsize;
  const int64_t *row_steps = replay->row_steps + (call->places - replay->places);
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

static void run(st_replay *replay, int64_t count) {
  const st_replay_call *const end = replay->calls + replay->count;
  for (; count > 0; count--) {
    move_on(replay);
    for (int i = 0; i < replay->waiting_count; i++) {
      st_due due = fetch_of(&replay->waiting[i]);
      st_finish_due(&due);
    }
    for (const st_replay_call *call = replay->calls; call < end; call++) {
      if (!call->clauses && call->steps->is_move) {
        run_move(replay, call);
        continue;
      }
      for (int64_t left = call->rows;; go_down(replay, call, 1)) {
        if (call->clauses)
          run_formula(call);
        else
          run_in_blocks(replay, call);
        if (--left == 0) break;
      }
      if (call->rows > 1) go_down(replay, call, 1 - call->rows);
    }
  }
}

const st_replay_kernel ST_ARCH_NAME(st_replays) = {run};
