/* Writes the clauses for a run of a program's nodes, in their order. A value goes to a temporary
   only if the running value is about to change while a later node still needs it. */
#include "backend/cpu/math/scheduler.h"

/* A build that makes no tail calls takes a stack frame for each clause. */
enum { MOST_NODES = 64, NO_NODE = -1 };

typedef struct {
  st_scheduler *scheduler;
  const st_formula_table *table;
  const st_node *nodes;
  st_node_state *states;
  int first, end, width;
  int running;    /* the node whose value is in the registers */
  uint32_t taken; /* a bit for each temporary in use */
  st_formula formula;
} writer;

/* The codes of an operation whose running value is its first, second and third operand. */
static const uint8_t codes[ST_OP_END][ST_MAX_ARITY] = {
    [ST_OP_ADD] = {ST_CLAUSE_ADD, ST_CLAUSE_ADD},
    [ST_OP_SUB] = {ST_CLAUSE_SUB, ST_CLAUSE_SUB_FROM},
    [ST_OP_MUL] = {ST_CLAUSE_MUL, ST_CLAUSE_MUL},
    [ST_OP_DIV] = {ST_CLAUSE_DIV, ST_CLAUSE_DIV_INTO},
    [ST_OP_BAND] = {ST_CLAUSE_BAND, ST_CLAUSE_BAND},
    [ST_OP_BOR] = {ST_CLAUSE_BOR, ST_CLAUSE_BOR},
    [ST_OP_BXOR] = {ST_CLAUSE_BXOR, ST_CLAUSE_BXOR},
    [ST_OP_MINIMUM] = {ST_CLAUSE_MINIMUM},
    [ST_OP_MAXIMUM] = {ST_CLAUSE_MAXIMUM},
    [ST_OP_CLAMP] = {ST_CLAUSE_MAXIMUM},
    [ST_OP_EQ] = {ST_CLAUSE_EQ, ST_CLAUSE_EQ},
    [ST_OP_NE] = {ST_CLAUSE_NE, ST_CLAUSE_NE},
    [ST_OP_LT] = {ST_CLAUSE_LT, ST_CLAUSE_GT},
    [ST_OP_LE] = {ST_CLAUSE_LE, ST_CLAUSE_GE},
    [ST_OP_NEG] = {ST_CLAUSE_NEG},
    [ST_OP_BNOT] = {ST_CLAUSE_BNOT},
    [ST_OP_ABS] = {ST_CLAUSE_ABS},
    [ST_OP_SQRT] = {ST_CLAUSE_SQRT},
    [ST_OP_ROUND] = {ST_CLAUSE_ROUND},
    [ST_OP_FLOOR] = {ST_CLAUSE_FLOOR},
    [ST_OP_WHERE] = {ST_CLAUSE_CHOOSE, ST_CLAUSE_KEEP_IF, ST_CLAUSE_REPLACE_IF},
};

static st_dtype source_dtype(const writer *self, const st_node *node) {
  return st_operand_dtype(self->scheduler->program, node);
}

static st_piece find_piece(const st_formula_table *table, st_dtype dtype, int code, int uniform) {
  if (!table->of[dtype]) return NULL;
  st_piece own = (*table->of[dtype])[code][uniform];
  return own ? own : (*table->of[st_word_dtype(st_itemsize(dtype))])[code][uniform];
}

/* ST_CLAUSE_LOAD stands for a cast that changes no bits. */
static st_clause_code code_of_cast(st_dtype from, st_dtype to) {
  if (from == ST_BOOL) return ST_CLAUSE_FROM_FLAG;
  if (st_is_integer(from) && st_is_integer(to) && st_itemsize(from) == st_itemsize(to))
    return ST_CLAUSE_LOAD;
  if (from == ST_UINT8) return ST_CLAUSE_LOAD_BYTES;
  if (to == ST_UINT8) return ST_CLAUSE_STORE_BYTES;
  return from == ST_INT32 ? ST_CLAUSE_FROM_INT32 : ST_CLAUSE_NONE;
}

static bool is_inside(const writer *self, int node) {
  return node >= self->first && st_is_varying_step(self->scheduler, node);
}

