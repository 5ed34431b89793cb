/* Turns each job of a replay into a call, which has its own schedule and slots. */
#include "backend/cpu/math/replay.h"

#include <stdlib.h>
#include <string.h>

#include "backend/cpu/math/replay_call.h"
#include "core/memory.h"
#include "core/tiling.h"

/* Returns a bit for each operand that is uniform. */
static uint64_t describe_operands(st_replay_call *call, const st_replay_job *job, st_arch arch,
                                  uint8_t *spacings) {
  const st_loop *loop = &job->job->loop;
  const int last = loop->shape.ndim - 1;
  uint64_t uniform = 0;
  for (int i = 0; i < loop->count; i++) {
    const st_loop_operand *given = &loop->operands[i];
    const int64_t along = given->strides[last];
    call->slots[i] = given->storage->data + given->offset;
    call->operands[i] = (st_call_operand){along, given->itemsize};
    st_motions *motions = &call->motions[i / ST_MOVED_TOGETHER];
    motions->advance[i % ST_MOVED_TOGETHER] = job->motions[i].advance;
    motions->room[i % ST_MOVED_TOGETHER] = job->motions[i].room;
    motions->ring[i % ST_MOVED_TOGETHER] = job->motions[i].ring;
    motions->row_step[i % ST_MOVED_TOGETHER] = last > 0 ? given->strides[0] : 0;
    uniform |= (uint64_t)(along == 0) << i;
    const int spacing = along == 0 || along == given->itemsize
                            ? 1
                            : st_spacing_of(&job->job->program, i, along, arch);
    call->staged |= (uint64_t)(spacing == 0) << i;
    spacings[i] = (uint8_t)st_max(spacing, 1);
  }
  return uniform;
}

/* Chooses the block and places the slots. Returns false if they do not fit in the scratch. */
static bool lay_out(st_replay *replay, st_replay_call *call, const st_program *program,
                    const st_element *scalars) {
  enum { REGISTER_BYTES = 8 << 10, BLOCK_MULTIPLE = 128 };
  const st_schedule *schedule = &call->schedule;
  const int staged = __builtin_popcountll(call->staged);
  int64_t widest = schedule->widest;
  for (int i = 0; i < call->operand_count; i++)
    if (call->staged >> i & 1) widest = st_max(widest, call->operands[i].itemsize);
  const int64_t bytes = (schedule->register_count + staged) * widest * call->columns;
  const int64_t even = st_divide_up(call->columns, bytes / REGISTER_BYTES + 1);
  call->block = st_min(st_round_up(even, BLOCK_MULTIPLE), call->columns);
  call->pitch = st_padded_pitch(call->block * widest);
  const int64_t slot_bytes = st_slot_bytes(schedule, call->pitch);
  if (slot_bytes + staged * call->pitch > ST_REPLAY_SCRATCH) return false;
  st_place_slots(schedule, program, scalars, replay->scratch, call->pitch, call->slots);
  call->staging = replay->scratch + slot_bytes;
  return true;
}

static const st_formula *lone_formula(const st_replay_call *call, st_arch arch) {
  const st_step *step = call->schedule.steps;
  const st_formula_table *table = ST_FOR_ARCH(arch, st_formulas);
  const bool suits = call->schedule.step_count == 1 && !step->kernel && !call->staged &&
                     step->formula.run == table->run &&
                     call->columns >= table->group_bytes / step->formula.width;
  return suits ? &step->formula : NULL;
}

