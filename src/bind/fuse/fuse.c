/* st.fuse, and the calls of a fused function. */
#include <string.h>

#include "bind/fuse/trace.h"
#include "bind/runtime/handle_layout.h"

enum { FUNCTION = ST_FIRST_UPVALUE, TRACES, LATEST, MOST_ARGUMENTS = 128 };

/* A letter for each argument picks the trace. Tensors have their dtypes. */
enum { INTEGER = ST_DTYPE_COUNT, REAL, IS_FALSE, IS_TRUE, ABSENT };

typedef struct {
  int count, tensor_count;
  char signature[MOST_ARGUMENTS];
  const st_tensor *inputs[MOST_ARGUMENTS];
  const st_tensor *outs[ST_MAX_OUTPUTS];
  st_operation combine;
} invocation;

/* The trace of the latest call, which saves looking it up. Traces last as long as their function.
 */
typedef struct {
  st_trace *trace;
  int count;
  char signature[MOST_ARGUMENTS];
} latest_call;

/* Leaves metatables on the stack, since popping them would be a quarter of its calls into Lua. */
ST_INLINE const st_tensor *find_tensor(st_call *call, int index) {
  st_handle *full = st_find_tensor(call->L, call->state, index, &(int){0}).full;
  const st_storage *storage = full ? full->tensor.storage : NULL;
  return storage && !storage->before_access ? &full->tensor : st_to_tensor(call, index);
}

/* False if an argument is itself traced. */
static bool read_arguments(st_call *call, invocation *self) {
  lua_State *L = call->L;
  if (self->count > MOST_ARGUMENTS)
    st_raise(call, "more than %d arguments cannot be fused", MOST_ARGUMENTS);
  luaL_checkstack(L, self->count + LUA_MINSTACK, NULL);
  self->tensor_count = 0;
  for (int index = 1; index <= self->count; index++) {
    const st_tensor *tensor = find_tensor(call, index);
    int letter = ABSENT;
    if (tensor) {
      self->inputs[self->tensor_count++] = tensor;
      letter = (int)tensor->dtype;
    } else if (lua_type(L, index) == LUA_TNUMBER) {
      letter = lua_isinteger(L, index) ? INTEGER : REAL;
    } else if (lua_isboolean(L, index)) {
      letter = lua_toboolean(L, index) ? IS_TRUE : IS_FALSE;
    } else if (st_is_traced(call, index)) {
      return false;
    } else if (!lua_isnil(L, index)) {
      st_raise(call, "argument %d must be a tensor, a number or a boolean, got %s", index,
               st_describe(call, index).text);
    }
    self->signature[index - 1] = (char)letter;
  }
  return true;
}

/* Leaves it on the stack. */
static st_trace *look_up_trace(st_call *call, const invocation *self) {
  lua_State *L = call->L;
  lua_pushlstring(L, self->signature, (size_t)self->count);
  if (lua_rawget(L, lua_upvalueindex(TRACES)) != LUA_TNIL) return lua_touserdata(L, -1);
  st_trace *trace = st_push_trace(call, lua_upvalueindex(FUNCTION), self->count);
  lua_pushlstring(L, self->signature, (size_t)self->count);
  lua_pushvalue(L, -2);
  lua_rawset(L, lua_upvalueindex(TRACES));
  return trace;
}

static st_trace *find_trace(st_call *call, const invocation *self) {
  latest_call *latest = lua_touserdata(call->L, lua_upvalueindex(LATEST));
  if (latest->count != self->count ||
      memcmp(latest->signature, self->signature, (size_t)self->count) != 0) {
    latest->trace = look_up_trace(call, self);
    latest->count = self->count;
    memcpy(latest->signature, self->signature, (size_t)self->count);
  }
  return latest->trace;
}

/* Pushes what the call will return, and fills `handles` where that is new. */
static void push_results(st_call *call, invocation *self, int out, int count, st_tensor **handles) {
  lua_State *L = call->L;
  int type = lua_type(L, out);
  bool is_list = type == LUA_TTABLE, is_new = type == LUA_TNIL;
  int64_t given = is_list ? st_check_list(call, out, "out") : 1;
  if (!is_new && given != count)
    st_raise(call, "out must be a list of %d tensors, one for each result, got %" PRId64, count,
             given);
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  for (int i = 0; i < count; i++) {
    handles[i] = is_new ? st_push_handle(call) : NULL;
    if (is_list)
      lua_rawgeti(L, out, i + 1);
    else if (!is_new)
      lua_pushvalue(L, out);
    self->outs[i] = is_new ? NULL : st_check_tensor(call, -1, "out");
  }
}

