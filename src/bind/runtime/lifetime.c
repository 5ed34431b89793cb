#include "bind/runtime/lifetime.h"

#include <stdlib.h>
#include <string.h>

#include "backend/arch.h"
#include "backend/fourier_plan.h"
#include "backend/registry.h"
#include "bind/host/host.h"
#include "bind/runtime/object.h"
#include "bind/runtime/profile.h"
#include "core/startup.h"
#include "expr/plan_cache.h"
#include "ops/pipeline/crew.h"

static int close_state(lua_State *L) {
  st_state *state = lua_touserdata(L, 1);
  state->is_open = false;
  st_profile_close(state);
  st_storage_release(state->host_reason);
  state->host_reason = NULL;
  if (state == st_push_state(L)) st_finalize_late(L);
  st_fourier_plans_close(&state->engine);
  st_backends_close(&state->engine);
  st_crew_close(&state->crew);
  st_plan_cache_close(&state->engine);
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

static st_status open_host_reason(st_state *state) {
  char *text = st_allocate(&state->engine, ST_REASON_BYTES);
  if (!text) return ST_NO_MEMORY;
  text[0] = '\0';
  return st_storage_adopt(&state->engine, text, free, text, &state->host_reason);
}

st_call st_open_state(lua_State *L, const st_policy *policy) {
  st_state *state = st_push_state(L);
  lua_pop(L, 1);
  if (state) return (st_call){L, state, &state->engine, "striate", 0};
  /* The state may be closing, and then nothing would ever close the engine. Only Lua 5.4 and
     later can tell. */
  if (lua_gc(L, LUA_GCISRUNNING, 0) < 0) luaL_error(L, "striate: cannot start inside a finalizer");
  st_keep_spare_thread(L);
  state = push_new_state(L);
  st_call call = {L, state, &state->engine, "striate", 0};
  st_require(&call, st_engine_open(call.engine, policy));
  st_require(&call, st_arch_select_default(call.engine));
  st_require(&call, open_host_reason(state));
  state->is_open = state->is_plain = true;
  st_register_state(L, &st_own_entries);
  return call;
}
