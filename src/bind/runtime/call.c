#include "bind/runtime/call.h"

static void set_argument_count(st_call *call, int given, int most) {
  for (int index = given; index > most; index--)
    if (!lua_isnil(call->L, index))
      st_raise(call, "expected at most %d argument%s, got %d", most, most == 1 ? "" : "s", index);
  lua_settop(call->L, most);
}

ST_INLINE void prepare(st_call *call, const st_function *function) {
  int given = lua_gettop(call->L), wanted = function->arguments;
  /* Most calls lack at most their settings, and one push is quicker than setting the top. */
  if (given + 1 == wanted)
    lua_pushnil(call->L);
  else if (given != wanted && wanted != ST_ANY_COUNT)
    set_argument_count(call, given, wanted);
  st_step_collector(call);
}

__attribute__((cold)) static int dispatch_with_care(st_call *call, const st_function *function) {
  if (!call->state->is_open) st_raise(call, "the Lua state is closing");
  prepare(call, function);
  st_state *state = call->state;
  return (state->tracer ? state->run_traced : state->run_profiled)(call, function);
}

int st_dispatch(lua_State *L) {
  const st_binding *binding = lua_touserdata(L, lua_upvalueindex(ST_BINDING_UPVALUE));
  const st_function *function = binding->function;
  st_state *state = binding->state;
  st_call call = {L, state, &state->engine, function->name, function->variant};
  if (!state->is_plain) return dispatch_with_care(&call, function);
  prepare(&call, function);
  return function->run(&call);
}

void st_check_depth(st_call *call, int64_t depth) {
  enum { MOST_DEPTH = 200 };
  if (!ST_LUA_LIMITS_C_CALLS && depth >= MOST_DEPTH) st_raise(call, "C stack overflow");
}

void st_call_script(st_call *call, int count) {
  if (ST_LUA_LIMITS_C_CALLS) {
    lua_call(call->L, count, LUA_MULTRET);
    return;
  }
  st_check_depth(call, call->state->script_depth);
  call->state->script_depth++;
  int status = lua_pcall(call->L, count, LUA_MULTRET, 0);
  call->state->script_depth--;
  if (status != LUA_OK) lua_error(call->L);
}

void st_push_binding(st_call *call, const st_function *function) {
  st_binding *binding = lua_newuserdatauv(call->L, sizeof *binding, 0);
  *binding = (st_binding){call->state, function};
}

void st_push_function(st_call *call, const st_function *function, int upvalues) {
  st_push_state(call->L);
  st_push_binding(call, function);
  lua_rotate(call->L, -upvalues - 2, 2);
  lua_pushcclosure(call->L, st_dispatch, upvalues + 2);
}

void st_set_functions(st_call *call, int index, const st_function *functions,
                      st_placement placement) {
  index = lua_absindex(call->L, index);
  for (const st_function *function = functions; function->name; function++) {
    if (!(function->placement & placement)) continue;
    st_push_function(call, function, 0);
    lua_setfield(call->L, index, function->name);
  }
}
