#include "bind/runtime/errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Pushes the position of the nearest frame that has a line, since pcall and its like have none. */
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
