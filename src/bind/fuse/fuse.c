/* st.fuse, st.explain, and the calls of a fused function. */
#include <string.h>

#include "bind/fuse/explain.h"
#include "bind/fuse/trace.h"
#include "bind/fuse/tracer.h"
#include "bind/runtime/results.h"
#include "ops/copy/copy.h"

enum { MOST_ARGUMENTS = ST_MOST_FUSED_ARGUMENTS, PEEKED_ARGUMENTS = 16 };

/* A call's signature has a byte for each argument: a tensor's dtype, or one of these. */
enum { INTEGER = ST_DTYPE_COUNT, REAL, COMPLEX, IS_FALSE, IS_TRUE, ABSENT, STATIC };

typedef struct {
  int index; /* of `fused`, on the stack or among the upvalues */
  st_fused *fused;
  int count, tensor_count;
  int out; /* the stack index of that setting, or 0 if it is not given */
  st_operation combine;
  char signature[ST_SHORT_KEY]; /* and the rest of the key */
  size_t key_length;
  const st_tensor *inputs[MOST_ARGUMENTS];
  const st_tensor *outs[ST_MAX_OUTPUTS];
  st_peek rooms[PEEKED_ARGUMENTS];
} invocation;

/* Returns the argument at `index`, or NULL if it is not a tensor. It leaves metatables on the
   stack, since popping them would add a third to its calls of Lua's API. */
ST_INLINE const st_tensor *find_tensor(st_call *call, invocation *self, int index) {
  if (index > PEEKED_ARGUMENTS) return st_to_tensor(call, index);
  return st_peek_operand(call, index, &self->rooms[index - 1]);
}

/* Reads a call whose `top` values start the stack. Returns false if it is not one to fuse, as it
   has no tensor, or has an argument that is itself traced. */
ST_INLINE bool read_call(st_call *call, invocation *self, int top) {
  lua_State *L = call->L;
  const bool *is_static = self->fused->is_static;
  bool has_settings =
      top > 0 && lua_istable(L, top) && !(top <= MOST_ARGUMENTS && is_static[top - 1]);
  int first = has_settings ? ST_SETTINGS(call, top, "out", "combine") : 0;
  self->combine = has_settings ? st_opt_combine(call, first + 1) : ST_OP_NONE;
  self->out = has_settings && !lua_isnil(L, first) ? first : 0;
  self->count = top - has_settings;
  if (self->count > MOST_ARGUMENTS)
    st_raise(call, "more than %d arguments cannot be fused", MOST_ARGUMENTS);
  luaL_checkstack(L, self->count + ST_MAX_OUTPUTS + LUA_MINSTACK, NULL);
  self->tensor_count = 0;
  for (int index = 1; index <= self->count; index++) {
    if (call->state->tracer && st_is_traced(call, index)) return false;
    const st_tensor *tensor = find_tensor(call, self, index);
    int code = ABSENT;
    if (is_static[index - 1]) {
      code = STATIC;
    } else if (tensor) {
      self->inputs[self->tensor_count++] = tensor;
      code = (int)tensor->dtype;
    } else if (lua_type(L, index) == LUA_TNUMBER) {
      code = st_is_weak_integer(L, index) ? INTEGER : REAL;
    } else if (lua_isboolean(L, index)) {
      code = lua_toboolean(L, index) ? IS_TRUE : IS_FALSE;
    } else if (st_to_object(call, index, call->state->complex_class)) {
      code = COMPLEX;
    } else if (!lua_isnil(L, index)) {
      st_raise(call,
               "argument %d must be a tensor, a number or a boolean, got %s; st.fuse's setting "
               "static passes others as they are",
               index, st_describe(call, index).text);
    }
    self->signature[index - 1] = (char)code;
  }
  return self->tensor_count > 0;
}

ST_INLINE bool runs_in_one_pass(const invocation *self, const st_trace *trace) {
  return trace && trace->is_flat &&
         (!trace->minds_shapes || st_suits_one_pass(trace, self->inputs, self->out));
}

/* Returns the trace if it can run in one pass, and otherwise NULL. It leaves that trace, or else
   the pipeline, on top of the stack. Either is made if it is not cached. `shared` gets any trace
   that holds for all shapes, which is then the second value pushed. */
static const st_trace *look_up(st_call *call, const invocation *self, st_trace **shared) {
  lua_State *L = call->L;
  bool is_for_good = !self->fused->has_statics;
  st_push_key(call, self->fused, self->count, self->signature, self->key_length);
  int key = lua_gettop(L), found = key + 1, shape_key = key + 2;
  st_trace *trace = *shared = st_push_cached(L, self->index, key, is_for_good);
  if (runs_in_one_pass(self, trace)) return trace;
  st_require(call, st_check_operands(call->engine, self->inputs, self->tensor_count));
  st_device *device = st_tensor_device(self->inputs[0]);
  st_push_shape_key(L, key, self->inputs, self->tensor_count);
  const st_compiled *compiled = st_push_cached(L, self->index, shape_key, false);
  if (compiled && !compiled->is_finalized) return NULL;
  if (!trace || trace->graph.result_count == 0) {
    trace = st_push_trace(call, self->index, self->count, device);
    *shared = trace->uses_shapes ? NULL : trace;
    if (*shared) st_cache(L, self->index, key, is_for_good);
    lua_copy(L, -1, found);
    if (runs_in_one_pass(self, trace)) return trace;
    lua_pop(L, 1);
  }
  lua_getiuservalue(L, found, 1);
  st_push_compiled(call, &trace->graph, self->inputs);
  if (trace->uses_shapes) st_graph_close(&trace->graph);
  st_cache(L, self->index, shape_key, false);
  return NULL;
}

