/* The functions that are written in Lua, in hosts that give Lua very little. */
#include "harness.h"

int luaopen_striate_core(lua_State *L);

/* Returns 253, the red of the highest colour. */
static const char use_library[] = "return t:colormap():get(1, 2, 1)";

static void check_library(lua_State *L) {
  uint8_t levels[] = {0, 1};
  striate_loan *loan = lend_as(L, "t", bytes(levels, 1, 2));
  RUN(L, use_library);
  CHECK(lua_tointeger(L, -1) == 253);
  CHECK(luaL_dostring(L, "\nt:flatten():colormap()"));
  check_text_at(__FILE__, __LINE__, lua_tostring(L, -1), ":2: colormap: the tensor must have 2");
  striate_revoke(loan);
}

TEST(library_unrequired, "gives a lent tensor every method, with no standard library or require") {
  lua_State *L = luaL_newstate();
  check_library(L);
  lua_pushglobaltable(L);
  lua_pushnil(L);
  CHECK(lua_next(L, -2) && lua_isuserdata(L, -1));
  lua_pop(L, 1);
  CHECK_THAT(!lua_next(L, -2), "a global besides t");
  lua_close(L);
}

TEST(library_sandboxed, "serves every function with only the package library") {
  lua_State *L = luaL_newstate();
  luaL_requiref(L, "package", luaopen_package, true);
  CHECK_OK(L, striate_preload(L, NULL));
  RUN(L, "package.path, package.cpath = nil local st = require 'striate'\n"
         "return st.colormap(st.eye(2)):get(1, 1, 1)");
  CHECK(lua_tointeger(L, -1) == 253);
  check_library(L);
  lua_close(L);
}

TEST(library_opened_directly, "serves every function from luaopen_striate_core") {
  lua_State *L = luaL_newstate();
  luaL_requiref(L, "st", luaopen_striate_core, true);
  RUN(L, "return st.colormap(st.eye(2)):get(1, 1, 1)");
  CHECK(lua_tointeger(L, -1) == 253);
  lua_close(L);
}

static void yield_now(lua_State *L, lua_Debug *event) {
  (void)event;
  lua_yield(L, 0);
}

TEST(library_preempted, "lets a hook yield at every instruction of a script #lua53") {
  lua_State *L = luaL_newstate(), *script = lua_newthread(L);
  lua_sethook(script, yield_now, LUA_MASKCOUNT, 1);
  uint8_t levels[] = {0, 1};
  striate_loan *loan = lend_as(script, "t", bytes(levels, 1, 2));
  CHECK(luaL_loadstring(script, use_library) == LUA_OK);
  int status, results, yields = 0;
  while ((status = lua_resume(script, L, 0, &results)) == LUA_YIELD) yields++;
  CHECK_THAT(status == LUA_OK && yields > 0, lua_tostring(script, -1));
  CHECK(lua_tointeger(script, -1) == 253);
  striate_revoke(loan);
  lua_close(L);
}
