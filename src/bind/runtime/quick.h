/* Fast paths that find a method, a row or an element. They are so short that each call of Lua's API
   takes a tenth of their time. They handle only the usual case, and pass any other to st_dispatch
   before they have had an effect, so all messages and checks stay in the general functions. */
#ifndef ST_BIND_RUNTIME_QUICK_H
#define ST_BIND_RUNTIME_QUICK_H

#include "bind/runtime/handle.h"

/* Installs the fast paths in the table of methods on top of the stack. */
void st_quicken_methods(lua_State *L);

/* Installs them in a metatable of tensors, and gives its __index the table at `methods`. */
void st_quicken_metatable(lua_State *L, int metatable, int methods, bool is_for_handles);

#endif
