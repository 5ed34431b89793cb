/* st.memory, st.threads, their setters, and st.clock. */
#include "bind/runtime/arguments.h"
#include "bind/runtime/printable.h"
#include "core/parallel.h"
#include "platform/clock.h"

static void set_integer_field(lua_State *L, const char *name, int64_t value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

static int memory(st_call *call) {
  lua_createtable(call->L, 0, 4);
  st_memory_usage usage = st_memory_report(call->engine->memory);
  set_integer_field(call->L, "used", usage.used);
  set_integer_field(call->L, "peak", usage.peak);
  set_integer_field(call->L, "cached", usage.cached);
  set_integer_field(call->L, "limit", usage.limit);
  if (!st_is_in_body(call)) st_make_printable(call);
  return 1;
}

static int set_memory_limit(st_call *call) {
  bool is_unlimited = st_check_real(call, 1, "the limit") >= 0x1p63;
  st_memory_set_limit(call->engine,
                      is_unlimited ? INT64_MAX : st_check_count(call, 1, "the limit"));
  return 0;
}

static int threads(st_call *call) {
  lua_pushinteger(call->L, call->engine->threads);
  return 1;
}

static int set_threads(st_call *call) {
  st_require(call, st_set_threads(call->engine, st_check_integer(call, 1, "the thread count")));
  return 0;
}

static int read_clock(st_call *call) {
  lua_pushnumber(call->L, st_clock());
  return 1;
}

const st_function st_system_functions[] = {
    {"memory", memory, 0, ST_FUNCTION, 0},
    {"set_memory_limit", set_memory_limit, 1, ST_FUNCTION, 0},
    {"threads", threads, 0, ST_FUNCTION, 0},
    {"set_threads", set_threads, 1, ST_FUNCTION, 0},
    {"clock", read_clock, 0, ST_FUNCTION, 0},
    {0},
};
