/* The totals behind st.profile. */
#ifndef ST_BIND_RUNTIME_PROFILE_H
#define ST_BIND_RUNTIME_PROFILE_H

#include "bind/runtime/call.h"

void st_profile_close(st_state *state);

#endif
