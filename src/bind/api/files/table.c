#include "bind/api/files/table.h"

/* A Lua string or list entry takes about this much besides its text. */
enum { BYTES_PER_STRING = 48 };

static char check_character(st_call *call, int index, const char *what, const char *allowed,
                            const char *expected) {
  const char *text = st_check_string(call, index, what);
  if (strlen(text) != 1 || !strchr(allowed, text[0]))
    st_raise_expected(call, index, what, expected);
  return text[0];
}

static int64_t check_header(st_call *call, int index) {
  lua_State *L = call->L;
  if (lua_isboolean(L, index)) return lua_toboolean(L, index) ? ST_HAS_HEADER : ST_NO_HEADER;
  if (lua_type(L, index) != LUA_TNUMBER || lua_tointeger(L, index) < 1)
    st_raise_expected(call, index, "header", "a boolean or a line number");
  return lua_tointeger(L, index);
}

/* A list of strings and numbers, or one of them alone. Pushes the labels, with the strings that
   they point to anchored in a table of their own. */
static st_labels check_labels(st_call *call, int index, const char *what) {
  lua_State *L = call->L;
  bool is_list = lua_istable(L, index);
  int64_t count = is_list ? st_check_list(call, index, what) : 1;
  st_check_lua_bytes(call, count, sizeof(st_label));
  st_label *labels = lua_newuserdatauv(L, (size_t)count * sizeof *labels, 0);
  lua_newtable(L);
  for (int64_t i = 0; i < count; i++) {
    if (is_list)
      lua_rawgeti(L, index, i + 1);
    else
      lua_pushvalue(L, index);
    if (lua_type(L, -1) == LUA_TNUMBER)
      labels[i] = (st_label){.number = lua_tonumber(L, -1)};
    else if (lua_type(L, -1) == LUA_TSTRING)
      labels[i] = (st_label){.text = st_span_of(st_check_string(call, -1, what))};
    else
      st_raise(call, "%s must hold strings or numbers, but entry %" PRId64 " is %s", what, i + 1,
               st_describe(call, -1).text);
    lua_rawseti(L, -2, i + 1);
  }
  return (st_labels){labels, count};
}

void st_read_table_setting(st_call *call, int index, const char *name, st_file_settings *settings) {
  if (strcmp(name, "dtype") == 0) settings->dtype = st_check_dtype(call, index);
  if (strcmp(name, "header") == 0) settings->header = check_header(call, index);
  if (strcmp(name, "columns") == 0) settings->columns = check_labels(call, index, name);
  if (strcmp(name, "text") == 0) settings->text = check_labels(call, index, name);
  if (strcmp(name, "missing") == 0) settings->missing = check_labels(call, index, name);
  if (strcmp(name, "decimal") == 0)
    settings->decimal = check_character(call, index, name, ".,", "'.' or ','");
  if (strcmp(name, "separator") == 0)
    settings->separator =
        check_character(call, index, name, ",;|:\t ", "',', ';', '|', ':', a tab or a space");
  if (settings->decimal && settings->decimal == settings->separator)
    st_raise(call, "separator and decimal must differ, but both are '%c'", settings->decimal);
}

/* For a loop over names or cells. */
static void poll_at(st_call *call, int64_t place) {
  if (place % 4096 == 0) st_require(call, st_poll(call->engine));
}

static void push_span(lua_State *L, st_span span) {
  lua_pushlstring(L, span.data, (size_t)span.length);
}

/* A list of every `step`th string from `first` on. */
static void push_strings(st_call *call, const st_strings *strings, int64_t first, int64_t step) {
  int64_t count = st_strings_count(strings) / step;
  lua_createtable(call->L, (int)st_min(count, INT_MAX), 0);
  for (int64_t i = 0; i < count; i++) {
    poll_at(call, i);
    push_span(call->L, st_strings_get(strings, first + i * step));
    lua_rawseti(call->L, -2, i + 1);
  }
}

/* A column goes by its position if it has no name, or an earlier one has taken it. */
static void push_text_columns(st_call *call, const st_contents *contents) {
  lua_State *L = call->L;
  int64_t count = st_strings_count(&contents->text_names);
  lua_newtable(L);
  for (int64_t i = 0; i < count; i++) {
    st_span name = st_strings_get(&contents->text_names, i);
    push_span(L, name);
    bool goes_by_name = lua_rawget(L, -2) == LUA_TNIL && name.length > 0;
    lua_pop(L, 1);
    if (goes_by_name)
      push_span(L, name);
    else
      lua_pushinteger(L, ST_LIST_ITEMS(&contents->text_positions, int64_t)[i]);
    push_strings(call, &contents->text_cells, i, count);
    lua_rawset(L, -3);
  }
}

int st_push_table(st_call *call, const st_file_settings *settings, st_contents *contents) {
  (void)settings;
  int64_t strings = st_strings_count(&contents->text_cells) + st_strings_count(&contents->names);
  st_check_lua_bytes(call, strings, BYTES_PER_STRING);
  st_tensor *handle = st_push_handle(call);
  *handle = contents->tensor;
  contents->tensor = (st_tensor){0};
  if (contents->has_names)
    push_strings(call, &contents->names, 0, 1);
  else
    lua_pushnil(call->L);
  push_text_columns(call, contents);
  return 3;
}

void st_collect_table(st_call *call, int index, const st_file_settings *settings,
                      st_contents *contents) {
  (void)settings;
  st_tensor_share(&contents->tensor, st_check_tensor(call, index, "the value"));
}
