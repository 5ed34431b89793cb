/* Writes the clauses for a run of a program's nodes, in their order. A value goes to a temporary
   only if the running value is about to change while a later node still needs it. */
#include "backend/cpu/math/formula_writer.h"

static st_dtype lane_dtype(const st_formula_writer *self, st_dtype dtype) {
  return dtype == ST_BOOL ? st_word_dtype(self->width) : dtype;
}

static bool is_shifted(const st_formula_writer *self, int node) {
  return node != ST_NO_NODE && self->nodes[node].operation == ST_OP_INPUT &&
         self->scheduler->hints.shifted >> self->states[node].slot & 1;
}

static st_port port_of(const st_formula_writer *self, int node, bool is_written) {
  const int16_t slot = self->states[node].slot;
  return (st_port){
      slot, (uint8_t)st_itemsize(self->nodes[node].dtype), self->states[node].spacing, is_written,
      self->nodes[node].operation == ST_OP_INPUT && self->scheduler->hints.prefetched >> slot & 1};
}

static void add_port(st_formula_writer *self, st_port port) {
  for (int i = 0; i < self->formula.port_count; i++)
    if (self->formula.ports[i].slot == port.slot) return;
  self->scheduler->ports[self->formula.port_count++] = port;
  self->formula.prefetches |= port.is_prefetched;
}

static void mention_slot(st_formula_writer *self, int slot) {
  self->scheduler->mentions[self->formula.mention_count++] = (int16_t)slot;
}

static void mention(st_formula_writer *self, int node) {
  const st_node_state *state = &self->states[node];
  const bool is_kept = state->temporary != ST_NO_SLOT;
  mention_slot(self, is_kept ? self->formula.first_temporary + state->temporary : state->slot);
  if (!is_kept && !state->is_uniform) add_port(self, port_of(self, node, false));
}

static void add_clause(st_formula_writer *self, st_dtype dtype, int code, int variant) {
  *self->scheduler->clauses++ =
      *st_find_clause(self->table, lane_dtype(self, dtype), code, variant);
}

static int variant_of(const st_formula_writer *self, st_dtype dtype, int code, int x, int y) {
  const int last = y != ST_NO_NODE ? y : x;
  if (st_is_spaced_code(code)) return self->states[last].spacing - 1;
  const int uniform = (x != ST_NO_NODE && self->states[x].is_uniform) |
                      (y != ST_NO_NODE && self->states[y].is_uniform) << 1;
  const bool realigns =
      uniform < 2 && is_shifted(self, last) &&
      st_find_clause(self->table, lane_dtype(self, dtype), code, uniform + ST_SHIFTED);
  return uniform + realigns * ST_SHIFTED;
}

/* `x` and `y` are nodes, or ST_NO_NODE. */
static void apply(st_formula_writer *self, st_dtype dtype, int code, int x, int y) {
  add_clause(self, dtype, code, variant_of(self, dtype, code, x, y));
  if (x != ST_NO_NODE) mention(self, x);
  if (y != ST_NO_NODE) mention(self, y);
}

/* Returns whether clauses can read a value. Bools in memory are no masks, and spaced elements
   have to be loaded first. */
static bool is_readable(const st_formula_writer *self, int node) {
  return self->states[node].temporary != ST_NO_SLOT || self->states[node].is_stored ||
         (!st_is_inside(self, node) && self->nodes[node].dtype != ST_BOOL &&
          self->states[node].spacing == 1);
}

/* Counts how often computing `reader` reads a value, through any terms. */
static int count_own_reads(const st_formula_writer *self, int node, int reader) {
  int count = 0;
  for (int k = 0; k < st_node_arity(&self->nodes[reader]); k++) {
    const int operand = self->nodes[reader].operands[k];
    if (k > 0 && self->states[operand].is_deferred && operand == self->nodes[reader].operands[0])
      break;
    count += operand == node                     ? 1
             : self->states[operand].is_deferred ? count_own_reads(self, node, operand)
                                                 : 0;
  }
  return count;
}

