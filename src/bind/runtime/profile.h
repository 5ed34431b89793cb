/* The totals behind st.profile. */
#ifndef ST_BIND_RUNTIME_PROFILE_H
#define ST_BIND_RUNTIME_PROFILE_H

#include "bind/runtime/call.h"

/* Runs a function while a profile is open, and adds it to the totals. */
int st_profile_call(st_call *call, const st_function *function);

void st_profile_close(st_state *state);

#endif
