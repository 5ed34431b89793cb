/* The state that schedule.c, which places values and calls kernels, shares with formula_writer.c.
 */
#ifndef ST_CPU_MATH_SCHEDULER_H
#define ST_CPU_MATH_SCHEDULER_H

#include "backend/cpu/math/schedule.h"

enum { ST_NO_SLOT = -1 };

typedef struct {
  int16_t slot;        /* where later steps find its value */
  int16_t last_reader; /* a node, or ST_MAX_NODES if it is read after all of them */
  int16_t result;      /* the result's operand that it is computed straight into, or ST_NO_SLOT */
  int16_t reader_count;
  bool is_uniform;
  uint8_t spacing;
  /* These are for the formula that is being written. */
  bool is_deferred; /* see formula_terms.c */
  int16_t last_use; /* the last of its steps that reads the value, if only through a term */
  int16_t temporary;
  int16_t counted_by; /* the first node of the last formula that has counted it as a port */
  bool is_stored;     /* true once a formula has put it in its slot, as it is */
} st_node_state;

typedef struct {
  st_schedule *schedule;
  const st_program *program;
  st_arch arch;
  st_schedule_hints hints;
  st_clause *clauses; /* the room that is left */
  st_port *ports;
  int16_t *mentions;
  int first_temporary, free_count;
  int16_t free_registers[ST_MAX_STEPS];
  st_node_state nodes[ST_MAX_NODES];
} st_scheduler;

static inline bool st_is_varying_step(const st_scheduler *self, int node) {
  return !self->nodes[node].is_uniform && st_node_arity(&self->program->nodes[node]) > 0;
}

static inline int16_t st_take_register(st_scheduler *self, int node) {
  st_schedule *schedule = self->schedule;
  schedule->widest = st_max(schedule->widest, st_itemsize(self->program->nodes[node].dtype));
  if (self->free_count > 0) return self->free_registers[--self->free_count];
  return (int16_t)(self->first_temporary + ST_MOST_PORTS + schedule->register_count++);
}

/* Schedules the nodes from `first` on as one formula, and returns the node after them. It returns
   `first`, and does nothing, if a kernel would do as well. */
int st_write_formula(st_scheduler *scheduler, int first);

/* Adds a formula that copies a stored result to its operand, or returns false. */
bool st_write_copy(st_scheduler *scheduler, int result);

#endif