/* Counts the reads of a value by the nodes from `first` on, up to one more than `most`. */
static int count_reads(const st_formula_writer *self, int node, int first, int most) {
  int count = 0;
  for (int i = first; i <= self->states[node].last_use && count <= most; i++)
    if (!self->states[i].is_uniform && !self->states[i].is_deferred)
      count += count_own_reads(self, node, i);
  return count;
}

/* Keeps the running value if the nodes from `next` on read it more than `spare` times. */
static void keep_running(st_formula_writer *self, int next, int spare) {
  const int node = self->running;
  if (node == ST_NO_NODE || is_readable(self, node) || self->states[node].is_deferred) return;
  st_node_state *state = &self->states[node];
  if (count_reads(self, node, next, spare) <= spare) return;
  state->temporary = (int16_t)__builtin_ctz(~self->taken);
  self->taken |= 1U << state->temporary;
  self->formula.temporary_count += state->temporary == self->formula.temporary_count;
  apply(self, ST_BOOL, ST_CLAUSE_STORE, node, ST_NO_NODE);
}

static void write_node(st_formula_writer *self, int index, int step);

/* Makes a value the running one. `step` is the node that is being written, here and below. */
static void load(st_formula_writer *self, int node, int step) {
  if (self->running == node) return;
  if (self->states[node].is_deferred) {
    write_node(self, node, step);
    return;
  }
  keep_running(self, step, 0);
  apply(self, ST_BOOL,
        is_readable(self, node)          ? ST_CLAUSE_LOAD
        : self->states[node].spacing > 1 ? ST_CLAUSE_LOAD_SPACED
                                         : ST_CLAUSE_LOAD_FLAGS,
        node, ST_NO_NODE);
  self->running = node;
}

static bool is_square(const st_node *node) {
  return node->operation == ST_OP_MUL && st_is_float(node->dtype) &&
         node->operands[0] == node->operands[1];
}

/* Returns the operand that is best made the running value. */
static int choose_carried(const st_formula_writer *self, const st_node *node) {
  int best = 0;
  for (int k = st_node_arity(node) - 1; k >= 0; k--) {
    if (!st_clause_codes[node->operation][k]) continue;
    if (node->operands[k] == self->running) return k;
    if (!self->states[node->operands[k]].is_uniform) best = k;
  }
  return best;
}

static void write_operation(st_formula_writer *self, int index, int step) {
  const st_node *node = &self->nodes[index];
  const int arity = st_node_arity(node);
  /* A term is never kept, so it comes last. */
  for (int terms = 0; terms <= 1; terms++)
    for (const int16_t *operand = node->operands; operand < node->operands + arity; operand++)
      if (self->states[*operand].is_deferred == terms && !is_readable(self, *operand))
        load(self, *operand, step);
  const int carried = choose_carried(self, node);
  load(self, node->operands[carried], step);
  keep_running(self, step, is_square(node) ? 2 : 1);
  const st_dtype dtype = st_operand_dtype(self->scheduler->program, node);
  const int code = st_clause_codes[node->operation][carried];
  const int16_t *operands = node->operands;
  if (arity == 1 || is_square(node)) {
    apply(self, dtype, arity == 1 ? code : ST_CLAUSE_SQUARE, ST_NO_NODE, ST_NO_NODE);
  } else if (arity == 2) {
    apply(self, dtype, code, operands[1 - carried], ST_NO_NODE);
  } else if (node->operation == ST_OP_CLAMP) {
    apply(self, dtype, code, operands[1], ST_NO_NODE);
    apply(self, dtype, ST_CLAUSE_MINIMUM, operands[2], ST_NO_NODE);
  } else {
    apply(self, dtype, code, operands[carried == 1 ? 2 : 1], operands[carried == 0 ? 2 : 0]);
  }
  self->running = index;
}

