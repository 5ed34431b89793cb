#include "expr/graph/terms.h"

#include <string.h>

void st_step_begin(st_graph_step *step, st_graph *graph) {
  step->graph = graph;
  st_expression_begin(&step->expression, graph->arena.engine);
}

st_term st_step_operand(st_graph_step *step, const st_value *value) {
  st_expression *expression = &step->expression;
  if (value->kind == ST_VALUE_LITERAL)
    return st_expression_number(expression, st_literal_number(value));
  if (value->shape) {
    step->inputs[expression->input_count] = value;
    return st_expression_input(expression, value->dtype);
  }
  step->variables[expression->number_count] = value;
  return st_expression_variable(expression, st_dtype_kind(value->dtype));
}

/* Adds a node with all that it is computed from, and notes in `inputs` which inputs those are.
   `imported` has the value of each operand that has been added so far. */
static const st_value *import_node(st_graph_step *step, int index, const st_value **imported,
                                   uint64_t *inputs) {
  if (imported[index]) return imported[index];
  const st_expression *expression = &step->expression;
  const st_node *node = &expression->nodes[index];
  const st_value *operands[ST_MAX_ARITY];
  st_value model = {.kind = ST_VALUE_MAP, .dtype = node->dtype, .count = st_node_arity(node)};
  if (node->operation == ST_OP_INPUT) {
    *inputs |= UINT64_C(1) << node->operands[0];
    return step->inputs[node->operands[0]];
  }
  if (node->operation == ST_OP_SCALAR) {
    st_scalar_source source = expression->scalars[node->operands[0]];
    operands[0] = expression->origins[source.number] == ST_VARIABLE
                      ? step->variables[source.number]
                      : st_graph_literal(step->graph, expression->numbers[source.number]);
    model = (st_value){.kind = ST_VALUE_SCALAR, .dtype = node->dtype, .count = 1};
    model.shape = &(st_shape){0};
    model.index = source.role;
    return st_graph_add(step->graph, &model, operands);
  }
  for (int i = 0; i < model.count; i++)
    operands[i] = imported[node->operands[i]] =
        import_node(step, node->operands[i], imported, inputs);
  model.operation = node->operation;
  return st_graph_broadcast(step->graph, &model, operands);
}

const st_value *st_step_value(st_graph_step *step, st_term term) {
  if (step->expression.status != ST_OK) return st_graph_fail(step->graph, step->expression.status);
  uint64_t read = 0;
  const st_value *imported[ST_MAX_NODES];
  for (int i = 0; i <= term.node; i++) imported[i] = NULL;
  const st_value *operands[1 + ST_MAX_ARITY] = {import_node(step, term.node, imported, &read)};
  st_value spread = {.kind = ST_VALUE_SPREAD, .dtype = term.dtype, .count = 1};
  /* Promotion may have found that an input's values do not matter. Its shape still does. */
  for (uint64_t left = term.inputs & ~read; left; left &= left - 1)
    operands[spread.count++] = step->inputs[__builtin_ctzll(left)];
  return spread.count == 1 ? operands[0] : st_graph_broadcast(step->graph, &spread, operands);
}

const st_value *st_graph_cast(st_graph *graph, const st_value *value, st_dtype dtype) {
  if (value->dtype == dtype) return value;
  st_graph_step step;
  st_step_begin(&step, graph);
  return st_step_value(&step,
                       st_expression_cast(&step.expression, st_step_operand(&step, value), dtype));
}

const st_value *st_step_fold(st_graph_step *step, const st_output *output,
                             const st_axis_list *axes) {
  const st_value *operands[] = {st_step_value(step, output->value),
                                output->counts ? st_step_value(step, output->kept) : NULL};
  st_value model = {.kind = ST_VALUE_FOLD,
                    .dtype = output->dtype,
                    .operation = output->fold,
                    .count = 1 + output->counts};
  st_fold_detail fold = {*axes, 0, output->keepdims, output->needs_elements, output->divides};
  return st_graph_fold(step->graph, &model, fold, operands);
}

static void note_if_dear(st_flat_graph *flat, const st_value *value, uint64_t inputs) {
  enum { DEAR_WEIGHT = 4 };
  if (value->weight < DEAR_WEIGHT || inputs == 0) return;
  for (int i = 0; i < flat->dear_count; i++)
    if (flat->dear_inputs[i] == inputs) return;
  if (flat->dear_count < ST_COUNT_OF(flat->dear_inputs))
    flat->dear_inputs[flat->dear_count++] = inputs;
}

