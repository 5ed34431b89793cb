/* Runs the body of a library function, which is Lua code, so that a script cannot tell it from C.

   A body runs on a Lua thread of its own, which has no hook. While it runs, the C functions that it
   calls leave their names out of errors and profiles, and record the tensors that they make. */
#ifndef ST_BIND_LIBRARY_BODY_H
#define ST_BIND_LIBRARY_BODY_H

#include "bind/runtime/call.h"

/* Calls a body. The stack must end with `out` (a tensor or nil), the body and its `count`
   arguments. Replaces those by the body's results, or by `out` once it holds the first result, and
   returns how many values that leaves. An error is raised again under the name of `call`. */
int st_call_body(st_call *call, int count);

#endif
