#include "backend/cpu/math/scheduler.h"

/* Notes which nodes are uniform, where the leaves lie, and who reads each node last. */
static void study_nodes(st_scheduler *self) {
  const st_program *program = self->program;
  for (int i = 0; i < program->node_count; i++) {
    const st_node *node = &program->nodes[i];
    st_node_state state = {ST_NO_SLOT, 0, ST_NO_SLOT, 0, true, 1, false, 0, ST_NO_SLOT, -1, false};
    if (node->operation == ST_OP_SCALAR) {
      state.slot = (int16_t)(program->result_count + program->input_count + node->operands[0]);
    } else if (st_node_arity(node) == 0) {
      state.slot = (int16_t)(program->result_count + node->operands[0]);
      state.is_uniform = self->hints.uniform >> state.slot & 1;
      if (self->hints.spacings) state.spacing = self->hints.spacings[state.slot];
    }
    for (int k = 0; k < st_node_arity(node); k++) {
      st_node_state *read = &self->nodes[node->operands[k]];
      if (read->last_reader != i) read->reader_count++;
      read->last_reader = (int16_t)i;
      state.is_uniform &= read->is_uniform;
    }
    self->nodes[i] = state;
  }
}

/* A stored result is computed straight into its operand, unless it streams and is read again. */
static void place_results(st_scheduler *self) {
  const st_result *results = self->program->results;
  for (int i = 0; i < self->program->result_count; i++)
    if (results[i].fold != ST_OP_NONE) self->nodes[results[i].node].last_reader = ST_MAX_NODES;
  for (int i = 0; i < self->program->result_count; i++) {
    st_node_state *state = &self->nodes[results[i].node];
    const bool streams = self->hints.streamed >> i & 1;
    if (results[i].fold == ST_OP_NONE && state->result == ST_NO_SLOT &&
        !(streams && state->last_reader > 0))
      state->result = (int16_t)i;
    else
      state->last_reader = ST_MAX_NODES;
  }
}

static st_step *add_step(st_scheduler *self, st_kernel kernel, int16_t out) {
  st_step *step = &self->schedule->steps[self->schedule->step_count++];
  *step = (st_step){.kernel = kernel, .out = out};
  return step;
}

/* A uniform step computes one value, from operands that it need not know are uniform. */
static void add_kernel(st_scheduler *self, int index, int16_t out) {
  const st_node *node = &self->program->nodes[index];
  st_dtype dtype = st_is_complex(node->dtype) ? node->dtype : st_operand_dtype(self->program, node);
  st_step *step = add_step(self,
                           node->operation == ST_OP_CAST
                               ? st_cast_for(self->arch, dtype, node->dtype)
                               : st_math_for(self->arch, dtype)->operations[node->operation],
                           out);
  self->nodes[index].slot = out;
  for (int k = 0; k < st_node_arity(node); k++) {
    const st_node_state *operand = &self->nodes[node->operands[k]];
    step->in[k] = operand->slot;
    step->uniform |= (uint8_t)((operand->is_uniform && !self->nodes[index].is_uniform) << k);
  }
}

/* No kernel streams, so a result that should is left to copy_results. */
static void add_varying_kernel(st_scheduler *self, int index) {
  st_node_state *state = &self->nodes[index];
  const bool is_direct =
      state->result != ST_NO_SLOT && !(self->hints.streamed >> state->result & 1);
  add_kernel(self, index, (int16_t)(is_direct ? state->result : st_take_register(self, index)));
}

/* A step takes the registers of its outputs before those of its inputs are free, so the two never
   coincide. */
static void free_registers(st_scheduler *self, int first, int end) {
  for (int i = first; i < end; i++) {
    const st_node *node = &self->program->nodes[i];
    for (int k = 0; k < st_node_arity(node); k++) {
      st_node_state *read = &self->nodes[node->operands[k]];
      if (read->last_reader != i || read->slot < self->first_temporary) continue;
      self->free_registers[self->free_count++] = read->slot;
      read->slot = ST_NO_SLOT;
    }
  }
}

/* Brings each result that is not there yet to its operand, or for a fold, to a whole block. */
static void copy_results(st_scheduler *self) {
  for (int i = 0; i < self->program->result_count; i++) {
    st_result result = self->program->results[i];
    const st_node_state *state = &self->nodes[result.node];
    int16_t *folded = &self->schedule->folded[i];
    *folded = state->slot;
    if (result.fold == ST_OP_NONE ? state->slot == i : !state->is_uniform) continue;
    if ((self->hints.prefers_formulas || state->spacing > 1) && st_write_copy(self, i)) continue;
    if (result.fold != ST_OP_NONE) *folded = st_take_register(self, result.node);
    const st_math_kernels *movers = st_math_for(
        self->arch, st_word_dtype(st_itemsize(self->program->nodes[result.node].dtype)));
    const bool streams = self->hints.streamed >> i & 1 && !state->is_uniform;
    st_step *step = add_step(self, streams ? movers->stream : movers->copy,
                             (int16_t)(result.fold == ST_OP_NONE ? i : *folded));
    step->in[0] = state->slot;
    step->uniform = state->is_uniform;
  }
}

void st_schedule_program(st_schedule *schedule, void *room, const st_program *program, st_arch arch,
                         st_schedule_hints hints) {
  const int most_steps = st_computed_nodes(program) + program->result_count;
  st_scheduler self;
  self.schedule = schedule;
  self.program = program;
  self.arch = arch;
  self.hints = hints;
  self.free_count = 0;
  self.first_temporary = program->result_count + program->input_count + program->scalar_count;
  schedule->steps = room;
  self.clauses = (st_clause *)(schedule->steps + most_steps);
  self.ports = (st_port *)(self.clauses + (ptrdiff_t)most_steps * ST_CLAUSES_PER_NODE);
  self.mentions = (int16_t *)(self.ports + (ptrdiff_t)most_steps * ST_PORTS_PER_NODE);
  schedule->step_count = schedule->temporary_count = schedule->register_count = 0;
  schedule->widest = 1;
  schedule->cost = schedule->uniform_cost = 0;
  study_nodes(&self);
  place_results(&self);
  for (int i = 0; i < program->node_count; i++) {
    const bool is_uniform = self.nodes[i].is_uniform;
    if (self.nodes[i].slot == ST_NO_SLOT && is_uniform) {
      add_kernel(&self, i, (int16_t)self.first_temporary++);
      schedule->uniform_cost += st_operations[program->nodes[i].operation].cost;
    } else if (!is_uniform) {
      schedule->cost += st_operations[program->nodes[i].operation].cost;
    }
  }
  schedule->uniform_count = schedule->step_count;
  for (int i = 0, end; i < program->node_count; i = end) {
    end = i + 1;
    /* A widening sum leaves its cast unread. */
    const st_node_state *state = &self.nodes[i];
    if (!st_is_varying_step(&self, i) || (!state->last_reader && state->result == ST_NO_SLOT))
      continue;
    end = st_write_formula(&self, i);
    if (end == i) add_varying_kernel(&self, end++);
    free_registers(&self, i, end);
  }
  copy_results(&self);
  schedule->cost = st_max(schedule->cost, 1);
}
