#include "expr/pipeline/pipeline.h"

#include "expr/graph/fixed_point.h"
#include "expr/graph/simplify.h"

typedef struct {
  int last_task;  /* that reads it, from 1 */
  bool is_kept;   /* true for an input or a result */
  int64_t wanted; /* the elements that that task reads of it */
} value_facts;

static int stage_count(const st_task *task) {
  return task->pass ? task->pass->count : 1;
}

static const st_stage *stage_at(const st_task *task, int member) {
  return task->pass ? task->pass->members[member].stage : task->stage;
}

/* Returns the value that a load reads from memory, or NULL if it reads a member. */
static const st_value *stored_value(const st_task *task, int member, int load) {
  bool is_stored = !task->pass || task->pass->members[member].sources[load].member == 0;
  return is_stored ? stage_at(task, member)->loads[load].value : NULL;
}

static int64_t elements_read(const st_stage *stage, int load) {
  bool has_domain = stage->kind <= ST_STAGE_PAD;
  const st_shape *shape = has_domain ? stage->domain : stage->value->operands[load]->shape;
  int64_t count = 1;
  for (int axis = 0; axis < shape->ndim; axis++)
    if (stage->loads[load].map->steps[axis] != 0 || shape->lengths[axis] == 0)
      count *= shape->lengths[axis];
  return count;
}

/* Counts a task's bytes, where what it reads twice counts once, and notes that it needs its values.
 */
static void note_reads(st_task *task, int number, value_facts *facts) {
  for (int member = 0; member < stage_count(task); member++)
    for (int i = 0; i < stage_at(task, member)->load_count; i++) {
      const st_value *value = stored_value(task, member, i);
      if (!value) continue;
      value_facts *known = &facts[value->id];
      if (known->last_task != number) known->wanted = 0;
      known->last_task = number;
      int64_t more =
          st_min(elements_read(stage_at(task, member), i), st_value_size(value) - known->wanted);
      known->wanted += more;
      task->read = st_add_capped(task->read, more * st_itemsize(value->dtype));
    }
  for (int i = 0; i < task->stage->output_count; i++) {
    const st_value *output = task->stage->outputs[i];
    facts[output->id].last_task = number;
    if (output->shape) task->written = st_add_capped(task->written, st_value_bytes(output));
  }
}

/* `spare` is a stack of the slots that are free again, which ends at `*top`. */
static void free_if_last(st_pipeline *pipeline, int number, const st_value *value,
                         value_facts *facts, int **top) {
  st_task *task = &pipeline->tasks[number - 1];
  if (!value || !value->shape || facts[value->id].is_kept || facts[value->id].last_task != number)
    return;
  facts[value->id].last_task = 0;
  *(*top)++ = task->freed[task->freed_count++] = pipeline->slots[value->id];
}

/* `freed` and `spare` each have room for a slot for each value. */
static void assign_slots(st_pipeline *pipeline, value_facts *facts, int *freed, int *spare) {
  const st_graph *graph = &pipeline->graph;
  pipeline->tensor_count = graph->input_count;
  pipeline->number_count = graph->argument_count;
  for (int id = 0; id < graph->count; id++) {
    const st_value *value = graph->values[id];
    facts[id].is_kept = value->kind == ST_VALUE_INPUT || value->kind == ST_VALUE_ARGUMENT;
    if (facts[id].is_kept) pipeline->slots[id] = (int)value->index;
  }
  for (int i = 0; i < graph->result_count; i++) {
    const st_value *value = graph->results[i].value;
    if (value->shape) pipeline->slots[value->id] = pipeline->tensor_count++;
    facts[value->id].is_kept = value->shape;
  }
  int *top = spare;
  for (int number = 1; number <= pipeline->task_count; number++) {
    st_task *task = &pipeline->tasks[number - 1];
    const st_stage *root = task->stage;
    for (int i = 0; i < root->output_count; i++) {
      const st_value *output = root->outputs[i];
      if (facts[output->id].is_kept) continue;
      pipeline->slots[output->id] = !output->shape ? pipeline->number_count++
                                    : top > spare  ? *--top
                                                   : pipeline->tensor_count++;
    }
    task->freed = freed;
    for (int member = 0; member < stage_count(task); member++)
      for (int i = 0; i < stage_at(task, member)->load_count; i++)
        free_if_last(pipeline, number, stored_value(task, member, i), facts, &top);
    for (int i = 0; i < root->output_count; i++)
      free_if_last(pipeline, number, root->outputs[i], facts, &top);
    freed += task->freed_count;
  }
}

/* Returns whether a graph is one operation on views, apart from casts. Tiles would only add copies
   to that, since the operation's own loops read any view. */
static bool is_one_operation(const st_graph *traced) {
  int count = 0;
  for (int id = 0; id < traced->count && count <= 1; id++) {
    const st_value *value = traced->values[id];
    if (value->kind >= ST_VALUE_JOIN ||
        (value->kind == ST_VALUE_PAD && value->operands[0]->kind != ST_VALUE_INPUT))
      return false;
    count += value->kind == ST_VALUE_FOLD ||
             (value->kind == ST_VALUE_MAP && value->operation != ST_OP_CAST && !value->is_uniform);
  }
  return count <= 1;
}

st_status st_compile_pipeline(st_engine *engine, const st_graph *traced,
                              const st_shape *const *shapes, bool has_tiles, uint64_t *names,
                              st_pipeline *pipeline) {
  st_graph *graph = &pipeline->graph;
  st_graph_open(graph, engine);
  has_tiles &= !is_one_operation(traced);
  ST_TRY(st_simplify(traced, shapes, has_tiles, graph));
  if (has_tiles) ST_TRY(st_use_fixed_point(graph));
  st_stages stages;
  ST_TRY(st_cut_stages(graph, has_tiles, &stages));
  st_pass **passes = st_arena_array(&graph->arena, stages.count, sizeof(st_pass *));
  value_facts *facts = st_arena_array(&graph->arena, graph->count, sizeof *facts);
  pipeline->tasks = st_arena_array(&graph->arena, stages.count, sizeof(st_task));
  pipeline->slots = st_arena_array(&graph->arena, 3 * graph->count, sizeof(int));
  if (!passes || !facts || !pipeline->tasks || !pipeline->slots) return ST_NO_MEMORY;
  ST_TRY(st_group_passes(graph, &stages, has_tiles, passes));
  for (int i = 0; i < stages.count; i++) {
    st_stage *stage = stages.list[i];
    if (stage->program && !stage->program->name) stage->program->name = ++*names;
    if (st_can_tile(stage) && !passes[i]) continue;
    if (passes[i] && passes[i]->terms) passes[i]->terms->stage.program->name = ++*names;
    st_task *task = &pipeline->tasks[pipeline->task_count++];
    *task = (st_task){.stage = stage, .pass = passes[i]};
    note_reads(task, pipeline->task_count, facts);
  }
  assign_slots(pipeline, facts, pipeline->slots + graph->count, pipeline->slots + 2 * graph->count);
  return ST_OK;
}
