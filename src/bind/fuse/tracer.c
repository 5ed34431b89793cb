#include "bind/fuse/tracer.h"

#include <string.h>

#include "backend/dry_run.h"
#include "bind/api/compute/complex.h"
#include "bind/api/compute/math.h"
#include "ops/copy/copy.h"

/* A stand-in may outlive its graph, so `value` is followed only while the serial is current. */
typedef struct {
  const st_value *value;
  uint32_t serial;
} traced;

typedef struct {
  st_storage base;
  traced traced;
} traced_storage;

static st_status check_current(st_engine *engine, const traced *self) {
  _Static_assert(offsetof(st_state, engine) == 0, "an engine leads to its state");
  if (self->serial == ((const st_state *)engine)->current_trace) return ST_OK;
  return st_refuse(engine,
                   "a traced value cannot be used outside the function that it was passed to");
}

static st_status before_access(st_engine *engine, st_storage *storage) {
  return check_current(engine, &((const traced_storage *)storage)->traced);
}

static bool push_method(st_call *call, const st_function *list, st_placement placement,
                        const char *name) {
  while (list->name && (list->placement != placement || strcmp(list->name, name) != 0)) list++;
  if (list->name) st_push_function(call, list, 0);
  return list->name;
}

/* A traced number has the methods of element-wise math. A complex one also has the fields and
   methods of a complex value, which give numbers. */
static int find_method(st_call *call) {
  lua_State *L = call->L;
  const char *name = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
  const traced *self = lua_touserdata(L, 1);
  if (check_current(call->engine, self) == ST_OK && st_is_complex(self->value->dtype)) {
    st_operation field = st_complex_field(L, 2);
    if (field) {
      st_push_stand_in(call, st_add_arithmetic(call, field, self->value, self->value));
      return 1;
    }
    if (name[0] != '_' && push_method(call, st_complex_value_functions, ST_METAMETHOD, name))
      return 1;
  }
  if (push_method(call, st_math_functions, ST_BOTH, name)) return 1;
  st_raise(call, "a traced number has no field %s", st_describe(call, 2).text);
}

/* Lua's own functions quote this name in their error when they are given a traced number. */
static const st_class number_class = {
    "traced number, whose use here cannot be fused (use st.sqrt and the like, or st.fuse's setting "
    "static)",
    (const st_function[]){{"__index", find_method, 2, ST_METAMETHOD, 0}, {0}}, NULL};

const st_value *st_add_arithmetic(st_call *call, st_operation operation, const st_value *a,
                                  const st_value *b) {
  if (operation != ST_OP_COMPLEX && (a->dtype == ST_BOOL || b->dtype == ST_BOOL))
    st_raise(call, "attempt to perform arithmetic on a boolean value");
  bool is_real =
      st_operations[operation].form == ST_FORM_REAL ||
      (st_has_kernel(operation, ST_FLOAT64) && (st_is_float(a->dtype) || st_is_float(b->dtype)));
  st_value model = {.kind = ST_VALUE_ARITHMETIC,
                    .dtype = is_real ? ST_FLOAT64 : ST_INT64,
                    .operation = operation,
                    .count = 2};
  if (st_is_complex(a->dtype) || st_is_complex(b->dtype) || operation == ST_OP_COMPLEX) {
    /* A trial shows the result's kind, and refuses what is not defined. */
    st_number x = {.kind = st_dtype_kind(a->dtype)}, y = {.kind = st_dtype_kind(b->dtype)};
    model.dtype = st_default_dtype(st_complex_arithmetic(call, operation, x, y).kind);
  }
  return st_graph_add(call->state->tracer->graph, &model, (const st_value *[]){a, b});
}

void st_check_graph(st_call *call) {
  st_graph *graph = call->state->tracer->graph;
  st_status status = graph->status;
  graph->status = ST_OK;
  /* The function may catch the error, which other shapes might not raise. */
  call->state->tracer->uses_shapes |= status != ST_OK;
  st_require(call, status);
}

static void push_number(st_call *call, traced number) {
  lua_State *L = call->L;
  *(traced *)st_push_object(call, &number_class, sizeof number, 0) = number;
  call->state->traced_class = &number_class;
  lua_getmetatable(L, -1);
  if (lua_getfield(L, -1, "__le") == LUA_TNIL)
    st_set_functions(call, -2, st_math_functions, ST_METAMETHOD);
  lua_pop(L, 2);
}

void st_push_stand_in(st_call *call, const st_value *value) {
  st_check_graph(call);
  traced made = {value, call->state->tracer->serial};
  if (!value->shape) {
    push_number(call, made);
    return;
  }
  st_tensor *tensor = st_push_handle(call);
  traced_storage *storage = st_allocate(call->engine, sizeof *storage);
  if (!storage) st_raise(call, "%s", call->engine->error);
  *storage = (traced_storage){
      {.references = 1, .device = st_dry_device(), .before_access = before_access}, made};
  st_tensor_describe(tensor, value->dtype, value->shape);
  tensor->storage = &storage->base;
}

/* Copies a tensor into the graph, with no repeats where it is broadcast or filled with one value.
 */
