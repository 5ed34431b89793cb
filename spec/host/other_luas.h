/* Lets the tests, which are written for the API of Lua 5.4, compile for the other Luas. */
#ifndef SPEC_HOST_OTHER_LUAS_H
#define SPEC_HOST_OTHER_LUAS_H

#include "bind/runtime/compat.h"

#if LUA_VERSION_NUM >= 505
#define lua_newstate(allocate, context) lua_newstate(allocate, context, 0)
#endif

#if LUA_VERSION_NUM < 504
static inline int resume(lua_State *L, lua_State *from, int count, int *results) {
#if ST_LUAJIT
  (void)from;
  int status = lua_resume(L, count);
#else
  int status = lua_resume(L, from, count);
#endif
  *results = lua_gettop(L);
  return status;
}
#define lua_resume resume
#endif

#if ST_LUAJIT
#define lua_pushglobaltable(L) lua_pushvalue(L, LUA_GLOBALSINDEX)

static inline void luaL_requiref(lua_State *L, const char *name, lua_CFunction open,
                                 bool is_global) {
  lua_pushcfunction(L, open);
  lua_pushstring(L, name);
  lua_call(L, 1, 1);
  if (!is_global) return;
  lua_pushvalue(L, -1);
  lua_setglobal(L, name);
}
#endif

#endif
