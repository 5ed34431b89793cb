/* st.fuse, and the calls of a fused function. */
#include <string.h>

#include "bind/api/compute/math.h"
#include "bind/fuse/trace.h"
#include "bind/runtime/handle_layout.h"
#include "bind/runtime/results.h"
#include "ops/copy/copy.h"

enum { FUNCTION = ST_FIRST_UPVALUE, TRACES, LATEST, MOST_ARGUMENTS = 128, PEEKED_ARGUMENTS = 16 };

/* A call's signature selects its trace. It has a byte for each argument: a tensor's dtype, or one
   of these. */
enum { INTEGER = ST_DTYPE_COUNT, REAL, IS_FALSE, IS_TRUE, ABSENT };

typedef struct {
  int count, tensor_count;
  char signature[MOST_ARGUMENTS];
  const st_tensor *inputs[MOST_ARGUMENTS];
  const st_tensor *outs[ST_MAX_OUTPUTS];
  st_peek rooms[PEEKED_ARGUMENTS];
} invocation;

/* Remembers the trace of the latest call, which saves looking it up. The pointer stays valid, since
   traces last as long as their function. */
typedef struct {
  st_trace *trace;
  int count;
  char signature[MOST_ARGUMENTS];
} latest_call;

/* Returns the argument at `index`, or NULL if it is not a tensor. It leaves metatables on the
   stack, since popping them would add a third to its calls of Lua's API. */
ST_INLINE const st_tensor *find_tensor(st_call *call, invocation *self, int index) {
  if (index > PEEKED_ARGUMENTS) return st_to_tensor(call, index);
  return st_peek_operand(call, index, &self->rooms[index - 1]);
}

/* Fills in the signature and the inputs. Returns false if an argument is itself a traced value. */
static bool read_arguments(st_call *call, invocation *self) {
  lua_State *L = call->L;
  if (self->count > MOST_ARGUMENTS)
    st_raise(call, "more than %d arguments cannot be fused", MOST_ARGUMENTS);
  luaL_checkstack(L, self->count + ST_MAX_OUTPUTS + LUA_MINSTACK, NULL);
  self->tensor_count = 0;
  for (int index = 1; index <= self->count; index++) {
    const st_tensor *tensor = find_tensor(call, self, index);
    int code = ABSENT;
    if (tensor) {
      self->inputs[self->tensor_count++] = tensor;
      code = (int)tensor->dtype;
    } else if (lua_type(L, index) == LUA_TNUMBER) {
      code = lua_isinteger(L, index) ? INTEGER : REAL;
    } else if (lua_isboolean(L, index)) {
      code = lua_toboolean(L, index) ? IS_TRUE : IS_FALSE;
    } else if (st_is_traced(call, index)) {
      return false;
    } else if (!lua_isnil(L, index)) {
      st_raise(call, "argument %d must be a tensor, a number or a boolean, got %s", index,
               st_describe(call, index).text);
    }
    self->signature[index - 1] = (char)code;
  }
  return true;
}

static const st_function *const fusable[] = {st_math_functions, st_reduce_functions, NULL};

