#include "bind/library/library.h"

#include <string.h>

#include "bind/library/body.h"
#include "bind/runtime/arguments.h"

/* The registry key of the table that the library's files receive. */
static const char library_key;

/* The registry key of the empty table that bodies get from all calls with no settings. */
static const char no_settings_key;

/* What `define` was told. Its strings belong to the table that it was given, which the userdata
   keeps alive. */
typedef struct {
  st_function function;
  bool takes_operands, checks_self, is_variadic;
  int setting_count;
  int out;                /* the index of "out" in `settings`, or -1 */
  const char *settings[]; /* ends with NULL */
} definition;

/* The upvalues of a defined function. Until a deferred one is loaded, BINDING is NULL and
   DEFINITION is the name of its file. */
enum { STATE = 1, BINDING, DEFINITION, BODY };

/* Replaces the arguments by a list of them, with their count in `n`, and then by any settings. */
static void pack_arguments(lua_State *L, bool has_settings) {
  int top = lua_gettop(L);
  while (top > 0 && lua_isnil(L, top)) lua_settop(L, --top);
  int count = top - (has_settings && top > 0 && lua_istable(L, top));
  lua_createtable(L, count, 1);
  for (int index = 1; index <= count; index++) {
    lua_pushvalue(L, index);
    lua_rawseti(L, -2, index);
  }
  lua_pushinteger(L, count);
  lua_setfield(L, -2, "n");
  lua_insert(L, 1);
  if (count < top) lua_insert(L, 2);
  lua_settop(L, 1 + (count < top));
  lua_settop(L, 1 + has_settings);
}

static int refuse_change(lua_State *L) {
  lua_pushliteral(L, "a body must not change its settings");
  return lua_error(L);
}

/* An entry in the shared table would become a setting of every later call that has none. */
static void make_no_settings(lua_State *L) {
  lua_newtable(L);
  lua_createtable(L, 0, 1);
  lua_pushcfunction(L, refuse_change);
  lua_setfield(L, -2, "__newindex");
  lua_setmetatable(L, -2);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &no_settings_key);
}

/* Replaces the settings, which are the last of `count` arguments, by the table that the body gets.
   Pushes the setting `out`, or nil. */
static void read_settings(st_call *call, const definition *self, int count) {
  lua_State *L = call->L;
  if (lua_isnil(L, count)) {
    lua_rawgetp(L, LUA_REGISTRYINDEX, &no_settings_key);
    lua_replace(L, count);
    lua_pushnil(L);
    return;
  }
  int first = st_read_settings(call, count, self->settings);
  lua_createtable(L, 0, self->setting_count);
  for (int i = 0; i < self->setting_count; i++) {
    if (lua_isnil(L, first + i)) continue;
    lua_pushvalue(L, first + i);
    lua_setfield(L, -2, self->settings[i]);
  }
  lua_replace(L, count);
  if (self->out >= 0)
    lua_copy(L, first + self->out, count + 1);
  else
    lua_settop(L, count);
  lua_settop(L, count + 1);
}

/* Runs a defined function. The body gets the arguments, and then a table of the settings. */
static int call_defined(st_call *call) {
  lua_State *L = call->L;
  const definition *self = lua_touserdata(L, lua_upvalueindex(DEFINITION));
  bool has_settings = self->setting_count > 0;
  if (self->is_variadic) pack_arguments(L, has_settings);
  int count = self->is_variadic ? lua_gettop(L) : self->function.arguments;
  if (has_settings)
    read_settings(call, self, count);
  else
    lua_pushnil(L);
  st_peek room;
  if (self->takes_operands)
    for (int index = 1; index <= count - has_settings; index++) {
      if (!call->state->tracer || !st_is_traced(call, index)) st_check_operand(call, index, &room);
    }
  else if (self->checks_self)
    st_peek_self(call, &room);
  st_opt_tensor(call, count + 1, "out");
  lua_pushvalue(L, lua_upvalueindex(BODY));
  lua_rotate(L, 1, 2);
  return st_call_body(call, count);
}

bool st_is_written_in_lua(const st_function *function) {
  return function->run == call_defined;
}

/* The upvalues of `define` and `defer`. */
enum { MODULE = ST_FIRST_UPVALUE, METHODS };

/* A deferred function is one closure for good. Its first call runs its file, in which `define`
   fills in its upvalues. */
