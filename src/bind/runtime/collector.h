/* Keeps Lua's collector in step with the tensor memory that it cannot see. */
#ifndef ST_BIND_RUNTIME_COLLECTOR_H
#define ST_BIND_RUNTIME_COLLECTOR_H

#include "bind/runtime/errors.h"

/* Collects all garbage, unless the collector is stopped. Returns whether it did. */
bool st_collect(st_call *call);

/* Advances the collector by the engine's debt, which is the tensor memory allocated since the last
   time, and clears the debt. */
void st_pay_debt(st_call *call);

/* Every call starts with this, which pays the debt once it is large enough for a step. */
static inline void st_step_collector(st_call *call) {
  enum { DEBT_PER_STEP = 512 << 10 };
  if (call->engine->debt >= DEBT_PER_STEP) st_pay_debt(call);
}

/* Runs an operation and raises its failure. If memory ran out, it collects garbage and runs
   the operation once more. */
#define ST_RUN(call, operation)                                     \
  do {                                                              \
    st_status ran = (operation);                                    \
    if (ran == ST_NO_MEMORY && st_collect(call)) ran = (operation); \
    st_require(call, ran);                                          \
  } while (0)

/* Refuses to build a Lua value of more bytes than the memory limit. Small ones always pass, so that
   calls that need no tensor storage work under any limit. */
void st_check_lua_bytes(st_call *call, int64_t count, int64_t bytes_each);

#endif
