rockspec_format = "3.0"
package = "striate"
version = "0.1.0-1"

-- The source is the checkout that LuaRocks runs in. Naming a Lua file tells it that there is nothing to unpack.
source = {url = "file://.", dir = ".", file = "lua/striate/init.lua"}

description = {
  summary = "A tensor engine for Lua",
  detailed = "Strided views, packet math, fusion and OpenCL, with a C interface for hosts.",
  license = "MIT",
}

supported_platforms = {"linux"}
-- LuaRocks counts LuaJIT as Lua 5.1. The build refuses the original Lua 5.1.
dependencies = {"lua >= 5.1, ~= 5.2, < 5.6"}
-- LuaRocks does not look where Debian keeps sleef.h, so the build checks for that header.
external_dependencies = {
  SLEEF = {library = "sleef"},
  OPENCL = {header = "CL/cl.h"},
}

build = {
  type = "make",
  build_target = "parallel-module",
  install_target = "install-command-modules",
  variables = {
    CFLAGS = "$(CFLAGS)",
    CPPFLAGS = "-I$(SLEEF_INCDIR) -I$(OPENCL_INCDIR)",
    LDFLAGS = "-L$(SLEEF_LIBDIR) -Wl,-rpath,$(SLEEF_LIBDIR)",
    LUA = "$(LUA)",
    LUA_CFLAGS = "-I$(LUA_INCDIR)",
  },
  install_variables = {
    LUA_LIBDIR = "$(LIBDIR)",
    LUA_SHAREDIR = "$(LUADIR)",
  },
  install = {bin = {striate = "src/command/striate"}},
  copy_directories = {"docs", "examples"},
}
