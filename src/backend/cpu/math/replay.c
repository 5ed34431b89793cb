/* Turns each job of a replay into a call, which has its own schedule and slots. */
#include "backend/cpu/math/replay.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cpu/math/replay_call.h"
#include "core/memory.h"
#include "core/tiling.h"

/* Returns a bit for each operand that is uniform. */
static uint64_t describe_operands(st_replay_steps *steps, const st_replay_job *job, st_arch arch,
                                  uint8_t *spacings) {
  const st_loop *loop = &job->job->loop;
  const int last = loop->shape.ndim - 1;
  uint64_t uniform = 0;
  for (int i = 0; i < loop->count; i++) {
    const st_loop_operand *given = &loop->operands[i];
    const int64_t along = given->strides[last];
    steps->slots[i] = given->storage->data + given->offset;
    steps->operands[i] = (st_call_operand){along, given->itemsize};
    uniform |= (uint64_t)(along == 0) << i;
    const int spacing = along == 0 || along == given->itemsize
                            ? 1
                            : st_spacing_of(&job->job->program, i, along, arch);
    steps->staged |= (uint64_t)(spacing == 0) << i;
    spacings[i] = (uint8_t)st_max(spacing, 1);
  }
  return uniform;
}

/* Chooses the block and places the slots. Returns false if they do not fit in the scratch. */
static bool lay_out(st_replay *replay, st_replay_steps *steps, const st_program *program,
                    const st_element *scalars, int64_t columns) {
  enum { REGISTER_BYTES = 8 << 10, BLOCK_MULTIPLE = 128 };
  const st_schedule *schedule = &steps->schedule;
  const int staged = __builtin_popcountll(steps->staged);
  int64_t widest = schedule->widest;
  for (int i = 0; i < steps->operand_count; i++)
    if (steps->staged >> i & 1) widest = st_max(widest, steps->operands[i].itemsize);
  const int64_t bytes = (schedule->register_count + staged) * widest * columns;
  const int64_t even = st_divide_up(columns, bytes / REGISTER_BYTES + 1);
  steps->block = st_min(st_round_up(even, BLOCK_MULTIPLE), columns);
  steps->pitch = st_padded_pitch(steps->block * widest);
  const int64_t slot_bytes = st_slot_bytes(schedule, steps->pitch);
  if (slot_bytes + staged * steps->pitch > ST_REPLAY_SCRATCH) return false;
  st_place_slots(schedule, program, scalars, replay->scratch, steps->pitch, steps->slots);
  steps->staging = replay->scratch + slot_bytes;
  return true;
}

static const st_formula *lone_formula(const st_replay_steps *steps, int64_t columns, st_arch arch) {
  const st_step *step = steps->schedule.steps;
  const st_formula_table *table = ST_FOR_ARCH(arch, st_formulas);
  const bool suits = !steps->is_move && steps->schedule.step_count == 1 && !step->kernel &&
                     !steps->staged && step->formula.run == table->run &&
                     columns >= table->group_bytes / step->formula.width;
  return suits ? &step->formula : NULL;
}

/* Returns how many elements earlier the rows could start, on a cache line of each result, or -1. */
static int64_t room_to_widen(const st_replay_steps *steps, const st_replay_job *job) {
  const int64_t width = steps->operands->itemsize;
  const uintptr_t head = (uintptr_t)steps->slots[0] % ST_CACHE_LINE;
  for (int i = 0; i < steps->operand_count; i++) {
    const int64_t step = steps->operands[i].column_step;
    if (step != 0 && (job->motions[i].ring == 0 || step < 0 || step > width)) return -1;
    if (i < steps->result_count &&
        (step != width || (uintptr_t)steps->slots[i] % ST_CACHE_LINE != head))
      return -1;
  }
  return job->may_widen ? (int64_t)head >> __builtin_ctzll((uint64_t)width) : -1;
}

/* Widens a formula's rows to whole cache lines, so that none of its groups straddles two. Returns
   their new length. */
static int64_t widen(st_replay_steps *steps, int64_t before, int64_t columns) {
  for (int i = 0; i < steps->operand_count; i++)
    steps->slots[i] -= before * steps->operands[i].column_step;
  return st_round_up(before + columns, ST_CACHE_LINE / steps->operands->itemsize);
}

