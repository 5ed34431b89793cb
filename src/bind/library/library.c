#include "bind/library/library.h"

#include <string.h>

#include "bind/library/body.h"
#include "bind/runtime/arguments.h"

/* The registry key of the table that the library's files receive. */
static const char library_key;

/* What `define` was told. Its strings belong to the table that it was given, which the userdata
   keeps alive. */
typedef struct {
  st_function function;
  bool takes_operands;
  int setting_count;
  int out;                /* the index of "out" in `settings`, or -1 */
  const char *settings[]; /* ends with NULL */
} definition;

/* Runs a defined function. The body gets the arguments, and then a new table of the settings. */
static int call_defined(st_call *call) {
  enum { DEFINITION = ST_FIRST_UPVALUE, BODY };
  lua_State *L = call->L;
  const definition *self = lua_touserdata(L, lua_upvalueindex(DEFINITION));
  int count = self->function.arguments;
  int first = self->setting_count ? st_read_settings(call, count, self->settings) : 0;
  st_peek room;
  if (self->takes_operands)
    for (int index = 1; index <= count - (first > 0); index++) {
      if (!call->state->tracer || !st_is_traced(call, index)) st_check_operand(call, index, &room);
    }
  else if (self->function.placement & ST_METHOD)
    st_peek_self(call, &room);
  if (first) {
    lua_createtable(L, 0, lua_isnil(L, count) ? 0 : self->setting_count);
    for (int i = 0; i < self->setting_count; i++) {
      if (lua_isnil(L, first + i)) continue;
      lua_pushvalue(L, first + i);
      lua_setfield(L, -2, self->settings[i]);
    }
    lua_replace(L, count);
  }
  if (self->out >= 0 && st_opt_tensor(call, first + self->out, "out"))
    lua_copy(L, first + self->out, count + 1);
  else
    lua_settop(L, count);
  lua_settop(L, count + 1);
  lua_pushvalue(L, lua_upvalueindex(BODY));
  lua_rotate(L, 1, 2);
  return st_call_body(call, count);
}

bool st_is_written_in_lua(const st_function *function) {
  return function->run == call_defined;
}

static int define(st_call *call) {
  enum { MODULE = ST_FIRST_UPVALUE, METHODS };
  enum { NAME, GROUP, METHOD, ARGUMENTS, OPERANDS, SETTINGS, BODY };
  lua_State *L = call->L;
  int first =
      ST_SETTINGS(call, 1, "name", "group", "method", "arguments", "operands", "settings", "body");
  const char *name = st_check_string(call, first + NAME, "name");
  bool is_method = st_opt_boolean(call, first + METHOD, "method", false);
  int arguments = (int)st_check_count(call, first + ARGUMENTS, "arguments");
  int count =
      lua_isnil(L, first + SETTINGS) ? 0 : (int)st_check_list(call, first + SETTINGS, "settings");
  if (!lua_isfunction(L, first + BODY)) st_raise_expected(call, first + BODY, "body", "a function");
  lua_pushvalue(L, lua_upvalueindex(MODULE));
  if (!lua_isnil(L, first + GROUP) &&
      lua_getfield(L, -1, st_check_string(call, first + GROUP, "group")) != LUA_TTABLE)
    st_raise_expected(call, first + GROUP, "group", "the name of a table in the module");
  int group = lua_gettop(L);
  if (lua_getfield(L, group, name) != LUA_TNIL ||
      (is_method && lua_getfield(L, lua_upvalueindex(METHODS), name) != LUA_TNIL))
    st_raise(call, "%s is already defined", name);

  definition *made = lua_newuserdatauv(L, sizeof *made + (size_t)(count + 1) * sizeof(char *), 1);
  lua_pushvalue(L, 1);
  lua_setiuservalue(L, -2, 1);
  made->function = (st_function){.name = name,
                                 .run = call_defined,
                                 .arguments = arguments + (count > 0),
                                 .placement = is_method ? ST_BOTH : ST_FUNCTION};
  made->takes_operands = st_opt_boolean(call, first + OPERANDS, "operands", false);
  made->setting_count = count;
  made->out = -1;
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, first + SETTINGS, i + 1);
    made->settings[i] = st_check_string(call, -1, "a setting's name");
    if (strcmp(made->settings[i], "out") == 0) made->out = i;
    lua_pop(L, 1);
  }
  made->settings[count] = NULL;

  lua_pushvalue(L, first + BODY);
  st_push_function(call, &made->function, 2);
  lua_pushvalue(L, -1);
  lua_setfield(L, group, name);
  if (is_method) lua_setfield(L, lua_upvalueindex(METHODS), name);
  return 0;
}

/* Runs a file with no globals, and gives it the table on top of the stack. */
static void run_file(st_call *call, const st_lua_module *file) {
  lua_State *L = call->L;
  lua_pushnil(L);
  if (luaL_loadbufferx(L, file->source, strlen(file->source), file->chunk_name, "t")) lua_error(L);
  lua_pushnil(L);
  lua_setupvalue(L, -2, 1);
  lua_pushvalue(L, -3);
  lua_pop(L, st_call_body(call, 1));
}

void st_open_library(st_call *call) {
  static const st_function definer = {.name = "define", .run = define, .arguments = 1};
  lua_State *L = call->L;
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  int module = lua_gettop(L), methods = module - 1;
  lua_newtable(L);
  st_set_functions(call, -1, st_library_tools, ST_FUNCTION);
  lua_newtable(L);
  st_set_functions(call, -1, st_library_checks, ST_FUNCTION);
  lua_setfield(L, -2, "check");
  lua_pushvalue(L, module);
  lua_setfield(L, -2, "st");
  lua_pushvalue(L, module);
  lua_pushvalue(L, methods);
  st_push_function(call, &definer, 2);
  lua_setfield(L, -2, "define");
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