static const st_trace *look_up_and_remember(st_call *call, const invocation *self) {
  lua_State *L = call->L;
  int found = lua_gettop(L) + 2;
  st_trace *shared;
  const st_trace *flat = look_up(call, self, &shared);
  if (self->key_length > ST_SHORT_KEY) return flat;
  lua_pushvalue(L, found);
  if (flat)
    lua_pushnil(L);
  else
    lua_pushvalue(L, -2);
  st_set_latest(L, self->index);
  st_fused *fused = self->fused;
  fused->latest = shared;
  fused->latest_length = self->key_length;
  memcpy(fused->latest_key, self->signature, self->key_length);
  return flat;
}

ST_INLINE const st_trace *find_trace(st_call *call, invocation *self) {
  const st_fused *fused = self->fused;
  self->key_length = fused->has_statics
                         ? st_add_statics(call, fused, self->count, self->signature, ST_SHORT_KEY)
                         : (size_t)self->count;
  if (fused->latest_length != self->key_length ||
      memcmp(fused->latest_key, self->signature, self->key_length) != 0)
    return look_up_and_remember(call, self);
  if (runs_in_one_pass(self, fused->latest)) return fused->latest;
  const st_compiled *compiled = st_push_latest_pipeline(call->L, self->index);
  return compiled && st_was_compiled_for(compiled, self->inputs) ? NULL
                                                                 : look_up_and_remember(call, self);
}

/* Pushes the `count` tensors of the setting `out`, and returns the stack index of the first. */
static int push_outs(st_call *call, const invocation *self, int count) {
  lua_State *L = call->L;
  bool is_list = lua_istable(L, self->out);
  int64_t given = is_list ? st_check_list(call, self->out, "out") : 1;
  if (given != count)
    st_raise(call, "out must be a list of %d tensors, one for each result, got %" PRId64, count,
             given);
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  for (int i = 0; i < count; i++) {
    if (is_list)
      lua_rawgeti(L, self->out, i + 1);
    else
      lua_pushvalue(L, self->out);
    st_check_tensor(call, -1, "out");
  }
  return lua_gettop(L) - count + 1;
}

/* Fills `numbers` with the values that the trace's numbers have in this call. */
ST_INLINE void bind_numbers(st_call *call, const invocation *self, const st_flat_graph *flat,
                            st_number *numbers) {
  for (int i = 0; i < flat->expression.number_count; i++) numbers[i] = flat->expression.numbers[i];
  st_number *next = numbers;
  for (int i = 0; i < self->count; i++)
    if (self->signature[i] >= INTEGER && self->signature[i] <= COMPLEX)
      st_to_weak_number(call->L, i + 1, next++);
  for (const st_number_step *step = flat->steps; step < flat->steps + flat->step_count; step++)
    numbers[step->result] =
        st_do_arithmetic(call, (st_operation)step->operation, numbers[step->a], numbers[step->b]);
}

/* Pushes any outs, and returns the evaluation of a flat trace but for its numbers. */
ST_INLINE st_evaluation begin_evaluation(st_call *call, invocation *self, const st_trace *trace) {
  st_evaluation evaluation = trace->evaluation;
  int first = self->out ? push_outs(call, self, evaluation.output_count) : 0;
  for (int i = 0; first && i < evaluation.output_count; i++)
    self->outs[i] = st_check_tensor(call, first + i, "out");
  evaluation.arguments.inputs = self->inputs;
  evaluation.arguments.outs = first ? self->outs : NULL;
  evaluation.arguments.combine = self->combine;
  return evaluation;
}

/* Replaces each new result that is a reduction with no axis by its Lua value. */
static void unwrap_totals(st_call *call, const st_expression *expression) {
  for (int i = 0; i < expression->output_count; i++) {
    if (!expression->outputs[i].fold || expression->outputs[i].keepdims) continue;
    int index = lua_absindex(call->L, i - expression->output_count);
    st_peek room;
    st_number value;
    const st_tensor *total = st_peek_tensor(call, index, &room);
    st_dtype dtype = total->dtype;
    st_require(call, st_read_element(call->engine, total, 0, &value));
    st_free_tensor(call, index);
    st_push_element(call->L, dtype, value);
    lua_replace(call->L, index);
  }
}

