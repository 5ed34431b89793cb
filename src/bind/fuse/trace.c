#include "bind/fuse/trace.h"

#include <string.h>

#include "ops/copy/copy.h"

typedef struct {
  st_trace *trace; /* kept alive as the user value */
  st_term term;
  bool is_closed; /* true for the result of a reduction, which the next two fields describe */
  st_output output;
  st_axis_list axes;
} traced;

static const st_class traced_class;

/* `owner` is the stack index of the trace, or of another of its stand-ins. */
static traced *push_traced(st_call *call, int owner, st_term term) {
  lua_State *L = call->L;
  const traced *sibling = st_to_object(call, owner, &traced_class);
  st_trace *trace = sibling ? sibling->trace : lua_touserdata(L, owner);
  st_require(call, trace->expression.status);
  traced *made = st_push_object(call, &traced_class, sizeof *made, 1);
  made->trace = trace;
  made->term = term;
  lua_pushvalue(L, owner);
  lua_setiuservalue(L, -2, 1);
  return made;
}

static const traced *check_current(st_call *call, const traced *value) {
  if (value->trace->serial != call->state->current_trace)
    st_raise(call, "a traced value cannot be fused outside the function that it was passed to");
  return value;
}

/* Turns a rank-0 tensor that was made during this trace, such as st.sqrt(2), into a constant. It
   cannot depend on an argument. Any other tensor is refused. */
static st_term fixed_tensor(st_call *call, st_trace *trace, int index, const st_tensor *tensor) {
  if (tensor->shape.ndim > 0 || st_tensor_trace(call, index) != trace->serial)
    st_raise(call, "a tensor that is not an argument cannot be fused; pass it as an argument");
  st_number value;
  st_require(call, st_read_element(call->engine, tensor, tensor->offset, &value));
  return st_expression_constant(&trace->expression, value, tensor->dtype);
}

static st_term check_term(st_call *call, st_trace *trace, int index) {
  const traced *value = st_to_object(call, index, &traced_class);
  if (value && check_current(call, value)->is_closed)
    st_raise(
        call,
        "math on a reduction's result cannot be fused; return the reduction, and go on outside");
  if (value) return value->term;
  st_peek room;
  st_operand operand = st_check_operand(call, index, &room);
  if (operand.tensor) return fixed_tensor(call, trace, index, operand.tensor);
  return st_expression_number(&trace->expression, operand.number);
}

static st_trace *trace_of(st_call *call, int index) {
  return check_current(call, st_check_object(call, index, &traced_class, "the first argument"))
      ->trace;
}

static st_term add_number_step(st_call *call, st_trace *trace, st_operation operation, st_term a,
                               st_term b) {
  static const int operators[] = {
      [ST_OP_ADD] = LUA_OPADD,   [ST_OP_SUB] = LUA_OPSUB,   [ST_OP_MUL] = LUA_OPMUL,
      [ST_OP_DIV] = LUA_OPDIV,   [ST_OP_IDIV] = LUA_OPIDIV, [ST_OP_MOD] = LUA_OPMOD,
      [ST_OP_POW] = LUA_OPPOW,   [ST_OP_BAND] = LUA_OPBAND, [ST_OP_BOR] = LUA_OPBOR,
      [ST_OP_BXOR] = LUA_OPBXOR, [ST_OP_SHL] = LUA_OPSHL,   [ST_OP_SHR] = LUA_OPSHR,
      [ST_OP_NEG] = LUA_OPUNM,   [ST_OP_BNOT] = LUA_OPBNOT};
  if (a.dtype == ST_BOOL || b.dtype == ST_BOOL)
    st_raise(call, "attempt to perform arithmetic on a boolean value");
  const st_operation_facts *facts = &st_operations[operation];
  bool is_real = facts->form == ST_FORM_REAL || (st_has_kernel(operation, ST_FLOAT64) &&
                                                 (st_is_float(a.dtype) || st_is_float(b.dtype)));
  st_term result =
      st_expression_variable(&trace->expression, is_real ? ST_KIND_FLOAT : ST_KIND_INTEGER);
  st_require(call, trace->expression.status);
  trace->steps[trace->step_count++] =
      (st_number_step){(int16_t)operators[operation], result.number, a.number, b.number};
  return result;
}