/* Lua would raise these two itself, but with no position. */
static void check_number_step(st_call *call, int operator, st_number a, st_number b) {
  bool are_integers = a.kind == ST_KIND_INTEGER && b.kind == ST_KIND_INTEGER;
  if ((operator== LUA_OPIDIV || operator== LUA_OPMOD) && are_integers && b.integer == 0)
    st_raise(call, "integer division by the number 0");
  bool is_bitwise = (operator>= LUA_OPBAND && operator<= LUA_OPSHR) || operator== LUA_OPBNOT;
  if (is_bitwise && !(st_number_fits(a, ST_INT64) && st_number_fits(b, ST_INT64)))
    st_raise(call, "the number %s has no integer representation",
             st_number_text(st_number_fits(a, ST_INT64) ? b : a).text);
}

static void bind_numbers(st_call *call, const invocation *self, st_trace *trace) {
  lua_State *L = call->L;
  st_number *numbers = trace->expression.numbers, *next = numbers;
  for (int i = 0; i < self->count; i++)
    if (self->signature[i] == INTEGER || self->signature[i] == REAL) st_to_number(L, i + 1, next++);
  for (const st_number_step *step = trace->steps; step < trace->steps + trace->step_count; step++) {
    check_number_step(call, step->operator, numbers[step->a], numbers[step->b]);
    st_push_number(L, numbers[step->a]);
    if (step->operator!= LUA_OPUNM && step->operator!= LUA_OPBNOT)
      st_push_number(L, numbers[step->b]);
    lua_arith(L, step->operator);
    st_to_number(L, -1, &numbers[step->result]);
    lua_pop(L, 1);
  }
}

/* Numbers are bound anew on each try, since a finalizer may have used the trace in between. */
static st_status run_trace(st_call *call, const invocation *self, st_trace *trace,
                           st_tensor *results) {
  bind_numbers(call, self, trace);
  st_arguments arguments = {
      .inputs = self->inputs, .outs = self->outs, .combine = self->combine, .axes = &trace->axes};
  return st_evaluate_again(call->engine, &trace->expression, &trace->shortcut, &arguments, results);
}

/* With numbers alone, or inside another fused function, there is nothing of its own to fuse. */
static int call_plainly(st_call *call, int count, int out) {
  lua_State *L = call->L;
  if (!lua_isnil(L, out) || !lua_isnil(L, out + 1))
    st_raise(call,
             "out and combine need a tensor argument, and cannot be fused into another function");
  lua_settop(L, count);
  lua_pushvalue(L, lua_upvalueindex(FUNCTION));
  lua_insert(L, 1);
  lua_call(L, count, LUA_MULTRET);
  return lua_gettop(L);
}

static int call_fused(st_call *call) {
  lua_State *L = call->L;
  invocation self;
  int top = lua_gettop(L);
  self.count = top > 0 && lua_istable(L, top) ? top - 1 : top;
  int out = ST_SETTINGS(call, self.count + 1, "out", "combine");
  self.combine = st_opt_combine(call, out + 1);
  if (!read_arguments(call, &self) || self.tensor_count == 0)
    return call_plainly(call, self.count, out);
  st_trace *trace = find_trace(call, &self);
  int count = trace->expression.output_count;
  st_tensor *handles[ST_MAX_OUTPUTS], results[ST_MAX_OUTPUTS];
  push_results(call, &self, out, count, handles);
  ST_RUN(call, run_trace(call, &self, trace, results));
  for (int i = 0; i < count; i++)
    if (handles[i]) *handles[i] = results[i];
  for (int i = 0; i < count; i++) {
    const st_output *output = &trace->expression.outputs[i];
    if (!handles[i] || !output->fold || output->keepdims || trace->axes.is_given) continue;
    lua_pushvalue(L, i - count);
    st_unwrap_scalar(call, handles[i]);
    lua_replace(L, i - count - 1);
  }
  return count;
}

static int fuse(st_call *call) {
  static const st_function fused = {"fuse", call_fused, ST_ANY_COUNT, ST_FUNCTION, 0};
  if (!lua_isfunction(call->L, 1)) st_raise_expected(call, 1, "the argument", "a function");
  lua_newtable(call->L);
  *(latest_call *)lua_newuserdatauv(call->L, sizeof(latest_call), 0) = (latest_call){0};
  st_push_function(call, &fused, 3);
  return 1;
}

const st_function st_fuse_functions[] = {
    {"fuse", fuse, 1, ST_FUNCTION, 0},
    {0},
};
