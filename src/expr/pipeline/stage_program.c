/* Writes a stage's program and loads from its uses. */
#include <string.h>

#include "expr/pipeline/draft.h"

typedef struct {
  st_graph *graph;
  int64_t cost;
  st_load loads[ST_MAX_OPERANDS];
  const st_value *numbers[ST_MAX_SCALARS];
  st_stage_program *program;
} writer;

bool st_is_scalar_use(const st_use *use) {
  return use->draft->stage.kind <= ST_STAGE_PAD &&
         (use->value->kind == ST_VALUE_SCALAR ||
          (use->value->kind == ST_VALUE_CONSTANT && st_is_fixed(use->map) &&
           st_value_size(use->value) > 0 && !st_is_complex(use->value->dtype)));
}

static const st_value *element_of_constant(st_graph *graph, const st_use *use) {
  st_tensor element;
  st_view_through(use->value->constant, use->map, &(st_box){.shape = *use->draft->stage.domain},
                  &element);
  return st_graph_literal(graph, st_element_load(element.dtype, st_tensor_data(&element)));
}

/* Goes depth first, so that each value is computed just before it is needed. */
static int16_t write_node(writer *self, st_use *use) {
  if (use->node) return (int16_t)(use->node - 1);
  st_stage_program *program = self->program;
  const st_value *value = use->value;
  st_node node = {(uint8_t)value->operation, value->dtype, {0}};
  if (st_is_scalar_use(use)) {
    bool is_number = value->kind == ST_VALUE_SCALAR;
    self->numbers[program->scalar_count] =
        is_number ? value->operands[0] : element_of_constant(self->graph, use);
    node.operation = ST_OP_SCALAR;
    node.operands[0] = (int16_t)program->scalar_count++;
    node.operands[1] = (int16_t)(is_number ? value->index : ST_ANY_VALUE);
  } else if (!use->operands[0]) {
    self->loads[program->load_count] = use->load;
    node.operation = ST_OP_INPUT;
    node.operands[0] = (int16_t)program->load_count++;
  } else if (value->operation == ST_OP_NONE) {
    return write_node(self, use->operands[0]);
  } else {
    for (int i = 0; i < value->count; i++) node.operands[i] = write_node(self, use->operands[i]);
    self->cost += st_operations[value->operation].cost;
  }
  program->nodes[program->node_count++] = node;
  use->node = program->node_count;
  return (int16_t)(use->node - 1);
}

static void *keep_list(st_graph *graph, const void *items, int count, size_t size) {
  void *kept = st_arena_array(&graph->arena, count, size);
  if (!kept) st_graph_fail(graph, ST_NO_MEMORY);
  return kept ? memcpy(kept, items, (size_t)count * size) : NULL;
}

static void write_program(st_graph *graph, st_draft *draft) {
  enum { NAME = offsetof(st_stage_program, node_count) };
  union {
    st_stage_program program;
    char room[sizeof(st_stage_program) + ST_MAX_NODES * sizeof(st_node)];
  } written;
  st_stage_program *program = memset(&written.program, 0, sizeof written.program);
  writer self = {.graph = graph, .program = program};
  st_stage *stage = &draft->stage;
  program->output_count = stage->output_count;
  for (int i = 0; i < stage->output_count; i++) {
    const st_value *output = stage->outputs[i];
    program->outputs[i].node = write_node(&self, draft->roots[i]);
    if (output->kind != ST_VALUE_TOTAL) continue;
    program->outputs[i].fold = (uint8_t)output->operation;
    program->outputs[i].divides = output->fold->divides;
  }
  stage->cost = self.cost + stage->output_count;
  stage->load_count = program->load_count;
  stage->loads = keep_list(graph, self.loads, program->load_count, sizeof(st_load));
  stage->numbers = keep_list(graph, self.numbers, program->scalar_count, sizeof(st_value *));
  size_t bytes = sizeof *program + (size_t)program->node_count * sizeof(st_node);
  stage->program =
      st_intern(&graph->arena, NAME, written.room + NAME, bytes - NAME, &(bool){false});
  if (!stage->program) st_graph_fail(graph, ST_NO_MEMORY);
}

st_status st_finish_draft(st_graph *graph, st_draft *draft) {
  enum { COST_OF_A_FUNCTION = 4 };
  st_stage *stage = &draft->stage;
  if (stage->kind <= ST_STAGE_PAD) {
    write_program(graph, draft);
    return graph->status;
  }
  stage->cost = stage->kind == ST_STAGE_JOIN ? 1 : COST_OF_A_FUNCTION;
  stage->loads = st_arena_array(&graph->arena, stage->load_count, sizeof(st_load));
  if (!stage->loads) return ST_NO_MEMORY;
  for (int i = 0; i < stage->load_count; i++) stage->loads[i] = draft->roots[i]->load;
  return ST_OK;
}
