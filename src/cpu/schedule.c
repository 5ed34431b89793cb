#include "cpu/schedule.h"

enum { NO_SLOT = -1 };

typedef struct {
  int16_t slot;
  int16_t readers; /* that are still to come */
  int16_t paired;  /* the operand that is computed in the same step, or -1 */
  bool is_uniform, is_absorbed;
} node_state;

typedef struct {
  st_schedule *schedule;
  const st_program *program;
  st_arch arch;
  int first_register;
  int free_count;
  int16_t free_registers[ST_MAX_STEPS];
  node_state nodes[ST_MAX_NODES];
} scheduler;

static void survey(scheduler *self, uint64_t uniform) {
  const st_program *program = self->program;
  for (int i = 0; i < program->node_count; i++) {
    const st_node *node = &program->nodes[i];
    node_state state = {.slot = NO_SLOT, .paired = -1, .is_uniform = true};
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

static int pair_half(st_operation operation) {
  switch (operation) {
  case ST_OP_ADD: return ST_PAIR_ADD;
  case ST_OP_SUB: return ST_PAIR_SUB;
  case ST_OP_MUL: return ST_PAIR_MUL;
  case ST_OP_DIV: return ST_PAIR_DIV;
  default: return -1;
  }
}

/* Lets a float operation take in one whose value nothing else reads, which saves a store and a
 * load. */
static void pair_up(scheduler *self, int index) {
  const st_node *node = &self->program->nodes[index];
  if (!st_is_float(node->dtype) || pair_half(node->operation) < 0) return;
  bool is_square = node->operation == ST_OP_MUL && node->operands[0] == node->operands[1];
  for (int k = node->operation == ST_OP_DIV ? 0 : 1; k >= 0; k--) {
    node_state *inner = &self->nodes[node->operands[k]];
    int half = pair_half(self->program->nodes[node->operands[k]].operation);
    if (half < 0 || half >= ST_PAIR_FIRSTS || inner->is_uniform || inner->paired >= 0) continue;
    if (is_square ? half != ST_PAIR_SUB || inner->readers != 2 : inner->readers != 1) continue;
    inner->is_absorbed = true;
    self->nodes[index].paired = (int16_t)k;
    return;
  }
}

/* Finds the kernel of a node that is no leaf, and the nodes that it reads. Returns how many. */
static int choose_kernel(const scheduler *self, int index, st_kernel *kernel, int16_t *reads) {
  const st_node *node = &self->program->nodes[index];
  st_dtype dtype = st_operand_dtype(self->program, node);
  const st_math_kernels *math = st_math_for(self->arch, dtype);
  int paired = self->nodes[index].paired;
  const st_node *first = paired < 0 ? node : &self->program->nodes[node->operands[paired]];
  for (int k = 0; k < ST_MAX_ARITY; k++) reads[k] = first->operands[k];
  if (paired < 0) {
    *kernel = node->operation == ST_OP_CAST ? st_cast_for(self->arch, dtype, node->dtype)
                                            : math->operations[node->operation];
    return st_node_arity(node);
  }
  if (node->operands[0] == node->operands[1]) {
    *kernel = math->squared_difference;
    return 2;
  }
  bool is_reversed = paired == 1 && node->operation == ST_OP_SUB;
  *kernel = math->pairs[pair_half(first->operation)]
                       [is_reversed ? ST_PAIR_SUB_FROM : pair_half(node->operation)];
  reads[2] = node->operands[1 - paired];
  return 3;
}

static int16_t take_register(scheduler *self, int index) {
  st_schedule *schedule = self->schedule;
  schedule->widest = st_max(schedule->widest, st_itemsize(self->program->nodes[index].dtype));
  if (self->free_count > 0) return self->free_registers[--self->free_count];
  return (int16_t)(self->first_register + schedule->register_count++);
}

/* Inputs give their registers back only after the output has its own, so the two never coincide. */
static void emit(scheduler *self, int index, int16_t out, st_kernel kernel, const int16_t *reads,
                 int count) {
  st_step *step = &self->schedule->steps[self->schedule->step_count++];
  *step = (st_step){.kernel = kernel, .out = out, .node = (int16_t)index};
  for (int k = 0; k < count; k++) {
    node_state *read = &self->nodes[reads[k]];
    step->in[k] = read->slot;
    step->uniform |= (uint8_t)(read->is_uniform << k);
    if (--read->readers == 0 && !read->is_uniform && read->slot >= self->first_register)
      self->free_registers[self->free_count++] = read->slot;
  }
}

static void emit_node(scheduler *self, int index, int16_t out) {
  st_kernel kernel = NULL;
  int16_t reads[ST_MAX_ARITY] = {0};
  bool is_leaf = st_node_arity(&self->program->nodes[index]) == 0;
  int count = is_leaf ? 0 : choose_kernel(self, index, &kernel, reads);
  emit(self, index, out, kernel, reads, count);
  self->nodes[index].slot = out;
}

/* The stream of a stored result that this node can be computed straight into, if any. */
static int16_t direct_stream(const scheduler *self, int index, uint64_t streamed) {
  for (int i = 0; i < self->program->result_count; i++) {
    st_result result = self->program->results[i];
    if (result.node == index && result.fold == ST_OP_NONE && !(streamed >> i & 1))
      return (int16_t)i;
  }
  return NO_SLOT;
}

static const st_math_kernels *bit_movers(const scheduler *self, int index) {
  static const st_dtype by_size[] = {
      [1] = ST_UINT8, [2] = ST_UINT16, [4] = ST_UINT32, [8] = ST_UINT64};
  return st_math_for(self->arch, by_size[st_itemsize(self->program->nodes[index].dtype)]);
}

/* Brings each result that is not there yet to its stream, or for a fold, to a whole block. */
static void emit_results(scheduler *self, uint64_t streamed) {
  for (int i = 0; i < self->program->result_count; i++) {
    st_result result = self->program->results[i];
    node_state *state = &self->nodes[result.node];
    int16_t *folded = &self->schedule->folded[i];
    *folded = state->slot;
    if (result.fold == ST_OP_NONE ? state->slot == i : !state->is_uniform) continue;
    if (result.fold != ST_OP_NONE) *folded = take_register(self, result.node);
    const st_math_kernels *movers = bit_movers(self, result.node);
    st_kernel kernel = streamed >> i & 1 && !state->is_uniform ? movers->stream : movers->copy;
    emit(self, result.node, (int16_t)(result.fold == ST_OP_NONE ? i : *folded), kernel,
         &result.node, 1);
  }
}

void st_schedule_program(st_schedule *schedule, const st_program *program, st_arch arch,
                         uint64_t uniform, uint64_t streamed) {
  int streams = program->result_count + program->input_count;
  scheduler self;
  self.schedule = schedule;
  self.program = program;
  self.arch = arch;
  self.free_count = 0;
  self.first_register = ST_MAX_SLOTS;
  schedule->step_count = schedule->register_count = 0;
  schedule->widest = 1;
  schedule->cost = 0;
  survey(&self, uniform);
  for (int i = 0; i < program->node_count; i++) {
    if (self.nodes[i].is_uniform) {
      emit_node(&self, i, (int16_t)(streams + schedule->step_count));
    } else {
      pair_up(&self, i);
      schedule->cost += st_operations[program->nodes[i].operation].cost;
    }
  }
  schedule->uniform_count = schedule->step_count;
  self.first_register = streams + schedule->uniform_count;
  for (int i = 0; i < program->node_count; i++) {
    if (self.nodes[i].slot != NO_SLOT || self.nodes[i].is_absorbed) continue;
    int16_t out = direct_stream(&self, i, streamed);
    emit_node(&self, i, (int16_t)(out == NO_SLOT ? take_register(&self, i) : out));
  }
  emit_results(&self, streamed);
  schedule->cost = st_max(schedule->cost, 1);
}