static st_status add_constant(st_graph *graph, const st_tensor *tensor, bool is_new,
                              const st_value **value) {
  st_engine *engine = graph->arena.engine;
  st_tensor distinct = *tensor, copy;
  for (int axis = 0; axis < distinct.shape.ndim; axis++)
    if (distinct.strides[axis] == 0 && distinct.shape.lengths[axis] > 1)
      st_view_slice(&distinct, axis, 0, 1, 1);
  if (!is_new && st_tensor_size(&distinct) > ST_MOST_CONSTANT_ELEMENTS)
    return st_refuse(engine,
                     "a tensor of shape %s that is not an argument cannot be fused, as it has more "
                     "than %d elements; pass it as an argument",
                     st_shape_text(&tensor->shape).text, ST_MOST_CONSTANT_ELEMENTS);
  ST_TRY(st_transfer(engine, &distinct, NULL, NULL, &copy));
  int64_t size = st_itemsize(copy.dtype), bytes = st_tensor_bytes(&copy);
  const char *data = st_tensor_data(&copy);
  if (bytes > 0 && memcmp(data, data + size, (size_t)(bytes - size)) == 0) copy.shape.ndim = 0;
  st_index_map map = st_broadcast_map(&tensor->shape, &copy.shape);
  *value = st_graph_view(graph, st_graph_constant(graph, &copy), &tensor->shape, &map);
  st_tensor_release(&copy);
  return ST_OK;
}

const st_value *st_check_value(st_call *call, int index, const char *what) {
  const st_tracer *tracer = call->state->tracer;
  const traced *known = st_to_object(call, index, &number_class);
  const st_tensor *tensor = st_to_tensor(call, index);
  const st_value *value = NULL;
  st_number number;
  if (tensor && tensor->storage->before_access == before_access)
    known = &((const traced_storage *)tensor->storage)->traced;
  if (known) {
    st_require(call, check_current(call->engine, known));
    return known->value;
  }
  if (st_to_weak_number(call->L, index, &number)) {
    value = st_graph_literal(tracer->graph, number);
  } else if (tensor) {
    /* A tensor that the function has made itself could not be passed as an argument. */
    bool is_new = st_tensor_trace(call, index) == tracer->serial;
    ST_RUN(call, add_constant(tracer->graph, tensor, is_new, &value));
  } else {
    st_raise_expected(call, index, what, "a tensor, a number or a boolean");
  }
  st_check_graph(call);
  return value;
}

const st_value *st_check_tensor_value(st_call *call, int index, const char *what) {
  if (st_to_object(call, index, &number_class))
    st_raise(call, "%s must be a tensor, got a number", what);
  st_check_tensor(call, index, what);
  return st_check_value(call, index, what);
}

void st_push_templates(st_call *call) {
  lua_rawgetp(call->L, LUA_REGISTRYINDEX, call->state->tracer);
}

/* The protected part of st_run_tracer. Booleans and nil are passed as they are. Each of their
   values has its own trace, so an `if` on them works. */
static int call_on_stand_ins(lua_State *L) {
  st_call call = *(const st_call *)lua_touserdata(L, -2);
  const bool *is_static = lua_touserdata(L, -1);
  lua_pop(L, 2);
  st_graph *graph = call.state->tracer->graph;
  for (int index = 2; index <= lua_gettop(L); index++) {
    st_peek room;
    const st_tensor *tensor = st_peek_tensor(&call, index, &room);
    st_number number = {.kind = ST_KIND_BOOL};
    if (!tensor) st_to_weak_number(L, index, &number);
    if (is_static[index - 2] || (!tensor && number.kind == ST_KIND_BOOL)) continue;
    st_push_stand_in(&call, tensor ? st_graph_input(graph, tensor->dtype, &tensor->shape)
                                   : st_graph_argument(graph, number.kind));
    lua_replace(L, index);
  }
  lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  if (lua_gettop(L) == 0) st_raise(&call, "a function that returns nothing cannot be fused");
  if (lua_gettop(L) > ST_MAX_GRAPH_RESULTS)
    st_raise(&call, "more than %d results cannot be fused", ST_MAX_GRAPH_RESULTS);
  for (int index = 1; index <= lua_gettop(L); index++) {
    bool is_traced = st_is_traced(&call, index);
    if (!is_traced && !st_is_tensor(&call, index))
      st_raise(&call, "result %d cannot be fused: it must be computed from tensors, got %s", index,
               st_describe(&call, index).text);
    const st_value *value = st_check_value(&call, index, "a result");
    if (!value->shape && value->is_uniform)
      st_raise(&call, "result %d cannot be fused: it must be computed from tensors, got a number",
               index);
    graph->results[graph->result_count++] = (st_graph_result){value, value->shape};
  }
  return 0;
}

void st_run_tracer(st_call *call, st_tracer *tracer, int count, const bool *is_static,
                   int (*record)(st_call *call, const st_function *function)) {
  lua_State *L = call->L;
  st_state *state = call->state;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  int templates = lua_gettop(L) - count - 1;
  lua_pushvalue(L, templates);
  lua_rawsetp(L, LUA_REGISTRYINDEX, tracer);
  lua_pushcfunction(L, call_on_stand_ins);
  lua_replace(L, templates);
  lua_pushlightuserdata(L, call);
  lua_pushlightuserdata(L, (void *)is_static);

  /* Nothing raises from here until the outer tracer is restored. */
  st_tracer *outer = state->tracer;
  tracer->serial = (uint32_t)(state->traces_begun++ % UINT32_MAX + 1);
  tracer->depth = outer ? outer->depth + 1 : 1;
  state->run_traced = record;
  state->tracer = tracer;
  state->current_trace = tracer->serial;
  st_update_plainness(state);
  int status = lua_pcall(L, count + 3, 0, 0);
  state->tracer = outer;
  state->current_trace = outer ? outer->serial : 0;
  st_update_plainness(state);
  lua_pushnil(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, tracer);
  if (status != LUA_OK) lua_error(L);
}
