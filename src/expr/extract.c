#include "expr/extract.h"

#include <string.h>

static void mark_needed(const st_expression *expression, const st_result *results, int count,
                        int16_t *needed) {
  memset(needed, 0, (size_t)expression->node_count * sizeof *needed);
  for (int i = 0; i < count; i++) needed[results[i].node] = true;
  for (int i = expression->node_count - 1; i >= 0; i--)
    for (int k = 0; needed[i] && k < st_node_arity(&expression->nodes[i]); k++)
      needed[expression->nodes[i].operands[k]] = true;
}

static int16_t renumber_leaf(int16_t leaf, int16_t *sources, int *count) {
  sources[*count] = leaf;
  return (int16_t)(*count)++;
}

st_status st_extract_program(st_engine *engine, const st_expression *expression,
                             const st_result *results, int result_count, st_extracted *extracted) {
  st_program *program = &extracted->program;
  *program = (st_program){
      .nodes = extracted->nodes, .results = extracted->results, .result_count = result_count};
  int16_t renumbered[ST_MAX_NODES];
  mark_needed(expression, results, result_count, renumbered);
  for (int i = 0; i < expression->node_count; i++) {
    if (!renumbered[i]) continue;
    st_node *node = &extracted->nodes[program->node_count];
    *node = expression->nodes[i];
    int arity = st_node_arity(node);
    for (int k = 0; k < arity; k++) node->operands[k] = renumbered[node->operands[k]];
    if (node->operation == ST_OP_SCALAR)
      node->operands[0] =
          renumber_leaf(node->operands[0], extracted->scalars, &program->scalar_count);
    else if (arity == 0)
      node->operands[0] =
          renumber_leaf(node->operands[0], extracted->inputs, &program->input_count);
    renumbered[i] = (int16_t)program->node_count++;
  }
  if (result_count > ST_MAX_RESULTS || result_count + program->input_count > ST_MAX_OPERANDS)
    return st_refuse(engine,
                     "%d tensors with %d results cannot be fused: the limits are %d results, and "
                     "%d of both together",
                     program->input_count, result_count, ST_MAX_RESULTS, ST_MAX_OPERANDS);
  for (int i = 0; i < result_count; i++)
    extracted->results[i] = (st_result){renumbered[results[i].node], results[i].fold};
  return ST_OK;
}

st_status st_convert_scalar(st_engine *engine, st_scalar_source source, st_number number,
                            st_element *scalar) {
  *scalar = (st_element){{0}};
  if (source.role == ST_ANY_VALUE) return st_element_convert(engine, source.dtype, scalar, number);
  if (source.role == ST_REAL_PART && number.kind == ST_KIND_COMPLEX) number = st_real(number.real);
  if (source.role == ST_IMAGINARY_PART) number = st_real(number.imag);
  if (source.role == ST_DIVISOR && st_number_to_real(number) == 0)
    return st_refuse(engine, "integer division by the number 0");
  if (source.role == ST_FORWARD_SHIFT) number = st_integer(st_clamp(number.integer, 0, 64));
  if (source.role == ST_BACKWARD_SHIFT) number = st_integer(-st_clamp(number.integer, -64, 0));
  return st_element_convert(engine, source.dtype, scalar, number);
}
