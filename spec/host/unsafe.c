/* striate.unsafe, who may load it, and striate_dense. */
#include "harness.h"

TEST(dense_arrays, "describes dense memory, and leaves a bad description to be refused") {
  lua_State *L = new_state(NULL);
  int16_t values[] = {1, 2, 3, 4, 5, 6};
  striate_array array = striate_dense(values, STRIATE_INT16, 3, (int64_t[]){2, 1, 3});
  CHECK(array.strides[0] == 6 && array.strides[1] == 6 && array.strides[2] == 2 && !array.readonly);
  striate_loan *cube = lend_as(L, "cube", array);
  striate_loan *one = lend_as(L, "one", striate_dense(values + 4, STRIATE_INT16, 0, NULL));
  RUN(L, "holds(cube, {{{1, 2, 3}}, {{4, 5, 6}}}) assert(one:item() == 5)");
  int64_t huge[] = {INT64_MAX, INT64_MAX};
  striate_array bad[] = {striate_dense(values, STRIATE_INT16, 17, huge),
                         striate_dense(values, STRIATE_INT16, -1, huge),
                         striate_dense(values, STRIATE_INT16, 1, NULL),
                         striate_dense(values, STRIATE_INT16, 2, huge),
                         striate_dense(values, STRIATE_INT16, 2, (int64_t[]){2, -3}),
                         striate_dense(values, (striate_dtype)15, 1, (int64_t[]){1})};
  for (int i = 0; i < COUNT_OF(bad); i++) CHECK(!striate_lend(L, &bad[i]));
  striate_revoke(cube);
  striate_revoke(one);
  lua_close(L);
}

TEST(unsafe_permission, "lets scripts load striate.unsafe only once the host allows it") {
  lua_State *L = new_state(NULL);
  RUN(L, "raises('has not allowed', package.preload['striate.unsafe'])");
  CHECK_OK(L, striate_allow_unsafe(L));
  CHECK_OK(L, striate_preload(L, NULL));
  CHECK(lua_gettop(L) == 0);
  RUN(L, "assert(require 'striate.unsafe'.wrap)");
  lua_close(L);
}

int luaopen_striate_core(lua_State *L);
int luaopen_striate_unsafe(lua_State *L);

TEST(unsafe_hidden, "offers striate.unsafe to no script of a host that has not asked") {
  lua_State *L = new_bare_state();
  lua_register(L, "open_core", luaopen_striate_core);
  lua_register(L, "open_unsafe", luaopen_striate_unsafe);
  RUN(L, "open_core() package.loadlib, package.path = nil, 'lua/?.lua'\n"
         "local ok, message = pcall(require, 'striate.unsafe')\n"
         "assert(not ok and message:find 'needs package.loadlib', message)");
  CHECK_OK(L, striate_preload(L, NULL));
  add_globals(L);
  RUN(L, "raises('has not allowed', open_unsafe)");
  lua_close(L);
}

TEST(unsafe_host_memory, "wraps a host's memory, and gives it a tensor's address") {
  lua_State *L = new_state(NULL);
  CHECK_OK(L, striate_allow_unsafe(L));
  float values[] = {1, 2, 3, 4};
  lua_pushlightuserdata(L, values);
  lua_setglobal(L, "address");
  lua_pushinteger(L, (lua_Integer)(uintptr_t)(values + 3));
  lua_setglobal(L, "last");
  RUN(L,
      "local unsafe = require 'striate.unsafe'\n"
      "unsafe.wrap(address, 'float32', {2, 2}, {owner = {}}):mul_(2)\n"
      "kept = unsafe.wrap(last, 'float32', 2, {strides = {-2}, owner = {}}) holds(kept, {8, 4})\n"
      "small = st.tensor({5, 6, 7}, 'int32') + 1\n"
      "local second = unsafe.pointer(small:slice{2, 3}) small[3] = 9 return second");
  const int32_t *second = lua_touserdata(L, -1);
  CHECK(values[3] == 8 && second[0] == 7 && second[1] == 9);
  lua_close(L);
}