/* Returns the width of the lanes that a node is computed in, or 0 if it needs a kernel. */
static int width_of(const writer *self, int index) {
  const st_node *node = &self->nodes[index];
  st_dtype dtype = source_dtype(self, node);
  bool reads_inside = false;
  for (int k = 0; k < st_node_arity(node); k++) {
    const int operand = node->operands[k];
    const st_node *source = &self->nodes[operand];
    if (source->dtype == ST_BOOL && self->states[operand].is_uniform) return 0;
    if (!is_inside(self, operand)) continue;
    reads_inside = true;
    /* Bytes that were narrowed as they were stored are in no register. */
    if (source->dtype != ST_BOOL && st_itemsize(source->dtype) != self->width) return 0;
  }
  int code;
  if (node->operation == ST_OP_CAST) {
    code = code_of_cast(dtype, node->dtype);
    if (code == ST_CLAUSE_LOAD_BYTES && reads_inside) return 0;
    if (code != ST_CLAUSE_STORE_BYTES) dtype = node->dtype;
  } else {
    code = codes[node->operation][0];
    if (dtype == ST_BOOL && (code == ST_CLAUSE_BAND || code == ST_CLAUSE_BOR ||
                             code == ST_CLAUSE_BXOR || code == ST_CLAUSE_BNOT))
      return reads_inside ? self->width : 1;
  }
  return find_piece(self->table, dtype, code, 0) ? (int)st_itemsize(dtype) : 0;
}

/* Finds where the formula ends, and returns how many nodes it computes. A value that it has read,
   or that is still needed, may take a port and a temporary. */
static int find_end(writer *self) {
  const st_program *program = self->scheduler->program;
  int count = 0, held = 0;
  self->width = width_of(self, self->first);
  for (int i = self->end = self->first; self->width && i < program->node_count; i++) {
    if (!st_is_varying_step(self->scheduler, i)) continue;
    const st_node *node = &self->nodes[i];
    const bool is_unread = !self->states[i].last_reader && self->states[i].result == ST_NO_SLOT;
    if (is_unread || count == MOST_NODES || held + ST_PORTS_PER_NODE > ST_MOST_PORTS ||
        width_of(self, i) != self->width)
      break;
    held++;
    for (int k = 0; k < st_node_arity(node); k++) {
      st_node_state *read = &self->states[node->operands[k]];
      if (read->is_uniform || read->port_of == self->first) continue;
      if (!is_inside(self, node->operands[k]))
        held++;
      else if (read->last_reader == i && read->result == ST_NO_SLOT)
        held--;
      else
        continue;
      read->port_of = (int16_t)self->first;
    }
    self->end = i + 1;
    count++;
  }
  return count;
}

static st_dtype lane_dtype(const writer *self, st_dtype dtype) {
  return dtype == ST_BOOL ? st_word_dtype(self->width) : dtype;
}

static st_clause *add_clause(writer *self, st_dtype dtype, int code, int uniform) {
  st_clause *clause = self->scheduler->clauses++;
  *clause = (st_clause){.piece = find_piece(self->table, lane_dtype(self, dtype), code, uniform)};
  return clause;
}

static void add_port(writer *self, int node, bool is_written) {
  const st_port port = {self->states[node].slot, (uint8_t)st_itemsize(self->nodes[node].dtype),
                        is_written};
  for (int i = 0; i < self->formula.port_count; i++)
    if (self->formula.ports[i].slot == port.slot) return;
  self->scheduler->ports[self->formula.port_count++] = port;
}

static void point_at(writer *self, int node, int16_t *slot, int16_t *mask) {
  const st_node_state *state = &self->states[node];
  const bool is_kept = state->temporary != ST_NO_SLOT;
  *slot = (int16_t)(is_kept ? self->scheduler->first_temporary + state->temporary : state->slot);
  *mask = is_kept ? 0 : -1;
  if (!is_kept && !state->is_uniform) add_port(self, node, false);
}

/* `x` and `y` are nodes, or NO_NODE. */
static void apply(writer *self, st_dtype dtype, int code, int x, int y) {
  const int uniform = (x != NO_NODE && self->states[x].is_uniform) |
                      (y != NO_NODE && self->states[y].is_uniform) << 1;
  st_clause *clause = add_clause(self, dtype, code, uniform);
  if (x != NO_NODE) point_at(self, x, &clause->x, &clause->x_mask);
  if (y != NO_NODE) point_at(self, y, &clause->y, &clause->y_mask);
}

/* Returns whether clauses can read a value. Bools in memory are no masks, and what the formula
   stores is only written. */
static bool is_readable(const writer *self, int node) {
  return self->states[node].temporary != ST_NO_SLOT ||
         (!is_inside(self, node) && self->nodes[node].dtype != ST_BOOL);
}

static int count_reads(const writer *self, int node, int first, int end) {
  int count = 0;
  for (int i = first; i < end; i++)
    for (int k = 0; k < st_node_arity(&self->nodes[i]); k++)
      count += self->nodes[i].operands[k] == node && !self->states[i].is_uniform;
  return count;
}

