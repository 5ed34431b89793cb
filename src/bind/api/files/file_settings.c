#include "bind/api/files/file_settings.h"

#include <math.h>
#include <stdlib.h>

#include "bind/api/files/table.h"

enum { DEFAULT_QUALITY = 90, MOST_SETTINGS = 16, STRINGS_PER_POLL = 4096 };

const st_format *st_check_format(st_call *call, const char *path, int index, bool *is_given) {
  lua_State *L = call->L;
  lua_pushliteral(L, "format");
  *is_given = lua_istable(L, index) && lua_rawget(L, index) != LUA_TNIL;
  const char *name = *is_given ? st_check_string(call, -1, "format") : NULL;
  const st_format *format;
  st_require(call, st_choose_format(call->engine, path, name, &format));
  lua_pop(L, 1);
  return format;
}

st_span st_check_span(st_call *call, int index, const char *what) {
  if (lua_type(call->L, index) != LUA_TSTRING) st_raise_expected(call, index, what, "a string");
  size_t length;
  const char *data = lua_tolstring(call->L, index, &length);
  return (st_span){data, (int64_t)length};
}

static st_span *push_spans(st_call *call, int64_t count) {
  return lua_newuserdatauv(call->L, (size_t)count * sizeof(st_span), 0);
}

st_spans st_push_sorted_keys(st_call *call, int index, const char *what) {
  lua_State *L = call->L;
  lua_newtable(L);
  int64_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); count++) {
    if (count % STRINGS_PER_POLL == 0) st_require(call, st_poll(call->engine));
    st_check_span(call, -2, what);
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, -4);
  }
  st_span *keys = push_spans(call, count), *key = keys;
  for (lua_pushnil(L); lua_next(L, -3); lua_pop(L, 1)) *key++ = st_check_span(call, -2, what);
  qsort(keys, (size_t)count, sizeof *keys, st_span_compare);
  return (st_spans){keys, count};
}

/* Takes a list of strings, or one alone. They become the keys of a table, which drops repeats. */
static st_spans check_names(st_call *call, int index) {
  lua_State *L = call->L;
  bool is_list = lua_type(L, index) != LUA_TSTRING;
  int64_t count = is_list ? st_check_list(call, index, "names") : 1;
  lua_newtable(L);
  for (int64_t i = 1; i <= count; i++) {
    if (is_list)
      lua_rawgeti(L, index, i);
    else
      lua_pushvalue(L, index);
    st_check_span(call, -1, "each of names");
    lua_pushboolean(L, true);
    lua_rawset(L, -3);
  }
  return st_push_sorted_keys(call, lua_gettop(L), "each of names");
}

static st_spans check_metadata(st_call *call, int index) {
  lua_State *L = call->L;
  if (!lua_istable(L, index)) st_raise_expected(call, index, "metadata", "a table of strings");
  st_spans keys = st_push_sorted_keys(call, index, "a key of metadata");
  int copy = lua_gettop(L) - 1;
  st_span *pairs = push_spans(call, 2 * keys.count);
  for (int64_t i = 0; i < keys.count; i++) {
    st_span key = keys.items[i];
    lua_pushlstring(L, key.data, (size_t)key.length);
    if (lua_rawget(L, copy) != LUA_TSTRING)
      st_raise(call, "metadata %s must be a string, got %s", st_span_text(key).text,
               st_describe(call, -1).text);
    pairs[2 * i] = key;
    pairs[2 * i + 1] = st_check_span(call, -1, "metadata");
    lua_pop(L, 1);
  }
  return (st_spans){pairs, 2 * keys.count};
}

static st_value_range check_range(st_call *call, int index) {
  lua_State *L = call->L;
  if (!lua_istable(L, index) || st_check_list(call, index, "range") != 2)
    st_raise_expected(call, index, "range", "{low, high}");
  lua_rawgeti(L, index, 1);
  lua_rawgeti(L, index, 2);
  st_value_range range = {st_check_real(call, -2, "the low end of range"),
                          st_check_real(call, -1, "the high end of range")};
  if (!isfinite(range.low) || !isfinite(range.high) || range.low >= range.high)
    st_raise(call, "range must be finite, with low below high, got {%s, %s}",
             st_describe(call, -2).text, st_describe(call, -1).text);
  lua_pop(L, 2);
  return range;
}

static int check_quality(st_call *call, int index) {
  int64_t quality = st_check_integer(call, index, "quality");
  if (quality < 1 || quality > 100) st_raise_expected(call, index, "quality", "from 1 to 100");
  return (int)quality;
}

static int64_t check_positive(st_call *call, int index, const char *name) {
  int64_t value = st_check_integer(call, index, name);
  if (value < 1) st_raise_expected(call, index, name, "at least 1");
  return value;
}

static void read_setting(st_call *call, int index, const char *name, st_file_settings *settings) {
  if (strcmp(name, "mmap") == 0) settings->mmap = st_opt_boolean(call, index, name, false);
  if (strcmp(name, "compress") == 0) settings->compress = st_opt_boolean(call, index, name, false);
  if (strcmp(name, "quality") == 0) settings->quality = check_quality(call, index);
  if (strcmp(name, "page") == 0) settings->page = check_positive(call, index, name);
  if (strcmp(name, "rate") == 0) settings->rate = check_positive(call, index, name);
  if (strcmp(name, "bits") == 0) settings->bits = check_positive(call, index, name);
  if (strcmp(name, "names") == 0) settings->names = check_names(call, index);
  if (strcmp(name, "metadata") == 0) settings->metadata = check_metadata(call, index);
  if (strcmp(name, "orient") == 0) settings->orient = st_opt_boolean(call, index, name, false);
  if (strcmp(name, "range") == 0) {
    settings->range = check_range(call, index);
    settings->has_range = true;
  }
  st_read_table_setting(call, index, name, settings);
}

st_file_settings st_check_file_settings(st_call *call, int index, const char *const *names,
                                        bool has_path) {
  const char *known[MOST_SETTINGS] = {has_path ? "format" : NULL};
  int count = has_path;
  for (; *names; names++)
    if (has_path || strcmp(*names, "mmap") != 0) known[count++] = *names;
  int first = st_read_settings(call, index, known);
  st_file_settings settings = {.quality = DEFAULT_QUALITY, .dtype = ST_NO_DTYPE};
  for (int i = has_path; i < count; i++)
    if (!lua_isnil(call->L, first + i)) read_setting(call, first + i, known[i], &settings);
  return settings;
}
