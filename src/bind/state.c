#include "bind/state.h"

#include <string.h>

#include "cpu/arch.h"
#include "opencl/opencl.h"

static const char state_key;

st_state *st_push_state(lua_State *L) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, &state_key);
  return lua_touserdata(L, -1);
}

static int close_state(lua_State *L) {
  st_state *state = lua_touserdata(L, 1);
  state->is_open = false;
  st_opencl_close(&state->engine);
  st_engine_close(&state->engine);
  return 0;
}

static st_state *push_new_state(lua_State *L) {
  st_state *state = memset(lua_newuserdatauv(L, sizeof *state, 0), 0, sizeof *state);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, close_state);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  return state;
}

st_call st_open_state(lua_State *L, const st_policy *policy) {
  st_state *state = st_push_state(L);
  lua_pop(L, 1);
  if (state) return (st_call){L, state, &state->engine, "striate", 0};
  state = push_new_state(L);
  st_call call = {L, state, &state->engine, "striate", 0};
  st_require(&call, st_engine_open(call.engine, policy));
  st_require(&call, st_arch_select_default(call.engine));
  state->is_open = true;
  lua_rawsetp(L, LUA_REGISTRYINDEX, &state_key);
  return call;
}
