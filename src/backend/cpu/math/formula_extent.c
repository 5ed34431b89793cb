/* Decides which nodes of a program a formula can compute. */
#include "backend/cpu/math/formula_writer.h"

const uint8_t st_clause_codes[ST_OP_END][ST_MAX_ARITY] = {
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

const st_clause *st_find_clause(const st_formula_table *table, st_dtype dtype, int code,
                                int variant) {
  if (!table->of[dtype]) return NULL;
  const st_clause *clause = &(*table->of[dtype])[code][variant];
  if (!clause->pieces[0]) clause = &(*table->of[st_word_dtype(st_itemsize(dtype))])[code][variant];
  return clause->pieces[0] ? clause : NULL;
}

st_clause_code st_code_of_cast(st_dtype from, st_dtype to) {
  if (from == ST_BOOL) return ST_CLAUSE_FROM_FLAG;
  if (st_is_integer(from) && st_is_integer(to) && st_itemsize(from) == st_itemsize(to))
    return ST_CLAUSE_LOAD;
  if (from == ST_UINT8) return ST_CLAUSE_LOAD_BYTES;
  if (to == ST_UINT8) return ST_CLAUSE_STORE_BYTES;
  if (from == ST_INT16) return ST_CLAUSE_LOAD_INT16;
  if (from == ST_UINT16) return ST_CLAUSE_LOAD_UINT16;
  return from == ST_INT32 ? ST_CLAUSE_FROM_INT32 : ST_CLAUSE_NONE;
}

/* Returns the width of the lanes that a node is computed in, or 0 if it needs a kernel. */
static int width_of(const st_formula_writer *self, int index) {
  const st_node *node = &self->nodes[index];
  st_dtype dtype = st_operand_dtype(self->scheduler->program, node);
  bool reads_inside = false;
  for (int k = 0; k < st_node_arity(node); k++) {
    const int operand = node->operands[k];
    const st_node *source = &self->nodes[operand];
    if (source->dtype == ST_BOOL && self->states[operand].is_uniform) return 0;
    if (!st_is_inside(self, operand)) continue;
    reads_inside = true;
    /* Bytes that were narrowed as they were stored are in no register. */
    if (source->dtype != ST_BOOL && st_itemsize(source->dtype) != self->width) return 0;
  }
  int code;
  if (node->operation == ST_OP_CAST) {
    code = st_code_of_cast(dtype, node->dtype);
    if (st_is_widening_load(code) && reads_inside) return 0;
    if (code != ST_CLAUSE_STORE_BYTES) dtype = node->dtype;
  } else {
    code = st_clause_codes[node->operation][0];
    if (dtype == ST_BOOL && (code == ST_CLAUSE_BAND || code == ST_CLAUSE_BOR ||
                             code == ST_CLAUSE_BXOR || code == ST_CLAUSE_BNOT))
      return reads_inside ? self->width : 1;
  }
  return st_find_clause(self->table, dtype, code, 0) ? (int)st_itemsize(dtype) : 0;
}

/* Counts a port for each operand, and more for one that is spaced. */
static int ports_read(const st_formula_writer *self, const st_node *node) {
  int count = 0;
  for (int k = 0; k < st_node_arity(node); k++) count += self->states[node->operands[k]].spacing;
  return count;
}

/* A value that the formula has read, or that is still needed, may take a port and a temporary. */
int st_find_formula_end(st_formula_writer *self) {
  const st_program *program = self->scheduler->program;
  int count = 0, held = 0;
  self->width = width_of(self, self->first);
  for (int i = self->end = self->first; self->width && i < program->node_count; i++) {
    if (!st_is_varying_step(self->scheduler, i)) continue;
    const st_node *node = &self->nodes[i];
    const bool is_unread = !self->states[i].last_reader && self->states[i].result == ST_NO_SLOT;
    if (is_unread || count == ST_MOST_FORMULA_NODES ||
        held + 1 + ports_read(self, node) > ST_MOST_PORTS || width_of(self, i) != self->width)
      break;
    held++;
    for (int k = 0; k < st_node_arity(node); k++) {
      st_node_state *read = &self->states[node->operands[k]];
      if (read->is_uniform || read->counted_by == self->first) continue;
      if (!st_is_inside(self, node->operands[k]))
        held += read->spacing;
      else if (read->last_reader == i && read->result == ST_NO_SLOT)
        held--;
      else
        continue;
      read->counted_by = (int16_t)self->first;
    }
    self->end = i + 1;
    count++;
  }
  return count;
}

/* Only formulas read spaced elements, so every reader needs a clause, whatever is uniform. */
int st_spacing_of(const st_program *program, int operand, int64_t stride, st_arch arch) {
  const st_formula_table *table = ST_FOR_ARCH(arch, st_formulas);
  const st_node *nodes = program->nodes;
  int input = 0;
  while (input < program->node_count &&
         (nodes[input].operation != ST_OP_INPUT ||
          nodes[input].operands[0] + program->result_count != operand))
    input++;
  if (input == program->node_count || !table->run) return 0;
  const st_dtype dtype = nodes[input].dtype;
  const int64_t size = st_itemsize(dtype), spacing = stride / size;
  if (spacing < 2 || spacing > ST_MOST_SPACING || spacing * size != stride) return 0;
  for (int i = 0; i < program->result_count; i++)
    if (program->results[i].node == input &&
        (dtype == ST_UINT8 || program->results[i].fold != ST_OP_NONE))
      return 0;
  if (dtype != ST_UINT8 && !st_find_clause(table, dtype, ST_CLAUSE_LOAD_SPACED, 1)) return 0;
  for (const st_node *node = nodes + input; node < nodes + program->node_count; node++)
    for (int k = 0; k < st_node_arity(node); k++) {
      if (node->operands[k] != input) continue;
      const bool widens = node->operation == ST_OP_CAST && node->dtype == ST_FLOAT32;
      const bool has_clause = node->operation < ST_OP_END && node->operation != ST_OP_WHERE &&
                              st_find_clause(table, dtype, st_clause_codes[node->operation][0], 0);
      if (dtype == ST_UINT8 ? !widens : !has_clause) return 0;
    }
  return (int)spacing;
}
