/* The shortest ways to a method, a row and an element, where each call into Lua is
   a tenth of the time. These take only the usual case, and hand any other to st_dispatch before
   they have had an effect, so every message and check stays with the general functions. */
#ifndef ST_BIND_RUNTIME_QUICK_H
#define ST_BIND_RUNTIME_QUICK_H

#include "bind/runtime/handle.h"

/* Puts them in front of the functions in the table of methods on top of the stack. */
void st_quicken_methods(lua_State *L);

/* The same for a metatable of tensors, whose __index also learns the table of methods. */
void st_quicken_metatable(lua_State *L, int metatable, int methods, bool is_for_handles);

#endif
