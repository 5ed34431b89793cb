/* st.load, st.save and st.colormap. */
#include <math.h>
#include <stdlib.h>

#include "bind/api/files/file_settings.h"
#include "bind/api/files/table.h"
#include "ops/image/colormap.h"

/* For a loop over names or cells. */
static void poll_at(st_call *call, int64_t place) {
  if (place % 4096 == 0) st_require(call, st_poll(call->engine));
}

static void release_contents(void *contents) {
  st_contents_free(contents);
}

static const st_function no_functions[] = {{0}};
static const st_class contents_class = {"striate.contents", no_functions, release_contents};

/* Contents that are given up as the call ends, however it does. */
static st_contents *push_contents(st_call *call) {
  st_contents *contents = st_push_object(call, &contents_class, sizeof *contents, 0);
  lua_toclose(call->L, -1);
  return contents;
}

static void push_span(lua_State *L, st_span span) {
  lua_pushlstring(L, span.data, (size_t)span.length);
}

static void push_moved(st_call *call, st_tensor *tensor) {
  st_tensor *handle = st_push_handle(call);
  *handle = *tensor;
  *tensor = (st_tensor){0};
}

static void push_named_tensors(st_call *call, st_contents *contents) {
  lua_newtable(call->L);
  for (int64_t i = 0; i < st_strings_count(&contents->names); i++) {
    poll_at(call, i);
    st_span name = st_strings_get(&contents->names, i);
    push_span(call->L, name);
    lua_pushvalue(call->L, -1);
    if (lua_rawget(call->L, -3) != LUA_TNIL)
      st_raise(call, "%s: it has two tensors named %s", lua_tostring(call->L, 1),
               st_span_text(name).text);
    lua_pop(call->L, 1);
    push_moved(call, ST_LIST_ITEMS(&contents->tensors, st_tensor) + i);
    lua_rawset(call->L, -3);
  }
}

static int load(st_call *call) {
  const char *path = st_check_string(call, 1, "the path");
  const st_format *format = st_check_format(call, path, 2);
  st_file_settings settings = st_check_file_settings(call, 2, format->load_settings);
  st_contents *contents = push_contents(call);
  ST_RUN(call, st_load(call->engine, path, format, &settings, contents));
  if (format->holds == ST_HOLDS_TABLE) return st_push_table(call, &settings, contents);
  if (format->holds == ST_HOLDS_NAMED_TENSORS)
    push_named_tensors(call, contents);
  else
    push_moved(call, &contents->tensor);
  return 1;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Pushes a copy of the table at `index`, which no finalizer can change, and returns its size. */
static size_t push_checked_copy(st_call *call, int index) {
  lua_State *L = call->L;
  if (!lua_istable(L, index)) st_raise_expected(call, index, "the value", "a table of tensors");
  lua_newtable(L);
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); count++) {
    poll_at(call, (int64_t)count);
    const char *name = st_check_string(call, -2, "a tensor's name");
    if (!st_is_tensor(call, -1))
      st_raise_expected(call, -1, st_span_text(st_span_of(name)).text, "a tensor");
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
    lua_rawset(L, -4);
  }
  return count;
}

/* In the order of their names, so that equal tables give equal files. */
static void collect_named_tensors(st_call *call, int index, st_contents *contents) {
  lua_State *L = call->L;
  size_t most = push_checked_copy(call, index), count = 0;
  const char **names = lua_newuserdatauv(L, most * sizeof *names, 0);
  for (lua_pushnil(L); lua_next(L, -3); lua_pop(L, 1)) names[count++] = lua_tostring(L, -2);
  qsort(names, count, sizeof *names, compare_names);
  for (size_t i = 0; i < count; i++) {
    poll_at(call, (int64_t)i);
    st_tensor *held;
    st_require(call, st_contents_add(call->engine, contents, st_span_of(names[i]), &held));
    lua_getfield(L, -2, names[i]);
    st_tensor_share(held, st_to_tensor(call, -1));
    lua_pop(L, 1);
  }
}

static int save(st_call *call) {
  const char *path = st_check_string(call, 1, "the path");
  const st_format *format = st_check_format(call, path, 3);
  st_file_settings settings = st_check_file_settings(call, 3, format->save_settings);
  st_contents *contents = push_contents(call);
  if (format->holds == ST_HOLDS_NAMED_TENSORS)
    collect_named_tensors(call, 2, contents);
  else if (format->holds == ST_HOLDS_TABLE)
    st_collect_table(call, 2, &settings, contents);
  else
    st_tensor_share(&contents->tensor, st_check_tensor(call, 2, "the value"));
  ST_RUN(call, st_save(call->engine, path, format, settings, contents));
  return 0;
}

static double opt_finite(st_call *call, int index, const char *what) {
  double value = st_opt_real(call, index, what, NAN);
  if (!isfinite(value) && !lua_isnil(call->L, index))
    st_raise_expected(call, index, what, "finite");
  return value;
}

static int colormap(st_call *call) {
  enum { LOW, HIGH, OUT };
  int first = ST_SETTINGS(call, 2, "low", "high", "out");
  double low = opt_finite(call, first + LOW, "low"), high = opt_finite(call, first + HIGH, "high");
  const st_tensor *source = st_check_self(call), *out = st_opt_tensor(call, first + OUT, "out");
  st_tensor spare, *result = st_push_result(call, first + OUT, &spare);
  ST_RUN(call, st_colormap(call->engine, source, low, high, out, result));
  return 1;
}

const st_function st_file_functions[] = {
    {"load", load, 2, ST_FUNCTION, 0},
    {"save", save, 3, ST_FUNCTION, 0},
    {"colormap", colormap, 2, ST_BOTH, 0},
    {0},
};