/* A cast to bytes is left to the clause that stores it. */
static void write_cast(st_formula_writer *self, int index, int step) {
  const st_node *node = &self->nodes[index];
  const int source = node->operands[0];
  const st_clause_code code = st_code_of_cast(self->nodes[source].dtype, node->dtype);
  if (st_is_widening_load(code)) {
    keep_running(self, step, 0);
    apply(self, node->dtype,
          self->states[source].spacing > 1 ? ST_CLAUSE_LOAD_SPACED_BYTES : (int)code, source,
          ST_NO_NODE);
  } else {
    load(self, source, step);
    if (code == ST_CLAUSE_STORE_BYTES) return;
    keep_running(self, step, 1);
    if (code != ST_CLAUSE_LOAD) apply(self, node->dtype, code, ST_NO_NODE, ST_NO_NODE);
  }
  self->running = index;
}

/* Returns whether loading a value would start from the running one. */
static bool is_at_hand(const st_formula_writer *self, int node) {
  return node == self->running ||
         (self->states[node].is_deferred && count_own_reads(self, self->running, node) > 0);
}

/* Returns the clause that takes in one side's operand, while the other is the running value. */
static st_term_clause term_on(const st_formula_writer *self, const st_node *node, int side) {
  const int term = node->operands[side];
  const bool may_be_term = (self->states[term].is_deferred || self->states[term].spacing > 1 ||
                            st_is_flags(self, term)) &&
                           (side == 1 || node->operation != ST_OP_SUB) &&
                           term != node->operands[1 - side];
  return may_be_term ? st_clause_of_term(self, node, term)
                     : (st_term_clause){.code = ST_CLAUSE_NONE};
}

/* Writes a node and a term that it reads as one clause, unless the term is better loaded. */
static bool write_with_term(st_formula_writer *self, int index) {
  const st_node *node = &self->nodes[index];
  if (st_node_arity(node) != 2) return false;
  const int side =
      term_on(self, node, 0).code != ST_CLAUSE_NONE &&
              (is_at_hand(self, node->operands[1]) || term_on(self, node, 1).code == ST_CLAUSE_NONE)
          ? 0
          : 1;
  const int term = node->operands[side], other = node->operands[1 - side];
  if (term_on(self, node, side).code == ST_CLAUSE_NONE) return false;
  if (!self->states[other].is_deferred && other != self->running &&
      (self->states[other].is_uniform || is_at_hand(self, term)))
    return false;
  load(self, other, index);
  keep_running(self, index, 1);
  /* That may have kept the elements of a spaced term, or of flags. */
  const st_term_clause clause = st_clause_of_term(self, node, term);
  if (clause.code == ST_CLAUSE_NONE) return false;
  apply(self, clause.dtype, clause.code, clause.x, clause.y);
  self->running = index;
  return true;
}

static void write_node(st_formula_writer *self, int index, int step) {
  if (self->nodes[index].operation == ST_OP_CAST)
    write_cast(self, index, step);
  else if (index != step || !write_with_term(self, index))
    write_operation(self, index, step);
}

/* Returns the formula's next node if it alone reads this one, or else ST_NO_NODE. */
static int only_reader(const st_formula_writer *self, int index) {
  const int next = self->states[index].last_reader;
  return next < self->end && self->states[index].result == ST_NO_SLOT &&
                 next == st_next_step(self, index)
             ? next
             : ST_NO_NODE;
}

/* Writes where(x == x, x, uniform), which a reduction that skips NaN has, as one clause. Returns
   the last node of that, or else ST_NO_NODE. */
static int write_nan_test(st_formula_writer *self, int index) {
  const st_node *test = &self->nodes[index];
  const int x = test->operands[0];
  if (test->operation != ST_OP_EQ || test->operands[1] != x || !st_is_float(self->nodes[x].dtype))
    return ST_NO_NODE;
  const int next = only_reader(self, index);
  const st_node *choice = next == ST_NO_NODE ? NULL : &self->nodes[next];
  if (!choice || choice->operation != ST_OP_WHERE || choice->operands[1] != x ||
      !self->states[choice->operands[2]].is_uniform)
    return ST_NO_NODE;
  load(self, x, index);
  keep_running(self, index, 3);
  apply(self, choice->dtype, ST_CLAUSE_REPLACE_NAN, choice->operands[2], ST_NO_NODE);
  return self->running = next;
}

