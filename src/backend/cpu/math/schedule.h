/* Turns a program into steps between numbered slots.

   The first slots are the job's operands, and then its scalars. A slot is uniform if it has one
   element that stands for a whole row. Next come those that uniform steps compute, then the
   temporaries of formulas, and last the registers, each one block long. */
#ifndef ST_CPU_MATH_SCHEDULE_H
#define ST_CPU_MATH_SCHEDULE_H

#include "backend/cpu/math/formula.h"
#include "backend/cpu/runtime/kernels.h"
#include "backend/job.h"

enum {
  ST_MAX_STEPS = ST_MAX_NODES + ST_MAX_RESULTS,
  ST_MAX_SLOTS = ST_MAX_OPERANDS + ST_MOST_PORTS + ST_MAX_STEPS
};

/* A step runs a kernel from `in` to `out`, or else a formula. */
typedef struct {
  st_kernel kernel;
  union {
    struct {
      int16_t out, in[ST_MAX_ARITY];
      uint8_t uniform;
    };
    st_formula formula;
  };
} st_step;

typedef struct {
  int uniform_count; /* the first steps fill the computed uniform slots, in order */
  int step_count;    /* of those and the rest */
  int temporary_count, register_count;
  int64_t widest;                 /* the largest itemsize in a register */
  int64_t cost, uniform_cost;     /* per element, and per row */
  int16_t folded[ST_MAX_RESULTS]; /* the slot that holds each folded result's elements */
  st_step *steps;
} st_schedule;

enum { ST_PORTS_PER_NODE = ST_MAX_ARITY + 1 };

static inline int st_computed_nodes(const st_program *program) {
  return program->node_count - program->input_count - program->scalar_count;
}

/* Returns the room that a program's steps and formulas may take. */
static inline size_t st_schedule_bytes(const st_program *program) {
  return (size_t)(st_computed_nodes(program) + program->result_count) *
         (sizeof(st_step) + ST_CLAUSES_PER_NODE * (sizeof(st_clause) + sizeof(int16_t)) +
          ST_PORTS_PER_NODE * sizeof(st_port));
}

typedef struct {
  uint64_t uniform;  /* a bit for each operand that is constant along a row */
  uint64_t streamed; /* a bit for each result that should bypass the caches */
  /* A bit for each input in the first-level cache whose rows start inside a cache line. The lines
     at both of their ends, and the next, may be read whole. */
  uint64_t shifted;
  uint64_t prefetched; /* a bit for each input that a formula should fetch ahead of its loads */
  bool may_condense; /* whether the one result is a sum along rows, which the last step may begin */
  bool prefers_formulas;   /* whether even one operation or a copy should be a formula */
  bool waits_for_memory;   /* whether the inputs come from main memory, and take little work */
  bool may_stack;          /* whether a lone formula would be given enough rows for stacks */
  const uint8_t *spacings; /* NULL, or for each operand 1 or what st_spacing_of has accepted */
  int64_t row_length;      /* that the steps will mostly be run on */
} st_schedule_hints;

/* Returns how many items apart the elements of an operand are, if the steps could read it where it
   lies. Otherwise it returns 0, and the operand has to be gathered first. */
int st_spacing_of(const st_program *program, int operand, int64_t stride, st_arch arch);

/* The steps go into `room`, which has st_schedule_bytes. */
void st_schedule_program(st_schedule *schedule, void *room, const st_program *program, st_arch arch,
                         st_schedule_hints hints);

/* Returns the scratch that st_place_slots takes. */
static inline int64_t st_slot_bytes(const st_schedule *schedule, int64_t register_pitch) {
  return (int64_t)schedule->uniform_count * ST_CACHE_LINE +
         (int64_t)schedule->temporary_count * ST_TEMPORARY_BYTES +
         schedule->register_count * register_pitch;
}

/* Sets every slot after the operands. `scratch` starts on a cache line. */
static inline void st_place_slots(const st_schedule *schedule, const st_program *program,
                                  const st_element *scalars, char *scratch, int64_t register_pitch,
                                  char **slots) {
  slots += program->result_count + program->input_count;
  for (int i = 0; i < program->scalar_count; i++) *slots++ = (char *)&scalars[i];
  for (int i = 0; i < schedule->uniform_count; i++, scratch += ST_CACHE_LINE) *slots++ = scratch;
  for (int i = 0; i < schedule->temporary_count; i++, scratch += ST_TEMPORARY_BYTES)
    slots[i] = scratch;
  for (int i = 0; i < schedule->register_count; i++, scratch += register_pitch)
    slots[ST_MOST_PORTS + i] = scratch;
}

/* Returns how many values it has written. With `in_place`, a result may be exactly an input. */
static inline int64_t st_run_step(const st_step *step, char **slots, int64_t count, bool in_place,
                                  st_due *due) {
  if (!step->kernel) return step->formula.run(&step->formula, slots, count, in_place, due);
  const void *in[] = {slots[step->in[0]], slots[step->in[1]], slots[step->in[2]]};
  step->kernel(count, slots[step->out], in, step->uniform);
  return count;
}

static inline void st_run_uniform_steps(const st_schedule *schedule, char **slots) {
  for (int i = 0; i < schedule->uniform_count; i++)
    st_run_step(&schedule->steps[i], slots, 1, false, NULL);
}

/* Runs the other steps on one block, and returns how many values the last has written. */
static inline int64_t st_run_steps(const st_schedule *schedule, char **slots, int64_t count,
                                   bool in_place, st_due *due) {
  const st_step *step = schedule->steps + schedule->uniform_count;
  for (const st_step *end = schedule->steps + schedule->step_count; step < end; step++)
    count = st_run_step(step, slots, count, in_place, due);
  return count;
}

#endif
