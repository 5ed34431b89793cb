#include "expr/pipeline/term_stage.h"

#include <string.h>

static void add_output(st_stage *stage, const st_value *value, int16_t node) {
  st_stage_program *program = stage->program;
  program->outputs[program->output_count++].node = node;
  stage->outputs[stage->output_count++] = value;
}

st_term_stage *st_new_term_stage(st_graph *graph, const st_stage *root) {
  const st_stage_program *whole = root->program;
  const size_t bytes = sizeof *whole + (size_t)whole->node_count * sizeof(st_node);
  st_term_stage *self = st_arena_array(&graph->arena, 1, sizeof *self);
  st_stage_program *program = st_arena_array(&graph->arena, 1, bytes);
  const st_value **outputs = st_arena_array(&graph->arena, ST_MAX_OUTPUTS, sizeof(st_value *));
  if (!self || !program || !outputs) return NULL;
  memcpy(program, whole, bytes);
  memset(program->outputs, 0, sizeof program->outputs);
  program->name = 0;
  st_stage *stage = &self->stage;
  *stage = *root;
  stage->program = program;
  stage->outputs = outputs;
  stage->lines = 0;
  stage->output_count = program->output_count = 0;
  for (int i = 0; i < root->output_count; i++)
    if (root->outputs[i]->kind != ST_VALUE_TOTAL)
      add_output(stage, root->outputs[i], whole->outputs[i].node);
  self->stored_count = stage->output_count;
  for (int i = 0; i < root->output_count; i++) {
    if (root->outputs[i]->kind != ST_VALUE_TOTAL) continue;
    /* Integers take less room before a cast, and their sum widens them as it goes. */
    const int16_t node = st_unwidened(whole->nodes, whole->outputs[i].node);
    uint8_t found = 0;
    while (found < stage->output_count && program->outputs[found].node != node) found++;
    self->terms_of[i] = found;
    if (found < stage->output_count) continue;
    st_value *terms = st_arena_array(&graph->arena, 1, sizeof *terms);
    if (!terms) return NULL;
    *terms =
        (st_value){.kind = ST_VALUE_MAP, .dtype = whole->nodes[node].dtype, .shape = root->extent};
    add_output(stage, terms, node);
  }
  return self;
}