/* Returns whether a call during another function's trace should become part of that trace, although
   no argument is a stand-in. A function made during the trace may have stand-ins as upvalues, and
   each nested trace takes much of the C stack. */
static bool joins_trace(const st_tracer *outer, const invocation *self) {
  enum { MOST_NESTED_TRACES = 8 };
  return outer->depth >= MOST_NESTED_TRACES ||
         (self->fused->made_in == outer->serial && !self->out);
}

static int call_pipeline(st_call *call, const invocation *self) {
  int index = lua_gettop(call->L);
  int count = ((const st_compiled *)lua_touserdata(call->L, index))->pipeline.graph.result_count;
  if (self->combine && !self->out) st_raise(call, "combine needs an out");
  st_run_compiled(call, index,
                  &(st_run_arguments){self->count, self->fused->is_static,
                                      self->out ? push_outs(call, self, count) : 0, self->combine});
  return count;
}

/* Returns the number of results. If the call is not one to fuse, it returns 0 and leaves only the
   arguments on the stack. Its frame is large, and so is gone before any plain call recurses. */
ST_OUT_OF_LINE int try_fused(st_call *call) {
  invocation self;
  self.index = lua_upvalueindex(ST_FIRST_UPVALUE);
  self.fused = lua_touserdata(call->L, self.index);
  const st_tracer *outer = call->state->tracer;
  if (!read_call(call, &self, lua_gettop(call->L)) || (outer && joins_trace(outer, &self))) {
    if (self.out || self.combine)
      st_raise(call,
               "out and combine need a tensor argument, and cannot be fused into another function");
    lua_settop(call->L, self.count);
    return 0;
  }
  const st_trace *trace = find_trace(call, &self);
  if (!trace) return call_pipeline(call, &self);
  st_evaluation evaluation = begin_evaluation(call, &self, trace);
  st_number numbers[ST_MAX_SCALARS];
  bind_numbers(call, &self, &trace->flat, numbers);
  evaluation.numbers = numbers;
  st_push_evaluation(call, &evaluation);
  if (!self.out && trace->flat.folds && !trace->flat.axes.is_given)
    unwrap_totals(call, &trace->flat.expression);
  return evaluation.output_count;
}

/* The function is called as it is when no argument is a tensor, and when another fused function is
   being traced, whose trace then records the steps. */
static int call_fused(st_call *call) {
  lua_State *L = call->L;
  int count = try_fused(call);
  if (count > 0) return count;
  st_push_unfused(L, lua_upvalueindex(ST_FIRST_UPVALUE));
  lua_insert(L, 1);
  st_call_script(call, lua_gettop(L) - 1);
  return lua_gettop(L);
}

static const st_function fused_function = {"fuse", call_fused, ST_ANY_COUNT, ST_FUNCTION, 0};

static int fuse(st_call *call) {
  lua_State *L = call->L;
  if (!lua_isfunction(L, 1)) st_raise_expected(call, 1, "the argument", "a function");
  int statics = ST_SETTINGS(call, 2, "static");
  int64_t count = lua_isnil(L, statics) ? 0 : st_check_list(call, statics, "static");
  lua_pushvalue(L, 1);
  st_fused *fused = st_push_fused(L);
  fused->made_in = call->state->current_trace;
  for (int64_t i = 1; i <= count; i++) {
    lua_rawgeti(L, statics, i);
    int64_t place = st_check_integer(call, -1, "each entry of static");
    if (place < 1 || place > MOST_ARGUMENTS)
      st_raise(call, "static must list arguments from 1 to %d, got %" PRId64, MOST_ARGUMENTS,
               place);
    fused->has_statics = fused->is_static[place - 1] = true;
    lua_pop(L, 1);
  }
  st_push_function(call, &fused_function, 1);
  return 1;
}

static int explain(st_call *call) {
  lua_State *L = call->L;
  if (lua_tocfunction(L, 1) != st_dispatch || !lua_getupvalue(L, 1, ST_BINDING_UPVALUE) ||
      ((st_binding *)lua_touserdata(L, -1))->function != &fused_function)
    st_raise_expected(call, 1, "the first argument", "a function from st.fuse");
  lua_pop(L, 1);
  lua_getupvalue(L, 1, ST_FIRST_UPVALUE);
  lua_remove(L, 1);
  invocation self;
  self.index = lua_gettop(L);
  self.fused = lua_touserdata(L, self.index);
  if (!read_call(call, &self, self.index - 1))
    st_raise(call, "the function needs a tensor argument, or else it is not fused");
  const st_trace *trace = find_trace(call, &self);
  if (trace) {
    st_evaluation evaluation = begin_evaluation(call, &self, trace);
    st_push_one_pass(call, &evaluation);
  } else {
    st_push_passes(call, lua_gettop(L));
  }
  return 1;
}

const st_function st_fuse_functions[] = {
    {"fuse", fuse, 2, ST_FUNCTION, 0},
    {"explain", explain, ST_ANY_COUNT, ST_FUNCTION, 0},
    {0},
};