/* Widens a formula's rows to whole cache lines, so that none of its groups straddles two. */
static void widen(st_replay_call *call, const st_replay_job *job) {
  const int64_t width = call->formula->width;
  const uintptr_t head = (uintptr_t)call->slots[0] % ST_CACHE_LINE;
  for (int i = 0; i < call->operand_count; i++) {
    const int64_t step = call->operands[i].column_step;
    if (step != 0 && (job->motions[i].ring == 0 || step < 0 || step > width)) return;
    if (i < call->result_count &&
        (step != width || (uintptr_t)call->slots[i] % ST_CACHE_LINE != head))
      return;
  }
  const int64_t before = (int64_t)head / width;
  for (int i = 0; i < call->operand_count; i++)
    call->slots[i] -= before * call->operands[i].column_step;
  call->columns = st_round_up(before + call->columns, ST_CACHE_LINE / width);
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

/* The processor's own prefetcher follows memory that is read without gaps, but not a strip. */
static void look_ahead(st_replay *replay, const st_replay_call *call, const st_replay_job *job) {
  enum { RUNS_AHEAD = 2 };
  for (int i = 0; call->rows == 1 && i < call->operand_count; i++) {
    const st_motion motion = job->motions[i];
    const int64_t along = call->operands[i].column_step, bytes = call->columns * along;
    if (motion.ring != 0 || along > ST_CACHE_LINE || bytes < ST_CACHE_LINE ||
        st_abs(motion.advance) < bytes + bytes / 2 || !is_leading(job, i) ||
        replay->waiting_count == ST_MOST_CALLS)
      continue;
    const int64_t start = RUNS_AHEAD * motion.advance;
    replay->waiting[replay->waiting_count++] =
        (st_lookahead){&call->slots[i], start, start + bytes};
  }
}

st_status st_cpu_add_to_replay(st_engine *engine, st_replay **replay, const st_replay_job *job,
                               bool *is_added) {
  const st_program *program = &job->job->program;
  const st_loop *loop = &job->job->loop;
  if (!*replay) {
    if (!(*replay = st_allocate_aligned(engine, sizeof **replay))) return ST_NO_MEMORY;
    (*replay)->kernel = ST_FOR_ARCH(engine->arch, st_replays);
    (*replay)->moves = st_moves_for(engine->arch);
    (*replay)->count = (*replay)->waiting_count = 0;
  }
  const int64_t columns = loop->shape.lengths[loop->shape.ndim - 1];
  const int64_t rows = st_shape_size(&loop->shape) / columns;
  const bool is_short = columns < ST_SHORT_ROW, is_copy = st_job_is_copy(job->job);
  *is_added = loop->shape.ndim <= 2 && (*replay)->count < ST_MOST_CALLS &&
              (is_copy || !is_short || rows < ST_SHORT_ROW);
  if (!*is_added) return ST_OK;
  const size_t motion_bytes =
      (size_t)st_divide_up(loop->count, ST_MOVED_TOGETHER) * sizeof(st_motions);
  const int slot_count = 2 * program->result_count + program->node_count + ST_MOST_PORTS;
  const size_t scalar_bytes = (size_t)program->scalar_count * sizeof(st_element);
  const size_t head_bytes = (size_t)st_round_up(sizeof(st_replay_call), ST_CACHE_LINE);
  const size_t bytes = head_bytes + motion_bytes + (size_t)slot_count * sizeof(char *) +
                       (size_t)loop->count * sizeof(st_call_operand) + scalar_bytes;
  st_replay_call *call = st_allocate_aligned(engine, bytes + st_schedule_bytes(program));
  if (!call) return ST_NO_MEMORY;
  (*replay)->calls[(*replay)->count++] = memset(call, 0, bytes);
  call->operand_count = loop->count;
  call->result_count = program->result_count;
  call->rows = rows;
  call->columns = columns;
  call->motions = (st_motions *)((char *)call + head_bytes);
  call->slots = (char **)((char *)call->motions + motion_bytes);
  call->operands = (st_call_operand *)(call->slots + slot_count);
  const st_element *scalars = memcpy(call->operands + loop->count, job->job->scalars, scalar_bytes);
  uint8_t spacings[ST_MAX_OPERANDS];
  const uint64_t uniform = describe_operands(call, job, engine->arch, spacings);
  call->is_move = is_copy && (call->staged || is_short);
  st_schedule_program(&call->schedule, (char *)call + bytes, program, engine->arch,
                      (st_schedule_hints){.uniform = uniform,
                                          .row_length = columns,
                                          .prefers_formulas = true,
                                          .spacings = spacings});
  call->formula = call->is_move ? NULL : lone_formula(call, engine->arch);
  if (call->formula && job->may_widen) widen(call, job);
  look_ahead(*replay, call, job);
  *is_added = lay_out(*replay, call, program, scalars);
  return ST_OK;
}

/* Gives each lookahead to the dearest formula that has none, whose work can hide it. */
static void share_lookaheads(st_replay *replay) {
  while (replay->waiting_count > 0) {
    st_replay_call *best = NULL;
    for (int i = 0; i < replay->count; i++) {
      st_replay_call *call = replay->calls[i];
      if (call->formula && call->rows == 1 && !call->ahead.slot &&
          (!best || call->schedule.cost > best->schedule.cost))
        best = call;
    }
    if (!best) return;
    best->ahead = replay->waiting[--replay->waiting_count];
  }
}

void st_cpu_run_replay(st_replay *replay, int64_t count) {
  share_lookaheads(replay);
  replay->kernel->run(replay, count);
}

void st_cpu_free_replay(st_replay *replay) {
  for (int i = 0; replay && i < replay->count; i++) free(replay->calls[i]);
  free(replay);
}
