/* Finds the nodes of a formula that need no temporary, because one clause of their reader can
   compute them too. Such a term is deferred: each reader computes it, from its leaves. */
#include "backend/cpu/math/formula_writer.h"

static const st_term_clause no_clause = {ST_CLAUSE_NONE, ST_BOOL, ST_NO_NODE, ST_NO_NODE};

static bool is_uniform(const st_formula_writer *self, int node) {
  return self->states[node].is_uniform;
}

static bool is_spaced(const st_formula_writer *self, int node) {
  return self->states[node].spacing > 1 && self->states[node].temporary == ST_NO_SLOT;
}

/* Returns whether a term may take in one of its operands, which only it reads. */
static bool is_part(const st_formula_writer *self, int node, int term) {
  const st_node_state *state = &self->states[node];
  return st_is_inside(self, node) && state->result == ST_NO_SLOT && state->last_reader == term &&
         state->reader_count == 1 && self->states[term].reader_count == 1;
}

static bool is_cast_of_spaced(const st_formula_writer *self, int node) {
  const st_node *cast = &self->nodes[node];
  return st_is_inside(self, node) && cast->operation == ST_OP_CAST &&
         self->nodes[cast->operands[0]].dtype == ST_UINT8 && is_spaced(self, cast->operands[0]);
}

/* A uniform operand is x. */
static st_term_clause clause_of_pair(const st_formula_writer *self, st_clause_code code,
                                     const st_node *node) {
  const int first = is_uniform(self, node->operands[1]);
  const st_term_clause clause = {code, node->dtype, node->operands[first],
                                 node->operands[1 - first]};
  return is_spaced(self, clause.x) || is_spaced(self, clause.y) ? no_clause : clause;
}

static st_term_clause clause_of_product(const st_formula_writer *self, int index, bool adds) {
  const st_node *node = &self->nodes[index];
  const int first = is_uniform(self, node->operands[1]);
  const int x = node->operands[first], y = node->operands[1 - first];
  if (x == y && adds && self->nodes[x].operation == ST_OP_SUB && is_part(self, x, index))
    return clause_of_pair(self, ST_CLAUSE_ADD_DISTANCE, &self->nodes[x]);
  if (x == y && !is_spaced(self, x))
    return (st_term_clause){adds ? ST_CLAUSE_ADD_SQUARE : ST_CLAUSE_SUB_SQUARE, node->dtype, x,
                            ST_NO_NODE};
  if (adds && is_uniform(self, x) && is_spaced(self, y))
    return (st_term_clause){ST_CLAUSE_ADD_SPACED_PRODUCT, node->dtype, x, y};
  if (adds && is_uniform(self, x) && is_cast_of_spaced(self, y) && is_part(self, y, index))
    return (st_term_clause){ST_CLAUSE_ADD_SPACED_BYTES_PRODUCT, node->dtype, x,
                            self->nodes[y].operands[0]};
  return clause_of_pair(self, adds ? ST_CLAUSE_ADD_PRODUCT : ST_CLAUSE_SUB_PRODUCT, node);
}

static st_term_clause clause_of_condition(const st_formula_writer *self, const st_node *test,
                                          bool is_or) {
  if (test->operation != ST_OP_EQ && test->operation != ST_OP_LT && test->operation != ST_OP_LE)
    return no_clause;
  const int turned = is_uniform(self, test->operands[0]);
  const int x = test->operands[turned], y = test->operands[1 - turned];
  if (!is_uniform(self, y) || is_spaced(self, x)) return no_clause;
  int code = test->operation == ST_OP_EQ   ? ST_CLAUSE_AND_EQ
             : test->operation == ST_OP_LT ? (turned ? ST_CLAUSE_AND_GT : ST_CLAUSE_AND_LT)
                                           : (turned ? ST_CLAUSE_AND_GE : ST_CLAUSE_AND_LE);
  if (is_or) code += ST_CLAUSE_OR_EQ - ST_CLAUSE_AND_EQ;
  return (st_term_clause){(st_clause_code)code, self->nodes[x].dtype, x, y};
}

