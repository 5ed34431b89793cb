/* The exported functions, and the protection that keeps Lua errors from reaching a host. */
#include "bind/host/host.h"

#include <stdio.h>

#include "bind/runtime/module.h"
#include "bind/runtime/state.h"

const st_entries st_own_entries = {
    .size = sizeof(st_entries),
    .open = st_open_module,
    .preload = st_host_preload,
    .lend = st_host_lend,
    .give = st_host_give,
    .get = st_host_get,
    .push_dlpack = st_host_push_dlpack,
    .to_dlpack = st_host_to_dlpack,
    .error = st_host_error,
    .open_unsafe = st_open_unsafe,
    .allow_unsafe = st_host_allow_unsafe,
    .push_dlpack_versioned = st_host_push_dlpack_versioned,
    .to_dlpack_versioned = st_host_to_dlpack_versioned,
};

/* Constants such as the registry's index differ between versions of Lua, so every exported function
   asks this before it touches the state. */
static bool is_our_lua(lua_State *L) {
  return st_running_version(L) == LUA_VERSION_NUM;
}

static st_text other_lua_text(lua_State *L) {
  int version = st_running_version(L);
  st_text result;
  snprintf(result.text, sizeof result.text,
           "Striate was built for Lua %d.%d, and cannot run in Lua %d.%d", LUA_VERSION_NUM / 100,
           LUA_VERSION_NUM % 100, version / 100, version % 100);
  return result;
}

const st_entries *st_entries_for(lua_State *L) {
  const st_entries *owner = is_our_lua(L) && lua_checkstack(L, 1) ? st_state_owner(L) : NULL;
  return owner ? owner : &st_own_entries;
}

const st_entries *st_newer_entries_for(lua_State *L) {
  const st_entries *owner = st_entries_for(L);
  return owner->size > offsetof(st_entries, open_unsafe) ? owner : &st_own_entries;
}

#define OLDER_OWNER "an older Striate, which lacks this function, already runs in this Lua state"

/* Returns the buffer for the text of striate_error. A state with no open engine has none of its
   own, and uses a thread-local one. */
static char *error_buffer(lua_State *L) {
  static _Thread_local char fallback[ST_REASON_BYTES];
  if (!is_our_lua(L) || !lua_checkstack(L, 1)) return fallback;
  const st_state *state = st_push_state(L);
  lua_pop(L, 1);
  return state && state->is_open ? state->host_reason->data : fallback;
}

const char *st_host_error(lua_State *L) {
  return error_buffer(L);
}

static int fail(lua_State *L, int status, const char *reason) {
  snprintf(error_buffer(L), ST_REASON_BYTES, "%.*s", ST_REASON_BYTES - 1, reason);
  return status;
}

typedef struct {
  st_request request;
  int status;
} pending_request;

static int run_request(lua_State *L) {
  pending_request *self = st_to_address(L, -1);
  lua_pop(L, 1);
  st_call call = st_open(L, &(st_policy){0});
  call.name = NULL;
  if (!call.state->is_open) st_raise(&call, "the Lua state is closing");
  st_step_collector(&call);
  st_status status = self->request.run(&call, self->request.context);
  if (status == ST_OK) return self->request.pushes;
  self->status =
      fail(L, status == ST_NO_MEMORY ? STRIATE_NO_MEMORY : STRIATE_INVALID, call.engine->error);
  return 0;
}

/* Returns the Lua thread to run a request on. Lua allows no call on a suspended or dead coroutine,
   but hosts read its results and push its next arguments, so those requests use a spare one. */
static lua_State *thread_for(lua_State *L) {
  return lua_status(L) == LUA_OK ? L : st_spare_thread(L);
}

static void push_value_for(lua_State *L, const st_request *request) {
  int index = request->index;
  bool exists = index <= LUA_REGISTRYINDEX || (index != 0 && st_abs(index) <= lua_gettop(L));
  if (request->takes_value && exists)
    lua_pushvalue(L, index);
  else
    lua_pushnil(L);
}

/* Outside the protected call, nothing that allocates raises an error. */
int st_host_run(lua_State *L, st_request request) {
  if (!is_our_lua(L)) return fail(L, STRIATE_INVALID, other_lua_text(L).text);
  if (st_entries_for(L) != &st_own_entries) return fail(L, STRIATE_INVALID, OLDER_OWNER);
  if (!lua_checkstack(L, 1)) return fail(L, STRIATE_NO_MEMORY, "the Lua stack cannot grow");
  lua_State *runner = thread_for(L);
  if (!runner) return fail(L, STRIATE_INVALID, "Striate cannot start on a suspended coroutine");
  if (!lua_checkstack(runner, 3)) return fail(L, STRIATE_NO_MEMORY, "the Lua stack cannot grow");
  int top = lua_gettop(runner);
  pending_request self = {request, STRIATE_OK};
  push_value_for(L, &request);
  lua_xmove(L, runner, 1);
  static const lua_CFunction function = run_request;
  if (!st_try_push_function(runner, &function)) {
    lua_settop(runner, top);
    return fail(L, STRIATE_NO_MEMORY, "not enough memory");
  }
  lua_insert(runner, -2);
  st_push_address(runner, &self);
  int lua_status = lua_pcall(runner, 2, request.pushes, 0);
  if (lua_status != LUA_OK)
    self.status =
        fail(L, st_lacked_memory(runner, lua_status) ? STRIATE_NO_MEMORY : STRIATE_INVALID,
             lua_type(runner, -1) == LUA_TSTRING ? lua_tostring(runner, -1) : "Lua error");
  if (self.status == STRIATE_OK)
    lua_xmove(runner, L, request.pushes);
  else
    lua_settop(runner, top);
  return self.status;
}

STRIATE_API int luaopen_striate_core(lua_State *L) {
  if (!is_our_lua(L)) return luaL_error(L, "%s", other_lua_text(L).text);
  return st_entries_for(L)->open(L);
}

STRIATE_API int luaopen_striate_unsafe(lua_State *L) {
  if (!is_our_lua(L)) return luaL_error(L, "%s", other_lua_text(L).text);
  if (st_newer_entries_for(L) != st_entries_for(L)) return luaL_error(L, OLDER_OWNER);
  return st_entries_for(L)->open_unsafe(L);
}

int striate_allow_unsafe(lua_State *L) {
  return st_newer_entries_for(L)->allow_unsafe(L);
}

int striate_preload(lua_State *L, const striate_options *options) {
  return st_entries_for(L)->preload(L, options);
}

striate_loan *striate_lend(lua_State *L, const striate_array *array) {
  return st_entries_for(L)->lend(L, array);
}

int striate_rebind(striate_loan *loan, void *data) {
  return loan ? loan->rebind(loan, data) : STRIATE_INVALID;
}

void striate_revoke(striate_loan *loan) {
  if (loan) loan->revoke(loan);
}

int striate_give(lua_State *L, const striate_array *array, void (*release)(void *context),
                 void *context) {
  return st_entries_for(L)->give(L, array, release, context);
}

int striate_get(lua_State *L, int index, striate_array *array) {
  return st_entries_for(L)->get(L, index, array);
}

void striate_check(lua_State *L, int index, striate_array *array) {
  const st_entries *entries = st_entries_for(L);
  if (entries->get(L, index, array) != STRIATE_OK)
    luaL_argerror(L, lua_absindex(L, index), entries->error(L));
}

const char *striate_error(lua_State *L) {
  return st_entries_for(L)->error(L);
}