/* Returns the code that would store a node, which has the formula's width or is narrowed. */
static st_clause_code code_of_store(const st_formula_writer *self, int index) {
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

static void add_store(st_formula_writer *self, st_dtype dtype, st_clause_code code, st_port port) {
  add_clause(self, dtype, code, 0);
  mention_slot(self, port.slot);
  add_port(self, port);
  self->formula.streams |= code == ST_CLAUSE_STREAM;
  self->formula.condenses |= code == ST_CLAUSE_CONDENSE;
}

static void store_if_needed(st_formula_writer *self, int index) {
  st_node_state *state = &self->states[index];
  if (state->result == ST_NO_SLOT && state->last_reader < self->end) return;
  state->slot = (int16_t)(state->result != ST_NO_SLOT ? state->result
                                                      : st_take_register(self->scheduler, index));
  const st_clause_code code = code_of_store(self, index);
  add_store(self, self->nodes[self->running].dtype, code, port_of(self, index, true));
  state->is_stored = code == ST_CLAUSE_STORE;
}

/* Frees the temporaries that a node has read, if no step from `next` on reads them. */
static void free_temporaries(st_formula_writer *self, int index, int next) {
  const st_node *node = &self->nodes[index];
  for (int k = 0; k < st_node_arity(node); k++) {
    st_node_state *read = &self->states[node->operands[k]];
    if (read->is_deferred) free_temporaries(self, node->operands[k], next);
    if (read->temporary == ST_NO_SLOT || read->last_use >= next) continue;
    self->taken &= ~(1U << read->temporary);
    read->temporary = ST_NO_SLOT;
  }
}

static void note_uses(st_formula_writer *self, int index, int step) {
  const st_node *node = &self->nodes[index];
  for (int k = 0; k < st_node_arity(node); k++) {
    self->states[node->operands[k]].last_use = (int16_t)step;
    if (self->states[node->operands[k]].is_deferred) note_uses(self, node->operands[k], step);
  }
}

static bool is_step(const st_formula_writer *self, int node) {
  return st_is_varying_step(self->scheduler, node) && !self->states[node].is_deferred;
}

static void write_nodes(st_formula_writer *self) {
  st_defer_terms(self);
  for (int i = self->first; i < self->end; i++)
    if (is_step(self, i)) note_uses(self, i, i);
  for (int i = self->first; i < self->end; i++) {
    if (!is_step(self, i)) continue;
    const int last = write_nan_test(self, i);
    if (last != ST_NO_NODE)
      i = last;
    else
      write_node(self, i, i);
    free_temporaries(self, i, i + 1);
    store_if_needed(self, i);
  }
}

/* Returns the widest table of which `packets` fit in a row, or NULL. */
static const st_formula_table *table_within(const st_scheduler *self, int width, int packets) {
  const int narrowest = self->arch == ST_ARCH_NEON ? ST_ARCH_NEON : ST_ARCH_SSE2;
  /* Main memory serves several operands faster when they take turns more often than in AVX-512's
     groups. */
  const bool is_too_wide = self->arch == ST_ARCH_AVX512 && self->hints.waits_for_memory;
  for (int arch = is_too_wide ? ST_ARCH_AVX2 : (int)self->arch; arch >= narrowest; arch--) {
    const st_formula_table *table = ST_FOR_ARCH((st_arch)arch, st_formulas);
    if (self->hints.row_length >= table->group_bytes / ST_GROUP_PACKETS * packets / width)
      return table;
  }
  return NULL;
}

/* Returns whether the formula does all the work, and whole groups would waste much of a row. A
   stack is slower for each packet, the more so if most of its packets straddle two cache lines. */
static bool is_better_stacked(const st_formula_writer *self) {
  const st_scheduler *scheduler = self->scheduler;
  if (!scheduler->hints.may_stack || scheduler->schedule->step_count > 0 ||
      self->end < scheduler->program->node_count)
    return false;
  const int64_t group = self->table->group_bytes / self->width;
  const int64_t length = st_min(scheduler->hints.row_length, 4 * group);
  const int64_t eighths = self->table->group_bytes == ST_MAX_GROUP_BYTES ? 12 : 9;
  return eighths * st_round_up(length, group / ST_GROUP_PACKETS) < 8 * st_round_up(length, group);
}

static st_formula_writer writer_from(st_scheduler *scheduler, int first) {
  return (st_formula_writer){.scheduler = scheduler,
                             .table = ST_FOR_ARCH(scheduler->arch, st_formulas),
                             .nodes = scheduler->program->nodes,
                             .states = scheduler->nodes,
                             .first = first,
                             .running = ST_NO_NODE};
}

/* Rows that are shorter than a group are slow, so they are stacked or get narrower packets. */
static void begin_formula(st_formula_writer *self) {
  const st_scheduler *scheduler = self->scheduler;
  const bool stacks = is_better_stacked(self);
  const st_formula_table *table =
      table_within(scheduler, self->width, stacks ? 1 : ST_GROUP_PACKETS);
  if (table) self->table = table;
  self->formula = (st_formula){self->table->run,
                               stacks && table ? table->run_stack : NULL,
                               scheduler->clauses,
                               scheduler->mentions,
                               scheduler->ports,
                               .first_temporary = (int16_t)scheduler->first_temporary,
                               .width = (uint8_t)self->width};
}

static void end_formula(const st_formula_writer *self) {
  st_scheduler *scheduler = self->scheduler;
  *scheduler->clauses++ = (st_clause){0};
  scheduler->ports += self->formula.port_count;
  scheduler->mentions += self->formula.mention_count;
  st_schedule *schedule = scheduler->schedule;
  schedule->temporary_count = (int)st_max(schedule->temporary_count, self->formula.temporary_count);
  schedule->steps[schedule->step_count++] = (st_step){.formula = self->formula};
}

int st_write_formula(st_scheduler *scheduler, int first) {
  const st_schedule_hints *hints = &scheduler->hints;
  const bool is_last = first + 1 == scheduler->program->node_count;
  const bool must = hints->prefers_formulas || hints->spacings;
  if (is_last && !hints->streamed && !hints->may_condense && !must) return first;
  st_formula_writer self = writer_from(scheduler, first);
  const int count = self.table->run ? st_find_formula_end(&self) : 0;
  if (count == 0) return first;
  const st_clause_code ending = code_of_store(&self, first);
  if (count == 1 && ending != ST_CLAUSE_STREAM && ending != ST_CLAUSE_CONDENSE && !must)
    return first;
  begin_formula(&self);
  write_nodes(&self);
  end_formula(&self);
  return self.end;
}

bool st_write_copy(st_scheduler *scheduler, int result) {
  st_formula_writer self = writer_from(scheduler, ST_MAX_NODES);
  const int node = scheduler->program->results[result].node;
  self.width = (int)st_itemsize(self.nodes[node].dtype);
  if (!self.table->run || self.width > ST_MAX_WORD_SIZE) return false;
  self.end = ST_MAX_NODES;
  begin_formula(&self);
  apply(&self, st_word_dtype(self.width),
        self.states[node].spacing > 1 ? ST_CLAUSE_LOAD_SPACED : ST_CLAUSE_LOAD, node, ST_NO_NODE);
  add_store(&self, st_word_dtype(self.width), ST_CLAUSE_STORE,
            (st_port){(int16_t)result, (uint8_t)self.width, 1, true, false});
  end_formula(&self);
  return true;
}
