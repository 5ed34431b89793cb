/* Cuts a graph into stages. It goes from the results back to the inputs, so all the uses of a value
   are known when the value is placed. Views are never placed: they change the map of a use. */
#include <stdlib.h>

#include "expr/graph/simplify.h"
#include "expr/pipeline/draft.h"

typedef struct {
  st_use *uses;
  int depth; /* for a number or a call: that of the deepest stage which needs it */
  bool is_needed, is_result;
  bool is_widened; /* true if a stage casts it to wider lanes */
} demand;

typedef struct {
  st_graph *graph;
  bool has_tiles;
  int64_t largest;
  demand *demands;     /* by id */
  st_draft **by_depth; /* lists of the program stages, the latest first */
  st_stages *stages;
} cutter;

int64_t st_largest_given(const st_graph *graph) {
  int64_t largest = 0;
  for (int id = 0; id < graph->count; id++)
    if (graph->values[id]->kind == ST_VALUE_INPUT)
      largest = st_max(largest, st_value_size(graph->values[id]));
  for (int i = 0; i < graph->result_count; i++)
    if (graph->results[i].shape) largest = st_max(largest, st_shape_size(graph->results[i].shape));
  return largest;
}

bool st_is_huge(const st_value *value, int64_t largest) {
  enum { LEAST_RATIO = 4, LEAST_SIZE = 64 << 10 };
  return st_value_size(value) >= LEAST_SIZE && st_value_size(value) / LEAST_RATIO > largest;
}

static void *new_array(cutter *self, int64_t count, size_t size) {
  void *array = st_arena_array(&self->graph->arena, count, size);
  if (!array) st_graph_fail(self->graph, ST_NO_MEMORY);
  return array;
}

static void need_at(cutter *self, const st_value *value, int depth) {
  demand *known = &self->demands[value->id];
  known->is_needed = true;
  known->depth = (int)st_max(known->depth, depth);
}

/* Returns NULL after a failure. */
static st_use *add_use(cutter *self, st_draft *draft, const st_value *value, st_index_map map) {
  enum { HEADER = offsetof(st_use, value) };
  st_graph *graph = self->graph;
  if (value->kind == ST_VALUE_VIEW) {
    map = st_compose_maps(&map, value->map);
    value = value->operands[0];
  }
  st_use key = {.value = value, .draft = draft, .map = st_graph_intern(graph, &map, sizeof map)};
  bool is_new = false;
  st_use *use = graph->status == ST_OK
                    ? st_intern(&graph->arena, HEADER, &key.value, sizeof key - HEADER, &is_new)
                    : NULL;
  if (!use) st_graph_fail(graph, ST_NO_MEMORY);
  if (!use || !is_new) return use;
  use->load = (st_load){value, use->map};
  draft->nodes++;
  if (st_is_scalar_use(use)) {
    draft->scalars++;
    if (value->kind == ST_VALUE_SCALAR) need_at(self, value->operands[0], draft->depth);
    return use;
  }
  draft->open++;
  use->next = self->demands[value->id].uses;
  self->demands[value->id].uses = use;
  need_at(self, value, draft->depth);
  return use;
}

static st_use *add_whole_use(cutter *self, st_draft *draft, const st_value *value) {
  return add_use(self, draft, value, st_broadcast_map(value->shape, value->shape));
}

/* Makes a use compute its value, from new uses of the operands. */
static void compute_in_place(cutter *self, st_use *use) {
  const st_value *value = use->value;
  use->draft->open--;
  self->demands[value->operands[0]->id].is_widened |=
      value->operation == ST_OP_CAST && value->operands[0]->dtype != ST_BOOL &&
      st_itemsize(value->dtype) > st_itemsize(value->operands[0]->dtype);
  for (int i = 0; i < value->count; i++) {
    st_index_map broadcast = st_broadcast_map(value->shape, value->operands[i]->shape);
    use->operands[i] =
        add_use(self, use->draft, value->operands[i], st_compose_maps(use->map, &broadcast));
  }
}

