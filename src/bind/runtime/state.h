/* The engine of a lua_State, which lives in its registry until it closes. */
#ifndef ST_BIND_RUNTIME_STATE_H
#define ST_BIND_RUNTIME_STATE_H

#include "bind/runtime/call.h"

/* Pushes the state, or nil and returns NULL if there is none yet. Never raises. */
st_state *st_push_state(lua_State *L);

/* The entries of the copy of Striate that has opened the state, or NULL. Never raises. */
const struct st_entries *st_state_owner(lua_State *L);

/* A call on the state, which is made under `policy` if there is none yet. */
st_call st_open_state(lua_State *L, const st_policy *policy);

#endif