st_term_clause st_clause_of_term(const st_formula_writer *self, const st_node *reader, int term) {
  const st_node *node = &self->nodes[term];
  const bool adds = reader->operation == ST_OP_ADD;
  if (adds && st_is_float(node->dtype) && is_spaced(self, term))
    return (st_term_clause){ST_CLAUSE_ADD_SPACED, node->dtype, term, ST_NO_NODE};
  const bool is_or = reader->operation == ST_OP_BOR,
             is_logic = is_or || reader->operation == ST_OP_BAND;
  if (is_logic && st_is_flags(self, term))
    return (st_term_clause){is_or ? ST_CLAUSE_OR_FLAGS : ST_CLAUSE_AND_FLAGS, ST_BOOL, term,
                            ST_NO_NODE};
  if (!st_is_inside(self, term)) return no_clause;
  if (is_logic) return clause_of_condition(self, node, is_or);
  if (!adds && reader->operation != ST_OP_SUB) return no_clause;
  const int source = node->operands[0];
  if (st_is_float(node->dtype) && node->operation == ST_OP_MUL)
    return clause_of_product(self, term, adds);
  if (node->operation == ST_OP_MUL &&
      st_find_clause(self->table, node->dtype, ST_CLAUSE_ADD_PRODUCT, 0))
    return clause_of_pair(self, adds ? ST_CLAUSE_ADD_PRODUCT : ST_CLAUSE_SUB_PRODUCT, node);
  if (adds && is_cast_of_spaced(self, term))
    return (st_term_clause){ST_CLAUSE_ADD_SPACED_BYTES, node->dtype, source, ST_NO_NODE};
  /* A true lane is -1. */
  if (st_is_integer(node->dtype) && node->operation == ST_OP_CAST &&
      self->nodes[source].dtype == ST_BOOL && st_is_inside(self, source))
    return (st_term_clause){adds ? ST_CLAUSE_SUB : ST_CLAUSE_ADD, node->dtype, source, ST_NO_NODE};
  return no_clause;
}

/* Deferring must not keep more values at once, and repeating a term must take no more loads. */
static bool is_worth_deferring(const st_formula_writer *self, int term, st_term_clause clause) {
  enum { MOST_READERS = 3 };
  const st_node_state *state = &self->states[term];
  const bool has_two =
      clause.y != ST_NO_NODE && !is_uniform(self, clause.x) && !is_uniform(self, clause.y);
  const bool is_plain =
      !has_two && clause.code != ST_CLAUSE_ADD_DISTANCE && !st_is_spaced_code(clause.code);
  if (state->reader_count > (is_plain ? MOST_READERS : 1)) return false;
  return !has_two || !(st_is_inside(self, clause.x) && st_is_inside(self, clause.y)) ||
         st_next_step(self, term) == state->last_reader;
}

static int count_operands(const st_node *reader, int node) {
  int count = 0;
  for (int k = 0; k < st_node_arity(reader); k++) count += reader->operands[k] == node;
  return count;
}

/* Returns the clause of its last reader, or none unless each reader has one. */
static st_term_clause clause_of_readers(const st_formula_writer *self, int term) {
  st_term_clause clause = no_clause;
  for (int i = self->states[term].last_reader, left = self->states[term].reader_count; left > 0;
       i--) {
    const st_node *reader = &self->nodes[i];
    const int reads = count_operands(reader, term);
    if (reads == 0) continue;
    clause = st_clause_of_term(self, reader, term);
    if (reads > 1 || clause.code == ST_CLAUSE_NONE || self->states[i].is_deferred) return no_clause;
    left--;
  }
  return clause;
}

void st_defer_terms(st_formula_writer *self) {
  for (int i = self->end - 1; i >= self->first; i--) {
    st_node_state *state = &self->states[i];
    if (!st_is_inside(self, i) || state->is_deferred || state->result != ST_NO_SLOT ||
        state->last_reader >= self->end)
      continue;
    const st_term_clause clause = clause_of_readers(self, i);
    if (clause.code == ST_CLAUSE_NONE || !is_worth_deferring(self, i, clause)) continue;
    state->is_deferred = true;
    const st_node *node = &self->nodes[i];
    for (int k = 0; k < st_node_arity(node); k++)
      if (node->operands[k] != clause.x && node->operands[k] != clause.y)
        self->states[node->operands[k]].is_deferred = true;
  }
}
