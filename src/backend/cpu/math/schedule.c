#include "backend/cpu/math/schedule.h"

enum { NO_SLOT = -1 };

typedef struct {
  int16_t slot;
  int16_t readers; /* that are still to come */
  bool is_uniform, is_absorbed;
  /* For float arithmetic: the operand that is the running value, whether that one is computed in
     the same formula, and whether the other is, being a product. */
  bool is_clause, extends, has_product;
  uint8_t carried;
  uint8_t clauses; /* of its formula so far, after the load */
} node_state;

typedef struct {
  st_schedule *schedule;
  const st_program *program;
  st_arch arch;
  st_schedule_hints hints;
  int first_register;
  int free_count;
  int16_t free_registers[ST_MAX_STEPS];
  node_state nodes[ST_MAX_NODES];
} scheduler;

static void count_readers(scheduler *self, uint64_t uniform) {
  const st_program *program = self->program;
  for (int i = 0; i < program->node_count; i++) {
    const st_node *node = &program->nodes[i];
    node_state state = {.slot = NO_SLOT, .is_uniform = true};
    if (node->operation == ST_OP_INPUT || node->operation == ST_OP_INDEX) {
      state.slot = (int16_t)(program->result_count + node->operands[0]);
      state.is_uniform = uniform >> state.slot & 1;
    }
    for (int k = 0; k < st_node_arity(node); k++) {
      self->nodes[node->operands[k]].readers++;
      state.is_uniform &= self->nodes[node->operands[k]].is_uniform;
    }
    self->nodes[i] = state;
  }
  for (int i = 0; i < program->result_count; i++) self->nodes[program->results[i].node].readers++;
}

static bool is_arithmetic(const st_node *node) {
  st_operation operation = node->operation;
  return st_is_float(node->dtype) && (operation == ST_OP_ADD || operation == ST_OP_SUB ||
                                      operation == ST_OP_MUL || operation == ST_OP_DIV);
}

static bool is_square(const st_node *node) {
  return node->operation == ST_OP_MUL && node->operands[0] == node->operands[1];
}

/* Returns whether operand `k` of `reader` needs no place of its own, and could be its running
 * value. */
static bool can_carry(const scheduler *self, const st_node *reader, int k) {
  const st_node *node = &self->program->nodes[reader->operands[k]];
  const node_state *state = &self->nodes[reader->operands[k]];
  if (state->is_uniform || state->readers != (is_square(reader) ? 2 : 1)) return false;
  return (state->is_clause && state->clauses + 1 < ST_MOST_CLAUSES) ||
         (node->operation == ST_OP_CAST && node->dtype == ST_FLOAT32 &&
          st_operand_dtype(self->program, node) == ST_UINT8);
}

static bool is_lone_product(const scheduler *self, const st_node *reader, int k) {
  int operand = reader->operands[k];
  bool suits = reader->operation == ST_OP_ADD || (reader->operation == ST_OP_SUB && k == 1);
  return suits && can_carry(self, reader, k) &&
         self->program->nodes[operand].operation == ST_OP_MUL && !self->nodes[operand].extends &&
         !self->nodes[reader->operands[1 - k]].is_uniform;
}

/* Returns whether a node is where(v == v, v, uniform), as a reduction that skips NaN has. */
static bool replaces_nan(const scheduler *self, const st_node *node) {
  if (node->operation != ST_OP_WHERE || !st_is_float(node->dtype)) return false;
  const st_node *test = &self->program->nodes[node->operands[0]];
  return test->operation == ST_OP_EQ && test->operands[0] == node->operands[1] &&
         test->operands[1] == node->operands[1] && self->nodes[node->operands[0]].readers == 1 &&
         self->nodes[node->operands[2]].is_uniform;
}

static void join_formula(scheduler *self, int index) {
  const st_node *node = &self->program->nodes[index];
  node_state *state = &self->nodes[index];
  state->is_clause = is_arithmetic(node) || replaces_nan(self, node);
  if (!state->is_clause) return;
  if (node->operation == ST_OP_WHERE) {
    state->carried = 1;
    self->nodes[node->operands[0]].is_absorbed = true;
    self->nodes[node->operands[1]].readers -= 2;
  } else if (is_lone_product(self, node, 1) || is_lone_product(self, node, 0)) {
    state->has_product = true;
    state->carried = !is_lone_product(self, node, 1);
    self->nodes[node->operands[1 - state->carried]].is_absorbed = true;
  } else {
    state->carried = self->nodes[node->operands[0]].is_uniform ||
                     (!can_carry(self, node, 0) && can_carry(self, node, 1));
  }
  state->extends = can_carry(self, node, state->carried);
  node_state *carried = &self->nodes[node->operands[state->carried]];
  carried->is_absorbed = state->extends;
  state->clauses = (uint8_t)(1 + (state->extends ? carried->clauses : 0));
}

