/* Groups stages into passes. It goes from the last stage to the first, so the passes of a stage's
   readers are known when the stage either joins them all or becomes a root. */
#include "expr/pipeline/region.h"

enum {
  MOST_SHARERS = 4,         /* passes that each compute the same stage */
  PROBED_ELEMENTS = 1024,   /* A piece of the root this large... */
  MOST_NEEDED = 128 << 10,  /* ...may need this many elements of a member... */
  MOST_BUFFERED = 32 << 20, /* ...and this many bytes of all of them. */
};

typedef struct {
  bool is_stored;     /* true if something needs all of an output at once */
  bool follows_lines; /* true if it or a stage that it reads folds, or works along lines */
  int64_t cost;       /* of an element, with the dearest chain of stages that it reads */
  int count;
  st_pass *passes[MOST_SHARERS]; /* that read it */
} stage_facts;

typedef struct {
  st_graph *graph;
  const st_stages *stages;
  int64_t largest;
  stage_facts *facts; /* by the id of a stage's value */
} grouper;

static stage_facts *facts_of(const grouper *self, const st_stage *stage) {
  return &self->facts[stage->value->id];
}

static const st_stage *producer_of(const grouper *self, const st_load *load) {
  const st_stage *producer = self->stages->producers[load->value->id];
  return producer && st_can_tile(producer) ? producer : NULL;
}

static void learn_facts(const grouper *self, const st_stage *stage) {
  stage_facts *facts = facts_of(self, stage);
  facts->follows_lines = stage->lines != 0;
  facts->is_stored = st_can_tile(stage) && st_shape_size(stage->extent) == 0;
  for (int i = 0; i < stage->load_count; i++) {
    const st_stage *producer = producer_of(self, &stage->loads[i]);
    if (!producer) continue;
    stage_facts *earlier = facts_of(self, producer);
    earlier->is_stored |= facts->is_stored || !st_can_tile(stage);
    facts->follows_lines |= earlier->follows_lines;
    facts->cost = st_max(facts->cost, earlier->cost);
  }
  facts->cost += stage->cost;
}

/* Points the loads that read the stage's outputs at `member`, which is 0 for memory. */
static void set_sources(const st_pass *pass, const st_stage *stage, int member) {
  for (const st_member *reader = pass->members; reader < pass->members + pass->count; reader++)
    for (int i = 0; i < reader->stage->load_count; i++)
      for (int k = 0; k < stage->output_count; k++)
        if (reader->stage->loads[i].value == stage->outputs[k])
          reader->sources[i] = (st_source){(uint8_t)member, (uint8_t)k};
}

/* Returns a piece of the root from its first elements on, in row-major order. */
static st_shape probed_piece(const st_stage *root) {
  st_shape piece = *root->extent;
  int64_t left = PROBED_ELEMENTS;
  for (int axis = piece.ndim - 1; axis >= 0; axis--) {
    if (root->kind == ST_STAGE_PROGRAM || !st_has_axis(root->lines, axis))
      piece.lengths[axis] = st_clamp(left, 1, piece.lengths[axis]);
    left /= piece.lengths[axis];
  }
  return piece;
}

/* Returns whether small pieces of the root need only small parts of the last member. A box that is
   read through several maps is largest in a corner, so one along each axis is tried. */
static bool stays_local(const st_pass *pass) {
  const st_shape *extent = pass->members[0].stage->extent;
  st_region regions[ST_MAX_MEMBERS];
  for (int i = 0; i < pass->count; i++) regions[i].is_held = false;
  const st_region *last = &regions[pass->count - 1];
  for (int axis = -1; axis < extent->ndim; axis++) {
    st_box piece = {.shape = probed_piece(pass->members[0].stage)};
    if (axis >= 0) piece.start[axis] = extent->lengths[axis] - piece.shape.lengths[axis];
    if (axis >= 0 && piece.start[axis] == 0) continue;
    st_find_regions(pass, &piece, true, regions);
    if (last->is_needed && st_shape_size(&last->needed.shape) > MOST_NEEDED) return false;
    if (st_buffered_bytes(pass, regions) > MOST_BUFFERED) return false;
  }
  return true;
}

/* The new member reads everything from memory at first. */
static st_status add_member(st_graph *graph, st_pass *pass, const st_stage *stage) {
  st_source *sources = st_arena_array(&graph->arena, stage->load_count, sizeof *sources);
  if (!sources) return ST_NO_MEMORY;
  set_sources(pass, stage, pass->count);
  pass->members[pass->count++] = (st_member){.stage = stage, .sources = sources};
  return ST_OK;
}

static bool may_join(const grouper *self, const st_stage *stage) {
  enum { CHEAP_COST = 4, MOST_COST = 256, SMALLER = 16, MOST_SMALL = 16 << 10 };
  const stage_facts *facts = facts_of(self, stage);
  bool is_huge = false;
  for (int i = 0; i < stage->output_count; i++)
    is_huge |= st_is_huge(stage->outputs[i], self->largest);
  if (facts->is_stored || (facts->count > 1 && facts->cost > (is_huge ? MOST_COST : CHEAP_COST)))
    return false;
  for (int i = 0; i < facts->count; i++) {
    const st_pass *pass = facts->passes[i];
    /* Something small that is broadcast is better computed once than for each tile. */
    bool is_small = st_shape_size(stage->extent) <=
                    st_min(st_shape_size(pass->members[0].stage->extent) / SMALLER, MOST_SMALL);
    if (pass->count == ST_MAX_MEMBERS || (is_small && !facts->follows_lines)) return false;
  }
  return facts->count > 0;
}