int st_trace_operation(st_call *call, st_operation operation, st_dtype dtype, bool is_operator) {
  int owner = 1, arity = st_operations[operation].arity;
  while (!st_is_traced(call, owner)) owner++;
  st_trace *trace = trace_of(call, owner);
  st_term terms[ST_MAX_ARITY] = {{0}};
  for (int i = 0; i < arity; i++) terms[i] = check_term(call, trace, i + 1);
  bool is_between_numbers = is_operator && terms[0].node < 0 && terms[arity - 1].node < 0;
  push_traced(call, owner,
              is_between_numbers
                  ? add_number_step(call, trace, operation, terms[0], terms[arity - 1])
                  : st_expression_apply(&trace->expression, operation, terms, dtype));
  return 1;
}

/* Returns the term of the first argument, which must stand for a tensor. */
static st_term check_tensor_term(st_call *call) {
  st_term term = check_term(call, trace_of(call, 1), 1);
  if (term.node < 0) st_raise(call, "the first argument must be a tensor, got a number");
  return term;
}

int st_trace_reduction(st_call *call, st_reduction reduction, const st_reduce_settings *settings) {
  if (!st_reduction_fuses(reduction)) st_raise_not_fusable(call, call->name);
  if (settings->out || settings->combine) st_raise_not_fusable(call, "writing to out");
  st_term term = check_tensor_term(call);
  st_output output =
      st_expression_reduction(&trace_of(call, 1)->expression, reduction, term, settings);
  traced *closed = push_traced(call, 1, term);
  closed->is_closed = true;
  closed->output = output;
  closed->axes = settings->axes;
  return 1;
}

static int traced_astype(st_call *call) {
  st_term term = check_tensor_term(call);
  push_traced(call, 1,
              st_expression_cast(&trace_of(call, 1)->expression, term, st_check_dtype(call, 2)));
  return 1;
}

static int traced_dtype(st_call *call) {
  lua_pushstring(call->L, st_dtype_name(check_tensor_term(call).dtype));
  return 1;
}

static const st_function *find_function(const st_function *functions, const char *name,
                                        st_placement placement) {
  for (; functions->name; functions++)
    if ((functions->placement & placement) && strcmp(functions->name, name) == 0) return functions;
  return NULL;
}

static int find_method(st_call *call) {
  if (lua_type(call->L, 2) != LUA_TSTRING) st_raise_not_fusable(call, "indexing");
  const char *name = lua_tostring(call->L, 2);
  const st_function *method = find_function(traced_class.functions, name, ST_METHOD);
  const traced *self = st_check_object(call, 1, &traced_class, "the first argument");
  for (const st_function *const *list = self->trace->fusable; *list && !method; list++)
    method = find_function(*list, name, ST_METHOD);
  call->name = "fuse";
  if (!method) st_raise_not_fusable(call, name);
  st_push_function(call, method, 0);
  return 1;
}

static int refuse_use(st_call *call) {
  static const char *const uses[] = {"assignment", "the length operator", "joining to a string"};
  call->name = "fuse";
  st_raise_not_fusable(call, uses[call->variant]);
}

static const st_function traced_functions[] = {
    {"astype", traced_astype, 2, ST_METHOD, 0},
    {"dtype", traced_dtype, 1, ST_METHOD, 0},
    {"__index", find_method, 2, ST_METAMETHOD, 0},
    {"__newindex", refuse_use, 3, ST_METAMETHOD, 0},
    {"__len", refuse_use, 2, ST_METAMETHOD, 1},
    {"__concat", refuse_use, 2, ST_METAMETHOD, 2},
    {0},
};

/* Lua's own functions quote this name in their error when they are given a traced value. */
static const st_class traced_class = {"traced value, whose use here cannot be fused",
                                      traced_functions, NULL};

