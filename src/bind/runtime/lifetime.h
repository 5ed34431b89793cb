/* Opens the state of a lua_State, and closes it when that closes. */
#ifndef ST_BIND_RUNTIME_LIFETIME_H
#define ST_BIND_RUNTIME_LIFETIME_H

#include "bind/runtime/state.h"

/* Returns a call on the state, which it makes under `policy` if there is none yet. */
st_call st_open_state(lua_State *L, const st_policy *policy);

#endif