/* A ring has a spare cache line on each side. */
static uint64_t find_shifted(const st_replay_steps *steps, const st_replay_job *job,
                             int64_t before) {
  uint64_t shifted = 0;
  for (int i = steps->result_count; i < steps->operand_count; i++) {
    const st_call_operand operand = steps->operands[i];
    const uintptr_t start = (uintptr_t)(steps->slots[i] - before * operand.column_step);
    shifted |= (uint64_t)(job->motions[i].ring != 0 && operand.column_step == operand.itemsize &&
                          start % ST_CACHE_LINE != 0)
               << i;
  }
  return shifted;
}

/* Returns whether an operand is the furthest along of those that move through its storage. */
static bool is_leading(const st_replay_job *job, int index) {
  const st_loop *loop = &job->job->loop;
  const st_loop_operand *own = &loop->operands[index];
  for (int i = 0; i < loop->count; i++) {
    const int64_t lead = loop->operands[i].offset - own->offset;
    if (loop->operands[i].storage == own->storage &&
        (lead == 0 ? i < index : (lead > 0) == (job->motions[index].advance > 0)))
      return false;
  }
  return true;
}

/* The processor's own prefetcher keeps up with a cache that is read without gaps, but not with a
   strip, or with main memory. */
static void look_ahead(st_replay *replay, st_replay_call *call, const st_replay_job *job,
                       int operand, char *const *place) {
  enum { RUNS_AHEAD = 2 };
  const st_motion motion = job->motions[operand];
  const int64_t along = call->steps->operands[operand].column_step, bytes = call->columns * along;
  const bool has_gaps = st_abs(motion.advance) >= (bytes + bytes / 2) * call->rows;
  if (motion.ring != 0 || along > ST_CACHE_LINE || bytes < ST_CACHE_LINE || motion.advance == 0 ||
      !(has_gaps || job->is_uncached) || !is_leading(job, operand) ||
      replay->waiting_count == ST_MOST_CALLS)
    return;
  const int64_t start = RUNS_AHEAD * motion.advance;
  /* A call of several rows fetches for itself, row by row, and for its last such operand. */
  *(call->rows > 1 ? &call->ahead : &replay->waiting[replay->waiting_count++]) =
      (st_lookahead){place, start, start + bytes};
}

static void add_place(st_replay *replay, char *place, st_motion motion, int64_t row_step) {
  const int index = replay->place_count++, lane = index % ST_MOVED_TOGETHER;
  st_motions *motions = &replay->motions[index / ST_MOVED_TOGETHER];
  if (lane == 0) {
    *motions = (st_motions){0};
    memset(replay->places + index, 0, ST_MOVED_TOGETHER * sizeof *replay->places);
    memset(replay->row_steps + index, 0, ST_MOVED_TOGETHER * sizeof *replay->row_steps);
  }
  replay->places[index] = place;
  replay->row_steps[index] = row_step;
  motions->advance[lane] = motion.advance;
  motions->end[lane] = (intptr_t)place + motion.room;
  motions->ring[lane] = motion.ring;
}

/* Returns false if the replay has no room for them. `formula` is NULL unless the call is that. */
static bool add_places(st_replay *replay, st_replay_call *call, const st_replay_job *job,
                       const st_formula *formula) {
  const st_loop *loop = &job->job->loop;
  const int multiple = call->rows > 1 ? ST_MOVED_TOGETHER : 1;
  call->place_count = formula ? formula->mention_count : loop->count;
  replay->place_count = (int)st_round_up(replay->place_count, multiple);
  if (replay->place_count + call->place_count > ST_MOST_PLACES) return false;
  call->places = replay->places + replay->place_count;
  uint64_t seen = 0;
  for (int i = 0; i < call->place_count; i++) {
    const int slot = formula ? formula->mentions[i] : i;
    char *place = call->steps->slots[slot];
    if (slot >= loop->count) {
      add_place(replay, place, (st_motion){0}, 0);
      continue;
    }
    add_place(replay, place, job->motions[slot], loop->operands[slot].strides[0]);
    if (!(seen >> slot & 1)) look_ahead(replay, call, job, slot, call->places + i);
    seen |= UINT64_C(1) << slot;
  }
  replay->place_count = (int)st_round_up(replay->place_count, multiple);
  return true;
}

