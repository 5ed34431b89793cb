/* A host whose Lua is of another version than Striate was built for. The linker sends calls of
   lua_version here. */
#include <string.h>

#include "harness.h"

/* The wrapped functions differ in the other versions. spec/luas tries the real mismatches. */
#if LUA_VERSION_NUM == 504

static int versions_ahead;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(lua_version) __real_lua_version;
__typeof__(lua_rawgetp) __real_lua_rawgetp;

lua_Number __wrap_lua_version(lua_State *L) {
  return __real_lua_version(L) + versions_ahead;
}

/* In another version, our index of the registry points outside the stack. */
int __wrap_lua_rawgetp(lua_State *L, int index, const void *key) {
  CHECK(versions_ahead == 0);
  return __real_lua_rawgetp(L, index, key);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int luaopen_striate_core(lua_State *L);

static int check_first_argument(lua_State *L) {
  striate_check(L, 1, &(striate_array){0});
  return 0;
}

TEST(other_lua, "refuses another version of Lua before it touches the state") {
  static const char reason[] = "was built for Lua 5.4, and cannot run in Lua 5.5";
  lua_State *L = new_bare_state();
  versions_ahead = 1;
  float data[2] = {0};
  striate_array array = floats(data, 2);
  int releases = 0;
  CHECK(striate_preload(L, NULL) == STRIATE_INVALID);
  CHECK_REASON(L, reason);
  CHECK(!striate_lend(L, &array));
  CHECK(striate_give(L, &array, count_release, &releases) == STRIATE_INVALID && releases == 1);
  CHECK(striate_get(L, 1, &array) == STRIATE_INVALID);
  CHECK(lua_gettop(L) == 0);
  const lua_CFunction raising[] = {luaopen_striate_core, check_first_argument};
  for (int i = 0; i < COUNT_OF(raising); i++) {
    lua_pushcfunction(L, raising[i]);
    CHECK(lua_pcall(L, 0, 0, 0) == LUA_ERRRUN && strstr(lua_tostring(L, -1), reason));
  }
  lua_close(L);
}

#endif
