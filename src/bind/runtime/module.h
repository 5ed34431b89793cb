/* The ways in. */
#ifndef ST_BIND_RUNTIME_MODULE_H
#define ST_BIND_RUNTIME_MODULE_H

#include "bind/runtime/call.h"

/* Makes the state and the tensor metatables, unless they exist. `policy` counts only the first
   time. */
st_call st_open(lua_State *L, const st_policy *policy);

/* Pushes the module. */
int st_open_module(lua_State *L);

#endif
