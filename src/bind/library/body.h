/* Runs the body of a library function, which is Lua code, so that a script cannot tell it from C.

   A body runs on a Lua thread of its own, which has no hook. While it runs, the C functions that it
   calls leave their names out of errors and profiles, and record the tensors that they make. */
#ifndef ST_BIND_LIBRARY_BODY_H
#define ST_BIND_LIBRARY_BODY_H

#include "bind/runtime/call.h"

typedef struct st_body {
  bool collector_was_running;
} st_body;

/* Whether a body made this call. A script's finalizer may run in the middle of a body, and its
   calls do not count: they differ in that Lua stops the collector while a finalizer runs. */
static inline bool st_is_in_body(const st_call *call) {
  const st_body *body = call->state->body;
  return body && body->collector_was_running == (lua_gc(call->L, LUA_GCISRUNNING) == 1);
}

/* Records the new tensor on top of the stack, so that it is freed when the running body ends,
   unless the body returns it. */
void st_note_temporary(st_call *call);

/* Calls a body. The stack must end with `out` (a tensor or nil), the body and its `count`
   arguments. Replaces those by the body's results, or by `out` once it holds the first result, and
   returns how many values that leaves. An error is raised again under the name of `call`. */
int st_call_body(st_call *call, int count);

#endif