static int16_t take_register(scheduler *self, int index) {
  st_schedule *schedule = self->schedule;
  schedule->widest = st_max(schedule->widest, st_itemsize(self->program->nodes[index].dtype));
  if (self->free_count > 0) return self->free_registers[--self->free_count];
  return (int16_t)(self->first_register + schedule->register_count++);
}

/* A step takes its output's register before it reads, so the two never coincide. */
static int16_t read_slot(scheduler *self, int index) {
  node_state *read = &self->nodes[index];
  if (--read->readers == 0 && !read->is_uniform && read->slot >= self->first_register)
    self->free_registers[self->free_count++] = read->slot;
  return read->slot;
}

static st_step *add_step(scheduler *self, int index, int16_t out) {
  st_step *step = &self->schedule->steps[self->schedule->step_count++];
  *step = (st_step){.out = out, .node = (int16_t)index};
  return step;
}

/* A uniform step computes one value, from operands that it need not know are uniform. */
static void set_operands(scheduler *self, st_step *step, const int16_t *operands, int count,
                         bool is_uniform) {
  for (int k = 0; k < count; k++) {
    step->in[k] = read_slot(self, operands[k]);
    step->uniform |= (uint8_t)((!is_uniform && self->nodes[operands[k]].is_uniform) << k);
  }
}

static void emit_kernel(scheduler *self, int index, int16_t out) {
  const st_node *node = &self->program->nodes[index];
  st_step *step = add_step(self, index, out);
  if (st_node_arity(node) == 0) return;
  st_dtype dtype = st_is_complex(node->dtype) ? node->dtype : st_operand_dtype(self->program, node);
  step->kernel = node->operation == ST_OP_CAST
                     ? st_cast_for(self->arch, dtype, node->dtype)
                     : st_math_for(self->arch, dtype)->operations[node->operation];
  set_operands(self, step, node->operands, st_node_arity(node), self->nodes[index].is_uniform);
}

static st_clause_code code_of(const st_node *node, const node_state *state) {
  if (state->has_product)
    return node->operation == ST_OP_ADD ? ST_CLAUSE_ADD_PRODUCT : ST_CLAUSE_SUB_PRODUCT;
  if (node->operation == ST_OP_WHERE) return ST_CLAUSE_REPLACE_NAN;
  if (node->operation == ST_OP_SUB) return state->carried ? ST_CLAUSE_SUB_FROM : ST_CLAUSE_SUB;
  if (node->operation == ST_OP_DIV) return state->carried ? ST_CLAUSE_DIV_INTO : ST_CLAUSE_DIV;
  return node->operation == ST_OP_ADD ? ST_CLAUSE_ADD : ST_CLAUSE_MUL;
}

/* A slot that the clause does not read is `spare`. */
static st_clause clause_of(scheduler *self, int index, int16_t spare) {
  const st_node *node = &self->program->nodes[index];
  const node_state *state = &self->nodes[index];
  if (is_square(node) && state->extends) return (st_clause){ST_CLAUSE_SQUARE, spare, spare};
  int x = node->operands[node->operation == ST_OP_WHERE ? 2 : 1 - state->carried];
  st_clause clause = {.code = (int16_t)code_of(node, state), .y = spare};
  if (state->has_product) {
    const int16_t *factors = self->program->nodes[x].operands;
    int varying = self->nodes[x].carried;
    clause.y = read_slot(self, factors[varying]);
    x = factors[1 - varying];
  }
  clause.x = read_slot(self, x);
  if (self->nodes[x].is_uniform) clause.code += ST_CLAUSE_UNIFORM;
  return clause;
}

static int carried_node(const scheduler *self, int index) {
  return self->program->nodes[index].operands[self->nodes[index].carried];
}

