#include "bind/library/body.h"

#include "bind/runtime/arguments.h"
#include "ops/common/result.h"
#include "ops/copy/copy.h"

/* Registry keys: the thread that bodies run on, and the metatable that makes a set of temporaries
   weak, so that a long loop's garbage can still be collected. */
static const char thread_key, weak_key;

/* A host's hook may yield, which it could not do from inside a body, so the thread has none.
   Where threads have no hooks of their own, bodies run on the caller's thread. */
static lua_State *body_thread(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &thread_key) == LUA_TNIL) {
    lua_createtable(L, 0, 1);
    lua_pushliteral(L, "k");
    lua_setfield(L, -2, "__mode");
    lua_rawsetp(L, LUA_REGISTRYINDEX, &weak_key);
    lua_pushboolean(L, false);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &st_temporaries_key);
    lua_State *made = lua_newthread(L);
    if (ST_LUA_HAS_THREAD_HOOKS) lua_sethook(made, NULL, 0, 0);
    lua_copy(L, -1, -2);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &thread_key);
  }
  lua_State *thread = lua_tothread(L, -1);
  lua_pop(L, 1);
  return ST_LUA_HAS_THREAD_HOOKS ? thread : L;
}

/* Takes the value on top of the stack out of the set at `temporaries`, and pops it. If another body
   is the caller, the value becomes a temporary of that one. */
static void keep_result(st_call *call, int temporaries) {
  lua_State *L = call->L;
  lua_pushvalue(L, -1);
  if (lua_rawget(L, temporaries) == LUA_TNIL) {
    lua_pop(L, 2);
    return;
  }
  lua_pop(L, 1);
  if (st_is_in_body(call)) st_note_temporary(call);
  lua_pushnil(L);
  lua_rawset(L, temporaries);
}

/* Frees the tensors in the set at `temporaries`, except those among the values above it on the
   stack, or directly inside such a value that is a table. */
static void free_temporaries(st_call *call, int temporaries) {
  lua_State *L = call->L;
  for (int result = lua_gettop(L); result > temporaries; result--) {
    if (lua_istable(L, result)) {
      for (lua_pushnil(L); lua_next(L, result);) keep_result(call, temporaries);
    } else {
      lua_pushvalue(L, result);
      keep_result(call, temporaries);
    }
  }
  for (lua_pushnil(L); lua_next(L, temporaries); lua_pop(L, 1)) st_free_tensor(call, -2);
}

/* The protected part of st_call_body. Its arguments are `out`, the body, the body's arguments and
   the state. The copy to `out` does nothing if the body has already written there. */
static int run_body(lua_State *L) {
  enum { OUT = 1, RESULT };
  st_state *state = lua_touserdata(L, -1);
  lua_pop(L, 1);
  lua_call(L, lua_gettop(L) - RESULT, LUA_MULTRET);
  if (lua_isnil(L, OUT)) return lua_gettop(L) - OUT;
  lua_settop(L, RESULT);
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
  enum { USUAL_TEMPORARIES = 4, WORKING_ROOM = 8 };
  lua_State *L = call->L;
  st_state *state = call->state;
  luaL_checkstack(L, WORKING_ROOM, NULL);
  lua_State *thread = body_thread(L);
  int outer_temporaries = lua_gettop(L) - count - 1, temporaries = outer_temporaries + 1;
  lua_rawgetp(L, LUA_REGISTRYINDEX, &st_temporaries_key);
  lua_createtable(L, 0, USUAL_TEMPORARIES);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &weak_key);
  lua_setmetatable(L, -2);
  lua_pushcfunction(L, run_body);
  lua_rotate(L, outer_temporaries, 3);
  lua_pushlightuserdata(L, state);
  int moved = lua_gettop(L) - temporaries;
  if (!lua_checkstack(thread, moved)) raise_memory_error(L);

  /* Nothing raises from here until the outer body is restored and the thread is cleared. */
  st_body *outer = state->body;
  state->body = &(st_body){.collector_was_running = st_collector_is_running(L)};
  lua_pushvalue(L, temporaries);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &st_temporaries_key);
  lua_xmove(L, thread, moved);
  int base = lua_gettop(thread) - moved;
  int status = lua_pcall(thread, moved - 1, LUA_MULTRET, 0), results = lua_gettop(thread) - base;
  state->body = outer;
  if (lua_checkstack(L, results + WORKING_ROOM)) {
    lua_xmove(thread, L, results);
  } else {
    lua_settop(thread, base);
    status = LUA_ERRMEM;
  }
  lua_pushvalue(L, outer_temporaries);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &st_temporaries_key);

  free_temporaries(call, temporaries);
  if (st_lacked_memory(L, status)) raise_memory_error(L);
  if (status != LUA_OK) st_raise(call, "%s", st_check_string(call, -1, "the error"));
  lua_rotate(L, outer_temporaries, -2);
  lua_pop(L, 2);
  return results;
}