static int dispatch_deferred(lua_State *L) {
  if (lua_touserdata(L, lua_upvalueindex(BINDING))) return st_dispatch(L);
  st_state *state = lua_touserdata(L, lua_upvalueindex(STATE));
  st_call *call = &(st_call){.L = L, .state = state, .engine = &state->engine};
  if (!state->is_open) st_raise(call, "the Lua state is closing");
  lua_pushvalue(L, lua_upvalueindex(DEFINITION));
  lua_pop(L, st_call_library(call, "import", 1));
  if (!lua_touserdata(L, lua_upvalueindex(BINDING)))
    st_raise(call, "a deferred function is missing from its file");
  return st_dispatch(L);
}

/* Pushes the group whose name is at `index`, or the module for nil, and returns its stack index. */
static int push_group(st_call *call, int index) {
  lua_State *L = call->L;
  lua_pushvalue(L, lua_upvalueindex(MODULE));
  if (!lua_isnil(L, index) &&
      lua_getfield(L, -1, st_check_string(call, index, "group")) != LUA_TTABLE)
    st_raise_expected(call, index, "group", "the name of a table in the module");
  return lua_gettop(L);
}

static int defer(st_call *call) {
  enum { FILE_NAME = 1, NAME, IS_METHOD, GROUP };
  lua_State *L = call->L;
  const char *name = st_check_string(call, NAME, "the name");
  int group = push_group(call, GROUP);
  if (lua_getfield(L, group, name) != LUA_TNIL) st_raise(call, "%s is already defined", name);
  st_push_state(L);
  lua_pushnil(L);
  lua_pushvalue(L, FILE_NAME);
  lua_pushnil(L);
  lua_pushcclosure(L, dispatch_deferred, BODY);
  lua_pushvalue(L, -1);
  lua_setfield(L, group, name);
  if (lua_toboolean(L, IS_METHOD)) lua_setfield(L, lua_upvalueindex(METHODS), name);
  return 0;
}

/* Moves the definition and the body on top of the stack into the deferred function at `index`. A
   file runs again if its first run failed, and a function that is already complete stays so. */
static void complete_deferred(st_call *call, int index, definition *made) {
  lua_State *L = call->L;
  /* This allocates, and so comes before any change. */
  st_push_binding(call, &made->function);
  lua_getupvalue(L, index, BINDING);
  if (!lua_isnil(L, -1)) return;
  lua_pop(L, 1);
  lua_setupvalue(L, index, BINDING);
  lua_setupvalue(L, index, BODY);
  lua_setupvalue(L, index, DEFINITION);
}

static int define(st_call *call) {
  enum { NAME, GROUP, METHOD, ARGUMENTS, OPERANDS, SETTINGS, CODE, CONVERTS };
  lua_State *L = call->L;
  int first = ST_SETTINGS(call, 1, "name", "group", "method", "arguments", "operands", "settings",
                          "body", "converts");
  const char *name = st_check_string(call, first + NAME, "name");
  bool is_method = st_opt_boolean(call, first + METHOD, "method", false);
  bool is_variadic = lua_isnil(L, first + ARGUMENTS);
  int arguments = is_variadic ? 0 : (int)st_check_count(call, first + ARGUMENTS, "arguments");
  int count =
      lua_isnil(L, first + SETTINGS) ? 0 : (int)st_check_list(call, first + SETTINGS, "settings");
  if (!lua_isfunction(L, first + CODE)) st_raise_expected(call, first + CODE, "body", "a function");
  int group = push_group(call, first + GROUP);
  bool is_taken = lua_getfield(L, group, name) != LUA_TNIL;
  bool is_deferred = lua_tocfunction(L, -1) == dispatch_deferred;
  if (!is_deferred &&
      (is_taken || (is_method && lua_getfield(L, lua_upvalueindex(METHODS), name) != LUA_TNIL)))
    st_raise(call, "%s is already defined", name);

  definition *made = lua_newuserdatauv(L, sizeof *made + (size_t)(count + 1) * sizeof(char *), 1);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  made->function = (st_function){.name = name,
                                 .run = call_defined,
                                 .arguments = is_variadic ? ST_ANY_COUNT : arguments + (count > 0),
                                 .placement = is_method ? ST_BOTH : ST_FUNCTION};
  made->takes_operands = st_opt_boolean(call, first + OPERANDS, "operands", false);
  made->checks_self = is_method && !st_opt_boolean(call, first + CONVERTS, "converts", false);
  made->is_variadic = is_variadic;
  made->setting_count = count;
  made->out = -1;
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, first + SETTINGS, i + 1);
    made->settings[i] = st_check_string(call, -1, "a setting's name");
    if (strcmp(made->settings[i], "out") == 0) made->out = i;
    lua_pop(L, 1);
  }
  made->settings[count] = NULL;

  lua_pushvalue(L, first + CODE);
  if (is_deferred) {
    complete_deferred(call, group + 1, made);
    return 0;
  }
  st_push_function(call, &made->function, 2);
  lua_pushvalue(L, -1);
  lua_setfield(L, group, name);
  if (is_method) lua_setfield(L, lua_upvalueindex(METHODS), name);
  return 0;
}

