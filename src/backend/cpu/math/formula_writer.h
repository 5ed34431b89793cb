/* What formula_writer.c shares with formula_extent.c, which decides the nodes that a formula takes,
   and with formula_terms.c. */
#ifndef ST_CPU_MATH_FORMULA_WRITER_H
#define ST_CPU_MATH_FORMULA_WRITER_H

#include "backend/cpu/math/scheduler.h"

enum { ST_NO_NODE = -1 };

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

static inline bool st_is_widening_load(int code) {
  return code >= ST_CLAUSE_LOAD_BYTES && code <= ST_CLAUSE_LOAD_UINT16;
}

/* Returns NULL if the dtype has no such clause. */
const st_clause *st_find_clause(const st_formula_table *table, st_dtype dtype, int code,
                                int variant);

static inline bool st_is_inside(const st_formula_writer *self, int node) {
  return node >= self->first && st_is_varying_step(self->scheduler, node);
}

/* Returns whether a value is bools in memory, which are no masks. */
static inline bool st_is_flags(const st_formula_writer *self, int node) {
  return self->nodes[node].dtype == ST_BOOL && !st_is_inside(self, node) &&
         self->states[node].temporary == ST_NO_SLOT;
}

/* Sets the formula's width and end, and returns how many nodes it computes. */
int st_find_formula_end(st_formula_writer *self);

/* Returns the node after this one that the formula computes, or its end. */
static inline int st_next_step(const st_formula_writer *self, int node) {
  while (++node < self->end && !st_is_varying_step(self->scheduler, node)) continue;
  return node;
}

static inline bool st_is_spaced_code(st_clause_code code) {
  return code == ST_CLAUSE_LOAD_SPACED || code == ST_CLAUSE_LOAD_SPACED_BYTES ||
         (code >= ST_CLAUSE_ADD_SPACED && code <= ST_CLAUSE_ADD_SPACED_BYTES_PRODUCT);
}

/* x and y are nodes, or ST_NO_NODE. */
typedef struct {
  st_clause_code code;
  st_dtype dtype;
  int x, y;
} st_term_clause;

/* Returns the one clause that does the work of both `term` and `reader`, if the running value is
   the reader's first operand and the term its second. Its code may be ST_CLAUSE_NONE. */
st_term_clause st_clause_of_term(const st_formula_writer *self, const st_node *reader, int term);

/* Marks the nodes that are deferred, once the formula has its end. */
void st_defer_terms(st_formula_writer *self);

#endif
