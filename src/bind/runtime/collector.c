#include "bind/runtime/collector.h"

#include <limits.h>

enum { GARBAGE_ALLOWANCE = 256 << 20, GARBAGE_PER_HEAP_BYTE = 64 };

bool st_collect(st_call *call) {
  if (!st_collector_is_running(call->L)) return false;
  lua_gc(call->L, LUA_GCCOLLECT);
  call->state->survivors = st_memory_report(call->engine->memory).used;
  return true;
}

/* This also runs a full collection once there may be much garbage, since steps alone do not bound
   tensor memory. In generational mode, an old result waits for a major collection, which only the
   growth of Lua's own heap would start. */
void st_pay_debt(st_call *call) {
  lua_State *L = call->L;
  int64_t debt = call->engine->debt;
  call->engine->debt = 0;
  if (!st_collector_is_running(L)) return;
  lua_gc(L, LUA_GCSTEP, (int)st_min(debt >> 10, INT_MAX >> 11));
  st_state *state = call->state;
  int64_t used = st_memory_report(call->engine->memory).used;
  int64_t heap = (int64_t)lua_gc(L, LUA_GCCOUNT) << 10;
  state->survivors = st_min(state->survivors, used);
  /* The allowance shrinks with Lua's heap, since collecting a small heap costs less than the fresh
     pages that garbage would take. */
  int64_t allowance =
      st_min(state->survivors + 2 * heap + GARBAGE_ALLOWANCE, GARBAGE_PER_HEAP_BYTE * heap);
  if (used - state->survivors > allowance) st_collect(call);
}

void st_check_lua_bytes(st_call *call, int64_t count, int64_t bytes_each) {
  enum { SMALL_VALUE_BYTES = 64 << 10 };
  int64_t limit = st_memory_report(call->engine->memory).limit;
  if (count > st_max(limit, SMALL_VALUE_BYTES) / bytes_each)
    st_raise(call,
             "not enough memory: %" PRId64 " %s are more than the memory limit of %" PRId64
             " bytes allows",
             count, bytes_each == 1 ? "bytes" : "values", limit);
}
