#include "bind/fuse/trace.h"

#include "bind/fuse/record.h"

static void release_trace(void *object) {
  st_graph_close(&((st_trace *)object)->graph);
}

static const st_class trace_class = {"striate.trace", (const st_function[]){{0}}, release_trace};

static void flatten(st_state *state, st_trace *trace) {
  st_arena scratch = {.engine = &state->engine};
  trace->is_flat = st_flatten_graph(&trace->graph, &scratch, &trace->flat);
  st_arena_close(&scratch);
  if (!trace->is_flat) return;
  const st_expression *expression = &trace->flat.expression;
  trace->minds_shapes = trace->flat.dear_count > 0;
  for (int i = 1; i < expression->output_count; i++)
    trace->minds_shapes |=
        expression->outputs[i].value.inputs != expression->outputs[0].value.inputs;
  st_evaluation_begin(&trace->evaluation, expression, &(st_arguments){.axes = &trace->flat.axes});
  trace->evaluation.name = ++state->programs_named << ST_NAME_SOURCE_BITS | ST_NAMED_BY_TRACE;
}

st_trace *st_push_trace(st_call *call, int fused, int count, st_device *device) {
  lua_State *L = call->L;
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  st_trace *trace = st_push_object(call, &trace_class, sizeof *trace, 1);
  st_graph_open(&trace->graph, call->engine);
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, -3, 1);
  st_push_unfused(L, fused);
  for (int index = 1; index <= count; index++) lua_pushvalue(L, index);
  st_tracer tracer = {.graph = &trace->graph, .device = device};
  const st_fused *self = lua_touserdata(L, fused);
  st_run_tracer(call, &tracer, count, self->is_static, st_record_call);
  trace->uses_shapes = tracer.uses_shapes;
  if (!trace->uses_shapes) flatten(call->state, trace);
  return trace;
}

/* Returns false if the inputs in the mask do not broadcast together. */
static bool broadcast(const st_trace *trace, const st_tensor *const *inputs, uint64_t mask,
                      st_shape *shape) {
  shape->ndim = 0;
  for (; mask; mask &= mask - 1)
    if (st_shape_broadcast(trace->flat.expression.engine, shape,
                           &inputs[__builtin_ctzll(mask)]->shape) != ST_OK)
      return false;
  return st_shape_check(trace->flat.expression.engine, shape, 1) == ST_OK;
}

bool st_suits_one_pass(const st_trace *trace, const st_tensor *const *inputs, bool may_be_slow) {
  enum { LEAST_WASTE = 4096, LEAST_REPEATS = 2 };
  const st_expression *expression = &trace->flat.expression;
  st_shape whole, part;
  /* The one pass raises the error for shapes that do not broadcast. */
  if (!broadcast(trace, inputs, expression->outputs[0].value.inputs, &whole)) return true;
  for (int i = 1; i < expression->output_count; i++)
    if (broadcast(trace, inputs, expression->outputs[i].value.inputs, &part) &&
        !st_shape_equal(&part, &whole))
      return false;
  int64_t size = st_shape_size(&whole);
  for (int i = 0; i < trace->flat.dear_count && !may_be_slow && size >= LEAST_WASTE; i++)
    if (broadcast(trace, inputs, trace->flat.dear_inputs[i], &part) &&
        st_shape_size(&part) <= size / LEAST_REPEATS)
      return false;
  return true;
}
