/* What formula_extent.c, which decides the nodes that a formula takes, shares with
   formula_writer.c. */
#ifndef ST_CPU_MATH_FORMULA_WRITER_H
#define ST_CPU_MATH_FORMULA_WRITER_H

#include "backend/cpu/math/scheduler.h"

typedef struct {
  st_scheduler *scheduler;
  const st_formula_table *table;
  const st_node *nodes;
  st_node_state *states;
  int first, end, width;
  int running;    /* the node whose value is in the registers */
  uint32_t taken; /* a bit for each temporary in use */
  st_formula formula;
} st_formula_writer;

/* The codes of an operation whose running value is its first, second and third operand. */
extern const uint8_t st_clause_codes[ST_OP_END][ST_MAX_ARITY];

/* ST_CLAUSE_LOAD stands for a cast that changes no bits. */
st_clause_code st_code_of_cast(st_dtype from, st_dtype to);

/* Returns NULL if the dtype has no such clause. */
const st_clause *st_find_clause(const st_formula_table *table, st_dtype dtype, int code,
                                int variant);

static inline bool st_is_inside(const st_formula_writer *self, int node) {
  return node >= self->first && st_is_varying_step(self->scheduler, node);
}

/* Sets the formula's width and end, and returns how many nodes it computes. */
int st_find_formula_end(st_formula_writer *self);

#endif