/* Returns NULL if memory has run out. `room` is for the schedule. */
static st_replay_steps *new_steps(st_engine *engine, const st_job *job, st_element **scalars,
                                  void **room) {
  const st_program *program = &job->program;
  const int slot_count = 2 * program->result_count + program->node_count + ST_MOST_PORTS;
  const size_t scalar_bytes = (size_t)program->scalar_count * sizeof(st_element);
  const size_t bytes = sizeof(st_replay_steps) + (size_t)slot_count * sizeof(char *) +
                       (size_t)job->loop.count * sizeof(st_call_operand) + scalar_bytes;
  st_replay_steps *steps = st_allocate(engine, bytes + st_schedule_bytes(program));
  if (!steps) return NULL;
  memset(steps, 0, bytes);
  steps->operand_count = job->loop.count;
  steps->result_count = program->result_count;
  steps->slots = (char **)(steps + 1);
  steps->operands = (st_call_operand *)(steps->slots + slot_count);
  *scalars = memcpy(steps->operands + job->loop.count, job->scalars, scalar_bytes);
  *room = (char *)steps + bytes;
  return steps;
}

st_status st_cpu_add_to_replay(st_engine *engine, st_replay **replay, const st_replay_job *job,
                               bool *is_added) {
  const st_program *program = &job->job->program;
  const st_loop *loop = &job->job->loop;
  if (!*replay) {
    if (!(*replay = st_allocate_aligned(engine, sizeof **replay))) return ST_NO_MEMORY;
    (*replay)->kernel = ST_FOR_ARCH(engine->arch, st_replays);
    (*replay)->moves = st_moves_for(engine->arch);
    (*replay)->count = (*replay)->place_count = (*replay)->waiting_count = 0;
  }
  const int64_t columns = loop->shape.lengths[loop->shape.ndim - 1];
  const int64_t rows = st_shape_size(&loop->shape) / columns;
  const bool is_short = columns < ST_SHORT_ROW, is_copy = st_job_is_copy(job->job);
  *is_added = loop->shape.ndim <= 2 && (*replay)->count < ST_MOST_CALLS &&
              (is_copy || !is_short || rows < ST_SHORT_ROW);
  if (!*is_added) return ST_OK;
  st_element *scalars;
  void *room;
  st_replay_steps *steps = new_steps(engine, job->job, &scalars, &room);
  if (!steps) return ST_NO_MEMORY;
  st_replay_call *call = &(*replay)->calls[(*replay)->count++];
  *call = (st_replay_call){.rows = rows, .columns = columns, .steps = steps};
  uint8_t spacings[ST_MAX_OPERANDS];
  const uint64_t uniform = describe_operands(steps, job, engine->arch, spacings);
  steps->is_move = is_copy && (steps->staged || is_short);
  const int64_t before = room_to_widen(steps, job);
  st_schedule_program(&steps->schedule, room, program, engine->arch,
                      (st_schedule_hints){.uniform = uniform,
                                          .shifted = find_shifted(steps, job, st_max(before, 0)),
                                          .row_length = columns,
                                          .prefers_formulas = true,
                                          .spacings = spacings});
  if (!(*is_added = lay_out(*replay, steps, program, scalars, columns))) return ST_OK;
  const st_formula *formula = lone_formula(steps, columns, engine->arch);
  if (formula) {
    call->clauses = formula->clauses;
    call->group = ST_FOR_ARCH(engine->arch, st_formulas)->group_bytes / formula->width;
    call->kept = st_temporaries_of(formula, steps->slots);
    if (before >= 0 && formula->width == steps->operands->itemsize)
      call->columns = widen(steps, before, columns);
  }
  *is_added = add_places(*replay, call, job, formula);
  return ST_OK;
}

/* Gives each lookahead to the dearest formula that has none, whose work can hide it. */
static void share_lookaheads(st_replay *replay) {
  while (replay->waiting_count > 0) {
    st_replay_call *best = NULL;
    for (st_replay_call *call = replay->calls; call < replay->calls + replay->count; call++)
      if (call->clauses && call->rows == 1 && !call->ahead.place &&
          (!best || call->steps->schedule.cost > best->steps->schedule.cost))
        best = call;
    if (!best) return;
    best->ahead = replay->waiting[--replay->waiting_count];
  }
}

void st_cpu_run_replay(st_replay *replay, int64_t count) {
  share_lookaheads(replay);
  replay->kernel->run(replay, count);
}

void st_cpu_free_replay(st_replay *replay) {
  for (int i = 0; replay && i < replay->count; i++) free(replay->calls[i].steps);
  free(replay);
}
