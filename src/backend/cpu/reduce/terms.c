#include "backend/cpu/reduce/terms.h"

static bool is_leaf(const st_node *node) {
  return node->operation == ST_OP_INPUT || node->operation == ST_OP_SCALAR;
}

static bool find_term(const st_program *program, st_result result, st_summed_term *found) {
  const st_node *nodes = program->nodes, *node = &nodes[result.node];
  if (result.fold != ST_OP_ADD || (node->dtype != ST_FLOAT32 && node->dtype != ST_FLOAT64))
    return false;
  if (node->operation == ST_OP_INPUT) {
    *found = (st_summed_term){ST_TERM_ELEMENT, *node, *node, *node};
    return true;
  }
  if (node->operation != ST_OP_MUL && node->operation != ST_OP_SUB) return false;
  found->term = node->operation == ST_OP_SUB             ? ST_TERM_DISTANCE
                : node->operands[0] == node->operands[1] ? ST_TERM_SQUARE
                                                         : ST_TERM_PRODUCT;
  if (found->term == ST_TERM_SQUARE && nodes[node->operands[0]].operation == ST_OP_SUB) {
    found->term = ST_TERM_SQUARED_DISTANCE;
    node = &nodes[node->operands[0]];
  }
  const int turned = found->term == ST_TERM_PRODUCT && !is_leaf(&nodes[node->operands[0]]);
  found->x = nodes[node->operands[turned]];
  found->z = found->y = nodes[node->operands[1 - turned]];
  if (found->term == ST_TERM_PRODUCT && found->y.operation == ST_OP_SUB)
    *found = (st_summed_term){ST_TERM_WEIGHTED_DISTANCE, found->x, nodes[found->y.operands[0]],
                              nodes[found->y.operands[1]]};
  return is_leaf(&found->x) && is_leaf(&found->y) && is_leaf(&found->z);
}

static bool varies(const st_job *job, int column_axis, st_node leaf) {
  return leaf.operation == ST_OP_INPUT &&
         job->loop.operands[job->program.result_count + leaf.operands[0]].strides[column_axis] != 0;
}

/* Moves an operand that is constant along a row to the end, or returns false if that cannot suit
 * the kernels. */
static bool order_operands(const st_job *job, int column_axis, st_summed_term *each) {
  const bool x_varies = varies(job, column_axis, each->x),
             y_varies = varies(job, column_axis, each->y);
  if (each->term == ST_TERM_WEIGHTED_DISTANCE) {
    if (!x_varies || y_varies == varies(job, column_axis, each->z)) return false;
    if (!y_varies) *each = (st_summed_term){ST_TERM_WEIGHTED_SHORTFALL, each->x, each->z, each->y};
  } else if (!x_varies) {
    if (each->term == ST_TERM_DISTANCE || !y_varies) return false;
    *each = (st_summed_term){each->term, each->y, each->x, each->x};
  }
  return true;
}

/* Plans the tiles of a job that has the same operands, and stores nothing and computes nothing. */
static void plan_loads(st_tile_plan *plan, void *room, st_job *job, st_arch arch, st_node input) {
  const st_program whole = job->program;
  st_result results[ST_MAX_RESULTS];
  for (int i = 0; i < whole.result_count; i++) results[i] = (st_result){0, ST_OP_ADD};
  job->program = (st_program){1, whole.input_count, 0, whole.result_count, &input, results};
  st_tile_plan_begin(plan, room, job, arch);
  job->program = whole;
}

bool st_plan_terms(st_tile_plan *plan, void *room, st_job *job, st_arch arch,
                   st_summed_term *terms) {
  const st_program *program = &job->program;
  if (program->node_count == 1) return false;
  for (int i = 0; i < program->result_count; i++)
    if (!find_term(program, program->results[i], &terms[i])) return false;
  st_tiling tiling;
  st_choose_axes(&tiling, job);
  for (int i = 0; i < program->result_count; i++)
    if (!order_operands(job, tiling.column_axis, &terms[i])) return false;
  plan_loads(plan, room, job, arch, terms[0].x);
  return !plan->chained;
}