/* Returns whether a program stays within the limits of an expression with `more` uses. */
static bool has_room(const st_draft *draft, int more) {
  return draft->nodes + more < ST_MAX_NODES && draft->scalars + more <= ST_MAX_SCALARS &&
         draft->open + draft->stage.output_count + more < ST_MAX_OPERANDS;
}

/* Returns whether a use reads its value in short runs, as a transpose or a step does. */
static bool is_strided(const st_use *use) {
  enum { LONG_RUN = 32 };
  const st_shape *domain = use->draft->stage.domain;
  int64_t strides[ST_MAX_NDIM], run = 1;
  st_dense_strides(use->value->shape, 1, strides);
  for (int axis = domain->ndim - 1; axis >= 0 && run < LONG_RUN; axis--) {
    if (domain->lengths[axis] == 1) continue;
    if (use->map->steps[axis] == 0) return false;
    if (st_abs(use->map->steps[axis] * strides[use->map->axes[axis]]) != run) return true;
    run *= domain->lengths[axis];
  }
  return false;
}

/* Returns whether a tree of cheap math reads a large value that is itself computed. Repeating the
   tree would then store that value in its place, and often in a pass of its own. The time that this
   takes follows the value's weight. */
static bool reads_computed(const st_value *value, int64_t size) {
  if (value->kind == ST_VALUE_VIEW) {
    value = value->operands[0];
  } else if (value->kind == ST_VALUE_MAP) {
    for (int i = 0; i < value->count; i++)
      if (!value->operands[i]->is_uniform && (i == 0 || value->operands[i] != value->operands[0]) &&
          reads_computed(value->operands[i], size))
        return true;
    return false;
  }
  while (value->kind == ST_VALUE_PAD) value = value->operands[0];
  bool is_computed = value->kind == ST_VALUE_MAP || value->kind == ST_VALUE_JOIN ||
                     value->kind == ST_VALUE_ALONG || value->kind == ST_VALUE_LOOKUP;
  return is_computed && st_value_size(value) >= size / 2;
}

/* A stage is quickest as one formula, whose lanes have one width. So where a pass has several
   stages anyway, narrow math is kept apart from the wide math that reads it. */
static bool is_narrow_stencil(const cutter *self, const st_value *value) {
  enum { LEAST_SIZE = 1024, MOST_WEIGHT = 64 };
  return self->has_tiles && self->demands[value->id].is_widened && st_itemsize(value->dtype) <= 2 &&
         value->leaves > 1 && value->weight <= MOST_WEIGHT && st_value_size(value) >= LEAST_SIZE &&
         reads_computed(value, st_value_size(value));
}

/* Returns whether each stage that uses a value should compute it, rather than read it. */
static bool is_better_recomputed(const cutter *self, const st_value *value) {
  enum {
    MOST_USES = 64,
    CHEAP_WEIGHT = 4,
    COST_OF_A_STAGE = 1024,
    MOST_REPEATS = 8,
    MOST_REREAD = 3
  };
  st_use *uses = self->demands[value->id].uses;
  int64_t size = st_value_size(value), total = 0, count = 0;
  for (st_use *use = uses; use; use = use->next) use->draft->demand = use->draft->growth = 0;
  bool is_repeated = false; /* whether one stage would compute some element twice */
  for (st_use *use = uses; use; use = use->next, count++) {
    st_draft *draft = use->draft;
    if (draft->stage.kind > ST_STAGE_PAD || !has_room(draft, draft->growth += value->count))
      return false;
    int64_t elements = st_min(st_shape_size(draft->stage.domain), INT64_MAX / ST_MAX_VALUES);
    total = st_min(total + elements, INT64_MAX / 2);
    is_repeated |= (draft->demand += elements) > size;
  }
  bool is_cheap = value->weight <= CHEAP_WEIGHT;
  if (value->is_uniform && is_cheap) return true;
  if (count > MOST_USES || is_narrow_stencil(self, value)) return false;
  /* A formula squares a term as it adds it, which costs less than storing the square. */
  if (self->has_tiles && is_repeated && total / MOST_REREAD <= size && st_is_float(value->dtype) &&
      value->operation == ST_OP_MUL && value->operands[0] == value->operands[1])
    return true;
  /* A device would move more data to read many tensors again than to store the value. */
  if (!self->has_tiles && !st_is_huge(value, self->largest) && is_cheap)
    is_cheap = value->leaves <= MOST_REREAD && !reads_computed(value, size);
  /* If all of the value is needed anyway, gathering it is quicker than gathering its operands. */
  if (self->has_tiles && total >= st_max(size, COST_OF_A_STAGE) && value->leaves > 1 &&
      !value->has_windows && is_strided(uses))
    return false;
  if (total <= size || (is_cheap && !is_repeated && !reads_computed(value, size))) return true;
  if (count == 1 && (value->is_uniform || total <= COST_OF_A_STAGE / st_max(value->weight, 1)))
    return true;
  /* A device has no buffers for tiles, so a stage there is a pass over memory. */
  return !self->has_tiles &&
         (is_cheap || (st_is_huge(value, self->largest) && total / MOST_REPEATS <= size));
}

