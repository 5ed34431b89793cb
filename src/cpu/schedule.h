/* Turns a program into kernel calls between numbered slots.

   The first slots are the job's streams. Next come the uniform slots, each one packet of a value
   that is the same along a row, and last the registers, each one block long. */
#ifndef ST_CPU_SCHEDULE_H
#define ST_CPU_SCHEDULE_H

#include "core/program.h"
#include "cpu/kernels.h"

enum {
  ST_MAX_STEPS = ST_MAX_NODES + ST_MAX_RESULTS,
  ST_MAX_SLOTS = ST_MAX_OPERANDS + ST_MAX_STEPS
};

typedef struct {
  st_kernel kernel; /* NULL, among the uniform steps, for a leaf */
  int16_t out, in[ST_MAX_ARITY];
  int16_t node;
  uint8_t uniform;
} st_step;

typedef struct {
  int uniform_count; /* the first steps fill the uniform slots, in order */
  int step_count;    /* of those and the rest */
  int register_count;
  int64_t widest;                 /* the largest itemsize in a register */
  int64_t cost;                   /* per element */
  int16_t folded[ST_MAX_RESULTS]; /* the slot that holds each folded result's elements */
  st_step steps[ST_MAX_STEPS];
} st_schedule;

static inline void st_run_step(const st_step *step, char *const *slots, int64_t count,
                               unsigned uniform) {
  const void *in[] = {slots[step->in[0]], slots[step->in[1]], slots[step->in[2]]};
  step->kernel(count, slots[step->out], in, uniform);
}

/* `uniform` has a bit for each stream that is constant along a row, and `streamed` for each result
   that should bypass the caches. */
void st_schedule_program(st_schedule *schedule, const st_program *program, st_arch arch,
                         uint64_t uniform, uint64_t streamed);

#endif
