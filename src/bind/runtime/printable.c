#include "bind/runtime/printable.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bind/runtime/arguments.h"

enum { MOST_ENTRIES = 32, MOST_DEPTH = 3, MOST_BYTES = 4096 };

/* The text is built outside Lua's heap, so no finalizer can change a table while it is read. */
typedef struct {
  st_call *call;
  char text[MOST_BYTES];
  size_t length;
} printer;

typedef struct {
  const char *name;
  st_text value;
} field;

static void add(printer *self, const char *text) {
  size_t length = (size_t)st_min((int64_t)strlen(text), MOST_BYTES - (int64_t)self->length);
  memcpy(self->text + self->length, text, length);
  self->length += length;
}

/* Describes the value on top of the stack. It does not look inside a table. */
static st_text brief_text(st_call *call) {
  st_text result = {"{...}"};
  if (lua_type(call->L, -1) == LUA_TSTRING)
    snprintf(result.text, sizeof result.text, "\"%.300s\"", lua_tostring(call->L, -1));
  else if (!lua_istable(call->L, -1))
    result = st_describe(call, -1);
  return result;
}

static int compare_fields(const void *a, const void *b) {
  return strcmp(((const field *)a)->name, ((const field *)b)->name);
}

/* Adds the fields of the table on top of the stack, in the order of their names. Returns whether
   it has more entries than those and the first `listed` of its list. */
static bool add_fields(printer *self, int listed) {
  lua_State *L = self->call->L;
  field fields[MOST_ENTRIES];
  int count = 0, seen = 0, top = lua_gettop(L);
  for (lua_pushnil(L); seen <= MOST_ENTRIES && lua_next(L, top); lua_pop(L, 1), seen++)
    if (lua_type(L, -2) == LUA_TSTRING && count < MOST_ENTRIES)
      fields[count++] = (field){lua_tostring(L, -2), brief_text(self->call)};
  lua_settop(L, top);
  qsort(fields, (size_t)count, sizeof *fields, compare_fields);
  for (int i = 0; i < count; i++) {
    if (listed + i > 0) add(self, ", ");
    add(self, fields[i].name);
    add(self, " = ");
    add(self, fields[i].value.text);
  }
  if (seen == listed + count) return false;
  if (listed + count > 0) add(self, ", ");
  return true;
}

/* Adds the table on top of the stack. Each table in the outermost list gets its own line. */
static void add_table(printer *self, int depth) {
  lua_State *L = self->call->L;
  int listed = (int)st_min((int64_t)lua_rawlen(L, -1), MOST_ENTRIES);
  add(self, "{");
  for (int place = 1; place <= listed; place++) {
    bool is_table = lua_rawgeti(L, -1, place) == LUA_TTABLE;
    if (place > 1) add(self, is_table && depth == 1 ? ",\n " : ", ");
    if (is_table && depth < MOST_DEPTH)
      add_table(self, depth + 1);
    else
      add(self, brief_text(self->call).text);
    lua_pop(L, 1);
  }
  add(self, add_fields(self, listed) ? "...}" : "}");
}

static int table_text(st_call *call) {
  if (!lua_istable(call->L, 1)) st_raise_expected(call, 1, "the first argument", "a table");
  printer self = {.call = call};
  lua_pushvalue(call->L, 1);
  add_table(&self, 1);
  if (self.length == MOST_BYTES) memset(self.text + MOST_BYTES - 3, '.', 3);
  lua_pushlstring(call->L, self.text, self.length);
  return 1;
}

int st_concat_as_text(st_call *call) {
  lua_State *L = call->L;
  call->name = "concatenation";
  if (!lua_isstring(L, 1) && !lua_isstring(L, 2))
    st_raise(call, "`..` needs a string on one side%s",
             st_is_tensor(call, 1) && st_is_tensor(call, 2) ? "; st.concat joins tensors" : "");
  int other = lua_isstring(L, 1) ? 2 : 1;
  if (!lua_isstring(L, other) && luaL_callmeta(L, other, "__tostring")) lua_replace(L, other);
  lua_concat(L, 2);
  return 1;
}

void st_make_printable(st_call *call) {
  static const st_function metamethods[] = {{"__tostring", table_text, 1, ST_METAMETHOD, 0},
                                            {"__concat", st_concat_as_text, 2, ST_METAMETHOD, 0},
                                            {0}};
  lua_State *L = call->L;
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, metamethods) != LUA_TTABLE) {
    lua_pop(L, 1);
    lua_createtable(L, 0, 2);
    st_set_functions(call, -1, metamethods, ST_METAMETHOD);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, metamethods);
  }
  lua_setmetatable(L, -2);
}