static st_draft *add_draft(cutter *self, st_stage_kind kind, const st_value *value, int depth,
                           int loads) {
  bool is_program = kind == ST_STAGE_PROGRAM;
  st_draft *draft = new_array(self, 1, sizeof *draft);
  const st_value **outputs = new_array(self, is_program ? ST_MAX_OUTPUTS : 1, sizeof(st_value *));
  st_use **roots = new_array(self, is_program ? ST_MAX_OUTPUTS : loads, sizeof(st_use *));
  if (!draft || !outputs || !roots) return NULL;
  draft->stage = (st_stage){kind, value, value->shape, value->shape, .load_count = loads};
  draft->stage.outputs = outputs;
  draft->roots = roots;
  draft->depth = depth;
  self->stages->list[self->stages->count++] = &draft->stage;
  return draft;
}

static void add_output(cutter *self, st_draft *draft, const st_value *value) {
  draft->stage.outputs[draft->stage.output_count++] = value;
  self->stages->producers[value->id] = &draft->stage;
}

static bool is_whole_use(const st_use *use) {
  return st_is_identity(use->map, use->draft->stage.domain, use->value->shape);
}

static bool can_take_output(const st_draft *draft, const st_value *value) {
  return draft->stage.kind == ST_STAGE_PROGRAM && draft->stage.output_count < ST_MAX_OUTPUTS &&
         has_room(draft, 2 + value->count);
}

static st_use *deepest_use(const cutter *self, const st_value *value) {
  st_use *deepest = self->demands[value->id].uses;
  for (st_use *use = deepest; use; use = use->next)
    if (use->draft->depth > deepest->draft->depth) deepest = use;
  return deepest;
}

/* Returns the use whose stage can compute the value, and store it for the later stages too. */
static st_use *find_host(const cutter *self, const st_value *value) {
  st_use *host = deepest_use(self, value);
  if (!host || value->kind != ST_VALUE_MAP || !can_take_output(host->draft, value) ||
      !is_whole_use(host) || is_narrow_stencil(self, value))
    return NULL;
  /* A stage with totals often ends its pass, which would then store all of the value. */
  if (host->draft->stage.lines && st_is_huge(value, self->largest)) return NULL;
  for (const st_use *use = self->demands[value->id].uses; use; use = use->next)
    if (use != host && use->draft->depth == host->draft->depth) return NULL;
  return host;
}

/* Returns a program stage for a value. One that was made for the same reader will do, and their
   outputs then share their steps. */
static st_draft *find_program(cutter *self, const st_value *value, const st_shape *domain,
                              st_axes folded) {
  enum { SEARCHED = 16 };
  const st_use *use = deepest_use(self, value);
  int depth = use ? use->draft->depth + 1 : 0;
  st_draft *reader = use && st_can_tile(&use->draft->stage) ? use->draft : NULL;
  st_draft *draft = self->by_depth[depth];
  for (int i = 0; draft && i < SEARCHED; draft = draft->next, i++)
    if (draft->stage.domain == domain && draft->stage.lines == folded && draft->reader == reader &&
        can_take_output(draft, value))
      return draft;
  if (!(draft = add_draft(self, ST_STAGE_PROGRAM, value, depth, 0))) return NULL;
  draft->stage.domain = draft->stage.extent = domain;
  draft->stage.lines = folded;
  draft->reader = reader;
  draft->next = self->by_depth[depth];
  return self->by_depth[depth] = draft;
}

