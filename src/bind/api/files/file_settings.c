#include "bind/api/files/file_settings.h"

enum { DEFAULT_QUALITY = 90, MOST_SETTINGS = 10 };

const st_format *st_check_format(st_call *call, const char *path, int index) {
  lua_State *L = call->L;
  lua_pushliteral(L, "format");
  bool is_named = lua_istable(L, index) && lua_rawget(L, index) != LUA_TNIL;
  const char *name = is_named ? st_check_string(call, -1, "format") : NULL;
  const st_format *format;
  st_require(call, st_choose_format(call->engine, path, name, &format));
  lua_pop(L, 1);
  return format;
}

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

static int check_quality(st_call *call, int index) {
  int64_t quality = st_check_integer(call, index, "quality");
  if (quality < 1 || quality > 100) st_raise_expected(call, index, "quality", "from 1 to 100");
  return (int)quality;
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

static void read_setting(st_call *call, int index, const char *name, st_file_settings *settings) {
  if (strcmp(name, "mmap") == 0) settings->mmap = st_opt_boolean(call, index, name, false);
  if (strcmp(name, "compress") == 0) settings->compress = st_opt_boolean(call, index, name, false);
  if (strcmp(name, "quality") == 0) settings->quality = check_quality(call, index);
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
}

st_file_settings st_check_file_settings(st_call *call, int index, const char *const *names) {
  const char *known[MOST_SETTINGS] = {"format"};
  for (int i = 0; names[i]; i++) known[i + 1] = names[i];
  int first = st_read_settings(call, index, known) + 1;
  st_file_settings settings = {.quality = DEFAULT_QUALITY, .dtype = ST_NO_DTYPE};
  for (int i = 0; names[i]; i++)
    if (!lua_isnil(call->L, first + i)) read_setting(call, first + i, names[i], &settings);
  if (settings.decimal && settings.decimal == settings.separator)
    st_raise(call, "separator and decimal must differ, but both are '%c'", settings.decimal);
  return settings;
}
