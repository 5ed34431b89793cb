/* Turns a program into kernel calls between numbered slots.

   The first slots are the job's operands. Next come the uniform slots, each one packet of a value
   that is the same along a row, and last the registers, each one block long. */
#ifndef ST_CPU_MATH_SCHEDULE_H
#define ST_CPU_MATH_SCHEDULE_H

#include "backend/cpu/math/formula.h"
#include "backend/cpu/runtime/kernels.h"
#include "backend/job.h"

enum {
  ST_MAX_STEPS = ST_MAX_NODES + ST_MAX_RESULTS,
  ST_MAX_SLOTS = ST_MAX_OPERANDS + ST_MAX_STEPS
};

/* A step runs a kernel on `in`, or a formula. A uniform step for an input or a number has neither.
 */
typedef struct {
  st_kernel kernel;
  st_formula_kernel formula;
  int16_t out, in[ST_MAX_ARITY];
  int16_t node, first_clause, end_clause;
  uint8_t uniform, ending;
} st_step;

typedef struct {
  int uniform_count; /* the first steps fill the uniform slots, in order */
  int step_count;    /* of those and the rest */
  int register_count, clause_count;
  int64_t widest;                 /* the largest itemsize in a register */
  int64_t cost;                   /* per element */
  int16_t folded[ST_MAX_RESULTS]; /* the slot that holds each folded result's elements */
  st_step *steps;
  st_clause *clauses;
} st_schedule;

/* Returns the room that a program's steps and clauses may take. */
static inline size_t st_schedule_bytes(const st_program *program) {
  return (size_t)(program->node_count + program->result_count) * sizeof(st_step) +
         2 * (size_t)program->node_count * sizeof(st_clause);
}

/* Returns the step's formula, set up for one row. */
static inline st_formula st_formula_of(const st_step *step, const st_clause *clauses,
                                       char *const *slots) {
  return (st_formula){.clauses = clauses + step->first_clause,
                      .end = clauses + step->end_clause,
                      .slots = slots,
                      .ending = step->ending,
                      .rows = 1};
}

/* Returns how many values it has written. */
static inline int64_t st_run_step(const st_step *step, const st_clause *clauses, char *const *slots,
                                  int64_t count) {
  if (step->formula) {
    st_formula formula = st_formula_of(step, clauses, slots);
    return step->formula(&formula, count, slots[step->out]);
  }
  const void *in[] = {slots[step->in[0]], slots[step->in[1]], slots[step->in[2]]};
  step->kernel(count, slots[step->out], in, step->uniform);
  return count;
}

typedef struct {
  uint64_t uniform;  /* a bit for each operand that is constant along a row */
  uint64_t streamed; /* a bit for each result that should bypass the caches */
  bool may_condense; /* whether the one result is a sum along rows, which the last step may begin */
} st_schedule_hints;

/* The steps and clauses go into `room`, which has st_schedule_bytes. */
void st_schedule_program(st_schedule *schedule, void *room, const st_program *program, st_arch arch,
                         st_schedule_hints hints);

#endif
