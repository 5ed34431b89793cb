#include "bind/api/files/file_settings.h"

#include "bind/api/files/table.h"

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

static int check_quality(st_call *call, int index) {
  int64_t quality = st_check_integer(call, index, "quality");
  if (quality < 1 || quality > 100) st_raise_expected(call, index, "quality", "from 1 to 100");
  return (int)quality;
}

static void read_setting(st_call *call, int index, const char *name, st_file_settings *settings) {
  if (strcmp(name, "mmap") == 0) settings->mmap = st_opt_boolean(call, index, name, false);
  if (strcmp(name, "compress") == 0) settings->compress = st_opt_boolean(call, index, name, false);
  if (strcmp(name, "quality") == 0) settings->quality = check_quality(call, index);
  st_read_table_setting(call, index, name, settings);
}

st_file_settings st_check_file_settings(st_call *call, int index, const char *const *names) {
  const char *known[MOST_SETTINGS] = {"format"};
  for (int i = 0; names[i]; i++) known[i + 1] = names[i];
  int first = st_read_settings(call, index, known) + 1;
  st_file_settings settings = {.quality = DEFAULT_QUALITY, .dtype = ST_NO_DTYPE};
  for (int i = 0; names[i]; i++)
    if (!lua_isnil(call->L, first + i)) read_setting(call, first + i, names[i], &settings);
  return settings;
}
