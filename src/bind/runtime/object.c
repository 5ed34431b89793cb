#include "bind/runtime/object.h"

#include <string.h>

/* This is the registry key of a weak set of the objects that st_note_if_late has noted. */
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
  if (st_collector_is_running(L)) return;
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

/* Pushes a class's metatable, which is made at first use. It is hidden from scripts, so that none
   can call a finalizer on another kind of value. */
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