/* Pushes a file as a function with no globals. */
static void push_file(lua_State *L, const st_lua_module *file) {
  if (luaL_loadbufferx(L, file->source, strlen(file->source), file->chunk_name, "t")) lua_error(L);
  st_hide_globals(L);
}

static int compile_deferred(st_call *call) {
  const char *name = st_check_string(call, 1, "the file's name");
  const st_lua_module *file = st_lua_deferred;
  while (file->name && strcmp(file->name + strlen("striate.library.deferred."), name) != 0) file++;
  if (!file->name) st_raise(call, "the library has no deferred file %s", name);
  push_file(call->L, file);
  return 1;
}

/* Runs a file, and gives it the table on top of the stack. */
static void run_file(st_call *call, const st_lua_module *file) {
  lua_State *L = call->L;
  lua_pushnil(L);
  push_file(L, file);
  lua_pushvalue(L, -3);
  lua_pop(L, st_call_body(call, 1));
}

void st_open_library(st_call *call) {
  static const st_function loaders[] = {
      {.name = "define", .run = define, .arguments = 1},
      {.name = "defer", .run = defer, .arguments = 4},
      {.name = "compile", .run = compile_deferred, .arguments = 1}};
  lua_State *L = call->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  int module = lua_gettop(L), methods = module - 1;
  make_no_settings(L);
  lua_newtable(L);
  st_set_functions(call, -1, st_library_tools, ST_FUNCTION);
  st_set_functions(call, -1, st_library_arranging, ST_FUNCTION);
  lua_newtable(L);
  st_set_functions(call, -1, st_library_checks, ST_FUNCTION);
  lua_setfield(L, -2, "check");
  lua_newtable(L);
  st_set_functions(call, -1, st_library_filters, ST_FUNCTION);
  lua_setfield(L, -2, "filters");
  lua_newtable(L);
  st_set_functions(call, -1, st_library_vision, ST_FUNCTION);
  lua_setfield(L, -2, "vision");
  lua_pushvalue(L, module);
  lua_setfield(L, -2, "st");
  for (int i = 0; i < ST_COUNT_OF(loaders); i++) {
    lua_pushvalue(L, module);
    lua_pushvalue(L, methods);
    st_push_function(call, &loaders[i], 2);
    lua_setfield(L, -2, loaders[i].name);
  }
  for (const st_lua_module *file = st_lua_library; file->name; file++) run_file(call, file);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &library_key);
  lua_pop(L, 1);
}

int st_call_library(st_call *call, const char *name, int count) {
  lua_State *L = call->L;
  lua_pushnil(L);
  lua_rawgetp(L, LUA_REGISTRYINDEX, &library_key);
  lua_getfield(L, -1, name);
  lua_remove(L, -2);
  lua_rotate(L, -count - 2, 2);
  return st_call_body(call, count);
}

/* Replaces the table on top of the stack by a copy of it and of the tables in it. */
static void copy_tables(lua_State *L) {
  lua_newtable(L);
  for (lua_pushnil(L); lua_next(L, -3);) {
    if (lua_istable(L, -1)) copy_tables(L);
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, -4);
  }
  lua_remove(L, -2);
}

void st_push_module(st_call *call) {
  lua_rawgetp(call->L, LUA_REGISTRYINDEX, &library_key);
  lua_getfield(call->L, -1, "st");
  lua_remove(call->L, -2);
  copy_tables(call->L);
}