/* Where a pad computes a value, later stages read it from the middle of that pad, so that the value
   needs no buffer of its own. */
static void read_through_pad(cutter *self, const st_value *value) {
  st_use *padded = deepest_use(self, value), **link = &self->demands[value->id].uses;
  if (!padded || padded->draft->stage.kind != ST_STAGE_PAD) return;
  const st_value *pad = padded->draft->stage.value;
  if (pad->operands[0] != value) return;
  st_index_map middle = st_broadcast_map(value->shape, value->shape);
  for (int axis = 0; axis < value->shape->ndim; axis++)
    middle.origin[axis] = pad->padding->before[axis];
  while (*link) {
    st_use *use = *link;
    if (use->draft->depth == padded->draft->depth || use->draft->stage.kind > ST_STAGE_PAD) {
      link = &use->next;
      continue;
    }
    st_index_map map = st_compose_maps(use->map, &middle);
    use->load = (st_load){pad, st_graph_intern(self->graph, &map, sizeof map)};
    *link = use->next;
  }
}

static void place_math(cutter *self, const st_value *value) {
  enum { MOST_LEAVES = 2 };
  demand *known = &self->demands[value->id];
  if (!known->is_result && (value->leaves > MOST_LEAVES || !is_better_recomputed(self, value)))
    read_through_pad(self, value);
  if (!known->is_result && is_better_recomputed(self, value)) {
    for (st_use *use = known->uses; use; use = use->next) compute_in_place(self, use);
    return;
  }
  st_use *use = find_host(self, value);
  st_draft *draft = use ? use->draft : find_program(self, value, value->shape, 0);
  if (!draft || !(use = use ? use : add_whole_use(self, draft, value))) return;
  draft->roots[draft->stage.output_count] = use;
  add_output(self, draft, value);
  compute_in_place(self, use);
}

static void place_total(cutter *self, const st_value *value) {
  const st_value *source = value->operands[0];
  st_draft *draft = find_program(self, value, source->shape, value->fold->axes);
  if (!draft) return;
  draft->roots[draft->stage.output_count] = add_whole_use(self, draft, source);
  add_output(self, draft, value);
}

static void place_pad(cutter *self, const st_value *value, int depth) {
  st_draft *draft = add_draft(self, ST_STAGE_PAD, value, depth, 1);
  if (!draft) return;
  draft->stage.domain = value->operands[0]->shape;
  draft->roots[0] = add_whole_use(self, draft, value->operands[0]);
  add_output(self, draft, value);
}

/* Adds a stage that has no program, and reads each operand that is a tensor from memory. */
static st_draft *place_reader(cutter *self, st_stage_kind kind, const st_value *value, int depth) {
  int loads = value->kind == ST_VALUE_ARITHMETIC ? 0 : value->count;
  st_draft *draft = add_draft(self, kind, value, depth, loads);
  for (int i = 0; draft && i < value->count; i++) {
    if (i < loads)
      draft->roots[i] = add_whole_use(self, draft, value->operands[i]);
    else
      need_at(self, value->operands[i], depth);
  }
  if (draft && kind != ST_STAGE_CALL) add_output(self, draft, value);
  return draft;
}

static void place_along(cutter *self, const st_value *value, int depth) {
  st_draft *draft = place_reader(self, ST_STAGE_ALONG, value, depth);
  if (!draft) return;
  draft->stage.domain = draft->stage.extent = value->operands[0]->shape;
  draft->stage.lines = value->along->axes;
}

/* The table's rows add axes after those of the values. */
static void place_lookup(cutter *self, const st_value *value, int depth) {
  st_draft *draft = place_reader(self, ST_STAGE_LOOKUP, value, depth);
  if (!draft) return;
  draft->stage.domain = value->operands[0]->shape;
  draft->stage.lines = st_all_axes(value->shape->ndim) & ~st_all_axes(draft->stage.domain->ndim);
}