/* Keeps the running value if the nodes from `next` on read it more than `spare` times. */
static void keep_running(writer *self, int next, int spare) {
  const int node = self->running;
  if (node == NO_NODE || is_readable(self, node)) return;
  st_node_state *state = &self->states[node];
  if (count_reads(self, node, next, (int)st_min(self->end, state->last_reader + 1)) <= spare)
    return;
  state->temporary = (int16_t)__builtin_ctz(~self->taken);
  self->taken |= 1U << state->temporary;
  st_schedule *schedule = self->scheduler->schedule;
  schedule->temporary_count = (int)st_max(schedule->temporary_count, state->temporary + 1);
  apply(self, ST_BOOL, ST_CLAUSE_STORE, node, NO_NODE);
}

static void load(writer *self, int node, int reader) {
  if (self->running == node) return;
  keep_running(self, reader, 0);
  apply(self, ST_BOOL, is_readable(self, node) ? ST_CLAUSE_LOAD : ST_CLAUSE_LOAD_FLAGS, node,
        NO_NODE);
  self->running = node;
}

static bool is_square(const st_node *node) {
  return node->operation == ST_OP_MUL && st_is_float(node->dtype) &&
         node->operands[0] == node->operands[1];
}

/* Returns the operand that is best made the running value. */
static int choose_carried(const writer *self, const st_node *node) {
  int best = 0;
  for (int k = st_node_arity(node) - 1; k >= 0; k--) {
    if (!codes[node->operation][k]) continue;
    if (node->operands[k] == self->running) return k;
    if (!self->states[node->operands[k]].is_uniform) best = k;
  }
  return best;
}

static void write_operation(writer *self, int index) {
  const st_node *node = &self->nodes[index];
  const int arity = st_node_arity(node);
  for (int k = 0; k < arity; k++)
    if (node->operands[k] != self->running && !is_readable(self, node->operands[k]))
      load(self, node->operands[k], index);
  const int carried = choose_carried(self, node);
  load(self, node->operands[carried], index);
  keep_running(self, index, is_square(node) ? 2 : 1);
  const st_dtype dtype = source_dtype(self, node);
  const int code = codes[node->operation][carried];
  const int16_t *operands = node->operands;
  if (arity == 1 || is_square(node)) {
    apply(self, dtype, arity == 1 ? code : ST_CLAUSE_SQUARE, NO_NODE, NO_NODE);
  } else if (arity == 2) {
    apply(self, dtype, code, operands[1 - carried], NO_NODE);
  } else if (node->operation == ST_OP_CLAMP) {
    apply(self, dtype, code, operands[1], NO_NODE);
    apply(self, dtype, ST_CLAUSE_MINIMUM, operands[2], NO_NODE);
  } else {
    apply(self, dtype, code, operands[carried == 1 ? 2 : 1], operands[carried == 0 ? 2 : 0]);
  }
  self->running = index;
}

/* A cast to bytes is left to the clause that stores it. */
static void write_cast(writer *self, int index) {
  const st_node *node = &self->nodes[index];
  const st_clause_code code = code_of_cast(source_dtype(self, node), node->dtype);
  if (code == ST_CLAUSE_LOAD_BYTES) {
    keep_running(self, index, 0);
    apply(self, node->dtype, code, node->operands[0], NO_NODE);
  } else {
    load(self, node->operands[0], index);
    if (code == ST_CLAUSE_STORE_BYTES) return;
    keep_running(self, index, 1);
    if (code != ST_CLAUSE_LOAD) apply(self, node->dtype, code, NO_NODE, NO_NODE);
  }
  self->running = index;
}

/* If a node is a product that the next one only adds to the running value, or takes from it, this
   writes one clause for both and returns that next node. Otherwise it returns NO_NODE. */
static int write_product_term(writer *self, int index) {
  const st_node *product = &self->nodes[index];
  const int next = self->states[index].last_reader;
  if (product->operation != ST_OP_MUL || !st_is_float(product->dtype) || next >= self->end ||
      self->states[index].result != ST_NO_SLOT || product->operands[0] == self->running ||
      product->operands[1] == self->running)
    return NO_NODE;
  for (int i = index + 1; i < next; i++)
    if (st_is_varying_step(self->scheduler, i)) return NO_NODE;
  const st_node *sum = &self->nodes[next];
  const bool is_term = (sum->operation == ST_OP_ADD && sum->operands[1] == self->running) ||
                       ((sum->operation == ST_OP_ADD || sum->operation == ST_OP_SUB) &&
                        sum->operands[0] == self->running);
  if (!is_term) return NO_NODE;
  keep_running(self, index, 1);
  const int varying = self->states[product->operands[1]].is_uniform ? 0 : 1;
  apply(self, sum->dtype,
        sum->operation == ST_OP_ADD ? ST_CLAUSE_ADD_PRODUCT : ST_CLAUSE_SUB_PRODUCT,
        product->operands[1 - varying], product->operands[varying]);
  return self->running = next;
}