/* Sets the value's entry of `terms`, or returns false if an expression has no form for it. */
static bool export_value(st_flat_graph *flat, const st_value *value, st_term *terms) {
  st_expression *expression = &flat->expression;
  st_term x[1 + ST_MAX_ARITY] = {{0}}, *term = &terms[value->id];
  if (value->count > ST_COUNT_OF(x)) return false;
  for (int i = 0; i < value->count; i++) {
    st_value_kind kind = value->operands[i]->kind;
    if (kind == ST_VALUE_ITEM || (kind == ST_VALUE_FOLD) != (value->kind == ST_VALUE_ITEM))
      return false;
    x[i] = terms[value->operands[i]->id];
  }
  switch (value->kind) {
  case ST_VALUE_INPUT: *term = st_expression_input(expression, value->dtype); break;
  case ST_VALUE_LITERAL: *term = st_expression_number(expression, st_literal_number(value)); break;
  case ST_VALUE_ARGUMENT:
  case ST_VALUE_ARITHMETIC:
    *term = st_expression_variable(expression, st_dtype_kind(value->dtype));
    if (value->kind == ST_VALUE_ARITHMETIC && expression->status == ST_OK)
      flat->steps[flat->step_count++] =
          (st_number_step){(int16_t)value->operation, term->number, x[0].number, x[1].number};
    break;
  case ST_VALUE_SCALAR:
    *term = st_expression_convert(expression, x[0], value->dtype, (st_scalar_role)value->index);
    break;
  case ST_VALUE_MAP:
    *term = value->operation == ST_OP_CAST ? st_expression_cast(expression, x[0], value->dtype)
                                           : st_expression_node(expression, value->operation, x);
    for (int i = 0; i < value->count; i++)
      if (x[i].inputs != term->inputs) note_if_dear(flat, value->operands[i], x[i].inputs);
    break;
  case ST_VALUE_SPREAD:
    *term = x[0];
    for (int i = 1; i < value->count; i++) term->inputs |= x[i].inputs;
    break;
  case ST_VALUE_FOLD:
  case ST_VALUE_ITEM: break;
  default: return false;
  }
  return expression->status == ST_OK;
}

static bool same_axes(const st_axis_list *a, const st_axis_list *b) {
  return a->is_given == b->is_given && a->count == b->count &&
         memcmp(a->axes, b->axes, (size_t)a->count * sizeof a->axes[0]) == 0;
}

static bool export_result(st_flat_graph *flat, const st_value *value, const st_term *terms) {
  if (value->kind == ST_VALUE_ITEM) value = value->operands[0];
  if (value->kind != ST_VALUE_FOLD) {
    if (value->shape) st_expression_store(&flat->expression, terms[value->id]);
    return value->shape;
  }
  const st_fold_detail *fold = value->fold;
  if (flat->folds && !same_axes(&flat->axes, &fold->given)) return false;
  flat->folds = true;
  flat->axes = fold->given;
  st_output output = {.value = terms[value->operands[0]->id],
                      .fold = value->operation,
                      .dtype = value->dtype,
                      .keepdims = fold->keepdims,
                      .needs_elements = fold->needs_elements,
                      .divides = fold->divides,
                      .counts = value->count == 2};
  if (output.counts) output.kept = terms[value->operands[1]->id];
  st_expression_output(&flat->expression, &output);
  return true;
}

bool st_flatten_graph(const st_graph *graph, st_arena *scratch, st_flat_graph *flat) {
  st_expression_begin(&flat->expression, scratch->engine);
  flat->step_count = flat->dear_count = 0;
  flat->folds = false;
  flat->axes = (st_axis_list){0};
  const bool *needed = st_find_needed(graph, scratch);
  st_term *terms = st_arena_array(scratch, graph->count, sizeof *terms);
  if (!needed || !terms) return false;
  uint64_t read = 0;
  for (int id = 0; id < graph->count; id++) {
    const st_value *value = graph->values[id];
    bool is_given = value->kind == ST_VALUE_INPUT || value->kind == ST_VALUE_ARGUMENT;
    if ((needed[id] || is_given) && !export_value(flat, value, terms)) return false;
    if (needed[id]) read |= terms[id].inputs;
  }
  int targets = 0;
  for (int i = 0; i < graph->result_count; i++) {
    if (!export_result(flat, graph->results[i].value, terms) || flat->expression.status != ST_OK)
      return false;
    targets += 1 + flat->expression.outputs[i].counts;
  }
  return targets <= ST_MAX_RESULTS && targets + __builtin_popcountll(read) <= ST_MAX_OPERANDS;
}