/* Walks back from the last node, so the clauses are written from their end. */
static void emit_formula(scheduler *self, int index, int16_t out, st_ending ending) {
  st_schedule *schedule = self->schedule;
  st_step *step = add_step(self, index, out);
  step->formula = ST_FOR_ARCH(self->arch, st_formulas)->of[self->program->nodes[index].dtype];
  step->ending = (uint8_t)ending;
  step->first_clause = (int16_t)schedule->clause_count;
  schedule->clause_count += 2;
  for (int node = index;
       self->nodes[node].extends && self->nodes[carried_node(self, node)].is_clause;
       node = carried_node(self, node))
    schedule->clause_count++;
  step->end_clause = (int16_t)schedule->clause_count;
  for (int place = step->end_clause - 1; place > step->first_clause;
       place--, index = carried_node(self, index))
    schedule->clauses[place] = clause_of(self, index, out);
  bool is_bytes = self->nodes[index].is_absorbed;
  if (is_bytes) index = self->program->nodes[index].operands[0];
  schedule->clauses[step->first_clause] =
      (st_clause){is_bytes ? ST_CLAUSE_LOAD_BYTES : ST_CLAUSE_LOAD, read_slot(self, index), out};
}

/* Returns the operand of a stored result that this node can be computed straight into, if any. Only
   a formula can stream, and only what is not read again should. */
static int16_t direct_operand(const scheduler *self, int index) {
  bool can_stream = self->nodes[index].is_clause && self->nodes[index].readers == 1;
  for (int i = 0; i < self->program->result_count; i++) {
    st_result result = self->program->results[i];
    if (result.node == index && result.fold == ST_OP_NONE &&
        (can_stream || !(self->hints.streamed >> i & 1)))
      return (int16_t)i;
  }
  return NO_SLOT;
}

static void emit_varying(scheduler *self, int index) {
  node_state *state = &self->nodes[index];
  int16_t out = direct_operand(self, index);
  st_ending ending =
      out != NO_SLOT && self->hints.streamed >> out & 1 ? ST_ENDING_STREAM : ST_ENDING_STORE;
  if (self->hints.may_condense && index == self->program->results[0].node)
    ending = ST_ENDING_CONDENSE;
  if (out == NO_SLOT) out = take_register(self, index);
  bool is_compound =
      state->extends || state->has_product || self->program->nodes[index].operation == ST_OP_WHERE;
  if (state->is_clause && (is_compound || ending != ST_ENDING_STORE))
    emit_formula(self, index, out, ending);
  else
    emit_kernel(self, index, out);
  state->slot = out;
}

static const st_math_kernels *bit_movers(const scheduler *self, int index) {
  return st_math_for(self->arch, st_word_dtype(st_itemsize(self->program->nodes[index].dtype)));
}

/* Brings each result that is not there yet to its operand, or for a fold, to a whole block. */
static void emit_results(scheduler *self) {
  for (int i = 0; i < self->program->result_count; i++) {
    st_result result = self->program->results[i];
    node_state *state = &self->nodes[result.node];
    int16_t *folded = &self->schedule->folded[i];
    *folded = state->slot;
    if (result.fold == ST_OP_NONE ? state->slot == i : !state->is_uniform) continue;
    if (result.fold != ST_OP_NONE) *folded = take_register(self, result.node);
    const st_math_kernels *movers = bit_movers(self, result.node);
    st_step *step = add_step(self, result.node, (int16_t)(result.fold == ST_OP_NONE ? i : *folded));
    step->kernel =
        self->hints.streamed >> i & 1 && !state->is_uniform ? movers->stream : movers->copy;
    set_operands(self, step, &result.node, 1, false);
  }
}

void st_schedule_program(st_schedule *schedule, void *room, const st_program *program, st_arch arch,
                         st_schedule_hints hints) {
  int operands = program->result_count + program->input_count;
  scheduler self;
  self.schedule = schedule;
  self.program = program;
  self.arch = arch;
  self.hints = hints;
  self.free_count = 0;
  self.first_register = ST_MAX_SLOTS;
  schedule->step_count = schedule->register_count = schedule->clause_count = 0;
  schedule->steps = room;
  schedule->clauses = (st_clause *)(schedule->steps + program->node_count + program->result_count);
  schedule->widest = 1;
  schedule->cost = 0;
  count_readers(&self, hints.uniform);
  for (int i = 0; i < program->node_count; i++) {
    if (self.nodes[i].is_uniform) {
      self.nodes[i].slot = (int16_t)(operands + schedule->step_count);
      emit_kernel(&self, i, self.nodes[i].slot);
    } else {
      join_formula(&self, i);
      schedule->cost += st_operations[program->nodes[i].operation].cost;
    }
  }
  schedule->uniform_count = schedule->step_count;
  self.first_register = operands + schedule->uniform_count;
  for (int i = 0; i < program->node_count; i++)
    if (self.nodes[i].slot == NO_SLOT && !self.nodes[i].is_absorbed && self.nodes[i].readers > 0)
      emit_varying(&self, i);
  emit_results(&self);
  schedule->cost = st_max(schedule->cost, 1);
}