/* Returns the code that would store a node, which has the formula's width or is narrowed. */
static st_clause_code code_of_store(const writer *self, int index) {
  const st_scheduler *scheduler = self->scheduler;
  const st_dtype dtype = self->nodes[index].dtype;
  const int result = self->states[index].result;
  if (dtype == ST_BOOL) return ST_CLAUSE_STORE_FLAGS;
  if (st_itemsize(dtype) != self->width) return ST_CLAUSE_STORE_BYTES;
  if (scheduler->hints.may_condense && index == scheduler->program->results[0].node &&
      st_is_float(dtype))
    return ST_CLAUSE_CONDENSE;
  return result != ST_NO_SLOT && scheduler->hints.streamed >> result & 1 ? ST_CLAUSE_STREAM
                                                                         : ST_CLAUSE_STORE;
}

static void store_if_needed(writer *self, int index) {
  st_node_state *state = &self->states[index];
  if (state->result == ST_NO_SLOT && state->last_reader < self->end) return;
  state->slot = (int16_t)(state->result != ST_NO_SLOT ? state->result
                                                      : st_take_register(self->scheduler, index));
  const st_clause_code code = code_of_store(self, index);
  st_clause *clause = add_clause(self, self->nodes[self->running].dtype, code, 0);
  clause->x = state->slot;
  clause->x_mask = -1;
  add_port(self, index, true);
  self->formula.streams |= code == ST_CLAUSE_STREAM;
  self->formula.condenses |= code == ST_CLAUSE_CONDENSE;
}

/* Frees the temporaries of the operands that no later node of the formula reads. */
static void free_temporaries(writer *self, int index, int next) {
  const st_node *node = &self->nodes[index];
  for (int k = 0; k < st_node_arity(node); k++) {
    st_node_state *read = &self->states[node->operands[k]];
    if (read->temporary == ST_NO_SLOT ||
        count_reads(self, node->operands[k], next, (int)st_min(self->end, read->last_reader + 1)))
      continue;
    self->taken &= ~(1U << read->temporary);
    read->temporary = ST_NO_SLOT;
  }
}

static void write_nodes(writer *self) {
  for (int i = self->first; i < self->end; i++) {
    if (!st_is_varying_step(self->scheduler, i)) continue;
    const int sum = write_product_term(self, i);
    if (sum != NO_NODE) {
      free_temporaries(self, i, sum);
      i = sum;
    } else if (self->nodes[i].operation == ST_OP_CAST) {
      write_cast(self, i);
    } else {
      write_operation(self, i);
    }
    free_temporaries(self, i, i + 1);
    store_if_needed(self, i);
  }
  *self->scheduler->clauses++ = (st_clause){0};
}

/* Rows that are shorter than a group are slow, so they get narrower packets. */
static const st_formula_table *choose_table(const st_scheduler *self, int width) {
  const st_formula_table *table = ST_FOR_ARCH(self->arch, st_formulas);
  if (self->hints.row_length >= table->group_bytes / width) return table;
  for (int arch = (int)self->arch - 1; self->arch != ST_ARCH_NEON && arch >= ST_ARCH_SSE2; arch--) {
    const st_formula_table *narrower = ST_FOR_ARCH((st_arch)arch, st_formulas);
    if (self->hints.row_length >= narrower->group_bytes / width) return narrower;
  }
  return table;
}

int st_write_formula(st_scheduler *scheduler, int first) {
  const bool is_last = first + 1 == scheduler->program->node_count;
  if (is_last && !scheduler->hints.streamed && !scheduler->hints.may_condense) return first;
  writer self = {.scheduler = scheduler,
                 .table = ST_FOR_ARCH(scheduler->arch, st_formulas),
                 .nodes = scheduler->program->nodes,
                 .states = scheduler->nodes,
                 .first = first,
                 .running = NO_NODE};
  if (!self.table->run) return first;
  const int count = find_end(&self);
  if (count == 0) return first;
  const st_clause_code ending = code_of_store(&self, first);
  if (count == 1 && ending != ST_CLAUSE_STREAM && ending != ST_CLAUSE_CONDENSE) return first;
  self.table = choose_table(scheduler, self.width);
  self.formula = (st_formula){self.table->run, scheduler->clauses, scheduler->ports,
                              .width = (uint8_t)self.width};
  write_nodes(&self);
  scheduler->ports += self.formula.port_count;
  st_schedule *schedule = scheduler->schedule;
  schedule->steps[schedule->step_count++] = (st_step){.formula = self.formula};
  return self.end;
}
