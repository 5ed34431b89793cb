/* How a call fails. */
#ifndef ST_BIND_RUNTIME_ERRORS_H
#define ST_BIND_RUNTIME_ERRORS_H

#include "bind/runtime/state.h"

/* Raises "file:line: name: message", at the line of the script that made the call. */
_Noreturn void st_raise(st_call *call, const char *format, ...) ST_PRINTF(2, 3);

/* Raises the engine's reason unless `status` is ST_OK. */
static inline void st_require(st_call *call, st_status status) {
  if (status != ST_OK) st_raise(call, "%s", call->engine->error);
}

#endif
