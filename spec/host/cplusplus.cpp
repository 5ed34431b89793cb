// The headers and the shared library, from C++.
#include <striate.h>
#if __has_include(<dlpack/dlpack.h>)
#include <striate_dlpack.h>
#endif

#include <stdio.h>

#include <lua.hpp>

int main() {
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  striate_options options = {};
  options.interrupt = [](void *) { return false; };
  striate_array array = {new float[3]{1, 2, 3}, STRIATE_FLOAT32, 1, {3}, {sizeof(float)}, false};
  auto release = [](void *data) { delete[] static_cast<float *>(data); };
  if (striate_preload(L, &options) || striate_give(L, &array, release, array.data)) {
    puts(striate_error(L));
    return 1;
  }
#ifdef STRIATE_DLPACK_H
  if (striate_push_dlpack(L, striate_to_dlpack(L, -1))) return 1;
#endif
  lua_setglobal(L, "t");
  int failed = luaL_dostring(L, "package.path, package.cpath = '', '' "
                                "print(require 'striate'.sum(t))");
  lua_close(L);
  return failed;
}
