/* The shortest ways to a method, a row, an element and tiny arithmetic, where each call into Lua is
   a tenth of the time. These take only the usual case, and hand any other to st_dispatch before
   they have had an effect, so every message and check stays with the general functions. */
#ifndef ST_BIND_RUNTIME_QUICK_H
#define ST_BIND_RUNTIME_QUICK_H

#include "bind/runtime/handle.h"

/* Puts them in front of the functions in the table of methods on top of the stack. */
void st_quicken_methods(lua_State *L);

/* The same for a metatable of tensors, whose __index also learns the table of methods. */
void st_quicken_metatable(lua_State *L, int metatable, int methods, bool is_for_handles);

/* For the table of metamethods, on top of the stack. */
void st_quicken_operators(lua_State *L);

/* Replaces a function in the table. The new closure keeps the upvalues that st_dispatch reads, and
   gains the one at `extra`, unless that is 0. */
void st_quicken(lua_State *L, int table, const char *name, lua_CFunction quick, int extra);

ST_INLINE bool st_is_usual(const st_state *state, const st_tensor *tensor) {
  const st_storage *storage = tensor->storage;
  return state->is_plain && storage && !storage->before_access && !storage->device &&
         !tensor->chain;
}

#endif
