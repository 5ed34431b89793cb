#include "bind/runtime/call.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bind/library/body.h"
#include "bind/runtime/profile.h"
#include "bind/runtime/state.h"
#include "core/memory.h"

enum { DEBT_PER_STEP = 512 << 10, GARBAGE_ALLOWANCE = 256 << 20, GARBAGE_PER_HEAP_BYTE = 64 };

/* The nearest frame with a line, since pcall and its like have none. */
static void push_position(lua_State *L) {
  lua_Debug frame;
  int level = 1;
  while (lua_getstack(L, level, &frame) && lua_getinfo(L, "l", &frame) && frame.currentline <= 0)
    level++;
  luaL_where(L, level);
}

void st_raise(st_call *call, const char *format, ...) {
  char message[sizeof call->engine->error];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  lua_State *L = call->L;
  luaL_checkstack(L, 4, NULL);
  if (call->name && !st_is_in_body(call)) {
    push_position(L);
    lua_pushfstring(L, "%s: %s", call->name + strspn(call->name, "_"), message);
    lua_concat(L, 2);
  } else {
    lua_pushstring(L, message);
  }
  lua_error(L);
  __builtin_unreachable();
}

/* It is not, either, while a finalizer runs. */
static bool collector_is_running(lua_State *L) {
  return lua_gc(L, LUA_GCISRUNNING) == 1;
}

bool st_collect(st_call *call) {
  if (!collector_is_running(call->L)) return false;
  lua_gc(call->L, LUA_GCCOLLECT);
  call->state->survivors = st_memory_report(call->engine->memory).used;
  return true;
}

/* Steps alone do not bound tensor memory: in generational mode, a result that has grown old waits
   for a major collection, which only Lua's own heap would bring about. */
static void pay_debt(st_call *call, int64_t debt) {
  lua_State *L = call->L;
  if (!collector_is_running(L)) return;
  lua_gc(L, LUA_GCSTEP, (int)st_min(debt >> 10, INT_MAX >> 11));
  st_state *state = call->state;
  int64_t used = st_memory_report(call->engine->memory).used;
  int64_t heap = (int64_t)lua_gc(L, LUA_GCCOUNT) << 10;
  state->survivors = st_min(state->survivors, used);
  /* Beside a small heap, collecting it all costs less than the fresh pages that garbage would take.
   */
  int64_t allowance =
      st_min(state->survivors + 2 * heap + GARBAGE_ALLOWANCE, GARBAGE_PER_HEAP_BYTE * heap);
  if (used - state->survivors > allowance) st_collect(call);
}

void st_pay_debt(st_call *call) {
  int64_t debt = st_memory_take_debt(call->engine->memory, DEBT_PER_STEP);
  if (debt > 0) pay_debt(call, debt);
}

static void set_argument_count(st_call *call, int most) {
  for (int index = lua_gettop(call->L); index > most; index--)
    if (!lua_isnil(call->L, index))
      st_raise(call, "expected at most %d argument%s, got %d", most, most == 1 ? "" : "s", index);
  lua_settop(call->L, most);
}

ST_INLINE void prepare(st_call *call, const st_function *function) {
  if (function->arguments != ST_ANY_COUNT && lua_gettop(call->L) != function->arguments)
    set_argument_count(call, function->arguments);
  st_pay_debt(call);
}

__attribute__((cold)) static int dispatch_with_care(st_call *call, const st_function *function) {
  if (!call->state->is_open) st_raise(call, "the Lua state is closing");
  prepare(call, function);
  return st_profile_call(call, function);
}

int st_dispatch(lua_State *L) {
  st_state *state = lua_touserdata(L, lua_upvalueindex(1));
  const st_function *function = lua_touserdata(L, lua_upvalueindex(2));
  st_call call = {L, state, &state->engine, function->name, function->variant};
  if (!state->is_plain) return dispatch_with_care(&call, function);
  prepare(&call, function);
  return function->run(&call);
}

void st_push_function(st_call *call, const st_function *function, int upvalues) {
  st_push_state(call->L);
  lua_pushlightuserdata(call->L, (void *)function);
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

void st_check_lua_bytes(st_call *call, int64_t count, int64_t bytes_each) {
  enum { SMALL_VALUE_BYTES = 64 << 10 };
  int64_t limit = st_memory_report(call->engine->memory).limit;
  if (count > st_max(limit, SMALL_VALUE_BYTES) / bytes_each)
    st_raise(call,
             "not enough memory: %" PRId64 " %s are more than the memory limit of %" PRId64
             " bytes allows",
             count, bytes_each == 1 ? "bytes" : "values", limit);
}

/* Of a table in the registry, whose weak keys are the objects. */
static const char late_key;

static void push_late_objects(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &late_key) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushliteral(L, "k");
  lua_setfield(L, -2, "__mode");
  lua_setmetatable(L, -2);
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &late_key);
}

void st_note_if_late(lua_State *L) {
  if (collector_is_running(L)) return;
  luaL_checkstack(L, 3, NULL);
  push_late_objects(L);
  lua_pushvalue(L, -2);
  lua_pushboolean(L, true);
  lua_rawset(L, -3);
  lua_pop(L, 1);
}

void st_finalize_late(lua_State *L) {
  int top = lua_gettop(L);
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &late_key) == LUA_TTABLE)
    for (lua_pushnil(L); lua_next(L, top + 1); lua_settop(L, top + 2))
      luaL_callmeta(L, top + 2, "__gc");
  lua_settop(L, top);
}

static int release_object(lua_State *L) {
  const st_class *class = lua_touserdata(L, lua_upvalueindex(1));
  class->release(lua_touserdata(L, 1));
  return 0;
}

/* Made at first use, and hidden, so that no script can hand a finalizer another kind of value. */
static void push_metatable(st_call *call, const st_class *class) {
  lua_State *L = call->L;
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, class) == LUA_TTABLE) return;
  lua_pop(L, 1);
  lua_newtable(L);
  lua_newtable(L);
  st_set_functions(call, -1, class->functions, ST_METHOD);
  lua_setfield(L, -2, "__index");
  st_set_functions(call, -1, class->functions, ST_METAMETHOD);
  lua_pushstring(L, class->name);
  lua_setfield(L, -2, "__name");
  lua_pushstring(L, class->name);
  lua_setfield(L, -2, "__metatable");
  if (class->release) {
    lua_pushlightuserdata(L, (void *)class);
    lua_pushcclosure(L, release_object, 1);
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__gc");
    lua_setfield(L, -2, "__close");
  }
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, class);
}

void *st_push_object(st_call *call, const st_class *class, size_t bytes, int user_values) {
  luaL_checkstack(call->L, LUA_MINSTACK, NULL);
  push_metatable(call, class);
  void *object = memset(lua_newuserdatauv(call->L, bytes, user_values), 0, bytes);
  lua_insert(call->L, -2);
  lua_setmetatable(call->L, -2);
  if (class->release) st_note_if_late(call->L);
  return object;
}

void *st_to_object(st_call *call, int index, const st_class *class) {
  lua_State *L = call->L;
  if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) return NULL;
  lua_rawgetp(L, LUA_REGISTRYINDEX, class);
  bool matches = lua_rawequal(L, -1, -2);
  lua_pop(L, 2);
  return matches ? lua_touserdata(L, index) : NULL;
}
