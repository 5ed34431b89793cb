#include "bind/library/body.h"

#include "bind/runtime/arguments.h"
#include "bind/runtime/handle_layout.h"
#include "ops/common/result.h"
#include "ops/copy/copy.h"

/* A list of temporaries that grew past this is dropped, since Lua would never shrink it. */
enum { LONGEST_KEPT_LIST = 256 };

/* A host's hook may yield, which it could not do from inside a body, so the thread has none. */
static void make_thread(lua_State *L, st_state *state) {
  lua_pushboolean(L, false);
  state->temporaries.list = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_State *thread = lua_newthread(L);
  if (ST_LUA_HAS_THREAD_HOOKS) lua_sethook(thread, NULL, 0, 0);
  luaL_ref(L, LUA_REGISTRYINDEX);
  state->body_thread = thread;
}

/* The list is weak, so that a long loop's garbage can still be collected. */
static void make_list(lua_State *L, st_state *state) {
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushliteral(L, "v");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  lua_rawseti(L, LUA_REGISTRYINDEX, state->temporaries.list);
  state->temporaries.most = 0;
  state->temporaries.has_list = true;
}

static void drop_list(lua_State *L, st_state *state) {
  lua_pushboolean(L, false);
  lua_rawseti(L, LUA_REGISTRYINDEX, state->temporaries.list);
  state->temporaries.has_list = false;
}

/* Marks the value at `index` as a result, if it is a handle. */
static void mark_result(lua_State *L, st_state *state, int index) {
  int pushed = 0;
  st_handle *handle = st_find_tensor(L, state, index, &pushed).full;
  if (handle) handle->returned_at = state->temporaries.sweeps;
  if (pushed) lua_pop(L, 1);
}

/* A trace may still know its own handles by their addresses, so those do not become spares. */
static void retire(st_handle *handle) {
  st_tensor_release(&handle->tensor);
  if (!handle->trace && !handle->pinned) handle->layout.word = ST_SPARE_HANDLE;
}

/* Frees the temporaries that came after the first `older`, except those among the top `results`
   values of the stack, or directly inside such a value that is a table. If another body is the
   caller, those become its temporaries. */
static void free_temporaries(st_call *call, lua_Integer older, int results) {
  lua_State *L = call->L;
  st_state *state = call->state;
  state->temporaries.sweeps++;
  for (int top = lua_gettop(L), result = top - results + 1; result <= top; result++) {
    if (!lua_istable(L, result))
      mark_result(L, state, result);
    else
      for (lua_pushnil(L); lua_next(L, result); lua_pop(L, 1)) mark_result(L, state, -1);
  }
  bool is_nested = st_is_in_body(call);
  lua_Integer count = older;
  lua_rawgeti(L, LUA_REGISTRYINDEX, state->temporaries.list);
  for (lua_Integer place = older + 1; place <= state->temporaries.count; place++) {
    lua_rawgeti(L, -1, place);
    st_handle *handle = lua_touserdata(L, -1);
    lua_pop(L, 1);
    if (handle && handle->returned_at != state->temporaries.sweeps)
      retire(handle);
    else if (handle && is_nested)
      count = place;
  }
  lua_pop(L, 1);
  state->temporaries.most = st_max(state->temporaries.most, state->temporaries.count);
  state->temporaries.count = count;
  if (!state->body && state->temporaries.most > LONGEST_KEPT_LIST) drop_list(L, state);
}

/* Calls a body and copies its result to `out`, unless it has written there. The arguments are
   `out`, the body, the body's arguments and the state. */
static int run_into_out(lua_State *L) {
  enum { OUT = 1, RESULT };
  st_state *state = lua_touserdata(L, -1);
  lua_pop(L, 1);
  lua_call(L, lua_gettop(L) - RESULT, 1);
  if (lua_rawequal(L, OUT, RESULT)) return 1;
  st_call *call = &(st_call){.L = L, .state = state, .engine = &state->engine};
  const st_tensor *result = st_check_tensor(call, RESULT, "the result");
  const st_tensor *out = st_check_tensor(call, OUT, "out");
  st_require(call, st_tensor_check(call->engine, result));
  st_require(call, st_check_out(call->engine, out, result->dtype, &result->shape,
                                st_tensor_device(result)));
  ST_RUN(call, st_assign(call->engine, out, result));
  lua_settop(L, OUT);
  return 1;
}

/* st_lacked_memory knows this message, as does Lua itself from 5.4 on. */
static void raise_memory_error(lua_State *L) {
  lua_pushliteral(L, "not enough memory");
  lua_error(L);
}

int st_call_body(st_call *call, int count) {
  enum { WORKING_ROOM = 8 };
  lua_State *L = call->L;
  st_state *state = call->state;
  luaL_checkstack(L, WORKING_ROOM, NULL);
  if (!state->body_thread) make_thread(L, state);
  if (!state->temporaries.has_list) make_list(L, state);
  /* Where threads have no hooks of their own, bodies run on the caller's thread. */
  lua_State *thread = ST_LUA_HAS_THREAD_HOOKS ? state->body_thread : L;
  int moved = count + 1;
  if (lua_isnil(L, -count - 2)) {
    lua_remove(L, -count - 2);
  } else {
    lua_pushcfunction(L, run_into_out);
    lua_insert(L, -count - 3);
    lua_pushlightuserdata(L, state);
    moved += 3;
  }
  if (!lua_checkstack(thread, moved)) raise_memory_error(L);

  /* Nothing raises from here until the outer body is restored and the thread is cleared. */
  st_body *outer = state->body;
  state->body = &(st_body){.collector_was_running = st_collector_is_running(L)};
  lua_Integer older = state->temporaries.count;
  lua_xmove(L, thread, moved);
  int base = lua_gettop(thread) - moved;
  int status = lua_pcall(thread, moved - 1, LUA_MULTRET, 0), results = lua_gettop(thread) - base;
  state->body = outer;
  if (lua_checkstack(L, results + WORKING_ROOM)) {
    lua_xmove(thread, L, results);
  } else {
    lua_settop(thread, base);
    status = LUA_ERRMEM;
    results = 0;
  }

  if (state->temporaries.count > older) free_temporaries(call, older, results);
  if (status == LUA_OK) return results;
  if (st_lacked_memory(L, status)) raise_memory_error(L);
  st_raise(call, "%s", st_check_string(call, -1, "the error"));
}
