/* The way between graphs and expressions. A step enters a graph through a short expression, so that
   promotion has one home. A graph that one expression can hold leaves as that expression. */
#ifndef ST_EXPR_GRAPH_TERMS_H
#define ST_EXPR_GRAPH_TERMS_H

#include "expr/expression.h"
#include "expr/graph/graph.h"

/* A step is an expression on up to ST_MAX_ARITY values of a graph. */
typedef struct {
  st_graph *graph;
  const st_value *inputs[ST_MAX_ARITY];
  const st_value *variables[ST_MAX_SCALARS]; /* by their place among the expression's numbers */
  st_expression expression;
} st_graph_step;

void st_step_begin(st_graph_step *step, st_graph *graph);

/* Returns the term that stands for a tensor or a number of the graph. */
st_term st_step_operand(st_graph_step *step, const st_value *value);

/* These add a term or a folded output of the expression to the graph. */
const st_value *st_step_value(st_graph_step *step, st_term term);

/* Converts a tensor as astype does. */
const st_value *st_graph_cast(st_graph *graph, const st_value *value, st_dtype dtype);
const st_value *st_step_fold(st_graph_step *step, const st_output *output,
                             const st_axis_list *axes);

/* One Lua operator applied to numbers. `result`, `a` and `b` index the expression's numbers. */
typedef struct {
  int16_t operation, result, a, b;
} st_number_step;

/* A graph in the form of one expression, which runs in one pass on tensors of any shape. */
typedef struct {
  st_expression expression; /* whose numbers start with the graph's arguments */
  int step_count;
  st_number_step steps[ST_MAX_SCALARS];
  bool folds;
  st_axis_list axes;
  /* Each has a bit for each input of some dear element-wise value. If those inputs are broadcast,
     the one pass computes that value many times over. */
  int dear_count;
  uint64_t dear_inputs[8];
} st_flat_graph;

/* Returns false if the graph has more than element-wise math and closing reductions along the same
   axes, or is past the limits of an expression. `scratch` holds what the work needs. */
bool st_flatten_graph(const st_graph *graph, st_arena *scratch, st_flat_graph *flat);

#endif