/* What a call returns follows it in the graph. */
static void place_call(cutter *self, const st_value *call, int depth) {
  st_draft *draft = place_reader(self, ST_STAGE_CALL, call, depth);
  const st_value *const *later = self->graph->values + call->id + 1;
  int count = 0;
  while (call->id + 1 + count < self->graph->count && later[count]->kind == ST_VALUE_RETURNED)
    count++;
  if (!draft || !(draft->stage.outputs = new_array(self, count, sizeof(st_value *)))) return;
  for (int i = 0; i < count; i++) add_output(self, draft, later[i]);
}

static void place(cutter *self, const st_value *value) {
  const demand *known = &self->demands[value->id];
  /* A stage that passes over no elements may share the depth of its readers, and runs first. */
  int depth = known->depth, deeper = known->uses ? depth + 1 : 0;
  switch ((st_value_kind)value->kind) {
  case ST_VALUE_ARITHMETIC:
  case ST_VALUE_ITEM: place_reader(self, ST_STAGE_NUMBER, value, depth); break;
  case ST_VALUE_CONSTANT:
  case ST_VALUE_LAYOUT: place_reader(self, ST_STAGE_VIEW, value, depth); break;
  case ST_VALUE_MAP: place_math(self, value); break;
  case ST_VALUE_TOTAL: place_total(self, value); break;
  case ST_VALUE_PAD:
    if (st_is_computed_pad(value, self->has_tiles))
      place_pad(self, value, deeper);
    else
      place_reader(self, ST_STAGE_VIEW, value, depth);
    break;
  case ST_VALUE_JOIN: place_reader(self, ST_STAGE_JOIN, value, deeper); break;
  case ST_VALUE_ALONG: place_along(self, value, deeper); break;
  case ST_VALUE_LOOKUP: place_lookup(self, value, deeper); break;
  case ST_VALUE_CALL: place_call(self, value, depth + 1); break;
  case ST_VALUE_RETURNED: need_at(self, value->operands[0], depth); break;
  case ST_VALUE_SCALAR: {
    /* Only a stage that has no program gets here, and it needs the number in memory. */
    st_draft *draft = find_program(self, value, value->shape, 0);
    if (!draft) break;
    draft->roots[draft->stage.output_count] = add_whole_use(self, draft, value);
    add_output(self, draft, value);
    break;
  }
  case ST_VALUE_ARGUMENT:
  case ST_VALUE_LITERAL:
  case ST_VALUE_INPUT:
  case ST_VALUE_VIEW:
  case ST_VALUE_SPREAD:
  case ST_VALUE_FOLD: break;
  }
}

static int by_running_order(const void *first, const void *second) {
  const st_draft *a = *(st_draft *const *)first, *b = *(st_draft *const *)second;
  if (a->depth != b->depth) return b->depth - a->depth;
  int passes = (a->stage.kind <= ST_STAGE_CALL) - (b->stage.kind <= ST_STAGE_CALL);
  return passes ? passes : a->stage.value->id - b->stage.value->id;
}

st_status st_cut_stages(st_graph *graph, bool has_tiles, st_stages *stages) {
  int count = graph->count;
  cutter self = {graph, has_tiles, st_largest_given(graph), .stages = stages};
  self.demands = new_array(&self, count, sizeof(demand));
  self.by_depth = new_array(&self, count + 1, sizeof(st_draft *));
  *stages = (st_stages){0, new_array(&self, count, sizeof(st_stage *)),
                        new_array(&self, count, sizeof(st_stage *))};
  if (!self.demands || !self.by_depth || !stages->list || !stages->producers) return ST_NO_MEMORY;
  for (int i = 0; i < graph->result_count; i++)
    self.demands[graph->results[i].value->id] = (demand){.is_needed = true, .is_result = true};
  for (int id = count - 1; id >= 0 && graph->status == ST_OK; id--)
    if (self.demands[id].is_needed) place(&self, graph->values[id]);
  ST_TRY(graph->status);
  qsort(stages->list, (size_t)stages->count, sizeof(st_stage *), by_running_order);
  for (int i = 0; i < stages->count; i++)
    ST_TRY(st_finish_draft(graph, (st_draft *)stages->list[i]));
  return ST_OK;
}
