/* st.profile.

   While any profile is open, the state keeps running totals for each operation and back end. A
   profile is their difference between its start and its end, so profiles may nest, overlap in
   coroutines, or be abandoned, and nothing points at one. */
#include "bind/runtime/profile.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/registry.h"
#include "bind/runtime/arguments.h"
#include "platform/clock.h"

typedef struct {
  char op[32];
  const st_device *device;
  int64_t calls;
  double seconds;
  uint64_t bytes;
} total;

typedef struct st_profiler {
  total all; /* the sum of all totals, from which a call subtracts the calls inside it */
  int count, capacity;
  total *totals;
} st_profiler;

void st_profile_close(st_state *state) {
  if (state->profiler) free(state->profiler->totals);
  free(state->profiler);
  state->profiler = NULL;
  state->open_profiles = 0;
  st_update_plainness(state);
}

static total *find_total(st_call *call, st_profiler *profiler, const st_device *device) {
  total fresh = {.device = device};
  snprintf(fresh.op, sizeof fresh.op, "%s", call->name + strspn(call->name, "_"));
  for (total *known = profiler->totals; known < profiler->totals + profiler->count; known++)
    if (known->device == device && strcmp(known->op, fresh.op) == 0) return known;
  if (profiler->count == profiler->capacity) {
    total *grown = realloc(profiler->totals, 2 * (size_t)profiler->capacity * sizeof *grown);
    if (!grown) st_raise(call, "not enough memory for the profile");
    profiler->totals = grown;
    profiler->capacity *= 2;
  }
  profiler->totals[profiler->count] = fresh;
  return &profiler->totals[profiler->count++];
}

static void add_call(total *sum, double seconds, uint64_t bytes) {
  sum->calls++;
  sum->seconds += seconds;
  sum->bytes += bytes;
}

static int profile(st_call *call);

/* Runs a function while a profile is open, and adds it to the totals. */
static int run_profiled(st_call *call, const st_function *function) {
  st_engine *engine = call->engine;
  st_profiler *profiler = call->state->profiler;
  if (function->run == profile || st_is_in_body(call)) return function->run(call);
  total before = profiler->all;
  uint64_t traffic = engine->traffic;
  engine->last_device = NULL;
  double start = st_clock();
  int results = function->run(call);
  st_require(call, st_backends_synchronize(engine));
  double seconds = st_clock() - start - (profiler->all.seconds - before.seconds);
  uint64_t bytes = engine->traffic - traffic - (profiler->all.bytes - before.bytes);
  add_call(find_total(call, profiler, engine->last_device), seconds > 0 ? seconds : 0, bytes);
  add_call(&profiler->all, seconds, bytes);
  engine->last_device = NULL;
  return results;
}

/* A session is one open profile. Closing or collecting it ends the profile. */
typedef struct {
  st_state *state;
} session;

static void end_session(void *object) {
  session *self = object;
  st_state *state = self->state;
  self->state = NULL;
  if (!state || !state->profiler) return;
  state->open_profiles--;
  st_update_plainness(state);
}

static const st_class session_class = {"striate.profile", (const st_function[]){{0}}, end_session};

/* The profiler stays until the state closes, since a call in progress may still add to it. */
static st_profiler *profiler_of(st_call *call) {
  enum { FIRST_CAPACITY = 16 };
  if (call->state->profiler) return call->state->profiler;
  st_profiler *profiler = calloc(1, sizeof *profiler);
  total *totals = malloc(FIRST_CAPACITY * sizeof *totals);
  if (!profiler || !totals) {
    free(profiler);
    free(totals);
    st_raise(call, "not enough memory for the profile");
  }
  *profiler = (st_profiler){.capacity = FIRST_CAPACITY, .totals = totals};
  call->state->run_profiled = run_profiled;
  return call->state->profiler = profiler;
}

/* Pushes a copy of the totals, as a userdata. */
static total *push_totals(st_call *call, int *count) {
  const st_profiler *profiler = profiler_of(call);
  *count = profiler->count;
  size_t bytes = (size_t)*count * sizeof(total);
  total *copy = lua_newuserdatauv(call->L, bytes, 0);
  return memcpy(copy, profiler->totals, bytes);
}

static int by_seconds(const void *first, const void *second) {
  const total *a = first, *b = second;
  return a->seconds == b->seconds ? strcmp(a->op, b->op) : a->seconds < b->seconds ? 1 : -1;
}

static void push_entry(lua_State *L, const total *sum) {
  lua_createtable(L, 0, 5);
  lua_pushstring(L, sum->op);
  lua_setfield(L, -2, "op");
  lua_pushstring(L, st_device_name(sum->device));
  lua_setfield(L, -2, "backend");
  lua_pushinteger(L, sum->calls);
  lua_setfield(L, -2, "calls");
  lua_pushnumber(L, sum->seconds);
  lua_setfield(L, -2, "seconds");
  lua_pushinteger(L, (lua_Integer)sum->bytes);
  lua_setfield(L, -2, "bytes");
}

