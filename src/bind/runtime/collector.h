/* Keeps Lua's collector in step with the tensor memory that it cannot see.

   A step stalls the script for a time in proportion to the bytes that it is told of. So beside a
   large heap, the steps are as short as those that Lua takes for its own allocations. A small heap
   is collected in no time, and fewer steps then save whole cycles. */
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
  if (call->engine->debt > call->state->debt_per_step) st_pay_debt(call);
}

void st_pay_for_handles(st_call *call, int64_t bytes_each);

/* Steps the collector as if a new handle took `bytes` more than it does. Otherwise Lua's
   incremental collector falls ever further behind a loop that makes only objects with finalizers.
 */
static inline void st_count_handle(st_call *call, int64_t bytes) {
  if (--call->state->handles_until_step < 0) st_pay_for_handles(call, bytes);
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