/* Finds the trace for this signature, or records a new one. It leaves the trace on the stack. */
static st_trace *look_up_trace(st_call *call, const invocation *self) {
  lua_State *L = call->L;
  lua_pushlstring(L, self->signature, (size_t)self->count);
  if (lua_rawget(L, lua_upvalueindex(TRACES)) != LUA_TNIL) return lua_touserdata(L, -1);
  st_trace *trace = st_push_trace(call, lua_upvalueindex(FUNCTION), self->count, fusable);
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

/* Pushes the `count` tensors of the setting at `out`. */
static void push_outs(st_call *call, invocation *self, int out, int count) {
  lua_State *L = call->L;
  bool is_list = lua_istable(L, out);
  int64_t given = is_list ? st_check_list(call, out, "out") : 1;
  if (given != count)
    st_raise(call, "out must be a list of %d tensors, one for each result, got %" PRId64, count,
             given);
  for (int i = 0; i < count; i++) {
    if (is_list)
      lua_rawgeti(L, out, i + 1);
    else
      lua_pushvalue(L, out);
    self->outs[i] = st_check_tensor(call, -1, "out");
  }
}

/* Raises the two errors of arithmetic on numbers. lua_arith would raise them too, but without the
   script's line. */
static void check_number_step(st_call *call, int operator, st_number a, st_number b) {
  bool are_integers = a.kind == ST_KIND_INTEGER && b.kind == ST_KIND_INTEGER;
  if ((operator== LUA_OPIDIV || operator== LUA_OPMOD) && are_integers && b.integer == 0)
    st_raise(call, "integer division by the number 0");
  bool is_bitwise = (operator>= LUA_OPBAND && operator<= LUA_OPSHR) || operator== LUA_OPBNOT;
  if (is_bitwise && !(st_number_fits(a, ST_INT64) && st_number_fits(b, ST_INT64)))
    st_raise(call, "the number %s has no integer representation",
             st_number_text(st_number_fits(a, ST_INT64) ? b : a).text);
}

/* Fills `numbers` with the values that the trace's numbers have in this call. */
static void bind_numbers(st_call *call, const invocation *self, const st_trace *trace,
                         st_number *numbers) {
  lua_State *L = call->L;
  for (int i = 0; i < trace->expression.number_count; i++)
    numbers[i] = trace->expression.numbers[i];
  st_number *next = numbers;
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

/* Calls the function as it is. That is right when no argument is a tensor, and when another fused
   function is being traced, whose trace then records the steps. */
static int call_plainly(st_call *call, int count) {
  lua_State *L = call->L;
  lua_settop(L, count);
  lua_pushvalue(L, lua_upvalueindex(FUNCTION));
  lua_insert(L, 1);
  lua_call(L, count, LUA_MULTRET);
  return lua_gettop(L);
}

/* Replaces each new result that is a reduction with no axis by its Lua value. */
static void unwrap_totals(st_call *call, const st_expression *expression) {
  for (int i = 0; i < expression->output_count; i++) {
    if (!expression->outputs[i].fold || expression->outputs[i].keepdims) continue;
    int index = lua_absindex(call->L, i - expression->output_count);
    st_peek room;
    st_number value;
    st_require(call, st_read_element(call->engine, st_peek_tensor(call, index, &room), 0, &value));
    st_free_tensor(call, index);
    st_push_number(call->L, value);
    lua_replace(call->L, index);
  }
}

static int call_fused(st_call *call) {
  lua_State *L = call->L;
  invocation self;
  int top = lua_gettop(L);
  bool has_settings = top > 0 && lua_istable(L, top);
  self.count = top - has_settings;
  int out = has_settings ? ST_SETTINGS(call, top, "out", "combine") : 0;
  st_operation combine = has_settings ? st_opt_combine(call, out + 1) : ST_OP_NONE;
  bool has_outs = has_settings && !lua_isnil(L, out);
  if (!read_arguments(call, &self) || self.tensor_count == 0) {
    if (has_outs || combine)
      st_raise(call,
               "out and combine need a tensor argument, and cannot be fused into another function");
    return call_plainly(call, self.count);
  }
  const st_trace *trace = find_trace(call, &self);
  st_evaluation evaluation = trace->evaluation;
  if (has_outs) push_outs(call, &self, out, evaluation.output_count);
  st_number numbers[ST_MAX_SCALARS];
  bind_numbers(call, &self, trace, numbers);
  evaluation.numbers = numbers;
  evaluation.arguments.inputs = self.inputs;
  evaluation.arguments.outs = has_outs ? self.outs : NULL;
  evaluation.arguments.combine = combine;
  st_push_evaluation(call, &evaluation);
  if (!has_outs && trace->folds && !trace->axes.is_given) unwrap_totals(call, &trace->expression);
  return evaluation.output_count;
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
