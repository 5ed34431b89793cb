/* Turns Ctrl-C into a Lua error, and tells terminals from files.

   The signal leaves a request. A long operation takes it through the host's interrupt, and Lua code
   takes it through a hook. Whichever comes first raises the one error. */
#include <dlfcn.h>
#include <lauxlib.h>
#include <lua.h>
#include <signal.h>
#include <unistd.h>

#include "striate.h"

static lua_State *main_thread;
static volatile sig_atomic_t is_requested;

static bool take_request(void *unused) {
  (void)unused;
  if (!is_requested) return false;
  is_requested = false;
  return true;
}

static void stop_lua(lua_State *L, lua_Debug *frame) {
  (void)frame;
  lua_sethook(L, NULL, 0, 0);
  if (take_request(NULL)) luaL_error(L, "interrupted");
}

/* If nothing has taken the previous request, the process is stuck, and the signal ends it. */
static void on_signal(int number) {
  if (is_requested) {
    signal(number, SIG_DFL);
    raise(number);
  }
  is_requested = true;
  lua_sethook(main_thread, stop_lua, LUA_MASKCOUNT, 1); /* Lua allows this in a signal handler. */
}

static int stop_catching(lua_State *L) {
  (void)L;
  signal(SIGINT, SIG_DFL);
  return 0;
}

/* Makes the command the host of the module at the given path. Its scripts are trusted. */
static void become_host(lua_State *L, const char *path) {
  void *module = dlopen(path, RTLD_NOW);
  __typeof__(striate_preload) *preload = module ? dlsym(module, "striate_preload") : NULL;
  __typeof__(striate_allow_unsafe) *allow = module ? dlsym(module, "striate_allow_unsafe") : NULL;
  striate_options options = {.interrupt = take_request};
  if (!preload || !allow || preload(L, &options) != STRIATE_OK || allow(L) != STRIATE_OK)
    luaL_error(L, "the command cannot use the module %s", path);
}

/* Only the main thread may call this. Without SA_RESTART, Ctrl-C also ends a wait for input. */
static int catch_interrupts(lua_State *L) {
  become_host(L, luaL_checkstring(L, 1));
  lua_newuserdata(L, 1);
  lua_newtable(L);
  lua_pushcfunction(L, stop_catching);
  lua_setfield(L, -2, "__gc");
  lua_setmetatable(L, -2);
  luaL_ref(L, LUA_REGISTRYINDEX);
  main_thread = L;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = on_signal}, NULL);
  return 0;
}

static int is_terminal(lua_State *L) {
  lua_pushboolean(L, isatty((int)luaL_checkinteger(L, 1)));
  return 1;
}

STRIATE_API int striate_open_terminal(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"catch_interrupts", catch_interrupts}, {"is_terminal", is_terminal}, {0}};
  lua_newtable(L);
  luaL_setfuncs(L, functions, 0);
  return 1;
}
