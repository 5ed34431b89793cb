rockspec_format = "3.0"
package = "striate"
version = "0.1.0-1"

-- `luarocks make` builds the checkout that it runs in. `luarocks build` clones this URL instead, so
-- point it at your own copy of the repository.
source = {url = "git+file:///usr/local/src/striate"}

description = {
  summary = "A tensor engine for Lua",
  detailed = "Strided views, packet math, fusion and OpenCL, with a C interface for hosts.",
  license = "MIT",
}

supported_platforms = {"linux"}
-- LuaRocks counts LuaJIT as Lua 5.1. The build refuses the original Lua 5.1.
dependencies = {"lua >= 5.1, ~= 5.2, < 5.6"}

build = {
  type = "make",
  build_target = "parallel-module",
  install_target = "install-module",
  variables = {
    CFLAGS = "$(CFLAGS)",
    LUA = "$(LUA)",
    LUA_CFLAGS = "-I$(LUA_INCDIR)",
  },
  install_variables = {
    LUA_LIBDIR = "$(LIBDIR)",
    LUA_SHAREDIR = "$(LUADIR)",
  },
  copy_directories = {"docs", "examples"},
}