/* Pops the entry on top of the stack, and returns its line of the report. It checks the fields,
   since a script may have changed them. */
static st_text row_text(st_call *call) {
  static const char *const fields[] = {"op", "backend", "calls", "seconds", "bytes"};
  lua_State *L = call->L;
  int entry = lua_gettop(L);
  if (!lua_istable(L, entry)) st_raise_expected(call, entry, "an entry", "a table");
  for (int i = 0; i < ST_COUNT_OF(fields); i++) lua_getfield(L, entry, fields[i]);
  st_text row;
  snprintf(row.text, sizeof row.text, "\n%-24.60s %-10.60s %10" PRId64 " %12.30s %14" PRId64,
           st_check_string(call, entry + 1, "op"), st_check_string(call, entry + 2, "backend"),
           st_check_integer(call, entry + 3, "calls"),
           st_real_text(st_check_real(call, entry + 4, "seconds"), 'f', 6).text,
           st_check_integer(call, entry + 5, "bytes"));
  lua_settop(L, entry - 1);
  return row;
}

static int report_text(st_call *call) {
  lua_State *L = call->L;
  if (!lua_istable(L, 1)) st_raise_expected(call, 1, "the profile", "a table");
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  luaL_addstring(&text,
                 "op                       backend         calls      seconds          bytes");
  for (lua_Integer i = 1; i <= (lua_Integer)lua_rawlen(L, 1); i++) {
    lua_rawgeti(L, 1, i);
    st_text row = row_text(call);
    luaL_addstring(&text, row.text);
  }
  luaL_pushresult(&text);
  return 1;
}

static void push_report(st_call *call, const total *earlier, int earlier_count) {
  static const st_function printing[] = {{"__tostring", report_text, 1, ST_METAMETHOD, 0}, {0}};
  lua_State *L = call->L;
  int count;
  total *totals = push_totals(call, &count);
  for (int i = 0; i < earlier_count; i++) {
    totals[i].calls -= earlier[i].calls;
    totals[i].seconds -= earlier[i].seconds;
    totals[i].bytes -= earlier[i].bytes;
  }
  qsort(totals, (size_t)count, sizeof *totals, by_seconds);
  lua_newtable(L);
  for (int i = 0, listed = 0; i < count; i++) {
    if (totals[i].calls == 0) continue;
    push_entry(L, &totals[i]);
    lua_rawseti(L, -2, ++listed);
  }
  lua_newtable(L);
  st_set_functions(call, -1, printing, ST_METAMETHOD);
  lua_setmetatable(L, -2);
  lua_remove(L, -2);
}

enum { SESSION = 1, EARLIER };

/* The report takes the place of the earlier totals, in front of the function's results. */
static int finish_profile(lua_State *L, int status, lua_KContext earlier_count) {
  end_session(lua_touserdata(L, SESSION));
  if (status != LUA_OK && status != LUA_YIELD) return lua_error(L);
  st_state *state = lua_touserdata(L, lua_upvalueindex(1));
  st_call call = {L, state, &state->engine, "profile", 0};
  if (!state->is_open) st_raise(&call, "the Lua state is closing");
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  push_report(&call, lua_touserdata(L, EARLIER), (int)earlier_count);
  lua_replace(L, EARLIER);
  return lua_gettop(L) - SESSION;
}

static int profile(st_call *call) {
  lua_State *L = call->L;
  if (!lua_isfunction(L, 1)) st_raise_expected(call, 1, "the first argument", "a function");
  st_check_depth(call, call->state->open_profiles);
  st_require(call, st_backends_synchronize(call->engine));
  session *opened = st_push_object(call, &session_class, sizeof *opened, 0);
  int earlier_count;
  push_totals(call, &earlier_count);
  lua_rotate(L, SESSION, 2);
  lua_toclose(L, SESSION);
  opened->state = call->state;
  call->state->open_profiles++;
  st_update_plainness(call->state);
  int count = lua_gettop(L) - EARLIER - 1, status = LUA_OK;
  /* Catching an error cuts its traceback short, so that is done only if nothing else would end the
     session. */
  if (ST_LUA_HAS_CLOSE)
    lua_callk(L, count, LUA_MULTRET, earlier_count, finish_profile);
  else
    status = lua_pcallk(L, count, LUA_MULTRET, 0, earlier_count, finish_profile);
  return finish_profile(L, status, earlier_count);
}

const st_function st_profile_functions[] = {
    {"profile", profile, ST_ANY_COUNT, ST_FUNCTION, 0},
    {0},
};