/* Adds the operators of tensors to the metatable of the traced value on top of the stack, unless it
   has them. */
static void share_operators(st_call *call) {
  lua_State *L = call->L;
  const traced *value = lua_touserdata(L, -1);
  lua_getmetatable(L, -1);
  if (lua_getfield(L, -1, "__le") == LUA_TNIL)
    for (const st_function *const *list = value->trace->fusable; *list; list++)
      st_set_functions(call, -2, *list, ST_METAMETHOD);
  lua_pop(L, 2);
}

/* Pushes the stand-in for an argument. Booleans and nil are passed as they are. Each of their
   values has its own trace, so an `if` on them works. */
static void push_stand_in(st_call *call, int owner, int index) {
  st_expression *expression = &((st_trace *)lua_touserdata(call->L, owner))->expression;
  st_peek room;
  const st_tensor *tensor = st_peek_tensor(call, index, &room);
  if (!tensor && lua_type(call->L, index) != LUA_TNUMBER) {
    lua_pushvalue(call->L, index);
    return;
  }
  push_traced(call, owner,
              tensor ? st_expression_input(expression, tensor->dtype)
                     : st_expression_variable(expression, lua_isinteger(call->L, index)
                                                              ? ST_KIND_INTEGER
                                                              : ST_KIND_FLOAT));
  share_operators(call);
}

static bool same_axes(const st_axis_list *a, const st_axis_list *b) {
  return a->is_given == b->is_given && a->count == b->count &&
         memcmp(a->axes, b->axes, (size_t)a->count * sizeof a->axes[0]) == 0;
}

static void add_result(st_call *call, st_trace *trace, int index, int place) {
  const traced *value = st_to_object(call, index, &traced_class);
  if (!value && st_is_tensor(call, index))
    st_raise(call,
             "result %d is a tensor that is not an argument, which cannot be fused; pass it as an "
             "argument",
             place);
  if (!value || value->trace != trace || value->term.node < 0)
    st_raise(
        call, "result %d cannot be fused: it must be a tensor computed from the arguments, got %s",
        place,
        value ? "a number, or another function's traced value" : st_describe(call, index).text);
  if (!value->is_closed) {
    st_expression_store(&trace->expression, value->term);
    return;
  }
  if (trace->folds && !same_axes(&trace->axes, &value->axes))
    st_raise(call, "reductions along different axes cannot be fused");
  trace->folds = true;
  trace->axes = value->axes;
  st_expression_output(&trace->expression, &value->output);
}

st_trace *st_push_trace(st_call *call, int function, int count, const st_function *const *fusable) {
  lua_State *L = call->L;
  st_state *state = call->state;
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  st_trace *trace = memset(lua_newuserdatauv(L, sizeof *trace, 0), 0, sizeof *trace);
  int owner = lua_gettop(L);
  trace->fusable = fusable;
  state->traced_class = &traced_class;
  st_expression_begin(&trace->expression, call->engine);
  uint64_t number = state->traces_begun++;
  trace->serial = (uint32_t)(number % UINT32_MAX + 1);
  lua_pushvalue(L, function);
  for (int index = 1; index <= count; index++) push_stand_in(call, owner, index);
  uint32_t outer = state->current_trace;
  state->current_trace = trace->serial;
  int status = lua_pcall(L, count, LUA_MULTRET, 0);
  state->current_trace = outer;
  if (status != LUA_OK) lua_error(L);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (lua_gettop(L) == owner) st_raise(call, "a function that returns nothing cannot be fused");
  for (int index = owner + 1; index <= lua_gettop(L); index++)
    add_result(call, trace, index, index - owner);
  st_require(call, trace->expression.status);
  st_evaluation_begin(&trace->evaluation, &trace->expression,
                      &(st_arguments){.axes = &trace->axes});
  trace->evaluation.name = number << ST_NAME_SOURCE_BITS | ST_NAMED_BY_TRACE;
  lua_settop(L, owner);
  return trace;
}