/* Adds a stage to each pass that reads it, or to none. */
static st_status try_to_join(const grouper *self, const st_stage *stage, bool *has_joined) {
  const stage_facts *facts = facts_of(self, stage);
  int count = 0;
  for (*has_joined = may_join(self, stage); *has_joined && count < facts->count; count++) {
    ST_TRY(add_member(self->graph, facts->passes[count], stage));
    *has_joined = stays_local(facts->passes[count]);
  }
  for (int i = 0; !*has_joined && i < count; i++) {
    facts->passes[i]->count--;
    set_sources(facts->passes[i], stage, 0);
  }
  return ST_OK;
}

static void note_reader(stage_facts *facts, st_pass *pass) {
  for (int i = 0; i < facts->count; i++)
    if (facts->passes[i] == pass) return;
  if (facts->count == MOST_SHARERS)
    facts->is_stored = true;
  else
    facts->passes[facts->count++] = pass;
}

static st_status group_stage(const grouper *self, const st_stage *stage, bool has_tiles,
                             st_pass **own) {
  stage_facts *facts = facts_of(self, stage);
  bool has_joined = false;
  if (has_tiles) ST_TRY(try_to_join(self, stage, &has_joined));
  if (!has_joined) {
    st_arena *arena = &self->graph->arena;
    *own = st_arena_array(arena, 1, sizeof **own);
    st_member *members = st_arena_array(arena, has_tiles ? ST_MAX_MEMBERS : 1, sizeof *members);
    if (!*own || !members) return ST_NO_MEMORY;
    (*own)->members = members;
    ST_TRY(add_member(self->graph, *own, stage));
    facts->count = 1;
    facts->passes[0] = *own;
  }
  for (int i = 0; i < stage->load_count; i++) {
    const st_stage *producer = producer_of(self, &stage->loads[i]);
    for (int k = 0; producer && k < facts->count; k++)
      note_reader(facts_of(self, producer), facts->passes[k]);
  }
  return ST_OK;
}

static bool accumulates_floats(const st_stage *stage) {
  for (int i = 0; i < stage->output_count; i++) {
    const st_value *output = stage->outputs[i];
    bool accumulates = output->kind == ST_VALUE_ALONG ||
                       (output->kind == ST_VALUE_TOTAL &&
                        (output->operation == ST_OP_ADD || output->operation == ST_OP_MUL));
    if (accumulates && st_dtype_kind(output->dtype) >= ST_KIND_FLOAT) return true;
  }
  return false;
}

/* Returns a bit for each member that one reads. */
static uint32_t members_read(const st_member *reader) {
  uint32_t read = 0;
  for (int i = 0; i < reader->stage->load_count; i++)
    if (reader->sources[i].member != 0) read |= 1U << reader->sources[i].member;
  return read;
}

/* No float sum may depend on where a thread began. So a pass keeps nothing if a member works along
   lines, or if what is needed of a buffer that the root sums depends on another member's work. */
static void decide_keeping(st_pass *pass) {
  bool has_lines = false;
  uint32_t read_by_others = 0;
  for (int i = 1; i < pass->count; i++) {
    has_lines |= pass->members[i].stage->lines != 0;
    read_by_others |= members_read(&pass->members[i]);
  }
  bool root_sums = accumulates_floats(pass->members[0].stage);
  pass->minds_strides = has_lines || root_sums || pass->members[0].stage->kind == ST_STAGE_ALONG;
  pass->keeps = !has_lines && !(root_sums && (members_read(pass->members) & read_by_others));
}

st_status st_group_passes(st_graph *graph, const st_stages *stages, bool has_tiles,
                          st_pass **passes) {
  grouper self = {graph, stages, st_largest_given(graph),
                  st_arena_array(&graph->arena, graph->count, sizeof(stage_facts))};
  if (!self.facts) return ST_NO_MEMORY;
  for (int i = 0; i < stages->count; i++) learn_facts(&self, stages->list[i]);
  for (int i = 0; i < graph->result_count; i++)
    facts_of(&self, stages->producers[graph->results[i].value->id])->is_stored = true;
  for (int i = stages->count - 1; i >= 0; i--)
    if (st_can_tile(stages->list[i]))
      ST_TRY(group_stage(&self, stages->list[i], has_tiles, &passes[i]));
  for (int i = 0; i < stages->count; i++) {
    st_pass *pass = passes[i];
    if (!pass || pass->count == 1) continue;
    decide_keeping(pass);
    st_choose_tile(pass);
    const st_stage *root = pass->members[0].stage;
    if (pass->has_slices && root->lines && !(pass->terms = st_new_term_stage(graph, root)))
      return ST_NO_MEMORY;
  }
  return ST_OK;
}
